"""The project's own wireframe: some of the average face's landmarks, and units drawn on them."""

import numpy as np
from scipy.spatial import Delaunay

from headcue.arrays import Array
from headcue.face.average import AverageFace
from headcue.tracker.mesh import ACTION_UNITS, FILE_TO_HEAD, SHAPE_UNITS
from headcue.tracker.wfm import Wireframe

MM_PER_UNIT = 100.0
"""Near Candide-3's scale. The units' sizes are too, so that their amounts compare."""

# Landmarks on the midline and on the person's right. Their mirror images are added.
_FOREHEAD = (10, 151, 67, 54, 69)
_BROW = (70, 105, 107, 55, 52)
_EYE = (33, 133, 159, 145)
_SOCKET = (230, 35, 223)
_NOSE = (4, 1, 2, 48, 98, 220, 198, 195)
_UPPER_LIP = (0, 13, 39, 81)
_LIP_CORNER = (61,)
_LOWER_LIP = (14, 17, 181, 178)
_CHIN = (200, 152, 149, 211)
_JAW = (136, 172)
_CHEEK = (205, 214)
_REST = (9, 168, 188, 162, 234, 132, 116, 50, 100, 147)
_MOUTH = _UPPER_LIP + _LIP_CORNER + _LOWER_LIP
_ALL = _FOREHEAD + _BROW + _EYE + _SOCKET + _NOSE + _MOUTH + _CHIN + _JAW + _CHEEK + _REST

Moves = dict[tuple[int, ...], tuple[float, float, float]]
"""Millimetres outwards, up and forwards, for groups of landmarks."""
_SHAPES: dict[str, Moves] = {
    "head_height": {_FOREHEAD: (0, 20, 0), _CHIN: (0, -20, 0), _JAW: (0, -10, 0)},
    "brows_height": {_BROW: (0, 10, 0), (223, 9): (0, 5, 0)},
    "eyes_height": {_EYE: (0, 10, 0), _SOCKET: (0, 7, 0), (168, 188): (0, 5, 0)},
    "eye_separation": {_EYE: (10, 0, 0), _SOCKET: (8, 0, 0), _BROW: (5, 0, 0)},
    "nose_height": {_NOSE: (0, 10, 0), (195, 100): (0, 5, 0)},
    "mouth_height": {_MOUTH: (0, 10, 0), (200, *_CHEEK): (0, 5, 0)},
}
_ACTIONS: dict[str, Moves] = {
    "upper_lip_raiser": {_UPPER_LIP: (0, 7, 1), _LIP_CORNER: (0, 2, 0), (98, 205): (0, 2, 0)},
    "jaw_drop": {
        _LOWER_LIP: (0, -24, -6),
        _CHIN: (0, -21, -11),
        _JAW: (0, -11, -6),
        (61, 214): (-1, -9, -2),
    },
    "lip_stretcher": {
        _LIP_CORNER: (9, 0, -7),
        (39, 81, 181, 178): (4, 0, -2),
        _CHEEK: (4, 0, -1),
    },
    "brow_lowerer": {(107, 55): (-4, -10, 1), (105, 52, 9): (-2, -7, 0), (70, 223, 69): (0, -3, 0)},
    "lip_corner_depressor": {
        _LIP_CORNER: (0, -12, 0),
        (39, 81, 181, 178): (0, -4, 0),
        _CHEEK: (0, -5, 0),
    },
    "outer_brow_raiser": {(70, 105, 52): (0, 14, -1), (107, 55, 223, 69): (0, 6, 0)},
}


def derive_wireframe(face: AverageFace) -> Wireframe:
    kept = np.union1d(_ALL, face.mirror[list(_ALL)])
    vertices = face.shape_mm * FILE_TO_HEAD

    def unit(moves: Moves) -> Array:
        field = np.zeros_like(vertices)
        for group, move in moves.items():
            field[list(group)] = field[face.mirror[list(group)]] = move
        field[:, 0] *= np.sign(vertices[:, 0].round(3))
        return np.asarray(field[kept] / MM_PER_UNIT)

    shapes = {words: unit(_SHAPES[name]) for name, words in SHAPE_UNITS.items()}
    actions = {words: unit(_ACTIONS[name]) for name, words in ACTION_UNITS.items()}
    mean = vertices[kept] / MM_PER_UNIT
    parted = mean + 0.15 * actions[ACTION_UNITS["jaw_drop"]]  # so that no triangle joins the lips
    return Wireframe(mean, Delaunay(parted[:, :2]).simplices, actions, shapes)
