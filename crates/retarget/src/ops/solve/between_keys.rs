//! Keeps hands and feet out of the floor between keys.
//!
//! A player turns each joint evenly from key to key, so a fast limb swings through an arc that dips below both. The keys
//! either side are lifted for that. Extra keys would be exact, but engines resample a clip as they import it.

use index_vec::index_vec;
use rigcast_collide::{Obstacle, SegmentSet};
use rigcast_math::simd::{LANES, SimdQuat, SimdVec3, vectorised};
use rigcast_rig::{ByJoint, Chain, ChainId, FrameId, JointId, JointTree, PoseView, SegmentKind, SegmentedBody};

use super::SolveOp;
use super::body::BodySolve;
use crate::frame::Frame;
use crate::op::{ClipContext, Controls, Op};
use crate::whole_body::{BodyFrame, gap_ratio};

/// In body heights, how far a hand or a foot reaches from its joint, on a body that has large ones.
const END_LENGTH: f32 = 0.2;
/// In body heights, a dip that is left, and the most that a key is lifted.
const TOLERANCE: f32 = 0.001;
const MAX_LIFT: f32 = 0.04;

/// One body in a block of frames: as it was a frame before each, and half a frame before.
struct Halfway {
    block: Poses,
    before: Poses,
    halfway: Poses,
}

#[derive(Clone)]
struct Poses {
    rotation: ByJoint<SimdQuat<LANES>>,
    position: ByJoint<SimdVec3<LANES>>,
}

impl Poses {
    fn view(&self) -> PoseView<'_, LANES> {
        PoseView { rotation: &self.rotation, position: &self.position }
    }
}

impl Halfway {
    fn new(tree: &JointTree) -> Self {
        let block = Poses {
            rotation: index_vec![SimdQuat::IDENTITY; tree.rest.len()],
            position: index_vec![SimdVec3::ZERO; tree.rest.len()],
        };
        Self { before: block.clone(), halfway: block.clone(), block }
    }

    /// The first lane is right only if the block before was the last to be given.
    fn advance(&mut self, tree: &JointTree, now: PoseView<LANES>) {
        let Self { block, before, halfway } = self;
        vectorised!(LANES, {
            for &joint in tree.order() {
                let (parent, rotation, last) = (tree.parent[joint], now.rotation[joint], block.rotation[joint]);
                before.rotation[joint] =
                    SimdQuat { v: rotation.v.previous_frames(last.v), w: rotation.w.previous_frames(last.w) };
                before.position[joint] = now.position[joint].previous_frames(block.position[joint]);
                (block.rotation[joint], block.position[joint]) = (rotation, now.position[joint]);
                let (from, to) = (before.rotation[parent].inverse(), now.rotation[parent].inverse());
                let offset = from
                    .rotate(before.position[joint] - before.position[parent])
                    .lerp(to.rotate(now.position[joint] - now.position[parent]), 0.5);
                halfway.position[joint] = halfway.position[parent] + halfway.rotation[parent].rotate(offset);
                halfway.rotation[joint] =
                    halfway.rotation[parent] * (from * before.rotation[joint]).nlerp(to * rotation, 0.5);
            }
        });
    }
}

/// By frame, whether a limb of the source has turned so fast since the frame before that it may dip visibly.
fn fast_frames(context: &ClipContext) -> Vec<bool> {
    let (motion, source) = (&context.analysis.motion, &context.pair.source);
    let bones = |chain: &Chain| {
        let lengths = chain.joints.windows(2).map(|bone| source.standing.length(bone) / source.segmented().height);
        chain.joints.iter().copied().zip(lengths.chain([END_LENGTH])).collect()
    };
    let limbs: Vec<Vec<(JointId, f32)>> = source.rig.chains.iter().filter(|chain| chain.goal).map(bones).collect();
    let is_fast = |frame: FrameId| {
        // An arc bulges from its chord by the radius times one less the cosine of half its angle.
        let bulge = |&(joint, length): &(JointId, f32)| {
            length * (1.0 - motion.joint(frame, joint).0.dot(motion.joint(frame - 1, joint).0).abs())
        };
        frame > 0 && limbs.iter().any(|bones| bones.iter().map(bulge).sum::<f32>() > 1.5 * TOLERANCE)
    };
    context.frame_ids().map(is_fast).collect()
}

