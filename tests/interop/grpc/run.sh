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
source "$here/../tools.sh"
tools=$all_tools/clients
[ $# -gt 0 ] || { echo "usage: $0 BINARY [PYTEST ARGUMENT]... | --record-proto" >&2; exit 2; }

install_programs "$tools/programs" buf=1.66 grpcurl=1.9 nvim=0.12
install_python "$tools/python" "$here/requirements.txt"
export PATH=$tools/programs/bin:$PATH

if [ "$1" = --record-proto ]; then
    cd "$repository/proto"
    [ ! -e baseline.binpb ] || buf breaking --against baseline.binpb
    exec buf build --exclude-source-info --output baseline.binpb
fi
"$tools/python/bin/ruff" check --quiet --no-cache "$here"
"$tools/python/bin/ruff" format --quiet --no-cache --check "$here"
RIGCAST=$(absolute "$1")
export RIGCAST
exec "$tools/python/bin/python" -B -m pytest --quiet -p no:cacheprovider --rootdir "$here" --confcutdir "$here" "$here" "${@:2}"
