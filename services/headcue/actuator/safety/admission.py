"""Which messages may move the robot: recent ones, and for a real robot only live ones."""

from headcue.bus.service import Now
from headcue.config.actuator import ActuatorSettings
from headcue.errors import UserError
from headcue.messages.base import Message
from headcue.messages.pose import Poses
from headcue.messages.robot import COMMAND_LIFE_S

LATE_POSES = 10
"""So many in a row are dropped without a notice: a pose service's first few can be slow."""


class Admission:
    """A message that may not move the robot raises `UserError`."""

    def __init__(self, settings: ActuatorSettings, *, simulated: bool) -> None:
        self._allowed = {
            "live": True,
            "demo": simulated or settings.let_demo_move_real_robot,
            "replay": simulated or settings.let_replay_move_real_robot,
        }
        self._late_poses = 0

    def check(self, message: Message, now: Now, what: str) -> None:
        if not self._allowed[message.origin]:
            raise UserError(
                f"The {message.origin} source does not move a real robot. "
                f"If it should, set actuator.let_{message.origin}_move_real_robot to true."
            )
        if _expired(message, now):
            raise UserError(
                f"{what} was ignored: its stamp is over {COMMAND_LIFE_S:g} s from the actuator's "
                "clock. If this goes on, synchronise the machines' clocks."
            )

    def accepts_poses(self, poses: Poses, now: Now) -> bool:
        self._late_poses = self._late_poses + 1 if _expired(poses, now) else 0
        if 0 < self._late_poses <= LATE_POSES:
            return False
        self.check(poses, now, "A pose")
        return True


def _expired(message: Message, now: Now) -> bool:
    return abs(now.stamp - message.stamp) > COMMAND_LIFE_S
