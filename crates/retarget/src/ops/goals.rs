//! The `goals` op.

use glam::{Quat, Vec3};
use rigcast_math::geometry::from_degrees;
use rigcast_math::simd::{LANES, SimdFloat, SimdVec3};
use rigcast_rig::{Chain, ChainId, JointId};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::debug::{DebugDraw, draw_goals};
use crate::frame::{Frame, FrameView};
use crate::op::{Binder, GoalRole, Op, OpSettings, Stage};

/// Places IK goals: where the pose so far has them, as extended as the source's limb, or at the source's own position.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct GoalsSettings {
    /// Where a goal starts out.
    from: Start,
    /// Multiplies the distance from the limb's base to the goal.
    #[schemars(range(min = 0, max = 5))]
    extension: f32,
    /// Multiplies the goal's height above the floor.
    scale_vertical: f32,
    /// Multiplies its distance from the pelvis over the floor.
    scale_horizontal: f32,
    /// At 1 the goal is where the source's end is, unscaled.
    #[schemars(range(min = 0, max = 1))]
    blend_to_source: f32,
    /// Multiplies `blend_to_source` for left, up and forward.
    blend_axes: [f32; 3],
    /// At 1 the goal turns as the source's end does, even where `fk` has not run.
    #[schemars(range(min = 0, max = 1))]
    blend_rotation: f32,
    /// Metres left, up and forward in the world.
    offset: [f32; 3],
    /// Metres left, up and forward as the end lies at rest, turning with it.
    local_offset: [f32; 3],
    /// Degrees about those same axes.
    rotation_offset: [f32; 3],
}

impl Default for GoalsSettings {
    fn default() -> Self {
        Self {
            from: Start::Pose,
            extension: 1.0,
            scale_vertical: 1.0,
            scale_horizontal: 1.0,
            blend_to_source: 0.0,
            blend_axes: [1.0; 3],
            blend_rotation: 0.0,
            offset: [0.0; 3],
            local_offset: [0.0; 3],
            rotation_offset: [0.0; 3],
        }
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Start {
    /// Where the chain's end is.
    Pose,
    /// In the direction of the source's end from its base, and as far for the chain's length.
    SourceExtension,
}

/// The source chain that drives a goal.
struct SourceLimb {
    base: JointId,
    end: JointId,
    /// Turns the source end's rotation into the target end's.
    retarget_offset: Quat,
    /// The target chain's length over the source's.
    ratio: f32,
}

pub struct GoalsOp {
    settings: GoalsSettings,
    rotation_offset: Quat,
    goals: Vec<(ChainId, Option<SourceLimb>)>,
}

impl OpSettings for GoalsSettings {
    const NAME: &'static str = "goals";
    const STAGE: Stage = Stage::Goal(Some(GoalRole::Placement));
    const EXAMPLE: &'static str = r#"[[op]]
type = "pelvis"

[[op]]
type = "fk"

# The right hand goes to the very spot that the source's did, whatever the arm's length.
[[op]]
type = "goals"
chains = ["RightArm"]
blend_to_source = 1.0

[[op]]
type = "solve"
"#;
    type Op = GoalsOp;

    fn bind(self, binder: &mut Binder) -> Option<GoalsOp> {
        let pair = binder.pair;
        let goal = |(index, chain): (ChainId, &Chain)| {
            let source_limb = pair.source_chain(index).map(|from| SourceLimb {
                base: from.start(),
                end: from.end(),
                retarget_offset: pair.retarget_offset(from.end(), chain.end()),
                ratio: pair.target.standing.length(&chain.joints) / pair.source.standing.length(&from.joints).max(1e-9),
            });
            (index, source_limb)
        };
        Some(GoalsOp {
            goals: binder.goals().into_iter().map(goal).collect(),
            rotation_offset: from_degrees(self.rotation_offset),
            settings: self,
        })
    }
}

impl Op for GoalsOp {
    type LiveState = ();

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, _: &[SimdFloat<N>]) {
        let (settings, rig) = (&self.settings, &frame.pair.target.rig);
        // The floor under the pelvis, about which goals are scaled.
        let pivot = SimdVec3 { y: frame.pair.target_floor.into(), ..frame.state.pose.position[rig.pelvis] };
        let factors = Vec3::new(settings.scale_horizontal, settings.scale_vertical, settings.scale_horizontal);
        for (chain, source_limb) in &self.goals {
            let (mut goal, base) =
                (*frame.goal(*chain), frame.state.pose.position[rig.chains[*chain].start()] - frame.state.goal_lag);
            if let Some(source_limb) = source_limb.as_ref().filter(|_| settings.from == Start::SourceExtension) {
                goal.position = base
                    + (frame.source.position[source_limb.end] - frame.source.position[source_limb.base])
                        * source_limb.ratio;
            }
            goal.position = goal.position + (goal.position - base) * (settings.extension - 1.0);
            goal.position = goal.position + (goal.position - pivot).mul_components(factors - 1.0);
            if let Some(source_limb) = source_limb {
                goal.position = goal.position
                    + (frame.scaled_source_position(source_limb.end) - goal.position)
                        .mul_components(Vec3::from(settings.blend_axes) * settings.blend_to_source);
                goal.rotation = goal.rotation.slerp(
                    frame.source.rotation[source_limb.end] * source_limb.retarget_offset,
                    settings.blend_rotation,
                );
                goal.hold_weight = goal.hold_weight.max(settings.blend_to_source);
            }
            goal.rotation = goal.rotation * self.rotation_offset;
            goal.position =
                goal.position + Vec3::from(settings.offset) + goal.rotation.rotate(Vec3::from(settings.local_offset));
            *frame.goal(*chain) = goal;
        }
    }

    fn draw(&self, after: FrameView<LANES>, _: &[f32], debug_draw: &mut DebugDraw) {
        draw_goals(after, self.goals.iter().map(|(chain, _)| *chain), debug_draw);
    }
}
