# No grabber in Docker, for Docker Desktop, which has no camera. On the host, run
# `headcue serve grabber --source 0`.
services:
  grabber:
    profiles: [replaced]
