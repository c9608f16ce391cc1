//! The `plant` op, after Kovar, Schreiner and Gleicher's "Footskate Cleanup for Motion Capture
//! Editing" (2002), with the skinned sole in place of two points.

mod baked;
mod body;
mod limb;
mod live;
mod rigid;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Claim, Op, Settings, Stage};
use crate::bake::{Ahead, Controls};
use crate::debug::{DebugGeometry, DebugKind, Sketch, draw_goals};
use crate::frame::{Frame, Moment};
use crate::lanes::{Real, Turn, Vector, WIDE, vectorised};
use crate::part::Part;
use crate::pose::Stale;
use crate::rig::Chain;
use crate::stack::Binder;
use crate::surface::PosedSole;
use limb::Limb;

/// Keeps soles on the floor wherever the source's feet are down: they roll from heel to toe without
/// sliding, floating or sinking, and the pelvis gives way before a leg overstretches. Hands that
/// rest on the floor or hold still on something are planted too, and a body that sits or lies rests on the floor.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Plant {
    /// Seconds over which a correction fades before and after a contact.
    #[schemars(range(min = 0.02, max = 5))]
    ease: f32,
    /// Lets the pelvis rise, sink and level itself.
    pelvis: bool,
    /// Bends the toes up where they would go through the floor.
    toes: bool,
    /// How far a foot is held from where `fk` has it, in legs, before it is let slide.
    #[schemars(range(min = 0, max = 2))]
    max_hold: f32,
}

impl Default for Plant {
    fn default() -> Self {
        Self { ease: 0.35, pelvis: true, toes: true, max_hold: 0.45 }
    }
}

/// Where each number is among a limb's controls. The pelvis's turn and rise come after the last limb's.
const SHIFT: usize = 0;
const TURN: usize = 3;
const TOE: usize = 6;
const HELD: usize = 7;
const PER_LIMB: usize = 8;

pub struct Bound {
    settings: Plant,
    /// Legs first.
    limbs: Vec<Limb>,
    /// Whether no leg has a knee. `limbs` then holds the legs alone, and there are no controls.
    is_on_stilts: bool,
    /// The joint that keeps its turn when the hips are levelled.
    spine: Option<usize>,
    /// Whether every toe is placed along with the hips, as on all but odd rigs.
    stays_settled: bool,
}

impl Settings for Plant {
    const NAME: &'static str = "plant";
    const STAGE: Stage = Stage::Goal(Some(Claim::Planting));
    const EXAMPLE: &'static str = r#"[[op]]
type = "pelvis"

[[op]]
type = "fk"

# Feet alone, and only on characters near the camera.
[[op]]
type = "plant"
chains = ["LeftLeg", "RightLeg"]
max_lod = 1

[[op]]
type = "solve"
"#;
    type Op = Bound;

    fn bind(self, binder: &mut Binder) -> Option<Bound> {
        let pair = binder.pair;
        let mut limbs: Vec<Limb> = binder
            .driven_goals()
            .into_iter()
            .filter_map(|(chain, from)| Limb::new(pair, chain, from, self.toes))
            .collect();
        limbs.sort_by_key(|limb| limb.tread.is_none());
        let (rig, tree) = (binder.target(), &binder.target().tree);
        let is_rigid = |limb: &Limb| limb.tread.is_none() || rig.chains[limb.chain].middle.is_none();
        let is_on_stilts =
            pair.joins_humanoids() && limbs.iter().all(is_rigid) && limbs.iter().any(|limb| limb.tread.is_some());
        limbs.retain(|limb| !is_on_stilts || limb.tread.is_some() && self.pelvis);
        let spine = rig.part(Part::Spine).map(Chain::start).filter(|&spine| tree.holds(rig.pelvis, spine));
        let stays_settled = spine.is_some_and(|spine| {
            let mut toes = limbs.iter().filter_map(|limb| limb.toe);
            toes.all(|toe| tree.holds(rig.pelvis, toe.joint) && !tree.holds(spine, toe.joint))
        });
        (!limbs.is_empty()).then_some(Bound { settings: self, limbs, is_on_stilts, spine, stays_settled })
    }
}

