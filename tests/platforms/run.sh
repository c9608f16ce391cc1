#!/usr/bin/env bash
# Builds and runs rigcast for other systems, languages and engines, on Debian for x86-64.
#
#   run.sh [STEP]...      all steps but the first, if none is named
#
#   windows-check   everything compiles for Windows, tests too; this is CI's share
#   windows         the tests under Wine, and the same bytes as on Linux
#   arm             the solver's tests on NEON under QEMU, and the same bytes as on x86-64
#   macos           everything compiles for Apple silicon
#   runtime         the runtime from C, C# and JavaScript
#   importers       Autodesk's SDK and Godot 4 read our files
#   blender         the add-on in the oldest and the newest Blender
#   workflow        actionlint on the release workflow
#
# Needs micromamba, npm, Python 3.11, RIGCAST_CORPUS and, to install Debian's packages, root.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
source "$here/toolchain.sh"
cd "$repository"
[ $# -gt 0 ] || set -- windows arm macos runtime importers blender workflow
rigcast=$repository/target/debug/rigcast
windows=x86_64-pc-windows-gnu arm=aarch64-unknown-linux-gnu

build_for_linux() { cargo build --quiet --workspace --all-targets; }

for step in "$@"; do
    echo "== $step"
    case $step in
    windows-check)
        install_debian gcc-mingw-w64-x86-64-win32
        cross_cargo check $windows --quiet --workspace --all-targets
        ;;
    windows)
        use_wine
        mapfile -t skipped < <(sed -n 's/^\([^# ]\+\).*/--skip=\1/p' "$here/not_under_wine.txt")
        cross_cargo test $windows --workspace --exclude rigcast-bench --tests --no-fail-fast -- "${skipped[@]}"
        build_for_linux
        "$here/same_bytes.sh" "$rigcast" "$wine" "$cross_folder/$windows/debug/rigcast.exe"
        ;;
    arm)
        use_qemu
        packages=(-p rigcast -p rigcast-math -p rigcast-collide -p rigcast-ik -p rigcast-retarget --no-default-features)
        tests=(--lib --test distances --test retarget)
        cross_cargo build $arm "${packages[@]}" "${tests[@]}" --bins
        # These two take over ten minutes each under emulation.
        cross_cargo test $arm "${packages[@]}" "${tests[@]}" -- --skip a_frame_allocates_nothing --skip prepared_controls_give
        build_for_linux
        # shellcheck disable=SC2086
        "$here/same_bytes.sh" "$rigcast" $qemu "$cross_folder/$arm/debug/rigcast"
        ;;
    macos)
        use_zig
        cross_cargo check aarch64-apple-darwin --workspace --all-targets
        ;;
    runtime)
        install_debian mono-mcs
        cross_cargo build wasm32-unknown-unknown --release -p rigcast-capi
        build_for_linux
        WASM=$cross_folder/wasm32-unknown-unknown/release/rigcast_runtime.wasm tests/interop/runtime/run.sh "$rigcast"
        ;;
    importers)
        build_for_linux
        tests/interop/importers/run.sh "$rigcast"
        ;;
    blender)
        build_for_linux
        for version in 4.5 5.3; do BLENDER=$version tests/interop/blender/run.sh "$rigcast"; done
        ;;
    workflow)
        install_programs "$all_tools/actionlint" actionlint
        "$all_tools/actionlint/bin/actionlint" .github/workflows/*.yml
        ;;
    *) echo "no step \"$step\"" >&2; exit 2 ;;
    esac
done
