"""From a detector's boxes to landmarks, and a thorough search for the faces in one photo."""

import math
from pathlib import Path

from headcue.arrays import Array
from headcue.face.networks.detector import Box
from headcue.face.networks.landmarks import LandmarkNetwork, LandmarkResult
from headcue.face.networks.rotated_search import RotatedSearch
from headcue.geometry.camera import Camera

MIN_PRESENCE = 0.5
SURE_SCORE = 0.76
SURE_TILT_RAD = math.radians(14)
"""Both detectors also fire on a face that lies on its side, and get its angle wrong. The box then
scores below `SURE_SCORE`, or is further than this from upright."""
LIKELY_SCORE = 0.6
"""In a photo, an upright box with this score counts even if its landmarks' presence is low."""


class PhotoFinder:
    def __init__(self, networks: Path):
        self.search = RotatedSearch(networks)
        self.network = LandmarkNetwork(networks)

    def infer_upright(
        self, image: Array, camera: Camera, box: Box, turns: int = 0
    ) -> LandmarkResult:
        """Landmarks in a box found after `turns` quarter turns, rotated if that scores better."""
        tilt_rad = abs(math.remainder(box.angle_rad - turns * math.pi / 2, math.tau))
        result = self.network.infer(image, camera, box)
        is_upright = box.score > SURE_SCORE and tilt_rad < SURE_TILT_RAD
        is_no_face = box.score < LIKELY_SCORE and result.presence < MIN_PRESENCE
        if is_upright or is_no_face:
            return result
        best = self.search.best_rotation(image, box, turns)
        return self.network.infer(image, camera, best) if best else result

    def find(self, image: Array, camera: Camera, max_faces: int) -> list[LandmarkResult]:
        """Largest first. A photo with no upright face is tried on its sides and upside down."""
        for turns, boxes in self.search.each_rotation(image):
            found: list[LandmarkResult] = []
            for box in boxes[: 4 * max_faces]:
                if any(box.overlaps(other.box) for other in found):
                    continue
                first = self.infer_upright(image, camera, box, turns)
                second = self.network.infer(image, camera, first.box)
                result = first if second.presence < MIN_PRESENCE < first.presence else second
                likely = not turns and not found and box.score > LIKELY_SCORE
                is_new = not any(result.box.overlaps(other.box) for other in found)
                if is_new and (likely or result.presence > MIN_PRESENCE):
                    found.append(result)
            if found:
                return sorted(found, key=lambda result: -result.box.size_px)
        return []
