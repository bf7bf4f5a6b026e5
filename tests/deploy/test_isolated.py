"""Runs the tests that need an engine or a network of their own, each file inside one."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.needs import REFERENCE, ROOT, need

NAMESPACES = ["unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"]


def passes_inside(wrapper, name):
    inner = [sys.executable, "-m", "pytest", "-x", "--tb=short", Path(__file__).with_name(name)]
    result = subprocess.run([*wrapper, *inner], cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-8000:] + result.stderr[-2000:]
    assert " skipped" not in result.stdout, result.stdout


@pytest.mark.slow
@pytest.mark.timeout(2400)
def test_compose_in_a_real_engine():
    with_docker = REFERENCE / "tools/with-docker"
    need(with_docker.exists() and os.geteuid() == 0, f"{with_docker}, as root")
    need((ROOT / ".venv-wheels").is_dir(), "the wheels of .ci/setup")
    passes_inside([with_docker], "in_docker.py")


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_two_machines_on_a_bad_link():
    need(all(map(shutil.which, ["unshare", "nsenter", "ip"])), "unshare, nsenter and ip")
    need(subprocess.run([*NAMESPACES, "true"]).returncode == 0, "network namespaces")
    need(os.access("/dev/net/tun", os.W_OK), "/dev/net/tun")
    passes_inside(NAMESPACES, "in_namespaces.py")


@pytest.mark.slow
@pytest.mark.parametrize("arch", ["x86_64", "aarch64"])
def test_the_pinned_dependencies_resolve_to_wheels(arch, tmp_path):
    wheels = ROOT / ".venv-wheels" / arch
    need(wheels.is_dir(), "the wheels of .ci/setup")
    offline = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(wheels)}
    environment = os.environ | offline | {"ARCH": arch, "PYTHON": sys.executable}
    subprocess.run([ROOT / "deploy/download.sh", tmp_path], env=environment, check=True)
    pins = (ROOT / "deploy/constraints.txt").read_text().lower().replace("-", "_").split()
    for wheel in tmp_path.iterdir():
        name, version = wheel.name.lower().split("-")[:2]
        if name != "mediapipe":
            assert f"{name}=={version}" in pins
            assert wheel.name.endswith(("any.whl", f"{arch}.whl"))
