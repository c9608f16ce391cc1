//! The samples are what they claim to be, and the committed files are the generator's.

use std::collections::HashMap;
use std::path::Path;

use glam::Vec3;
use rigcast_anim::{Clip, Scene};
use rigcast_samples::{CLIPS, Mannequin, Motion};

/// The vertices that a joint with one of these names moves most, at a frame.
fn skin(scene: &Scene, clip: &Clip, frame: usize, joints: &[&str]) -> Vec<Vec3> {
    let world = scene.skeleton.world(&clip.pose_at(&scene.skeleton, frame as f64 / clip.fps));
    let mut points = Vec::new();
    for mesh in &scene.meshes {
        let owned = |vertex: &usize| joints.contains(&scene.skeleton.name(mesh.joints_of(*vertex).next().unwrap().0));
        let posed = mesh.posed_positions(&world);
        points.extend((0..posed.len()).filter(owned).map(|vertex| posed[vertex]));
    }
    points
}

#[test]
fn the_committed_assets_are_the_generators_and_small() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let files = rigcast_samples::files().unwrap();
    for (file, bytes) in &files {
        let committed = std::fs::read(root.join(file)).unwrap();
        assert!(committed == *bytes, "{file} is out of date: run `just generate`");
    }
    assert!(files.iter().map(|(_, bytes)| bytes.len()).sum::<usize>() < 2_000_000);
}

#[test]
fn surfaces_are_closed_and_face_outwards() {
    for (name, who) in Mannequin::CHARACTERS {
        let (mut edges, mut volume) = (HashMap::new(), 0.0);
        for mesh in who.character().meshes {
            assert!(
                !mesh.weights.is_empty()
                    && mesh.weights.iter().all(|weights| (weights.iter().sum::<f32>() - 1.0).abs() < 1e-5)
            );
            for triangle in &mesh.triangles {
                let corners = triangle.map(|vertex| mesh.positions[vertex as usize]);
                volume += corners[0].dot(corners[1].cross(corners[2])) / 6.0;
                let [a, b, c] = corners.map(|corner| corner.to_array().map(f32::to_bits));
                for (from, to) in [(a, b), (b, c), (c, a)] {
                    *edges.entry((from.min(to), from.max(to))).or_insert(0) += if from < to { 1 } else { -1 };
                }
            }
        }
        assert!(edges.values().all(|&balance| balance == 0), "{name} has a hole");
        assert!((0.05..0.16).contains(&volume), "{name} holds {volume} cubic metres");
    }
}

#[test]
fn every_motion_ends_as_it_began() {
    for motion in CLIPS.into_iter().chain([Motion::LongStride, Motion::DeepCrouch, Motion::WideReach]) {
        let scene = Mannequin::ACTOR.performing(motion);
        let clip = &scene.clips[0];
        let [first, last] = [0.0, clip.duration].map(|time| clip.pose_at(&scene.skeleton, time));
        assert!(first.iter().zip(&last).all(|(a, b)| a.rotation.dot(b.rotation).abs() > 0.999_99), "{motion:?}");
    }
}

#[test]
fn a_walking_sole_neither_slides_nor_sinks() {
    let scene = Mannequin::ACTOR.character();
    for motion in [Motion::Walk, Motion::Carry, Motion::LongStride] {
        let clip = Mannequin::ACTOR.clip(motion);
        let soles: Vec<_> =
            (0..=motion.last_frame()).map(|f| skin(&scene, &clip, f, &["LeftFoot", "LeftToes"])).collect();
        let mut planted = 0;
        for (frame, pair) in soles.windows(2).enumerate() {
            let lowest = pair[0].iter().map(|point| point.y).fold(f32::MAX, f32::min);
            assert!(lowest > -0.001, "{motion:?} is {lowest} under the floor at frame {frame}");
            let touching = pair[0].iter().zip(&pair[1]).filter(|(a, b)| a.y.max(b.y) < 0.001);
            if let Some(slide) = touching.map(|(a, b)| a.distance(*b)).reduce(f32::min) {
                assert!(slide < 0.001, "{motion:?} slides {slide} at frame {frame}");
                planted += 1;
            }
        }
        assert!(planted * 2 > motion.last_frame(), "{motion:?} has a foot down on {planted} frames");
        assert!(soles[motion.last_frame()][0].z - soles[0][0].z > 2.0);
    }
}

#[test]
fn palms_meet_in_the_clap_without_crossing() {
    let (scene, clip) = (Mannequin::ACTOR.character(), Mannequin::ACTOR.clip(Motion::Clap));
    let inmost = |frame| skin(&scene, &clip, frame, &["LeftHand"]).iter().map(|point| point.x).fold(f32::MAX, f32::min);
    assert!([24, 36, 48, 60].iter().all(|&frame| inmost(frame).abs() < 0.002), "{}", inmost(24));
    assert!(inmost(30) > 0.08);
}
