#!/usr/bin/env bash
# Drives the daemon and the language server with clients that we did not write (grpcurl, grpcio and
# Neovim), and checks the proto against its baseline with buf. Lints this folder first.
#
#   run.sh BINARY [PYTEST ARGUMENT]...
#   run.sh --record-proto     makes the proto the new baseline, unless it breaks the old one
#
# Needs python3, openssl and micromamba. The tools go to $RIGCAST_TOOLS, or else target/tools.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
repository=$(cd "$here/../../.." && pwd)
tools=${RIGCAST_TOOLS:-$repository/target/tools}/clients
programs=(buf=1.66 grpcurl=1.9 nvim=0.12)
[ $# -gt 0 ] || { echo "usage: $0 BINARY [PYTEST ARGUMENT]... | --record-proto" >&2; exit 2; }

wanted=$(echo "${programs[@]}"; cat "$here/requirements.txt")
if [ "$wanted" != "$(cat "$tools/installed" 2>/dev/null)" ]; then
    rm -rf "$tools"
    micromamba create --yes --quiet --prefix "$tools/programs" --channel conda-forge "${programs[@]}"
    python3 -m venv "$tools/python"
    "$tools/python/bin/pip" install --quiet --requirement "$here/requirements.txt"
    echo "$wanted" > "$tools/installed"
fi
export PATH=$tools/programs/bin:$PATH

if [ "$1" = --record-proto ]; then
    cd "$repository/proto"
    [ ! -e baseline.binpb ] || buf breaking --against baseline.binpb
    exec buf build --exclude-source-info --output baseline.binpb
fi
"$tools/python/bin/ruff" check --quiet --no-cache "$here"
"$tools/python/bin/ruff" format --quiet --no-cache --check "$here"
RIGCAST=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
export RIGCAST
exec "$tools/python/bin/python" -B -m pytest --quiet -p no:cacheprovider --rootdir "$here" --confcutdir "$here" "$here" "${@:2}"
