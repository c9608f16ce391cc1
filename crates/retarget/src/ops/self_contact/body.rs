//! A hand on the head, the trunk or a leg.
//!
//! That it touches is one constraint, and where is a weaker one. So a hand slides over the skin to where its arm can
//! reach.

use glam::Vec3;
use rigcast_collide::{Gap, Obstacle, SegmentSet};
use rigcast_ik::{Help, Point, Priority, Term};
use rigcast_math::signal::smoothstep;
use rigcast_rig::SegmentKind;

use super::{PATCH, SelfContactRule};

use crate::whole_body::{Arm, BodyFrame, MAX_SITES, Site, trusted_gap};

/// A straight arm that hangs beside the thigh means little by it, and has this fraction of the range.
const HANGING_RANGE: f32 = 0.6;
/// It pulls with this fraction of the force, too.
const HANGING_WEIGHT: f32 = 0.4;
/// The fraction of the range within which a contact is at full strength.
const FULL_STRENGTH: f32 = 0.15;
/// In leg lengths, how far a hand that is brought to the skin presses in, so that no light shows between the two.
const PRESS: f32 = 0.002;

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
        let (along, direction) = site.source.locate(source, touching);
        let from_palm =
            (touching - source.carry(source_arm.hand, source_arm.palm)) * (arm.hand_length / source_arm.hand_length);
        let (position, [from, to]) = (target.carry(arm.hand, arm.palm) + from_palm, site.target.ends(target));
        let off_line = (position - from.lerp(to, along)).reject_from_normalized(direction);
        let correction =
            (off_line * activation * frame.strength).clamp_length_max(self.settings.body_limit * arm.length);
        let through = Point { segment: site.target.axis[0].0, position: from.lerp(to, along) + off_line - correction };
        Term::OnLine { point: Point { segment: arm.hand, position }, through, direction }
    }
}
