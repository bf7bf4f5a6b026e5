# A Reachy Mini. If its daemon is on this machine's loopback, add host-network.yml.
services:
  actuator:
    environment:
      HEADCUE_ACTUATOR__ROBOT: reachy-mini
      HEADCUE_ACTUATOR__ADDRESS: ${ROBOT_ADDRESS:?Set ROBOT_ADDRESS in .env to the daemon, as HOST or HOST:PORT.}
