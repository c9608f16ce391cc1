//! The `filter` op.

use glam::Quat;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Op, Settings, Stage};
use crate::bake::{Ahead, Controls};
use crate::frame::{Frame, Moment};
use crate::geometry::{scaled_axis, turn_angle};
use crate::lanes::{Real, Turn, Vector};
use crate::stack::Binder;

/// Takes jitter out of rotations with the One Euro filter, which smooths slow motion much and fast
/// motion little. A baked clip is filtered both ways, so nothing lags.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Filter {
    /// The joints to filter; all in the op's chains, unless given.
    joints: Option<Vec<String>>,
    /// The cut-off at rest, in hertz. Lower is smoother.
    #[schemars(range(min = 0.01))]
    cutoff: f32,
    /// Hertz added to the cut-off for each radian a second.
    #[schemars(range(min = 0))]
    responsiveness: f32,
    /// The cut-off for that speed itself, in hertz.
    #[schemars(range(min = 0.01))]
    speed_cutoff: f32,
}

impl Default for Filter {
    fn default() -> Self {
        Self { joints: None, cutoff: 2.0, responsiveness: 0.5, speed_cutoff: 15.0 }
    }
}

pub struct Bound {
    settings: Filter,
    joints: Vec<usize>,
}

#[derive(Clone, Copy, Default)]
pub struct Memory {
    turn: Quat,
    speed: f32,
}

impl Settings for Filter {
    const NAME: &'static str = "filter";
    const STAGE: Stage = Stage::Pose;
    const EXAMPLE: &'static str = r#"[[op]]
type = "pelvis"

[[op]]
type = "fk"

# Steadies a shaky head.
[[op]]
type = "filter"
chains = ["Neck", "Head"]
cutoff = 1.5
"#;
    type Op = Bound;

    fn bind(self, binder: &mut Binder) -> Option<Bound> {
        let joints = match &self.joints {
            Some(names) => names
                .iter()
                .enumerate()
                .filter_map(|(index, name)| binder.joint(name, binder.place.at("joints").at(index)))
                .collect(),
            None => binder.chains().into_iter().flat_map(|(_, chain)| chain.joints.clone()).collect(),
        };
        Some(Bound { settings: self, joints })
    }
}

impl Bound {
    /// The correction, as a scaled axis, that makes `turn` the filtered one.
    fn correction(&self, turn: Quat, step: Option<f32>, memory: &mut Memory) -> glam::Vec3 {
        let share = |hertz: f32, step: f32| 1.0 - libm::expf(-std::f32::consts::TAU * hertz * step);
        match step {
            None => *memory = Memory { turn, speed: 0.0 },
            Some(step) => {
                let speed = turn_angle(memory.turn.inverse() * turn) / step.max(1e-6);
                memory.speed += (speed - memory.speed) * share(self.settings.speed_cutoff, step);
                memory.turn = memory
                    .turn
                    .lerp(turn, share(self.settings.cutoff + self.settings.responsiveness * memory.speed, step));
            }
        }
        scaled_axis(turn.inverse() * memory.turn)
    }
}

impl Op for Bound {
    type Memory = Vec<Memory>;

    fn control_count(&self) -> usize {
        3 * self.joints.len()
    }

    fn memory(&self) -> Self::Memory {
        vec![Memory::default(); self.joints.len()]
    }

    fn follow(&self, now: Moment<1>, step: Option<f32>, memory: &mut Self::Memory, controls: &mut [f32]) {
        for ((&joint, memory), controls) in self.joints.iter().zip(memory).zip(controls.chunks_mut(3)) {
            self.correction(now.state.pose.local[joint].lane(now.lane), step, memory).write_to_slice(controls);
        }
    }

    fn prepare(&self, ahead: &Ahead) -> Controls {
        let (mut controls, step) = (ahead.controls(self.control_count()), 1.0 / ahead.analysis.fps());
        let frames = ahead.map(|_, now| {
            self.joints.iter().map(|&joint| now.state.pose.local[joint].lane(now.lane)).collect::<Vec<_>>()
        });
        let pass = |turns: &mut dyn Iterator<Item = &Quat>| {
            let mut memory = Memory::default();
            turns
                .enumerate()
                .map(|(frame, &turn)| self.correction(turn, (frame > 0).then_some(step), &mut memory))
                .collect::<Vec<_>>()
        };
        let both_ways = |turns: &[Quat]| {
            pass(&mut turns.iter())
                .into_iter()
                .zip(pass(&mut turns.iter().rev()).into_iter().rev())
                .map(|(a, b)| (a + b) * 0.5)
                .collect()
        };
        for index in 0..self.joints.len() {
            let turns: Vec<Quat> = frames.iter().map(|frame| frame[index]).collect();
            controls.set(3 * index, ahead.analysis.laps().filter(&turns, both_ways));
        }
        controls
    }

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, controls: &[Real<N>]) {
        let (tree, pose) = (&frame.pair.target.rig.tree, &mut frame.state.pose);
        for (&joint, correction) in self.joints.iter().zip(controls.chunks(3)) {
            pose.local[joint] = pose.local[joint] * Turn::from_scaled_axis(Vector::read(correction));
        }
        pose.refresh(tree, tree.world());
    }
}
