//! The `solve` op.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Op, Settings, Stage};
use crate::debug::{DebugGeometry, DebugKind, Sketch};
use crate::frame::{Frame, Moment};
use crate::lanes::{Real, WIDE, vectorised};
use crate::part::Part;
use crate::solvers::{Reacher, SOFTNESS, full_body};
use crate::spec::Solver;
use crate::stack::Binder;

/// Brings each chain's end to its goal, with the solver that the rig gives the chain. A goal that no
/// op has moved is left alone.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Solve {
    /// The share of a limb's length over which its reach softens, so that it never snaps straight.
    #[schemars(range(min = 0, max = 0.5))]
    softness: f32,
    /// How much of the goal's rotation the end takes; at 0 it turns with the limb.
    #[schemars(range(min = 0, max = 1))]
    rotation_weight: f32,
    /// The most that a clavicle swings to share a long reach, in degrees.
    #[schemars(range(min = 0, max = 90))]
    clavicle: f32,
    /// Moves the pelvis and spine for every goal that is out of reach, as the `full_body` solver does for one.
    full_body: bool,
}

impl Default for Solve {
    fn default() -> Self {
        Self { softness: SOFTNESS, rotation_weight: 1.0, clavicle: 25.0, full_body: false }
    }
}

struct Limb {
    chain: usize,
    reacher: Reacher,
    clavicle: Option<usize>,
    full_body: bool,
    leg: bool,
}

pub struct Bound {
    settings: Solve,
    /// A limb comes before any that hangs from it.
    limbs: Vec<Limb>,
    spine: Vec<usize>,
}

impl Settings for Solve {
    const NAME: &'static str = "solve";
    const STAGE: Stage = Stage::Solve;
    const EXAMPLE: &'static str = r#"[[op]]
type = "pelvis"

[[op]]
type = "fk"

[[op]]
type = "plant"

[[op]]
type = "goals"
chains = ["LeftArm", "RightArm"]
blend_to_source = 1.0

# A small character leans in to put its hands where the source's were.
[[op]]
type = "solve"
full_body = true
"#;
    type Op = Bound;

    fn bind(self, binder: &mut Binder) -> Option<Bound> {
        let (figure, rig) = (&binder.pair.target, binder.target());
        let mut chains = binder.goals();
        chains.sort_by_key(|(_, chain)| rig.tree.lineage(chain.start()).count());
        let limb = |(index, chain): (usize, &crate::rig::Chain)| {
            let clavicle = if let Some(Part::Arm(side)) = chain.part { rig.part(Part::Clavicle(side)) } else { None };
            Limb {
                chain: index,
                reacher: Reacher::new(figure, chain),
                clavicle: clavicle
                    .map(|clavicle| clavicle.start())
                    .filter(|&joint| self.clavicle > 0.0 && rig.tree.holds(joint, chain.start())),
                full_body: self.full_body || chain.solver == Solver::FullBody,
                leg: figure.legs.contains(&index),
            }
        };
        let limbs = chains.into_iter().map(limb).collect();
        Some(Bound {
            limbs,
            spine: rig.part(Part::Spine).map_or(Vec::new(), |chain| chain.joints.clone()),
            settings: self,
        })
    }
}

impl Op for Bound {
    type Memory = ();

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, _: &[Real<N>]) {
        let (rig, softness) = (&frame.pair.target.rig, self.settings.softness);
        if self.limbs.iter().any(|limb| limb.full_body && frame.state.goals[limb.chain].is_some()) {
            // Feet stay where they are while the body moves.
            self.limbs.iter().filter(|limb| limb.leg).for_each(|limb| _ = frame.goal(limb.chain));
            let goals = &frame.state.goals;
            let pulls =
                self.limbs.iter().filter_map(|limb| Some((&limb.reacher, goals[limb.chain]?.at, limb.full_body)));
            full_body::pull(&rig.tree, &mut frame.state.pose, (rig.pelvis, &self.spine), pulls, softness);
        }
        vectorised!(N, {
            for limb in &self.limbs {
                let Some(goal) = frame.state.goals[limb.chain].take() else { continue };
                let (pose, end) = (&mut frame.state.pose, rig.chains[limb.chain].end());
                if let Some(clavicle) = limb.clavicle {
                    let shortfall = limb.reacher.shortfall(pose, goal.at, 4.0 * softness);
                    if !shortfall.is_zero() {
                        full_body::lean(pose, clavicle, &limb.reacher, shortfall, self.settings.clavicle.to_radians());
                        pose.refresh_up_to(&rig.tree, clavicle, end);
                    }
                }
                limb.reacher.solve(&rig.tree, pose, goal.at, goal.swivel, softness);
                let weight = self.settings.rotation_weight;
                pose.aim(
                    &rig.tree,
                    end,
                    if weight < 1.0 { pose.turn[end].slerp(goal.turn, weight) } else { goal.turn },
                );
                pose.place(&rig.tree, &rig.tree.subtree(end)[1..]);
            }
        });
    }

    fn draw(&self, after: Moment<WIDE>, _: &[f32], sketch: &mut Sketch) {
        for [base, middle, end] in self.limbs.iter().filter_map(|limb| after.pair.target.rig.chains[limb.chain].limb())
        {
            let out =
                (after.at(middle) - after.at(base)).reject_from(after.at(end) - after.at(base)).normalize_or_zero();
            sketch.push((
                DebugKind::Pole,
                DebugGeometry::Line(after.at(middle), after.at(middle) + out * 0.2 * after.pair.target.leg),
            ));
        }
    }
}
