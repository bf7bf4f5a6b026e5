"""A scanned head, rendered with exact truth. No engine has seen its shape or its skin."""

import json
from pathlib import Path

import cv2
import numpy as np

from headcue.arrays import Array
from headcue.face.fit import HeadPose
from headcue.geometry.camera import Camera
from headcue.media.photos import read_photo
from headcue.synthetic.person import RenderedHead

MM_PER_UNIT = 52.0
FACE_CENTRE = (-0.12, 1.12, 1.9)
"""In the file's axes. With the scale, this puts the face where the average face is."""
SHOULDERS_MM = 135.0
"""What is further below mid-face would turn with the head, so it is cut off."""
TEXTURE_SIDE_PX = 1024
TO_LAMP = np.array([-0.35, -0.5, -0.79])
"""In camera axes: the lamp stays put, so the shading changes as the head turns."""
AMBIENT = 0.55


class ScanHead(RenderedHead):
    oversampling = 2

    def __init__(self, folder: Path):
        """`folder` holds Lee Perry-Smith's scan, in three.js's JSON format 3."""
        model = json.loads((folder / "LeePerrySmith.json").read_text())
        vertices = (
            (np.reshape(model["vertices"], (-1, 3)) - FACE_CENTRE) * (1, -1, -1) * MM_PER_UNIT
        )
        triangles, texture_indices = _triangles(model["faces"])
        kept = vertices[triangles[:, 0], 1] < SHOULDERS_MM
        triangles = triangles[kept]
        places = np.reshape(model["uvs"][0], (-1, 2))[texture_indices[kept]]
        corners = np.dstack([places * TEXTURE_SIDE_PX - 0.5, np.ones(triangles.shape)])
        size = (TEXTURE_SIDE_PX, TEXTURE_SIDE_PX)
        texture = cv2.resize(read_photo(folder / "Map-COL.jpg"), size, interpolation=cv2.INTER_AREA)
        super().__init__(vertices, triangles, corners, texture)
        self._normals = _vertex_normals(vertices, triangles)

    def draw(self, canvas: Array, camera: Camera, pose: HeadPose) -> None:
        facing = np.clip(self._normals @ (TO_LAMP @ pose.rotation), 0, None)
        lit = self.triangles.max(1) < len(facing)
        self.corners[lit, :, 2] = AMBIENT + 0.65 * facing[self.triangles[lit]]
        super().draw(canvas, camera, pose)


def _triangles(faces: list[int]) -> tuple[Array, Array]:
    """A face is its type (odd for a quad), vertices, a material, texture places and normals."""
    found, at = [], 0
    while at < len(faces):
        count = 3 + faces[at] % 2
        for corners in ((0, 1, 2), (0, 2, 3))[: count - 2]:
            found.append([[faces[at + first + c] for c in corners] for first in (1, 2 + count)])
        at += 2 + 3 * count
    both = np.array(found, np.int32)
    return both[:, 0], both[:, 1]


def _vertex_normals(vertices: Array, triangles: Array) -> Array:
    a, b, c = (vertices[triangles[:, corner]] for corner in range(3))
    normals = np.zeros_like(vertices)
    np.add.at(normals, triangles, np.cross(b - a, c - a)[:, None])
    return np.asarray(normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-9))
