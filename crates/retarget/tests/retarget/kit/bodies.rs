//! The mannequins, and stick figures small enough to work out by hand.

use std::sync::LazyLock;

use glam::{Affine3A, Vec3};
use rigcast_anim::JointKind;
use rigcast_puppet::{Motion, skeleton_of};
use rigcast_samples::Mannequin;

use super::Actor;

/// T-posed, with no skin and no joint rotated.
pub static ACTOR: LazyLock<Actor> = LazyLock::new(|| skinned(Mannequin::ACTOR).without_skin());
/// The actor's build, in centimetres under a scaled armature.
pub static SLIM: LazyLock<Actor> = LazyLock::new(|| skinned(Mannequin::SLIM));
/// A-posed, with a root, IK joints, five spine joints, and twist joints beside its limbs.
pub static TALL: LazyLock<Actor> = LazyLock::new(|| skinned(Mannequin::TALL));
/// A-posed, with short legs, big feet, and twist joints inside its limbs.
pub static STOUT: LazyLock<Actor> = LazyLock::new(|| skinned(Mannequin::STOUT));
pub static WALK: LazyLock<Actor> = LazyLock::new(|| acting(Motion::Walk));

pub fn characters() -> [&'static Actor; 3] {
    [&SLIM, &TALL, &STOUT]
}

pub fn skinned(who: Mannequin) -> Actor {
    let scene = who.character();
    Actor::new(scene.skeleton, scene.meshes, toml::from_str(&who.rig_toml()).unwrap())
}

pub fn acting(motion: Motion) -> Actor {
    ACTOR.playing(Mannequin::ACTOR.clip(motion))
}

/// Each joint's name, its parent's, and its offset from that.
pub fn stick_figure(joints: &[(impl AsRef<str>, impl AsRef<str>, Vec3)], rig: &str) -> Actor {
    let (mut nodes, mut world) = (Vec::new(), Vec::<Affine3A>::new());
    for (name, parent, offset) in joints {
        let parent = joints.iter().position(|(known, ..)| known.as_ref() == parent.as_ref());
        world.push(parent.map_or(Affine3A::IDENTITY, |parent| world[parent]) * Affine3A::from_translation(*offset));
        nodes.push((name.as_ref().to_owned(), parent, JointKind::Bone));
    }
    Actor::new(skeleton_of(nodes.into_iter(), &world), Vec::new(), toml::from_str(rig).unwrap())
}

/// `base` at the origin, and from there the chain `Links`, with joints `j0`, `j1`… along +X. `keys` are the chain's
/// further keys.
pub fn links(lengths: &[f32], keys: &str) -> Actor {
    figure_of_links(lengths, lengths.len(), keys)
}

/// As [`links`], with the last joint a tip beyond the chain's end.
pub fn tail(lengths: &[f32]) -> Actor {
    figure_of_links(lengths, lengths.len() - 1, "")
}

fn figure_of_links(lengths: &[f32], end: usize, keys: &str) -> Actor {
    let mut joints = vec![("base".to_owned(), String::new(), Vec3::ZERO), ("j0".into(), "base".into(), Vec3::ZERO)];
    joints.extend(lengths.iter().enumerate().map(|(n, &l)| (format!("j{}", n + 1), format!("j{n}"), Vec3::X * l)));
    stick_figure(&joints, &format!("pelvis = 'base'\nchains.Links = {{ from = 'j0', to = 'j{end}', {keys} }}"))
}

/// Bends each of a figure's links about +Z by so many degrees from the one before.
pub fn bent(figure: &Actor, degrees: &[f32]) -> Actor {
    figure.posed(|pose| degrees.iter().enumerate().for_each(|(n, &by)| pose.turn(&format!("j{n}"), super::about_z(by))))
}

/// The walk on a treadmill.
pub fn walk_in_place() -> Actor {
    WALK.edited(|frame, pose| pose.shift("hips", -WALK.travel("hips") * frame as f32 / WALK.last() as f32))
}

pub fn noisy_walk(seed: u64) -> Actor {
    shaken(&WALK, seed)
}

/// As capture gives it: about or along each axis, the hips shake by up to 2 mm and each leg joint by 0.3°.
pub fn shaken(source: &Actor, seed: u64) -> Actor {
    let mut random = fastrand::Rng::with_seed(seed);
    source.edited(|_, pose| {
        pose.shift("hips", super::random_vector(&mut random) * 0.002);
        for joint in ["leftUpperLeg", "leftLowerLeg", "leftFoot", "rightUpperLeg", "rightLowerLeg", "rightFoot"] {
            pose.turn(joint, glam::Quat::from_scaled_axis(super::random_vector(&mut random) * 0.3_f32.to_radians()));
        }
    })
}

/// Stands, is in the air from frame 20 to 38, and lands at a height.
pub fn jump(landing: f32) -> Actor {
    acting(Motion::Idle).animated(70, |frame, pose| {
        let share = ((frame as f32 - 20.0) / 18.0).clamp(0.0, 1.0);
        pose.shift("hips", glam::vec3(0.0, 1.6 * share * (1.0 - share) + landing * share, 0.6 * share));
    })
}
