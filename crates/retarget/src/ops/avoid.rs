//! The `avoid` op.

use std::sync::Arc;

use rigcast_collide::{Obstacle, SegmentSet};
use rigcast_ik::{Help, Priority, Term, correction_length};
use rigcast_math::simd::{LANES, SimdFloat};
use rigcast_rig::{ChainId, SegmentKind, SegmentedBody};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::debug::{DebugDraw, DebugGeometry, DebugKind};
use crate::frame::{Frame, FrameView};
use crate::op::{Binder, Op, OpSettings, Stage};
use crate::pair::RigPair;
use crate::whole_body::{Arm, ArmPair, BodyFrame, Rule, gap_ratio, target_at_rest};

/// In body heights, how far skin may press into skin: a forearm or a hand, and one leg into the other.
const ARM_SLACK: f32 = 0.001;
const LEG_SLACK: f32 = 0.008;
/// The same for an upper arm, in its radii. It folds into the armpit whenever an arm hangs.
const UPPER_ARM_SLACK: f32 = 0.7;
/// In body heights, the radius of an arm that is soft enough for all of that. A thinner one has less to give.
const THICK_ARM: f32 = 0.07;

/// Hands that are farther apart than this many arm lengths are not brought together by any correction.
const FAR_HANDS: f32 = 0.2;
/// Under this `limit`, in degrees, the body does not help either, since the arm would turn with it.
const HELPED_LIMIT: f32 = 30.0;
/// A prop's weight against the skin's. A long one levers so hard that it would else decide the whole pose.
const PROP_WEIGHT: f32 = 0.04;

/// Keeps arms and what the hands hold out of the trunk, head and legs, and legs out of each other. Spine, neck and
/// clavicles help. What overlaps on the source's own mesh, or on the target's at rest, is allowed.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AvoidSettings {
    /// Metres of room to leave; below zero lets the arms press in.
    #[schemars(range(min = -0.2, max = 0.2))]
    margin: f32,
    /// The most that an elbow swings round, in degrees.
    #[schemars(range(min = 0, max = 120))]
    swivel: f32,
    /// The most that an arm's bones are turned from the source's gesture, in degrees. Set it where likeness matters
    /// more than clearance. Under 30, the spine, neck and clavicles keep still.
    #[schemars(range(min = 0, max = 180))]
    limit: f32,
    /// Seconds over which the arm moves aside.
    #[schemars(range(min = 0, max = 2))]
    ease: f32,
}

impl Default for AvoidSettings {
    fn default() -> Self {
        Self { margin: 0.0, swivel: 120.0, limit: 180.0, ease: 0.3 }
    }
}

/// Some segments, and those that they stay out of.
struct Separation {
    target: [SegmentSet; 2],
    /// The same on the source, where it has a skin to tell what its animator allowed.
    source: Option<[SegmentSet; 2]>,
    /// Metres: the overlap at rest, which is not above zero, and what is added to any allowance.
    at_rest: f32,
    margin: f32,
    weight: f32,
    help: Help,
}

struct AvoidRule {
    settings: AvoidSettings,
    arms: Vec<ArmPair>,
    separations: Vec<Separation>,
    gap_ratio: f32,
    is_source_measured: bool,
    is_limited: bool,
}

pub struct AvoidOp {
    rule: usize,
}

impl OpSettings for AvoidSettings {
    const NAME: &'static str = "avoid";
    const STAGE: Stage = Stage::Goal(None);
    const EXAMPLE: &'static str = r#"[[op]]
type = "pelvis"

[[op]]
type = "fk"

# Leaves 2 cm for a coat that the mesh does not have.
[[op]]
type = "avoid"
margin = 0.02

[[op]]
type = "solve"
"#;
    type Op = AvoidOp;

