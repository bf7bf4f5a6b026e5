#!/bin/sh
set -eu

# numba uses a cache only if it can write there, and compiles anew for another CPU than the
# builder's. So it gets a copy of the baked kernels, on a volume that outlasts a restart.
NUMBA_CACHE_DIR=/cache/$(cat /opt/headcue/build-id)-$(id -u)
export NUMBA_CACHE_DIR
if [ ! -d "$NUMBA_CACHE_DIR" ]; then
    find /cache -mindepth 1 -maxdepth 1 -user "$(id -u)" -exec rm -rf {} +
    cp -r /opt/headcue/kernels "$NUMBA_CACHE_DIR.part"
    mv "$NUMBA_CACHE_DIR.part" "$NUMBA_CACHE_DIR"
fi

umask 002 # the host's user shares a group with what lands in /output
exec headcue "$@"
