//! The `speed_plant` op.

use glam::Vec3;
use indexmap::IndexMap;
use rigcast_math::signal::DampedSpring;
use rigcast_math::simd::{LANES, SimdFloat, SimdVec3};
use rigcast_rig::{ChainId, JointId};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::debug::{DebugDraw, draw_goals};
use crate::frame::{Frame, FrameView};
use crate::op::{Binder, ClipContext, Controls, GoalRole, Op, OpSettings, Stage};

/// Freezes a goal while the source's end is slow, and springs it back after. It knows nothing of
/// soles or the floor: `plant` does, and this op is for matching a set-up from an engine.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SpeedPlantSettings {
    /// The speed under which a goal is frozen, in metres a second, or in the unit of the chain's curve.
    #[schemars(range(min = 0))]
    threshold: f32,
    /// Seconds that a released goal takes to catch up.
    #[schemars(range(min = 0))]
    release: f32,
    /// For a chain, the source's curve that gives its speed in a baked clip. With none, the speed is measured.
    curves: IndexMap<String, String>,
}

impl Default for SpeedPlantSettings {
    fn default() -> Self {
        Self { threshold: 0.15, release: 0.2, curves: IndexMap::new() }
    }
}

struct PlantedGoal {
    chain: ChainId,
    source_end: JointId,
    /// Among the analysis's curves.
    curve: Option<usize>,
}

pub struct SpeedPlantOp {
    settings: SpeedPlantSettings,
    goals: Vec<PlantedGoal>,
}

/// One goal in the frame before, and the offset that holds it still.
#[derive(Clone, Default)]
pub struct LiveState {
    source_position: Vec3,
    goal_position: Vec3,
    shift: DampedSpring<Vec3>,
}

impl OpSettings for SpeedPlantSettings {
    const NAME: &'static str = "speed_plant";
    const STAGE: Stage = Stage::Goal(Some(GoalRole::Planting));
    const EXAMPLE: &'static str = r#"[[op]]
type = "pelvis"

[[op]]
type = "fk"

# An ankle stays put while the source's moves at less than 20 cm a second.
[[op]]
type = "speed_plant"
chains = ["LeftLeg", "RightLeg"]
threshold = 0.2

[[op]]
type = "solve"
"#;
    type Op = SpeedPlantOp;

    fn bind(self, binder: &mut Binder) -> Option<SpeedPlantOp> {
        let (rig, path) = (binder.target(), binder.path.at("curves"));
        for name in self.curves.keys().filter(|name| rig.chain_index(name).is_none()) {
            binder.problems.push(path.key(name).unknown(
                "chain",
                name,
                rig.chains.iter().map(|chain| chain.name.as_str()),
            ));
        }
        let mut goals = Vec::new();
        for (chain, from) in binder.driven_goals() {
            let name = &rig.chains[chain].name;
            let curve = self.curves.get(name).zip(binder.analysis).and_then(|(wanted, analysis)| {
                let found = analysis.curves.iter().position(|curve| curve.name == *wanted);
                let message = format!("the clip has no curve \"{wanted}\", so the speed is measured");
                binder.problems.extend(found.is_none().then(|| path.at(name).warning(message)));
                found
            });
            goals.push(PlantedGoal { chain, source_end: binder.pair.source.rig.chains[from].end(), curve });
        }
        Some(SpeedPlantOp { settings: self, goals })
    }
}

impl SpeedPlantOp {
    /// Steps each goal's offset by one frame. `curve` gives a source curve's value in this frame.
    fn advance<const N: usize>(
        &self,
        view: FrameView<N>,
        delta_time: Option<f32>,
        live_states: &mut [LiveState],
        curve: impl Fn(usize) -> f32,
        controls: &mut [f32],
    ) {
        for ((goal, live_state), shift) in self.goals.iter().zip(live_states).zip(controls.chunks_mut(3)) {
            let (source_position, goal_position) = (view.source_joint(goal.source_end).1, view.goal(goal.chain).1);
            let is_slow = |delta_time: f32| {
                goal.curve.map_or(source_position.distance(live_state.source_position) / delta_time.max(1e-9), &curve)
                    < self.settings.threshold
            };
            match delta_time {
                None => live_state.shift = DampedSpring::default(),
                Some(delta_time) if is_slow(delta_time) => {
                    _ = live_state
                        .shift
                        .snap_to(live_state.shift.value + live_state.goal_position - goal_position, delta_time)
                }
                Some(delta_time) => _ = live_state.shift.step_towards(Vec3::ZERO, self.settings.release, delta_time),
            }
            (live_state.source_position, live_state.goal_position) = (source_position, goal_position);
            live_state.shift.value.write_to_slice(shift);
        }
    }
}

impl Op for SpeedPlantOp {
    type LiveState = Vec<LiveState>;

    fn control_channels(&self) -> usize {
        3 * self.goals.len()
    }

    fn new_live_state(&self) -> Self::LiveState {
        vec![LiveState::default(); self.goals.len()]
    }

    fn prepare_live(
        &self,
        view: FrameView<1>,
        delta_time: Option<f32>,
        live_state: &mut Self::LiveState,
        controls: &mut [f32],
    ) {
        self.advance(view, delta_time, live_state, |_| f32::MAX, controls);
    }

    fn prepare_clip(&self, context: &ClipContext) -> Controls {
        let (mut controls, mut live_state, analysis) =
            (context.empty_controls(self.control_channels()), self.new_live_state(), context.analysis);
        context.for_each_frame(|frame, view| {
            let curve = |curve: usize| analysis.curves[curve].track.values[frame.index()];
            self.advance(
                view,
                (frame > 0).then(|| 1.0 / analysis.fps()),
                &mut live_state,
                curve,
                controls.frame_mut(frame),
            );
        });
        controls
    }

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, controls: &[SimdFloat<N>]) {
        for (planted, shift) in self.goals.iter().zip(controls.chunks(3)) {
            let goal = frame.goal(planted.chain);
            goal.position = goal.position + SimdVec3::from_slice(shift);
        }
    }

    fn draw(&self, after: FrameView<LANES>, _: &[f32], debug_draw: &mut DebugDraw) {
        draw_goals(after, self.goals.iter().map(|goal| goal.chain), debug_draw);
    }
}
