#!/usr/bin/env bash
# Tests the shared cache against SeaweedFS, and the farm on real Dask workers, all on loopback. Lints first.
#
#   run.sh BINARY [PYTEST ARGUMENT]...
#   run.sh --demo BINARY [WORKSPACE]     builds a workspace, or new samples, on such a farm
#   run.sh --costs BINARY                measures the costs in docs/farm.md
#
# Needs python3, openssl and micromamba. The tools go to $RIGCAST_TOOLS, or else target/tools.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
source "$here/../tools.sh"
tools=$all_tools/farm
script=
case ${1:-} in --demo | --costs) script=${1#--}.py && shift ;; esac
[ $# -gt 0 ] || { echo "usage: $0 BINARY [PYTEST ARGUMENT]... | --demo BINARY [WORKSPACE] | --costs BINARY" >&2; exit 2; }

install_programs "$tools/programs" seaweedfs=4.18
install_python "$tools/python" "$here/requirements.txt"
RIGCAST_BINARY=$(absolute "$1")
export RIGCAST_BINARY PATH=$tools/python/bin:$tools/programs/bin:$PATH PYTHONPATH=$repository/python

[ -z "$script" ] || exec python "$here/$script" "${@:2}"
cd "$repository"
ruff check --quiet --no-cache python/rigcast/farm "$here"
ruff format --quiet --no-cache --check python/rigcast/farm "$here"
mypy --cache-dir "$tools/mypy" python/rigcast/farm "$here"/{cluster,costs,demo}.py
exec python -m pytest --quiet -p no:cacheprovider --rootdir "$here" --confcutdir "$here" "$here" "${@:2}"