impl Op for Bound {
    type Memory = Vec<live::Memory>;

    fn control_count(&self) -> usize {
        if self.is_on_stilts { 0 } else { PER_LIMB * self.limbs.len() + 4 }
    }

    fn prepare(&self, ahead: &Ahead) -> Controls {
        if self.is_on_stilts { ahead.controls(0) } else { baked::prepare(self, ahead) }
    }

    fn memory(&self) -> Self::Memory {
        self.limbs.iter().map(live::Memory::new).collect()
    }

    fn follow(&self, now: Moment<1>, step: Option<f32>, memory: &mut Self::Memory, controls: &mut [f32]) {
        live::follow(self, now, step, memory, controls);
    }

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, controls: &[Real<N>]) {
        if self.is_on_stilts {
            return rigid::stand(&self.limbs, frame);
        }
        let rig = &frame.pair.target.rig;
        let rise = Vector { y: controls[controls.len() - 1], ..Vector::ZERO };
        for (chain, goal) in frame.state.goals.iter_mut().enumerate() {
            if let Some(goal) = goal.as_mut().filter(|_| self.limbs.iter().all(|limb| limb.chain != chain)) {
                goal.at = goal.at + rise * (-goal.held + 1.0);
            }
        }
        vectorised!(N, {
            for (limb, controls) in self.limbs.iter().zip(controls.chunks(PER_LIMB)) {
                let (goal, turn) = (frame.goal(limb.chain), Vector::read(&controls[TURN..]));
                goal.at = goal.at + Vector::read(&controls[SHIFT..])
                    - if limb.tread.is_some() { Vector::ZERO } else { rise * goal.held };
                if !turn.is_zero() {
                    goal.turn = Turn::from_scaled_axis(turn) * goal.turn;
                }
                goal.held = goal.held.max(controls[HELD]);
                if let Some(toe) = limb.toe {
                    let local = &mut frame.state.pose.local[toe.joint];
                    *local = *local * Turn::about(toe.lift_axis.into(), controls[TOE]);
                }
            }
            let (pose, tree) = (&mut frame.state.pose, &rig.tree);
            let ([left, right], levelling) =
                (frame.pair.target.hips, Turn::from_scaled_axis(Vector::read(&controls[controls.len() - 4..])));
            let hips = (pose.at[left] + pose.at[right]) * 0.5;
            pose.put(tree, rig.pelvis, hips + rise + levelling.rotate(pose.at[rig.pelvis] - hips));
            pose.aim(tree, rig.pelvis, levelling * pose.turn[rig.pelvis]);
            if let Some(spine) = self.spine {
                let (turn, at) = (pose.turn[spine], pose.at[spine]);
                pose.refresh_up_to(tree, rig.pelvis, spine);
                pose.aim(tree, spine, turn);
                pose.carry(&tree.subtree(spine)[1..], pose.at[spine] - at);
            }
            if !self.stays_settled {
                pose.stale = Stale::TurnsAndPositions;
            }
        });
    }

    fn draw(&self, after: Moment<WIDE>, controls: &[f32], sketch: &mut Sketch) {
        draw_goals(after, self.limbs.iter().map(|limb| limb.chain), sketch);
        let (now, mut sole) = (after.view(), PosedSole::default());
        for (limb, _) in self.limbs.iter().zip(controls.chunks(PER_LIMB)).filter(|(_, controls)| controls[HELD] > 0.99)
        {
            let lowest = sole.pose(&limb.sole, &now.at_goal(limb.chain, &now.goal(limb.chain))).0[after.lane];
            let points = (0..limb.sole.points.len()).map(|index| sole.point(&limb.sole, index).lane(after.lane));
            let touching = points.filter(|point| point.y < lowest + limb.patch);
            sketch.extend(touching.map(|point| (DebugKind::Contact, DebugGeometry::Point(point))));
        }
    }
}
