# A second camera, on the robot's head, for the panorama.
services:
  grabber:
    environment: # not the first camera that works, which might be the robot's
      HEADCUE_CAMERA__SOURCE: ${SOURCE:-${CAMERA:-/dev/video0}}
  robot-camera:
    extends: { file: docker-compose.yml, service: grabber }
    environment:
      HEADCUE_CAMERA__SOURCE: ${ROBOT_SOURCE:-${ROBOT_CAMERA:-}}
      HEADCUE_CAMERA__TOPIC: robot.frame
      HEADCUE_CAMERA__HFOV_DEG: ${ROBOT_HFOV_DEG:-65}
      HEADCUE_CAMERA__MIRRORED: "false"
