use std::fs;

use glam::{Quat, Vec3};
use rigcast_anim::{CurveTarget, JointKind, Track};
use rigcast_formats::{Format, Pick, ReadOptions, WriteOptions};
use serde_json::{Value, json};

use crate::support::*;

pub fn limb() -> Gltf {
    Gltf::new(json!([{ "name": "tip", "translation": [1, 0, 0] }, { "name": "base", "children": [0] }]))
}

fn slide(times: &[f32]) -> Gltf {
    let mut file = limb();
    let values: Vec<f32> = (0..times.len()).flat_map(|key| [0.0, key as f32, 0.0]).collect();
    file.keys(1, "translation", "LINEAR", times, &values);
    file
}

#[test]
fn cubic_and_step_keys_keep_their_meaning_in_and_out() {
    let mut file = limb();
    let x = [9.0, 0.0, 1.0, 0.0, 0.0, 9.0].map(|x| [x, 0.0, 0.0]);
    file.keys(1, "translation", "CUBICSPLINE", &[0.0, 2.0], x.as_flattened());
    file.keys(0, "translation", "STEP", &[0.0, 2.0], &[0.0, 1.0, 0.0, 0.0, 5.0, 0.0]);
    for asset in [file.read(), through(Format::Glb, &file.read())] {
        near(place(&asset, "tip", 1.0), [0.25, 1.0, 0.0]);
    }
}

#[test]
fn normalised_and_sparse_accessors_are_decoded() {
    let mut file = limb();
    let turn = file.keys(1, "rotation", "LINEAR", &[0.0], &[0.0; 4]);
    let shorts = file.view([0i16, 0, 23170, 23170].map(i16::to_le_bytes).as_flattened());
    file.0["accessors"][turn] =
        json!({ "bufferView": shorts, "componentType": 5122, "normalized": true, "count": 1, "type": "VEC4" });
    let moves = file.keys(1, "translation", "LINEAR", &[0.0, 1.0], &[0.0, 0.0, 7.0]);
    let (values, indices) = (file.0["accessors"][moves]["bufferView"].clone(), file.view(&[1]));
    let sparse = json!({ "count": 1, "indices": { "bufferView": indices, "componentType": 5121 }, "values": { "bufferView": values } });
    file.0["accessors"][moves] = json!({ "componentType": 5126, "count": 2, "type": "VEC3", "sparse": sparse });
    near(place(&file.read(), "tip", 0.0), [0.0, 1.0, 0.0]);
    near(place(&file.read(), "tip", 1.0), [0.0, 1.0, 7.0]);

    file.0["accessors"][moves]["sparse"]["indices"]["bufferView"] = json!(file.view(&[2]));
    file.refused(&["translation of \"base\"", "sparse index 2", "out of range"]);
}

#[test]
fn pointer_channels_are_skipped_and_weights_become_curves() {
    let mut file = slide(&[0.0, 1.0]);
    let points = json!({ "POSITION": file.floats(3, &[0.0; 9]) });
    file.push("meshes", json!({ "primitives": [{ "attributes": points, "targets": [points, points] }], "extras": { "targetNames": ["a", "b"] } }));
    file.0["nodes"][0]["mesh"] = json!(0);
    file.keys(0, "weights", "LINEAR", &[0.0, 1.0], &[0.0, 1.0, 1.0, 0.5]);
    file.keys(0, "scale", "LINEAR", &[0.0], &[1.0; 3]);
    let pointer = json!({ "KHR_animation_pointer": { "pointer": "/materials/0/emissiveFactor" } });
    file.0["animations"][0]["channels"][2]["target"] = json!({ "path": "pointer", "extensions": pointer });
    let asset = file.read();
    says(&asset.warnings[0], &["KHR_animation_pointer"]);
    near(place(&asset, "base", 1.0), Vec3::Y);
    assert_eq!(curve(&asset, "b", 0.5), (CurveTarget::Morph, 0.75));
    // Written alone, the weights still have a node to drive.
    let alone = json_of(&write(Format::Glb, &asset, false).bytes);
    assert_eq!(alone["animations"][0]["channels"][1]["target"], json!({ "node": 0, "path": "weights" }));
}

