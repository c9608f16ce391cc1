//! The `self_contact` op.

mod relation;

use glam::Vec3;
use schemars::JsonSchema;
use serde::Deserialize;

use super::arms::Arm;
use super::{Op, Settings, Stage};
use crate::bake::{Ahead, Controls};
use crate::debug::{Sketch, draw_goals};
use crate::frame::{Frame, Moment};
use crate::lanes::{Real, Vector, WIDE};
use crate::signal::{Follower, ease, envelope};
use crate::stack::Binder;
use crate::surface::Solid;
use relation::Relation;

/// Where the source's hands come near each other or the head, torso and thighs, keeps that relation
/// on the target's own surface. It fades with distance, so free motion stays as `fk` left it.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SelfContact {
    /// The gap between palm and body at which the pull has faded out, in legs.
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

impl Default for SelfContact {
    fn default() -> Self {
        Self { body_range: 0.08, hand_range: 0.22, body_limit: 0.3, grip: true }
    }
}

/// A hand's shift and how firmly it is held; after the last hand's, how firmly the two are paired.
const PER_HAND: usize = 4;
/// Seconds over which a contact comes and goes.
const EASE: f32 = 0.25;

pub struct Bound {
    settings: SelfContact,
    arms: Vec<[Arm; 2]>,
    most_shapes: usize,
}

/// What one frame asks for, at full strength.
#[derive(Clone, Copy, Default)]
struct Wish {
    /// For each hand: the shift to its place by the body, and how near the body the source's is.
    to_body: [(Vec3, f32); 2],
    /// From the left palm to the right: as they should be, less as they are.
    closing: Vec3,
    together: f32,
    /// For each hand: from the shoulder to the wrist, and the share of it that no earlier op holds.
    spans: [(Vec3, f32); 2],
}

#[derive(Default)]
struct Stillness {
    last: Vec3,
    speed: Follower<f32>,
    seen: bool,
}

impl Stillness {
    /// From 0 for a point that has lately moved at the first of `speeds`, to 1 at the second.
    fn calm(&mut self, at: Vec3, step: Option<f32>, speeds: [f32; 2]) -> f32 {
        let moved = at.distance(std::mem::replace(&mut self.last, at));
        match (step, std::mem::replace(&mut self.seen, step.is_some())) {
            (None, _) => return 0.0,
            (Some(step), false) => self.speed = Follower { value: moved / step.max(1e-6), speed: 0.0 },
            (Some(step), true) => _ = self.speed.follow(moved / step.max(1e-6), EASE, step),
        }
        ease(self.speed.value, speeds[0], speeds[1])
    }
}

#[derive(Default)]
struct Calm {
    grip: Stillness,
    palms: [Stillness; 2],
}

#[derive(Default)]
pub struct Memory {
    solids: [Vec<Solid<1>>; 2],
    calm: Calm,
    /// The strengths of the two body contacts, and of the pair.
    strengths: Follower<Vec3>,
}

impl Settings for SelfContact {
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
    type Op = Bound;

    fn bind(self, binder: &mut Binder) -> Option<Bound> {
        let most_shapes = binder.pair.source.surface.shapes.len().max(binder.pair.target.surface.shapes.len());
        Some(Bound { settings: self, arms: Arm::pairs(binder), most_shapes }).filter(|bound| !bound.arms.is_empty())
    }
}

impl Bound {
    /// Frames come in order.
    fn wish<const N: usize>(&self, relation: &Relation<N>, lane: usize, step: Option<f32>, calm: &mut Calm) -> Wish {
        let mut wish = Wish::default();
        for (index, hand) in relation.hands.iter().enumerate().take(self.arms.len()) {
            // A hand that swings past is not touching.
            let calm = calm.palms[index].calm(hand.from_pelvis.lane(lane), step, [0.7, 0.3]);
            wish.to_body[index] = (hand.to_body.lane(lane), hand.nearness.0[lane] * calm);
            wish.spans[index] = (hand.span.lane(lane), hand.free.0[lane]);
        }
        if let Some(both) = &relation.both {
            let rigid = calm.grip.calm(both.grip.lane(lane), step, [0.12, 0.04]) * both.may_grip.0[lane];
            wish.closing = both.closing.lane(lane);
            wish.together = both.nearness.0[lane].max(if self.settings.grip { rigid } else { 0.0 });
        }
        wish
    }

