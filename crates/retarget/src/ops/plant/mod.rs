//! The `plant` op, after Kovar, Schreiner and Gleicher's "Footskate Cleanup for Motion Capture
//! Editing" (2002), with the skinned sole in place of two points.

mod baked;
mod body;
mod ground;
mod limb;
mod live;
mod rigid;
mod stance;

use std::sync::Arc;

use rigcast_math::simd::{LANES, SimdFloat, SimdQuat, SimdVec3, vectorised};
use rigcast_rig::{Chain, ChainId, JointId, Part, Stale};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::debug::{DebugDraw, DebugGeometry, DebugKind, draw_goals};
use crate::frame::{Frame, FrameView};
use crate::op::{Binder, ClipContext, Controls, GoalRole, Op, OpSettings, Stage};
use crate::posed_sole::PosedSole;
use ground::GroundRule;
use limb::PlantedLimb;

/// Leg lengths of clearance between which a source's limb comes to be on the floor.
const ON_FLOOR: [f32; 2] = [0.09, 0.02];

/// Leg lengths below its floor past which a source is swimming or falling, and the target follows it there.
const MAX_SINK: f32 = 0.1;
/// The heights of a source's pelvis, in leg lengths, between which it comes to bear on its feet. The feet of a body that
/// sits or lies on the floor may move as a thicker trunk needs.
const ON_FEET: [f32; 2] = [0.2, 0.4];

/// Keeps soles on the floor wherever the source's feet are down: they roll from heel to toe without
/// sliding, floating or sinking, and the pelvis gives way before a leg overstretches. Hands that
/// rest on the floor or hold still on something are planted too. No skin goes through the floor, and what rests on it
/// in the source rests on it. A slide or a hover that an animator made is kept.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PlantSettings {
    /// Seconds over which a correction fades before and after a contact.
    #[schemars(range(min = 0.02, max = 5))]
    ease: f32,
    /// Lets the pelvis rise, sink and level itself.
    pelvis: bool,
    /// Bends the toes up where they would go through the floor.
    toes: bool,
    /// How far a foot is held from where `fk` has it, in leg lengths, before it is allowed to slide.
    #[schemars(range(min = 0, max = 2))]
    max_hold: f32,
}

impl Default for PlantSettings {
    fn default() -> Self {
        Self { ease: 0.35, pelvis: true, toes: true, max_hold: 1.0 }
    }
}

/// A limb's control channels: its goal's translation and rotation (a scaled axis), the toe's lift, and how firmly it is
/// held.
const TRANSLATION: usize = 0;
const ROTATION: usize = 3;
const TOE_LIFT: usize = 6;
const HOLD_WEIGHT: usize = 7;
const CHANNELS_PER_LIMB: usize = 8;
/// After the last limb's come the pelvis's rotation, as a scaled axis, and its rise.
const PELVIS_CHANNELS: usize = 4;

pub struct PlantOp {
    settings: PlantSettings,
    /// Legs first.
    limbs: Vec<PlantedLimb>,
    /// Whether no leg has a knee. `limbs` then holds the legs alone, and there are no controls.
    has_rigid_legs: bool,
    /// The joint that keeps its rotation when the hips are levelled.
    spine: Option<JointId>,
    /// Whether the pelvis pitches for the feet, as a creature's does.
    pitches: bool,
    /// The place of its rule for the whole body.
    ground_rule: usize,
    /// Whether every toe is placed along with the hips, as on all but odd rigs.
    keeps_fk_current: bool,
}

impl OpSettings for PlantSettings {
    const NAME: &'static str = "plant";
    const STAGE: Stage = Stage::Goal(Some(GoalRole::Planting));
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
    type Op = PlantOp;

    fn bind(self, binder: &mut Binder) -> Option<PlantOp> {
        let pair = binder.pair;
        let mut limbs: Vec<PlantedLimb> = binder
            .driven_goals()
            .into_iter()
            .filter_map(|(chain, from)| PlantedLimb::new(pair, chain, from, &self))
            .collect();
        limbs.sort_by_key(|limb| limb.foot_points.is_none());
        let (rig, tree) = (binder.target(), &binder.target().tree);
        let is_rigid = |limb: &PlantedLimb| limb.foot_points.is_none() || rig.chains[limb.chain].middle.is_none();
        let has_rigid_legs =
            pair.joins_humanoids() && limbs.iter().all(is_rigid) && limbs.iter().any(|limb| limb.foot_points.is_some());
        limbs.retain(|limb| !has_rigid_legs || limb.foot_points.is_some() && self.pelvis);
        let planted: Vec<ChainId> =
            limbs.iter().filter(|limb| limb.foot_points.is_some()).map(|limb| limb.chain).collect();
        let pitches = pair.target.humanoid.is_none() && planted.len() > 2;
        let spine = rig
            .part(Part::Spine)
            .map(Chain::start)
            .filter(|&spine| !pitches && tree.is_ancestor_or_self(rig.pelvis, spine));
        let keeps_fk_current = spine.is_some_and(|spine| {
            let mut toes = limbs.iter().filter_map(|limb| limb.toe);
            toes.all(|toe| {
                tree.is_ancestor_or_self(rig.pelvis, toe.joint) && !tree.is_ancestor_or_self(spine, toe.joint)
            })
        });
        // A body with no legs, such as first-person arms, has no floor of its own.
        (!limbs.is_empty() && !pair.target.legs.is_empty()).then_some(())?;
        let chains: Vec<ChainId> = binder.chains().into_iter().map(|(chain, _)| chain).collect();
        let ground_rule = binder.add_rule(Arc::new(GroundRule::new(pair, &chains, &planted, self.pelvis, self.ease)));
        Some(PlantOp { settings: self, limbs, has_rigid_legs, spine, pitches, ground_rule, keeps_fk_current })
    }
}

