"""A head that can be drawn at any pose: the demo's person, and the tests' known truth."""

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.face.average import average_face
from headcue.face.fit import HeadPose
from headcue.geometry.angles import head_rotation
from headcue.geometry.camera import Camera
from headcue.geometry.raster import draw_mesh

VGA = Camera.with_hfov(640, 480, 65.0)
NECK_MM = np.array([0.0, 60.0, 70.0])
"""What a head turns about, in its own axes."""
USUAL_PLACE_MM = (0.0, 0.0, 550.0)


def pose_on_neck(
    yaw_deg: float = 0.0,
    pitch_deg: float = 0.0,
    roll_deg: float = 0.0,
    place_mm: tuple[float, float, float] = USUAL_PLACE_MM,
) -> HeadPose:
    """The pose of a head that is at `place_mm` when it faces the camera."""
    rotation = head_rotation(yaw_deg, pitch_deg, roll_deg)
    return HeadPose(rotation, np.add(place_mm, NECK_MM) - rotation @ NECK_MM)


def backdrop(camera: Camera) -> Array:
    corners = np.array([[[150, 130, 112], [176, 160, 140]], [[104, 92, 84], [128, 116, 104]]])
    return cv2.resize(corners.astype(np.uint8), (camera.width, camera.height))


class RenderedHead:
    """A textured mesh in head axes. `corners` is as `draw_mesh` takes it."""

    oversampling = 1

    def __init__(self, vertices_mm: Array, triangles: Array, corners: Array, texture: Array):
        self.vertices_mm, self.triangles = vertices_mm, triangles
        self.corners, self.texture = corners, texture

    def draw(self, canvas: Array, camera: Camera, pose: HeadPose) -> None:
        vertices = pose.to_camera(self.vertices_mm)
        draw_mesh(
            canvas, camera, vertices, self.triangles, self.corners, self.texture, self.oversampling
        )

    def render(
        self,
        yaw_deg: float = 0.0,
        pitch_deg: float = 0.0,
        roll_deg: float = 0.0,
        place_mm: tuple[float, float, float] = USUAL_PLACE_MM,
        camera: Camera = VGA,
    ) -> Array:
        """A picture of this head alone."""
        canvas = backdrop(camera)
        self.draw(canvas, camera, pose_on_neck(yaw_deg, pitch_deg, roll_deg, place_mm))
        return canvas


class SyntheticPerson(RenderedHead):
    """The average face on the average mesh. It is nobody's likeness."""

    def __init__(self) -> None:
        face = average_face()
        lit = np.column_stack([face.texture_px, np.ones(len(face.texture_px))])
        super().__init__(face.head_mm, face.head_triangles, lit[face.head_triangles], face.texture)
