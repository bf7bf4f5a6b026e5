#!/bin/sh
# For the Docker and network tests, which reach no network: the wheels of both architectures.
set -eu

command -v ip >/dev/null || { apt-get update -qq && apt-get install -qq -y iproute2; }
for arch in x86_64 aarch64; do
    ARCH=$arch PYTHON=.venv/bin/python deploy/download.sh ".venv-wheels/$arch"
done
# The first call installs the engine and makes a base image.
[ ! -x ../shared/tools/with-docker ] || ../shared/tools/with-docker true
