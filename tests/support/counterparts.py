"""Running the real software of robots, which `.ci/setup` installs.

It announces itself on the network, so each scenario runs in a network namespace that has nothing
but loopback.
"""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from support.needs import ROOT, need

ISOLATED = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child"]
LOOPBACK_UP = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
_PROFILE = str(Path(__file__).with_name("fastdds.xml"))
FAST_DDS_ON_LOOPBACK = {
    "FASTRTPS_DEFAULT_PROFILES_FILE": _PROFILE,
    "FASTDDS_DEFAULT_PROFILES_FILE": _PROFILE,
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
}


def run_isolated(script, counterpart, folder):
    """The script is given the counterpart's name and its Python."""
    python = ROOT / f".venv-{counterpart}/bin/python"
    need(python.exists(), f"{python}, from .ci/setup")
    need(shutil.which("unshare") and shutil.which("ip"), "unshare and ip")
    need(subprocess.run([*ISOLATED, "true"]).returncode == 0, "network namespaces")
    result = subprocess.run(
        [*ISOLATED, *LOOPBACK_UP, sys.executable, script, counterpart, python],
        env=os.environ | {"PYTHONPATH": str(ROOT / "tests"), "HOME": str(folder)},
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=170,
    )
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-5000:]


def assert_isolated():
    links = subprocess.check_output(["ip", "-brief", "link", "show", "up"], text=True)
    assert [line.split()[0] for line in links.splitlines()] == ["lo"]


@contextmanager
def running(*command, **variables):
    process = subprocess.Popen(command, env=os.environ | variables)
    try:
        yield
    finally:
        process.kill()
        process.wait()
