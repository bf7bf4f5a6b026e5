"""A TIAGo's head in real rclpy. It dies of what ros2_control's trajectory controller refuses.

Its arguments are a ROS distribution, whose controller it models, and a file to which it writes
each accepted target in radians.
"""

import sys
from pathlib import Path

import rclpy
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

from headcue.bench.trajectory_controller import PERIOD_S, TrajectoryController

NAMES = ["head_1_joint", "head_2_joint"]
controller = TrajectoryController(sys.argv[1], (-0.3, 0.2))
rclpy.init()
node = rclpy.create_node("head", start_parameter_services=False, enable_rosout=False)
states = node.create_publisher(JointState, "/joint_states", 10)


def obey(trajectory):
    assert sorted(trajectory.joint_names) == NAMES
    assert trajectory.header.stamp.sec == trajectory.header.stamp.nanosec == 0
    assert not any(point.velocities for point in trajectory.points)
    order = [trajectory.joint_names.index(name) for name in NAMES]
    points = [
        (p.time_from_start.sec + p.time_from_start.nanosec / 1e9, [p.positions[i] for i in order])
        for p in trajectory.points
    ]
    controller.accept(points)
    with Path(sys.argv[2]).open("a") as log:
        print(*points[-1][1], file=log)


def report():
    pan, tilt = controller.positions
    joints = {"head_2_joint": tilt, "torso_lift_joint": 0.1, "head_1_joint": pan}
    state = JointState(name=list(joints), position=list(joints.values()))
    state.header.stamp = node.get_clock().now().to_msg()
    state.header.stamp.sec -= 1000  # the robot's clock is its own
    states.publish(state)
    states.publish(JointState(name=["wheel_left_joint"], position=[1.0]))


node.create_subscription(JointTrajectory, "/head_controller/joint_trajectory", obey, 10)
node.create_timer(PERIOD_S, controller.update)
node.create_timer(0.02, report)
rclpy.spin(node)
