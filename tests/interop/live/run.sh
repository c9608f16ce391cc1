#!/usr/bin/env bash
# Feeds `rigcast live` from the vmcp package's sender, and reads what it sends on with python-osc. All is on loopback.
# vmcp is under the AGPL, and serves these tests alone.
#
#   run.sh BINARY [PYTEST ARGUMENT]...
#
# Needs python3. The tools go to $RIGCAST_TOOLS, or else target/tools.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
source "$here/../tools.sh"
tools=$all_tools/live
[ $# -gt 0 ] || { echo "usage: $0 BINARY [PYTEST ARGUMENT]..." >&2; exit 2; }
RIGCAST=$(absolute "$1")
export RIGCAST PYTHONPATH=$here/../formats

install_python "$tools" "$here/requirements.txt"
"$tools/bin/ruff" check --quiet --no-cache "$here"
"$tools/bin/ruff" format --quiet --no-cache --check "$here"
"$tools/bin/python" -B -m pytest --quiet -p no:cacheprovider --rootdir "$here" --confcutdir "$here" "$here" "${@:2}"
