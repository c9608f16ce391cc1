//! Works a frame's arms out of the body, by moving the wrists and swinging the elbows.

use rigcast_math::simd::{SimdFloat, SimdVec3, vectorised};

use super::arm::{PROBE_FRACTIONS, PosedArm};
use crate::collider::{Collider, Penetration};

/// Swinging an elbow by a radian costs as much as moving the wrist by this fraction of the arm.
const SWIVEL_COST: f32 = 0.4;

#[derive(Clone, Copy)]
pub struct Push<const N: usize> {
    pub shift: SimdVec3<N>,
    pub swivel: SimdFloat<N>,
}

impl<const N: usize> Push<N> {
    pub const NONE: Self = Self { shift: SimdVec3::ZERO, swivel: SimdFloat::ZERO };

    #[inline(always)]
    pub fn weighted(self, fraction: SimdFloat<N>) -> Self {
        Self { shift: self.shift * fraction, swivel: self.swivel * fraction }
    }

    #[inline(always)]
    pub fn is_zero(&self) -> bool {
        !(self.shift.abs_sum() + self.swivel.abs()).any_positive()
    }

    #[inline(always)]
    fn select_positive(test: SimdFloat<N>, then: Self, otherwise: Self) -> Self {
        Self {
            shift: SimdVec3::select_positive(test, then.shift, otherwise.shift),
            swivel: test.if_positive(then.swivel, otherwise.swivel),
        }
    }

    /// The fraction of it that turns the arm's two bones by no more than `limit`, on average.
    fn share_within(&self, arm: &PosedArm<N>, limit: f32) -> SimdFloat<N> {
        if self.is_zero() {
            return SimdFloat::ONE;
        }
        vectorised!(N, {
            let (shoulder, mut fraction) = (arm.triangle.base, SimdFloat::ONE);
            for _ in 0..3 {
                let wrist = arm.goal + self.shift * fraction;
                let elbow = arm.elbow_at(wrist, self.swivel * fraction);
                let turned = (arm.elbow - shoulder).angle_between(elbow - shoulder)
                    + (arm.goal - arm.elbow).angle_between(wrist - elbow);
                fraction = (fraction * limit / (turned * 0.5).max(1e-6)).min(1.0);
                if !(-fraction + 1.0).any_positive() {
                    break;
                }
            }
            (self.shift.abs_sum() + self.swivel.abs()).if_positive(fraction, SimdFloat::ONE)
        })
    }

    /// Adds the least change that frees the place that is deepest in. False if none is, in any lane.
    fn improve(&mut self, arm: &PosedArm<N>, colliders: &[Collider<N>], max_swivel: f32) -> bool {
        if arm.is_clear && self.is_zero() {
            return false;
        }
        vectorised!(N, {
            let (shoulder, length, wrist) =
                (arm.triangle.base, arm.triangle.upper + arm.triangle.lower, arm.goal + self.shift);
            let (elbow, per_swivel) =
                (arm.elbow_at(wrist, self.swivel), SimdFloat::ONE / (length * SWIVEL_COST).max(1e-12));
            let sweep = (wrist - shoulder).normalize_or_zero().cross(elbow - shoulder);
            let (mut gain, mut change) = (length * 1e-3, Self::NONE);
            for (place, &Penetration { direction, depth }) in
                arm.penetrations(colliders, elbow, wrist).iter().enumerate()
            {
                let (depth, fraction) = (depth - arm.allowed[place], PROBE_FRACTIONS[place]);
                let (by_shift, by_swivel) =
                    (0.5 + 0.5 * fraction, direction.dot(sweep) * (1.0 - fraction) * per_swivel);
                let mobility = arm.free * (by_shift * by_shift) + by_swivel * by_swivel;
                // Where little is free to move, the rest stays in rather than being flung out.
                let step = depth / (mobility + (-arm.free + 1.0) * 0.3 + 1e-6);
                let correction =
                    Self { shift: direction * (step * by_shift * arm.free), swivel: step * by_swivel * per_swivel };
                let better = (depth - length * 2e-3).min(step * mobility - gain);
                (gain, change) =
                    (better.if_positive(step * mobility, gain), Self::select_positive(better, correction, change));
            }
            let (improves, longest) = (gain - length * 1e-3, (arm.goal - shoulder).length().max(length * 0.97));
            let improved = Self {
                shift: shoulder
                    + (wrist + change.shift.clamp_length_max(length * 0.3) - shoulder).clamp_length_max(longest)
                    - arm.goal,
                swivel: (self.swivel + change.swivel.clamp(-0.3, 0.3)).clamp(-max_swivel, max_swivel),
            };
            *self = Self::select_positive(improves, improved, *self);
            improves.any_positive()
        })
    }
}

/// Improves on `pushes`, one an arm. Paired hands move as one.
pub fn resolve_arms<const N: usize>(
    arms: &[PosedArm<N>],
    colliders: &[Collider<N>],
    pushes: &mut [Push<N>; 2],
    [max_swivel, limit]: [f32; 2],
) {
    let mut is_done = [false; 2];
    for (index, arm) in arms.iter().enumerate().cycle().take(8 * arms.len()) {
        if is_done[index] {
            continue;
        }
        let before = pushes[index].shift;
        is_done[index] = !pushes[index].improve(arm, colliders, max_swivel);
        if let Some(other) = arms.get(1 - index) {
            let drag = (pushes[index].shift - before) * (arm.paired.min(other.paired) * other.free);
            pushes[1 - index].shift = pushes[1 - index].shift + drag;
            is_done[1 - index] &= drag.is_zero();
        }
    }
    let fractions =
        [0, 1].map(|index| arms.get(index).map_or(SimdFloat::ONE, |arm| pushes[index].share_within(arm, limit)));
    for ((arm, push), fraction) in arms.iter().zip(pushes).zip(fractions) {
        *push = push.weighted(fraction.lerp(fractions[0].min(fractions[1]), arm.paired));
    }
}
