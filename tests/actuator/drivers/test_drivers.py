import json
import math
import socket
import struct
import threading
import time
from contextlib import contextmanager, suppress

import numpy as np
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from headcue.actuator.driver import Driver, Reading
from headcue.actuator.drivers.thread_link import RobotClock, ThreadLink
from headcue.actuator.profile import SHIPPED, load_profile
from headcue.actuator.service import Actuator, create
from headcue.errors import UserError
from support.needs import ROOT
from support.robot import Live, actuator_settings, patient_link


@patient_link()
def test_aibo_gets_signed_fractions_and_its_state_is_marked_as_commanded():
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"127.0.0.1:{server.getsockname()[1]}"
        with Live(create(actuator_settings(robot="aibo", address=address))) as live:
            assert not live.look(22, -9).measured
            live.look(-11, 7.5)
            with server.accept()[0] as robot:
                robot.settimeout(30)
                stream, commands = robot.makefile("rb"), []
                while commands[-1:] != [pytest.approx((-0.125, -0.5), abs=0.01)]:
                    p, pan, r, nod = struct.unpack("<cfcf", stream.read(10))
                    assert (p, r) == (b"p", b"r")
                    commands.append((pan, nod))
    assert commands[0] == pytest.approx((0, 0), abs=0.06)
    assert np.max(commands, axis=0) == pytest.approx((0.25, 0.2), abs=0.005)


def test_the_manual_shows_the_real_aibo_driver():
    source = (ROOT / "services/headcue/actuator/drivers/aibo.py").read_text()
    assert source in (ROOT / "docs/robots.md").read_text()


@contextmanager
def meka(received, listening=True):
    """What rosbridge's protocol says of a Meka whose head goes where it is sent, if it listens."""

    def session(connection):
        joints = {"head_j0": -0.1, "head_j1": 0.2, "zlift_j0": 0.4}
        with suppress(ConnectionClosed):
            while True:
                with suppress(TimeoutError):
                    received.append(message := json.loads(connection.recv(0.02)))
                    if message["op"] == "publish" and listening:
                        names, (point,) = message["msg"]["joint_names"], message["msg"]["points"]
                        joints.update(zip(names, point["positions"], strict=True))
                state = {"name": list(joints), "position": list(joints.values())}
                state["header"] = {"stamp": {"secs": 0, "nsecs": 0}}
                connection.send(
                    json.dumps({"op": "publish", "topic": "/joint_states", "msg": state})
                )

    with serve(session, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.socket.getsockname()[1]}"


@patient_link()
def test_meka_gets_trajectories_through_rosbridge():
    received = []
    with meka(received) as at, Live(create(actuator_settings(robot="meka", address=at))) as live:
        state = live.until(lambda state: state.connected)
        assert (state.pan_deg, state.tilt_deg) == pytest.approx(np.degrees([0.2, 0.1]))
        live.look(20, 15)
    advertise, subscribe, *_, last = received
    topic = "/meka_roscontrol/head_position_trajectory_controller/command"
    assert (advertise["op"], advertise["topic"], last["topic"]) == ("advertise", topic, topic)
    assert (subscribe["op"], subscribe["topic"]) == ("subscribe", "/joint_states")
    assert last["msg"]["header"]["stamp"] == {"secs": 0, "nsecs": 0}
    assert last["msg"]["joint_names"] == ["head_j1", "head_j0"]
    (point,) = last["msg"]["points"]
    assert np.degrees(point["positions"]) == pytest.approx((20, -15), abs=0.1)
    assert point["time_from_start"] == {"secs": 0, "nsecs": 60_000_000}


@patient_link()
def test_a_topic_that_no_controller_takes_is_named_although_rosbridge_is_silent():
    with (
        meka([], listening=False) as at,
        Live(create(actuator_settings(robot="meka", address=at))) as live,
    ):
        live.until(lambda state: state.connected)
        live.command("nod")
        live.until(lambda _: "does not move" in (live.actuator.trouble or ""))
        assert "/meka_roscontrol/head_position_trajectory_controller" in live.actuator.trouble


class Flaky(Driver):
    has_feedback = True

    def __init__(self):
        self.reading, self.connections = Reading(0, 0), 0
        self.flowing = threading.Event()
        self.flowing.set()

    def connect(self):
        self.connections += 1

    def move(self, pan_deg, tilt_deg):
        self.flowing.wait()
        self.reading = Reading(pan_deg, tilt_deg)

    def read(self):
        return self.reading

    def close(self):
        pass


@pytest.fixture
def flaky():
    settings, driver = actuator_settings(), Flaky()
    profile = load_profile(settings.actuator)
    with Live(Actuator(settings, profile, ThreadLink(driver, profile))) as live:
        live.until(lambda state: state.connected)
        yield live, driver


def test_a_driver_that_hangs_blocks_nothing_and_its_command_is_dropped(flaky):
    live, driver = flaky
    driver.flowing.clear()
    live.command("look", pan_deg=90)
    live.until(lambda _: "answering" in (live.actuator.trouble or ""))
    driver.flowing.set()
    live.until(lambda state: state.connected)
    state = live.until(lambda state: state.activity == "resting")
    assert state.pan_deg < 2


@pytest.mark.parametrize(("reading", "words"), [(None, "no joint"), (Reading(math.nan, 0), "nan")])
def test_feedback_that_stops_or_is_senseless_leads_to_a_new_connection(flaky, reading, words):
    live, driver = flaky
    driver.reading = reading
    live.until(lambda _: words in (live.actuator.trouble or ""))
    driver.reading = Reading(12, 3)
    assert live.until(lambda state: state.connected).commanded_pan_deg == 12
    assert driver.connections > 1


def test_a_robot_that_is_not_there_is_named_in_the_status():
    with socket.socket() as unserved:
        unserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unserved.getsockname()[1]}"
        with Live(create(actuator_settings(robot="reachy-mini", address=address))) as live:
            live.until(
                lambda _: f"reach the robot reachy-mini at {address}" in live.actuator.trouble
            )


def test_the_robots_clock_takes_the_jitter_out_of_its_stamps():
    clock, now = RobotClock(), time.time()
    lateness = [0.002, 0.03, 0.011, 0.05]
    stamps = [clock.stamp(7 + 0.05 * i, now + 0.05 * i + late) for i, late in enumerate(lateness)]
    assert np.subtract(stamps, now) == pytest.approx([0.002, 0.052, 0.102, 0.152], abs=1e-5)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("version = 1", "version = 2", "version"),
        ('"virtual"', '"warp"', "choose from aibo"),
        ("home_deg = 0", "home_deg = 175", "home_deg must lie"),
        ("sign = 1", "sign = 0", "pan.sign"),
        ("speed_deg_s = 240", "speed_deg_s = nan", "pan.speed_deg_s"),
        ("noise_deg", "noize_deg", "noize_deg"),
        ("[pan]", "[pan", "not TOML"),
    ],
)
def test_a_bad_profile_is_refused_with_its_cause(tmp_path, old, new, words):
    path = tmp_path / "mine.toml"
    path.write_text((SHIPPED / "virtual.toml").read_text().replace(old, new))
    with pytest.raises(UserError, match=words):
        create(actuator_settings(robot=str(path)))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"robot": "tiagoo"}, "one of aibo, meka"),
        ({"robot": "aibo"}, "actuator.address"),
        ({"robot": "meka", "address": "ws://localhost:9090"}, "HOST:PORT"),
    ],
)
def test_a_robot_that_cannot_be_found_is_refused(settings, words):
    with pytest.raises(UserError, match=words):
        create(actuator_settings(**settings))
