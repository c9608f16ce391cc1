//! An arm as a few balls and the points of its hand, and how deep those are in the body.

use rigcast_math::simd::{SimdFloat, SimdQuat, SimdVec3, vectorised};
use rigcast_rig::PoseView;

use crate::collider::{Collider, Penetration};
use crate::frame::LimbAtGoal;
use crate::ik::{TwoBoneTriangle, bend_axis};
use crate::ops::arms::Arm;
use crate::posed_sole::PosedSole;

/// Elbow, two places on the forearm, and wrist, by their fraction of the way along it; then the hand.
pub const PROBE_FRACTIONS: [f32; 5] = [0.0, 0.35, 0.7, 1.0, 1.0];

/// One arm in a frame, before it is pushed.
pub struct PosedArm<const N: usize> {
    pub triangle: TwoBoneTriangle<N>,
    pub goal: SimdVec3<N>,
    swivel: SimdFloat<N>,
    /// Where the solve will put it.
    pub elbow: SimdVec3<N>,
    /// How free the wrist is to move, and how firmly it moves with the other one: 0 to 1.
    pub free: SimdFloat<N>,
    pub paired: SimdFloat<N>,
    /// How deep each of the `PROBE_FRACTIONS` may stay.
    pub allowed: [SimdFloat<N>; 5],
    /// Known to need no push, in any lane.
    pub is_clear: bool,
    /// At each place on the forearm.
    radii: [f32; 4],
    /// From the wrist to the hand's middle; from there to its outermost points; and the farthest of those.
    middle: SimdVec3<N>,
    hand: Vec<SimdVec3<N>>,
    size: f32,
}

impl<const N: usize> PosedArm<N> {
    /// `sole` is scratch, and `room` is what [`Self::into_hand`] gave back.
    pub fn new(
        arm: &Arm,
        PoseView { rotation, position }: PoseView<N>,
        placed: &LimbAtGoal<N>,
        swivel: SimdFloat<N>,
        sole: &mut PosedSole<N>,
        room: Option<Vec<SimdVec3<N>>>,
    ) -> Self {
        let ([shoulder, elbow, wrist], skin, mut hand) = (arm.hinge_joint.joints, &arm.skin, room.unwrap_or_default());
        // An elbow may press in a little, as flesh does; keeping it clear would lift the whole arm.
        let [_, at_elbow, halfway, at_wrist] = skin.radii;
        let radii = [0.6 * at_elbow, 0.85 * halfway, 0.45 * (halfway + at_wrist), at_wrist];
        sole.set_joints(&skin.sole, placed);
        hand.clear();
        hand.reserve(skin.sole.points.len());
        let (triangle, middle, sizes) = vectorised!(N, {
            let (mut middle, mut sizes) = (SimdVec3::ZERO, SimdFloat::ZERO);
            for index in 0..skin.sole.points.len() {
                let point = sole.point(&skin.sole, index);
                middle = middle + point;
                hand.push(point);
            }
            middle = middle * (1.0 / hand.len().max(1) as f32);
            for point in &mut hand {
                *point = *point - middle;
                sizes = sizes.max(point.dot(*point));
            }
            let hinge = rotation[shoulder].rotate(arm.hinge_joint.axis);
            let hinge = bend_axis(position[elbow] - position[shoulder], position[wrist] - position[elbow], hinge);
            (
                TwoBoneTriangle::new([position[shoulder], position[elbow], position[wrist]], hinge),
                middle - placed.position,
                sizes,
            )
        });
        Self {
            triangle,
            goal: placed.position,
            swivel,
            elbow: triangle.middle(placed.position, swivel),
            free: SimdFloat::ZERO,
            paired: SimdFloat::ZERO,
            allowed: [SimdFloat::ZERO; 5],
            is_clear: false,
            radii,
            middle,
            hand,
            size: sizes.0.into_iter().fold(0.0, f32::max).sqrt(),
        }
    }

    pub fn into_hand(self) -> Vec<SimdVec3<N>> {
        self.hand
    }

    /// For a further `swivel`.
    #[inline(always)]
    pub fn elbow_at(&self, wrist: SimdVec3<N>, swivel: SimdFloat<N>) -> SimdVec3<N> {
        self.triangle.middle(wrist, self.swivel + swivel)
    }

    /// A hand that holds nothing turns with its forearm.
    #[inline(always)]
    pub fn hand_turn(&self, elbow: SimdVec3<N>, wrist: SimdVec3<N>) -> SimdQuat<N> {
        SimdQuat::IDENTITY
            .nlerp(SimdQuat::from_rotation_arc(self.goal - self.elbow, wrist - elbow), self.free * (-self.paired + 1.0))
    }

    /// The way out for each of the `PROBE_FRACTIONS`.
    pub fn penetrations(
        &self,
        colliders: &[Collider<N>],
        elbow: SimdVec3<N>,
        wrist: SimdVec3<N>,
    ) -> [Penetration<N>; 5] {
        vectorised!(N, {
            let mut penetrations = [Penetration::NONE; 5];
            for (place, &radius) in self.radii.iter().enumerate() {
                penetrations[place] =
                    Collider::sphere_penetration(colliders, elbow.lerp(wrist, PROBE_FRACTIONS[place]), radius);
            }
            let rotation = self.hand_turn(elbow, wrist);
            penetrations[4] = Collider::points_penetration(
                colliders,
                &self.hand,
                (rotation, wrist + rotation.rotate(self.middle)),
                self.size,
            );
            penetrations
        })
    }
}
