//! The `speed_plant` op.

use glam::Vec3;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Claim, Op, Settings, Stage};
use crate::bake::{Ahead, Controls};
use crate::debug::{Sketch, draw_goals};
use crate::frame::{Frame, Moment};
use crate::lanes::{Real, Vector, WIDE};
use crate::signal::Follower;
use crate::stack::Binder;

/// Freezes a goal while the source's end is slow, and springs it back after. It knows nothing of
/// soles or the floor: `plant` does, and this op is for matching a set-up from an engine.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SpeedPlant {
    /// The speed under which a goal is frozen, in metres a second, or in the unit of the chain's curve.
    #[schemars(range(min = 0))]
    threshold: f32,
    /// Seconds that a released goal takes to catch up.
    #[schemars(range(min = 0))]
    release: f32,
    /// For a chain, the source's curve that gives its speed in a baked clip. With none, the speed is measured.
    curves: IndexMap<String, String>,
}

impl Default for SpeedPlant {
    fn default() -> Self {
        Self { threshold: 0.15, release: 0.2, curves: IndexMap::new() }
    }
}

struct Planted {
    chain: usize,
    source_end: usize,
    /// Among the analysis's curves.
    curve: Option<usize>,
}

pub struct Bound {
    settings: SpeedPlant,
    goals: Vec<Planted>,
}

#[derive(Clone, Default)]
pub struct Memory {
    source_at: Vec3,
    goal_at: Vec3,
    shift: Follower<Vec3>,
}

impl Settings for SpeedPlant {
    const NAME: &'static str = "speed_plant";
    const STAGE: Stage = Stage::Goal(Some(Claim::Planting));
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
    type Op = Bound;

    fn bind(self, binder: &mut Binder) -> Option<Bound> {
        let (rig, place) = (binder.target(), binder.place.at("curves"));
        for name in self.curves.keys().filter(|name| rig.chain_index(name).is_none()) {
            binder.problems.push(place.key(name).unknown(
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
                binder.problems.extend(found.is_none().then(|| place.at(name).warning(message)));
                found
            });
            goals.push(Planted { chain, source_end: binder.pair.source.rig.chains[from].end(), curve });
        }
        Some(Bound { settings: self, goals })
    }
}

impl Bound {
    fn advance<const N: usize>(
        &self,
        now: Moment<N>,
        step: Option<f32>,
        memories: &mut [Memory],
        curve: impl Fn(usize) -> f32,
        controls: &mut [f32],
    ) {
        for ((goal, memory), shift) in self.goals.iter().zip(memories).zip(controls.chunks_mut(3)) {
            let (source_at, goal_at) = (now.source_joint(goal.source_end).1, now.goal(goal.chain).1);
            let slow = |step: f32| {
                goal.curve.map_or(source_at.distance(memory.source_at) / step.max(1e-9), &curve)
                    < self.settings.threshold
            };
            match step {
                None => memory.shift = Follower::default(),
                Some(step) if slow(step) => _ = memory.shift.jump(memory.shift.value + memory.goal_at - goal_at, step),
                Some(step) => _ = memory.shift.follow(Vec3::ZERO, self.settings.release, step),
            }
            (memory.source_at, memory.goal_at) = (source_at, goal_at);
            memory.shift.value.write_to_slice(shift);
        }
    }
}

impl Op for Bound {
    type Memory = Vec<Memory>;

    fn control_count(&self) -> usize {
        3 * self.goals.len()
    }

    fn memory(&self) -> Self::Memory {
        vec![Memory::default(); self.goals.len()]
    }

    fn follow(&self, now: Moment<1>, step: Option<f32>, memory: &mut Self::Memory, controls: &mut [f32]) {
        self.advance(now, step, memory, |_| f32::MAX, controls);
    }

    fn prepare(&self, ahead: &Ahead) -> Controls {
        let (mut controls, mut memory, analysis) =
            (ahead.controls(self.control_count()), self.memory(), ahead.analysis);
        ahead.each(|frame, now| {
            let curve = |curve: usize| analysis.curves[curve].track.values[frame];
            self.advance(now, (frame > 0).then(|| 1.0 / analysis.fps()), &mut memory, curve, controls.frame_mut(frame));
        });
        controls
    }

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, controls: &[Real<N>]) {
        for (planted, shift) in self.goals.iter().zip(controls.chunks(3)) {
            let goal = frame.goal(planted.chain);
            goal.at = goal.at + Vector::read(shift);
        }
    }

    fn draw(&self, after: Moment<WIDE>, _: &[f32], sketch: &mut Sketch) {
        draw_goals(after, self.goals.iter().map(|goal| goal.chain), sketch);
    }
}
