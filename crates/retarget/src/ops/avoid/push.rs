//! Works one frame's arms out of the body's shapes, by moving the wrists and swinging the elbows.

use glam::{Quat, Vec3, Vec3A};

use crate::geometry::{angle, swing};
use crate::solvers::middle_after_solve;
use crate::surface::Shape;

/// Elbow, two places on the forearm, and wrist, by their share of the way along it.
const FOREARM: [f32; 4] = [0.0, 0.35, 0.7, 1.0];
/// Swinging an elbow by a radian costs as much as moving the wrist by this share of the arm.
const SWIVEL_COST: f32 = 0.4;

/// One arm in one frame, before it is moved.
#[derive(Clone, Default)]
pub struct Posed {
    /// Shoulder, elbow and wrist.
    pub joints: [Vec3; 3],
    pub hinge: Vec3,
    pub goal: Vec3,
    pub swivel: f32,
    /// How free the wrist is to move, and how firmly it moves with the other one: 0 to 1.
    pub free: f32,
    pub paired: f32,
    /// At each place of `FOREARM`.
    pub radii: [f32; 4],
    /// The hand's outermost points, from the wrist.
    pub hand: Vec<Vec3A>,
    /// How deep each place of the forearm, and then the hand, may stay.
    pub allowed: [f32; 5],
}

#[derive(Clone, Copy, Default)]
pub struct Push {
    pub shift: Vec3,
    pub swivel: f32,
}

impl Push {
    pub fn scaled(self, share: f32) -> Self {
        Self { shift: self.shift * share, swivel: self.swivel * share }
    }
}

/// The direction and depth of the longest way out.
fn deepest(shapes: &[Shape], ball: Vec3, radius: f32) -> Option<(Vec3, f32)> {
    shapes.iter().filter_map(|shape| shape.escape(ball, radius)).max_by(|a, b| a.1.total_cmp(&b.1))
}

impl Posed {
    /// An elbow may press in a little, as flesh does; keeping it clear would lift the whole arm.
    pub fn forearm_radii([_, elbow, middle, wrist]: [f32; 4]) -> [f32; 4] {
        [0.6 * elbow, 0.85 * middle, 0.45 * (middle + wrist), wrist]
    }

    fn length(&self) -> f32 {
        self.joints[0].distance(self.joints[1]) + self.joints[1].distance(self.joints[2])
    }

    fn elbow(&self, push: Push) -> Vec3 {
        middle_after_solve(self.joints, self.hinge, self.goal + push.shift, self.swivel + push.swivel)
    }

    /// The share of a push that turns the two bones by no more than `limit`, on average.
    fn share_within(&self, push: Push, limit: f32) -> f32 {
        if push.shift == Vec3::ZERO && push.swivel == 0.0 {
            return 1.0;
        }
        let (shoulder, before) = (self.joints[0], self.elbow(Push::default()));
        let turned = |share: f32| {
            let (elbow, wrist) = (self.elbow(push.scaled(share)), self.goal + push.shift * share);
            0.5 * (angle(before - shoulder, elbow - shoulder) + angle(self.goal - before, wrist - elbow))
        };
        (0..3).fold(1.0, |share, _| (share * limit / turned(share).max(1e-6)).min(1.0))
    }

    /// A hand that holds nothing turns with its forearm.
    pub fn hand_turn(&self, push: Push) -> Quat {
        let with_forearm = swing(self.goal - self.elbow(Push::default()), self.goal + push.shift - self.elbow(push));
        Quat::IDENTITY.lerp(with_forearm, self.free * (1.0 - self.paired))
    }

    /// The way out for each place of the forearm, and then the hand.
    pub fn depths(&self, shapes: &[Shape], push: Push) -> [Option<(Vec3, f32)>; 5] {
        let (elbow, wrist) = (self.elbow(push), self.goal + push.shift);
        let [a, b, c, d] =
            [0, 1, 2, 3].map(|place| deepest(shapes, elbow.lerp(wrist, FOREARM[place]), self.radii[place]));
        let size = self.hand.iter().map(|point| point.length_squared()).fold(0.0, f32::max).sqrt();
        let hand =
            shapes.iter().any(|shape| shape.escape(wrist, size).is_some()).then(|| self.hand_turn(push)).and_then(
                |turn| {
                    self.hand
                        .iter()
                        .filter_map(|&point| deepest(shapes, wrist + Vec3::from(turn * point), 0.0))
                        .max_by(|a, b| a.1.total_cmp(&b.1))
                },
            );
        [a, b, c, d, hand]
    }

    /// The least change that frees the place that is deepest in. False if none is.
    fn improve(&self, shapes: &[Shape], push: &mut Push, most_swivel: f32) -> bool {
        let (shoulder, length) = (self.joints[0], self.length());
        let line = (self.goal + push.shift - shoulder).normalize_or_zero();
        let sweep = line.cross(self.elbow(*push) - shoulder);
        let cure = |(place, way): (usize, Option<(Vec3, f32)>)| {
            let ((out, depth), share) = (way?, FOREARM.get(place).copied().unwrap_or(1.0));
            let (by_shift, by_swivel) = (0.5 + 0.5 * share, out.dot(sweep) * (1.0 - share) / (SWIVEL_COST * length));
            let (depth, ease) = (depth - self.allowed[place], by_shift * by_shift * self.free + by_swivel * by_swivel);
            // Where little is free to move, the rest stays in rather than being flung out.
            let step = depth / (ease + 0.3 * (1.0 - self.free) + 1e-6);
            let change =
                Push { shift: out * step * by_shift * self.free, swivel: step * by_swivel / (SWIVEL_COST * length) };
            (depth > 2e-3 * length).then_some((step * ease, change))
        };
        let best =
            self.depths(shapes, *push).into_iter().enumerate().filter_map(cure).max_by(|a, b| a.0.total_cmp(&b.0));
        let Some((_, change)) = best.filter(|(gain, _)| *gain > 1e-3 * length) else { return false };
        let longest = self.goal.distance(shoulder).max(0.97 * length);
        push.shift = shoulder
            + (self.goal + push.shift + change.shift.clamp_length_max(0.3 * length) - shoulder)
                .clamp_length_max(longest)
            - self.goal;
        push.swivel = (push.swivel + change.swivel.clamp(-0.3, 0.3)).clamp(-most_swivel, most_swivel);
        true
    }
}

/// Improves on `pushes`, one an arm. Paired hands move as one.
pub fn free(arms: &[Posed], shapes: &[Shape], pushes: &mut [Push], [most_swivel, limit]: [f32; 2]) {
    for _ in 0..8 {
        let mut changed = false;
        for (index, arm) in arms.iter().enumerate() {
            let before = pushes[index].shift;
            changed |= arm.improve(shapes, &mut pushes[index], most_swivel);
            if let Some(other) = arms.get(1 - index) {
                let moved = pushes[index].shift - before;
                pushes[1 - index].shift += moved * arm.paired.min(other.paired) * other.free;
            }
        }
        if !changed {
            break;
        }
    }
    let shares = [0, 1].map(|index| arms.get(index).map_or(1.0, |arm| arm.share_within(pushes[index], limit)));
    for ((arm, push), share) in arms.iter().zip(pushes).zip(shares) {
        *push = push.scaled(share + (shares[0].min(shares[1]) - share) * arm.paired);
    }
}
