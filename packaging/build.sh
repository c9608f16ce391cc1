#!/usr/bin/env bash
# Packs the commit that is checked out into target/packages.
#
#   build.sh [STEP]...      all steps, if none is named
#
#   crates    a .crate for each published crate
#   wheel     a wheel for this system, with the program and the Python client
#   blender   the add-on, as Blender installs it
#
# Needs Node.js, and Python for the wheel. Whoever installs the packages does not need Node.js.
set -euo pipefail

repository=$(cd "$(dirname "$0")/.." && pwd)
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$repository/target}
packages=$CARGO_TARGET_DIR/packages
[ $# -gt 0 ] || set -- crates wheel blender

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
git -C "$repository" archive HEAD | tar -x -C "$stage"
mkdir -p "$packages"
cd "$stage"

# A crate is built with nothing but its own folder.
cp -R proto crates/proto/proto
for crate in crates/*/; do cp LICENSE-MIT LICENSE-APACHE "$crate"; done
cp README.md crates/cli
(
    cd page
    npm ci --omit=dev --ignore-scripts --no-audit --no-fund --loglevel error
    node bundle.mjs "$stage/crates/daemon/page/bundle"
)

for step in "$@"; do
    case $step in
    crates)
        rm -f "$packages"/*.crate
        cargo package --quiet --workspace --exclude rigcast-bench --exclude rigcast-capi --locked --no-verify --target-dir "$stage/target"
        cp "$stage"/target/package/*.crate "$packages"
        ;;
    wheel)
        python3 -m venv "$stage/python-tools"
        "$stage/python-tools/bin/pip" wheel --quiet --no-deps --wheel-dir "$packages" .
        ;;
    blender)
        git -C "$repository" archive --output "$packages/rigcast_link.zip" HEAD:blender/rigcast_link
        ;;
    *) echo "no step \"$step\"" >&2; exit 2 ;;
    esac
done
ls "$packages"
