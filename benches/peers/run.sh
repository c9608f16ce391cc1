#!/usr/bin/env bash
# Installs the drivers of the retargeters that the benchmark compares with, or lints them.
#
#   run.sh install            prints each driver's name and command line, apart by tabs, one a line
#   run.sh install-momentum   the same for Momentum's, which needs micromamba
#   run.sh lint               eslint, tsc, ruff and mypy on this folder
#
# Needs npm and Python 3.11 (Blender's wheel is for no other). The tools go to $RIGCAST_TOOLS, or else target/tools.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
source "$here/../../tests/interop/tools.sh"
tools=$all_tools/peers
# Blender is large, so its environment is the one that the format tests use too.
python=$all_tools/formats/python

case ${1:-} in
install)
    install_node "$here" "$tools"
    install_python "$python" "$here/requirements-blender.txt"
    printf 'Babylon.js\tnode\t%s\n' "$tools/babylon.mjs"
    printf 'three.js\tnode\t%s\n' "$tools/three.mjs"
    printf 'Blender\t%s\t%s\n' "$python/bin/python" "$here/blender.py"
    ;;
install-momentum)
    install_programs "$all_tools/momentum" python=3.12 pip
    # Its solvers work without PyTorch, which it would bring along at several gigabytes.
    PIP_NO_DEPS=1 install_python "$all_tools/momentum" "$here/requirements-momentum.txt"
    printf 'Momentum\t%s\t%s\n' "$all_tools/momentum/bin/python" "$here/momentum.py"
    ;;
lint)
    install_node "$here" "$tools"
    install_python "$python" "$here/requirements-lint.txt"
    (cd "$tools" && node_modules/.bin/eslint ./*.mjs && node_modules/.bin/tsc)
    cd "$here"
    "$python/bin/ruff" check --no-cache .
    "$python/bin/ruff" format --no-cache --check .
    "$python/bin/python" -m mypy --cache-dir "$tools/mypy"
    ;;
*) echo "usage: $0 install|install-momentum|lint" >&2; exit 2 ;;
esac
