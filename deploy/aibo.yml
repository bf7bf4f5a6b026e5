# An AIBO ERS-7 that runs Tekkotsu's head controller.
services:
  actuator:
    environment:
      HEADCUE_ACTUATOR__ROBOT: aibo
      HEADCUE_ACTUATOR__ADDRESS: ${ROBOT_ADDRESS:?Set ROBOT_ADDRESS in .env to the robot, as HOST or HOST:PORT.}
