//! Scenes and meshes, as a viewer gets them.

use glam::{Affine3A, Mat4, Quat, Vec3};
use prost::Message;
use rigcast_anim::Transform;
use rigcast_formats::ReadOptions;
use rigcast_proto::v1::preview_scene_request::Motion;
use rigcast_proto::v1::*;
use tonic::{Code, Status};

use super::running::{Watch, call, drain};
use super::studio::{JOBS, RULE, rig, rule, studio};
use crate::harness::Sandbox;

pub fn of_job(output: &str) -> PreviewSceneRequest {
    let motion = Some(Motion::Job(JobMotion { output: output.into(), clip: String::new() }));
    PreviewSceneRequest { motion, ..Default::default() }
}

pub fn scene(watch: &Watch, request: PreviewSceneRequest) -> Result<Scene, Status> {
    let parts = drain(call(watch.client().preview_scene(request))?);
    Ok(Scene::decode(&parts.into_iter().flat_map(|part| part.data).collect::<Vec<u8>>()[..]).unwrap())
}

fn mesh(watch: &Watch, character: &Character) -> rigcast_anim::Scene {
    let parts =
        drain(call(watch.client().fetch_mesh(FetchMeshRequest { version: character.mesh_version.clone() })).unwrap());
    let bytes: Vec<u8> = parts.into_iter().flat_map(|part| part.data).collect();
    rigcast_formats::read_bytes("mesh.glb".as_ref(), &bytes, &ReadOptions::default()).unwrap().scene
}

fn floats(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
}

/// Each joint's matrix in model space, worked out as a viewer would.
pub fn played(character: &Character, frame: usize) -> Vec<Affine3A> {
    let skeleton = character.skeleton.as_ref().unwrap();
    let (rest, mut world) = (skeleton.rest.as_ref().unwrap(), Vec::<Affine3A>::new());
    for (joint, &parent) in skeleton.parents.iter().enumerate() {
        let track = character.tracks.iter().find(|track| track.joint as usize == joint).cloned().unwrap_or_default();
        let value = |keys: &[u8], rest: &[f32], width: usize| match floats(keys) {
            keys if keys.is_empty() => rest[joint * width..].to_vec(),
            keys if keys.len() == width => keys,
            keys => keys[frame * width..].to_vec(),
        };
        let local = Transform {
            translation: Vec3::from_slice(&value(&track.translations, &rest.translations, 3)),
            rotation: Quat::from_slice(&value(&track.rotations, &rest.rotations, 4)),
            scale: Vec3::from_slice(&value(&track.scales, &rest.scales, 3)),
        };
        let to_model = Affine3A::from_mat4(Mat4::from_cols_slice(&character.to_model));
        world.push(usize::try_from(parent).map_or(to_model, |parent| world[parent]) * local.to_affine());
    }
    world
}

/// The lowest and highest point of the skin.
fn heights(watch: &Watch, character: &Character, frame: usize) -> [f32; 2] {
    let (file, played, names) =
        (mesh(watch, character), played(character, frame), &character.skeleton.as_ref().unwrap().joints);
    let twin = |joint: usize| names.iter().position(|name| name == file.skeleton.name(joint));
    let world: Vec<_> =
        (0..file.skeleton.len()).map(|joint| twin(joint).map_or(Affine3A::IDENTITY, |twin| played[twin])).collect();
    let points = file.meshes.iter().flat_map(|mesh| mesh.posed_positions(&world));
    points.fold([f32::MAX, f32::MIN], |[low, high], point| [low.min(point.y), high.max(point.y)])
}

