//! The `goals` op.

use glam::{Quat, Vec3};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Claim, Op, Settings, Stage};
use crate::debug::{Sketch, draw_goals};
use crate::frame::{Frame, Moment};
use crate::geometry::from_degrees;
use crate::lanes::{Real, Vector, WIDE};
use crate::stack::Binder;

/// Places IK goals: where the pose so far has them, as extended as the source's limb, or at the source's own position.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Goals {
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

impl Default for Goals {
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

struct Model {
    base: usize,
    end: usize,
    transfer: Quat,
    /// The target chain's length over the source's.
    ratio: f32,
}

pub struct Bound {
    settings: Goals,
    nudge: Quat,
    goals: Vec<(usize, Option<Model>)>,
}

impl Settings for Goals {
    const NAME: &'static str = "goals";
    const STAGE: Stage = Stage::Goal(Some(Claim::Placement));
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
    type Op = Bound;

    fn bind(self, binder: &mut Binder) -> Option<Bound> {
        let pair = binder.pair;
        let goal = |(index, chain): (usize, &crate::rig::Chain)| {
            let model = pair.source_chain(index).map(|from| Model {
                base: from.start(),
                end: from.end(),
                transfer: pair.transfer(from.end(), chain.end()),
                ratio: pair.target.standing.length(&chain.joints) / pair.source.standing.length(&from.joints).max(1e-9),
            });
            (index, model)
        };
        Some(Bound {
            goals: binder.goals().into_iter().map(goal).collect(),
            nudge: from_degrees(self.rotation_offset),
            settings: self,
        })
    }
}

impl Op for Bound {
    type Memory = ();

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, _: &[Real<N>]) {
        let (settings, rig) = (&self.settings, &frame.pair.target.rig);
        let pivot = Vector { y: frame.pair.target_floor.into(), ..frame.state.pose.at[rig.pelvis] };
        let factors = Vec3::new(settings.scale_horizontal, settings.scale_vertical, settings.scale_horizontal);
        for (chain, model) in &self.goals {
            let (mut goal, base) =
                (*frame.goal(*chain), frame.state.pose.at[rig.chains[*chain].start()] - frame.state.goal_lag);
            if let Some(model) = model.as_ref().filter(|_| settings.from == Start::SourceExtension) {
                goal.at = base + (frame.source.at[model.end] - frame.source.at[model.base]) * model.ratio;
            }
            goal.at = goal.at + (goal.at - base) * (settings.extension - 1.0);
            goal.at = goal.at + (goal.at - pivot).scaled(factors - 1.0);
            if let Some(model) = model {
                goal.at = goal.at
                    + (frame.source_at(model.end) - goal.at)
                        .scaled(Vec3::from(settings.blend_axes) * settings.blend_to_source);
                goal.turn = goal.turn.slerp(frame.source.turn[model.end] * model.transfer, settings.blend_rotation);
                goal.held = goal.held.max(settings.blend_to_source);
            }
            goal.turn = goal.turn * self.nudge;
            goal.at = goal.at + Vec3::from(settings.offset) + goal.turn.rotate(Vec3::from(settings.local_offset));
            *frame.goal(*chain) = goal;
        }
    }

    fn draw(&self, after: Moment<WIDE>, _: &[f32], sketch: &mut Sketch) {
        draw_goals(after, self.goals.iter().map(|(chain, _)| *chain), sketch);
    }
}
