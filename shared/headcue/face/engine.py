"""What every pose engine offers."""

from headcue.arrays import Array
from headcue.face.average import average_face
from headcue.face.fit import HeadPose
from headcue.face.resize import Resize, sample_grid
from headcue.geometry.angles import head_angles
from headcue.geometry.camera import Camera
from headcue.messages.pose import Face


class Engine:
    triangles: Array | None = None
    """(T, 3) indices into `landmarks`, if they form a mesh."""
    left_out = 0
    """How many faces the last picture was seen to hold, beyond `pose.max_faces`."""
    _last: tuple[Camera, Array] | None = None
    """The last frame's camera, and its `sample_grid`."""

    def process(self, image: Array, time_s: float, camera: Camera) -> list[Face]:
        """The faces in the next frame of a video. Time may jump, and the size may change."""
        if self._last and camera != self._last[0]:
            # Measure this frame at the old size and then at the new, so that no motion is lost.
            resize = Resize.between(*self._last, camera, image)
            self._follow(resize.undo(image), time_s, resize.before)
            self._resize(image, resize)
        self._last = camera, sample_grid(image)
        return self._follow(image, time_s, camera)

    def process_still(self, image: Array, camera: Camera) -> list[Face]:
        """The faces in a photo that has nothing to do with the last, largest first."""
        raise NotImplementedError

    def landmarks(self) -> dict[int, Array]:
        """(N, 2) pixels for each face that was last returned, by `face_id`."""
        raise NotImplementedError

    def _follow(self, image: Array, time_s: float, camera: Camera) -> list[Face]:
        """`process`, for a frame of the same size as the last."""
        raise NotImplementedError

    def _resize(self, image: Array, resize: Resize) -> None:
        """Carry every face over to `image`, which is the last frame at another size."""
        raise NotImplementedError


def to_face(face_id: int, pose: HeadPose, camera: Camera, confidence: float) -> Face:
    yaw_deg, pitch_deg, roll_deg = head_angles(pose.rotation)
    x_mm, y_mm, z_mm = pose.position_mm.tolist()
    centre_u, centre_v = camera.centre_px
    px_per_mm = camera.focal_px / z_mm
    return Face(
        face_id=face_id,
        yaw_deg=yaw_deg,
        pitch_deg=pitch_deg,
        roll_deg=roll_deg,
        x_mm=x_mm,
        y_mm=y_mm,
        z_mm=z_mm,
        u_px=centre_u + x_mm * px_per_mm,
        v_px=centre_v + y_mm * px_per_mm,
        width_px=average_face().width_mm * px_per_mm,
        confidence=confidence,
    )
