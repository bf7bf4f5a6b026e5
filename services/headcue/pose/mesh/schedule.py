"""When to take a key frame, and when to run the landmark network on it.

This sets the engine's cost: a key frame takes twice the CPU of an aligned frame, and an
inference twelve times.
"""

import math

from headcue.face.fit import HeadPose
from headcue.geometry.angles import angle_between_deg
from headcue.pose.mesh.occlusion import GOOD_COST, Occlusion
from headcue.pose.mesh.viewpoint import viewpoint_change_deg

KEY_DEG = 8.0
POOR_COST = 0.27
"""A turn this far from the key frame, or an alignment cost this high, calls for a new one."""
REFRESH_S = 1.5
"""The network checks the pose this often, unless the frame it last checked still matches well."""
BLURRED_MM_S = 170.0
"""A face that crosses the image this fast is blurred, and would make a poor key frame. If the
viewpoint has hardly changed, as during a robot's own nod, the last key frame is kept."""
INFERENCE_DEG2 = 130.0
"""Run the network when the rotation's variance, times the frames since it last ran, exceeds this.
Less lowers drift and costs CPU. Fast motion gets more inferences, but not one for every frame."""


class Schedule:
    def __init__(self, time_s: float):
        self._time_s = self._inferred_s = time_s
        self._frames_since_inference = 0

    def wants_key(
        self, time_s: float, key: HeadPose, last: HeadPose, pose: HeadPose,
        occlusion: Occlusion, confirmed: bool,
    ) -> bool:  # fmt: skip
        """Call once a frame. `confirmed` is whether the network saw a face in the key frame."""
        shift_mm = math.dist(last.position_mm[:2].tolist(), pose.position_mm[:2].tolist())
        blurred = shift_mm > BLURRED_MM_S * (time_s - self._time_s)
        self._time_s = time_s
        self._frames_since_inference += 1
        if blurred and viewpoint_change_deg(key, pose) < KEY_DEG:
            return False
        if self._refresh_is_due() and (occlusion.visible_cost > GOOD_COST or not confirmed):
            return True
        turned_deg = angle_between_deg(key.rotation, pose.rotation)
        return occlusion.visible_cost > POOR_COST or turned_deg > KEY_DEG

    def wants_inference(self, sd_deg: float) -> bool:
        """Call once a key frame. If this returns True, the caller must run the network."""
        if sd_deg**2 * self._frames_since_inference > INFERENCE_DEG2 or self._refresh_is_due():
            self._inferred_s, self._frames_since_inference = self._time_s, 0
            return True
        return False

    def _refresh_is_due(self) -> bool:
        return self._time_s - self._inferred_s > REFRESH_S
