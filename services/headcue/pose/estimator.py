"""Head pose as a Python call."""

import math

import numpy as np

from headcue.arrays import Array
from headcue.config.pose import PoseSettings
from headcue.errors import UserError
from headcue.face.engine import Engine
from headcue.geometry.camera import Camera
from headcue.messages.camera import DEFAULT_HFOV_DEG
from headcue.messages.pose import Face


def create_engine(settings: PoseSettings) -> Engine:
    if settings.engine == "dlib":
        from headcue.pose.dlib_engine import DlibEngine

        return DlibEngine(settings)
    from headcue.pose.mesh.engine import MeshEngine

    return MeshEngine(settings)


class PoseEstimator:
    """Follows the faces of one video. Use it from one thread at a time."""

    def __init__(self, settings: PoseSettings | None = None, hfov_deg: float = DEFAULT_HFOV_DEG):
        self._engine = create_engine(settings or PoseSettings())
        self._hfov_deg = hfov_deg

    def process(self, bgr_image: Array, time_s: float) -> list[Face]:
        """The faces in the video's next frame. `time_s` is on the video's own clock."""
        if not math.isfinite(time_s):
            raise UserError(f"time_s is {time_s}. Give the frame's time in seconds.")
        camera = self._camera(bgr_image)
        return self._engine.process(np.ascontiguousarray(bgr_image), float(time_s), camera)

    def process_still(self, bgr_image: Array) -> list[Face]:
        """The faces in a photo of its own, largest first."""
        camera = self._camera(bgr_image)
        return self._engine.process_still(np.ascontiguousarray(bgr_image), camera)

    @property
    def left_out(self) -> int:
        """How many more faces the last picture held than `max_faces`. They are the furthest."""
        return self._engine.left_out

    def landmarks(self) -> dict[int, Array]:
        """(N, 2) pixels for each face that was last returned, by `face_id`."""
        return self._engine.landmarks()

    def _camera(self, image: Array) -> Camera:
        is_array = isinstance(image, np.ndarray)
        if not is_array or image.dtype != np.uint8 or image.shape[2:] != (3,) or not image.size:
            given = f"{image.dtype} of shape {image.shape}" if is_array else type(image).__name__
            raise UserError(f"The image is {given}. Give uint8 BGR of shape (height, width, 3).")
        return Camera.with_hfov(image.shape[1], image.shape[0], self._hfov_deg)
