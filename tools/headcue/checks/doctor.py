"""Whether this machine, camera and scene will give good gestures, and what to change if not."""

import contextlib
import time
from collections import Counter
from collections.abc import Generator, Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from headcue.bus.health import Diagnosis, Health, summary
from headcue.checks.findings import Finding, Level, judge
from headcue.checks.ports import check_ports
from headcue.client import Client
from headcue.config.settings import Settings
from headcue.errors import UserError
from headcue.face.engine import Engine
from headcue.face.networks.fetch import fetch_networks
from headcue.geometry.camera import Camera
from headcue.grabber.capture import Capture
from headcue.grabber.devices import list_cameras
from headcue.grabber.live import FROZEN_S
from headcue.grabber.sources import open_source
from headcue.media.frames import to_image
from headcue.messages.pose import Face
from headcue.messages.topics import CAMERA_FRAME, HEARTBEAT
from headcue.pose.estimator import create_engine
from headcue.synthetic.warm_up import warm_up

GATHER_S = 1.2
"""Long enough for two heartbeats of every service."""
OPENING_S = 12.0
"""A network camera may take this long over its first picture."""
GOOD_HZ, LEAST_HZ = 20, 10
"""Quick nods run at up to 6.5 Hz. Below the first rate they blur, and below the second vanish."""
DARK, BRIGHT = 45, 225
"""Mean grey levels beyond which a face has little left to track."""
LEAST_WIDTH_PX = 60
MOST_JITTER_DEG = 0.3
"""A small nod is about 2 degrees, peak to peak, and must stand clear of this."""
SEEN_SHARE = 0.8
BUSY_SHARE = 0.7
"""Of a frame's time. The other services need the rest."""


class Sample(NamedTuple):
    time_s: float
    size_px: tuple[int, int]
    face: Face | None
    """The largest."""
    grey: float
    """Of that face, or of the picture."""
    cpu_s: float


def examine(settings: Settings, seconds: float) -> Iterator[Finding]:
    diagnoses = _running(settings)
    running = {diagnosis.beat.source for diagnosis in diagnoses}
    yield from check_ports(settings, running)
    if diagnoses:
        healthy = all(diagnosis.healthy for diagnosis in diagnoses)
        yield Finding("ok" if healthy else "FAULT", "services", summary(diagnoses))
    yield _cameras(settings)
    engine = None
    try:
        folder = fetch_networks(settings.pose.models_dir)
        warm_up(create_engine(settings.pose))
        engine = create_engine(settings.pose)
        yield Finding("ok", "models", f"The {settings.pose.engine} engine loads, from {folder}.")
    except UserError as error:
        yield Finding("FAULT", "models", str(error))
    if settings.camera.kind in ("camera", "stream"):
        seconds = max(seconds, FROZEN_S + 0.5)  # long enough to notice a frozen camera
    try:
        # A running grabber holds the camera, so its pictures are taken from the bus.
        captures = _from_bus(settings) if "grabber" in running else _from_source(settings)
        with contextlib.closing(captures):
            samples = _sample(captures, engine, settings.camera.hfov_deg, seconds)
    except UserError as error:
        yield Finding("FAULT", "camera", str(error))
        return
    whose = "The running grabber" if "grabber" in running else "The source"
    yield Finding("ok", "camera", "{} gives {} x {}.".format(whose, *samples[-1].size_px))
    yield from judge_pictures(samples)
    if engine:
        yield from judge_faces(samples)


def _cameras(settings: Settings) -> Finding:
    if cameras := list_cameras():
        listed = "; ".join(f"--source {camera.source} ({camera.name})" for camera in cameras)
        return Finding("ok", "cameras", f"{listed}.")
    level: Level = "warning" if settings.camera.kind == "camera" else "ok"
    return Finding(level, "cameras", "No camera is attached to this machine.")


def _running(settings: Settings) -> list[Diagnosis]:
    health, end_s = Health(), time.monotonic() + GATHER_S
    with Client(HEARTBEAT, settings.bus) as client:
        while (left_s := end_s - time.monotonic()) > 0 and (event := client.receive(left_s)):
            health.note(event.message, time.monotonic())
    return health.diagnoses(time.monotonic())


def _from_bus(settings: Settings) -> Generator[Capture, None, None]:
    with Client(CAMERA_FRAME, settings.bus) as client:
        while event := client.receive(OPENING_S):
            frame = event.message
            yield Capture(frame.stamp, frame.time_s, to_image(frame), frame.hfov_deg)
    raise UserError("The running grabber sends no pictures. See `headcue status`.")


