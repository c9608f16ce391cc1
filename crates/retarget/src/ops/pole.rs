//! The `pole` op.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Op, Settings, Stage};
use crate::figure::Stance;
use crate::frame::Frame;
use crate::lanes::{Real, Turn, Vector};
use crate::solvers::Hinged;
use crate::stack::Binder;

/// Swings a knee or elbow about its limb until it points as the source's does.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Pole {
    /// How far it is brought round to the source's.
    #[schemars(range(min = 0, max = 1))]
    align: f32,
    /// Degrees to swing it further, anticlockwise as seen from the limb's end.
    #[schemars(range(min = -180, max = 180))]
    angle: f32,
    /// Keeps the angle that the two have between them in their retarget poses.
    keep_offset: bool,
}

impl Default for Pole {
    fn default() -> Self {
        Self { align: 1.0, angle: 0.0, keep_offset: false }
    }
}

struct Limb {
    chain: usize,
    source: Hinged,
    target: Hinged,
    offset: f32,
}

pub struct Bound {
    settings: Pole,
    limbs: Vec<Limb>,
}

/// A limb's bend axis, once the limb has been swung to lie along `line`.
fn axis_along<const N: usize>(limb: &Hinged, turn: &[Turn<N>], at: &[Vector<N>], line: Vector<N>) -> Vector<N> {
    Turn::between(at[limb.joints[2]] - at[limb.joints[0]], line).rotate(limb.axis_in(turn, at))
}

impl Settings for Pole {
    const NAME: &'static str = "pole";
    const STAGE: Stage = Stage::Goal(None);
    const EXAMPLE: &'static str = r#"[[op]]
type = "pelvis"

[[op]]
type = "fk"

# The left knee points 15° further round than the source's.
[[op]]
type = "pole"
chains = ["LeftLeg"]
angle = 15

[[op]]
type = "solve"
"#;
    type Op = Bound;

    fn bind(self, binder: &mut Binder) -> Option<Bound> {
        let pair = binder.pair;
        let limb = |(chain, from): (usize, usize)| {
            let source = Hinged::of(&pair.source, &pair.source.rig.chains[from])?;
            let target = Hinged::of(&pair.target, &pair.target.rig.chains[chain])?;
            let line = Vector::<1>::from(pair.target_pose.bone(target.joints[0], target.joints[2])).unit();
            let axis = |limb: &Hinged, pose: &Stance| {
                let (turn, at): (Vec<Turn<1>>, Vec<Vector<1>>) =
                    pose.turn.iter().zip(&pose.at).map(|(&turn, &at)| (Turn::from(turn), Vector::from(at))).unzip();
                axis_along(limb, &turn, &at, line)
            };
            let offset = axis(&source, &pair.source_pose).angle_about(line, axis(&target, &pair.target_pose)).0[0];
            Some(Limb { chain, source, target, offset: if self.keep_offset { offset } else { 0.0 } })
        };
        Some(Bound { limbs: binder.driven_goals().into_iter().filter_map(limb).collect(), settings: self })
    }
}

impl Op for Bound {
    type Memory = ();

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, _: &[Real<N>]) {
        for limb in &self.limbs {
            let line = (frame.goal(limb.chain).at - frame.state.pose.at[limb.target.joints[0]]).unit();
            let own = axis_along(&limb.target, &frame.state.pose.turn, &frame.state.pose.at, line);
            let model = axis_along(&limb.source, &frame.source.turn, &frame.source.at, line);
            let goal = frame.goal(limb.chain);
            goal.swivel = goal.swivel.lerp(own.angle_about(line, model) + limb.offset, self.settings.align)
                + self.settings.angle.to_radians();
        }
    }
}
