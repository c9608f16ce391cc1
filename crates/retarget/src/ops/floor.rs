//! The `floor` op.

use glam::Vec3A;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Op, Settings, Stage};
use crate::debug::{Sketch, draw_goals};
use crate::frame::{Frame, Moment};
use crate::lanes::{Real, WIDE};
use crate::signal::ease;
use crate::stack::Binder;
use crate::surface::Sole;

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
        let standing = if target.humanoid { target.lift - source.lift } else { 0.0 };
        let goal = |(chain, from): (usize, usize)| {
            (chain, source.rig.chains[from].end(), if target.legs.contains(&chain) { standing } else { 0.0 })
        };
        let most_points = target.surface.limbs.iter().flatten().map(|skin| skin.sole.points.len()).max().unwrap_or(0);
        Some(Bound { goals: binder.driven_goals().into_iter().map(goal).collect(), settings: self, most_points })
    }
}

impl Op for Bound {
    type Memory = Vec<Vec3A>;

    fn control_count(&self) -> usize {
        self.goals.len()
    }

    fn memory(&self) -> Self::Memory {
        Vec::with_capacity(self.most_points)
    }

    fn follow<const N: usize>(&self, now: Moment<N>, _: Option<f32>, points: &mut Self::Memory, controls: &mut [f32]) {
        let (settings, target, floor) = (&self.settings, &now.pair.target, now.pair.target_floor);
        for (&(chain, source_end, offset), rise) in self.goals.iter().zip(controls) {
            let (goal, height) = (now.goal(chain), now.source_at(now.source_joint(source_end).1).y);
            *rise = (height + offset * settings.keep_height_offset - goal.1.y)
                * ease(height - floor, settings.far, settings.near);
            if let Some(skin) = target.skin(chain).filter(|_| settings.sole) {
                skin.sole.pose(&target.rig.tree, now.joint_at_goal(chain, goal), points);
                *rise = rise.max(floor - Sole::lowest(points));
            }
        }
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
