#!/bin/bash
# What the JavaScript example imports.
set -euo pipefail
command -v npm >/dev/null || apt-get install -y -qq --no-install-recommends nodejs npm >/dev/null
npm install --silent --no-package-lock --no-audit --no-fund --prefix examples/javascript
