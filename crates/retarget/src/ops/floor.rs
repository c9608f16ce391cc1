//! The `floor` op.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Op, Settings, Stage};
use crate::bake::{Ahead, Controls};
use crate::debug::{Sketch, draw_goals};
use crate::frame::{Frame, Moment, View};
use crate::lanes::{Real, WIDE};
use crate::stack::Binder;
use crate::surface::PosedSole;

/// Gives a goal the source's height as the source's end nears the floor, a frame at a time. `plant`
/// does this and more; this op is for matching a set-up from an engine.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Floor {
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

impl Default for Floor {
    fn default() -> Self {
        Self { near: 0.1, far: 0.25, keep_height_offset: 1.0, sole: true }
    }
}

pub struct Bound {
    settings: Floor,
    /// A chain, the source's end, and how much higher the target's stands.
    goals: Vec<(usize, usize, f32)>,
    most_points: usize,
}

impl Settings for Floor {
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
    type Op = Bound;

    fn bind(self, binder: &mut Binder) -> Option<Bound> {
        let (source, target) = (&binder.pair.source, &binder.pair.target);
        if self.far <= self.near {
            binder.problems.push(binder.place.at("far").error("`far` must be above `near`"));
        }
        let standing = if target.humanoid.is_some() { target.lift - source.lift } else { 0.0 };
        let goal = |(chain, from): (usize, usize)| {
            (chain, source.rig.chains[from].end(), if target.legs.contains(&chain) { standing } else { 0.0 })
        };
        let most_points = target.surface.limbs.iter().flatten().map(|skin| skin.sole.points.len()).max().unwrap_or(0);
        Some(Bound { goals: binder.driven_goals().into_iter().map(goal).collect(), settings: self, most_points })
    }
}

impl Bound {
    fn rise<const N: usize>(&self, now: View<N>, index: usize, sole: &mut PosedSole<N>) -> Real<N> {
        let ((chain, source_end, offset), settings, floor) = (self.goals[index], &self.settings, now.pair.target_floor);
        let (goal, height) =
            (now.goal(chain), now.source.at[source_end].y * now.state.source_scale + now.state.source_shift.y);
        let rise = (height + offset * settings.keep_height_offset - goal.at.y)
            * (height - floor).ease(settings.far, settings.near);
        let Some(skin) = now.pair.target.skin(chain).filter(|_| settings.sole) else { return rise };
        rise.max(-sole.pose(&skin.sole, &now.at_goal(chain, &goal)) + floor)
    }
}

impl Op for Bound {
    type Memory = PosedSole<1>;

    fn control_count(&self) -> usize {
        self.goals.len()
    }

    fn memory(&self) -> Self::Memory {
        PosedSole::with_room(self.most_points)
    }

    fn follow(&self, now: Moment<1>, _: Option<f32>, sole: &mut Self::Memory, controls: &mut [f32]) {
        controls.iter_mut().enumerate().for_each(|(index, rise)| *rise = self.rise(now.view(), index, sole).0[0]);
    }

    fn prepare(&self, ahead: &Ahead) -> Controls {
        let (mut controls, mut sole) = (ahead.controls(self.control_count()), PosedSole::default());
        ahead.each_block(|block, now| {
            (0..self.goals.len())
                .for_each(|index| controls.set_block(block, index, &[self.rise(now, index, &mut sole)]));
        });
        controls
    }

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, controls: &[Real<N>]) {
        for (&(chain, ..), &rise) in self.goals.iter().zip(controls) {
            let goal = frame.goal(chain);
            goal.at.y = goal.at.y + rise;
        }
    }

    fn draw(&self, after: Moment<WIDE>, _: &[f32], sketch: &mut Sketch) {
        draw_goals(after, self.goals.iter().map(|goal| goal.0), sketch);
    }
}