    /// `strengths` are of the two body contacts, and of the pair.
    fn write(&self, wish: &Wish, strengths: Vec3, controls: &mut [f32]) {
        let free = wish.spans.map(|(_, free)| free);
        let mut shifts = [0, 1].map(|hand| wish.to_body[hand].0 * strengths[hand] * free[hand]);
        if let [[_, left], [_, right]] = &self.arms[..]
            && strengths.z > 0.0
        {
            let closing = (wish.closing - (shifts[1] - shifts[0])) * strengths.z / (free[0] + free[1]).max(1.0);
            shifts = [shifts[0] - closing * free[0], shifts[1] + closing * free[1]];
            // Short arms meet nearer the chest.
            for (hand, arm) in [left, right].into_iter().enumerate().cycle().take(8) {
                let (before, span) = (wish.spans[hand].0, wish.spans[hand].0 + shifts[hand]);
                let back = (span.clamp_length_max(before.length().max(0.97 * arm.length)) - span) * strengths.z;
                shifts = [shifts[0] + back * free[0], shifts[1] + back * free[1]];
            }
        }
        for (hand, controls) in controls.chunks_exact_mut(PER_HAND).enumerate() {
            let (before, longest) = (wish.spans[hand].0, 0.97 * self.arms[hand][1].length);
            let shift = (before + shifts[hand]).clamp_length_max(before.length().max(longest)) - before;
            // Half held: `avoid` swings the elbow first, but may still lift fingers out of the skin.
            shift.extend(0.5 * strengths[hand] * (1.0 - strengths.z)).write_to_slice(controls);
        }
        controls[controls.len() - 1] = strengths.z;
    }
}

impl Op for Bound {
    type Memory = Memory;

    fn control_count(&self) -> usize {
        PER_HAND * self.arms.len() + 1
    }

    fn memory(&self) -> Memory {
        Memory { solids: [0, 1].map(|_| Vec::with_capacity(self.most_shapes)), ..Memory::default() }
    }

    fn follow(&self, now: Moment<1>, step: Option<f32>, memory: &mut Memory, controls: &mut [f32]) {
        let wish = self.wish(&Relation::find(self, now.view(), &mut memory.solids), 0, step, &mut memory.calm);
        let wanted = Vec3::new(wish.to_body[0].1, wish.to_body[1].1, wish.together);
        match step {
            Some(step) => _ = memory.strengths.follow(wanted, 0.6 * EASE, step),
            None => memory.strengths = Follower { value: wanted, speed: Vec3::ZERO },
        }
        self.write(&wish, memory.strengths.value.clamp(Vec3::ZERO, Vec3::ONE), controls);
    }

    fn prepare(&self, ahead: &Ahead) -> Controls {
        let (analysis, laps) = (ahead.analysis, ahead.analysis.laps());
        let (mut wishes, mut solids, mut calm) =
            (Vec::with_capacity(ahead.frames()), Default::default(), Calm::default());
        ahead.each_block(|block, now| {
            let relation = Relation::find(self, now, &mut solids);
            for (lane, frame) in ahead.lanes(block) {
                wishes.push(self.wish(&relation, lane, (frame > 0).then(|| 1.0 / analysis.fps()), &mut calm));
            }
        });
        let eased = |strength: fn(&Wish) -> f32| {
            laps.filter(&wishes.iter().map(strength).collect::<Vec<_>>(), |strengths| {
                envelope(strengths, analysis.frames_in(EASE))
            })
        };
        let strengths = [eased(|wish| wish.to_body[0].1), eased(|wish| wish.to_body[1].1), eased(|wish| wish.together)];
        for hand in 0..self.arms.len() {
            let shifts: Vec<Vec3> = wishes.iter().map(|wish| wish.to_body[hand].0).collect();
            wishes
                .iter_mut()
                .zip(laps.smooth(&shifts, analysis.frames_in(0.14)))
                .for_each(|(wish, shift)| wish.to_body[hand].0 = shift);
        }
        let mut controls = ahead.controls(self.control_count());
        for (frame, wish) in wishes.iter().enumerate() {
            let strengths = Vec3::from(strengths.each_ref().map(|strengths| strengths[frame].clamp(0.0, 1.0)));
            self.write(wish, strengths, controls.frame_mut(frame));
        }
        controls
    }

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, controls: &[Real<N>]) {
        for ([_, arm], own) in self.arms.iter().zip(controls.chunks(PER_HAND)) {
            let goal = frame.goal(arm.chain);
            goal.at = goal.at + Vector::read(own);
            (goal.held, goal.paired) = (goal.held.max(own[3]), goal.paired.max(controls[controls.len() - 1]));
        }
    }

    fn draw(&self, after: Moment<WIDE>, _: &[f32], sketch: &mut Sketch) {
        draw_goals(after, self.arms.iter().map(|[_, arm]| arm.chain), sketch);
    }
}
