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
tools=${RIGCAST_TOOLS:-$(cd "$here/../../.." && pwd)/target/tools}/formats
[ $# -gt 0 ] || { echo "usage: $0 BINARY [validator|three|usd|blender|lint]..." >&2; exit 2; }
RIGCAST=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
export RIGCAST RIGCAST_SCRIPTS=$tools/node
shift
[ $# -gt 0 ] || set -- validator three usd blender lint

# Runs the rest of the line unless the file named first is as it was the last time.
once() {
    local stamp=$tools/$1.installed
    cmp -s "$here/$1" "$stamp" || { "${@:2}" && cp "$here/$1" "$stamp"; }
}
install_python() { "$tools/python/bin/pip" install --quiet --no-compile --requirement "$here/$1"; }

# Node finds packages beside a script, so the scripts run from a copy there.
mkdir -p "$tools/node"
cp "$here"/{*.mjs,package.json,package-lock.json,tsconfig.json} "$tools/node"
once package-lock.json npm ci --prefix "$tools/node" --no-audit --no-fund --loglevel error
[ -x "$tools/python/bin/python" ] || "$(command -v python3.11 || echo python3)" -m venv "$tools/python"
once requirements.txt install_python requirements.txt

# Blender carries its own USD library, which cannot share a process with Pixar's: one run a step.
for step in "$@"; do
    case $step in
    validator | three | usd | blender)
        [ "$step" != blender ] || once requirements-blender.txt install_python requirements-blender.txt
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
