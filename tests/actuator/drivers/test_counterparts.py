"""The drivers against the real software of their robots. `.ci/setup` installs it.

That software announces itself on the network, so each scenario runs in a network namespace that
has nothing but loopback.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.needs import ROOT, need

ISOLATED = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child"]
LOOPBACK_UP = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


@pytest.mark.slow
@pytest.mark.parametrize("counterpart", ["reachy", "ros"])
def test_the_driver_moves_its_real_counterpart(counterpart, tmp_path):
    python = ROOT / f".venv-{counterpart}/bin/python"
    need(python.exists(), f"{python}, from .ci/setup")
    need(shutil.which("unshare") and shutil.which("ip"), "unshare and ip")
    need(subprocess.run([*ISOLATED, "true"]).returncode == 0, "network namespaces")
    scenarios = Path(__file__).with_name("counterparts") / "scenarios.py"
    result = subprocess.run(
        [*ISOLATED, *LOOPBACK_UP, sys.executable, scenarios, counterpart, python],
        env=os.environ | {"PYTHONPATH": str(ROOT / "tests"), "HOME": str(tmp_path)},
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=170,
    )
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-5000:]