    fn bind(self, binder: &mut Binder) -> Option<AvoidOp> {
        let (pair, is_limited) = (binder.pair, binder.is_limited());
        let chains: Vec<ChainId> = binder.driven_goals().into_iter().map(|(chain, _)| chain).collect();
        // A skeleton with no mesh has no body to keep out of.
        (pair.joins_humanoids() && pair.target.segmented().is_measured).then_some(())?;
        let arms = ArmPair::find(pair, &chains);
        let mut separations = arm_separations(pair, &arms, self.margin, is_limited || self.limit < HELPED_LIMIT);
        separations.extend(leg_separations(pair, &chains));
        let mut at_rest = target_at_rest(pair);
        for Separation { target: [segments, others], at_rest: overlap, .. } in &mut separations {
            *overlap = at_rest.distance(*segments, Obstacle::Segments(*others), 0.0);
        }
        separations.retain(|separation| {
            separation.target[0].iter().any(|segment| pair.target.segmented().has_probes(segment))
        });
        let is_source_measured = pair.source.segmented().is_measured;
        let rule =
            AvoidRule { settings: self, arms, separations, gap_ratio: gap_ratio(pair), is_source_measured, is_limited };
        (!rule.separations.is_empty()).then(|| AvoidOp { rule: binder.add_rule(Arc::new(rule)) })
    }
}

const LIMB: [SegmentKind; 3] = [SegmentKind::Upper, SegmentKind::Lower, SegmentKind::End];

fn arm_separations(pair: &RigPair, arms: &[ArmPair], margin: f32, is_limited: bool) -> Vec<Separation> {
    let (source, target) = (pair.source.segmented(), pair.target.segmented());
    let obstacles = |body: &SegmentedBody, legs: &[ChainId]| {
        let trunk = body.select(|role| matches!(role.kind, SegmentKind::Trunk | SegmentKind::Head));
        [trunk, legs.iter().fold(SegmentSet::EMPTY, |all, &leg| all | body.in_chain(leg, &LIMB))]
    };
    let obstacles = [obstacles(source, &pair.source.legs), obstacles(target, &pair.target.legs)];
    let mut separations = Vec::new();
    for ArmPair { source: source_arm, target: arm } in arms {
        for kind in LIMB.into_iter().chain([SegmentKind::Held]) {
            let slack = match pair.target.limb_skin(arm.chain) {
                Some(skin) if kind == SegmentKind::Upper => {
                    let softness = (skin.radii[0] / (THICK_ARM * target.height)).min(1.0);
                    UPPER_ARM_SLACK * softness * skin.radii[0]
                }
                _ => ARM_SLACK * target.height,
            };
            let source_segments =
                source_arm.as_ref().filter(|_| source.is_measured).map(|arm| source.in_chain(arm.chain, &[kind]));
            // A head leans away from an arm, and a leg does not step aside for one.
            separations.extend([true, false].into_iter().enumerate().map(|(obstacle, yields)| Separation {
                target: [target.in_chain(arm.chain, &[kind]), obstacles[1][obstacle]],
                source: source_segments.map(|segments| [segments, obstacles[0][obstacle]]),
                at_rest: 0.0,
                margin: margin - slack,
                weight: if kind == SegmentKind::Held { PROP_WEIGHT } else { 1.0 },
                help: Help { from_other: yields && !is_limited, ..arm.help(is_limited || kind == SegmentKind::Held) },
            }));
        }
    }
    separations
}

fn leg_separations(pair: &RigPair, chains: &[ChainId]) -> Vec<Separation> {
    let (source, target) = (pair.source.segmented(), pair.target.segmented());
    let &[left, right] = &pair.target.legs[..] else { return Vec::new() };
    let separation = |legs: [ChainId; 2]| {
        let source_legs = pair.source_chains[legs[0]].zip(pair.source_chains[legs[1]]).filter(|_| source.is_measured);
        Separation {
            target: legs.map(|leg| target.in_chain(leg, &LIMB)),
            source: source_legs.map(|legs| <[_; 2]>::from(legs).map(|leg| source.in_chain(leg, &LIMB))),
            at_rest: 0.0,
            margin: -LEG_SLACK * target.height,
            weight: 0.5,
            help: Help { from_other: chains.contains(&legs[1]), ..Help::ALL },
        }
    };
    [[left, right], [right, left]].into_iter().filter(|legs| chains.contains(&legs[0])).map(separation).collect()
}

