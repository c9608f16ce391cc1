from collections import Counter

from product import CORPUS, SAMPLES, convert, corpus, node, rigcast

GLTF = (".glb", ".gltf", ".vrm", ".vrma")


def new_errors(pairs):
    """Each output's errors, less as many of each kind as its target has."""
    errors = node("validate.mjs", *{file for pair in pairs for file in pair if file.suffix in GLTF})
    codes = {file: Counter(error["code"] for error in found) for file, found in errors.items()}
    new = {output: codes[str(output)] - codes.get(str(target), Counter()) for target, output in pairs}
    return {
        str(output): [e for e in errors[str(output)] if e["code"] in found][:3]
        for output, found in new.items()
        if found
    }


def test_conversions_add_no_error(tmp_path):
    pairs = []
    for file in corpus(*GLTF, ".bvh", ".fbx", ".usda", ".usdc", ".usdz"):
        source, name = CORPUS / file, file.replace("/", "_")
        pairs.append((source, convert(source, tmp_path / f"{name}.glb")))
        pairs.append((source, convert(source, tmp_path / f"{name}.bare.gltf", "--no-mesh")))
    assert new_errors(pairs) == {}


def test_retargeted_clips_add_no_error(tmp_path):
    characters = ["cesium_man.glb", "kaykit_knight.glb", "godette.vrm", "rocketbox_male.fbx"]
    targets = [*SAMPLES.glob("characters/*.glb"), *(CORPUS / "characters" / name for name in characters)]
    pairs = [(target, tmp_path / f"{target.stem}{ending}") for target in targets for ending in (".glb", ".vrma")]
    for target, output in pairs:
        rigcast("retarget", SAMPLES / "clips/walk.glb", target, "-o", output)
    assert new_errors(pairs) == {}


def test_the_samples_are_valid_and_a_broken_file_is_not(tmp_path):
    broken = tmp_path / "broken.gltf"
    broken.write_text('{"asset": {"version": "2.0"}, "nodes": [{"children": [7]}]}')
    errors = node("validate.mjs", broken, *SAMPLES.rglob("*.glb"))
    assert [file for file, found in errors.items() if found] == [str(broken)]
