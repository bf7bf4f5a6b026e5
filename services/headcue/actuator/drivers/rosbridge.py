"""A ROS head's trajectory controller, through rosbridge."""

import math
from contextlib import ExitStack
from typing import Literal

from headcue.actuator.driver import Driver, Reading
from headcue.actuator.drivers.trajectory import HeadJoints, TrajectoryOptions
from headcue.actuator.drivers.wire import JsonSocket, address_of
from headcue.actuator.profile import Profile

TIME_FIELDS = {1: ("secs", "nsecs"), 2: ("sec", "nanosec")}


class Options(TrajectoryOptions):
    ros_version: Literal[1, 2] = 1


class Rosbridge(Driver):
    has_feedback = True

    def __init__(self, profile: Profile) -> None:
        self._address = address_of(profile, usual_port=9090)
        self._options, self._joints = profile.options_as(Options), HeadJoints(profile)
        self.requirement = self._options.requirement  # rosbridge reports no wrong topic
        self._open = ExitStack()

    def connect(self) -> None:
        self._socket = JsonSocket(self._open, self._address, "/")
        commands = {"topic": self._options.command_topic, "type": "trajectory_msgs/JointTrajectory"}
        states = {"topic": self._options.state_topic, "type": "sensor_msgs/JointState"}
        self._socket.send({"op": "advertise", "queue_size": 1, **commands})
        self._socket.send({"op": "subscribe", **states})

    def move(self, pan_deg: float, tilt_deg: float) -> None:
        seconds, nanoseconds = TIME_FIELDS[self._options.ros_version]
        positions = [math.radians(pan_deg), math.radians(tilt_deg)]
        points = [
            {"positions": positions, "time_from_start": {seconds: 0, nanoseconds: due_ns}}
            for due_ns in self._options.due_ns(self._options.ros_version)
        ]
        trajectory = {
            "header": {"stamp": {seconds: 0, nanoseconds: 0}},  # "now", on the robot's own clock
            "joint_names": self._joints.names,
            "points": points,
        }
        self._socket.send(
            {"op": "publish", "topic": self._options.command_topic, "msg": trajectory}
        )

    def read(self) -> Reading | None:
        seconds, nanoseconds = TIME_FIELDS[self._options.ros_version]
        newest = None
        for message in self._socket.received():
            if message["op"] == "status" and message["level"] == "error":
                raise ConnectionError(f"rosbridge says: {message['msg']}")
            if message["op"] == "publish":
                state, stamp = message["msg"], message["msg"]["header"]["stamp"]
                if seconds not in stamp:
                    raise ValueError("it runs the other ROS; correct the profile's ros_version")
                time_s = stamp[seconds] + stamp[nanoseconds] / 1e9
                newest = self._joints.reading(state["name"], state["position"], time_s) or newest
        return newest

    def close(self) -> None:
        self._open.close()


def create(profile: Profile) -> Rosbridge:
    return Rosbridge(profile)