impl AvoidRule {
    /// Two hands are kept apart as two convex shapes are.
    fn separate_hands(&self, frame: &mut BodyFrame) {
        let [left, right] = &self.arms[..] else { return };
        let hands = [left.target.hand, right.target.hand];
        if frame.problem.body.near(hands[0], SegmentSet::of(hands[1]), FAR_HANDS * left.target.length).is_empty() {
            return;
        }
        let overlap = |body: &mut rigcast_collide::PosedBody, [left, right]: [usize; 2]| {
            let axis = (body.posed_center(left) - body.posed_center(right)).normalize_or_zero();
            (axis, body.gap_along([left, right], axis))
        };
        let (axis, current) = overlap(frame.target(), hands);
        let allowed = match (&left.source, &right.source) {
            (Some(own), Some(other)) if self.is_source_measured => {
                overlap(&mut frame.source, [own.hand, other.hand]).1.min(0.0) * left.target.hand_length
                    / own.hand_length
            }
            _ => 0.0,
        };
        let min = frame.towards(current.min(allowed), allowed, 1.0) - ARM_SLACK * left.target.length;
        frame.add(
            Term::Apart { segments: hands, axis, min },
            Priority::Contact,
            1.0,
            Help { from_other: true, ..left.target.help(self.is_limited) },
        );
    }

    /// A hand that another op has put in contact with something goes as far as that needs.
    fn bound_arm(&self, arm: &Arm, frame: &mut BodyFrame) {
        let involves = |segments: SegmentSet| segments.contains(arm.hand);
        let contact = frame.problem.constraints.iter().filter(|constraint| match constraint.term {
            Term::Touch { segments, .. } => involves(segments),
            Term::Meet { segments, .. } => segments.contains(&arm.hand),
            _ => false,
        });
        let contact = contact.map(|constraint| constraint.weight).fold(0.0, f32::max);
        let bound = |degrees: f32| correction_length((degrees + (180.0 - degrees) * contact).to_radians());
        let line = frame.problem.body.pivot(arm.hand) - frame.problem.body.pivot(arm.shoulder);
        // The forearm turns with both joints.
        let (shoulder, at_elbow) = (&mut frame.problem.frames[arm.shoulder], bound(0.5 * self.settings.limit));
        shoulder.max_length = shoulder.max_length.min(bound(0.75 * self.settings.limit));
        if let Some(line) = line.try_normalize() {
            let swivel = bound(self.settings.swivel);
            (shoulder.axis, shoulder.range) = (shoulder.axes.inverse() * line, [-swivel, swivel]);
        }
        if arm.elbow != arm.shoulder && self.settings.limit < 180.0 {
            let [min, max] = &mut frame.problem.frames[arm.elbow].range;
            (*min, *max) = (min.max(-at_elbow), max.min(at_elbow));
        }
    }
}

impl Rule for AvoidRule {
    fn max_constraints(&self) -> usize {
        self.separations.len() + 1
    }

    fn ease(&self) -> f32 {
        self.settings.ease
    }

    fn state(&self, frame: &mut BodyFrame) {
        for ArmPair { target: arm, .. } in &self.arms {
            self.bound_arm(arm, frame);
            // What keeps a touching hand out of the skin is about to be asked for the whole body.
            let is_repeated = |term: Term| matches!(term, Term::Clearance { segments, obstacle: Obstacle::Segments(_), .. } if segments == SegmentSet::of(arm.hand));
            if frame.strength == 1.0 {
                frame.problem.constraints.retain(|constraint| !is_repeated(constraint.term));
            }
        }
        for &Separation { target: [segments, others], source, at_rest, margin, weight, help } in &self.separations {
            let authored = source
                .map_or(0.0, |[segments, others]| frame.source.distance(segments, Obstacle::Segments(others), 0.0));
            let term = frame.clearance(
                segments,
                Obstacle::Segments(others),
                (authored * self.gap_ratio).min(at_rest) + margin,
            );
            frame.add(term, Priority::Separation, weight, help);
        }
        self.separate_hands(frame);
    }
}

impl Op for AvoidOp {
    type LiveState = ();
    const NEEDS_CURRENT_FK: bool = false;

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, _: &[SimdFloat<N>]) {
        frame.state.rule_weights[self.rule] = SimdFloat::ONE;
    }

    fn draw(&self, after: FrameView<LANES>, _: &[f32], debug_draw: &mut DebugDraw) {
        for segment in after.pair.target.segmented().body.segments() {
            let (rotation, position) = after.joint(segment.joint.into());
            debug_draw.extend(segment.collider.iter().map(|collider| {
                let outline = collider.outline();
                let center = position + rotation * (outline.center - segment.pivot);
                (
                    DebugKind::Body,
                    DebugGeometry::Ellipsoid { center, axes: rotation * outline.axes, radii: outline.radii },
                )
            }));
        }
    }
}