#[test]
fn meshopt_keys_are_unpacked_and_required_extensions_block_nothing() {
    let mut file = limb();
    let moves = file.keys(1, "translation", "LINEAR", &[0.0], &[0.0; 3]);
    // One element with no difference from the first, which is the stream's tail: 3, 4 and 5 times 2 to the -1.
    let packed = [&[0xa0][..], &[0; 32], &[3, 0, 0, 0xff, 4, 0, 0, 0xff, 5, 0, 0, 0xff]].concat();
    let view = file.view(&packed);
    let about = json!({ "buffer": view, "byteLength": 45, "byteStride": 12, "count": 1, "mode": "ATTRIBUTES", "filter": "EXPONENTIAL" });
    file.0["bufferViews"][view]["extensions"] = json!({ "EXT_meshopt_compression": about });
    file.0["accessors"][moves]["bufferView"] = json!(view);
    file.0["extensionsRequired"] = json!(["EXT_meshopt_compression", "KHR_texture_basisu", "ACME_unknown"]);
    near(place(&file.read(), "base", 0.0), [1.5, 2.0, 2.5]);
}

#[test]
fn a_matrix_is_decomposed_and_written_as_parts_once_animated() {
    let mut file = slide(&[0.0, 1.0]);
    file.0["nodes"][1]["matrix"] = json!([0, 2, 0, 0, -2, 0, 0, 0, 0, 0, 2, 0, 0, 0, 0, 1]);
    near(place(&through(Format::Glb, &file.read()), "tip", 1.0), [0.0, 3.0, 0.0]);
    assert!(json_of(&write(Format::Glb, &file.read(), true).bytes)["nodes"][1].get("matrix").is_none());
}

#[test]
fn several_skins_on_one_rig_are_one_character_and_two_rigs_must_be_chosen() {
    let mut file = slide(&[0.0, 1.0]);
    file.0["skins"] = json!([{ "joints": [0] }, { "joints": [0, 1] }]);
    assert_eq!(names(&file.read()), ["base", "tip"]);

    file.push("nodes", json!({ "name": "Ogre", "translation": [2, 0, 0], "children": [3] }));
    file.push("nodes", json!({ "name": "base", "children": [4] }));
    file.push("nodes", json!({}));
    file.push("skins", json!({ "joints": [3, 4] }));
    file.refused(&["2 characters", "\"base\", \"Ogre\""]);
    let ogre = read_with(
        "a.gltf",
        file.0.to_string(),
        &ReadOptions { character: Pick::Named("Ogre".into()), ..Default::default() },
    )
    .unwrap();
    assert_eq!((names(&ogre), ogre.scene.clips.len()), (vec!["Ogre", "base", "#4"], 0));
    assert_eq!(ogre.scene.skeleton.joints()[0].kind, JointKind::Other);
}

#[test]
fn side_files_are_found_beside_the_file_and_embedded() {
    let folder = tempfile::tempdir().unwrap();
    let (mut file, path) = (slide(&[0.0, 1.0]), folder.path().join("rig.gltf"));
    file.0["buffers"][0]["uri"] = json!("my%20rig%C3%A9.bin");
    file.0["images"] = json!([{ "uri": "skin.png" }, { "uri": "gone.png" }]);
    fs::write(&path, file.0.to_string()).unwrap();
    let error = rigcast_formats::read(&path, &ReadOptions::default()).unwrap_err();
    assert_eq!(error.side_files, [folder.path().join("my rigé.bin")]);

    fs::write(&error.side_files[0], [0f32, 1.0].map(f32::to_le_bytes).as_flattened()).unwrap();
    fs::write(folder.path().join("skin.png"), b"\x89PNG pixels").unwrap();
    let asset = rigcast_formats::read(&path, &ReadOptions::default()).unwrap();
    says(&asset.warnings[0], &["gone.png"]);
    assert_eq!(asset.side_files.len(), 3);
    for format in [Format::Glb, Format::Gltf] {
        let elsewhere = through(format, &asset);
        near(place(&elsewhere, "base", 1.0), Vec3::Y);
        assert_eq!(elsewhere.side_files.len(), 1);
    }
}

