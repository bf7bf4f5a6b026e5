"""A small grey crop of one face, through a virtual camera that is aimed at it.

In the crop, the face's state is twelve numbers under weak perspective (Dornaika and Raducanu,
eq. 3). The rotation is a swing-twist decomposition, in radians: out of the image plane about x and
y, then about the line of sight. Unlike Euler angles, the swing alone says which side of the head
is visible. Then come a shift from the centre in millimetres at the nominal scale, the logarithm of
the scale, and six shape amounts.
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
SWING_X, SWING_Y, TWIST, SHIFT_X, SHIFT_Y, SCALE, FIRST_SHAPE = range(7)
STATE_SIZE = 12
SWING, SHIFT = slice(SWING_X, TWIST), slice(SHIFT_X, SCALE)
RIGID, SHAPE = slice(FIRST_SHAPE), slice(FIRST_SHAPE, STATE_SIZE)
MIRROR_SIGNS = np.array([1, -1, -1, -1, 1, 1, 1, 1, 1, 1, 1, 1.0])
"""What mirroring the image does to a state."""


class FaceCrop:
    def __init__(self, level: Level, position_mm: Array, right: Array):
        """Of a face near `position_mm`. `right`, in camera axes, appears horizontal."""
        self._distance_mm = math.hypot(*position_mm)
        x, y, z = position_mm.tolist()
        virtual = VirtualCamera.aimed_at((x, y, z), right.tolist())
        self.to_camera = virtual.to_camera
        focal, axis_u, axis_v = level.intrinsics.tolist()
        jacobian = virtual.jacobian_px(focal) / (self._distance_mm * PX_PER_MM)
        centre = np.array([axis_u + focal * x / z, axis_v + focal * y / z])
        self.image: Array = cv2.warpAffine(
            level.image if level.image.size else np.zeros((1, 1), np.float32),
            np.column_stack([jacobian, centre - jacobian.sum(1) * MIDDLE_PX]),
            (SIDE_PX, SIDE_PX),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )

    def to_pose(self, state: Array) -> HeadPose:
        position_mm = np.array([*state[SHIFT], self._distance_mm]) / math.exp(state[SCALE])
        return HeadPose(self.to_camera @ rotation_of(state), self.to_camera @ position_mm)

    def to_state(self, pose: HeadPose, shape: Array) -> Array:
        x, y, z = (pose.position_mm @ self.to_camera).tolist()
        scale = self._distance_mm / z
        angles_rad = swing_and_twist(self.to_camera.T @ pose.rotation)
        return np.array([*angles_rad, x * scale, y * scale, math.log(scale), *shape])

    def to_plane_mm(self, points_mm: Array) -> Array:
        """(N, 3) in camera axes to their position in this crop, with their depth."""
        turned = points_mm @ self.to_camera
        turned[:, :2] *= self._distance_mm / turned[:, 2:]
        turned[:, 2] -= self._distance_mm
        return np.asarray(turned)


@kernel
def rotation_of(state: Array) -> Array:
    """Head to virtual camera."""
    angle = np.hypot(state[SWING_X], state[SWING_Y]) + 1e-12
    x, y, sine, rest = (
        state[SWING_X] / angle,
        state[SWING_Y] / angle,
        np.sin(angle),
        1 - np.cos(angle),
    )
    top = np.array([1 - rest * y * y, rest * x * y, sine * y])
    middle = np.array([rest * x * y, 1 - rest * x * x, -sine * x])
    c, s = np.cos(state[TWIST]), np.sin(state[TWIST])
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
    """(P, N) the shape-free patch of a crop's image for each of (P, 12) states."""
    count = points_mm.shape[1]
    patches, projected = (
        np.empty((len(states), count), np.float32),
        np.empty((2, count), np.float32),
    )
    shape = np.empty(3 * count, np.float32)
    flat, mean, last = image.ravel(), points_mm.ravel(), np.float32(SIDE_PX - 1.001)
    xs, ys, zs = shape[:count], shape[count : 2 * count], shape[2 * count :]
    stride, one = np.uint32(SIDE_PX), np.uint32(1)
    for member in range(len(states)):
        state, patch = states[member], patches[member]
        for i in range(3 * count):
            shape[i] = mean[i]
        for unit in range(len(shapes_mm)):
            amount, moves = np.float32(state[FIRST_SHAPE + unit]), shapes_mm[unit].ravel()
            for i in range(3 * count):
                shape[i] += amount * moves[i]
        rotation, scale = rotation_of(state), PX_PER_MM * np.exp(state[SCALE])
        for axis in range(2):
            a, b = np.float32(scale * rotation[axis, 0]), np.float32(scale * rotation[axis, 1])
            c, row = np.float32(scale * rotation[axis, 2]), projected[axis]
            shift = np.float32(MIDDLE_PX + PX_PER_MM * state[SHIFT_X + axis])
            for i in range(count):
                row[i] = min(max(a * xs[i] + b * ys[i] + c * zs[i] + shift, np.float32(0)), last)
        for i in range(count):
            left, top = np.uint32(projected[0, i]), np.uint32(projected[1, i])
            right, below = projected[0, i] - np.float32(left), projected[1, i] - np.float32(top)
            at = top * stride + left
            upper = flat[at] + right * (flat[at + one] - flat[at])
            lower = flat[at + stride] + right * (flat[at + stride + one] - flat[at + stride])
            patch[i] = upper + below * (lower - upper)
    return patches
