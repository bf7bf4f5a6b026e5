# A video, or a folder of images, in place of a camera. It is played in a loop.
services:
  grabber:
    environment:
      HEADCUE_CAMERA__SOURCE: /video
      HEADCUE_CAMERA__LOOP: "true"
    volumes:
      - type: bind
        source: ${VIDEO:?Set VIDEO in .env to the path of a video, such as ./clip.mp4.}
        target: /video
        read_only: true