#[test]
fn all_that_a_target_holds_survives_but_its_clips() {
    let mut before: Value = serde_json::from_slice(&write(Format::Gltf, &arm(), true).bytes).unwrap();
    before["extensionsUsed"] = json!(["ACME_tag"]);
    before["asset"]["extras"] = json!({ "artist": "A" });
    before["nodes"][1]["extensions"] = json!({ "ACME_tag": { "accessor": 0, "size": 0.1234567890123456 } });
    let target = read("a.gltf", before.to_string());
    let options =
        WriteOptions { mesh: true, provenance: [("source".into(), "run.bvh".into())].into(), ..Default::default() };
    let clip = rigcast_anim::Clip { name: "run".into(), ..target.scene.clips[0].clone() };
    let glb = rigcast_formats::write(Format::Glb, &target, &[clip], &options).unwrap().bytes;
    let after = json_of(&glb);
    for key in ["nodes", "meshes", "skins", "materials", "textures", "images", "scenes", "accessors", "extensionsUsed"]
    {
        assert_eq!(after[key], before[key], "{key}");
    }
    assert_eq!(after["asset"]["extras"], json!({ "artist": "A", "rigcast": { "source": "run.bvh" } }));
    assert_eq!(after["animations"].as_array().unwrap().iter().map(|item| &item["name"]).collect::<Vec<_>>(), ["run"]);
    assert_eq!((glb.len() % 4, read("a.glb", &glb).scene.meshes), (0, target.scene.meshes));
}

#[test]
fn a_skeleton_written_alone_keeps_its_nodes_and_its_skin() {
    let alone = json_of(
        &write(
            Format::Glb,
            &through(Format::Glb, &{
                let mut arm = arm();
                arm.scene.clips[0].curves.clear();
                arm
            }),
            false,
        )
        .bytes,
    );
    assert_eq!(
        (&alone["meshes"], &alone["images"], &alone["skins"][0]["joints"]),
        (&Value::Null, &Value::Null, &json!([1, 2, 3]))
    );
    assert_eq!(alone["nodes"][0]["name"], "Armature");
}

#[test]
fn channels_shift_alike_to_zero_and_hold_their_ends() {
    let mut file = slide(&[-0.125, 0.875]);
    file.keys(0, "translation", "LINEAR", &[0.375, 1.875], &[2.0, 0.0, 0.0, 5.0, 0.0, 0.0]);
    let asset = through(Format::Glb, &file.read());
    assert_eq!(asset.scene.clips[0].duration, 2.0);
    near(place(&asset, "tip", 0.0), [2.0, 0.0, 0.0]);
    near(place(&asset, "tip", 2.0), [5.0, 1.0, 0.0]);
}

#[test]
fn written_times_rise_and_rotations_never_flip() {
    let mut arm = arm();
    let turns = vec![Quat::IDENTITY, -Quat::from_rotation_x(0.1) * 1.01, Quat::from_rotation_x(0.2)];
    arm.scene.clips[0].joints[3].rotation = Some(Track::linear([0.0, 1.0, 1.0 + 1e-9].into(), turns));
    let back = through(Format::Glb, &arm);
    let track = back.scene.clips[0].joints[3].rotation.as_ref().unwrap();
    assert!(track.times.len() == 3 && track.values.iter().all(|turn| turn.w > 0.9 && turn.is_normalized()));
    assert_eq!(back.warnings, [""; 0]);
}

#[test]
fn odd_keys_are_named_by_channel() {
    assert_eq!(slide(&[3.0]).read().scene.clips[0].duration, 0.0);
    let none = slide(&[]).read();
    assert!(none.scene.clips.is_empty());
    says(&none.warnings[0], &["translation of \"base\"", "no keys"]);
    let repeated = slide(&[0.0, 1.0, 1.0, 2.0]).read();
    says(&repeated.warnings[0], &["translation of \"base\"", "repeat"]);
    near(place(&repeated, "base", 1.0), [0.0, 2.0, 0.0]);
    slide(&[0.0, 2.0, 1.0]).refused(&["animation \"#0\"", "translation of \"base\"", "fall"]);
    let mut file = limb();
    file.keys(0, "scale", "LINEAR", &[0.0], &[1.0, f32::NAN, 1.0]);
    says(&file.read().warnings[0], &["\"tip\"", "NaN"]);
}
