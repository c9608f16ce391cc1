//! The `floor` op.

use rigcast_math::simd::{LANES, SimdFloat};
use rigcast_rig::{ChainId, JointId};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::debug::{DebugDraw, draw_goals};
use crate::frame::{BlockView, Frame, FrameView};
use crate::op::{Binder, ClipContext, Controls, Op, OpSettings, Stage};
use crate::posed_sole::PosedSole;

/// Gives a goal the source's height as the source's end nears the floor, a frame at a time. `plant`
/// does this and more; this op is for matching a set-up from an engine.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct FloorSettings {
    /// With the source's end this low, in metres, the goal takes its height.
    #[schemars(range(min = 0))]
    near: f32,
    /// With it this high, the goal is left alone.
    #[schemars(range(min = 0))]
    far: f32,
    /// At 1 the two ends keep the difference in height that they have when standing.
    #[schemars(range(min = 0, max = 1))]
    keep_height_offset: f32,
    /// Also keeps the skinned sole or palm out of the floor.
    sole: bool,
}

impl Default for FloorSettings {
    fn default() -> Self {
        Self { near: 0.1, far: 0.25, keep_height_offset: 1.0, sole: true }
    }
}

pub struct FloorOp {
    settings: FloorSettings,
    /// Each goal's chain, the source's end joint, and how many metres higher the target's end is when both stand.
    goals: Vec<(ChainId, JointId, f32)>,
    max_points: usize,
}

impl OpSettings for FloorSettings {
    const NAME: &'static str = "floor";
    const STAGE: Stage = Stage::Goal(None);
    const EXAMPLE: &'static str = r#"[[op]]
type = "pelvis"

[[op]]
type = "fk"

# Ankles follow the source's height over the last 20 cm.
[[op]]
type = "floor"
chains = ["LeftLeg", "RightLeg"]
far = 0.2

[[op]]
type = "solve"
"#;
    type Op = FloorOp;

    fn bind(self, binder: &mut Binder) -> Option<FloorOp> {
        let (source, target) = (&binder.pair.source, &binder.pair.target);
        if self.far <= self.near {
            binder.problems.push(binder.path.at("far").error("`far` must be above `near`"));
        }
        let standing = if target.humanoid.is_some() { target.foot_height - source.foot_height } else { 0.0 };
        let goal = |(chain, from): (ChainId, ChainId)| {
            (chain, source.rig.chains[from].end(), if target.legs.contains(&chain) { standing } else { 0.0 })
        };
        let max_points = target.surface.limbs.iter().flatten().map(|skin| skin.sole.points.len()).max().unwrap_or(0);
        Some(FloorOp { goals: binder.driven_goals().into_iter().map(goal).collect(), settings: self, max_points })
    }
}

impl FloorOp {
    /// Metres to raise goal `index`: towards the source's height as that nears the floor, and at least out of the
    /// floor.
    fn rise<const N: usize>(&self, view: BlockView<N>, index: usize, sole: &mut PosedSole<N>) -> SimdFloat<N> {
        let ((chain, source_end, offset), settings, floor) =
            (self.goals[index], &self.settings, view.pair.target_floor);
        let (goal, height) = (
            view.goal(chain),
            view.source.position[source_end].y * view.state.source_scale + view.state.source_shift.y,
        );
        let rise = (height + offset * settings.keep_height_offset - goal.position.y)
            * (height - floor).smoothstep_between(settings.far, settings.near);
        let Some(skin) = view.pair.target.limb_skin(chain).filter(|_| settings.sole) else { return rise };
        rise.max(-sole.pose(&skin.sole, &view.at_goal(chain, &goal)) + floor)
    }
}

impl Op for FloorOp {
    type LiveState = PosedSole<1>;

    fn control_channels(&self) -> usize {
        // A rise for each goal.
        self.goals.len()
    }

    fn new_live_state(&self) -> Self::LiveState {
        PosedSole::with_capacity(self.max_points)
    }

    fn prepare_live(&self, view: FrameView<1>, _: Option<f32>, sole: &mut Self::LiveState, controls: &mut [f32]) {
        controls.iter_mut().enumerate().for_each(|(index, rise)| *rise = self.rise(view.block(), index, sole).0[0]);
    }

    fn prepare_clip(&self, context: &ClipContext) -> Controls {
        let (mut controls, mut sole) = (context.empty_controls(self.control_channels()), PosedSole::default());
        context.for_each_block(|block, view| {
            (0..self.goals.len())
                .for_each(|index| controls.set_block(block, index, &[self.rise(view, index, &mut sole)]));
        });
        controls
    }

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, controls: &[SimdFloat<N>]) {
        for (&(chain, ..), &rise) in self.goals.iter().zip(controls) {
            let goal = frame.goal(chain);
            goal.position.y = goal.position.y + rise;
        }
    }

    fn draw(&self, after: FrameView<LANES>, _: &[f32], debug_draw: &mut DebugDraw) {
        draw_goals(after, self.goals.iter().map(|goal| goal.0), debug_draw);
    }
}
