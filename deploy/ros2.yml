# A ROS 2 camera, as in SOURCE=ros2:/camera/image_raw, and events on a ROS topic. DDS needs the
# host's network, and the image needs the ros2 extra: the first time, run `docker compose up --build`.
services:
  broker:
    build:
      args:
        EXTRAS: ros2 ${EXTRAS:-}
  grabber:
    extends: { file: deploy/host-network.yml, service: actuator }
    environment:
      ROS_DOMAIN_ID: ${ROS_DOMAIN_ID:-0}
  gateway:
    extends: { file: deploy/host-network.yml, service: actuator }
    ports: !reset []
    environment:
      HEADCUE_GATEWAY__BIND: ${HTTP_ADDRESS:-127.0.0.1}
      HEADCUE_GATEWAY__PORT: ${HTTP_PORT:-8765}
      HEADCUE_GATEWAY__ROS_TOPIC: ${ROS_TOPIC:-/headcue/events}
      ROS_DOMAIN_ID: ${ROS_DOMAIN_ID:-0}
