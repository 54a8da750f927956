#!/bin/bash
set -e
# shellcheck source=/dev/null
source /ws/install/setup.bash
export PATH=/ws/src/keelwatch/.venv/bin:$PATH
exec "$@"