#[test]
fn a_scene_plays_as_the_output_does_with_a_mesh_from_any_format() {
    let sandbox = Sandbox::samples();
    sandbox.edit("configs/exports/samples.toml", "*.glb", "walk.glb");
    sandbox.edit("configs/exports/samples.toml", "\"slim\", \"tall\", ", "");
    sandbox.run(&["convert", "assets/characters/stout.glb", "-o", "assets/stout.fbx"]).ok();
    let (watch, output) = (Watch::start(&sandbox), "out/stout/walk.glb");
    let shown = scene(&watch, PreviewSceneRequest { debug_shapes: true, ..of_job(output) }).unwrap();
    let (target, written) = (shown.target.as_ref().unwrap(), sandbox.scene(output));
    assert_eq!((&*shown.stack, &*shown.map, &*target.pose_name), ("grounded", "actor-to-stout", "t-pose"));
    assert_eq!(shown.frames as usize, crate::project::frames(&written));
    let names = &target.skeleton.as_ref().unwrap().joints;
    for (frame, &joint) in target.bones.iter().enumerate().map(|(n, joint)| (n % shown.frames as usize, joint)) {
        let expected = Vec3::from(crate::project::position(&written, &names[joint as usize], frame));
        assert!(expected.distance(played(target, frame)[joint as usize].translation.into()) < 1e-3);
    }
    assert_eq!(target.feet.iter().map(|&foot| &names[foot as usize]).collect::<Vec<_>>(), ["lFoot", "rFoot"]);
    assert!(shown.contacts.iter().any(|info| info.chain == "LeftLeg" && info.point == "heel"));
    assert!(shown.ops.iter().any(|cost| cost.op == "plant" && cost.seconds > 0.0));
    let body = shown.debug_shapes.iter().find(|shapes| shapes.kind == "body").unwrap();
    assert_eq!(floats(&body.values).chunks_exact(11).next_back().unwrap()[0], shown.frames as f32 - 1.0);

    let [sole, top] = heights(&watch, target, 10);
    assert!(sole.abs() < 0.02 && top > 1.0, "{sole} {top}");

    // A clip with no mesh, in another format, wears that of its rig.
    sandbox.run(&["convert", output, "-o", "assets/clips/bare.bvh"]).ok();
    let rule = sandbox.read("configs/exports/samples.toml").replace("walk.glb", "bare.bvh");
    let unsaved = [("configs/exports/samples.toml".into(), rule)].into();
    let bare = scene(&watch, PreviewSceneRequest { unsaved, ..of_job("out/stout/bare.glb") }).unwrap();
    let worn = heights(&watch, bare.source.as_ref().unwrap(), 10);
    assert!((worn[0] - sole).abs() < 0.02 && (worn[1] - top).abs() < 0.02, "{worn:?} {sole} {top}");

    let far = PreviewSceneRequest { lod: Some(2), ..of_job(output) };
    let far = scene(&watch, far).unwrap();
    assert!(!far.ops.is_empty() && far.ops.iter().all(|cost| cost.op != "plant") && far.debug_shapes.is_empty());
    assert_eq!(far.target.unwrap().mesh_version, target.mesh_version);

    let unsaved = sandbox.read("rigs/stout.toml").replace("characters/stout.glb", "stout.fbx");
    let from_fbx = PreviewSceneRequest { unsaved: [("rigs/stout.toml".into(), unsaved)].into(), ..of_job(output) };
    let from_fbx = scene(&watch, from_fbx).unwrap();
    let (expected, found) = (heights(&watch, target, 10), heights(&watch, from_fbx.target.as_ref().unwrap(), 10));
    assert!((0..2).all(|end| (expected[end] - found[end]).abs() < 0.005), "{expected:?} {found:?}");

    let hips = |request| {
        let shown = scene(&watch, request).unwrap();
        let target = shown.target.unwrap();
        played(&target, shown.frames as usize - 1)[target.pelvis.unwrap() as usize].translation.z
    };
    let stack = sandbox.read("configs/stacks/grounded.toml").replace("\"root\"", "\"root\"\nlock = \"rest\"");
    let locked =
        PreviewSceneRequest { unsaved: [("configs/stacks/grounded.toml".into(), stack)].into(), ..of_job(output) };
    assert!(hips(locked.clone()).abs() < 0.2 && hips(PreviewSceneRequest { ignore_root_lock: true, ..locked }) > 0.4);
}

#[test]
fn a_scene_takes_unsaved_text_other_files_and_built_in_motions() {
    let sandbox = studio();
    sandbox.write("characters/taller.bvh", super::studio::bvh("dwarf", 2.0, 0, 1));
    let watch = Watch::start(&sandbox);
    let stamps = sandbox.stamps("out");
    let with =
        |file: &str, text: String| PreviewSceneRequest { unsaved: [(file.into(), text)].into(), ..of_job(JOBS[0]) };
    let target = |request| scene(&watch, request).unwrap().target.unwrap();
    let (saved, raised) = (target(of_job(JOBS[0])), target(with("rigs/dwarf.toml", rig("dwarf", 300))));
    assert!(saved.mesh_version.is_empty() && saved.pose != raised.pose && saved.tracks != raised.tracks);
    let taller = target(PreviewSceneRequest { target_mesh: "characters/taller.bvh".into(), ..of_job(JOBS[0]) });
    assert!(played(&taller, 0)[0].translation.y > 3.0 * played(&saved, 0)[0].translation.y);

    let built_in = |name: &str, target: &str| {
        let motion = Some(Motion::BuiltIn(BuiltInMotion { name: name.into(), target: target.into() }));
        PreviewSceneRequest { motion, ..Default::default() }
    };
    for name in ["idle", "wave", "walk"] {
        let shown = scene(&watch, built_in(name, "giant")).unwrap();
        let target = shown.target.unwrap();
        assert!(shown.stack == "plain" && played(&target, 0) != played(&target, 20));
    }

    let failures = [
        (with("rigs/dwarf.toml", rig("dwarf", 5).replace("dwarfHips", "Hipz")), "Hipz"),
        (with("configs/stacks/plain.toml", "format = 1\n[[op]\n".into()), "]"),
        (with(RULE, rule("\"giant\"")), "no job makes"),
        (PreviewSceneRequest { stack: "plane".into(), ..of_job(JOBS[0]) }, "did you mean \"plain\""),
        (PreviewSceneRequest { profile: Some("far".into()), ..of_job(JOBS[0]) }, "no profile"),
        (PreviewSceneRequest { target_mesh: "rigcast.toml".into(), ..of_job(JOBS[0]) }, ""),
        (built_in("walk", "actor"), "has no asset"),
    ];
    for (request, says) in failures {
        let shown = scene(&watch, request).unwrap();
        assert!(shown.failed && shown.target.is_none() && shown.diagnostics[0].message.contains(says), "{shown:?}");
    }
    let refusals = [
        (of_job("out/none.glb"), Code::NotFound),
        (built_in("dance", "giant"), Code::NotFound),
        (built_in("walk", "nobody"), Code::NotFound),
        (PreviewSceneRequest::default(), Code::InvalidArgument),
        (with("clips/nod.bvh", String::new()), Code::InvalidArgument),
        (PreviewSceneRequest { source_mesh: "../beside.glb".into(), ..of_job(JOBS[0]) }, Code::PermissionDenied),
    ];
    for (request, code) in refusals {
        assert_eq!(scene(&watch, request).unwrap_err().code(), code);
    }
    assert_eq!(call(watch.client().fetch_mesh(FetchMeshRequest::default())).unwrap_err().code(), Code::NotFound);
    assert!(sandbox.rewritten_since("out", &stamps).is_empty());
}
