#!/usr/bin/env bash
# Packs BINARY and the Python package into a wheel, installs it in a new environment, and tests it from outside
# the checkout. Lints the package and this folder first.
#
#   run.sh BINARY [PYTEST ARGUMENT]...
#
# Needs python3, and cargo for the workspace's metadata. The tools go to $RIGCAST_TOOLS, or else target/tools.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
source "$here/../tools.sh"
tools=$all_tools/python
[ $# -gt 0 ] || { echo "usage: $0 BINARY [PYTEST ARGUMENT]..." >&2; exit 2; }
binary=$(absolute "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export PYTHONDONTWRITEBYTECODE=1

install_python "$tools" "$here/requirements.txt"

# tests/interop/farm checks the farm's driver, since that needs Dask.
cd "$repository"
"$tools/bin/ruff" check --quiet --no-cache python/rigcast/*.py "$here"
"$tools/bin/ruff" format --quiet --no-cache --check python/rigcast/*.py "$here"
"$tools/bin/mypy" --cache-dir "$tools/mypy" python/rigcast/*.py "$here/prebuilt_cargo.py"

# A copy, because maturin may move or patch what it packs.
cp "$binary" "$scratch/rigcast"
CARGO=$here/prebuilt_cargo.py PREBUILT=$scratch/rigcast "$tools/bin/maturin" build --quiet --profile dev \
    --compression-method stored --out "$scratch"

python3 -m venv --without-pip "$scratch/environment"
"$tools/bin/pip" --python "$scratch/environment/bin/python" install --quiet --no-compile \
    --constraint "$here/requirements.txt" "$scratch"/rigcast-*.whl pytest

cd "$scratch"
env -u RIGCAST_BINARY environment/bin/python -m pytest --quiet -p no:cacheprovider --rootdir "$here" \
    --confcutdir "$here" "$here" "${@:2}"
