#!/bin/sh
# Chromium for the dashboard's tests. retico, Pipecat and the replacement pose service's MediaPipe
# each get an environment of their own.
set -eu

packages="chromium fonts-inter libgl1 libglib2.0-0 portaudio19-dev"
# shellcheck disable=SC2086
if ! dpkg -s $packages >/dev/null 2>&1; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $packages
fi

# Each gets only what headcue.client needs. The tests put headcue's sources on the path.
environment() {
    folder=.venv-$1
    shift
    [ "$(cat "$folder/installed" 2>/dev/null)" = "$*" ] && return
    .venv/bin/python -m venv "$folder"
    "$folder/bin/pip" install -q --no-compile pyzmq msgpack pydantic "$@"
    echo "$*" >"$folder/installed"
}

environment retico retico-core==2.0.1
environment pipecat pipecat-ai==1.15.0
environment facemesh mediapipe==0.10.21
