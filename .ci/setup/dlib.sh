#!/bin/sh
# dlib's 68-point predictor, which the dlib engine's tests need.
set -eu

if ! dpkg -s libdlib-data >/dev/null 2>&1; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends libdlib-data
fi
