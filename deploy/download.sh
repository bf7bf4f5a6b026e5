#!/bin/sh
# Downloads everything that the image needs, so that it can be built with no network.
#
#   [ARCH=aarch64] [EXTRAS=ros2] deploy/download.sh [FOLDER]
set -eu
here=$(dirname "$0")
folder=${1:-$here/offline}
arch=${ARCH:-$(uname -m | sed s/arm64/aarch64/)}
python=${PYTHON:-python3}

download() {
    "$python" -m pip download --quiet --dest "$folder" --only-binary=:all: --python-version 3.11 "$@"
}

# Debian 12 has glibc 2.36, and runs wheels made for any earlier one.
platforms="--platform manylinux2014_$arch $(seq -f "--platform manylinux_2_%g_$arch" 17 36)"
# shellcheck disable=SC2046,SC2086
download $platforms --constraint "$here/constraints.txt" \
    $("$python" "$here/requirements.py" ${EXTRAS:-})
# Only the face networks are taken from this wheel, so it serves every architecture.
download --no-deps --platform manylinux_2_28_x86_64 mediapipe==0.10.21
