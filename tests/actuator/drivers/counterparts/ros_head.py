"""A TIAGo's head in real rclpy. It dies of what ros2_control's trajectory controller refuses.

It writes each accepted target, in radians, to the file that its argument names.
"""

import sys
from pathlib import Path

import rclpy
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory

joints = {"head_2_joint": 0.2, "torso_lift_joint": 0.1, "head_1_joint": -0.3}
rclpy.init()
node = rclpy.create_node("head", start_parameter_services=False, enable_rosout=False)
states = node.create_publisher(JointState, "/joint_states", 10)


def obey(trajectory):
    (point,) = trajectory.points
    assert sorted(trajectory.joint_names) == ["head_1_joint", "head_2_joint"]
    assert trajectory.header.stamp.sec == trajectory.header.stamp.nanosec == 0
    assert point.time_from_start.nanosec > 0
    assert not any(point.velocities)
    joints.update(zip(trajectory.joint_names, point.positions, strict=True))
    with Path(sys.argv[1]).open("a") as log:
        print(joints["head_1_joint"], joints["head_2_joint"], file=log)


def report():
    state = JointState(name=list(joints), position=list(joints.values()))
    state.header.stamp = node.get_clock().now().to_msg()
    state.header.stamp.sec -= 1000  # the robot's clock is its own
    states.publish(state)
    states.publish(JointState(name=["wheel_left_joint"], position=[1.0]))


node.create_subscription(JointTrajectory, "/head_controller/joint_trajectory", obey, 10)
node.create_timer(0.02, report)
rclpy.spin(node)
