"""ROS 2 straight over DDS, with no ROS installed. It needs the `ros2` extra."""
