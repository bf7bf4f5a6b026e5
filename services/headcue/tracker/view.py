"""A small grey picture of one face, through a camera turned to look straight at it.

In it the face has a state of twelve numbers (Dornaika and Raducanu, eq. 3), under weak
perspective: a swing about x and y and then a twist about the line of sight, in radians; a shift
from the middle, in millimetres at the usual scale; the logarithm of the scale; six shape amounts.
Unlike Euler angles, a swing alone says which side of the head is seen.
"""

import math

import cv2
import numpy as np

from headcue.arrays import Array, kernel
from headcue.face.alignment.pyramid import Level
from headcue.face.fit import HeadPose
from headcue.geometry.camera import VirtualCamera

SIDE_PX = 112
PX_PER_MM = 0.45
MIDDLE_PX = (SIDE_PX - 1) / 2
SWING, TWIST, SHIFT, SCALE, SHAPE = slice(0, 2), 2, slice(3, 5), 5, slice(6, 12)
STATE_SIZE = 12
MIRROR_SIGNS = np.array([1, -1, -1, -1, 1, 1, 1, 1, 1, 1, 1, 1.0])
"""What mirroring the picture does to a state."""


class View:
    def __init__(self, level: Level, position_mm: Array, right: Array):
        """Of a face near `position_mm`. `right`, a direction in camera axes, is shown level."""
        self._distance_mm = math.hypot(*position_mm)
        x, y, z = position_mm.tolist()
        virtual = VirtualCamera.aimed_at((x, y, z), right.tolist())
        self.to_camera = virtual.to_camera
        focal, axis_u, axis_v = level.intrinsics.tolist()
        slopes = virtual.jacobian_px(focal) / (self._distance_mm * PX_PER_MM)
        centre = np.array([axis_u + focal * x / z, axis_v + focal * y / z])
        self.image: Array = cv2.warpAffine(
            level.image if level.image.size else np.zeros((1, 1), np.float32),
            np.column_stack([slopes, centre - slopes.sum(1) * MIDDLE_PX]),
            (SIDE_PX, SIDE_PX),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )

    def to_pose(self, state: Array) -> HeadPose:
        place = np.array([*state[SHIFT], self._distance_mm]) / math.exp(state[SCALE])
        return HeadPose(self.to_camera @ rotation_of(state), self.to_camera @ place)

    def to_state(self, pose: HeadPose, shape: Array) -> Array:
        x, y, z = (pose.position_mm @ self.to_camera).tolist()
        scale = self._distance_mm / z
        turns = swing_and_twist(self.to_camera.T @ pose.rotation)
        return np.array([*turns, x * scale, y * scale, math.log(scale), *shape])

    def to_plane_mm(self, points_mm: Array) -> Array:
        """(N, 3) in camera axes to where they show in this view, with their depth."""
        turned = points_mm @ self.to_camera
        turned[:, :2] *= self._distance_mm / turned[:, 2:]
        turned[:, 2] -= self._distance_mm
        return np.asarray(turned)


@kernel
def rotation_of(state: Array) -> Array:
    """Head to view."""
    angle = np.hypot(state[0], state[1]) + 1e-12
    x, y, sine, rest = state[0] / angle, state[1] / angle, np.sin(angle), 1 - np.cos(angle)
    top = np.array([1 - rest * y * y, rest * x * y, sine * y])
    middle = np.array([rest * x * y, 1 - rest * x * x, -sine * x])
    c, s = np.cos(state[2]), np.sin(state[2])
    rotation = np.empty((3, 3))
    for k in range(3):
        rotation[0, k], rotation[1, k] = c * top[k] - s * middle[k], s * top[k] + c * middle[k]
    rotation[2, 0], rotation[2, 1], rotation[2, 2] = -sine * y, sine * x, 1 - rest
    return rotation


def swing_and_twist(rotation: Array) -> tuple[float, float, float]:
    """The inverse of `rotation_of`."""
    (xx, xy, _), (yx, yy, _), (zx, zy, zz) = rotation.tolist()
    sine = math.hypot(zx, zy) + 1e-12
    stretch = math.atan2(sine, zz) / sine
    return zy * stretch, -zx * stretch, math.atan2(yx - xy, xx + yy)


@kernel
def warp(image: Array, points_mm: Array, shapes_mm: Array, states: Array) -> Array:
    """(P, N) the shape-free patch of a view's image for each of (P, 12) states."""
    count = points_mm.shape[1]
    patches, placed = np.empty((len(states), count), np.float32), np.empty((2, count), np.float32)
    shape = np.empty(3 * count, np.float32)
    flat, mean, last = image.ravel(), points_mm.ravel(), np.float32(SIDE_PX - 1.001)
    xs, ys, zs = shape[:count], shape[count : 2 * count], shape[2 * count :]
    stride, one = np.uint32(SIDE_PX), np.uint32(1)
    for member in range(len(states)):
        state, patch = states[member], patches[member]
        for i in range(3 * count):
            shape[i] = mean[i]
        for unit in range(len(shapes_mm)):
            amount, moves = np.float32(state[6 + unit]), shapes_mm[unit].ravel()
            for i in range(3 * count):
                shape[i] += amount * moves[i]
        rotation, scale = rotation_of(state), PX_PER_MM * np.exp(state[SCALE])
        for axis in range(2):
            a, b = np.float32(scale * rotation[axis, 0]), np.float32(scale * rotation[axis, 1])
            c, row = np.float32(scale * rotation[axis, 2]), placed[axis]
            shift = np.float32(MIDDLE_PX + PX_PER_MM * state[3 + axis])
            for i in range(count):
                row[i] = min(max(a * xs[i] + b * ys[i] + c * zs[i] + shift, np.float32(0)), last)
        for i in range(count):
            left, top = np.uint32(placed[0, i]), np.uint32(placed[1, i])
            right, below = placed[0, i] - np.float32(left), placed[1, i] - np.float32(top)
            at = top * stride + left
            upper = flat[at] + right * (flat[at + one] - flat[at])
            lower = flat[at + stride] + right * (flat[at + stride + one] - flat[at + stride])
            patch[i] = upper + below * (lower - upper)
    return patches
