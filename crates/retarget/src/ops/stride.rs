//! The `stride` op.

use glam::Vec3;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Op, Settings, Stage};
use crate::debug::{Sketch, draw_goals};
use crate::frame::{Frame, Moment};
use crate::lanes::{Real, Vector, WIDE};
use crate::stack::Binder;

/// Lengthens, widens or splays the stride, by moving the feet's goals around the body. On a clip that
/// travels, give `pelvis` the same `scale_horizontal` as `forward`, or the feet will slide.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Stride {
    /// Multiplies each foot's distance ahead of or behind its hip.
    #[schemars(range(min = 0, max = 5))]
    forward: f32,
    /// Metres that each foot moves out to its own side.
    sideways: f32,
    /// Multiplies the feet's distances from their middle, over the floor.
    #[schemars(range(min = 0, max = 5))]
    splay: f32,
    /// What says which way is forward.
    direction: Direction,
}

impl Default for Stride {
    fn default() -> Self {
        Self { forward: 1.0, sideways: 0.0, splay: 1.0, direction: Direction::Pelvis }
    }
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Direction {
    /// The way that the pelvis faces.
    Pelvis,
    /// The way that the goals face, on average.
    Goals,
    /// From the start of the `Spine` chain to its end, for a body that lies level.
    Spine,
    /// The way that the source's root faces, or +Z where it has none.
    Root,
}

pub struct Bound {
    settings: Stride,
    /// Each chain, with the sign of its side.
    legs: Vec<(usize, f32)>,
    spine: [usize; 2],
}

impl Settings for Stride {
    const NAME: &'static str = "stride";
    const STAGE: Stage = Stage::Goal(None);
    const EXAMPLE: &'static str = r#"# Steps a fifth shorter, with the feet 3 cm further out.
[[op]]
type = "pelvis"
scale_horizontal = 0.8

[[op]]
type = "fk"

[[op]]
type = "stride"
forward = 0.8
sideways = 0.03

[[op]]
type = "plant"

[[op]]
type = "solve"
"#;
    type Op = Bound;

    fn bind(self, binder: &mut Binder) -> Option<Bound> {
        let (figure, rig, limited) = (&binder.pair.target, binder.target(), binder.is_limited());
        let spine = rig.part(crate::part::Part::Spine).map(|chain| [rig.tree.parent[chain.start()], chain.end()]);
        if matches!(self.direction, Direction::Spine) && spine.is_none() {
            binder.problems.push(binder.place.at("direction").error("the target's rig has no chain called Spine"));
        }
        let legs = binder.goals().into_iter().filter(|(index, _)| limited || figure.legs.contains(index));
        let legs =
            legs.map(|(index, chain)| (index, figure.standing.bone(rig.pelvis, chain.start()).x.signum())).collect();
        Some(Bound { settings: self, legs, spine: spine.unwrap_or_default() })
    }
}

impl Op for Bound {
    type Memory = ();

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, _: &[Real<N>]) {
        let (settings, pair, state) = (&self.settings, frame.pair, &*frame.state);
        let goals = || self.legs.iter().map(|&(chain, _)| state.goal(pair, chain));
        // A side axis stays level as a foot or a pelvis pitches.
        let ahead_of = |turn: crate::lanes::Turn<N>| turn.rotate(Vec3::X).cross(Vec3::Y.into());
        let ahead = match settings.direction {
            Direction::Pelvis => ahead_of(state.pose.turn[pair.target.rig.pelvis]),
            Direction::Goals => goals().fold(Vector::ZERO, |sum, goal| sum + ahead_of(goal.turn)),
            Direction::Spine => state.pose.bone(self.spine[0], self.spine[1]).level(),
            Direction::Root => pair.source.rig.root.map_or(Vec3::Z.into(), |root| ahead_of(frame.source.turn[root])),
        }
        .unit();
        let middle = goals().fold(Vector::ZERO, |sum, goal| sum + goal.at) * (1.0 / self.legs.len().max(1) as f32);
        for &(chain, side) in &self.legs {
            let hip = frame.state.pose.at[pair.target.rig.chains[chain].start()];
            let goal = frame.goal(chain);
            goal.at = goal.at
                + ahead * ((goal.at - hip).dot(ahead) * (settings.forward - 1.0))
                + Vector::from(Vec3::Y).cross(ahead) * (side * settings.sideways)
                + (goal.at - middle).level() * (settings.splay - 1.0);
        }
    }

    fn draw(&self, after: Moment<WIDE>, _: &[f32], sketch: &mut Sketch) {
        draw_goals(after, self.legs.iter().map(|leg| leg.0), sketch);
    }
}
