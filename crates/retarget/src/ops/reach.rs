//! The `reach` op.

use glam::{Quat, Vec3};
use rigcast_math::geometry::scaled_axis;
use rigcast_math::signal::fill_gaps;
use rigcast_math::simd::{LANES, SimdFloat, SimdQuat, SimdVec3};
use rigcast_rig::ChainId;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::debug::{DebugDraw, draw_goals};
use crate::frame::{Frame, FrameView};
use crate::markers::{MarkerMount, MarkerReach};
use crate::op::{Binder, ClipContext, Controls, GoalRole, Op, OpSettings, Stage};

/// Puts palms on the markers that a clip's settings or its export rule name under `[[reach]]`, easing
/// in and out. It does nothing on live input, which has no frames to name.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ReachSettings {}

/// A chain's control channels: the goal's translation, its rotation as a scaled axis, and its two weights.
const TRANSLATION: usize = 0;
const ROTATION: usize = 3;
const HOLD_WEIGHT: usize = 6;
const PAIR_WEIGHT: usize = 7;
const CHANNELS_PER_CHAIN: usize = 8;

pub struct ReachOp {
    chains: Vec<ChainId>,
    reaches: Vec<MarkerReach>,
}

impl OpSettings for ReachSettings {
    const NAME: &'static str = "reach";
    const STAGE: Stage = Stage::Goal(Some(GoalRole::Marker));
    const EXAMPLE: &'static str = r#"[[op]]
type = "pelvis"

[[op]]
type = "fk"

[[op]]
type = "plant"

[[op]]
type = "reach"

# The body leans in where an arm is too short for its marker.
[[op]]
type = "solve"
full_body = true
"#;
    type Op = ReachOp;

    fn bind(self, binder: &mut Binder) -> Option<ReachOp> {
        let chains: Vec<ChainId> = binder.goals().into_iter().map(|(chain, _)| chain).collect();
        let mut reaches = binder.reaches.to_vec();
        reaches.retain(|reach| chains.contains(&reach.chain));
        (!reaches.is_empty()).then_some(ReachOp { chains, reaches })
    }
}

impl Op for ReachOp {
    type LiveState = ();

    fn control_channels(&self) -> usize {
        CHANNELS_PER_CHAIN * self.chains.len()
    }

    fn prepare_clip(&self, context: &ClipContext) -> Controls {
        let (rig, padding) = (&context.pair.target.rig, context.analysis.padding());
        let mut controls = context.empty_controls(self.control_channels());
        let first_channel =
            |chain: ChainId| self.chains.iter().position(|&known| known == chain).unwrap_or(0) * CHANNELS_PER_CHAIN;
        for reach in &self.reaches {
            let carries = |chain: &ChainId| matches!(reach.marker.mount, MarkerMount::Target(joint) if rig.tree.is_ancestor_or_self(rig.chains[*chain].end(), joint));
            let carrier = self.chains.iter().copied().find(carries);
            let changes = context.map_frames(|frame, view| {
                let goal_so_far = |chain: ChainId| {
                    let ((rotation, position), own) =
                        (view.goal(chain), &controls.frame(frame)[first_channel(chain)..]);
                    (
                        Quat::from_scaled_axis(Vec3::from_slice(&own[ROTATION..])) * rotation,
                        position + Vec3::from_slice(&own[TRANSLATION..]),
                    )
                };
                reach.frames.contains(&frame).then(|| {
                    let joint = |joint| {
                        carrier.map_or(view.joint(joint), |chain| view.joint_at_goal(chain, goal_so_far(chain), joint))
                    };
                    let ((rotation, position), (marker_turn, marker)) =
                        (goal_so_far(reach.chain), reach.marker.posed(view, (&context.partners, frame), joint));
                    let wanted = if reach.spec.orient { marker_turn } else { rotation };
                    [marker - wanted * reach.point - position, scaled_axis(wanted * rotation.inverse()), Vec3::ONE]
                })
            });
            // The change at either end of the range fades out, so the hand keeps its own way there and back.
            let eased = [0, 1, 2].map(|part| {
                let known: Vec<Option<Vec3>> = changes.iter().map(|change| change.map(|change| change[part])).collect();
                let fade =
                    |known: &[Option<Vec3>]| fill_gaps(known, (reach.spec.ease * context.analysis.fps()).max(1.0), 0.0);
                if (reach.frames.end - reach.frames.start).index() == known.len() {
                    fade(&known)
                } else {
                    padding.filter(&known, fade)
                }
            });
            for (frame, exact) in context.frame_ids().zip(changes) {
                let [shift, rotation, strength] = exact.unwrap_or([0, 1, 2].map(|part| eased[part][frame.index()]));
                let own = &mut controls.frame_mut(frame)[first_channel(reach.chain)..];
                // An earlier reach of the same hand keeps its own frames.
                let free_fraction = if exact.is_some() { 1.0 } else { 1.0 - own[HOLD_WEIGHT] };
                (Vec3::from_slice(&own[TRANSLATION..]) + shift * free_fraction).write_to_slice(&mut own[TRANSLATION..]);
                let rotation = Quat::from_scaled_axis(rotation * free_fraction)
                    * Quat::from_scaled_axis(Vec3::from_slice(&own[ROTATION..]));
                scaled_axis(rotation).write_to_slice(&mut own[ROTATION..]);
                // A grip on the other hand may still move, as long as both do.
                let (grip, chains) = if carrier.is_some() {
                    (PAIR_WEIGHT, [Some(reach.chain), carrier])
                } else {
                    (HOLD_WEIGHT, [Some(reach.chain), None])
                };
                for chain in chains.into_iter().flatten() {
                    let weight = &mut controls.frame_mut(frame)[first_channel(chain) + grip];
                    *weight = weight.max(strength.x.min(1.0));
                }
            }
        }
        controls
    }

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, controls: &[SimdFloat<N>]) {
        for (&chain, controls) in self.chains.iter().zip(controls.chunks(CHANNELS_PER_CHAIN)) {
            let goal = frame.goal(chain);
            goal.position = goal.position + SimdVec3::from_slice(&controls[TRANSLATION..]);
            goal.rotation = SimdQuat::from_scaled_axis(SimdVec3::from_slice(&controls[ROTATION..])) * goal.rotation;
            goal.hold_weight = goal.hold_weight.max(controls[HOLD_WEIGHT]);
            goal.floor_weight = goal.floor_weight * (-controls[HOLD_WEIGHT] + 1.0);
            goal.pair_weight = (goal.pair_weight * (-controls[HOLD_WEIGHT] + 1.0)).max(controls[PAIR_WEIGHT]);
        }
    }

    fn draw(&self, after: FrameView<LANES>, _: &[f32], debug_draw: &mut DebugDraw) {
        draw_goals(after, self.reaches.iter().map(|reach| reach.chain), debug_draw);
    }
}
