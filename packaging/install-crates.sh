#!/usr/bin/env bash
# Installs rigcast from the .crate files that build.sh made, which stand in for a registry's.
#
#   install-crates.sh [ARGUMENT OF cargo install]...
set -euo pipefail

packages=${CARGO_TARGET_DIR:-$(cd "$(dirname "$0")/.." && pwd)/target}/packages
unpacked=$(mktemp -d)
trap 'rm -rf "$unpacked"' EXIT

patches=()
for crate in "$packages"/*.crate; do
    name=$(basename "$crate" | sed 's/-[0-9].*//')
    mkdir "$unpacked/$name"
    tar -xzf "$crate" --strip-components 1 -C "$unpacked/$name"
    [ "$name" = rigcast ] || patches+=(--config "patch.crates-io.$name.path='$unpacked/$name'")
done
cargo install --locked --path "$unpacked/rigcast" "${patches[@]}" "$@"
