#!/usr/bin/env bash
# Packs the add-on with Blender's own tool, installs it in a headless Blender, and links it to real daemons.
#
#   run.sh BINARY [PYTEST ARGUMENT]...
#
# Needs Python 3.11 (Blender's wheel is for no other). It shares the install of tests/interop/formats, in
# $RIGCAST_TOOLS or else target/tools. The tests on real characters need RIGCAST_CORPUS.
# BLENDER=4.5 or 5.3 takes that release instead, which needs micromamba for its Python.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
source "$here/../tools.sh"
tools=$all_tools/formats
[ $# -gt 0 ] || { echo "usage: $0 BINARY [PYTEST ARGUMENT]..." >&2; exit 2; }
RIGCAST=$(absolute "$1")
export RIGCAST

install_python "$tools/python" "$here"/../formats/requirements{,-blender}.txt
PATH=$tools/python/bin:$PATH

cd "$repository"
ruff check --quiet --no-cache blender "$here"
ruff format --quiet --no-cache --check blender "$here"
python -m mypy --cache-dir "$tools/mypy-add-on" --python-version 3.11 blender/rigcast_link

if [ -n "${BLENDER:-}" ]; then
    other=$all_tools/blender-$BLENDER
    install_programs "$other" "python=$([ "$BLENDER" = 4.5 ] && echo 3.11 || echo 3.13)" pip
    once "$other/bpy" "$BLENDER" "$other/bin/python" -m pip install --quiet --no-compile "bpy==$BLENDER.*" pytest
    PATH=$other/bin:$PATH
fi

# Keeps Blender away from the user's own preferences and extensions.
BLENDER_USER_RESOURCES=$(mktemp -d)
export BLENDER_USER_RESOURCES
trap 'rm -rf "$BLENDER_USER_RESOURCES"' EXIT
OPENBLAS_NUM_THREADS=1 python -B -m pytest --quiet -rs -p no:cacheprovider --rootdir "$here" --confcutdir "$here" "$here" "${@:2}"
