"""What the two ROS drivers share: a JointTrajectory out, and JointState back."""

import math
from collections.abc import Sequence

from pydantic import Field

from headcue.actuator.driver import Reading
from headcue.actuator.profile import Profile
from headcue.config.section import Section
from headcue.errors import UserError

TOPIC = r"^(/[A-Za-z_]\w*)+$"


class TrajectoryOptions(Section):
    command_topic: str = Field(pattern=TOPIC)
    state_topic: str = Field(default="/joint_states", pattern=TOPIC)
    horizon_s: float = Field(default=0.06, ge=0.02, le=0.5)
    """How long each trajectory lasts. In ROS 1, longer rides out jitter, and lags."""

    @property
    def requirement(self) -> str:
        return f"a controller of the profile's joints is running and takes {self.command_topic}"

    def due_ns(self, ros_version: int) -> list[int]:
        """The times of a trajectory's points, each of which is the target.

        ROS 2's controller starts each trajectory from the measured position. A point in the future
        is then replaced before a lagging servo has gone much of the way, so the first is due at
        once. ROS 1's starts from the last command, and drops such a point with a warning.
        """
        horizon_ns = round(self.horizon_s * 1e9)
        return [horizon_ns] if ros_version == 1 else [0, horizon_ns]


class HeadJoints:
    def __init__(self, profile: Profile) -> None:
        self.names = [joint.name for joint in profile.joints]
        if not all(self.names):
            raise UserError(f"The profile {profile.name} lacks a joint's name. Give both a name.")

    def reading(
        self, names: Sequence[str], positions: Sequence[float], time_s: float
    ) -> Reading | None:
        """None for a JointState about other parts of the robot."""
        angles = dict(zip(names, positions, strict=False))
        if not all(name in angles for name in self.names):
            return None
        pan_deg, tilt_deg = (math.degrees(angles[name]) for name in self.names)
        return Reading(pan_deg, tilt_deg, time_s)
