//! Finds where a source's hand touches a partner, and the same place on that partner's target.

use glam::Vec3;
use rigcast_collide::{Obstacle, PosedBody, SegmentSet};
use rigcast_math::geometry::squared;
use rigcast_math::signal::smoothstep;

use super::Figure;
use crate::whole_body::{Arm, BodyFrame, Site};

/// Leg lengths of gap between which a touch comes to its full strength: for skins that were measured, and for ones that
/// are estimated. Two captures of one take seldom agree to within a hand's length.
const FADE: [[f32; 2]; 2] = [[0.16, 0.04], [0.24, 0.12]];
/// The same for a hand on the body, which passes by far more often than it touches.
const BODY_FADE: [[f32; 2]; 2] = [[0.08, 0.015], [0.1, 0.03]];
/// The radius of an arm and the thickness of a palm together, in leg lengths.
const ARM_THICKNESS: f32 = 0.06;

#[derive(Clone, Copy)]
pub enum Touched<'a> {
    Hand(&'a Arm),
    /// A segment of an arm.
    Arm(usize),
    Body(SegmentSet),
}

/// Positions are in the frame's space, and lengths are the target's.
pub struct Touch<'a> {
    pub arm: &'a Arm,
    pub touched: Touched<'a>,
    /// From 0 to 1.
    pub activation: f32,
    pub gap: f32,
    /// Where the palm belongs, and the way out from what it touches.
    pub place: Vec3,
    pub outward: Vec3,
}

fn palm(body: &PosedBody, arm: &Arm) -> Vec3 {
    body.carry(arm.hand, arm.palm)
}

/// Two performers, the second of which is at `index` among the first's partners.
pub struct Couple<'a> {
    pub own: &'a Figure,
    pub partner: &'a Figure,
    pub index: usize,
}

impl<'a> Couple<'a> {
    /// A source's gap, as its activation and the gap that the target is to have.
    fn judge(&self, gap: f32, fades: [[f32; 2]; 2]) -> (f32, f32) {
        let is_measured = self.own.is_measured && self.partner.is_measured;
        let [clear, touching] = fades[usize::from(!is_measured)].map(|length| length * self.own.leg_length);
        let trust = if is_measured { 1.0 } else { smoothstep(gap, touching, 1.5 * clear) };
        (smoothstep(gap, clear, touching), gap.max(0.0) * trust * self.own.size_ratio.min(self.partner.size_ratio))
    }

    fn on_hand(
        &self,
        [source_arm, arm]: &'a [Arm; 2],
        [source_other, other]: &'a [Arm; 2],
        frame: &mut BodyFrame,
    ) -> Option<Touch<'a>> {
        let offset = palm(&frame.source, source_arm) - palm(&frame.source.partners[self.index], source_other);
        (offset.length() < 0.6 * self.own.leg_length).then_some(())?;
        let gap = frame.source.nearest_probes_of([source_arm.hand, source_other.hand], Some(self.index))?.distance;
        let (activation, scaled) = self.judge(gap, FADE);
        let hand_ratio = (arm.hand_length + other.hand_length) / (source_arm.hand_length + source_other.hand_length);
        let outward = offset.normalize_or_zero();
        let offset = outward * ((offset.length() - gap).max(0.0) * hand_ratio + scaled);
        let place = palm(&frame.problem.body.partners[self.index], other) + offset;
        Some(Touch { arm, touched: Touched::Hand(other), activation, gap: scaled, place, outward })
    }

    fn on_arm(&self, [source_arm, arm]: &'a [Arm; 2], others: &[Arm; 2], bone: usize, frame: &BodyFrame) -> Touch<'a> {
        let segments = others.each_ref().map(|other| [other.shoulder, other.elbow, other.hand]);
        let ends = |body: &PosedBody, side: usize| {
            [0, 1].map(|end| body.partners[self.index].pivot(segments[side][bone + end]))
        };
        let ([from, to], own) = (ends(&frame.source, 0), palm(&frame.source, source_arm));
        let along = ((own - from).dot(to - from) / from.distance_squared(to).max(1e-12)).clamp(0.0, 1.0);
        let offset = own - from.lerp(to, along);
        let (activation, gap) = self.judge(offset.length() - ARM_THICKNESS * self.own.leg_length, BODY_FADE);
        let [from, to] = ends(&frame.problem.body, 1);
        let place = from.lerp(to, along) + offset * self.partner.size_ratio;
        Touch {
            arm,
            touched: Touched::Arm(segments[1][bone]),
            activation,
            gap,
            place,
            outward: offset.normalize_or_zero(),
        }
    }

    fn on_body(&self, [source_arm, arm]: &'a [Arm; 2], frame: &mut BodyFrame) -> Vec<Touch<'a>> {
        let (hand, leg_length) = (SegmentSet::of(source_arm.hand), self.own.leg_length);
        let touch = |site: &Site| {
            let obstacle = Obstacle::Partner(self.index, site.source.segments);
            let nearest = frame.source.nearest(hand, obstacle, BODY_FADE[1][0] * leg_length, 0.02 * leg_length)?;
            let (activation, gap) = self.judge(nearest.distance, BODY_FADE);
            let (along, outward) =
                site.source.locate(&frame.source.partners[self.index], palm(&frame.source, source_arm));
            let [from, to] = site.target.ends(&frame.problem.body.partners[self.index]);
            let place = from.lerp(to, along) + outward * (site.target.radius + gap);
            Some(Touch { arm, touched: Touched::Body(site.target.segments), activation, gap, place, outward })
        };
        self.partner.sites.iter().filter_map(touch).collect()
    }

    /// A hand that is near several things is shared between them, and another hand comes first.
    pub fn touches(&self, frame: &mut BodyFrame) -> Vec<Touch<'a>> {
        let mut all = Vec::new();
        for arms in &self.own.arms {
            let mut on_hands: Vec<Touch> =
                self.partner.arms.iter().filter_map(|others| self.on_hand(arms, others, frame)).collect();
            let mut elsewhere = self.on_body(arms, frame);
            for others in &self.partner.arms {
                elsewhere.extend([0, 1].map(|bone| self.on_arm(arms, others, bone, frame)));
            }
            let mut free = 1.0;
            for touches in [&mut on_hands, &mut elsewhere] {
                let strengths = || touches.iter().map(|touch| touch.activation);
                let (strongest, total) =
                    (strengths().fold(0.0, f32::max), strengths().map(|own| squared(squared(own))).sum::<f32>());
                touches.iter_mut().for_each(|touch| {
                    touch.activation = free * strongest * squared(squared(touch.activation)) / total.max(1e-12)
                });
                free *= 1.0 - strongest;
            }
            all.extend(on_hands.into_iter().chain(elsewhere).filter(|touch| touch.activation > 0.01));
        }
        all
    }
}
