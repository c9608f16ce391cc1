//! Damaged files must be read or refused, never a panic; what is read must be sound, and writable.
//!
//! `RIGCAST_MUTATIONS=100000` makes this a fuzzing run, and `RIGCAST_MUTATION_SEED` starts it elsewhere.

use fastrand::Rng;
use rigcast_anim::{Keyable, Track};
use rigcast_formats::{Asset, Format, ReadOptions, WriteOptions};
use serde_json::{Value, json};

use crate::support::*;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

fn damage_bytes(bytes: &mut Vec<u8>, rng: &mut Rng) {
    let at = rng.usize(..bytes.len());
    let end = (at + rng.usize(1..24)).min(bytes.len());
    match rng.u8(..8) {
        0 => bytes[at] = rng.u8(..),
        1 => bytes[at] ^= 1 << rng.u8(..8),
        2 => bytes[at..end.min(at + 4)].fill(0xff),
        3 if end < bytes.len() => drop(bytes.drain(at..end)),
        4 => drop(bytes.splice(at..at, bytes[at..end].to_vec())),
        _ => {
            // A number of the same length keeps a container's sizes right.
            if let Some(digit) = bytes[at..].iter_mut().find(|byte| byte.is_ascii_digit()) {
                *digit = *rng.choice(b"0123456789-e").unwrap();
            }
        }
    }
}

fn damage_json(value: &mut Value, rng: &mut Rng, depth: usize) {
    let mut children: Vec<&mut Value> = match value {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(items) => items.values_mut().collect(),
        _ => Vec::new(),
    };
    if !children.is_empty() && (depth == 0 || rng.u8(..8) > 0) {
        return damage_json(children.swap_remove(rng.usize(..children.len())), rng, depth + 1);
    }
    let odd = [
        json!(null),
        json!([]),
        json!({}),
        json!("x"),
        json!(-1),
        json!(1e38),
        json!(u64::MAX),
        json!(1 << 20),
        json!(true),
    ];
    *value = if rng.bool() { json!(rng.u8(..12)) } else { odd[rng.usize(..odd.len())].clone() };
}

fn check_track<T: Keyable>(track: &Track<T>) {
    assert!(track.times[0] >= 0.0 && track.times.is_sorted_by(|a, b| a < b));
    track.key(track.times.len() - 1);
}

fn exercise(asset: &Asset, rng: &mut Rng) {
    let scene = &asset.scene;
    for clip in &scene.clips {
        clip.curves.iter().for_each(|curve| check_track(&curve.track));
        for tracks in &clip.joints {
            tracks.translation.iter().chain(&tracks.scale).for_each(check_track);
            tracks.rotation.iter().for_each(check_track);
        }
    }
    for mesh in &scene.meshes {
        let points = mesh.posed_positions(&world_at(scene, 0.3));
        assert!(mesh.triangles.as_flattened().iter().all(|&corner| (corner as usize) < points.len()));
    }
    if scene.clips.iter().all(|clip| clip.timeline().frames < 1_000) {
        let rooted = (rng.bool() && !scene.skeleton.is_empty())
            .then(|| asset.with_root(rng.usize(..scene.skeleton.len()), "root", Default::default()));
        let (target, options) =
            (rooted.as_ref().unwrap_or(asset), WriteOptions { mesh: rng.bool(), ..WriteOptions::default() });
        drop(rigcast_formats::write(rng.choice(Format::ALL).unwrap(), target, &target.scene.clips, &options));
    }
}

fn mutate(name: &str, original: &[u8], cases: u64) {
    let (json, mut accepted) = (serde_json::from_slice::<Value>(original).ok(), 0);
    let (first, cases) = (setting("RIGCAST_MUTATION_SEED", 0), setting("RIGCAST_MUTATIONS", 200) * cases / 200);
    for seed in first..first + cases {
        let (mut rng, mut bytes, mut json) = (Rng::with_seed(seed), original.to_vec(), json.clone());
        for _ in 0..rng.u8(1..4) {
            match &mut json {
                Some(json) => damage_json(json, &mut rng, 0),
                None => damage_bytes(&mut bytes, &mut rng),
            }
        }
        let bytes = json.map_or(bytes, |json| json.to_string().into_bytes());
        let outcome = std::panic::catch_unwind(move || {
            read_with(name, bytes, &ReadOptions::default()).map(|asset| exercise(&asset, &mut rng)).is_ok()
        });
        accepted += u64::from(outcome.unwrap_or_else(|_| panic!("{name} with seed {seed}")));
    }
    assert!(0 < accepted && accepted < cases, "{name}: {accepted} of {cases} were read");
}

#[test]
fn damaged_bvh() {
    mutate("a.bvh", crate::bvh::WALK.as_bytes(), 1_000);
}

#[test]
fn damaged_gltf() {
    mutate("a.glb", &write(Format::Glb, &arm(), true).bytes, 200);
    mutate("a.gltf", &write(Format::Gltf, &arm(), true).bytes, 400);
    mutate("vrm.gltf", &write(Format::Gltf, &crate::vrm::playing(), true).bytes, 200);
    mutate("a.vrma", &write(Format::Vrma, &crate::vrm::playing(), true).bytes, 100);
}

#[test]
fn damaged_fbx() {
    mutate("a.fbx", &write(Format::Fbx, &arm(), true).bytes, 200);
    mutate("ascii.fbx", crate::fbx::spinning().text().as_bytes(), 200);
}

#[test]
fn damaged_usd() {
    mutate("a.usda", crate::usd::waving().as_bytes(), 100);
    mutate("mesh.usda", &write(Format::Usda, &arm(), true).bytes, 40);
}

#[test]
#[ignore = "needs RIGCAST_CORPUS"]
fn damaged_crate() {
    let corpus = corpus();
    mutate("a.usdc", &std::fs::read(corpus.join("formats/rigged_figure.usdc")).unwrap(), 40);
}
