"""`headcue run`: refusals, endings and faults."""

import os
import signal
import socket
import subprocess
import time
import tomllib
from pathlib import Path

import psutil
import pytest

from headcue.supervisor.catalogue import service_names
from support.command import HEADCUE, headcue
from support.films import acted_pictures, write_video
from support.needs import ROOT, need
from support.stack import first, wait_until

LEAN = [f"--without={name}" for name in set(service_names()) - {"broker", "grabber"}]


def running(stack):
    """Every live process that has this test's bus in its environment."""
    return [
        process
        for process in psutil.process_iter(["environ"])
        if (process.info["environ"] or {}).get("XDG_DATA_HOME") == stack.env["XDG_DATA_HOME"]
    ]


def started(stack, *arguments, **options):
    run = stack.headcue("run", "--source", "demo", *arguments, stdout=subprocess.PIPE, **options)
    assert "Gestures are published" in run.stdout.readline()
    return run


def child(run, name):
    return next(c for c in psutil.Process(run.pid).children() if name in c.cmdline())


def one_line(stack, *arguments):
    result = headcue("run", *arguments, env=stack.env)
    assert result.returncode != 0
    assert not running(stack)
    (line,) = (result.stdout + result.stderr).splitlines()
    return line


def test_the_version_is_the_projects():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert headcue("--version").stdout == f"headcue {project['version']}\n"


def test_a_port_in_use_is_one_line(stack):
    with socket.create_server(("127.0.0.1", stack.bus.subscribe_port)):
        line = one_line(stack, "--source", "demo")
    assert f"Port {stack.bus.subscribe_port} is in use. Stop" in line


def test_a_missing_camera_is_one_line(stack):
    assert "Cannot open camera /dev/no-camera" in one_line(stack, "--source", "/dev/no-camera")


def test_a_misspelt_setting_is_one_line(stack):
    assert "Did you mean camera.mirrored?" in one_line(stack, "--set", "camera.mirored=true")


def test_ctrl_c_during_the_start_leaves_no_process(stack):
    run = stack.headcue("run", "--source", "demo", stderr=subprocess.PIPE)
    wait_until(lambda: psutil.Process(run.pid).children())
    run.send_signal(signal.SIGINT)
    assert (run.communicate()[1], run.returncode) == ("", 0)
    assert not running(stack)


@pytest.mark.slow
def test_ctrl_c_leaves_no_process(stack):
    run = started(stack, stderr=subprocess.PIPE, start_new_session=True)
    assert len(running(stack)) == 1 + len(service_names())
    os.killpg(run.pid, signal.SIGINT)
    assert (run.communicate()[1], run.returncode) == ("", 0)
    assert not running(stack)


@pytest.mark.slow
def test_a_file_that_ends_in_a_nod_exits_with_0_and_the_nod_is_ended(stack):
    cut_in_a_nod = acted_pictures([index / 25 for index in range(64)])
    clip = write_video(stack.folder / "cut.mp4", cut_in_a_nod)
    client = stack.client("gesture.")
    result = headcue("run", "--source", clip, env=stack.env)
    assert (result.returncode, result.stderr) == (0, "")
    heard = list(iter(lambda: client.receive(0.5), None))
    nods = [event.message.id for event in heard if event.topic != "gesture.ended"]
    assert nods
    assert nods == [event.message.id for event in heard if event.topic == "gesture.ended"]
    assert result.stdout.count("gesture.") == len(heard)


@pytest.mark.slow
@pytest.mark.timeout(400)
def test_kill_9_of_every_process_in_turn(stack):
    run = started(stack)
    client = stack.client("pose.landmarks")
    for name in service_names():
        victim = child(run, name)
        victim.kill()
        stack.heartbeat(lambda beat: beat.source == name and beat.pid != victim.pid)  # noqa: B023
        back = time.time()
        first(client, lambda event: event.message.stamp > back and event.message.faces)  # noqa: B023
    assert first(stack.client("gesture.nod", "gesture.shake")).message.origin == "demo"
    run.kill()
    wait_until(lambda: not running(stack), "the orphans to end")


@pytest.mark.slow
def test_a_service_that_crashes_at_every_start_is_backed_off_and_stops_no_other(stack):
    starts = stack.folder / "starts"
    (stack.folder / "sitecustomize.py").write_text(
        "import os, sys, time\n"
        "def crash(event, _):\n"
        "    if event == 'import' and sys.argv[-2:] == ['panorama', '--supervised']:\n"
        f"        print(time.monotonic(), file=open({str(starts)!r}, 'a'), flush=True)\n"
        "        os._exit(1)\n"
        "sys.addaudithook(crash)\n"
    )
    run = started(stack, env=stack.env | {"PYTHONPATH": str(stack.folder)}, stderr=subprocess.PIPE)
    assert "panorama stopped (status 1)" in run.stderr.readline()
    first(stack.client())
    times_s = wait_until(lambda: (times := starts.read_text().split())[6:] and times)
    assert float(times_s[6]) - float(times_s[5]) > 3
    assert run.poll() is None


