"""How late a head camera's pictures are against the joints, learned from the face in them.

When the head turns, a face's bearing in the picture turns the other way. Each candidate delay is
scored by the motion of that bearing which it leaves unexplained. A person's own nod hardly shifts
their bearing, so it does not mislead this as it would a fit to their pitch.
"""

import numpy as np

from headcue.arrays import Array
from headcue.robot.joints import JointHistory, Joints

SHIFTS_S = np.arange(-0.06, 0.3, 0.002)
"""The candidates, added to the delay that the profile states."""
PRIOR_DEG2_PER_S2 = 0.2
"""Settles ties in favour of the stated delay. More ignores noise, and learns later."""
MEMORY = 0.995
"""The weight kept for each frame in which the robot moves: about ten nods are remembered."""
MOVING_DEG = 0.5
MAX_FRAME_GAP_S = 0.25
MAX_MISFIT_DEG2 = 25.0
"""Bounds what one wild pose can add."""
FIXED_SHARE, FIXED_EVIDENCE_DEG2 = 0.25, 0.5
"""The camera is not in the head after all if no motion at all explains the bearings this much
better than the best delay does, and that delay leaves this much unexplained."""
GAIN_PRIOR_DEG2 = 0.1
WIDE_GAIN = 0.85
"""A bearing that turns by less than this share of the joints shows a lens wider than stated. One
that turns by more than they do may only show a camera ahead of the neck, and is left alone."""


class CameraDelay:
    def __init__(self) -> None:
        self.shift_s = 0.0
        self.camera_moves = True
        self.gain = 1.0
        """The share of the joints' turn that shows in the poses."""
        self._turns_deg2: Array = np.zeros_like(SHIFTS_S)
        self._misfits_deg2: Array = np.zeros_like(SHIFTS_S)
        self._fixed_misfit_deg2 = 0.0
        self._last: tuple[float, int, Joints] | None = None

    def learn(self, history: JointHistory, stamp: float, face_id: int, bearing: Joints) -> None:
        """`stamp` already has the stated delay taken off."""
        last, self._last = self._last, (stamp, face_id, bearing)
        if last is None or last[1] != face_id or not 0 < stamp - last[0] < MAX_FRAME_GAP_S:
            return
        if bearing == last[2]:
            return  # an engine that reports no position, or a repeated picture
        stamps, joints = history.since(last[0] - SHIFTS_S[-1])
        if len(stamps) < 2 or np.ptp(joints, axis=0).max() < MOVING_DEG:
            return
        seen = np.subtract(bearing, last[2])
        times = np.array([[last[0]], [stamp]]) - SHIFTS_S
        turns = [np.diff(_extended(times, stamps, angles), axis=0)[0] for angles in joints.T]
        misfits = np.square(np.transpose(turns) + seen).sum(axis=1)
        if misfits.min() > MAX_MISFIT_DEG2 and seen @ seen > MAX_MISFIT_DEG2:
            return
        self._misfits_deg2 = MEMORY * self._misfits_deg2 + misfits
        self._fixed_misfit_deg2 = MEMORY * self._fixed_misfit_deg2 + float(seen @ seen)
        best = np.argmin(self._misfits_deg2 + PRIOR_DEG2_PER_S2 * SHIFTS_S**2)
        self.shift_s, misfit = float(SHIFTS_S[best]), float(self._misfits_deg2[best])
        fixed = misfit > FIXED_EVIDENCE_DEG2 and self._fixed_misfit_deg2 < FIXED_SHARE * misfit
        self.camera_moves = not fixed
        self._turns_deg2 = MEMORY * self._turns_deg2 + np.square(turns).sum(axis=0)
        turns_deg2 = float(self._turns_deg2[best])
        shared_deg2 = (turns_deg2 + self._fixed_misfit_deg2 - misfit) / 2  # -Σ turn · seen
        gain = (shared_deg2 + GAIN_PRIOR_DEG2) / (turns_deg2 + GAIN_PRIOR_DEG2)
        self.gain = max(gain, 0.0) if gain < WIDE_GAIN else 1.0


def _extended(times: Array, stamps: Array, angles: Array) -> Array:
    """Interpolated, and carried on in a straight line past the newest sample."""
    speed = (angles[-1] - angles[-2]) / (stamps[-1] - stamps[-2])
    return np.asarray(np.interp(times, stamps, angles) + speed * np.maximum(times - stamps[-1], 0))
