//! A source clip in model space, laid out in blocks of frames for vector maths.

use glam::{Quat, Vec3};
use index_vec::index_vec;
use rigcast_anim::{Clip, Keyable, Track, Transform};
use rigcast_math::geometry::{facing, horizontal, rotation_angle, unwrapped_headings};
use rigcast_math::simd::{LANES, SimdFloat, SimdVec3, unpack_blocks};
use rigcast_rig::{ByJoint, CalibratedRig, FrameId, JointId, JointSlice, JointTree, LocalTransform, SourcePose};

use super::sampler::Sampler;

/// Radians within which each joint's last frame must match its first for a clip to loop.
const LOOP_ANGLE: f32 = 0.03;
/// The same for positions, in leg lengths.
const LOOP_DISTANCE: f32 = 0.005;

/// What a clip changes of a joint from its rest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Keyed {
    pub rotation: bool,
    /// Its offset from its parent, by a translation or by a scale above it.
    pub offset: bool,
    pub scale: bool,
}

impl Keyed {
    pub const ALL: Self = Self { rotation: true, offset: true, scale: true };
    pub const NONE: Self = Self { rotation: false, offset: false, scale: false };

    fn of_clip(tree: &JointTree, clip: &Clip) -> ByJoint<Self> {
        fn leaves<T: Keyable>(track: &Option<Track<T>>, is_at_rest: impl Fn(T) -> bool) -> bool {
            track.iter().any(|track| !track.values.iter().all(|&value| is_at_rest(value)))
        }
        let (mut keyed, mut is_scaled) = (index_vec![Self::NONE; tree.rest.len()], index_vec![false; tree.rest.len()]);
        for ((joint, rest), tracks) in tree.rest_locals.iter_enumerated().zip(&clip.joints) {
            let scale =
                leaves(&tracks.scale, |scale| scale.abs_diff_eq(rest.scale, 1e-4 * rest.scale.abs().max_element()));
            let tolerance = 1e-4 * rest.translation.length() + 1e-6 * tree.to_local_translation(joint).1.abs();
            let is_carried = is_scaled[tree.file_parent[joint]] || tree.parent[joint] != tree.file_parent[joint];
            is_scaled[joint] = scale || is_scaled[tree.file_parent[joint]];
            keyed[joint] = Self {
                rotation: leaves(&tracks.rotation, |rotation| {
                    (rest.rotation.inverse() * rotation).xyz().length_squared() < 1e-10
                }),
                offset: is_carried
                    || leaves(&tracks.translation, |translation| translation.abs_diff_eq(rest.translation, tolerance)),
                scale,
            };
        }
        keyed
    }
}

/// The last block repeats the last frame to fill its lanes.
pub struct Motion {
    pub frames: usize,
    pub blocks: Vec<SourcePose<LANES>>,
    pub keyed: ByJoint<Keyed>,
}

impl Motion {
    pub fn sample(tree: &JointTree, clip: &Clip, times: &[f64]) -> Self {
        let (mut sampler, scaled) =
            (Sampler::new(clip, times), clip.joints.iter().any(|tracks| tracks.scale.is_some()));
        let motion = Self::from_locals(tree, times.len(), scaled, |block, locals| sampler.sample(tree, block, locals));
        Self { keyed: Keyed::of_clip(tree, clip), ..motion }
    }

    /// `fill` is given each block in order, and the local transforms that it left last time: at first, the rest pose.
    pub fn from_locals(
        tree: &JointTree,
        frames: usize,
        scaled: bool,
        mut fill: impl FnMut(usize, &mut JointSlice<LocalTransform<LANES>>),
    ) -> Self {
        let at_rest = |rest: &Transform| LocalTransform {
            translation: rest.translation.into(),
            rotation: rest.rotation.into(),
            scale: None,
        };
        let (mut sizes, mut locals): (_, ByJoint<_>) =
            (index_vec![SimdFloat::ONE; tree.rest.len()], tree.rest_locals.iter().map(at_rest).collect());
        let block = |block: usize| {
            let mut pose = SourcePose::new(tree, scaled);
            fill(block, &mut locals);
            pose.set(tree, &mut sizes, &locals);
            pose
        };
        Self {
            frames,
            blocks: (0..frames.div_ceil(LANES)).map(block).collect(),
            keyed: index_vec![Keyed::ALL; tree.rest.len()],
        }
    }

