#!/usr/bin/env bash
# Has Godot 3 import a character and a clip with no mesh, and play the one on the other. Not part of CI.
#
#   run.sh BINARY [PYTEST ARGUMENT]...
#
# Needs Debian's godot3-server, RIGCAST_CORPUS, and the tools that tests/interop/formats/run.sh installs.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
source "$here/../tools.sh"
tools=$all_tools/formats
[ $# -gt 0 ] || { echo "usage: $0 BINARY [PYTEST ARGUMENT]..." >&2; exit 2; }
command -v godot3-server >/dev/null || { echo "godot3-server is needed" >&2; exit 1; }
RIGCAST=$(absolute "$1")
export RIGCAST RIGCAST_SCRIPTS=$tools/node PYTHONPATH=$here/../formats PATH=$tools/python/bin:$PATH

ruff check --quiet --no-cache "$here"
ruff format --quiet --no-cache --check "$here"
exec python -B -m pytest --quiet -rP -p no:cacheprovider --rootdir "$here" --confcutdir "$here" "$here" "${@:2}"
