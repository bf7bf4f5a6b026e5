# A camera that is unplugged at times, or missing when the machine starts. CAMERA alone needs the
# device to be there; with this, the grabber sees the host's devices and may open cameras only.
services:
  grabber:
    environment:
      HEADCUE_CAMERA__SOURCE: ${CAMERA:-/dev/video0}
    devices: !reset []
    volumes: ["/dev:/dev:ro"]
    device_cgroup_rules: ["c 81:* rw"]
