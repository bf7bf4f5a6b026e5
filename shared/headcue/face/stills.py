"""Finding the faces in one photo, thoroughly."""

from pathlib import Path

from headcue.arrays import Array
from headcue.face.detector import Box, FaceDetector
from headcue.face.landmarks import LandmarkNetwork, Sighting
from headcue.geometry.camera import Camera

MIN_PRESENCE = 0.5
SURE_SCORE = 0.6
"""A box that the detector is this sure of counts even if the landmark network doubts it."""


class PhotoFinder:
    def __init__(self, networks: Path):
        self.near, self.far = FaceDetector(networks, far=False), FaceDetector(networks, far=True)
        self.network = LandmarkNetwork(networks)

    def find(self, image: Array, camera: Camera, max_faces: int) -> list[Sighting]:
        """Largest first. A photo with no upright face is tried on its sides and upside down."""
        for turns in (0, 1, 3, 2):
            found: list[Sighting] = []
            boxes = sorted(
                self.far.find(image, turns) + self.near.find(image, turns), key=lambda b: -b.score
            )
            for box in boxes[: 4 * max_faces]:
                if not any(box.overlaps(other.box) for other in found):
                    sighting = self._look(image, camera, box)
                    is_face = sighting.presence > MIN_PRESENCE or (
                        not turns and box.score > SURE_SCORE
                    )
                    if is_face and not any(sighting.box.overlaps(other.box) for other in found):
                        found.append(sighting)
            if found:
                return sorted(found, key=lambda sighting: -sighting.box.size_px)[:max_faces]
        return []

    def _look(self, image: Array, camera: Camera, box: Box) -> Sighting:
        first = self.network.look(image, camera, box)
        second = self.network.look(image, camera, first.box)
        return first if second.presence < MIN_PRESENCE < first.presence else second
