#!/usr/bin/env bash
# Packs the commit that is checked out into target/packages.
#
#   build.sh [STEP]...      all steps, if none is named
#
#   crates    a .crate for each published crate
#   wheel     a wheel for this system, with the program and the Python client
#   archive   the program, the runtime's libraries and header, and the Unity package, for this system
#   npm       the runtime in WebAssembly; it needs Rust's wasm32-unknown-unknown target
#   blender   the add-on, as Blender installs it
#
# Needs Node.js, and Python for the wheel and for a zip. Whoever installs the packages does not need Node.js.
set -euo pipefail

repository=$(cd "$(dirname "$0")/.." && pwd)
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$repository/target}
packages=$CARGO_TARGET_DIR/packages
[ $# -gt 0 ] || set -- crates wheel archive npm blender

python=$(command -v python || command -v python3 || true)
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
        "$python" -m pip wheel --quiet --no-deps --wheel-dir "$packages" .
        ;;
    archive)
        cargo build --quiet --release --locked -p rigcast -p rigcast-capi
        name=rigcast-${SYSTEM:-$(uname -s)-$(uname -m)}
        mkdir -p "$name/lib" runtime/unity/Plugins
        cp -R LICENSE-* README.md CHANGELOG.md docs runtime/c "$name"
        for file in "$CARGO_TARGET_DIR"/release/{rigcast,rigcast.exe,*rigcast_runtime.*}; do
            [ -f "$file" ] || continue
            case $file in
            */rigcast | *.exe) cp "$file" "$name" ;;
            *.so | *.dylib | *.dll) cp "$file" "$name/lib" && cp "$file" runtime/unity/Plugins ;;
            *.a | *.lib) cp "$file" "$name/lib" ;;
            esac
        done
        cp -R runtime/unity "$name"
        if [ -f "$name/rigcast.exe" ]; then "$python" -m zipfile --create "$packages/$name.zip" "$name"
        else tar -czf "$packages/$name.tar.gz" "$name"; fi
        ;;
    npm)
        cargo build --quiet --release --locked -p rigcast-capi --target wasm32-unknown-unknown
        cp LICENSE-* "$CARGO_TARGET_DIR/wasm32-unknown-unknown/release/rigcast_runtime.wasm" runtime/web
        npm pack --silent ./runtime/web --pack-destination "$packages"
        ;;
    blender)
        git -C "$repository" archive --output "$packages/rigcast_link.zip" HEAD:blender/rigcast_link
        ;;
    *) echo "no step \"$step\"" >&2; exit 2 ;;
    esac
done
ls "$packages"
