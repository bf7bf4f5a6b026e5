"""Camera drivers in real rclpy. `picture.rgb` and `picture.jpg` hold what they see."""

import array
from pathlib import Path

import rclpy
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

rgb, jpeg = (array.array("B", Path(f"picture.{kind}").read_bytes()) for kind in ("rgb", "jpg"))
rclpy.init()
node = rclpy.create_node("camera", start_parameter_services=False, enable_rosout=False)
latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def info(focal_px):
    return CameraInfo(width=640, height=480, k=[focal_px, 0, 320, 0, focal_px, 240, 0, 0, 1.0])


raw = Image(width=640, height=480, encoding="rgb8", step=1920, data=rgb)
packed = CompressedImage(format="rgb8; jpeg compressed bgr8", data=jpeg)
regular = [
    (node.create_publisher(type(message), topic, qos), message)
    for topic, message, qos in [
        ("/head/image_raw", raw, 5),
        ("/head/camera_info", info(320.0), qos_profile_sensor_data),
        ("/chest/image_raw/compressed", packed, qos_profile_sensor_data),
        ("/uncalibrated/image_raw", raw, qos_profile_sensor_data),
        ("/uncalibrated/camera_info", info(0.0), 5),
    ]
]
once = node.create_publisher(CameraInfo, "/chest/camera_info", latched)
once.publish(info(640.0))


def publish():
    for publisher, message in regular:
        message.header.stamp = node.get_clock().now().to_msg()
        message.header.stamp.nanosec -= message.header.stamp.nanosec % 10**7
        if message is packed:
            message.header.stamp.sec -= 1000  # this driver's clock is its own
        publisher.publish(message)


node.create_timer(1 / 15, publish)
rclpy.spin(node)
