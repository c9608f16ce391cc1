//! Retargets a stream's frames as they come.

use rigcast_anim::Transform;
use rigcast_retarget::{Error, Instance, JointPose, Retargeter};

use crate::{Frame, Performer};

pub struct Player {
    pub performer: Performer,
    instance: Instance,
    source: Vec<JointPose>,
    target: Vec<JointPose>,
    last_time: Option<f64>,
}

impl Player {
    /// The retargeter's source is the performer's skeleton.
    pub fn new(performer: Performer, retargeter: &Retargeter, profile: Option<&str>) -> Result<Self, Error> {
        let (mut instance, target) =
            (retargeter.instance(), retargeter.target_joints().map(|joint| joint.rest).collect());
        instance.set_profile(profile)?;
        Ok(Self { performer, instance, source: Vec::new(), target, last_time: None })
    }

    /// The target's local transforms, in its own axes and unit.
    pub fn play(&mut self, frame: &Frame) -> Result<Vec<Transform>, Error> {
        self.source.clear();
        self.source.extend(self.performer.pose(frame).map(|local| JointPose {
            translation: local.translation.into(),
            rotation: local.rotation.into(),
            scale: local.scale.into(),
        }));
        let seconds = self.last_time.replace(frame.time).map_or(0.0, |last| frame.time - last);
        self.instance.retarget(&self.source, seconds as f32, &mut self.target)?;
        let local = |pose: &JointPose| Transform {
            translation: pose.translation.into(),
            rotation: glam::Quat::from_array(pose.rotation),
            scale: pose.scale.into(),
        };
        Ok(self.target.iter().map(local).collect())
    }
}
