"""A subscriber in real rclpy. It writes each message as a line, to the file `heard.txt`."""

from pathlib import Path

import rclpy
from std_msgs.msg import String

rclpy.init()
node = rclpy.create_node("listener", start_parameter_services=False, enable_rosout=False)
with Path("heard.txt").open("a", buffering=1) as log:
    node.create_subscription(String, "/headcue/events", lambda m: print(m.data, file=log), 100)
    rclpy.spin(node)
