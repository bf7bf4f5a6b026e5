"""The robot: how soon it answers, whether it moves as told, and whether it sees its own motion."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np

from headcue.actuator import service as actuator
from headcue.actuator.drivers.link import Link
from headcue.actuator.drivers.loading import open_link
from headcue.actuator.drivers.trajectory import TrajectoryOptions
from headcue.actuator.profile import Profile, load_profile
from headcue.arrays import Array
from headcue.bench.figures import Bench, Figure
from headcue.bench.ports import free_bus
from headcue.bench.robot_links import ControllerLink, SlowLink
from headcue.bench.robot_rig import EPOCH, Rig, best_lag
from headcue.bus.service import Out
from headcue.client import Client, Event
from headcue.config.settings import load_settings
from headcue.geometry.angles import robot_rotation
from headcue.geometry.camera import Camera
from headcue.media.video import read_video
from headcue.messages.camera import DEFAULT_HFOV_DEG
from headcue.messages.gesture import Gesture
from headcue.messages.pose import Poses
from headcue.messages.topics import GESTURE_NOD, GESTURE_SHAKE, POSE_LANDMARKS, ROBOT_STATE
from headcue.nod import service as nod
from headcue.pose import PoseEstimator
from headcue.robot.joints import Joints

NODDING = "videos/answers/aslearn_nod.mp4"
TURNING = "videos/intel/head-pose-face-detection-female.gif"
STILL = "videos/other/d6.mp4"
OTHER_STILL = "videos/grid/sbwe5n.mpg"
LIVE_S = 30
FRAME_S = 1 / 30
CAMERA_DELAY_S, CAMERA_JITTER_S = 0.08, 0.004
"""Of the head camera. The profile is not told."""
ROBOT_NODS_EVERY_S = 1.3
EXPOSURE_S = 0.02
"""An indoor webcam's. The robot's nod then smears the picture by up to eight pixels."""
FOLLOW_DELAY_S = 0.1
ASIDE_DEG, STEP_EVERY_S = 25.0, 4.0
SLOW_MOVE_S = 0.1


def run(bench: Bench) -> Iterator[Figure]:
    yield from _nod_back(bench)
    for topic in ("pose.tracker", "pose.landmarks"):
        yield from _imitation(bench, topic)
    yield from _head_camera(bench)
    yield from _following(bench)
    yield from _slow_driver()
    yield from _trajectory_controller()


def _live(bench: Bench, video: Path, mode: str, topic: str) -> list[tuple[float, Event]]:
    """Run the services on a looped video. Gives the events, each with its time of arrival."""
    flags = {"actuator.input": topic, "actuator.state_dir": bench.scratch}
    settings = load_settings(flags=flags).model_copy(update={"bus": free_bus()})
    command = [sys.executable, "-m", "headcue", "run", "--source", str(video), "--loop"]
    command += ["--mode", mode, "--seconds", str(LIVE_S), "--without", "gateway"]
    events = []
    with (
        Client([GESTURE_NOD, ROBOT_STATE, topic], settings.bus) as client,
        subprocess.Popen(command, env=settings.environment(), stdout=subprocess.DEVNULL) as stack,
    ):
        while stack.poll() is None:
            if event := client.receive(0.2):
                events.append((time.time(), event))
    return events


def _nod_back(bench: Bench) -> Iterator[Figure]:
    events = _live(bench, bench.data(NODDING), "nod-back", POSE_LANDMARKS.name)
    down = [at for at, e in events if e.topic == ROBOT_STATE.name and e.message.tilt_deg >= 1]
    nods = [at for at, event in events if event.topic == GESTURE_NOD.name]
    delays_s = [min((d - at for d in down if d > at), default=np.inf) for at in nods[:-1]]
    beside = f"median {np.median(delays_s):.3f} s over {len(delays_s)} nods"
    yield Figure("From gesture.nod to 1° down, worst", max(delays_s), "s", 0.15, beside=beside)


def _imitation(bench: Bench, topic: str) -> Iterator[Figure]:
    events = [event for _, event in _live(bench, bench.data(TURNING), "imitate", topic)]
    poses = [event.message for event in events if event.topic == topic and event.message.faces]
    states = [event.message for event in events if event.topic == ROBOT_STATE.name]
    yaws = np.array([(message.stamp, message.faces[0].yaw_deg) for message in poses])
    lag_s, correlation = best_lag(yaws, np.array([(s.stamp, s.pan_deg) for s in states]))
    beside = f"yaw from {yaws[:, 1].min():.0f}° to {yaws[:, 1].max():.0f}°"
    yield Figure(f"Pan against {topic}, correlation", correlation, at_least=0.9, beside=beside)
    yield Figure(f"Pan against {topic}, lag from the frame's arrival", lag_s, "s", at_most=0.2)


def _head_camera(bench: Bench) -> Iterator[Figure]:
    found, control = _nods_seen(_still(bench.data(STILL)), 300)
    beside = f"{len(control)} with the robot's motion left in"
    yield Figure(
        "Head camera, still person: nods in 5 minutes", len(found), at_most=0, beside=beside
    )
    found, control = _nods_seen(_still(bench.data(OTHER_STILL)), 60, exposure_s=EXPOSURE_S)
    beside = f"{len(control)} with the robot's motion left in"
    yield Figure(
        "The same with motion blur: nods in a minute", len(found), at_most=0, beside=beside
    )

    nodding, length_s = _looped(bench.data(NODDING))
    found, _ = _nods_seen(nodding, 60)
    expected, _ = _nods_seen(nodding, 60, robot_nods=False)
    # The person nods once around each return to the clip's start, and a detector may split that.
    bouts, all_bouts = ({round(at_s / (2 * length_s)) for at_s in n} for n in (found, expected))
    yield Figure(
        "Head camera, nodding person: bouts of nodding found in a minute",
        len(bouts),
        at_least=0.9 * len(all_bouts),
        beside=f"as {len(found)} nods; {len(all_bouts)}, as {len(expected)}, with the robot still",
    )


def _following(bench: Bench) -> Iterator[Figure]:
    stills = [_still(bench.data(name)) for name in (STILL, OTHER_STILL)]
    for step_s in (0.3, 1.0):
        gestures = control = 0
        errors_deg = []  # a row for each step, positive beyond the person
        for still in stills:
            path, seen = _followed(still, 5 * STEP_EVERY_S, step_s)
            first, *others = path[:, 0].reshape(5, -1)
            for index, pan in enumerate(others):
                side, goal_deg = (-1, 0.0) if index % 2 else (1, ASIDE_DEG)
                errors_deg.append(side * (pan - first[-1] - goal_deg))
            gestures += seen
            control += _followed(still, 5 * STEP_EVERY_S, step_s, mode="off")[1]
        late = np.flatnonzero(np.abs(errors_deg).max(axis=0) > 3)[-1] + 1
        name = f"Following a step of {step_s:g} s"
        yield Figure(f"{name}: within 3°, from its start", float(late * actuator.TICK_S), "s", 1)
        yield Figure(f"{name}: overshoot", float(np.max(errors_deg)), "°", 2)
        resting_deg = np.ptp(np.array(errors_deg)[:, -round(2 / actuator.TICK_S) :], axis=1)
        yield Figure(f"{name}: motion at rest", float(resting_deg.max()), "°", 0.5)
        beside = f"in {len(errors_deg)} steps; {control} with the robot still"
        yield Figure(f"{name}: false gestures", gestures, at_most=0, beside=beside)
    path, seen = _followed(_looped(bench.data(NODDING))[0], 20, None)
    chased_deg = float(np.ptp(path[round(STEP_EVERY_S / actuator.TICK_S) :], axis=0).max())
    yield Figure("Following a nodding person: motion", chased_deg, "°", 0.5, beside=f"{seen} nods")


def _followed(
    scene: Callable[[float], Array], seconds: float, step_s: float | None, mode: str = "follow"
) -> tuple[Array, int]:
    """The head's true angles at each tick, and how many gestures its camera saw.

    The person steps aside and back in turn, smoothly and facing the robot, or with None stays.
    """

    def aside_deg(time_s: float) -> float:
        count, since_s = divmod(time_s, STEP_EVERY_S)
        if step_s is None or count < 1:
            return 0.0
        done = (1 - np.cos(np.pi * min(since_s / step_s, 1))) / 2
        return float(ASIDE_DEG * (done if count % 2 else 1 - done))

    rig, estimator = _rig(camera_in_head=True, mode=mode), PoseEstimator()
    detector, noise = nod.create(load_settings()), np.random.default_rng(0)
    grain = noise.integers(0, 6, (7, *scene(0).shape), np.uint8)
    path, gestures, frame_s = [], 0, 0.0
    for _ in range(round(seconds / actuator.TICK_S)):
        rig.tick()
        path.append(rig.true_joints(rig.time_s))
        if frame_s < rig.time_s:
            moments_s = frame_s - FOLLOW_DELAY_S + EXPOSURE_S * np.linspace(-0.4, 0.4, 3)
            views = [(rig.true_joints(at_s), aside_deg(at_s)) for at_s in moments_s]
            image = _filmed(scene(frame_s), [Joints(pan - deg, tilt) for (pan, tilt), deg in views])
            faces = estimator.process(cv2.add(image, grain[noise.integers(len(grain))]), frame_s)
            poses = Poses(stamp=EPOCH + frame_s, time_s=frame_s, faces=faces)
            rig.actuator.handle(POSE_LANDMARKS, poses)
            found = detector.handle(POSE_LANDMARKS, poses)
            gestures += sum(topic in (GESTURE_NOD, GESTURE_SHAKE) for topic, _ in found)
            frame_s += FRAME_S
    return np.array(path), gestures


def _slow_driver() -> Iterator[Figure]:
    def slow(profile: Profile) -> Link:
        return SlowLink(profile, SLOW_MOVE_S)

    for name, action, fields in [("nod", "nod", {}), ("30° look", "look", {"pan_deg": 30})]:
        paths = [_commanded(_rig(link), action, **fields) for link in (slow, open_link)]
        slow_s, usual_s = (
            (np.flatnonzero(np.abs(path - path[-1]).max(axis=1) > 0.2)[-1] + 1) * actuator.TICK_S
            for path in paths
        )
        beside = f"{usual_s:.2f} s with a quick one; reaches {paths[0].max():.1f}°"
        yield Figure(f"A {name} with a slow driver", slow_s, "s", usual_s + 0.3, beside=beside)


def _trajectory_controller() -> Iterator[Figure]:
    def depth_deg(distribution: str, due_s: list[float]) -> float:
        rig = _rig(lambda _: ControllerLink(distribution, due_s), robot="tiago")
        return float(_commanded(rig, "nod", amplitude_deg=6)[:, 1].max())

    due_s = [ns / 1e9 for ns in TrajectoryOptions(command_topic="/head").due_ns(ros_version=2)]
    for distribution in ("humble", "jazzy"):
        beside = f"{depth_deg(distribution, due_s[-1:]):.1f}° without the point that is due at once"
        reached_deg = depth_deg(distribution, due_s)
        yield Figure(f"A 6° nod on {distribution}", reached_deg, "°", at_least=5.1, beside=beside)


def _rig(link: Callable[[Profile], Link] = open_link, **values: object) -> Rig:
    settings = load_settings(flags={f"actuator.{name}": value for name, value in values.items()})
    profile = load_profile(settings.actuator)
    return Rig(actuator.Actuator(settings, profile, link(profile)))


def _commanded(rig: Rig, action: str, **fields: float) -> Array:
    """The measured angles at each tick of the next ten seconds."""
    rig.command(action, **fields)
    states = [rig.tick() for _ in range(round(10 / actuator.TICK_S))]
    return np.array([(state.pan_deg, state.tilt_deg) for state in states])


def _still(video: Path) -> Callable[[float], Array]:
    photo = _shrunk(next(read_video(video)).image)
    return lambda _: photo


def _looped(video: Path) -> tuple[Callable[[float], Array], float]:
    """The picture at each time, forwards and then backwards so that there is no cut; the length."""
    clip = [(picture.time_s, _shrunk(picture.image)) for picture in read_video(video)]
    times_s = [time_s - clip[0][0] for time_s, _ in clip]

    def picture_at(time_s: float) -> Array:
        within_s = times_s[-1] - abs(time_s % (2 * times_s[-1]) - times_s[-1])
        return clip[round(float(np.interp(within_s, times_s, range(len(clip)))))][1]

    return picture_at, times_s[-1]


def _shrunk(image: Array) -> Array:
    """To the middle of a VGA picture, with room to move."""
    small = cv2.resize(
        image, None, fx=300 / len(image), fy=300 / len(image), interpolation=cv2.INTER_AREA
    )
    side = max((640 - small.shape[1]) // 2, 0)
    return cv2.copyMakeBorder(small, 90, 90, side, side, cv2.BORDER_REPLICATE)


def _nods_seen(
    scene: Callable[[float], Array], seconds: float, robot_nods: bool = True, exposure_s: float = 0
) -> tuple[list[float], list[float]]:
    """When a camera in the head finds nods, with the faces' positions and without."""
    rig, estimator, noise = _rig(camera_in_head=True), PoseEstimator(), np.random.default_rng(0)
    steadied, plain = nod.create(load_settings()), nod.create(load_settings())
    grain = noise.integers(0, 6, (7, *scene(0).shape), np.uint8)
    published: list[Out] = []
    control: list[Out] = []
    frame_s, nod_s = 0.0, 1.0
    while rig.time_s < seconds:
        if robot_nods and rig.time_s > nod_s:
            rig.command("nod")
            nod_s += ROBOT_NODS_EVERY_S
        rig.tick()
        if frame_s < rig.time_s:
            taken_s = frame_s - noise.normal(CAMERA_DELAY_S, CAMERA_JITTER_S)
            moments_s = np.unique(taken_s + exposure_s * np.linspace(-0.4, 0.4, 5))
            image = _filmed(scene(frame_s), [rig.true_joints(at_s) for at_s in moments_s])
            faces = estimator.process(cv2.add(image, grain[noise.integers(len(grain))]), frame_s)
            poses = Poses(stamp=EPOCH + frame_s, time_s=frame_s, faces=faces)
            published += list(steadied.handle(POSE_LANDMARKS, poses))
            unplaced = [face.model_copy(update={"z_mm": 0}) for face in faces]
            control += plain.handle(POSE_LANDMARKS, poses.model_copy(update={"faces": unplaced}))
            frame_s += FRAME_S
    found, unsteadied = (
        [m.detected_s for topic, m in out if topic == GESTURE_NOD and isinstance(m, Gesture)]
        for out in (published, control)
    )
    return found, unsteadied


def _filmed(photo: Array, path: list[Joints]) -> Array:
    """The mean of what a camera that took `photo` at home sees along `path`."""
    height, width = photo.shape[:2]
    camera = Camera.with_hfov(width, height, DEFAULT_HFOV_DEG)
    to_pixels = np.diag([camera.focal_px, camera.focal_px, 1])
    to_pixels[:2, 2] = camera.centre_px
    total: Array = np.zeros(photo.shape, np.float32)
    for joints in path:
        turn = to_pixels @ robot_rotation(*joints).T @ np.linalg.inv(to_pixels)
        seen = cv2.warpPerspective(photo, turn, (width, height), borderMode=cv2.BORDER_REPLICATE)
        cv2.accumulate(seen, total)
    return cv2.convertScaleAbs(total, alpha=1 / len(path))
