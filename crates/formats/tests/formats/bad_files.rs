use std::fs;

use rigcast_formats::{Format, ReadOptions, limits};
use serde_json::json;

use crate::bvh::WALK;
use crate::gltf::limb;
use crate::support::*;

#[test]
fn what_is_no_animation_is_named() {
    for name in ["a.glb", "a.fbx", "a.bvh", "a.usdz"] {
        refused(
            name,
            "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12\n",
            &["Git LFS", "git lfs pull"],
        );
        refused(name, b"\0\0\0\x18ftypmp42", &["video", "no rig"]);
        refused(name, "", &["empty"]);
    }
    refused("a.mov", "anything", &["video"]);
    refused("a.blend", "BLENDER", &["export it as"]);
    refused("a.gltf", "{}", &["not glTF"]);
}

#[test]
fn content_decides_over_the_extension() {
    assert_eq!(names(&read("a.glb", WALK))[0], "Hips");
}

#[test]
fn truncated_files_are_refused() {
    let written = [Format::Glb, Format::Gltf, Format::Fbx, Format::Bvh, Format::Usda, Format::Usdz];
    let files = written.map(|format| (format.extension(), write(format, &arm(), true).bytes));
    for (extension, bytes) in files.into_iter().chain([("fbx", crate::fbx::spinning().text().into_bytes())]) {
        for twentieths in 1..19 {
            let result =
                read_with(&format!("a.{extension}"), &bytes[..bytes.len() * twentieths / 20], &ReadOptions::default());
            assert!(result.is_err(), "{extension} cut to {twentieths}/20");
        }
    }
}

#[test]
fn cycles_and_bad_indices_are_named() {
    let broken = |pointer: &str, value, words: &[&str]| {
        let mut file = limb();
        file.keys(0, "scale", "LINEAR", &[0.0], &[1.0; 3]);
        file.0["skins"] = json!([{ "joints": [0] }]);
        *file.0.pointer_mut(pointer).unwrap() = value;
        file.refused(words);
    };
    broken("/nodes/0", json!({ "name": "tip", "children": [1] }), &["cycle"]);
    broken("/nodes/1/children/0", json!(9), &["\"base\"", "out of range"]);
    broken("/nodes/0/translation/0", json!(1e300), &["\"tip\"", "infinite"]);
    broken("/skins/0/joints/0", json!(9), &["skins[0]", "out of range"]);
    broken("/animations/0/channels/0/target/node", json!(9), &["channel 0", "out of range"]);
    broken("/animations/0/samplers/0/output", json!(9), &["accessors[9]", "out of range"]);
    broken("/bufferViews/1/byteLength", json!(u64::MAX), &["bufferViews[1]", "out of range"]);
    broken("/accessors/0/count", json!(1u64 << 40), &["keys", "limit"]);
}

#[test]
fn claims_past_the_limits_are_refused_unread() {
    refused("a.bvh", WALK.replace("Frames: 3", "Frames: 99999999999"), &["frames", "limit"]);
    refused("a.bvh", format!("HIERARCHY\n{}", "JOINT a {\n".repeat(limits::DEPTH + 1)), &["nested", "limit"]);
    refused("a.bvh", format!("HIERARCHY\n{}", "ROOT a { }\n".repeat(limits::JOINTS + 1)), &["joints", "limit"]);
    refused("a.usda", format!("#usda 1.0\n{}", "def \"a\" { # }\n".repeat(100_000)), &["nesting", "limit"]);
    refused("a.gltf", "[".repeat(100_000), &["recursion limit"]);
    refused("a.usda", crate::usd::waving().replace("36:", "1e15:"), &["frames", "limit"]);
    let mut file = limb();
    file.keys(0, "scale", "LINEAR", &[0.0, 1e9], &[1.0; 6]);
    file.refused(&["frames", "limit"]);

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("huge.bvh");
    // Only Unix is sure to leave the gap unwritten.
    if cfg!(unix) {
        fs::write(&path, WALK)
            .and_then(|()| fs::File::options().write(true).open(&path)?.set_len(limits::FILE_BYTES + 1))
            .unwrap();
        says(&rigcast_formats::read(&path, &ReadOptions::default()).unwrap_err().message, &["limit of 4 GiB"]);
    }
}

#[test]
fn side_files_stay_in_the_workspace() {
    let folder = tempfile::tempdir().unwrap();
    let (workspace, outside) = (folder.path().join("workspace"), folder.path().join("outside.bin"));
    fs::create_dir_all(workspace.join("assets")).unwrap();
    [&outside, &workspace.join("inside.bin")].iter().for_each(|path| fs::write(path, "data").unwrap());
    let read = |uri: &str| {
        let text = json!({ "asset": { "version": "2.0" }, "buffers": [{ "byteLength": 4, "uri": uri }] }).to_string();
        let options = ReadOptions { folders: vec![workspace.clone()], ..ReadOptions::default() };
        rigcast_formats::read_bytes(&workspace.join("assets/a.gltf"), text.as_bytes(), &options)
    };
    assert!(read("../inside.bin").is_ok());
    let mut uris = vec!["../../outside.bin", "..%2F..%2Foutside.bin", "..\\..\\missing.bin", outside.to_str().unwrap()];
    #[cfg(unix)]
    uris.extend(std::os::unix::fs::symlink(&outside, workspace.join("assets/link.bin")).map(|()| "link.bin"));
    for uri in uris {
        says(&read(uri).unwrap_err().to_string(), &["a.gltf", "leaves the workspace"]);
    }
}
