#!/usr/bin/env bash
# Checks our readers and writers against programs that we did not write.
#
#   run.sh BINARY [STEP]...      all steps, if none is named
#
#   validator   the Khronos validator finds no error in our glTF that the target did not have
#   three       three.js and three-vrm play our GLB and VRMA; gltfpack's meshopt files are read
#   usd         Pixar's library reads our USD, and agrees with our reading of USD
#   blender     Blender reads our GLB, FBX and BVH, and agrees with our reading of the corpus
#   lint        ruff, mypy, eslint and tsc on this folder
#
# Needs Python 3.11 (Blender's wheel is for no other), npm, and RIGCAST_CORPUS.
# The tools go to $RIGCAST_TOOLS, or else target/tools.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
source "$here/../tools.sh"
tools=$all_tools/formats
[ $# -gt 0 ] || { echo "usage: $0 BINARY [validator|three|usd|blender|lint]..." >&2; exit 2; }
RIGCAST=$(absolute "$1")
export RIGCAST RIGCAST_SCRIPTS=$tools/node
shift
[ $# -gt 0 ] || set -- validator three usd blender lint

install_node "$here" "$tools/node"
install_python "$tools/python" "$here/requirements.txt"

# Blender carries its own USD library, which cannot share a process with Pixar's: one run a step.
for step in "$@"; do
    case $step in
    validator | three | usd | blender)
        [ "$step" != blender ] || install_python "$tools/python" "$here/requirements-blender.txt"
        "$tools/python/bin/python" -B -m pytest --quiet -p no:cacheprovider --rootdir "$here" "$here"/test_"$step"*.py
        ;;
    lint)
        (cd "$here" && PATH=$tools/python/bin:$PATH && ruff check --no-cache . && ruff format --no-cache --check . &&
            python -m mypy --cache-dir "$tools/mypy")
        (cd "$tools/node" && node_modules/.bin/eslint ./*.mjs && node_modules/.bin/tsc)
        ;;
    *) echo "no step \"$step\"" >&2; exit 2 ;;
    esac
done
