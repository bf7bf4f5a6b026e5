"""The deformable face, g = mean + S shape + A actions (Dornaika and Raducanu, eq. 1)."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from headcue.arrays import Array
from headcue.errors import UserError
from headcue.face.average import average_face
from headcue.tracker.wfm import read_wfm

SHIPPED_MESH = Path(__file__).with_name("models") / "face.wfm"
SHAPE_UNITS = {
    "head_height": "Head height",
    "brows_height": "Eyebrows vertical position",
    "eyes_height": "Eyes vertical position",
    "eye_separation": "Eye separation distance",
    "nose_height": "Nose vertical position",
    "mouth_height": "Mouth vertical position",
}
"""Our name for each unit, and the words that mark it in a `.wfm` file."""
ACTION_UNITS = {
    "upper_lip_raiser": "Upper lip raiser",
    "jaw_drop": "Jaw drop",
    "lip_stretcher": "Lip stretcher",
    "brow_lowerer": "Brow lowerer",
    "lip_corner_depressor": "Lip corner depressor",
    "outer_brow_raiser": "Outer brow raiser",
}
FILE_TO_HEAD = np.array([1.0, -1.0, -1.0])
EYE_LANDMARKS = (33, 133, 159, 145, 263, 362, 386, 374)
MAX_REACH_MM = 400.0


class Surface(NamedTuple):
    """Points on the face, along the last axis, as float32."""

    points_mm: Array
    """(3, N)"""
    shapes_mm: Array
    """(6, 3, N)"""
    actions_mm: Array
    """(6, 3, N)"""


class Mesh(NamedTuple):
    """In the average face's axes."""

    vertices_mm: Array
    """(V, 3)"""
    triangles: Array
    shapes_mm: Array
    """(6, V, 3) in the order of `SHAPE_UNITS`."""
    actions_mm: Array
    """(6, V, 3) in the order of `ACTION_UNITS`."""

    def deformed(self, shape: Array, actions: Array) -> Array:
        moves = np.tensordot(shape, self.shapes_mm, 1) + np.tensordot(actions, self.actions_mm, 1)
        return np.asarray(self.vertices_mm + moves)

    def surface(self, frontal_mm: Array) -> Surface:
        """The surface at (N, 2) points of the frontal view. The mesh's edge is extended outwards.

        Each point keeps its barycentric coordinates in one triangle, so sampling an image where
        the points project is the paper's piecewise affine warp.
        """
        corners = self.vertices_mm[self.triangles, :2]
        frames = np.concatenate([corners, np.ones((len(corners), 3, 1))], 2)
        lifted = np.column_stack([frontal_mm, np.ones(len(frontal_mm))])
        nearest = np.full(len(lifted), np.inf)
        owners, barycentric = np.zeros((len(lifted), 3), int), np.zeros((len(lifted), 3))
        for index in np.flatnonzero(np.abs(np.linalg.det(frames)) > 1e-6):
            own = (lifted @ np.linalg.inv(frames[index])).clip(0)
            own /= (own @ np.ones(3))[:, None]
            apart = (own @ corners[index] - frontal_mm) ** 2 @ np.ones(2)
            better = np.flatnonzero(apart < nearest)
            nearest[better], barycentric[better] = apart[better], own[better]
            owners[better] = self.triangles[index]
        fields = np.concatenate([self.vertices_mm[None], self.shapes_mm, self.actions_mm])
        values = np.einsum("fncd,nc->fdn", fields[:, owners], barycentric).astype(
            np.float32, order="C"
        )
        (points_mm,), shapes_mm, actions_mm = np.split(values, [1, 1 + len(self.shapes_mm)])
        points_mm[:2] = frontal_mm.T
        return Surface(points_mm, shapes_mm, actions_mm)


def grid_mm(columns: int, rows: int, pitch_mm: float) -> Array:
    """(rows x columns, 2) a patch's pixels in the frontal view, centred on mid-face."""
    down, across = np.indices((rows, columns)).reshape(2, -1)
    return np.column_stack([across - (columns - 1) / 2, down - (rows - 1) / 2]) * pitch_mm


def oval_mm(half_width_mm: float, half_height_mm: float, pitch_mm: float) -> Array:
    """The part of such a grid that is inside a superellipse."""
    half = np.array([half_width_mm, half_height_mm])
    columns, rows = (2 * half / pitch_mm).astype(int) + 1
    points_mm = grid_mm(columns, rows, pitch_mm)
    return np.asarray(points_mm[(np.abs(points_mm / half) ** 2.6).sum(1) <= 1])


def load_mesh(path: Path | None = None) -> Mesh:
    """A `.wfm` file, scaled and moved so that its eyes lie on the average face's."""
    path = path or SHIPPED_MESH
    wireframe = read_wfm(path)
    shapes = _units(wireframe.shapes, SHAPE_UNITS, path)
    actions = _units(wireframe.actions, ACTION_UNITS, path)
    vertices = wireframe.vertices * FILE_TO_HEAD
    separation = np.abs(shapes[list(SHAPE_UNITS).index("eye_separation"), :, 0])
    eyes = vertices[separation >= 0.999 * separation.max()]
    own_eyes = average_face().shape_mm[list(EYE_LANDMARKS)]
    scale = np.abs(own_eyes[:, 0]).mean() / max(np.abs(eyes[:, 0] - eyes[:, 0].mean()).mean(), 1e-9)
    vertices = (vertices - eyes.mean(0)) * scale + own_eyes.mean(0)
    mesh = Mesh(vertices, wireframe.triangles, shapes * scale, actions * scale)
    reach_mm = max(np.abs(part).max() for part in (vertices, mesh.shapes_mm, mesh.actions_mm))
    if reach_mm > MAX_REACH_MM or not len(mesh.triangles):
        raise UserError(f"{path} does not have a face's proportions. Give a mesh like Candide-3.")
    return mesh


def _units(found: dict[str, Array], wanted: dict[str, str], path: Path) -> Array:
    units = []
    for words in wanted.values():
        matches = [moves for name, moves in found.items() if words.lower() in name.lower()]
        if not matches or np.abs(matches[0][:, :2]).max(initial=0) < 1e-6:
            raise UserError(f'{path} lacks the unit "{words}". Name its units as Candide-3 does.')
        units.append(matches[0])
    return np.asarray(np.array(units) * FILE_TO_HEAD)
