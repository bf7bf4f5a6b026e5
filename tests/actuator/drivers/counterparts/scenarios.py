"""Run by test_counterparts.py, inside its namespace."""

import math
import subprocess
import sys
import time
from pathlib import Path

import httpx
import numpy as np
from pytest import approx  # noqa: PT013

from headcue.actuator.service import create
from headcue.cli.robot.reachy_mini import Daemon
from headcue.client import Client
from headcue.messages.gesture import Gesture
from headcue.supervisor.catalogue import service_names
from support.command import succeeds
from support.counterparts import FAST_DDS_ON_LOOPBACK, assert_isolated, running
from support.needs import ROOT
from support.robot import Live, actuator_settings, patient_link
from support.stack import first

HERE = Path(__file__).parent
AT_ONCE = {"start_s": 0, "detected_s": 0, "confidence": 1}


def reachy(python):
    daemon = httpx.Client(base_url="http://127.0.0.1:8000/api", trust_env=False, timeout=30)
    with running(python, HERE / "reachy_daemon.py"):
        with Live(create(actuator_settings(robot="reachy-mini", address="127.0.0.1"))) as live:
            live.until(lambda state: state.connected, patience_s=100)
            live.until(lambda _: not daemon.get("/move/running").json())
            for pan_deg, tilt_deg in [(55, 25), (-55, 25), (-55, -25), (55, -25), (20, 10)]:
                assert live.look(pan_deg, tilt_deg).measured
                pose = daemon.get("/state/present_head_pose").json()
                expected = (math.radians(pan_deg), math.radians(tilt_deg), 0)
                assert (pose["yaw"], pose["pitch"], pose["roll"]) == approx(expected, abs=0.01)
            daemon.post("/motors/set_mode/disabled").raise_for_status()
            live.until(lambda state: "motors are off" in (live.actuator.trouble or ""))
            daemon.post("/motors/set_mode/enabled").raise_for_status()
            live.look(0, 0)
        assert "read-back agrees" in succeeds("robot", "check", "reachy-mini")
        from_sleep_to_nodding_back(daemon)


def from_sleep_to_nodding_back(daemon):
    daemon.post("/move/play/goto_sleep").raise_for_status()
    while daemon.get("/move/running").json():
        time.sleep(0.1)
    daemon.post("/motors/set_mode/disabled").raise_for_status()
    assert daemon.get("/state/present_head_pose").json()["z"] < -0.03
    command = [sys.executable, "-m", "headcue", "robot", "reachy-mini"]
    command += [f"--without={name}" for name in set(service_names()) - {"broker", "actuator"}]
    with subprocess.Popen(command) as run, Client("robot.state") as client:
        try:
            first(client, lambda event: event.message.connected)
            assert daemon.get("/state/present_head_pose").json()["z"] == approx(0, abs=0.004)
            tilt_deg = 0
            while tilt_deg < 5:  # a first message may come before the actuator's subscription
                nod = Gesture(stamp=time.time(), id=1, kind="nod", face_id=0, **AT_ONCE)
                client.send("gesture.nod", nod)
                tilt_deg = first(client).message.tilt_deg
        finally:
            run.terminate()
    assert Daemon("127.0.0.1", 8000).camera_settings()["hfov_deg"] == approx(81, abs=1)


def ros(python):
    with Live(create(actuator_settings(robot="tiago", address="127.0.0.1"))) as live:
        for distribution in ("humble", "jazzy"):
            log, variables = f"{distribution}.txt", {"PYTHONPATH": str(ROOT / "tools")}
            head = HERE / "ros_head.py", distribution, log
            with running(python, *head, **FAST_DDS_ON_LOOPBACK | variables):
                state = live.until(lambda state: state.connected)
                assert (state.pan_deg, state.tilt_deg) == approx(np.degrees([-0.3, -0.2]))
                assert state.stamp == approx(time.time(), abs=30)
                live.look(30, 20)
                live.command("nod", cycles=3)
                depth_deg = live.deepest_tilt_deg() - 20
                print(f"A 6° nod reaches {depth_deg:.2f}° on {distribution}.")
                assert depth_deg > 0.85 * 6
            targets = np.loadtxt(log)
            assert targets[0] == approx((-0.3, 0.2), abs=0.03)
            assert np.degrees(targets[-1]) == approx((30, -20), abs=0.2)
            live.until(lambda state: not state.connected)


if __name__ == "__main__":
    assert_isolated()
    with patient_link():
        {"reachy": reachy, "ros": ros}[sys.argv[1]](sys.argv[2])
