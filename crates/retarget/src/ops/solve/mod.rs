//! The `solve` op.

mod baked;
mod between_keys;
mod body;
mod limbs;
mod live;

use std::sync::Arc;

use rigcast_math::simd::{LANES, SimdFloat, SimdVec3};
use rigcast_rig::{Chain, ChainId, Part, Solver};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::debug::{DebugDraw, DebugGeometry, DebugKind};
use crate::frame::{Frame, FrameState, FrameView, Goal};
use crate::limb_ik::{ChainSolver, SOFTNESS};
use crate::op::{Binder, ClipContext, Controls, Op, OpSettings, Stage};
use crate::pair::RigPair;
use body::{BodySolve, Holds};
use limbs::Limb;

/// An end that is held less firmly than this stays where the whole-body solve leaves it.
const FIRM_HOLD: f32 = 0.6;

/// Brings each chain's end to its goal, with the solver that the rig gives the chain. Then moves the whole body as little
/// as it can to meet what `plant`, `self_contact` and `avoid` ask of it. A pose that needs no fix is left alone.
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

pub struct SolveOp {
    settings: SolveSettings,
    /// A limb comes before any that hangs from it.
    limbs: Vec<Limb>,
    /// `None` where no op asks anything of the whole body.
    body: Option<BodySolve>,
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
            Limb {
                chain: index,
                solver: ChainSolver::new(calibrated, chain),
                clavicle: clavicle
                    .map(|clavicle| clavicle.start())
                    .filter(|&joint| self.clavicle > 0.0 && rig.tree.is_ancestor_or_self(joint, chain.start())),
                full_body: self.full_body || chain.solver == Solver::FullBody,
                is_leg: calibrated.legs.contains(&index),
            }
        };
        let limbs: Vec<Limb> = chains.into_iter().map(limb).collect();
        let moves_pelvis = limbs.iter().any(|limb| limb.full_body);
        let body = (moves_pelvis || !binder.rules.is_empty()).then(|| {
            binder.add_rule(Arc::new(Holds { moves_pelvis }));
            BodySolve::new(binder.pair, binder.rules.clone(), &limbs)
        });
        Some(SolveOp { settings: self, limbs, body })
    }
}

impl SolveOp {
    /// Gives the pose that the whole-body solve corrects. The goals are left in place.
    fn reach_goals<const N: usize>(&self, pair: &RigPair, state: &mut FrameState<N>) {
        if self.limbs.iter().any(|limb| limb.full_body && state.goals[limb.chain].is_some()) {
            // Feet stay where they are while the body moves.
            for limb in self.limbs.iter().filter(|limb| limb.is_leg) {
                state.goals[limb.chain] = Some(
                    state.goals[limb.chain]
                        .unwrap_or(Goal { hold_weight: SimdFloat::ONE, ..state.goal(pair, limb.chain) }),
                );
            }
        }
        for limb in &self.limbs {
            if let Some(goal) = &state.goals[limb.chain] {
                limb.reach(&pair.target.rig.tree, &mut state.pose, goal, &self.settings);
            }
        }
    }

    /// Applies the corrections, puts the ends that are held back exactly where they were, and lifts them.
    fn correct<const N: usize>(&self, body: &BodySolve, state: &mut FrameState<N>, controls: &[SimdFloat<N>]) {
        let FrameState { pose, goals, .. } = state;
        for limb in &self.limbs {
            match &mut goals[limb.chain] {
                Some(goal) if limb.full_body => goal.hold_weight = SimdFloat::ONE,
                Some(goal) => {
                    (goal.position, goal.rotation) = (pose.position[limb.solver.end], pose.rotation[limb.solver.end])
                }
                None => {}
            }
        }
        body.correct(pose, controls);
        for (limb, &lift) in self.limbs.iter().zip(&controls[body.first_lift_channel()..]) {
            let mut goal = Goal::at(pose.position[limb.solver.end], pose.rotation[limb.solver.end]);
            let held = goals[limb.chain].unwrap_or(goal);
            let firmness = held.hold_weight.smoothstep_between(FIRM_HOLD, 1.0);
            if (firmness + lift).any_positive() {
                goal.position = goal.position.lerp(held.position, firmness) + SimdVec3 { y: lift, ..SimdVec3::ZERO };
                goal.rotation = goal.rotation.nlerp(held.rotation, firmness);
                limb.reach(&body.pair.target.rig.tree, pose, &goal, &self.settings);
            }
        }
    }
}

impl Op for SolveOp {
    type LiveState = Option<live::LiveState>;

    fn control_channels(&self) -> usize {
        self.body.as_ref().map_or(0, |body| body.first_lift_channel() + self.limbs.len())
    }

    fn new_live_state(&self) -> Self::LiveState {
        self.body.as_ref().map(live::LiveState::new)
    }

    fn prepare_live(
        &self,
        view: FrameView<1>,
        delta_time: Option<f32>,
        live_state: &mut Self::LiveState,
        controls: &mut [f32],
    ) {
        if let Some((body, live_state)) = self.body.as_ref().zip(live_state.as_mut()) {
            live_state.prepare(self, body, view, delta_time, controls);
        }
    }

    fn prepare_clip(&self, context: &ClipContext) -> Controls {
        self.body.as_ref().map_or_else(|| context.empty_controls(0), |body| baked::prepare(self, body, context))
    }

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, controls: &[SimdFloat<N>]) {
        self.reach_goals(frame.pair, frame.state);
        if let Some(body) = self.body.as_ref().filter(|_| controls.iter().any(|control| control.abs().any_positive())) {
            self.correct(body, frame.state, controls);
        }
        self.limbs.iter().for_each(|limb| frame.state.goals[limb.chain] = None);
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
