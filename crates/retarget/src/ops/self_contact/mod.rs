//! The `self_contact` op.

mod relation;

use glam::Vec3;
use rigcast_math::signal::{DampedSpring, smoothstep, upper_envelope};
use rigcast_math::simd::{LANES, SimdFloat, SimdVec3};
use schemars::JsonSchema;
use serde::Deserialize;

use super::arms::Arm;
use crate::collider::Collider;
use crate::debug::{DebugDraw, draw_goals};
use crate::frame::{Frame, FrameView};
use crate::op::{Binder, ClipContext, Controls, Op, OpSettings, Stage};
use relation::HandRelations;

/// Where the source's hands come near each other or the head, torso and thighs, keeps that relation
/// on the target's own surface. It fades with distance, so free motion stays as `fk` left it.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SelfContactSettings {
    /// The gap between palm and body at which the pull has faded out, in leg lengths.
    #[schemars(range(min = 0, max = 1))]
    body_range: f32,
    /// The same for the gap between the two palms.
    #[schemars(range(min = 0, max = 1))]
    hand_range: f32,
    /// The farthest that a hand is moved to its place on the body, in lengths of its arm.
    #[schemars(range(min = 0, max = 2))]
    body_limit: f32,
    /// Keeps hands that move as one, as on a box or a rifle, at their distance however far apart.
    grip: bool,
}

impl Default for SelfContactSettings {
    fn default() -> Self {
        Self { body_range: 0.08, hand_range: 0.22, body_limit: 0.3, grip: true }
    }
}

/// A hand's shift and how firmly it is held; after the last hand's, how firmly the two are paired.
const PER_HAND: usize = 4;
/// Seconds over which a contact comes and goes.
const EASE: f32 = 0.25;

pub struct SelfContactOp {
    settings: SelfContactSettings,
    arms: Vec<[Arm; 2]>,
    max_shapes: usize,
}

/// What one frame asks for, at full strength.
#[derive(Clone, Copy, Default)]
struct ContactTarget {
    /// For each hand: the shift to its place by the body, and how near the body the source's is.
    to_body: [(Vec3, f32); 2],
    /// From the left palm to the right: as they should be, less as they are.
    closing: Vec3,
    together: f32,
    /// For each hand: from the shoulder to the wrist, and the fraction of it that no earlier op holds.
    spans: [(Vec3, f32); 2],
}

#[derive(Default)]
struct SpeedTracker {
    last: Vec3,
    speed: DampedSpring<f32>,
    seen: bool,
}

impl SpeedTracker {
    /// From 0 for a point that has lately moved at the first of `speeds`, to 1 at the second.
    fn stillness(&mut self, position: Vec3, delta_time: Option<f32>, speeds: [f32; 2]) -> f32 {
        let moved = position.distance(std::mem::replace(&mut self.last, position));
        match (delta_time, std::mem::replace(&mut self.seen, delta_time.is_some())) {
            (None, _) => return 0.0,
            (Some(delta_time), false) => {
                self.speed = DampedSpring { value: moved / delta_time.max(1e-6), velocity: 0.0 }
            }
            (Some(delta_time), true) => _ = self.speed.step_towards(moved / delta_time.max(1e-6), EASE, delta_time),
        }
        smoothstep(self.speed.value, speeds[0], speeds[1])
    }
}

#[derive(Default)]
struct SpeedTrackers {
    grip: SpeedTracker,
    palms: [SpeedTracker; 2],
}

#[derive(Default)]
pub struct LiveState {
    colliders: [Vec<Collider<1>>; 2],
    trackers: SpeedTrackers,
    /// The strengths of the two body contacts, and of the pair.
    strengths: DampedSpring<Vec3>,
}

impl OpSettings for SelfContactSettings {
    const NAME: &'static str = "self_contact";
    const STAGE: Stage = Stage::Goal(None);
    const EXAMPLE: &'static str = r#"[[op]]
type = "pelvis"

[[op]]
type = "fk"

# Claps close, and hands land on the hips; only a near touch counts.
[[op]]
type = "self_contact"
body_range = 0.08

[[op]]
type = "solve"
"#;
    type Op = SelfContactOp;

    fn bind(self, binder: &mut Binder) -> Option<SelfContactOp> {
        let max_shapes = binder.pair.source.surface.shapes.len().max(binder.pair.target.surface.shapes.len());
        Some(SelfContactOp { settings: self, arms: Arm::pairs(binder), max_shapes })
            .filter(|bound| !bound.arms.is_empty())
    }
}

impl SelfContactOp {
    /// Frames come in order.
    fn contact<const N: usize>(
        &self,
        relation: &HandRelations<N>,
        lane: usize,
        delta_time: Option<f32>,
        trackers: &mut SpeedTrackers,
    ) -> ContactTarget {
        let mut contact = ContactTarget::default();
        for (index, hand) in relation.hands.iter().enumerate().take(self.arms.len()) {
            // A hand that swings past is not touching.
            let trackers = trackers.palms[index].stillness(hand.from_pelvis.lane(lane), delta_time, [0.7, 0.3]);
            contact.to_body[index] = (hand.to_body.lane(lane), hand.nearness.0[lane] * trackers);
            contact.spans[index] = (hand.span.lane(lane), hand.free.0[lane]);
        }
        if let Some(hand_pair) = &relation.hand_pair {
            let rigid = trackers.grip.stillness(hand_pair.grip.lane(lane), delta_time, [0.12, 0.04])
                * hand_pair.may_grip.0[lane];
            contact.closing = hand_pair.closing.lane(lane);
            contact.together = hand_pair.nearness.0[lane].max(if self.settings.grip { rigid } else { 0.0 });
        }
        contact
    }

