"""Two machines on a wireless-like link. `test_isolated.py` runs this in a namespace of its own."""

import json
import subprocess
import sys
import time

import cv2
import pytest

from headcue.bus.keys import KeyFolder
from headcue.synthetic.person import SyntheticPerson
from support import senders
from support.command import HEADCUE
from support.link import HERE, Link, reaches_out
from support.stack import first

WRONG_CLOCK = """
import pathlib, time
right = time.time
time.time = lambda: right() + float(pathlib.Path(__file__).with_name("offset").read_text())
"""


class Robot:
    """The other machine, whose clock starts an hour ahead."""

    def __init__(self, stack):
        assert not reaches_out(), "run this through test_isolated.py"
        self.stack, self.link = stack, Link(stack, delay_s=0.015, loss=0.01)
        (stack.folder / "sitecustomize.py").write_text(WRONG_CLOCK)
        self.set_clock(3600)
        keys = KeyFolder(stack.folder / "keys")
        for name in ("listener", "full"):
            keys.add(name, name == "listener", stack.folder / f"{name}.key")
        stack.serve("broker", f"--set=bus.keys={keys.folder}")

    def set_clock(self, offset_s):
        (draft := self.stack.folder / "draft").write_text(str(offset_s))
        draft.replace(self.stack.folder / "offset")

    def headcue(self, key, *arguments):
        settings = [f"--set=bus.host={HERE}", f"--set=bus.key={key}.key"]
        command = [*self.link.there, *HEADCUE, *arguments, *settings]
        environment = self.stack.env | {"PYTHONPATH": str(self.stack.folder)}
        return self.stack.start(*command, env=environment, stdout=subprocess.PIPE)

    def listen(self):
        return map(json.loads, self.headcue("listener", "listen", "gesture.nod", "--json").stdout)


@pytest.fixture
def robot(stack):
    return Robot(stack)


def test_only_the_encrypted_ports_are_reachable_from_the_other_machine(stack, robot):
    stack.serve("gateway")
    plain, encrypted = (
        [port for lane in ("events", "frames") for port in stack.bus.ports(lane, remote)]
        for remote in (False, True)
    )
    code = (
        f"import socket\nfor port in {[*plain, stack.http_port, *encrypted]}:\n"
        f"    if socket.socket().connect_ex(({HERE!r}, port)) == 0: print(port)"
    )
    reached = subprocess.check_output([*robot.link.there, sys.executable, "-c", code])
    assert list(map(int, reached.split())) == encrypted


def test_a_nod_before_the_robots_camera_comes_back_to_it_despite_its_clock(stack, robot):
    for name in ("pose", "nod"):
        stack.serve(name)
    heard = robot.listen()
    robot.headcue("full", "serve", "grabber", "--source", "demo", "--set=camera.fps=15")
    assert first(stack.client("camera.frame")).message.encoding == "jpeg"
    assert next(heard)["kind"] == "nod"
    assert robot.link.lost


def test_clock_steps_and_a_partition_neither_stop_the_poses_nor_fire_a_gesture(stack, robot):
    (photos := stack.folder / "photos").mkdir()
    cv2.imwrite(stack.folder / "still.jpg", SyntheticPerson().render(pitch_deg=10))
    for index in range(600):
        (photos / f"{index:03}.jpg").hardlink_to(stack.folder / "still.jpg")
    gestures, poses = stack.client("gesture."), stack.client("pose.landmarks")
    for name in ("pose", "nod", "actuator"):
        stack.serve(name)
    robot.headcue("full", "serve", "grabber", "--source", photos, "--loop", "--set=camera.fps=15")

    def poses_flow(offset_s):
        since = time.time() + offset_s
        for _ in range(15):
            first(
                poses,
                lambda e: e.message.faces and since < e.message.stamp < time.time() + offset_s,
            )

    for offset_s in (3600, -3600, 0, -2, 0):
        robot.set_clock(offset_s)
        poses_flow(offset_s)
    robot.link.loss = 1
    stack.heartbeat(lambda beat: beat.source == "pose" and beat.inputs["camera.frame"].idle_s > 6)
    robot.link.loss = 0.01
    poses_flow(0)
    assert gestures.receive(1) is None


@pytest.mark.parametrize("offset_s", [3600, -3600])
def test_every_gesture_crosses_once_through_loss_and_a_partition(stack, robot, offset_s):
    robot.set_clock(offset_s)
    robot.link.delay_s, robot.link.loss = 0.05, 0.05
    heard = robot.listen()
    senders.start(stack, "Nods", 150, 0.05)
    ids = [next(heard)["id"] for _ in range(10)]
    robot.link.loss, cut = 1, time.time()
    stack.heartbeat(lambda beat: beat.stamp > cut + 6)  # long enough to break the connection
    robot.link.loss = 0.05
    while ids[-1] < 149:
        ids.append(next(heard)["id"])
    assert ids == list(range(150))
