//! A hand on the head, the trunk or a leg.
//!
//! That it touches is one constraint, and where is a weaker one. So a hand slides over the skin to where its arm can
//! reach. The place is a point on the part's axis and a direction from there, which pairs up between any two bodies.

use glam::Vec3;
use rigcast_collide::{Gap, Obstacle, PosedBody, SegmentSet};
use rigcast_ik::{Help, Point, Priority, Term};
use rigcast_math::signal::smoothstep;
use rigcast_rig::{CalibratedRig, ChainId, SegmentKind};

use super::{PATCH, SelfContactRule};
use crate::pair::RigPair;
use crate::whole_body::{Arm, BodyFrame, trusted_gap};

/// The head, the trunk, and two thighs and shins.
const MAX_SITES: usize = 6;
/// A straight arm that hangs beside the thigh means little by it, and has this fraction of the range.
const HANGING_RANGE: f32 = 0.6;
/// It pulls with this fraction of the force, too.
const HANGING_WEIGHT: f32 = 0.4;
/// The fraction of the range within which a contact is at full strength.
const FULL_STRENGTH: f32 = 0.15;
/// In leg lengths, how far a hand that is brought to the skin presses in, so that no light shows between the two.
const PRESS: f32 = 0.002;

/// A part that is this many times as bulky on the source as on the target, for the length of the arm, is in the way of
/// many a gesture. That a hand touches it then comes to mean nothing.
const BULKIER: [f32; 2] = [2.0, 2.5];

/// One part of one body.
pub struct Region {
    pub segments: SegmentSet,
    /// The ends of its axis: each a segment, and a point that it carries from its rest.
    axis: [(usize, Vec3); 2],
    /// Its greatest radius across that axis, in metres.
    radius: f32,
}

pub struct Site {
    pub source: Region,
    target: Region,
    pub kind: SegmentKind,
    /// How far a touch of it is taken as meant, from 0 to 1.
    credence: f32,
}

impl Region {
    fn new(calibrated: &CalibratedRig, kind: SegmentKind, chain: Option<ChainId>) -> Option<Self> {
        let segmented = calibrated.segmented();
        let all = segmented.body.segments();
        let segments =
            segmented.select(|role| role.kind == kind && chain.is_none_or(|chain| role.chain == Some(chain)));
        let segments: SegmentSet = segments.iter().filter(|&segment| all[segment].collider.is_some()).collect();
        let center = |segment: usize| Some((segment, all[segment].collider.as_ref()?.outline().center));
        let axis = match (kind, chain.and_then(|chain| calibrated.rig.chains[chain].limb())) {
            (SegmentKind::Head, _) => [center(segments.iter().next()?)?; 2],
            (SegmentKind::Trunk, _) => {
                let [hips, shoulders] = calibrated.humanoid?.torso()?.map(|pair| {
                    let [left, right] = pair.map(|joint| calibrated.rig.tree.rest_position(joint));
                    left.midpoint(right)
                });
                let top = segments.iter().filter_map(center).max_by(|a, b| a.1.y.total_cmp(&b.1.y))?;
                [(0, hips), (top.0, hips.lerp(shoulders, 0.85))]
            }
            (_, limb) => {
                let (limb, first) =
                    (limb?.map(|joint| calibrated.rig.tree.rest_position(joint)), segments.iter().next()?);
                let bone = if kind == SegmentKind::Upper { &limb[..2] } else { &limb[1..] };
                [0.1, 0.9].map(|along| (first, bone[0].lerp(bone[1], along)))
            }
        };
        let radii = segments.iter().filter_map(|segment| Some(all[segment].collider.as_ref()?.outline().radii));
        Some(Self { segments, axis, radius: radii.map(|radii| radii.x.midpoint(radii.z)).fold(0.0, f32::max) })
    }

    fn ends(&self, body: &PosedBody) -> [Vec3; 2] {
        self.axis.map(|(segment, at_rest)| body.carry(segment, at_rest))
    }
}

impl Site {
    /// `arm_ratio` is the length of the target's arm over the source's.
    pub fn find(pair: &RigPair, arm_ratio: f32) -> Vec<Self> {
        let site = |(kind, chain): (SegmentKind, Option<ChainId>)| {
            let source_chain = chain.map_or(Some(None), |chain| pair.source_chains[chain].map(Some))?;
            let (source, target) =
                (Region::new(&pair.source, kind, source_chain)?, Region::new(&pair.target, kind, chain)?);
            let bulk = source.radius * arm_ratio / target.radius.max(1e-6);
            let is_body = matches!(kind, SegmentKind::Head | SegmentKind::Trunk) && pair.source.segmented().is_measured;
            let credence = if is_body { smoothstep(bulk, BULKIER[1], BULKIER[0]) } else { 1.0 };
            Some(Self { source, target, kind, credence })
        };
        let legs =
            pair.target.legs.iter().flat_map(|&leg| [(SegmentKind::Upper, Some(leg)), (SegmentKind::Lower, Some(leg))]);
        [(SegmentKind::Head, None), (SegmentKind::Trunk, None)]
            .into_iter()
            .chain(legs)
            .filter_map(site)
            .take(MAX_SITES)
            .collect()
    }
}

