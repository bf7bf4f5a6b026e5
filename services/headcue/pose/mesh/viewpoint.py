"""From which side the camera sees a head. A rotation of the camera does not change that."""

import math

from headcue.face.fit import HeadPose


def line_of_sight(pose: HeadPose) -> list[float]:
    """The unit vector from the camera to the head, in head axes."""
    x, y, z = (pose.position_mm @ pose.rotation).tolist()
    distance_mm = math.hypot(x, y, z)
    return [x / distance_mm, y / distance_mm, z / distance_mm]


def facing(pose: HeadPose) -> float:
    """The cosine of the angle between where the face points and the camera: 1 is frontal."""
    _, _, cosine = line_of_sight(pose)
    return cosine


def viewpoint_change_deg(before: HeadPose, after: HeadPose) -> float:
    """The angle between the two lines of sight, for small angles."""
    return math.degrees(math.dist(line_of_sight(before), line_of_sight(after)))
