# `docker compose up` uses this machine's camera. `SOURCE=demo` runs the synthetic person.
# docs/deploying.md explains the settings, and the overrides in deploy/.
name: headcue

x-environment: &environment
  HEADCUE_CONFIG: /etc/headcue.toml
  HEADCUE_BUS__HOST: broker

x-settings: &settings ${SETTINGS:-./deploy/settings.toml}:/etc/headcue.toml:ro

x-confined: &confined
  image: ${IMAGE:-headcue:local}
  pull_policy: never
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  mem_limit: 256m
  logging: { driver: json-file, options: { max-size: 5m, max-file: "2" } }

x-service: &service
  <<: *confined
  user: ${USER_ID:-1000}:1000
  init: true
  restart: unless-stopped
  depends_on: [broker]
  environment: *environment
  volumes: [*settings]
  tmpfs: [&tmp "/tmp:size=64m,mode=1777"]
  # While the broker restarts its name is unknown, and a slow look-up would hold up reconnecting.
  dns_opt: ["timeout:1", "attempts:1"]
  # The service touches the file while it has a broker, no trouble, and the input that it needs.
  healthcheck:
    test: [CMD-SHELL, "find /tmp/flowing -newermt '-3 seconds' | grep -q ."]
    interval: 3s
    retries: 2
    start_period: 180s

services:
  broker:
    <<: *service
    build:
      context: .
      dockerfile: deploy/Dockerfile
      args:
        BASE: ${BASE_IMAGE:-python:3.11-slim-bookworm}
        EXTRAS: ${EXTRAS:-}
    depends_on: []
    command: serve broker --health-file /tmp/flowing --watchdog 120
    environment:
      <<: *environment
      HEADCUE_BUS__HOST: 127.0.0.1
      HEADCUE_BUS__BIND: 0.0.0.0
    ports:
      - 127.0.0.1:${PUBLISH_PORT:-5555}:5555
      - 127.0.0.1:${SUBSCRIBE_PORT:-5556}:5556
      - 127.0.0.1:${FRAME_PUBLISH_PORT:-5557}:5557
      - 127.0.0.1:${FRAME_SUBSCRIBE_PORT:-5558}:5558
    mem_limit: 512m

  grabber:
    <<: *service
    command: serve grabber --health-file /tmp/flowing --watchdog 120
    environment:
      <<: *environment
      HEADCUE_CAMERA__SOURCE: ${SOURCE:-${CAMERA:-auto}}
      HEADCUE_CAMERA__WAIT: "true"
    # Under `devices:`, a camera would have to be there at the start, and never be unplugged. So
    # the container sees the host's device nodes, and may open those of video, major number 81.
    volumes: [*settings, "/dev:/dev:ro"]
    device_cgroup_rules: ["c 81:* rw"]
    # The host's shared memory and terminals are under /dev too. These hide them.
    tmpfs: [*tmp, "/dev/shm:size=1m", "/dev/pts:ro"]
    group_add: ["${VIDEO_GROUP:-video}"]
    mem_limit: 768m

  pose:
    <<: *service
    command: serve pose --health-file /tmp/flowing --watchdog 120
    mem_limit: 1g

  tracker:
    <<: *service
    command: serve tracker --health-file /tmp/flowing --watchdog 120
    mem_limit: 1g

  nod:
    <<: *service
    command: serve nod --health-file /tmp/flowing --watchdog 120
    mem_limit: 512m

  attention:
    <<: *service
    command: serve attention --health-file /tmp/flowing --watchdog 120
    mem_limit: 256m

  actuator:
    <<: *service
    command: serve actuator --health-file /tmp/flowing --watchdog 120
    environment:
      <<: *environment
      HEADCUE_ACTUATOR__MODE: ${MODE:-}
    volumes: [*settings, &state "state:/state"] # a stop and the mode outlast the container
    mem_limit: 512m

  panorama:
    <<: *service
    command: serve panorama --health-file /tmp/flowing --watchdog 120
    depends_on: &after-folders
      broker: { condition: service_started }
      folders: { condition: service_completed_successfully }
    volumes: [*settings, &output "${OUTPUT:-./output}:/output"]
    mem_limit: 2g

  gateway:
    <<: *service
    command: serve gateway --health-file /tmp/flowing --watchdog 120
    environment:
      <<: *environment
      HEADCUE_GATEWAY__BIND: 0.0.0.0
      HEADCUE_GATEWAY__PUBLISHED_ON: ${HTTP_ADDRESS:-127.0.0.1}
      HEADCUE_GATEWAY__TOKEN: ${TOKEN:-}
      HEADCUE_GATEWAY__HOSTS: ${HTTP_HOSTS:-gateway}
    ports: ["${HTTP_ADDRESS:-127.0.0.1}:${HTTP_PORT:-8765}:8765"]
    volumes: [*settings, "${OUTPUT:-./output}:/output:ro"] # to serve the saved panoramas
    mem_limit: 512m

  # Any other command, as in `docker compose run --rm cli status`. It runs in the output folder.
  cli:
    <<: *service
    profiles: [cli]
    restart: "no"
    healthcheck: { disable: true }
    depends_on: *after-folders
    volumes: [*settings, *output, *state] # so that `robot stop` works without the broker
    mem_limit: 2g

  # Docker makes a missing host folder for root alone. This runs once, with no network, and makes
  # two folders in it that both the services and the owner of this file can write.
  folders:
    <<: *confined
    user: "0"
    cap_add: [CHOWN, DAC_OVERRIDE, FOWNER, FSETID]
    network_mode: none
    depends_on: [broker]
    volumes: [*output, "./docker-compose.yml:/owner:ro"]
    entrypoint: [sh, -ec]
    command:
      - |
        find /output -maxdepth 0 -user 0 -empty -exec chown --reference=/owner {} +
        install -d -m 2775 -o ${USER_ID:-1000} -g "$$(stat -c %g /owner)" panoramas recordings

volumes:
  state:
