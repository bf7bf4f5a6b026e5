# A second camera, on the robot's head, for the panorama.
services:
  robot-camera:
    extends: { file: docker-compose.yml, service: grabber }
    environment:
      HEADCUE_CAMERA__SOURCE: ${ROBOT_SOURCE:-${ROBOT_CAMERA:-}}
      HEADCUE_CAMERA__TOPIC: robot.frame
      HEADCUE_CAMERA__HFOV_DEG: ${ROBOT_HFOV_DEG:-65}
      HEADCUE_CAMERA__MIRRORED: "false"
    devices: !override ["${ROBOT_CAMERA:-/dev/null}"]
