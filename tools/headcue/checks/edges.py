"""Checks of a grabber, an actuator and a panorama service."""

import itertools
import time
from collections.abc import Iterator
from statistics import median
from typing import Any

from headcue.checks.findings import Finding, judge
from headcue.checks.pose import LEAST_HZ
from headcue.checks.probe import Probe
from headcue.checks.signs import judge_response
from headcue.geometry.camera import Camera
from headcue.media.frames import to_frame
from headcue.messages import topics
from headcue.messages.camera import DEFAULT_HFOV_DEG
from headcue.messages.panorama import Action, PanoramaCommand
from headcue.messages.robot import RobotCommand, RobotState
from headcue.synthetic.room import Room

WATCH_S = 3.0
LEAST_STATE_HZ = 30
LOOK_DEG, LOOK_DEG_S, LOOK_S = 8.0, 15.0, 2.0
SWEEP_DEG_S, SWEEP_S, SWEEP_HZ = 15.0, 4.0, 40


def _watch(probe: Probe, topic: topics.Topic[Any], least_hz: float) -> Iterator[Finding]:
    probe.subscribe(topic)
    if probe.wait_for_output(topic):
        probe.listen(WATCH_S)
        yield probe.rate_finding(topic, least_hz)
    yield from probe.envelope_findings(topic)


def check_grabber(probe: Probe, topic: topics.Topic[Any]) -> Iterator[Finding]:
    yield from _watch(probe, topic, LEAST_HZ)
    if len(frames := probe.messages(topic)) > 1:
        steps = [(b.time_s - a.time_s, b.stamp - a.stamp) for a, b in itertools.pairwise(frames)]
        own_s, utc_s = (median(step[k] for step in steps) for k in (0, 1))
        yield judge(
            "time_s",
            utc_s / 2 < own_s < 2 * utc_s,
            f"It rises by {own_s:.3g} between frames that are {utc_s:.3g} s apart",
            "It is seconds on the source's own clock, not a frame's number.",
        )


def check_actuator(probe: Probe, move: bool) -> Iterator[Finding]:
    yield from _watch(probe, topics.ROBOT_STATE, LEAST_STATE_HZ)
    if not (states := probe.messages(topics.ROBOT_STATE)):
        return
    if not (move or states[-1].profile == "virtual"):
        words = f"Not tried. With --move the head turns {LOOK_DEG:g} degrees left, then down."
        yield Finding("warning", "commands", words)
        return
    if not probe.wait_for_subscriber(topics.ROBOT_COMMAND):
        yield Finding("FAULT", "input", "Nothing subscribes to robot.command.")
        return
    start = {name: getattr(states[-1], name) for name in ("pan_deg", "tilt_deg")}
    for field, words in (("pan_deg", "A look to the left"), ("tilt_deg", "A look down")):
        command = RobotCommand(
            stamp=time.time(),
            action="look",
            id=f"check-{field}",
            speed_deg_s=LOOK_DEG_S,
            hold_s=2 * LOOK_S,
            **start | {field: start[field] + LOOK_DEG},
        )
        probe.send(topics.ROBOT_COMMAND, command)
        probe.listen(LOOK_S)
        states = probe.messages(topics.ROBOT_STATE)
        answers = [one for state in states for one in state.answers or () if one.id == command.id]
        if answers and answers[0].refusal:
            yield Finding("FAULT", "commands", f"{words} is refused: {answers[0].refusal}")
            return
        remedy = "List a command's id under `answers`, or the gateway cannot confirm it."
        measured = f"{words} is {'confirmed' if answers else 'not confirmed'}"
        yield judge("answers", bool(answers), measured, remedy, "warning")
        changes = {name: getattr(states[-1], name) - start[name] for name in start}
        yield judge_response(field, words, LOOK_DEG, changes)
    probe.send(topics.ROBOT_COMMAND, RobotCommand(stamp=time.time(), action="home"))


def check_panorama(probe: Probe) -> Iterator[Finding]:
    probe.refuse_other_senders(topics.ROBOT_STATE, topics.ROBOT_FRAME)
    yield from _watch(probe, topics.PANORAMA_STATE, 1)
    if not (states := probe.messages(topics.PANORAMA_STATE)):
        return
    if states[-1].snapshots or states[-1].coverage:
        yield Finding("warning", "coverage", "Not tried, as it holds a panorama. Reset it first.")
        return

    def order(action: Action) -> None:
        probe.send(topics.PANORAMA_COMMAND, PanoramaCommand(stamp=time.time(), action=action))

    if probe.wait_for_subscriber(topics.PANORAMA_COMMAND):
        order("start")
    if not probe.wait_for_subscriber(topics.ROBOT_FRAME):
        words = "Nothing subscribes to panorama.command, and then to robot.frame."
        yield Finding("FAULT", "input", words)
        return
    try:
        _sweep(probe)
        probe.wait_for(lambda: probe.messages(topics.PANORAMA_STATE)[-1].coverage)
        coverage = probe.messages(topics.PANORAMA_STATE)[-1].coverage
    finally:
        order("stop")
        order("reset")
    measured = f"A turn of {SWEEP_DEG_S * SWEEP_S:g} degrees covers {coverage:.3g}"
    remedy = "It is the share of the sphere seen, from 0 to 1, and should be near 0.13."
    yield judge("coverage", 0.03 < coverage < 0.3, measured, remedy)


def _sweep(probe: Probe) -> None:
    room, camera = Room.generated(0, width_px=2048), Camera.with_hfov(320, 240, DEFAULT_HFOV_DEG)
    for step in range(round(SWEEP_S * SWEEP_HZ)):
        stamp, pan_deg = time.time(), SWEEP_DEG_S * step / SWEEP_HZ
        state = RobotState(stamp=stamp, origin="demo", pan_deg=pan_deg, tilt_deg=0, mode="off")
        probe.send(topics.ROBOT_STATE, state)
        if step % 4 == 0:
            image, time_s = room.view(camera, pan_deg, 0), step / SWEEP_HZ
            frame = to_frame(
                image, stamp=stamp, time_s=time_s, hfov_deg=DEFAULT_HFOV_DEG, origin="demo"
            )
            probe.send(topics.ROBOT_FRAME, frame)
        probe.listen(1 / SWEEP_HZ)
