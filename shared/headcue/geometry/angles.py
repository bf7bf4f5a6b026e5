"""The angle conventions. Nothing else converts between angles and rotations.

Matrices are in camera axes: x right, y down, z away. A head's own axes coincide with those when
it faces the camera squarely. These run on every frame, where scipy's `Rotation` would cost more
than the tracking; the tests hold them equal to it.
"""

import math

import numpy as np

from headcue.arrays import Array

Angles = tuple[float, float, float]


def _from_yxz(y_deg: float, x_deg: float, z_deg: float) -> Array:
    y, x, z = math.radians(y_deg), math.radians(x_deg), math.radians(z_deg)
    sy, cy, sx, cx, sz, cz = (f(a) for a in (y, x, z) for f in (math.sin, math.cos))
    return np.array(
        [
            [cy * cz + sy * sx * sz, sy * sx * cz - cy * sz, sy * cx],
            [cx * sz, cx * cz, -sx],
            [cy * sx * sz - sy * cz, sy * sz + cy * sx * cz, cy * cx],
        ]
    )


def _to_yxz(rotation: Array) -> Angles:
    top, middle, bottom = rotation.tolist()
    across = math.hypot(middle[0], middle[1])
    x = math.degrees(math.atan2(-middle[2], across))
    if across < 1e-9:  # straight up or down, where the other two angles are one
        return math.degrees(math.atan2(-bottom[0], top[0])), x, 0.0
    y, z = math.atan2(top[2], bottom[2]), math.atan2(middle[0], middle[1])
    return math.degrees(y), x, math.degrees(z)


def head_rotation(yaw_deg: float, pitch_deg: float, roll_deg: float) -> Array:
    """The head-to-camera rotation."""
    return _from_yxz(-yaw_deg, pitch_deg, -roll_deg)


def head_angles(head_to_camera: Array) -> Angles:
    """Yaw, pitch and roll in degrees."""
    y, x, z = _to_yxz(head_to_camera)
    return -y, x, -z


def robot_rotation(pan_deg: float, tilt_deg: float, roll_deg: float = 0.0) -> Array:
    """The camera-to-world rotation of a camera in a robot's head."""
    return _from_yxz(-pan_deg, -tilt_deg, roll_deg)


def robot_angles(camera_to_world: Array) -> Angles:
    """Pan, tilt and roll in degrees."""
    y, x, z = _to_yxz(camera_to_world)
    return -y, -x, z


def angle_between_deg(first: Array, second: Array) -> float:
    """The angle of the rotation that takes one to the other."""
    chord = math.dist(first.ravel().tolist(), second.ravel().tolist()) / math.sqrt(8)
    return math.degrees(2 * math.asin(min(chord, 1.0)))


def nearest_rotation(matrix: Array) -> Array:
    """The rotation closest to a 3x3 matrix. Of a sum of rotations, that is their mean."""
    left, _, right = np.linalg.svd(matrix)
    if np.linalg.det(left @ right) < 0:
        left[:, 2] *= -1
    return np.asarray(left @ right)
