import csv
import subprocess
import sys
import zipfile

import pytest

from support.needs import ROOT, need


def run(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_a_plain_install_from_a_wheel_and_from_git_detects_the_nod(stack, data, tmp_path):
    need((ROOT / ".git").exists(), "a git checkout")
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

    run(programs / "pip", "install", "--force-reinstall", "--no-deps", f"git+file://{ROOT}")
    live = run(programs / "headcue", "run", "--source", clip, cwd=tmp_path, env=stack.env)
    assert live.count("gesture.nod") == 1
