"""Windows' Python under Wine, in a virtual environment, as users have it."""

import csv
import json
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path

import httpx
import psutil
import pytest

from headcue.face.networks.fetch import fetch_networks
from headcue.supervisor.catalogue import service_names
from support.needs import REFERENCE, ROOT, need
from support.stack import first, wait_until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
"""Wine 8 gives Python no other kind of standard stream."""
MAKE_VENV = """
import json, os, sys, venv
venv.create(sys.argv[1], system_site_packages=True)
print(json.dumps({name: value for name, value in os.environ.items() if name in sys.argv}))
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The environment's Python, and the variables that Wine needs."""
    tool, venv = REFERENCE / "tools/with-windows", tmp_path_factory.mktemp("windows")
    need(tool.exists() and shutil.which("wine"), "Wine and ../shared/tools/with-windows")
    command = [tool, ROOT, "-c", MAKE_VENV, f"Z:{venv}", "WINEPREFIX", "WINEDLLOVERRIDES"]
    made = subprocess.run(command, text=True, **PIPES)
    assert made.returncode == 0, made.stderr
    more = {"WINEDEBUG": "-all", "HEADCUE_POSE__MODELS_DIR": f"Z:{fetch_networks()}"}
    return venv / "Scripts/python.exe", json.loads(made.stdout) | more


@pytest.fixture
def python(installed, stack):
    program, variables = installed
    variables = variables | {"HEADCUE_ACTUATOR__STATE_DIR": f"Z:{stack.folder}"}

    def start(*arguments):
        options = {"env": stack.env | variables, "encoding": "cp1252", **PIPES}
        return stack.start("wine", program, *arguments, **options)

    yield start
    for process in running(stack):
        process.kill()


def running(stack, *arguments):
    """This test's `headcue` processes with these arguments, without their launchers."""
    return [
        process
        for process in psutil.process_iter(["cmdline", "cwd"])
        if process.info["cwd"] == str(stack.folder)
        and {"headcue", *arguments} <= set(command := process.info["cmdline"] or ())
        and "Scripts" not in command[0]
    ]


def ended(process):
    out, errors = process.communicate()
    assert process.returncode == 0, errors
    return out, errors


def started(python, *arguments):
    run = python("-m", "headcue", *arguments)
    assert "Gestures are published" in run.stdout.readline(), run.stderr.read()
    return run


def test_the_demo_nods_restarts_crashed_services_and_stops_on_ctrl_c(python, stack):
    run = started(python, "demo")
    assert len(running(stack, "serve")) == len(service_names())
    assert ended(python(Path(__file__).with_name("in_windows.py"))) == (
        "ProactorEventLoop demo\n",
        "",
    )
    assert httpx.get(f"http://127.0.0.1:{stack.http_port}", timeout=90).status_code == 200

    for name in ("nod", "broker"):
        before = stack.heartbeat(lambda beat: beat.source == name)  # noqa: B023
        (victim,) = running(stack, "serve", name)
        victim.kill()
        stack.heartbeat(lambda beat: beat.source == name and beat.run != before.run)  # noqa: B023
    back = time.time()
    first(stack.client(), lambda event: event.message.stamp > back)

    (supervisor,) = running(stack, "demo")
    supervisor.send_signal(signal.SIGINT)  # Wine makes it a Ctrl-C
    out, errors = ended(run)
    assert "gesture.nod" in out
    assert errors.count("Starting it again") == 2
    assert "Traceback" not in errors
    assert not running(stack)


def test_services_do_not_outlive_a_killed_supervisor(python, stack):
    started(python, "demo", *(f"--without={name}" for name in service_names()[1:-1]))
    (supervisor,) = running(stack, "demo")
    supervisor.kill()
    wait_until(lambda: not running(stack), "the orphans to end")


def test_a_video_is_run_to_its_end_and_its_nod_is_detected_and_annotated(python, stack, data):
    (corpus := stack.folder / "corpus").mkdir()
    for name in ("a.mp4", "nöd.mp4"):
        shutil.copy(data / "videos/answers/aslearn_nod.mp4", corpus / name)
    out, _ = ended(python("-m", "headcue", "run", "--source", r"corpus\nöd.mp4"))
    assert (out.count("gesture.nod"), out.count("gesture.ended")) == (1, 1)
    ended(python("-m", "headcue", "pose", r"corpus\nöd.mp4", "-o", "poses.csv"))
    ended(python("-m", "headcue", "detect", "poses.csv", "-o", "nods.csv"))
    with (stack.folder / "nods.csv").open() as file:
        assert [row["kind"] for row in csv.DictReader(file)] == ["nod"]
    assert "Nods: 2" in ended(python("-m", "headcue", "annotate", "corpus", "-o", "out"))[0]


def test_a_broker_served_alone_admits_a_key_and_stops_on_ctrl_c(python, stack):
    ended(python("-m", "headcue", "keys", "add", "robot", "--full", "--set", "bus.keys=keys"))
    broker = python("-m", "headcue", "serve", "broker", "--set", "bus.keys=keys")
    assert broker.stdout.readline() == "broker is ready.\n"
    stack.serve("nod", "--set", "bus.key=robot.key")
    (process,) = running(stack, "broker")
    process.send_signal(signal.SIGINT)
    assert ended(broker) == ("", "")


def test_a_port_in_use_is_one_line(python, stack):
    with socket.create_server(("127.0.0.1", stack.bus.subscribe_port)):
        (line,) = python("-m", "headcue", "demo").communicate()[1].splitlines()
    assert f"Port {stack.bus.subscribe_port} is in use" in line
