//! The `solve` op.

use rigcast_math::simd::{LANES, SimdFloat, vectorised};
use rigcast_rig::{Chain, ChainId, JointId, Part, Solver};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::debug::{DebugDraw, DebugGeometry, DebugKind};
use crate::frame::{Frame, FrameView};
use crate::ik::{ChainSolver, SOFTNESS, full_body};
use crate::op::{Binder, Op, OpSettings, Stage};

/// The clavicle starts to help at this many times the arm's own soft zone, so before the arm is straight.
const CLAVICLE_SOFTNESS_FACTOR: f32 = 4.0;

/// Brings each chain's end to its goal, with the solver that the rig gives the chain. A goal that no
/// op has moved is left alone.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SolveSettings {
    /// The fraction of a limb's length over which its reach softens, so that it never snaps straight.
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

impl Default for SolveSettings {
    fn default() -> Self {
        Self { softness: SOFTNESS, rotation_weight: 1.0, clavicle: 25.0, full_body: false }
    }
}

struct SolvedLimb {
    chain: ChainId,
    solver: ChainSolver,
    clavicle: Option<JointId>,
    full_body: bool,
    is_leg: bool,
}

pub struct SolveOp {
    settings: SolveSettings,
    /// A limb comes before any that hangs from it.
    limbs: Vec<SolvedLimb>,
    spine: Vec<JointId>,
}

impl OpSettings for SolveSettings {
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
    type Op = SolveOp;

    fn bind(self, binder: &mut Binder) -> Option<SolveOp> {
        let (calibrated, rig) = (&binder.pair.target, binder.target());
        let mut chains = binder.goals();
        chains.sort_by_key(|(_, chain)| rig.tree.ancestors_and_self(chain.start()).count());
        let limb = |(index, chain): (ChainId, &Chain)| {
            let clavicle = if let Some(Part::Arm(side)) = chain.part { rig.part(Part::Clavicle(side)) } else { None };
            SolvedLimb {
                chain: index,
                solver: ChainSolver::new(calibrated, chain),
                clavicle: clavicle
                    .map(|clavicle| clavicle.start())
                    .filter(|&joint| self.clavicle > 0.0 && rig.tree.is_ancestor_or_self(joint, chain.start())),
                full_body: self.full_body || chain.solver == Solver::FullBody,
                is_leg: calibrated.legs.contains(&index),
            }
        };
        let limbs = chains.into_iter().map(limb).collect();
        Some(SolveOp {
            limbs,
            spine: rig.part(Part::Spine).map_or(Vec::new(), |chain| chain.joints.clone()),
            settings: self,
        })
    }
}

impl Op for SolveOp {
    type LiveState = ();

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, _: &[SimdFloat<N>]) {
        let (rig, softness) = (&frame.pair.target.rig, self.settings.softness);
        if self.limbs.iter().any(|limb| limb.full_body && frame.state.goals[limb.chain].is_some()) {
            // Feet stay where they are while the body moves.
            self.limbs.iter().filter(|limb| limb.is_leg).for_each(|limb| _ = frame.goal(limb.chain));
            let goals = &frame.state.goals;
            let pulls =
                self.limbs.iter().filter_map(|limb| Some((&limb.solver, goals[limb.chain]?.position, limb.full_body)));
            full_body::pull(&rig.tree, &mut frame.state.pose, (rig.pelvis, &self.spine), pulls, softness);
        }
        vectorised!(N, {
            for limb in &self.limbs {
                let Some(goal) = frame.state.goals[limb.chain].take() else { continue };
                let (pose, end) = (&mut frame.state.pose, rig.chains[limb.chain].end());
                if let Some(clavicle) = limb.clavicle {
                    let shortfall = limb.solver.shortfall(pose, goal.position, CLAVICLE_SOFTNESS_FACTOR * softness);
                    if !shortfall.is_zero() {
                        full_body::lean(pose, clavicle, &limb.solver, shortfall, self.settings.clavicle.to_radians());
                        pose.update_subtree_above(&rig.tree, clavicle, end);
                    }
                }
                // This leaves the end's own rotation, and all below it, to be set next.
                limb.solver.solve(&rig.tree, pose, goal.position, goal.swivel, softness);
                let weight = self.settings.rotation_weight;
                pose.set_rotation(
                    &rig.tree,
                    end,
                    if weight < 1.0 { pose.rotation[end].slerp(goal.rotation, weight) } else { goal.rotation },
                );
                pose.update_joints(&rig.tree, &rig.tree.subtree(end)[1..]);
            }
        });
    }

    fn draw(&self, after: FrameView<LANES>, _: &[f32], debug_draw: &mut DebugDraw) {
        for [base, middle, end] in self.limbs.iter().filter_map(|limb| after.pair.target.rig.chains[limb.chain].limb())
        {
            let out = (after.position(middle) - after.position(base))
                .reject_from(after.position(end) - after.position(base))
                .normalize_or_zero();
            debug_draw.push((
                DebugKind::Pole,
                DebugGeometry::Line(
                    after.position(middle),
                    after.position(middle) + out * 0.2 * after.pair.target.leg_length,
                ),
            ));
        }
    }
}
