"""When a face gets a new key frame, and when the network looks at it: what the engine costs.

Aligning a frame costs 1, a key frame 2, and a look by the network 12.
"""

from headcue.pose.mesh.motion import PoseChange
from headcue.pose.mesh.occlusion import Occlusion

KEY_DEG = 8.0
KEY_COST = 0.27
MIN_KEY_FRAMES = 2
"""Either of the first two calls for a key frame, once the last is this old."""
AGED_S = 1.5
AGED_COST = 0.1
MAX_AGE_S = 10.0
"""A key frame is renewed when it is aged and fits less well than this, and at last in any case."""
UNOCCLUDED_S = 0.5
"""Age alone renews none so soon after a cover, whose edge may still be there."""
BLURRED_MM_S = 170.0
BLURRED_KEY_DEG = 6.0
"""A face that shifts this fast, as under a robot's own nod, is blurred and would make a poor key
frame. So the last one serves until the head itself has turned this far."""
INFERENCE_SD_DEG = 4.0
"""The network looks at a key frame when the pose is this uncertain, or its last look is aged."""
INFERENCE_SHARE = 0.2
DOUBLING_INFERENCES = 6.0
"""Looks beyond this share of frames are a debt, and so many double the uncertainty that the next
needs. That bounds the cost of wild motion, and still leaves a look for its worst moments."""
FIRST_INFERENCES = 5.0
"""In looks: what it cost to find the face."""


class Schedule:
    def __init__(self, time_s: float):
        self._time_s = self._key_s = self._inferred_s = time_s
        self._occluded_s = -MAX_AGE_S
        self._frames_since_key = 0
        self._excess_inferences = FIRST_INFERENCES

    def wants_key(
        self, time_s: float, moved: PoseChange, since_key: PoseChange, occlusion: Occlusion
    ) -> bool:
        """Ask once a frame, with the motion since the last. A yes is taken as done."""
        blurred = moved.shift_mm > BLURRED_MM_S * (time_s - self._time_s)
        self._time_s = time_s
        self._frames_since_key += 1
        self._excess_inferences = max(self._excess_inferences - INFERENCE_SHARE, 0)
        if occlusion.occluded:
            self._occluded_s = time_s
        if blurred and since_key.aspect_deg < BLURRED_KEY_DEG:
            return False
        age_s, cost = time_s - self._key_s, occlusion.visible_cost
        aged = age_s > AGED_S and cost > AGED_COST and time_s - self._occluded_s > UNOCCLUDED_S
        worn = max(since_key.size_deg / KEY_DEG, cost / KEY_COST)
        if (
            aged
            or age_s > MAX_AGE_S
            or worn > (1 if self._frames_since_key >= MIN_KEY_FRAMES else 2)
        ):
            self._key_s, self._frames_since_key = time_s, 0
            return True
        return False

    def wants_inference(self, sd_deg: float) -> bool:
        """Ask once a key frame. A yes is taken as done."""
        needed_deg = INFERENCE_SD_DEG * 2 ** (self._excess_inferences / DOUBLING_INFERENCES)
        if sd_deg > needed_deg or self._time_s - self._inferred_s > AGED_S:
            self._excess_inferences += 1
            self._inferred_s = self._time_s
            return True
        return False
