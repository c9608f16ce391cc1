//! Two hands that touch, or that hold one thing.

use glam::Vec3;
use rigcast_collide::{PosedBody, SegmentSet};
use rigcast_ik::{Help, Point, Priority, Term};
use rigcast_math::geometry::squared;
use rigcast_math::signal::smoothstep;

use super::SelfContactRule;
use crate::whole_body::{Arm, BodyFrame, trusted_gap};

/// The fractions of the range between which a contact comes to its full strength.
const FADE: [f32; 2] = [0.8, 0.2];
/// Leg lengths between two palms over which a grip fades out.
const GRIP_SPAN: [f32; 2] = [0.8, 0.6];
/// The cosines between which a palm comes to face the other hand, or a fist to lie along the line to it.
const GRIP_ALIGNMENT: [f32; 2] = [0.75, 0.9];

/// How firmly hands that meet keep their rotation, against their place.
const WRIST_WEIGHT: f32 = 3.0;

fn palms(body: &PosedBody, arms: [&Arm; 2]) -> [Vec3; 2] {
    arms.map(|arm| body.carry(arm.hand, arm.palm))
}

impl SelfContactRule {
    /// A hand that lies on the body is there for that, and keeps to the other only if it touches that too.
    pub(super) fn relate_hands(&self, arms: [&[Arm; 2]; 2], on_body: f32, frame: &mut BodyFrame) {
        let [source_arms, target_arms] = [0, 1].map(|body| arms.map(|arms| &arms[body]));
        let [source_hands, hands] = [source_arms, target_arms].map(|arms| arms.map(|arm| arm.hand));
        let ([left, right], range) = (palms(&frame.source, source_arms), self.settings.hand_range * self.leg_length);
        let arm_ratio = target_arms[0].length / source_arms[0].length;
        let body = target_arms[0].carriers | target_arms[1].carriers;
        let help = Help { body, from_other: true, ..target_arms[0].help(self.is_limited) };

        let may_touch = left.distance(right) < range + 5.0 * source_arms[0].hand_length;
        let gap =
            may_touch.then(|| frame.source.nearest_probes(source_hands)).flatten().map_or(f32::MAX, |gap| gap.distance);
        let activation = smoothstep(gap / (1.0 - 0.6 * on_body), FADE[0] * range, FADE[1] * range);
        if activation > 0.0
            && let Some(current) = frame.target().nearest_probes(hands)
        {
            let scaled = |gap: f32| trusted_gap(self.leg_length, self.is_measured, gap) * arm_ratio;
            let max = frame.towards(current.distance.max(scaled(gap)), scaled(gap), activation);
            frame.add(Term::Meet { segments: hands, max }, Priority::Contact, activation, help);

            // Hands that wrap round each other overlap along the line between them, by so much of their own size.
            let axis = (frame.source.posed_center(source_hands[0]) - frame.source.posed_center(source_hands[1]))
                .normalize_or(Vec3::X);
            let along = frame.source.gap_along(source_hands, axis);
            let wanted = if along < 0.0 && self.is_measured {
                along * target_arms[0].hand_length / source_arms[0].hand_length
            } else {
                scaled(along)
            };
            let current = frame.target().gap_along(hands, axis);
            let min = frame.towards(current.min(wanted), wanted, activation);
            frame.add(Term::Apart { segments: hands, axis, min }, Priority::Contact, 0.5 * activation, help);

            let [point, from] = hands.map(|segment| Point { segment, position: frame.target().posed_center(segment) });
            let offset = (point.position - from.position) * (1.0 - activation * frame.strength);
            frame.add(
                Term::Position { point, from: Some(from), offset, free_axis: axis },
                Priority::Likeness,
                2.0 * activation,
                help,
            );
        }

        let grip = if self.settings.grip {
            self.grip(source_arms, &mut frame.source) * (1.0 - activation) * (1.0 - on_body)
        } else {
            0.0
        };
        if grip > 0.0 {
            let current = palms(frame.target(), target_arms);
            let offset = (current[0] - current[1]).lerp((left - right) * arm_ratio, grip * frame.strength);
            let [point, from] = [0, 1].map(|side| Point { segment: hands[side], position: current[side] });
            frame.add(
                Term::Position { point, from: Some(from), offset, free_axis: Vec3::ZERO },
                Priority::Contact,
                grip,
                help,
            );
        }
        // Else the wrists would do the work, and a clap would close at the fingertips alone.
        for arm in target_arms.into_iter().filter(|_| activation + grip > 0.0) {
            let term = Term::Orientation { segment: arm.hand, lever: 2.0 * arm.hand_length };
            frame.hold(term, Priority::Likeness, WRIST_WEIGHT * squared(activation + grip), arm.help(true));
        }
    }

    /// How much, from 0 to 1, the source looks as if it holds one thing in both hands.
    fn grip(&self, arms: [&Arm; 2], source: &mut PosedBody) -> f32 {
        let [left, right] = palms(source, arms);
        let line = (right - left).normalize_or_zero();
        let [normals, grips] = [|arm: &Arm| arm.palm_normal, |arm: &Arm| arm.grip_axis]
            .map(|direction| arms.map(|arm| (source.rotation(arm.hand) * direction(arm)).dot(line)));
        let alignment = normals[0].min(-normals[1]).max(grips[0].abs().min(grips[1].abs()));
        let grip = smoothstep(alignment, GRIP_ALIGNMENT[0], GRIP_ALIGNMENT[1])
            * smoothstep(left.distance(right) / self.leg_length, GRIP_SPAN[0], GRIP_SPAN[1]);
        let grip = if grip > 0.0 { grip * arms[0].bend(source).min(arms[1].bend(source)) } else { 0.0 };
        // Hands on the hips face each other too, but have the body between them.
        let (body, room) =
            (self.sites.iter().fold(SegmentSet::EMPTY, |all, site| all | site.source.segments), 0.08 * self.leg_length);
        let mut clear = |along: f32| smoothstep(source.distance_of(left.lerp(right, along), body, room), 0.0, room);
        if grip > 0.0 { grip * clear(0.35).min(clear(0.65)) } else { 0.0 }
    }
}
