"""One face, followed from frame to frame."""

from headcue.arrays import Array
from headcue.face.average import average_face
from headcue.face.fit import fit_pose
from headcue.face.landmarks import LandmarkNetwork, Sighting
from headcue.geometry.camera import Camera


class Track:
    visible = True

    def __init__(
        self,
        network: LandmarkNetwork,
        image: Array,
        camera: Camera,
        time_s: float,
        sighting: Sighting,
    ):
        self._network, self._camera = network, camera
        self.box = sighting.box
        self.follow(image, time_s)

    def follow(self, image: Array, time_s: float) -> bool:
        self._sighting = self._network.look(image, self._camera, self.box)
        self.box, self.confidence = self._sighting.box, self._sighting.presence
        self.pose = fit_pose(self._sighting, average_face().shape_mm, average_face().weights)[0]
        return self.confidence > 0.5

    def points_px(self) -> Array:
        return self._sighting.points_px