impl SelfContactRule {
    /// Returns how firmly the hand is on the body, from 0 to 1.
    pub(super) fn touch_body(&self, arms @ [source_arm, arm]: &[Arm; 2], frame: &mut BodyFrame) -> f32 {
        let bend = source_arm.bend(&frame.source);
        let range = self.settings.body_range * self.leg_length * (HANGING_RANGE + (1.0 - HANGING_RANGE) * bend);
        let (hand, mut gaps) = (SegmentSet::of(source_arm.hand), [None::<Gap>; MAX_SITES]);
        // Nobody can tell that a hanging hand touches a skin that is only estimated.
        let certainty = if self.is_measured { 1.0 } else { bend };
        for (gap, site) in gaps.iter_mut().zip(&self.sites).filter(|_| certainty > 0.0) {
            let nearest =
                frame.source.nearest(hand, Obstacle::Segments(site.source.segments), range, PATCH * self.leg_length);
            // A doubtful touch counts as a near miss.
            let doubted = |gap: Gap| Gap { distance: range + (gap.distance - range) * site.credence, ..gap };
            *gap = if site.credence < 1.0 { nearest.filter(|_| site.credence > 0.0).map(doubted) } else { nearest };
        }
        let activation = |distance: f32| certainty * smoothstep(distance, range, FULL_STRENGTH * range);
        let near = || self.sites.iter().zip(gaps).filter_map(|(site, gap)| Some((site, gap?)));
        let nearest = near().map(|(_, gap)| gap.distance).fold(f32::MAX, f32::min);
        let help = |is_head: bool| Help { from_other: is_head && !self.is_limited, ..arm.help(self.is_limited) };

        for is_head in [true, false] {
            let is_meant = |site: &Site| (site.kind == SegmentKind::Head) == is_head;
            let Some(distance) =
                near().filter(|(site, _)| is_meant(site)).map(|(_, gap)| gap.distance).reduce(f32::min)
            else {
                continue;
            };
            let others = self
                .sites
                .iter()
                .filter(|site| is_meant(site))
                .fold(SegmentSet::EMPTY, |all, site| all | site.target.segments);
            let (segments, obstacle) = (SegmentSet::of(arm.hand), Obstacle::Segments(others));
            let Some(Gap { distance: current, .. }) =
                frame.target().nearest(segments, obstacle, 2.0 * arm.length, 0.02 * arm.length)
            else {
                continue;
            };
            let (gap, press) = (
                trusted_gap(self.leg_length, self.is_measured, distance) * self.gap_ratio,
                PRESS * self.leg_length * self.gap_ratio,
            );
            let max = gap.max(-press);
            let max = (max - (current - max).clamp(0.0, press)).max(current - self.settings.body_limit * arm.length);
            let (min, activation) = (gap.min(0.0) - 2.0 * press, activation(distance));
            let [min, max] =
                [frame.towards(current.min(min), min, activation), frame.towards(current.max(max), max, activation)];
            frame.add(Term::Clearance { segments, obstacle, min }, Priority::Separation, activation, help(is_head));
            frame.add(
                Term::Touch { segments, obstacle, max },
                Priority::Contact,
                activation * (HANGING_WEIGHT * (1.0 - bend) + bend),
                help(is_head),
            );
        }
        for (site, gap) in near() {
            let activation = activation(gap.distance) * bend * smoothstep(gap.distance - nearest, 0.5 * range, 0.0);
            if activation > 0.0 {
                let term = self.place(arms, site, gap.point, activation, frame);
                frame.add(term, Priority::Likeness, activation, Help { from_other: false, ..arm.help(true) });
            }
        }
        activation(nearest)
    }

    /// Asks for the same spot of the hand over the same spot of the site as `touching` is on the source.
    fn place(
        &self,
        [source_arm, arm]: &[Arm; 2],
        site: &Site,
        touching: Vec3,
        activation: f32,
        frame: &BodyFrame,
    ) -> Term {
        let (source, target) = (&frame.source, &frame.problem.body);
        let [from, to] = site.source.ends(source);
        let along = ((touching - from).dot(to - from) / from.distance_squared(to).max(1e-12)).clamp(0.0, 1.0);
        let direction = (touching - from.lerp(to, along)).normalize_or(Vec3::Z);
        let from_palm =
            (touching - source.carry(source_arm.hand, source_arm.palm)) * (arm.hand_length / source_arm.hand_length);
        let (position, [from, to]) = (target.carry(arm.hand, arm.palm) + from_palm, site.target.ends(target));
        let off_line = (position - from.lerp(to, along)).reject_from_normalized(direction);
        let mended = (off_line * activation * frame.strength).clamp_length_max(self.settings.body_limit * arm.length);
        let through = Point { segment: site.target.axis[0].0, position: from.lerp(to, along) + off_line - mended };
        Term::OnLine { point: Point { segment: arm.hand, position }, through, direction }
    }
}
