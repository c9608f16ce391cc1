//! A game's frame loop: blend two clips once, then retarget the result onto several characters, each at the level of
//! detail that its distance from the camera earns.
//!
//!     cargo run -p rigcast-retarget --example crowd

mod assets;

use std::error::Error;

use glam::{Affine3A, Quat, Vec3};
use rigcast_puppet::Motion;
use rigcast_retarget::{Instance, JointPose, Retargeter};
use rigcast_samples::Mannequin;

use assets::LoopingClip;

const FRAME: f32 = 1.0 / 60.0;

/// IK stops after LOD 0, and the whole stack after LOD 1.
const STACK: &str = r#"
[[op]]
type = "stack"
max_lod = 1
op = [
  { type = "pelvis" },
  { type = "fk" },
  { type = "stack", name = "ik", max_lod = 0, op = [{ type = "plant" }, { type = "solve" }, { type = "twist" }] },
  { type = "root" },
  { type = "pin" },
]
"#;

fn lod_at(metres: f32) -> u32 {
    match metres {
        ..10.0 => 0,
        ..25.0 => 1,
        _ => 2,
    }
}

struct Character {
    name: &'static str,
    retargeter: Retargeter,
    instance: Instance,
    pose: Vec<JointPose>,
    metres_away: f32,
}

impl Character {
    fn load(name: &'static str, setup: &[u8], metres_away: f32) -> Result<Self, rigcast_retarget::Error> {
        let retargeter = Retargeter::from_setup(setup)?;
        let pose = retargeter.target_joints().map(|joint| joint.rest).collect();
        Ok(Self { name, instance: retargeter.instance(), retargeter, pose, metres_away })
    }

    /// Stands in for skinning and drawing.
    fn describe(&self) -> String {
        let mut world: Vec<Affine3A> = Vec::new();
        let mut ankle = Vec3::ZERO;
        for (joint, local) in self.retargeter.target_joints().zip(&self.pose) {
            let rotation = Quat::from_array(local.rotation);
            let local =
                Affine3A::from_scale_rotation_translation(local.scale.into(), rotation, local.translation.into());
            world.push(joint.parent.map_or(local, |parent| world[parent] * local));
            if ["mixamorig:LeftFoot", "foot_l", "lFoot"].contains(&joint.name) {
                ankle = world[world.len() - 1].translation.into();
            }
        }
        let detail = ["FK and IK", "FK alone", "at rest"][lod_at(self.metres_away) as usize];
        format!("{:5} {:2.0} m away, {detail:9}  left ankle {ankle:.3}", self.name, self.metres_away)
    }
}

fn blend(pose: &mut [JointPose], other: &[JointPose], share: f32) {
    for (joint, other) in pose.iter_mut().zip(other) {
        joint.translation = Vec3::from(joint.translation).lerp(other.translation.into(), share).into();
        joint.rotation = Quat::from_array(joint.rotation).lerp(Quat::from_array(other.rotation), share).into();
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut crowd = Vec::new();
    for ((name, body), metres_away) in Mannequin::CHARACTERS.into_iter().zip([2.0, 9.0, 16.0]) {
        crowd.push(Character::load(name, &assets::setup(body, STACK)?, metres_away)?);
    }
    let (idle, walk) = (LoopingClip::new(Motion::Idle), LoopingClip::new(Motion::Walk));
    let mut source: Vec<JointPose> = crowd[0].retargeter.source_joints().map(|joint| joint.rest).collect();
    let (mut walking, mut travelled) = (source.clone(), 0.0);

    for frame in 0..=300 {
        let seconds = frame as f32 * FRAME;
        let share = (seconds - 1.0).clamp(0.0, 1.0);
        idle.sample(seconds, &mut source);
        walk.sample(seconds, &mut walking);
        blend(&mut source, &walking, share);
        // Feet are planted against the space of the poses, so the travel goes in the pose.
        travelled += walk.speed * share * FRAME;
        source[assets::HIPS].translation[2] += travelled;

        for character in &mut crowd {
            character.metres_away += 3.0 * FRAME;
            character.instance.set_lod(lod_at(character.metres_away));
            character.instance.retarget(&source, FRAME, &mut character.pose)?;
        }
        if frame % 60 == 0 {
            println!("{seconds:.0} s, {:.0}% walk", 100.0 * share);
            crowd.iter().for_each(|character| println!("  {}", character.describe()));
        }
    }
    Ok(())
}
