"""A ROS 2 head's trajectory controller, straight over DDS, with no ROS installed."""

import math
import time

from cyclonedds.qos import Policy
from cyclonedds.util import duration
from pydantic import Field

from headcue.actuator.driver import Driver, Reading
from headcue.actuator.drivers.thread_link import FEEDBACK_TIMEOUT_S, FIRST_FEEDBACK_S, POLL_S
from headcue.actuator.drivers.trajectory import HeadJoints, TrajectoryOptions
from headcue.actuator.profile import Profile
from headcue.ros import types as ros
from headcue.ros.node import MAX_DOMAIN_ID, Node, default_domain_id, reliable

STATES_KEPT = 32
"""Other parts of the robot may publish on the same topic."""


class Options(TrajectoryOptions):
    domain_id: int = Field(default_factory=default_domain_id, ge=0, le=MAX_DOMAIN_ID)


class Ros2(Driver):
    has_feedback = True

    def __init__(self, profile: Profile) -> None:
        self._options, self._joints = profile.options_as(Options), HeadJoints(profile)
        self.requirement = self._options.requirement
        self._peer = profile.address
        self._node: Node | None = None

    def connect(self) -> None:
        if self._node is None:  # DDS finds a robot again by itself
            self._join()
        deadline_s = time.monotonic() + FIRST_FEEDBACK_S
        while not self._has_subscriber() and time.monotonic() < deadline_s:
            time.sleep(POLL_S)
        self._reader.take(STATES_KEPT)

    def move(self, pan_deg: float, tilt_deg: float) -> None:
        positions = [math.radians(pan_deg), math.radians(tilt_deg)]
        due_ns = self._options.due_ns(ros_version=2)
        points = [ros.Point(positions, [], [], [], ros.Duration(0, ns)) for ns in due_ns]
        now = ros.Header(ros.Time(0, 0), "")  # zero is "now", on the robot's own clock
        self._writer.write(ros.JointTrajectory(now, self._joints.names, points))

    def read(self) -> Reading | None:
        if not self._has_subscriber():
            raise ConnectionError(f"no controller listens on {self._options.command_topic}")
        newest = None
        for state in self._reader.take(STATES_KEPT):
            if isinstance(state, ros.JointState):
                time_s = state.header.stamp.seconds()
                newest = self._joints.reading(state.name, state.position, time_s) or newest
        return newest

    def close(self) -> None:
        """An unsent command expires by itself."""

    def _has_subscriber(self) -> bool:
        return bool(self._writer.get_publication_matched_status().current_count)

    def _join(self) -> None:
        options = self._options
        node = Node(options.domain_id, self._peer)
        self._writer = node.writer(
            options.command_topic,
            ros.JointTrajectory,
            reliable(POLL_S),
            Policy.History.KeepLast(1),
            Policy.Lifespan(duration(seconds=FEEDBACK_TIMEOUT_S)),
        )
        self._reader = node.reader(
            options.state_topic,
            ros.JointState,
            Policy.Reliability.BestEffort,
            Policy.History.KeepLast(STATES_KEPT),
        )
        self._node = node


def create(profile: Profile) -> Ros2:
    return Ros2(profile)
