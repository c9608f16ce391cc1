//! The `stride` op.

use glam::Vec3;
use rigcast_math::simd::{LANES, SimdFloat, SimdQuat, SimdVec3};
use rigcast_rig::{ChainId, JointId, Part};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::debug::{DebugDraw, draw_goals};
use crate::frame::{Frame, FrameView};
use crate::op::{Binder, Op, OpSettings, Stage};

/// Lengthens, widens or splays the stride, by moving the feet's goals around the body. On a clip that
/// travels, give `pelvis` the same `scale_horizontal` as `forward`, or the feet will slide.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct StrideSettings {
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

impl Default for StrideSettings {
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

pub struct StrideOp {
    settings: StrideSettings,
    /// Each chain, with the sign of its side.
    legs: Vec<(ChainId, f32)>,
    /// The joint below the `Spine` chain, and that chain's end.
    spine: [JointId; 2],
}

impl OpSettings for StrideSettings {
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
    type Op = StrideOp;

    fn bind(self, binder: &mut Binder) -> Option<StrideOp> {
        let (calibrated, rig, limited) = (&binder.pair.target, binder.target(), binder.is_limited());
        let spine = rig.part(Part::Spine).map(|chain| [rig.tree.parent[chain.start()], chain.end()]);
        if matches!(self.direction, Direction::Spine) && spine.is_none() {
            binder.problems.push(binder.path.at("direction").error("the target's rig has no chain called Spine"));
        }
        let legs = binder.goals().into_iter().filter(|(index, _)| limited || calibrated.legs.contains(index));
        let legs = legs
            .map(|(index, chain)| (index, calibrated.standing.bone(rig.pelvis, chain.start()).x.signum()))
            .collect();
        Some(StrideOp { settings: self, legs, spine: spine.unwrap_or_default() })
    }
}

impl Op for StrideOp {
    type LiveState = ();

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, _: &[SimdFloat<N>]) {
        let (settings, pair, state) = (&self.settings, frame.pair, &*frame.state);
        let goals = || self.legs.iter().map(|&(chain, _)| state.goal(pair, chain));
        // A side axis stays level as a foot or a pelvis pitches.
        let facing_of = |rotation: SimdQuat<N>| rotation.rotate(Vec3::X).cross(Vec3::Y.into());
        let facing = match settings.direction {
            Direction::Pelvis => facing_of(state.pose.rotation[pair.target.rig.pelvis]),
            Direction::Goals => goals().fold(SimdVec3::ZERO, |sum, goal| sum + facing_of(goal.rotation)),
            Direction::Spine => state.pose.bone(self.spine[0], self.spine[1]).horizontal(),
            Direction::Root => {
                pair.source.rig.root.map_or(Vec3::Z.into(), |root| facing_of(frame.source.rotation[root]))
            }
        }
        .normalize_or_zero();
        let middle =
            goals().fold(SimdVec3::ZERO, |sum, goal| sum + goal.position) * (1.0 / self.legs.len().max(1) as f32);
        for &(chain, side) in &self.legs {
            let hip = frame.state.pose.position[pair.target.rig.chains[chain].start()];
            let goal = frame.goal(chain);
            // Along the stride, across it, and out from the feet's middle.
            goal.position = goal.position
                + facing * ((goal.position - hip).dot(facing) * (settings.forward - 1.0))
                + SimdVec3::from(Vec3::Y).cross(facing) * (side * settings.sideways)
                + (goal.position - middle).horizontal() * (settings.splay - 1.0);
        }
    }

    fn draw(&self, after: FrameView<LANES>, _: &[f32], debug_draw: &mut DebugDraw) {
        draw_goals(after, self.legs.iter().map(|leg| leg.0), debug_draw);
    }
}
