import csv
import os
import subprocess
import sys
import zipfile

import pytest

from support.needs import ROOT, need

PLATFORMS = [
    "x86_64-manylinux_2_28",
    "aarch64-manylinux_2_28",
    "aarch64-apple-darwin",
    "x86_64-pc-windows-msvc",
]


def run(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_a_plain_install_from_a_wheel_detects_the_nod(data, tmp_path):
    clip, programs = data / "videos/answers/aslearn_nod.mp4", tmp_path / "venv/bin"
    run(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, ROOT)
    run(sys.executable, "-m", "venv", programs.parent)

    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert not [name for name in archive.namelist() if name.startswith("headcue/bench/")]
    run(programs / "pip", "install", "--no-compile", wheel)
    run(programs / "headcue", "detect", clip, "-o", "nods.csv", cwd=tmp_path)
    with (tmp_path / "nods.csv").open() as file:
        assert [row["kind"] for row in csv.DictReader(file)] == ["nod"]


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_uv_installs_it_as_a_tool_from_git_and_it_fetches_the_networks_and_runs(
    stack, data, tmp_path
):
    need((ROOT / ".git").exists(), "a git checkout")
    folders = {"UV_TOOL_DIR": "tools", "UV_TOOL_BIN_DIR": "bin", "HEADCUE_POSE__MODELS_DIR": "nets"}
    env = stack.env | {name: str(tmp_path / folder) for name, folder in folders.items()}
    install = ("uv", "tool", "install", "--python", sys.executable, f"git+file://{ROOT}")
    run(sys.executable, "-m", *install, env=env)
    clip = data / "videos/answers/aslearn_nod.mp4"
    live = run(tmp_path / "bin/headcue", "run", "--source", clip, cwd=tmp_path, env=env)
    assert live.count("gesture.nod") == 1


@pytest.mark.slow
@pytest.mark.parametrize("python", ["3.11", "3.14"])
@pytest.mark.parametrize("platform", PLATFORMS)
def test_everything_that_the_tests_need_resolves_to_wheels(platform, python):
    resolve = (
        "uv",
        "pip",
        "compile",
        ROOT / "pyproject.toml",
        "--extra=dev",
        "--only-binary=:all:",
    )
    target = ("--python-platform", platform, "--python-version", python)
    assert "ai-edge-litert==" in run(
        sys.executable,
        "-m",
        *resolve,
        *target,
        env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": "14.0"},
    )
