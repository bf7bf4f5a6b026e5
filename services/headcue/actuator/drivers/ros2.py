"""A ROS 2 head's trajectory controller, straight over DDS, with no ROS installed."""

import math
import os
import time
from xml.sax.saxutils import quoteattr

from cyclonedds.domain import Domain, DomainParticipant
from cyclonedds.pub import DataWriter
from cyclonedds.qos import Policy, Qos
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic
from cyclonedds.util import duration
from pydantic import Field

from headcue.actuator.driver import Driver, Reading
from headcue.actuator.drivers import ros2_types as ros
from headcue.actuator.drivers.thread_link import FEEDBACK_TIMEOUT_S, FIRST_FEEDBACK_S, POLL_S
from headcue.actuator.drivers.trajectory import HeadJoints, TrajectoryOptions
from headcue.actuator.profile import Profile

# Without this, nothing reaches a robot that runs Fast DDS.
FAST_DDS = "<Compatibility><IgnoreTypeInformation>1.15</IgnoreTypeInformation></Compatibility>"
ONE_PEER = (
    "<General><AllowMulticast>false</AllowMulticast></General><Discovery>"
    "<ParticipantIndex>auto</ParticipantIndex><MaxAutoParticipantIndex>119"
    "</MaxAutoParticipantIndex><Peers><Peer address={}/></Peers></Discovery>"
)
STATES_KEPT = 32
"""Other parts of the robot may publish on the same topic."""


class Options(TrajectoryOptions):
    domain_id: int = Field(
        default_factory=lambda: os.environ.get("ROS_DOMAIN_ID") or 0,
        validate_default=True,
        ge=0,
        le=232,
    )


class Ros2(Driver):
    has_feedback = True

    def __init__(self, profile: Profile) -> None:
        self._options, self._joints = profile.options_as(Options), HeadJoints(profile)
        peer = ONE_PEER.format(quoteattr(profile.address)) if profile.address else ""
        ours = f"<CycloneDDS><Domain>{FAST_DDS}{peer}</Domain></CycloneDDS>"
        self._config = ",".join(filter(None, (ours, os.environ.get("CYCLONEDDS_URI"))))
        self._participant: DomainParticipant | None = None

    def connect(self) -> None:
        if self._participant is None:  # DDS finds a robot again by itself
            self._join()
        deadline_s = time.monotonic() + FIRST_FEEDBACK_S
        while not self._has_subscriber() and time.monotonic() < deadline_s:
            time.sleep(POLL_S)
        self._reader.take(STATES_KEPT)

    def move(self, pan_deg: float, tilt_deg: float) -> None:
        positions = [math.radians(pan_deg), math.radians(tilt_deg)]
        point = ros.Point(positions, [], [], [], ros.Duration(0, self._options.horizon_ns))
        now = ros.Header(ros.Time(0, 0), "")  # zero is "now", on the robot's own clock
        self._writer.write(ros.JointTrajectory(now, self._joints.names, [point]))

    def read(self) -> Reading | None:
        if not self._has_subscriber():
            raise ConnectionError(f"no controller listens on {self._options.command_topic}")
        newest = None
        for state in self._reader.take(STATES_KEPT):
            if isinstance(state, ros.JointState):
                time_s = state.header.stamp.sec + state.header.stamp.nanosec / 1e9
                newest = self._joints.reading(state.name, state.position, time_s) or newest
        return newest

    def close(self) -> None:
        """An unsent command expires by itself."""

    def _has_subscriber(self) -> bool:
        return bool(self._writer.get_publication_matched_status().current_count)

    def _join(self) -> None:
        options = self._options
        self._domain = Domain(options.domain_id, self._config)
        participant = DomainParticipant(options.domain_id)
        self._writer = DataWriter(
            participant,
            Topic(participant, f"rt{options.command_topic}", ros.JointTrajectory),
            Qos(
                Policy.Reliability.Reliable(duration(seconds=POLL_S)),
                Policy.History.KeepLast(1),
                Policy.Lifespan(duration(seconds=FEEDBACK_TIMEOUT_S)),
            ),
        )
        self._reader = DataReader(
            participant,
            Topic(participant, f"rt{options.state_topic}", ros.JointState),
            Qos(Policy.Reliability.BestEffort, Policy.History.KeepLast(STATES_KEPT)),
        )
        self._participant = participant


def create(profile: Profile) -> Ros2:
    return Ros2(profile)
