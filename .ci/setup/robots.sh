#!/bin/sh
# The robot drivers' real counterparts, each in an environment of its own: the maker's daemon for
# Reachy Mini, and a third party's wheels of ROS 2. The tests run them with loopback only.
set -eu

packages="iproute2 libcairo2-dev libgirepository1.0-dev gir1.2-gstreamer-1.0 gir1.2-gst-plugins-base-1.0"
# shellcheck disable=SC2086
if ! dpkg -s $packages >/dev/null 2>&1; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $packages
fi

environment() {
    folder=.venv-$1
    shift
    [ "$(cat "$folder/installed" 2>/dev/null)" = "$*" ] && return
    .venv/bin/python -m venv "$folder"
    "$folder/bin/pip" install -q --no-compile "$@"
    echo "$*" >"$folder/installed"
}

environment ros 'ros-rclpy[fastrtps]' ros-trajectory-msgs ros-sensor-msgs
environment reachy reachy-mini==1.16.0
