//! Works a frame's arms out of the body, by moving the wrists and swinging the elbows.

use super::arm::{PLACES, Posed};
use crate::lanes::{Real, Vector, vectorised};
use crate::surface::{Solid, Way};

/// Swinging an elbow by a radian costs as much as moving the wrist by this share of the arm.
const SWIVEL_COST: f32 = 0.4;

#[derive(Clone, Copy)]
pub struct Push<const N: usize> {
    pub shift: Vector<N>,
    pub swivel: Real<N>,
}

impl<const N: usize> Push<N> {
    pub const NONE: Self = Self { shift: Vector::ZERO, swivel: Real::ZERO };

    #[inline(always)]
    pub fn scaled(self, share: Real<N>) -> Self {
        Self { shift: self.shift * share, swivel: self.swivel * share }
    }

    #[inline(always)]
    pub fn is_zero(&self) -> bool {
        !(self.shift.extent() + self.swivel.abs()).any_positive()
    }

    #[inline(always)]
    fn pick(test: Real<N>, then: Self, otherwise: Self) -> Self {
        Self {
            shift: Vector::pick(test, then.shift, otherwise.shift),
            swivel: test.if_positive(then.swivel, otherwise.swivel),
        }
    }

    /// The share of it that turns the arm's two bones by no more than `limit`, on average.
    fn share_within(&self, arm: &Posed<N>, limit: f32) -> Real<N> {
        if self.is_zero() {
            return Real::ONE;
        }
        vectorised!(N, {
            let (shoulder, mut share) = (arm.triangle.base, Real::ONE);
            for _ in 0..3 {
                let wrist = arm.goal + self.shift * share;
                let elbow = arm.elbow_at(wrist, self.swivel * share);
                let turned =
                    (arm.elbow - shoulder).angle(elbow - shoulder) + (arm.goal - arm.elbow).angle(wrist - elbow);
                share = (share * limit / (turned * 0.5).max(1e-6)).min(1.0);
                if !(-share + 1.0).any_positive() {
                    break;
                }
            }
            (self.shift.extent() + self.swivel.abs()).if_positive(share, Real::ONE)
        })
    }

    /// Adds the least change that frees the place that is deepest in. False if none is, in any lane.
    fn improve(&mut self, arm: &Posed<N>, solids: &[Solid<N>], most_swivel: f32) -> bool {
        if arm.is_clear && self.is_zero() {
            return false;
        }
        vectorised!(N, {
            let (shoulder, length, wrist) =
                (arm.triangle.base, arm.triangle.upper + arm.triangle.lower, arm.goal + self.shift);
            let (elbow, per_swivel) = (arm.elbow_at(wrist, self.swivel), Real::ONE / (length * SWIVEL_COST).max(1e-12));
            let sweep = (wrist - shoulder).unit().cross(elbow - shoulder);
            let (mut gain, mut change) = (length * 1e-3, Self::NONE);
            for (place, &Way { out, depth }) in arm.ways(solids, elbow, wrist).iter().enumerate() {
                let (depth, share) = (depth - arm.allowed[place], PLACES[place]);
                let (by_shift, by_swivel) = (0.5 + 0.5 * share, out.dot(sweep) * (1.0 - share) * per_swivel);
                let ease = arm.free * (by_shift * by_shift) + by_swivel * by_swivel;
                // Where little is free to move, the rest stays in rather than being flung out.
                let step = depth / (ease + (-arm.free + 1.0) * 0.3 + 1e-6);
                let cure = Self { shift: out * (step * by_shift * arm.free), swivel: step * by_swivel * per_swivel };
                let better = (depth - length * 2e-3).min(step * ease - gain);
                (gain, change) = (better.if_positive(step * ease, gain), Self::pick(better, cure, change));
            }
            let (improves, longest) = (gain - length * 1e-3, (arm.goal - shoulder).length().max(length * 0.97));
            let improved = Self {
                shift: shoulder + (wrist + change.shift.capped(length * 0.3) - shoulder).capped(longest) - arm.goal,
                swivel: (self.swivel + change.swivel.clamp(-0.3, 0.3)).clamp(-most_swivel, most_swivel),
            };
            *self = Self::pick(improves, improved, *self);
            improves.any_positive()
        })
    }
}

/// Improves on `pushes`, one an arm. Paired hands move as one.
pub fn free<const N: usize>(
    arms: &[Posed<N>],
    solids: &[Solid<N>],
    pushes: &mut [Push<N>; 2],
    [most_swivel, limit]: [f32; 2],
) {
    let mut settled = [false; 2];
    for (index, arm) in arms.iter().enumerate().cycle().take(8 * arms.len()) {
        if settled[index] {
            continue;
        }
        let before = pushes[index].shift;
        settled[index] = !pushes[index].improve(arm, solids, most_swivel);
        if let Some(other) = arms.get(1 - index) {
            let drag = (pushes[index].shift - before) * (arm.paired.min(other.paired) * other.free);
            pushes[1 - index].shift = pushes[1 - index].shift + drag;
            settled[1 - index] &= drag.is_zero();
        }
    }
    let shares = [0, 1].map(|index| arms.get(index).map_or(Real::ONE, |arm| pushes[index].share_within(arm, limit)));
    for ((arm, push), share) in arms.iter().zip(pushes).zip(shares) {
        *push = push.scaled(share.lerp(shares[0].min(shares[1]), arm.paired));
    }
}