def _from_source(settings: Settings) -> Generator[Capture, None, None]:
    with contextlib.closing(open_source(settings.camera)) as source:
        silent_since_s = time.monotonic()
        while not source.finished:
            if capture := source.next_frame(0.1):
                yield capture
                silent_since_s = time.monotonic()
            elif source.trouble or time.monotonic() > silent_since_s + OPENING_S:
                raise UserError(source.trouble or "The camera gives no pictures. Check its cable.")


def _sample(
    captures: Iterable[Capture], engine: Engine | None, hfov_deg: float, seconds: float
) -> list[Sample]:
    samples: list[Sample] = []
    end_s = None
    for _, time_s, image, own_hfov_deg in captures:
        end_s = end_s or time.monotonic() + seconds
        height, width = image.shape[:2]
        camera = Camera.with_hfov(width, height, own_hfov_deg or hfov_deg)
        before_s = time.thread_time()
        faces = engine.process(np.ascontiguousarray(image), time_s, camera) if engine else []
        cpu_s = time.thread_time() - before_s
        if face := max(faces, key=lambda face: face.width_px, default=None):
            side = max(1, round(face.width_px / 2))
            image = cv2.getRectSubPix(image, (side, side), (face.u_px, face.v_px))
        samples.append(Sample(time_s, (width, height), face, float(image[::4, ::4].mean()), cpu_s))
        if time.monotonic() > end_s and len(samples) > 1:
            break
    if len(samples) < 2:
        raise UserError("The source has fewer than two pictures. Give a camera or a video.")
    return samples


def judge_pictures(samples: list[Sample]) -> Iterator[Finding]:
    steps_s = np.diff([sample.time_s for sample in samples])
    rate_hz = 1 / float(steps_s[steps_s > 0].mean()) if (steps_s > 0).any() else 0.0
    level: Level = "warning" if rate_hz > 0.95 * LEAST_HZ else "FAULT"
    cpu_s = float(np.mean([sample.cpu_s for sample in samples]))
    remedy = (
        "This machine cannot keep up: lower camera.width and camera.height, or use the mesh engine."
        if cpu_s * rate_hz > BUSY_SHARE
        else "Add light, since webcams slow down in the dark. Or raise camera.fps, lower "
        "camera.width and camera.height, and close other programs."
    )
    measured = f"{rate_hz:.0f} frames a second, at {1000 * cpu_s:.1f} ms of CPU each"
    yield judge("frame rate", rate_hz >= GOOD_HZ, measured, remedy, level)
    grey = float(np.median([sample.grey for sample in samples]))
    remedy = "Light the face from the front, keep windows out of the picture, and uncover the lens."
    yield judge(
        "light",
        DARK <= grey <= BRIGHT,
        f"The brightness is {grey:.0f} of 255",
        remedy if grey < DARK else "Dim the light, or shorten the exposure.",
        "warning",
    )


def judge_faces(samples: list[Sample]) -> Iterator[Finding]:
    faces = [sample.face for sample in samples if sample.face]
    yield judge(
        "face",
        len(faces) >= SEEN_SHARE * len(samples),
        f"A face is found in {len(faces)} of {len(samples)} frames",
        "Face the camera from about a metre, with nothing in the way.",
        "warning" if faces else "FAULT",
    )
    if not faces:
        return
    usual_id = Counter(face.face_id for face in faces).most_common(1)[0][0]
    faces = [face for face in faces if face.face_id == usual_id]
    width_px = float(np.median([face.width_px for face in faces]))
    remedy = f"Small nods need {LEAST_WIDTH_PX}. Come closer, or raise camera.width and height."
    measured = f"It is {width_px:.0f} pixels wide"
    yield judge("face size", width_px >= LEAST_WIDTH_PX, measured, remedy, "warning")
    if len(faces) > 2:
        # Second differences take out real motion, and their median any nod. 0.6745 and the root
        # of 6 turn that into the standard deviation of white noise.
        bends = np.diff([(face.pitch_deg, face.yaw_deg) for face in faces], 2, axis=0)
        pitch, yaw = np.median(np.abs(bends), axis=0) / 0.6745 / np.sqrt(6)
        yield judge(
            "jitter",
            max(pitch, yaw) <= MOST_JITTER_DEG,
            f"Pitch jitters by {pitch:.2f} degrees, and yaw by {yaw:.2f}",
            "Hold still for this test. Add light, come closer, steady the camera, and use the "
            "mesh engine. Failing that, lower nod.sensitivity.",
            "warning",
        )
