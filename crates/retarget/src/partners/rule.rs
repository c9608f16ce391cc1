//! The constraints that a performer's partners put on its whole-body solve.

use glam::Vec3;
use rigcast_collide::{Obstacle, SegmentSet};
use rigcast_ik::{Help, Point, Priority, Term};
use rigcast_math::simd::SimdFloat;
use rigcast_rig::{CalibratedRig, SegmentKind};

use super::Figure;
use super::touches::{Couple, Touch, Touched};
use crate::frame::Frame;
use crate::op::Op;
use crate::pair::RigPair;
use crate::whole_body::{Arm, BodyFrame, MAX_SITES, Rule};

/// In body heights, how far skin may press into a partner's.
const SLACK: f32 = 0.003;
/// The fraction of an arm's length that it reaches with ease.
const EASY_REACH: f32 = 0.95;
const EASE: f32 = 0.25;
/// A hand leaves its own head or its other hand to keep to a partner's.
const HAND_WEIGHT: f32 = 2.5;

/// Some segments of the source and of the target that stay out of a partner.
struct Intruder {
    segments: [SegmentSet; 2],
    help: Help,
    /// Whether the partner makes way for it too.
    is_mutual: bool,
}

pub struct PartnerRule {
    own: Figure,
    partners: Vec<Figure>,
    intruders: Vec<Intruder>,
}

impl PartnerRule {
    pub fn new(pair: &RigPair) -> Self {
        let (own, bodies) = (Figure::new(pair), [&pair.source, &pair.target]);
        let trunk = |body: &CalibratedRig| {
            body.segmented().select(|role| matches!(role.kind, SegmentKind::Trunk | SegmentKind::Head))
        };
        let trunks = bodies.map(|body| trunk(body));
        let legs = [0, 1].map(|side| own.solid[side] - trunks[side]);
        let mut intruders =
            Vec::from([trunks, legs].map(|segments| Intruder { segments, help: Help::ALL, is_mutual: true }));
        for arms in &own.arms {
            let kinds = [SegmentKind::Lower, SegmentKind::End];
            let segments = [0, 1].map(|side| bodies[side].segmented().in_chain(arms[side].chain, &kinds));
            intruders.push(Intruder { segments, help: arms[1].help(false), is_mutual: false });
        }
        Self { own, partners: pair.partners.iter().map(|(_, partner)| Figure::new(partner)).collect(), intruders }
    }

    fn separate(&self, Couple { own, partner, index }: &Couple, frame: &mut BodyFrame) {
        for &Intruder { segments: [source, segments], help, is_mutual } in &self.intruders {
            let is_authored = own.is_measured && partner.is_measured;
            let authored = if is_authored {
                frame.source.distance(source, Obstacle::Partner(*index, partner.solid[0]), 0.0)
            } else {
                0.0
            };
            let (obstacle, mut min) =
                (Obstacle::Partner(*index, partner.solid[1]), authored * own.size_ratio - SLACK * own.height);
            if is_mutual && !frame.solved_partners[*index] {
                min = min.midpoint(frame.target().distance(segments, obstacle, min));
            }
            frame.add(Term::Clearance { segments, obstacle, min }, Priority::Separation, 1.0, help);
        }
    }

    fn keep(touch: &Touch, partner: usize, frame: &mut BodyFrame) {
        let &Touch { arm, touched, activation, gap, mut place, outward } = touch;
        let (body, help) = (&frame.problem.body, arm.help(false));
        let point = Point { segment: arm.hand, position: body.carry(arm.hand, arm.palm) };
        let put = |place: Vec3, free_axis: Vec3, priority: Priority, frame: &mut BodyFrame| {
            let offset = point.position.lerp(place, activation);
            frame.add(Term::Position { point, from: None, offset, free_axis }, priority, activation, help);
        };
        match touched {
            // The two meet half way, or wherever both arms reach.
            Touched::Hand(other) if !frame.solved_partners[partner] => {
                let other_body = &body.partners[partner];
                let offset = place - other_body.carry(other.hand, other.palm);
                let reaches = [(other_body.pivot(other.shoulder) + offset, other), (body.pivot(arm.shoulder), arm)];
                place = place.midpoint(point.position);
                for (shoulder, arm) in reaches.into_iter().cycle().take(6) {
                    place = shoulder + (place - shoulder).clamp_length_max(EASY_REACH * arm.length + arm.hand_length);
                }
                put(place, Vec3::ZERO, Priority::Contact, frame);
            }
            Touched::Hand(&Arm { hand: other, .. }) | Touched::Arm(other) => {
                let segments = [arm.hand, other];
                let Some(current) = frame.target().nearest_probes_of(segments, Some(partner)) else { return };
                let max = frame.towards(current.distance.max(gap), gap, activation);
                let weight = if matches!(touched, Touched::Hand(_)) { HAND_WEIGHT * activation } else { activation };
                frame.add(Term::MeetPartner { segments, partner, max }, Priority::Contact, weight, help);
                put(place, Vec3::ZERO, Priority::Likeness, frame);
            }
            Touched::Body(others) => {
                let (segments, obstacle) = (SegmentSet::of(arm.hand), Obstacle::Partner(partner, others));
                let Some(current) = frame.target().nearest(segments, obstacle, 2.0 * arm.length, 0.02 * arm.length)
                else {
                    return;
                };
                let max = frame.towards(current.distance.max(gap), gap, activation);
                frame.add(Term::Touch { segments, obstacle, max }, Priority::Contact, activation, help);
                put(place, outward, Priority::Likeness, frame);
            }
        }
        // Else the wrist would do the work.
        let term = Term::Orientation { segment: arm.hand, lever: 2.0 * arm.hand_length };
        frame.hold(term, Priority::Likeness, 3.0 * activation * activation, arm.help(true));
    }
}

impl Rule for PartnerRule {
    fn max_constraints(&self) -> usize {
        self.partners.len() * (self.intruders.len() + 3 * self.own.arms.len() * (MAX_SITES + 6))
    }

    fn ease(&self) -> f32 {
        EASE
    }

    fn state(&self, frame: &mut BodyFrame) {
        for (index, partner) in self.partners.iter().enumerate().take(frame.solved_partners.len()) {
            let couple = Couple { own: &self.own, partner, index };
            self.separate(&couple, frame);
            couple.touches(frame).iter().for_each(|touch| Self::keep(touch, index, frame));
        }
    }
}

/// Switches the rule on. No stack names it: a plan gains it in a scene.
pub struct PartnerOp {
    pub rule: usize,
}

impl Op for PartnerOp {
    type LiveState = ();
    const NEEDS_CURRENT_FK: bool = false;

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, _: &[SimdFloat<N>]) {
        frame.state.rule_weights[self.rule] = SimdFloat::ONE;
    }
}
