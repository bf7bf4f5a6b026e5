# Only the camera CAMERA, or else /dev/video0, is used: never another, and never SOURCE.
services:
  grabber:
    environment:
      HEADCUE_CAMERA__SOURCE: ${CAMERA:-/dev/video0}