    pub fn frame_ids(&self) -> impl Iterator<Item = FrameId> + use<> {
        (0..self.frames).map(FrameId::new)
    }

    pub fn last_frame(&self) -> FrameId {
        FrameId::new(self.frames - 1)
    }

    pub fn joint(&self, frame: FrameId, joint: JointId) -> (Quat, Vec3) {
        self.blocks[frame.block()].joint(joint, frame.lane())
    }

    pub fn position(&self, frame: FrameId, joint: JointId) -> Vec3 {
        self.blocks[frame.block()].position[joint].lane(frame.lane())
    }

    pub fn set_joint(&mut self, frame: FrameId, joint: JointId, (rotation, position): (Quat, Vec3)) {
        let end = if frame == self.last_frame() { LANES } else { frame.lane() + 1 };
        for lane in frame.lane()..end {
            self.blocks[frame.block()].rotation[joint].set_lane(lane, rotation);
            self.blocks[frame.block()].position[joint].set_lane(lane, position);
        }
    }

    /// The way that the pelvis faces in each frame, in radians that go on past a half turn.
    pub fn headings(&self, calibrated: &CalibratedRig) -> Vec<f32> {
        let (pelvis, standing) = (calibrated.rig.pelvis, &calibrated.standing);
        let facing_at = |frame| facing(self.joint(frame, pelvis).0 * standing.rotation[pelvis].inverse());
        unwrapped_headings(self.frame_ids().map(facing_at))
    }

    /// Whether a joint neither moves nor turns.
    pub fn is_idle(&self, joint: JointId, leg_length: f32) -> bool {
        let path = self.path(joint, Vec3::Z * leg_length);
        path.iter().all(|position| position.distance(path[0]) < 1e-3 * leg_length)
    }

    /// The path of a point that a joint carries, given as an offset from it at rest.
    pub fn path(&self, joint: JointId, offset: Vec3) -> Vec<Vec3> {
        unpack_blocks(
            self.frames,
            self.blocks.iter().map(|pose| pose.position[joint] + pose.rotation[joint].rotate(offset)),
        )
    }

    /// The first frame and joint too far out for the arithmetic that follows.
    pub fn first_out_of_range(&self) -> Option<(FrameId, JointId)> {
        self.blocks.iter().enumerate().find_map(|(block, pose)| {
            // A sum of squares is out of bounds if any one is, and far quicker to test.
            let total = pose.position.iter().fold(SimdFloat::ZERO, |sum, position| sum + position.dot(*position));
            let is_out_of_range = |square: &f32| square.is_nan() || *square > 1e14;
            total.0.iter().position(is_out_of_range)?;
            let bad_lane = |position: &SimdVec3<LANES>| position.dot(*position).0.iter().position(is_out_of_range);
            pose.position
                .iter_enumerated()
                .find_map(|(joint, position)| Some((FrameId::new(block * LANES + bad_lane(position)?), joint)))
        })
    }

    /// The pelvis's travel over the floor, from the first frame to the last.
    pub fn travel(&self, calibrated: &CalibratedRig) -> Vec3 {
        horizontal(
            self.position(self.last_frame(), calibrated.rig.pelvis)
                - self.position(FrameId::new(0), calibrated.rig.pelvis),
        )
    }

    pub fn loops(&self, calibrated: &CalibratedRig) -> bool {
        let (last, travel) = (self.last_frame(), self.travel(calibrated));
        let closes = |&joint: &JointId| {
            let ((first_turn, first_at), (last_turn, last_at)) =
                (self.joint(FrameId::new(0), joint), self.joint(last, joint));
            rotation_angle(first_turn.inverse() * last_turn) < LOOP_ANGLE
                && (last_at - travel).distance(first_at) < LOOP_DISTANCE * calibrated.leg_length
        };
        last > 1
            && calibrated.rig.chains.iter().flat_map(|chain| &chain.joints).chain([&calibrated.rig.pelvis]).all(closes)
    }
}
