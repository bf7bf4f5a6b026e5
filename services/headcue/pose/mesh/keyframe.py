"""A key frame: one frame's grey levels, sampled on the 3D mesh from the landmark network."""

import math

import numpy as np

from headcue.arrays import Array, kernel
from headcue.face.alignment.pyramid import Pyramid
from headcue.face.alignment.solver import POSE, Template, sample, to_parameters
from headcue.face.average import average_face
from headcue.face.fit import HeadPose
from headcue.pose.mesh.sample_points import CELL_SIDE, DEFORMATION_SDS, sample_points
from headcue.pose.mesh.viewpoint import line_of_sight
from headcue.pose.mesh.visibility import facing_weights, spectacle_mask

POINTS_PER_CELL = (5, 2, 2)
"""On each pyramid level, those with the strongest gradient. More lowers jitter, and costs CPU."""
POSITION_SD_PX = (0.1, 0.27, 0.35)
"""On each level, the expected error of a point's position. It widens the tolerance at edges."""
NOISE_LEVELS = 0.6
SHADING_SHARE = 0.012
"""The tolerance on flat skin: sensor noise in grey levels, plus a share of the mean level."""
BANDS = 3
"""Light may vary with height, as a polynomial of this degree. Under a rolling shutter, flickering
lamps make bands that move over the face and would otherwise be taken for a nod."""
GAIN = POSE + len(DEFORMATION_SDS)
"""Where the gain is in the parameters. The bias, two shading terms and the bands follow it."""


class KeyFrame:
    def __init__(self, pyramid: Pyramid, pose: HeadPose, landmarks_mm: Array, clear: Array):
        """`landmarks_mm` (468, 3) are in head axes. Only `clear` (C,) cells are used."""
        self.pose, self.landmarks_mm = pose, landmarks_mm
        neutral, own_light = np.zeros(len(DEFORMATION_SDS)), [1.0, 0.0, 0.0, 0.0] + [0.0] * BANDS
        self.parameters = to_parameters(pose, np.concatenate([neutral, own_light]))
        self._pyramid, self._clear = pyramid, clear
        self._points_mm = _on_mesh(landmarks_mm, sample_points().corners, sample_points().shares)
        greys = sample(*pyramid[0], self._points_mm, self.parameters)
        mm_per_px = math.hypot(*pose.position_mm.tolist()) / float(pyramid[0].intrinsics[0])
        self._usable = facing_weights(line_of_sight(pose)) * sample_points().weights
        self._usable *= spectacle_mask(greys, _mean(greys[0]), mm_per_px)
        self._templates = {0: self._template(0, greys)}

    def template(self, level: int) -> Template:
        """Points are in rank order: the best of each cell, then the second best, and so on."""
        if level not in self._templates:
            greys = sample(*self._pyramid[level], self._points_mm, self.parameters)
            self._templates[level] = self._template(level, greys)
        return self._templates[level]

    def _template(self, level: int, greys: Array) -> Template:
        flat_tolerance = NOISE_LEVELS + SHADING_SHARE * max(_mean(greys[0]), 0)
        chosen = _choose(greys, self._usable, POINTS_PER_CELL[level])
        template = Template(
            *_gather(
                chosen, self._points_mm, greys, self._usable, sample_points().normals,
                sample_points().deformations_mm, flat_tolerance, POSITION_SD_PX[level],
                average_face().width_mm / 2,
            )
        )  # fmt: skip
        template.weights.reshape(-1, len(self._clear))[:] *= self._clear
        return template


@kernel
def _mean(values: Array) -> float:
    """NumPy's own takes ten times as long on so few values."""
    return float(values.sum() / len(values))


@kernel
def _on_mesh(vertices: Array, corners: Array, shares: Array) -> Array:
    points = np.empty((3, len(corners)), np.float32)
    for point in range(len(corners)):
        a, b, c = (
            np.uint32(corners[point, 0]),
            np.uint32(corners[point, 1]),
            np.uint32(corners[point, 2]),
        )
        for axis in range(3):
            points[axis, point] = (
                shares[point, 0] * vertices[a, axis]
                + shares[point, 1] * vertices[b, axis]
                + shares[point, 2] * vertices[c, axis]
            )
    return points


@kernel
def _choose(greys: Array, usable: Array, per_cell: int) -> Array:
    """The `per_cell` points of each cell with the strongest weighted gradient, in rank order."""
    size = CELL_SIDE**2
    cells = len(usable) // size
    merit = usable * (greys[1] ** 2 + greys[2] ** 2)
    chosen = np.empty(cells * per_cell, np.uint32)
    for cell in range(cells):
        for rank in range(per_cell):
            best, most = cell * size, np.float32(-1)
            for point in range(cell * size, (cell + 1) * size):
                value = merit[np.uint32(point)]
                best, most = (point, value) if value > most else (best, most)
            merit[best], chosen[rank * cells + cell] = -1, best
    return chosen


@kernel
def _gather(
    chosen: Array, points_mm: Array, greys: Array, usable: Array, normals: Array,
    deformations_mm: Array, flat_tolerance: float, position_sd_px: float, band_mm: float,
) -> tuple[Array, Array, Array, Array, Array, Array]:  # fmt: skip
    """The fields of a `Template`. The appearance basis is the texture, ones, the texture times
    the normal's x and y, and the texture times powers of the height in units of `band_mm`.
    """
    count, modes = len(chosen), deformations_mm.shape[1]
    points, moves = np.empty((3, count), np.float32), np.empty((modes, 3, count), np.float32)
    basis, gradients = np.empty((4 + BANDS, count), np.float32), np.empty((2, count), np.float32)
    tolerances, weights = np.empty(count, np.float32), np.empty(count, np.float32)
    for i in range(count):
        point = chosen[i]
        for axis in range(3):
            points[axis, i] = points_mm[axis, point]
            for mode in range(modes):
                moves[mode, axis, i] = deformations_mm[point, mode, axis]
        grey, along_u, along_v = greys[0, point], greys[1, point], greys[2, point]
        basis[0, i], basis[1, i] = grey, 1
        basis[2, i], basis[3, i] = grey * normals[point, 0], grey * normals[point, 1]
        height, band = points_mm[1, point] / band_mm, grey
        for degree in range(BANDS):
            band *= height
            basis[4 + degree, i] = band
        gradients[0, i], gradients[1, i] = along_u, along_v
        tolerances[i] = np.sqrt(flat_tolerance**2 + position_sd_px**2 * (along_u**2 + along_v**2))
        weights[i] = usable[point] * (grey >= 0)
    return points, moves, basis, gradients, tolerances, weights
