import shutil
import subprocess
import sys

import pytest

from support.needs import ROOT, need

JAVASCRIPT = ROOT / "examples/javascript"


def first_line_printed(stack, subscriber, source):
    address = f"tcp://127.0.0.1:{stack.bus.subscribe_port}"
    listener = stack.start(*subscriber, address, stdout=subprocess.PIPE)
    services = [stack.serve(name, wait=False) for name in ("broker", "pose", "nod")]
    stack.serve("grabber", "--source", source, "--loop", wait=False)
    line = listener.stdout.readline()
    assert [service.poll() for service in services] == [None] * 3
    return line


def test_a_real_nod_reaches_the_ten_line_python_subscriber(stack, data):
    subscriber = (sys.executable, ROOT / "examples/subscriber.py")
    line = first_line_printed(stack, subscriber, data / "videos/answers/aslearn_nod.mp4")
    assert line.startswith("face 0 nodded at ")
    assert 0.17 <= float(line.split()[4]) <= 1.25


@pytest.mark.slow
def test_the_demos_nod_reaches_the_javascript_subscriber(stack):
    installed = shutil.which("node") and (JAVASCRIPT / "node_modules").is_dir()
    need(installed, "node, and `npm install` in examples/javascript")
    assert first_line_printed(stack, ("node", JAVASCRIPT / "subscriber.mjs"), "demo").startswith(
        "face 0 nodded"
    )
