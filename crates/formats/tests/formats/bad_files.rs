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
fn a_copy_that_reserved_its_size_and_was_cut_off_is_refused_or_has_lost_nothing() {
    let mut plain = arm();
    plain.scene.clips[0].curves.clear();
    for format in [Format::Glb, Format::Gltf, Format::Fbx, Format::Bvh, Format::Usda, Format::Usdz] {
        let (name, whole) = (format!("a.{}", format.extension()), write(format, &plain, true).bytes);
        let clips = read(&name, &whole).scene.clips;
        for kept in (0..whole.len() - 80).step_by(61) {
            let mut bytes = whole.clone();
            bytes[kept..].fill(0);
            let asset = read_with(&name, bytes, &ReadOptions::default());
            assert!(asset.map_or(true, |asset| asset.scene.clips == clips), "{name} cut at {kept} of {}", whole.len());
        }
    }
}

#[test]
fn zeros_that_a_file_may_end_in_are_read() {
    let mut file = limb();
    let times: Vec<f32> = (0..40).map(|key| key as f32 / 30.0).collect();
    file.keys(1, "translation", "LINEAR", &times, &[&[1.0; 3][..], &[0.0; 117]].concat());
    file.keys(0, "scale", "LINEAR", &times, &[0.0; 120]);
    file.read();
    read("a.fbx", [write(Format::Fbx, &arm(), true).bytes, vec![0; 4096]].concat());
}

#[test]
fn a_frame_time_that_is_no_time_names_its_likely_cause() {
    let frame_time = WALK.lines().find(|line| line.starts_with("Frame Time")).unwrap();
    let text = WALK.replace(frame_time, "Frame Time: 33.333");
    refused("a.bvh", &text, &["33.333 seconds", "milliseconds (30 fps)", "bvh_fps"]);
    assert!(read_with("a.bvh", text, &ReadOptions { bvh_fps: Some(30.0), ..ReadOptions::default() }).is_ok());
}

#[test]
fn a_stray_key_is_not_baked_out_to_hours() {
    let mut file = crate::fbx::Fbx::default();
    let layer = file.take("spin", [0, 900_000]);
    file.keys(layer, "Lcl Rotation", &[("Z", &[(0, 0.0), (40, 90.0), (900_000, 90.0)])]);
    let clip = read("a.fbx", file.text()).scene.clips.remove(0);
    let most_keys = clip.joints.iter().flat_map(|tracks| &tracks.rotation).map(|track| track.times.len()).max();
    assert!(most_keys.unwrap() < 50);
    says(&clip.check_gaps([0.0, clip.duration]).unwrap_err(), &["frame 40", "stray key"]);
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
    #[cfg_attr(not(unix), allow(unused_mut))]
    let mut uris = vec!["../../outside.bin", "..%2F..%2Foutside.bin", "..\\..\\missing.bin", outside.to_str().unwrap()];
    #[cfg(unix)]
    uris.extend(std::os::unix::fs::symlink(&outside, workspace.join("assets/link.bin")).map(|()| "link.bin"));
    for uri in uris {
        says(&read(uri).unwrap_err().to_string(), &["a.gltf", "leaves the workspace"]);
    }
}

#[test]
fn an_asset_names_only_what_can_be_its_own_and_passes_on_only_what_it_uses() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join(".git")).unwrap();
    for name in [".git/index.bin", ".env.bin", "keys.pem", "other.bin", ".git/a.png"] {
        fs::write(folder.path().join(name), "PRIVATE!").unwrap();
    }
    let read = |uri: &str, more: serde_json::Value| {
        let (buffers, views) = (json!([{ "byteLength": 8, "uri": uri }]), json!([{ "buffer": 0, "byteLength": 8 }]));
        let mut file = json!({ "asset": { "version": "2.0" }, "buffers": buffers, "bufferViews": views });
        file.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        rigcast_formats::read_bytes(&folder.path().join("a.gltf"), file.to_string().as_bytes(), &ReadOptions::default())
    };
    #[cfg_attr(not(unix), allow(unused_mut))]
    let mut refusals = vec![(".git/index.bin", "hidden"), ("%2Eenv.bin", "hidden"), ("keys.pem", "must end in")];
    #[cfg(unix)]
    for (link, target, cause) in [("a.bin", ".git/index.bin", "hidden"), ("b.bin", "keys.pem", "must end in")] {
        std::os::unix::fs::symlink(target, folder.path().join(link)).unwrap();
        refusals.push((link, cause));
    }
    for (uri, cause) in refusals {
        let error = read(uri, json!({})).unwrap_err();
        assert!(error.message.contains(cause) && error.side_files.is_empty(), "{error}");
    }
    says(&read("other.bin", json!({ "images": [{ "bufferView": 0 }] })).unwrap_err().message, &["no image"]);
    let unused = json!([{ "bufferView": 0, "componentType": 5121, "count": 8, "type": "SCALAR" }]);
    let images = json!([{ "uri": "keys.pem" }, { "uri": ".git/a.png" }]);
    let asset = read("other.bin", json!({ "accessors": unused, "images": images })).unwrap();
    assert_eq!(asset.side_files, [folder.path().join("other.bin")]);
    assert!(!write(Format::Glb, &asset, true).bytes.windows(7).any(|bytes| bytes == b"PRIVATE"));
}
