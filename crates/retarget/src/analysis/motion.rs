//! A source clip in model space, laid out in blocks of frames for vector maths.

use glam::{Quat, Vec3};
use rigcast_anim::{Clip, Transform};

use super::sampler::Sampler;
use crate::figure::Figure;
use crate::geometry::{level, turn_angle};
use crate::lanes::{Real, Vector, WIDE, unpack};
use crate::pose::{Local, SourcePose};
use crate::rig::tree::Tree;

/// The last block repeats the last frame to fill its lanes.
pub struct Motion {
    pub frames: usize,
    pub blocks: Vec<SourcePose<WIDE>>,
}

impl Motion {
    pub fn sample(tree: &Tree, clip: &Clip, times: &[f64]) -> Self {
        let (mut sampler, scaled) =
            (Sampler::new(clip, times), clip.joints.iter().any(|tracks| tracks.scale.is_some()));
        Self::from_locals(tree, times.len(), scaled, |block, locals| sampler.sample(tree, block, locals))
    }

    /// `fill` is given each block in order, and the local transforms that it left last time: at first, the rest pose.
    pub fn from_locals(
        tree: &Tree,
        frames: usize,
        scaled: bool,
        mut fill: impl FnMut(usize, &mut [Local<WIDE>]),
    ) -> Self {
        let at_rest = |rest: &Transform| Local {
            translation: rest.translation.into(),
            rotation: rest.rotation.into(),
            scale: None,
        };
        let (mut sizes, mut locals): (_, Vec<_>) =
            (vec![Real::ONE; tree.rest.len()], tree.locals.iter().map(at_rest).collect());
        let block = |block: usize| {
            let mut pose = SourcePose::new(tree, scaled);
            fill(block, &mut locals);
            pose.set(tree, &mut sizes, &locals);
            pose
        };
        Self { frames, blocks: (0..frames.div_ceil(WIDE)).map(block).collect() }
    }

    pub fn joint(&self, frame: usize, joint: usize) -> (Quat, Vec3) {
        self.blocks[frame / WIDE].joint(joint, frame % WIDE)
    }

    pub fn at(&self, frame: usize, joint: usize) -> Vec3 {
        self.blocks[frame / WIDE].at[joint].lane(frame % WIDE)
    }

    /// The path of a point that a joint carries, given as an offset from it at rest.
    pub fn path(&self, joint: usize, offset: Vec3) -> Vec<Vec3> {
        unpack(self.frames, self.blocks.iter().map(|pose| pose.at[joint] + pose.turn[joint].rotate(offset)))
    }

    /// The first frame and joint too far out for the arithmetic that follows.
    pub fn first_wild_sample(&self) -> Option<(usize, usize)> {
        self.blocks.iter().enumerate().find_map(|(block, pose)| {
            // A sum of squares is out of bounds if any one is, and far quicker to test.
            let total = pose.at.iter().fold(Real::ZERO, |sum, at| sum + at.dot(*at));
            let wild = |square: &f32| square.is_nan() || *square > 1e14;
            total.0.iter().position(wild)?;
            let wild_lane = |at: &Vector<WIDE>| at.dot(*at).0.iter().position(wild);
            pose.at.iter().enumerate().find_map(|(joint, at)| Some((block * WIDE + wild_lane(at)?, joint)))
        })
    }

    /// The pelvis's travel over the floor, from the first frame to the last.
    pub fn travel(&self, figure: &Figure) -> Vec3 {
        level(self.at(self.frames - 1, figure.rig.pelvis) - self.at(0, figure.rig.pelvis))
    }

    pub fn loops(&self, figure: &Figure) -> bool {
        let (last, travel) = (self.frames - 1, self.travel(figure));
        let closes = |&joint: &usize| {
            let ((first_turn, first_at), (last_turn, last_at)) = (self.joint(0, joint), self.joint(last, joint));
            turn_angle(first_turn.inverse() * last_turn) < 0.03
                && (last_at - travel).distance(first_at) < 0.005 * figure.leg
        };
        last > 1 && figure.rig.chains.iter().flat_map(|chain| &chain.joints).chain([&figure.rig.pelvis]).all(closes)
    }
}
