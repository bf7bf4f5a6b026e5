"""What a robot would publish while its head turns, with motion blur and a delay."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from headcue.arrays import Array
from headcue.bench.sweeps import Webcam
from headcue.geometry.angles import robot_rotation
from headcue.media.frames import to_frame
from headcue.messages.camera import Frame
from headcue.messages.robot import RobotState
from headcue.messages.topics import ROBOT_FRAME, ROBOT_STATE, Topic

Motion = Callable[[float], tuple[float, float]]
"""Pan and tilt at a time."""

START_STAMP = 1.8e9
STATES_PER_S, STATES_PER_FRAME = 50, 5
JOINT_NOISE_DEG = 0.05
MAX_BLUR_SAMPLES = 7


class Sent(NamedTuple):
    topic: Topic[Any]
    message: Frame | RobotState
    truth: Array | None = None
    """A frame's rotation in the middle of its exposure."""


def looking_around(time_s: float) -> tuple[float, float]:
    """Three passes in 24 s, at up to 59° a second, from high to low."""
    return -150 * float(np.cos(np.pi * time_s / 8)), 3 * time_s - 36


def publish(
    webcam: Webcam,
    motion: Motion,
    seconds: float,
    delay_s: float = 0.08,
    exposure_s: float = 0.016,
    hfov_deg: float = 65,
) -> Iterator[Sent]:
    """Each frame is stamped `delay_s` late, and claims `hfov_deg`."""
    rng = np.random.default_rng(0)
    for count in range(round(seconds * STATES_PER_S)):
        time_s = count / STATES_PER_S
        stamp = START_STAMP + time_s
        pan_deg, tilt_deg = rng.normal(motion(time_s), JOINT_NOISE_DEG).tolist()
        state = RobotState(stamp=stamp, pan_deg=pan_deg, tilt_deg=tilt_deg, mode="imitate")
        yield Sent(ROBOT_STATE, state)
        if count % STATES_PER_FRAME == 0:
            taken_s = time_s - delay_s
            swept = np.subtract(motion(taken_s + exposure_s), motion(taken_s))
            smear_px = np.radians(np.hypot(*swept)) * webcam.camera.focal_px
            samples = min(int(smear_px / 1.5) + 1, MAX_BLUR_SAMPLES)
            moments = taken_s + exposure_s * ((np.arange(samples) + 0.5) / samples - 0.5)
            image = webcam.shoot([motion(at) for at in moments], 1 + 0.15 * np.sin(time_s), rng)
            frame = to_frame(image, stamp=stamp, time_s=time_s, hfov_deg=hfov_deg)
            yield Sent(ROBOT_FRAME, frame, robot_rotation(*motion(taken_s)))
