#!/usr/bin/env bash
# Two builds of rigcast must write the same bytes, and the second must find what the first put into a shared cache.
#
#   same_bytes.sh BINARY OTHER_COMMAND...
set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
first=("$1") second=("${@:2}")
cp -R "$RIGCAST_CORPUS" corpus

# Each pair has its rigs detected, and between them they read every format and write five.
pairs=(
    "motion/cmu_12_01_walk.bvh characters/m2m_bunny.glb walk.glb"
    "motion/cmu_03_01_uneven.bvh characters/rocketbox_male.fbx uneven.fbx"
    "characters/cesium_man.glb characters/godette.vrm man.vrma"
    "formats/cesium_man.usdz characters/kaykit_knight.glb knight.usda"
    "characters/rocketbox_male.fbx characters/quaternius_robot.glb robot.bvh"
    "creatures/khronos_fox.glb creatures/m2m_horse.glb horse.glb"
)

# make FOLDER COMMAND...
make() {
    local source target output
    "${@:2}" init "$1/samples" --sample
    "${@:2}" init "$1/scenes" --sample-scenes
    "${@:2}" -C "$1/samples" build
    "${@:2}" -C "$1/scenes" build --target stout
    for pair in "${pairs[@]}"; do
        read -r source target output <<<"$pair"
        "${@:2}" retarget "corpus/$source" "corpus/$target" -o "$1/$output"
    done
}

make first "${first[@]}" >log 2>&1 || { cat log; exit 1; }
make second "${second[@]}" >log 2>&1 || { cat log; exit 1; }
diff --recursive --brief --exclude '.rigcast*' first second
echo "the same bytes in $(find first -type f -not -path '*/.rigcast*' | wc -l) files"

export RIGCAST_SHARED_CACHE=../../store RIGCAST_SHARED_CACHE_WRITE=true
mkdir store
"${first[@]}" -C first/samples upload
rm -r second/samples/out second/samples/.rigcast
"${second[@]}" -C second/samples build | grep '^0 built, 21 restored'
