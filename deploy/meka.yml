# A Meka, or another ROS 1 head, through rosbridge.
services:
  actuator:
    environment:
      HEADCUE_ACTUATOR__ROBOT: meka
      HEADCUE_ACTUATOR__ADDRESS: ${ROBOT_ADDRESS:?Set ROBOT_ADDRESS in .env to rosbridge, as HOST or HOST:PORT.}
