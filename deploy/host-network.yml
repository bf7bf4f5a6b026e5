# The actuator on the host's network, for a robot's daemon that listens on loopback only.
services:
  actuator:
    network_mode: host
    environment:
      HEADCUE_BUS__HOST: 127.0.0.1
      HEADCUE_BUS__PUBLISH_PORT: ${PUBLISH_PORT:-5555}
      HEADCUE_BUS__SUBSCRIBE_PORT: ${SUBSCRIBE_PORT:-5556}
      HEADCUE_BUS__FRAME_PUBLISH_PORT: ${FRAME_PUBLISH_PORT:-5557}
      HEADCUE_BUS__FRAME_SUBSCRIBE_PORT: ${FRAME_SUBSCRIBE_PORT:-5558}
