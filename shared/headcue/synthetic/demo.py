"""What the demo's person does: nod, shake, and look around, over and over."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.geometry.camera import Camera
from headcue.messages.gesture import GestureKind
from headcue.synthetic.person import SyntheticPerson, backdrop, pose_on_neck


class Act(NamedTuple):
    kind: GestureKind
    start_s: float
    cycles: int
    rate_hz: float
    amplitude_deg: float

    def angle_deg(self, time_s: float) -> float:
        phase = (time_s - self.start_s) * self.rate_hz
        if not 0 < phase < self.cycles:
            return 0.0
        if self.kind == "nod":
            return self.amplitude_deg * math.sin(math.pi * phase) ** 2 * (1 - 0.12 * phase)
        swell = min(1.0, 4 * phase, 4 * (self.cycles - phase))
        return self.amplitude_deg / 2 * math.sin(2 * math.pi * phase) * swell


LENGTH_S = 34.0
ACTS = (
    Act("nod", 1.5, 2, 2.2, 12),
    Act("shake", 4.5, 3, 2.4, 22),
    Act("nod", 8.0, 3, 2.6, 10),
    Act("shake", 14.9, 2, 2.2, 24),
    Act("nod", 21.8, 2, 2.0, 12),
    Act("nod", 28.7, 3, 2.4, 11),
)
"""At most 7 s apart, so that a newcomer soon sees one, and a question gets its answer."""
_GAZE = np.array(  # seconds, yaw, pitch
    [
        (0, 0, 0),
        (9.6, 0, 0), (11.2, 35, -18), (11.7, 35, -18), (13.3, 0, 0),
        (16.3, 0, 0), (18.0, -35, -18), (18.5, -35, -18), (20.2, 0, 0),
        (23.3, 0, 0), (25.0, -35, 14), (25.4, -35, 14), (27.1, 0, 0),
        (30.3, 0, 0), (31.9, 35, 14), (32.3, 35, 14), (LENGTH_S, 0, 0),
    ]
)  # fmt: skip
"""A look into each corner, for the panorama. The head faces the camera at rest before each act."""
_SHIRT_BGR = (96, 70, 44)
_NECK_BGR = (108, 128, 168)


def angles_at(time_s: float) -> tuple[float, float, float]:
    """Yaw, pitch and roll."""
    time_s %= LENGTH_S
    step, share = divmod(float(np.interp(time_s, _GAZE[:, 0], range(len(_GAZE)))), 1)
    eased = step + share * share * (3 - 2 * share)
    yaw, pitch = (float(np.interp(eased, range(len(_GAZE)), _GAZE[:, k])) for k in (1, 2))
    yaw += sum(act.angle_deg(time_s) for act in ACTS if act.kind == "shake")
    pitch += sum(act.angle_deg(time_s) for act in ACTS if act.kind == "nod")
    return yaw, pitch, 1.5 * math.sin(2 * math.pi * time_s / 9)


class DemoScene:
    def __init__(self, camera: Camera):
        self._camera = camera
        self._person = SyntheticPerson()
        self._background = backdrop(camera)
        for colour, centre_mm, radii_mm in (
            (_SHIRT_BGR, (0, 255, 630), (235, 135)),
            (_NECK_BGR, (0, 85, 620), (52, 78)),
        ):
            u, v = camera.project(np.array(centre_mm, float)).astype(int).tolist()
            across, down = (round(r * camera.focal_px / centre_mm[2]) for r in radii_mm)
            cv2.ellipse(
                self._background, (u, v), (across, down), 0, 0, 360, colour, -1, cv2.LINE_AA
            )

    def picture_at(self, time_s: float) -> Array:
        canvas = self._background.copy()
        self._person.draw(canvas, self._camera, pose_on_neck(*angles_at(time_s)))
        return canvas