/// Fills in each limb's lift, given all the other controls.
pub fn lift_keys(
    op: &SolveOp,
    body: &BodySolve,
    context: &ClipContext,
    frame: &mut BodyFrame,
    controls: &mut Controls,
) {
    let (pair, fast, last) = (context.pair, fast_frames(context), context.frames() - 1);
    let Some(rule) = body.rules.iter().position(|bound| bound.rule.is_ground()).filter(|_| fast.contains(&true)) else {
        return;
    };
    let (source, target, ratio) = (pair.source.segmented(), pair.target.segmented(), gap_ratio(pair));
    let ends = |body: &SegmentedBody, chain: ChainId| {
        body.in_chain(chain, &[SegmentKind::Lower, SegmentKind::End, SegmentKind::Held])
    };
    let source_ends = |chain: ChainId| {
        pair.source_chains[chain].filter(|_| source.is_measured).map_or(SegmentSet::EMPTY, |chain| ends(source, chain))
    };
    let limbs: Vec<[SegmentSet; 2]> =
        op.limbs.iter().map(|limb| [source_ends(limb.chain), ends(target, limb.chain)]).collect();
    let (mut poses, mut lanes) = ([&pair.source, &pair.target].map(|body| Halfway::new(&body.rig.tree)), Vec::new());
    let max_lift = MAX_LIFT * target.height;
    let is_wanted = |block: usize| fast[block * LANES..].iter().take(LANES + 1).any(|fast| *fast);

    context.for_each_state(is_wanted, |block, source_pose, state| {
        // A block's keys are lifted only after it has been read.
        controls.read_block(block, &mut lanes);
        op.apply(&mut Frame { pair, source: source_pose, state }, &lanes);
        poses[0].advance(&pair.source.rig.tree, source_pose.joints());
        poses[1].advance(&pair.target.rig.tree, state.pose.joints());
        for (lane, key) in context.frames_of_block(block).filter(|(_, key)| fast[key.index()]) {
            let mut heights = |pick: fn(&Halfway) -> &Poses| -> Vec<[f32; 2]> {
                frame.set_poses(pair, poses.each_ref().map(|poses| pick(poses).view()), lane);
                let mut height = |&[source, target]: &[SegmentSet; 2]| {
                    [
                        frame.source.distance(source, Obstacle::Ground, 0.0),
                        frame.target().distance(target, Obstacle::Ground, max_lift),
                    ]
                };
                limbs.iter().map(&mut height).collect()
            };
            let halfway = heights(|poses| &poses.halfway);
            if halfway.iter().all(|[source, height]| *height >= source * ratio - TOLERANCE * target.height) {
                continue;
            }
            let keys = [heights(|poses| &poses.before), heights(|poses| &poses.block)];
            for (limb, [source, height]) in halfway.into_iter().enumerate() {
                let allowed = (source * ratio).min(keys[0][limb][1]).min(keys[1][limb][1]);
                let dip = (allowed - height - TOLERANCE * target.height).max(0.0) * state.rule_weights[rule].0[lane];
                // The key that is in the air anyway takes most of it, and the clip's first and last take none.
                let keys = [(key - 1, keys[0][limb][1]), (key, keys[1][limb][1])];
                let shares =
                    keys.map(|(key, height)| f32::from(key > 0 && key < last) * (height - allowed + 0.1 * max_lift));
                for ((key, _), share) in keys.into_iter().zip(shares).filter(|(_, share)| *share > 0.0) {
                    let lift = &mut controls.frame_mut(key)[body.first_lift_channel() + limb];
                    *lift = lift.max((2.0 * dip * share / (shares[0] + shares[1])).min(max_lift));
                }
            }
        }
    });
}
