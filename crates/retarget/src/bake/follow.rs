//! Keeps a joint that `follows` another on it between frames too.
//!
//! A player moves such a joint in a straight line from key to key, while the limb that it follows
//! swings through an arc. So it gets extra keys wherever the two would part.

use glam::{Affine3A, Vec3};
use rigcast_anim::{JointTracks, Track};
use rigcast_rig::{JointId, Rig};

/// In lengths of the bone that it hangs from.
const TOLERANCE: f32 = 4e-4;
const MAX_HALVINGS: usize = 4;

struct KeyRefiner<'a> {
    rig: &'a Rig,
    joints: &'a [JointTracks],
    joint: JointId,
    /// In the space of the joint's parent in the file.
    tolerance: f32,
    keys: Vec<(f64, Vec3)>,
}

impl KeyRefiner<'_> {
    fn world(&self, joint: JointId, time: f64) -> Affine3A {
        let skeleton = &self.rig.skeleton;
        let local = |joint: usize| self.joints[joint].sample(skeleton.joints()[joint].rest, time).to_affine();
        let above = (joint.index() < skeleton.len()).then(|| skeleton.ancestors_and_self(joint.index()));
        above.into_iter().flatten().fold(Affine3A::IDENTITY, |below, joint| local(joint) * below)
    }

    /// From the space of the joint that it follows to that of its parent in the file.
    fn leader_to_parent(&self, time: f64) -> Affine3A {
        let tree = &self.rig.tree;
        self.world(tree.file_parent[self.joint], time).inverse() * self.world(tree.parent[self.joint], time)
    }

    /// Adds the keys after the last one up to `end`. `offset` is where it hangs from its leader.
    fn refine(&mut self, end: (f64, Vec3), offset: &dyn Fn(f64) -> Vec3, depth: usize) {
        let start = self.keys[self.keys.len() - 1];
        let time = 0.5 * (start.0 + end.0);
        let wanted = self.leader_to_parent(time).transform_point3(offset(time));
        if depth < MAX_HALVINGS && wanted.distance(start.1.midpoint(end.1)) > self.tolerance {
            self.refine((time, wanted), offset, depth + 1);
            self.refine(end, offset, depth + 1);
        } else {
            self.keys.push(end);
        }
    }
}

pub fn add_keys(rig: &Rig, joints: &mut [JointTracks]) {
    let tree = &rig.tree;
    // Only the end of a long bone that swings parts visibly from its leader.
    let swings = |joint: &JointId| rig.chains.iter().any(|chain| chain.goal && chain.joints[1..].contains(joint));
    for joint in
        tree.order().iter().copied().filter(|&joint| tree.parent[joint] != tree.file_parent[joint]).filter(swings)
    {
        let Some(track) = &joints[joint.index()].translation else { continue };
        let tolerance = TOLERANCE * tree.rest_offset[joint].length() * tree.to_local_translation(joint).1.abs();
        let keys: Vec<(f64, Vec3)> = track.times.iter().copied().zip(track.values.iter().copied()).collect();
        let mut refiner = KeyRefiner { rig, joints, joint, tolerance, keys: vec![keys[0]] };
        let offsets: Vec<Vec3> = keys
            .iter()
            .map(|&(time, position)| refiner.leader_to_parent(time).inverse().transform_point3(position))
            .collect();
        for (step, offsets) in keys.windows(2).zip(offsets.windows(2)) {
            let offset = |time: f64| offsets[0].lerp(offsets[1], ((time - step[0].0) / (step[1].0 - step[0].0)) as f32);
            refiner.refine(step[1], &offset, 0);
        }
        let (times, values): (Vec<f64>, Vec<Vec3>) = refiner.keys.into_iter().unzip();
        joints[joint.index()].translation = Some(Track::linear(times.into(), values));
    }
}