@pytest.mark.slow
def test_a_service_that_hangs_is_replaced(stack):
    run = started(stack, *LEAN)
    hung = child(run, "grabber")
    hung.suspend()
    stack.heartbeat(lambda beat: beat.source == "grabber" and beat.pid != hung.pid)
    assert not hung.is_running()


@pytest.mark.slow
def test_with_a_watchdog_a_service_that_hangs_says_where_and_exits(stack):
    (stack.folder / "sitecustomize.py").write_text(
        "import time\n"
        "from headcue.panorama.service import Panorama\n"
        "Panorama.tick = lambda *_: time.sleep(1000)\n"
    )
    stack.serve("broker")
    environment = stack.env | {"PYTHONPATH": str(stack.folder)}
    result = headcue("serve", "panorama", "--watchdog", 1, env=environment)
    assert result.returncode == 1
    assert "Timeout" in result.stderr


@pytest.mark.slow
def test_a_camera_that_vanishes_is_named_and_is_used_again_when_it_returns(stack):
    # There is no camera here, so OpenCV's capture is replaced by one that a file plugs in.
    plug = stack.folder / "plugged-in"
    plug.touch()
    (stack.folder / "sitecustomize.py").write_text(
        "import os, sys, time\n"
        "if {'run', 'grabber'} & set(sys.orig_argv):\n"
        "    import cv2, numpy\n"
        "    class Capture:\n"
        "        __init__ = set = release = lambda *_: None\n"
        f"        isOpened = lambda _: os.path.exists({str(plug)!r})\n"
        "        get = lambda *_: 1000 * time.monotonic()\n"
        "        def grab(self):\n"
        "            time.sleep(1 / 30)\n"
        "            return self.isOpened()\n"
        "        def retrieve(self):\n"
        "            grey = time.monotonic_ns() // 10**7 % 256\n"
        "            return True, numpy.full((480, 640, 3), grey, 'uint8')\n"
        "    cv2.VideoCapture = Capture\n"
    )
    started(stack, "--source", "0", env=stack.env | {"PYTHONPATH": str(stack.folder)})
    client = stack.client("pose.landmarks")
    first(client)
    plug.unlink()
    named = "grabber is in trouble: Cannot open camera 0"
    stack.heartbeat(lambda beat: beat.source == "grabber" and "open" in (beat.trouble or ""))
    assert named in headcue("status", env=stack.env).stdout
    plug.touch()
    back = time.time()
    first(client, lambda event: event.message.stamp > back)


@pytest.mark.slow
def test_a_full_disk_is_named_and_stops_no_gesture(stack):
    private = ["unshare", "--map-root-user", "--mount"]
    need(subprocess.run(["sh", "-c", " ".join([*private, "true"])]).returncode == 0, "unshare")
    (disk := stack.folder / "disk").mkdir()
    script = (
        "mount -t tmpfs -o size=16k tmpfs disk && cd disk && ! cat /dev/zero >filler 2>/dev/null "
        '&& exec "$@" >log 2>&1'
    )
    folders = {"XDG_STATE_HOME": str(disk), "HEADCUE_PANORAMA__FOLDER": str(disk)}
    command = [*private, "sh", "-c", script, "sh", *HEADCUE, "demo", "--mode", "imitate"]
    client = stack.client()
    run = stack.start(*command, env=stack.env | folders)
    beat = stack.heartbeat(lambda b: b.source == "panorama" and "No space" in (b.trouble or ""))
    first(client)
    first(client)  # by now the first has been printed, or not
    assert run.poll() is None
    assert psutil.pid_exists(beat.pid)


@pytest.mark.slow
def test_services_load_only_the_libraries_that_their_work_needs(stack):
    need(Path("/proc/self/maps").exists(), "Linux")
    run = started(stack)
    first(stack.client())

    def loaded(name):
        maps = Path(f"/proc/{child(run, name).pid}/maps").read_text()
        return {word for word in ("numpy", "cv2", "llvmlite", "scipy") if f"/{word}/" in maps}

    assert loaded("pose") == {"numpy", "cv2", "llvmlite"}
    assert loaded("nod") == {"numpy"}
    for name in ("broker", "tracker", "attention", "panorama", "gateway"):
        assert loaded(name) == set()