    /// `strengths` are of the two body contacts, and of the pair.
    fn write(&self, contact: &ContactTarget, strengths: Vec3, controls: &mut [f32]) {
        let free = contact.spans.map(|(_, free)| free);
        let mut shifts = [0, 1].map(|hand| contact.to_body[hand].0 * strengths[hand] * free[hand]);
        if let [[_, left], [_, right]] = &self.arms[..]
            && strengths.z > 0.0
        {
            let closing = (contact.closing - (shifts[1] - shifts[0])) * strengths.z / (free[0] + free[1]).max(1.0);
            shifts = [shifts[0] - closing * free[0], shifts[1] + closing * free[1]];
            // Short arms meet nearer the chest.
            for (hand, arm) in [left, right].into_iter().enumerate().cycle().take(8) {
                let (before, span) = (contact.spans[hand].0, contact.spans[hand].0 + shifts[hand]);
                let back = (span.clamp_length_max(before.length().max(0.97 * arm.length)) - span) * strengths.z;
                shifts = [shifts[0] + back * free[0], shifts[1] + back * free[1]];
            }
        }
        for (hand, controls) in controls.chunks_exact_mut(PER_HAND).enumerate() {
            let (before, longest) = (contact.spans[hand].0, 0.97 * self.arms[hand][1].length);
            let shift = (before + shifts[hand]).clamp_length_max(before.length().max(longest)) - before;
            // Half held: `avoid` swings the elbow first, but may still lift fingers out of the skin.
            shift.extend(0.5 * strengths[hand] * (1.0 - strengths.z)).write_to_slice(controls);
        }
        controls[controls.len() - 1] = strengths.z;
    }
}

impl Op for SelfContactOp {
    type LiveState = LiveState;

    fn control_channels(&self) -> usize {
        PER_HAND * self.arms.len() + 1
    }

    fn new_live_state(&self) -> LiveState {
        LiveState { colliders: [0, 1].map(|_| Vec::with_capacity(self.max_shapes)), ..LiveState::default() }
    }

    fn prepare_live(
        &self,
        view: FrameView<1>,
        delta_time: Option<f32>,
        live_state: &mut LiveState,
        controls: &mut [f32],
    ) {
        let contact = self.contact(
            &HandRelations::find(self, view.block(), &mut live_state.colliders),
            0,
            delta_time,
            &mut live_state.trackers,
        );
        let wanted = Vec3::new(contact.to_body[0].1, contact.to_body[1].1, contact.together);
        match delta_time {
            Some(delta_time) => _ = live_state.strengths.step_towards(wanted, 0.6 * EASE, delta_time),
            None => live_state.strengths = DampedSpring { value: wanted, velocity: Vec3::ZERO },
        }
        self.write(&contact, live_state.strengths.value.clamp(Vec3::ZERO, Vec3::ONE), controls);
    }

    fn prepare_clip(&self, context: &ClipContext) -> Controls {
        let (analysis, padding) = (context.analysis, context.analysis.padding());
        let (mut contacts, mut colliders, mut trackers) =
            (Vec::with_capacity(context.frames()), Default::default(), SpeedTrackers::default());
        context.for_each_block(|block, view| {
            let relation = HandRelations::find(self, view, &mut colliders);
            for (lane, frame) in context.frames_of_block(block) {
                contacts.push(self.contact(&relation, lane, (frame > 0).then(|| 1.0 / analysis.fps()), &mut trackers));
            }
        });
        let eased = |strength: fn(&ContactTarget) -> f32| {
            padding.filter(&contacts.iter().map(strength).collect::<Vec<_>>(), |strengths| {
                upper_envelope(strengths, analysis.frames_in(EASE))
            })
        };
        let strengths = [
            eased(|contact| contact.to_body[0].1),
            eased(|contact| contact.to_body[1].1),
            eased(|contact| contact.together),
        ];
        for hand in 0..self.arms.len() {
            let shifts: Vec<Vec3> = contacts.iter().map(|contact| contact.to_body[hand].0).collect();
            contacts
                .iter_mut()
                .zip(padding.smooth(&shifts, analysis.frames_in(0.14)))
                .for_each(|(contact, shift)| contact.to_body[hand].0 = shift);
        }
        let mut controls = context.empty_controls(self.control_channels());
        for (frame, contact) in context.frame_ids().zip(&contacts) {
            let strengths = Vec3::from(strengths.each_ref().map(|strengths| strengths[frame.index()].clamp(0.0, 1.0)));
            self.write(contact, strengths, controls.frame_mut(frame));
        }
        controls
    }

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, controls: &[SimdFloat<N>]) {
        for ([_, arm], own) in self.arms.iter().zip(controls.chunks(PER_HAND)) {
            let goal = frame.goal(arm.chain);
            goal.position = goal.position + SimdVec3::from_slice(own);
            (goal.hold_weight, goal.pair_weight) =
                (goal.hold_weight.max(own[3]), goal.pair_weight.max(controls[controls.len() - 1]));
        }
    }

    fn draw(&self, after: FrameView<LANES>, _: &[f32], debug_draw: &mut DebugDraw) {
        draw_goals(after, self.arms.iter().map(|[_, arm]| arm.chain), debug_draw);
    }
}
