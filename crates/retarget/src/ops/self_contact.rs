//! The `self_contact` op.
//!
//! A place by the body is addressed by a point on a region's axis, a direction from there, and the
//! gap to the skin. That pairs up between any two bodies.

use glam::Vec3;
use schemars::JsonSchema;
use serde::Deserialize;

use super::arms::{Arm, Joints, pose_shapes};
use super::{Op, Settings, Stage};
use crate::bake::{Ahead, Controls};
use crate::debug::{Sketch, draw_goals};
use crate::figure::Figure;
use crate::frame::{Frame, Moment};
use crate::geometry::angle;
use crate::lanes::{Real, Vector, WIDE};
use crate::signal::{Follower, ease, envelope};
use crate::stack::Binder;
use crate::surface::{Region, Shape};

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
pub struct Memory {
    shapes: [Vec<Shape>; 2],
    /// The source's right palm, as seen from its left hand.
    grip: Stillness,
    /// Its palms, as seen from its pelvis.
    palms: [Stillness; 2],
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

fn axis(figure: &Figure, region: Region, shapes: &[Shape], joints: &impl Joints) -> Option<[Vec3; 2]> {
    let (limbs, at) = (figure.rig.humanoid_limbs()?, |joint: usize| joints(joint).1);
    let along = |from: Vec3, to: Vec3, [start, end]: [f32; 2]| [from.lerp(to, start), from.lerp(to, end)];
    let first = shapes.iter().find(|shape| shape.region == region)?;
    Some(match region {
        Region::Torso => {
            along(at(limbs[0][0]).midpoint(at(limbs[1][0])), at(limbs[2][0]).midpoint(at(limbs[3][0])), [0.0, 0.85])
        }
        Region::Head => [first.center; 2],
        Region::Thigh(side) => along(at(limbs[side as usize][0]), at(limbs[side as usize][1]), [0.2, 0.9]),
    })
}

/// How far the skin of a region is along a ray from within.
fn depth(shapes: &[Shape], region: Region, origin: Vec3, direction: Vec3) -> f32 {
    shapes
        .iter()
        .filter(|shape| shape.region == region)
        .filter_map(|shape| shape.exit(origin, direction, 0.0))
        .fold(0.0, f32::max)
}

/// An estimated skin is a few centimetres out, so a gap that small in it counts as a touch.
fn believed(gap: f32, measured: bool, leg: f32) -> f32 {
    if measured { gap } else { gap * ease(gap / leg, 0.02, 0.09) }
}

impl Bound {
    fn wish<const N: usize>(&self, now: Moment<N>, step: Option<f32>, memory: &mut Memory) -> Wish {
        let (source, target, leg) = (&now.pair.source, &now.pair.target, now.pair.source.leg);
        let (source_joints, target_joints) = (|joint| now.source_joint(joint), |joint| now.joint(joint));
        let [source_shapes, target_shapes] = &mut memory.shapes;
        pose_shapes(source, source_joints, source_shapes);
        pose_shapes(target, target_joints, target_shapes);
        let axes = Region::ALL.map(|region| {
            axis(source, region, source_shapes, &source_joints).zip(axis(target, region, target_shapes, &target_joints))
        });
        let address = |[from, to]: [Vec3; 2], point: Vec3| {
            let share = ((point - from).dot(to - from) / from.distance_squared(to).max(1e-12)).clamp(0.0, 1.0);
            (share, from.lerp(to, share), (point - from.lerp(to, share)).normalize_or(Vec3::Z))
        };

        let mut wish = Wish::default();
        let (mut palms, mut bent) = ([[Vec3::ZERO; 2]; 2], 1.0_f32);
        for (hand, [model, arm]) in self.arms.iter().enumerate() {
            let [shoulder, elbow, wrist] = model.hinged.joints.map(|joint| now.source_joint(joint));
            let (goal, bend) =
                (now.goal(arm.chain), ease(angle(elbow.1 - shoulder.1, wrist.1 - elbow.1).to_degrees(), 25.0, 55.0));
            let (palm, own_palm) = (model.palm(wrist), arm.palm(goal));
            // A straight arm that hangs beside the thigh means nothing by it.
            let range = self.settings.body_range * leg * (0.15 + 0.85 * bend);
            let (mut shift, mut total, mut nearness) = (Vec3::ZERO, 1e-12, 0.0_f32);
            for (region, (model_axis, own_axis)) in
                Region::ALL.into_iter().zip(axes).filter_map(|(region, axes)| Some((region, axes?)))
            {
                let (share, origin, direction) = address(model_axis, palm);
                let gap = palm.distance(origin) - depth(source_shapes, region, origin, direction);
                let own_origin = own_axis[0].lerp(own_axis[1], share);
                let own_gap = believed(gap, source.surface.measured, leg) * arm.length / model.length;
                let place = own_origin + direction * (depth(target_shapes, region, own_origin, direction) + own_gap);
                let weight = (0.02 / (gap.max(0.0) / leg + 0.02)).powi(3);
                (shift, total) = (shift + (place - own_palm) * weight, total + weight);
                nearness = nearness
                    .max(ease(gap, range + 1e-6, 0.3 * range) * if source.surface.measured { 1.0 } else { bend });
            }
            // A hand that swings past is not touching.
            let (pelvis_turn, pelvis) = now.source_joint(source.rig.pelvis);
            let calm = memory.palms[hand].calm(pelvis_turn.inverse() * (palm - pelvis) / leg, step, [0.7, 0.3]);
            wish.to_body[hand] =
                ((shift / total).clamp_length_max(self.settings.body_limit * arm.length), nearness * calm);
            wish.spans[hand] = (goal.1 - now.at(arm.hinged.joints[0]), 1.0 - now.grip(arm.chain)[1]);
            (palms[hand], bent) = ([palm, own_palm], bent.min(bend));
        }

        if let ([[model, arm], _], [[left, own_left], [right, own_right]]) = (&self.arms[..], palms) {
            let (gap, middle) = (left.distance(right), left.midpoint(right));
            let apart = (right - left).normalize_or_zero() * believed(gap, model.skin.measured, leg) * arm.length
                / model.length;
            let grip = now.source_joint(model.hinged.joints[2]).0.inverse() * (right - left) / leg;
            let rigid = memory.grip.calm(grip, step, [0.12, 0.04]) * bent * ease(gap / leg, 0.8, 0.6);
            // Hands on the hips are still and bent too, but have the body between them.
            let clear = axes[0].map_or(1.0, |(axis, _)| {
                let (_, origin, direction) = address(axis, middle);
                ease(
                    (middle.distance(origin) - depth(source_shapes, Region::Torso, origin, direction)) / leg,
                    -0.04,
                    0.03,
                )
            });
            let near = ease(gap / leg, self.settings.hand_range + 1e-6, 0.3 * self.settings.hand_range);
            wish.closing = apart - (own_right - own_left);
            wish.together = near.max(if self.settings.grip { rigid * clear } else { 0.0 });
        }
        wish
    }

