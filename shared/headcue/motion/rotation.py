"""How a head turns, and where it points, relative to the line of sight.

Vectors are in the axes of REP-103 for a face that is square to the camera: x towards the camera,
y to the person's left, z up. The line of sight runs from the head to the camera.
"""

import math

from headcue.messages.pose import Face

Vector = tuple[float, float, float]

SWEEP_ERROR = 0.35
"""A face that sweeps across the picture is blurred, and the camera may roll as it turns. So this
share of the line of sight's own motion is a dead band. More takes from nods made meanwhile."""


def turn_deg(before: Face, after: Face) -> Vector:
    """The head's own rotation between two nearby poses: down, to the left, and to the right
    shoulder, about its own axes.

    A camera that turns changes the head's rotation in camera axes, but not that relative to the
    line of sight. A camera or a body that moves sideways does the opposite. A head that turns
    changes both, so the result is the part that the two have in common (their minmod).
    """
    yaw = (after.yaw_deg - before.yaw_deg + 180) % 360 - 180
    pitch = (after.pitch_deg - before.pitch_deg + 180) % 360 - 180
    roll = (after.roll_deg - before.roll_deg + 180) % 360 - 180
    # The body rates of R = Rz(yaw) Ry(pitch) Rx(roll), half way between the two poses.
    mid_pitch = math.radians(before.pitch_deg + pitch / 2)
    mid_roll = math.radians(before.roll_deg + roll / 2)
    sp, cp = math.sin(mid_pitch), math.cos(mid_pitch)
    sr, cr = math.sin(mid_roll), math.cos(mid_roll)
    down, left, tilt = pitch * cr + yaw * cp * sr, yaw * cp * cr - pitch * sr, roll - yaw * sp
    if not (has_position(before) and has_position(after)):
        return down, left, tilt

    # The rotation vector of the line of sight, taken into the head's axes one angle at a time.
    (a, b, c), (d, e, f) = _line_of_sight(before), _line_of_sight(after)
    x, y, z = math.degrees(b * f - c * e), math.degrees(c * d - a * f), math.degrees(a * e - b * d)
    mid_yaw = math.radians(before.yaw_deg + yaw / 2)
    sy, cy = math.sin(mid_yaw), math.cos(mid_yaw)
    x, y = x * cy + y * sy, y * cy - x * sy
    x, z = x * cp - z * sp, z * cp + x * sp
    y, z = y * cr + z * sr, z * cr - y * sr
    band = SWEEP_ERROR * math.hypot(x, y, z)
    return (
        _common(down, down - y, band),
        _common(left, left - z, band),
        _common(tilt, tilt - x, band),
    )


def off_camera_deg(face: Face) -> tuple[float, float]:
    """How far the nose points to the person's left of the camera, and how far below it."""
    x, y, z = _line_of_sight(face) if has_position(face) else (1.0, 0.0, 0.0)
    aside_deg = (face.yaw_deg - math.degrees(math.atan2(y, x)) + 180) % 360 - 180
    return aside_deg, face.pitch_deg + math.degrees(math.atan2(z, math.hypot(x, y)))


def has_position(face: Face) -> bool:
    """A pose table or a pose service that knows no position leaves it at zero."""
    return face.z_mm > 0


def _line_of_sight(face: Face) -> Vector:
    distance_mm = math.hypot(face.x_mm, face.y_mm, face.z_mm)
    return face.z_mm / distance_mm, -face.x_mm / distance_mm, face.y_mm / distance_mm


def _common(turn: float, relative_turn: float, dead_band: float) -> float:
    """The one nearer to zero, or zero if their signs differ."""
    if turn > 0:
        return max(min(turn, relative_turn - dead_band), 0.0)
    return min(max(turn, relative_turn + dead_band), 0.0)
