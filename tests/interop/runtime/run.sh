#!/usr/bin/env bash
# Runs the examples of runtime/, and compares each language's result with Rust's.
#
#   run.sh BINARY [STEP]...      all steps, if none is named
#
#   c        the example as C and as C++, against the static and the shared library
#   csharp   the Unity package under Mono, with a stand-in for Unity
#   web      the npm package, packed and installed, with three.js
#   lint     eslint and tsc on the npm package
#
# `csharp` needs Mono's mcs, and `web` needs Rust's wasm32-unknown-unknown target; tests/platforms/run.sh installs both.
# $WASM names a module that is built already. The tools go to $RIGCAST_TOOLS, or else target/tools.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
source "$here/../tools.sh"
tools=$all_tools/runtime
[ $# -gt 0 ] || { echo "usage: $0 BINARY [c|csharp|web|lint]..." >&2; exit 2; }
rigcast=$(absolute "$1")
shift
[ $# -gt 0 ] || set -- c csharp web lint
runtime=$repository/runtime libraries=$repository/target/debug

# The whole workspace with its tests, so that every crate has the features that `cargo test` gave it.
(cd "$repository" && cargo build --quiet --workspace --all-targets)
install_node "$here" "$tools" --ignore-scripts
cd "$tools"
cp -R "$runtime/web" .
"$rigcast" init --sample workspace >/dev/null 2>&1
"$rigcast" -C workspace setup vrm-clips tall -o ../setup.json >/dev/null
cp workspace/assets/clips/walk.glb clip.glb
cp workspace/assets/characters/tall.glb character.glb
"$libraries/examples/reference" setup.json clip.glb reference.bin
export LD_LIBRARY_PATH=$libraries

for step in "$@"; do
    case $step in
    c)
        flags=(-Wall -Wextra -Werror -pedantic -I "$runtime/c")
        cc -std=c99 "${flags[@]}" compare.c "$libraries/librigcast_runtime.a" -lm -lpthread -ldl -o compare
        ./compare
        for language in c c++; do
            cc -x "$language" "${flags[@]}" "$runtime/c/example.c" -L "$libraries" -lrigcast_runtime -o example
            ./example setup.json Hips pelvis | grep 'frame 9: pelvis is at'
        done
        ;;
    csharp)
        mcs -warnaserror -out:compare.exe ./*.cs "$runtime"/unity/Runtime/*.cs "$runtime"/unity/Samples~/*/*.cs
        mono compare.exe
        ;;
    web)
        if [ -z "${WASM:-}" ]; then
            (cd "$repository" && cargo build --quiet --release -p rigcast-capi --target wasm32-unknown-unknown)
        fi
        cp "${WASM:-$repository/target/wasm32-unknown-unknown/release/rigcast_runtime.wasm}" web/rigcast_runtime.wasm
        mkdir -p node_modules/rigcast-runtime
        tar -xzf "$(npm pack --silent ./web)" --strip-components 1 -C node_modules/rigcast-runtime
        node --test web.test.mjs
        node web/example.js setup.json clip.glb character.glb | grep 'frame 30: foot_l'
        ;;
    lint)
        node_modules/.bin/eslint web ./*.mjs
        node_modules/.bin/tsc
        ;;
    *) echo "no step \"$step\"" >&2; exit 2 ;;
    esac
done
