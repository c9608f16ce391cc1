#!/usr/bin/env bash
# Has Autodesk's FBX SDK, inside FBX2glTF, and Godot 4 read a game's files. Not part of CI.
#
#   run.sh BINARY [PYTEST ARGUMENT]...
#
# Needs npm, Python 3.11, RIGCAST_CORPUS, and Godot 4: $GODOT, or else apt, to unpack Debian sid's.
# The tools go to $RIGCAST_TOOLS, or else target/tools.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
source "$here/../tools.sh"
tools=$all_tools/importers
[ $# -gt 0 ] || { echo "usage: $0 BINARY [PYTEST ARGUMENT]..." >&2; exit 2; }
RIGCAST=$(absolute "$1")

# Godot and all its libraries go into a folder of their own. The system's packages are left as they are.
unpack_godot() {
    local top=$tools/godot
    mkdir -p "$top"/{lists,cache/archives}/partial
    touch "$top/status"
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] http://deb.debian.org/debian sid main" >"$top/sources.list"
    local apt=(apt-get -qq -o "Dir::State::lists=$top/lists" -o "Dir::State::status=$top/status" -o "Dir::Cache=$top/cache"
        -o "Dir::Etc::sourcelist=$top/sources.list" -o Dir::Etc::sourceparts=-)
    "${apt[@]}" update
    "${apt[@]}" install --download-only --no-install-recommends godot
    for package in "$top"/cache/archives/*.deb; do dpkg --extract "$package" "$top/root"; done
    local libraries=$top/root/usr/lib/x86_64-linux-gnu
    printf '#!/bin/sh\nexec "%s/ld-linux-x86-64.so.2" --library-path "%s:%s/pulseaudio" "%s" "$@"\n' \
        "$libraries" "$libraries" "$libraries" "$top/root/usr/bin/godot" >"$top/godot"
    chmod +x "$top/godot"
}

install_node "$here" "$tools/node" --ignore-scripts
install_python "$all_tools/formats/python" "$here/../formats/requirements.txt"
[ -n "${GODOT:-}" ] || once "$tools/godot.installed" sid unpack_godot
export RIGCAST RIGCAST_SCRIPTS=$tools/node PYTHONPATH=$here/../formats PATH=$all_tools/formats/python/bin:$PATH
export GODOT=${GODOT:-$tools/godot/godot} FBX2GLTF=$tools/node/node_modules/fbx2gltf/bin/Linux/FBX2glTF
chmod +x "$FBX2GLTF"

ruff check --quiet --no-cache "$here"
ruff format --quiet --no-cache --check "$here"
exec python -B -m pytest --quiet -rP -p no:cacheprovider --rootdir "$here" --confcutdir "$here" "$here" "${@:2}"
