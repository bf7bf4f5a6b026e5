# A TIAGo, over ROS 2. DDS needs the host's network, and the image needs the ros2 extra: the first
# time, run `docker compose up --build`. ROBOT_ADDRESS is optional, for networks with no multicast.
services:
  broker:
    build:
      args:
        EXTRAS: ros2 ${EXTRAS:-}
  actuator:
    extends: { file: deploy/host-network.yml, service: actuator }
    environment:
      HEADCUE_ACTUATOR__ROBOT: tiago
      HEADCUE_ACTUATOR__ADDRESS: ${ROBOT_ADDRESS:-}
      ROS_DOMAIN_ID: ${ROS_DOMAIN_ID:-0}
