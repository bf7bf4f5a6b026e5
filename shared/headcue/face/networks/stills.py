"""From a detector's boxes to landmarks, and finding the faces in one photo thoroughly."""

import math
from pathlib import Path

from headcue.arrays import Array
from headcue.face.networks.detector import Box, FaceDetector
from headcue.face.networks.landmarks import LandmarkNetwork, LandmarkResult
from headcue.geometry.camera import Camera

MIN_PRESENCE = 0.5
SURE_SCORE = 0.76
SURE_TILT_RAD = math.radians(14)
"""Both networks also see a face that lies on its side, and get its angle wrong. Their box is then
less sure than this, or further from upright."""
LIKELY_SCORE = 0.6
"""In a photo, an upright box this likely counts even if the landmark network doubts it."""
OTHER_WAY_MARGIN = 0.05
"""By how much a face must score better another way up."""


class PhotoFinder:
    def __init__(self, networks: Path):
        self.near, self.far = FaceDetector(networks, far=False), FaceDetector(networks, far=True)
        self.network = LandmarkNetwork(networks)

    def infer_upright(
        self, image: Array, camera: Camera, box: Box, turns: int = 0
    ) -> LandmarkResult:
        """The landmarks in a box that a search found after that many quarter turns."""
        tilt_rad = abs(math.remainder(box.angle_rad - turns * math.pi / 2, math.tau))
        sighting = self.network.infer(image, camera, box)
        if (box.score > SURE_SCORE and tilt_rad < SURE_TILT_RAD) or (
            box.score < LIKELY_SCORE and sighting.presence < MIN_PRESENCE
        ):
            return sighting
        around = box._replace(size_px=2.5 * box.size_px)
        ways = [
            (found.score + OTHER_WAY_MARGIN * (way == turns % 4), found)
            for way in range(4)
            for found in self.near.find(image, way, around)
            if found.overlaps(box)
        ]
        return self.network.infer(image, camera, max(ways)[1]) if ways else sighting

    def find(self, image: Array, camera: Camera, max_faces: int) -> list[LandmarkResult]:
        """Largest first. A photo with no upright face is tried on its sides and upside down."""
        for turns in (0, 1, 3, 2):
            found: list[LandmarkResult] = []
            boxes = self.far.find(image, turns) + self.near.find(image, turns)
            for box in sorted(boxes, key=lambda box: -box.score)[: 4 * max_faces]:
                if any(box.overlaps(other.box) for other in found):
                    continue
                first = self.infer_upright(image, camera, box, turns)
                second = self.network.infer(image, camera, first.box)
                sighting = first if second.presence < MIN_PRESENCE < first.presence else second
                likely = not turns and not found and box.score > LIKELY_SCORE
                is_new = not any(sighting.box.overlaps(other.box) for other in found)
                if is_new and (likely or sighting.presence > MIN_PRESENCE):
                    found.append(sighting)
            if found:
                return sorted(found, key=lambda sighting: -sighting.box.size_px)[:max_faces]
        return []