impl Op for PlantOp {
    type LiveState = Vec<live::LiveState>;

    fn control_channels(&self) -> usize {
        if self.has_rigid_legs { 0 } else { CHANNELS_PER_LIMB * self.limbs.len() + PELVIS_CHANNELS }
    }

    fn prepare_clip(&self, context: &ClipContext) -> Controls {
        if self.has_rigid_legs { context.empty_controls(0) } else { baked::prepare(self, context) }
    }

    fn new_live_state(&self) -> Self::LiveState {
        self.limbs.iter().map(live::LiveState::new).collect()
    }

    fn prepare_live(
        &self,
        view: FrameView<1>,
        delta_time: Option<f32>,
        live_state: &mut Self::LiveState,
        controls: &mut [f32],
    ) {
        live::prepare(self, view, delta_time, live_state, controls);
    }

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, controls: &[SimdFloat<N>]) {
        frame.state.rule_weights[self.ground_rule] = SimdFloat::ONE;
        if self.has_rigid_legs {
            return rigid::stand(&self.limbs, frame);
        }
        let rig = &frame.pair.target.rig;
        let rise = SimdVec3 { y: controls[controls.len() - 1], ..SimdVec3::ZERO };
        // Goals that are not planted here rise with the body, as far as nothing holds them.
        for (chain, goal) in frame.state.goals.iter_mut_enumerated() {
            if let Some(goal) = goal.as_mut().filter(|_| self.limbs.iter().all(|limb| limb.chain != chain)) {
                goal.position = goal.position + rise * (-goal.hold_weight + 1.0);
            }
        }
        vectorised!(N, {
            let hips = frame.source.position[frame.pair.source.rig.pelvis].y - frame.pair.source_floor;
            let on_feet = (hips / frame.pair.source.leg_length).smoothstep_between(ON_FEET[0], ON_FEET[1]);
            for (limb, controls) in self.limbs.iter().zip(controls.chunks(CHANNELS_PER_LIMB)) {
                let (goal, rotation) = (frame.goal(limb.chain), SimdVec3::from_slice(&controls[ROTATION..]));
                goal.position = goal.position + SimdVec3::from_slice(&controls[TRANSLATION..])
                    - if limb.foot_points.is_some() { SimdVec3::ZERO } else { rise * goal.hold_weight };
                if !rotation.is_zero() {
                    goal.rotation = SimdQuat::from_scaled_axis(rotation) * goal.rotation;
                }
                let (held, bears) = (
                    controls[HOLD_WEIGHT].min(1.0),
                    if limb.foot_points.is_some() { on_feet } else { SimdFloat::ZERO },
                );
                goal.hold_weight = goal.hold_weight.max(held * bears);
                goal.floor_weight = goal.floor_weight.max(held * (-bears + 1.0));
                if let Some(toe) = limb.toe {
                    let local = &mut frame.state.pose.local_rotation[toe.joint];
                    *local = *local * SimdQuat::from_axis_angle(toe.lift_axis.into(), controls[TOE_LIFT]);
                }
            }
            let (pose, tree) = (&mut frame.state.pose, &rig.tree);
            let ([left, right], levelling) = (
                frame.pair.target.hips,
                SimdQuat::from_scaled_axis(SimdVec3::from_slice(&controls[controls.len() - PELVIS_CHANNELS..])),
            );
            // The pelvis rises, and is levelled about the point between the hips. The spine keeps its rotation.
            let hips = (pose.position[left] + pose.position[right]) * 0.5;
            pose.set_position(tree, rig.pelvis, hips + rise + levelling.rotate(pose.position[rig.pelvis] - hips));
            pose.set_rotation(tree, rig.pelvis, levelling * pose.rotation[rig.pelvis]);
            if let Some(spine) = self.spine {
                let (rotation, position) = (pose.rotation[spine], pose.position[spine]);
                pose.update_subtree_above(tree, rig.pelvis, spine);
                pose.set_rotation(tree, spine, rotation);
                pose.offset_positions(&tree.subtree(spine)[1..], pose.position[spine] - position);
            }
            if !self.keeps_fk_current {
                pose.stale = Stale::RotationsAndPositions;
            }
        });
    }

    fn draw(&self, after: FrameView<LANES>, controls: &[f32], debug_draw: &mut DebugDraw) {
        draw_goals(after, self.limbs.iter().map(|limb| limb.chain), debug_draw);
        let (view, mut sole) = (after.block(), PosedSole::default());
        for (limb, _) in self
            .limbs
            .iter()
            .zip(controls.chunks(CHANNELS_PER_LIMB))
            .filter(|(_, controls)| controls[HOLD_WEIGHT] > 0.99)
        {
            let lowest = sole.pose(&limb.sole, &view.at_goal(limb.chain, &view.goal(limb.chain))).0[after.lane];
            let points = (0..limb.sole.points.len()).map(|index| sole.point(&limb.sole, index).lane(after.lane));
            let touching = points.filter(|point| point.y < lowest + limb.contact_patch);
            debug_draw.extend(touching.map(|point| (DebugKind::Contact, DebugGeometry::Point(point))));
        }
    }
}