    /// `strengths` are of the two body contacts, and of the pair.
    fn write(&self, wish: &Wish, strengths: Vec3, controls: &mut [f32]) {
        let free = wish.spans.map(|(_, free)| free);
        let mut shifts = [0, 1].map(|hand| wish.to_body[hand].0 * strengths[hand] * free[hand]);
        if let [[_, left], [_, right]] = &self.arms[..] {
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
        Memory { shapes: [0, 1].map(|_| Vec::with_capacity(self.most_shapes)), ..Memory::default() }
    }

    fn follow<const N: usize>(&self, now: Moment<N>, step: Option<f32>, memory: &mut Memory, controls: &mut [f32]) {
        let wish = self.wish(now, step, memory);
        let wanted = Vec3::new(wish.to_body[0].1, wish.to_body[1].1, wish.together);
        match step {
            Some(step) => _ = memory.strengths.follow(wanted, 0.6 * EASE, step),
            None => memory.strengths = Follower { value: wanted, speed: Vec3::ZERO },
        }
        self.write(&wish, memory.strengths.value.clamp(Vec3::ZERO, Vec3::ONE), controls);
    }

    fn prepare(&self, ahead: &Ahead) -> Controls {
        let (analysis, laps, mut memory) = (ahead.analysis, ahead.analysis.laps(), self.memory());
        let mut wishes = ahead.map(|frame, now| self.wish(now, (frame > 0).then(|| 1.0 / analysis.fps()), &mut memory));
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
