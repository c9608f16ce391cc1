//! A source clip in model space, laid out in blocks of frames for vector maths.

use glam::{Quat, Vec3};
use rigcast_anim::Clip;

use crate::figure::Figure;
use crate::geometry::{level, turn_angle};
use crate::lanes::{Real, Turn, Vector, WIDE};
use crate::pose::{Local, SourcePose};
use crate::rig::tree::Tree;

/// The last block repeats the last frame to fill its lanes.
pub struct Motion {
    pub frames: usize,
    pub blocks: Vec<SourcePose<WIDE>>,
}

impl Motion {
    pub fn sample(tree: &Tree, clip: &Clip, times: &[f64]) -> Self {
        let mut padded = times.to_vec();
        padded.resize(times.len().next_multiple_of(WIDE), times.last().copied().unwrap_or(0.0));
        let mut samplers: Vec<_> = clip
            .joints
            .iter()
            .map(|tracks| {
                let translations = tracks.translation.as_ref().map(|track| track.sample_rising(&padded));
                let rotations = tracks.rotation.as_ref().map(|track| track.sample_rising(&padded));
                (translations, rotations, tracks.scale.as_ref().map(|track| track.sample_rising(&padded)))
            })
            .collect();
        let scaled = clip.joints.iter().any(|tracks| tracks.scale.is_some());
        Self::from_locals(tree, times.len(), scaled, |_, joint| {
            let (rest, (translations, rotations, scales)) = (tree.locals[joint], &mut samplers[joint]);
            Local {
                translation: translations.as_mut().map_or(rest.translation.into(), gather_vectors),
                rotation: rotations.as_mut().map_or(rest.rotation.into(), gather_turns),
                scale: scales.as_mut().map(gather_vectors),
            }
        })
    }

    /// `local_of` is asked for each block, and each joint in it, in order.
    pub fn from_locals(
        tree: &Tree,
        frames: usize,
        scaled: bool,
        mut local_of: impl FnMut(usize, usize) -> Local<WIDE>,
    ) -> Self {
        let mut sizes = vec![Real::ONE; tree.rest.len()];
        let block = |block: usize| {
            let mut pose = SourcePose::new(tree, scaled);
            pose.set(tree, &mut sizes, |joint| local_of(block, joint));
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
        let points = self.blocks.iter().map(|pose| pose.at[joint] + pose.turn[joint].rotate(offset));
        points.flat_map(|points| (0..WIDE).map(move |lane| points.lane(lane))).take(self.frames).collect()
    }

    /// The first frame and joint too far out for the arithmetic that follows.
    pub fn first_wild_sample(&self) -> Option<(usize, usize)> {
        self.blocks.iter().enumerate().find_map(|(block, pose)| {
            let wild_lane =
                |at: &Vector<WIDE>| at.dot(*at).0.iter().position(|square| square.is_nan() || *square > 1e14);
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

fn gather_vectors(values: &mut impl Iterator<Item = Vec3>) -> Vector<WIDE> {
    let mut lanes = Vector::ZERO;
    (0..WIDE).zip(values).for_each(|(lane, value)| lanes.set_lane(lane, value));
    lanes
}

fn gather_turns(values: &mut impl Iterator<Item = Quat>) -> Turn<WIDE> {
    let mut lanes = Turn::NONE;
    (0..WIDE).zip(values).for_each(|(lane, value)| lanes.set_lane(lane, value));
    lanes
}
