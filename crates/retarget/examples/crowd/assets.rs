//! Stands in for a game's own assets. A game reads the files that `rigcast setup` wrote and plays its own clips, so it
//! needs none of the internal crates used here.

use std::error::Error;

use glam::Vec3;
use rigcast_anim::{Clip, Skeleton};
use rigcast_puppet::Motion;
use rigcast_retarget::JointPose;
use rigcast_retarget::setup::export_setup;
use rigcast_rig::{Character, MapSpec};
use rigcast_samples::Mannequin;

/// Its place among the source's joints.
pub const HIPS: usize = 0;

/// The set-up file for the sample actor and a body.
pub fn setup(body: Mannequin, stack: &str) -> Result<Vec<u8>, Box<dyn Error>> {
    let bind = |body: Mannequin| -> Result<Character, Box<dyn Error>> {
        let (scene, rig) = (body.character(), toml::from_str(&body.rig_toml())?);
        Ok(Character::bind(&rig, &scene.skeleton, &scene.meshes).into_result().map_err(|all| format!("{all:?}"))?)
    };
    let setup =
        export_setup(&bind(Mannequin::ACTOR)?, None, &bind(body)?, &MapSpec::default(), &toml::from_str(stack)?);
    Ok(setup.into_result().map_err(|all| format!("{all:?}"))?)
}

/// One of the actor's clips, played in place.
pub struct LoopingClip {
    skeleton: Skeleton,
    clip: Clip,
    /// Metres a second, forward.
    pub speed: f32,
}

impl LoopingClip {
    pub fn new(motion: Motion) -> Self {
        let (skeleton, clip) = (Mannequin::ACTOR.character().skeleton, Mannequin::ACTOR.clip(motion));
        let ahead = |time: f64| clip.pose_at(&skeleton, time)[HIPS].translation.z;
        Self { speed: (ahead(clip.duration) - ahead(0.0)) / clip.duration as f32, skeleton, clip }
    }

    pub fn sample(&self, seconds: f32, pose: &mut [JointPose]) {
        let time = f64::from(seconds) % self.clip.duration;
        for (index, (joint, tracks)) in self.skeleton.joints().iter().zip(&self.clip.joints).enumerate() {
            let local = tracks.sample(joint.rest, time);
            let travel = if index == HIPS { Vec3::Z * self.speed * time as f32 } else { Vec3::ZERO };
            let translation = (local.translation - travel).into();
            pose[index] = JointPose { translation, rotation: local.rotation.into(), scale: local.scale.into() };
        }
    }
}
