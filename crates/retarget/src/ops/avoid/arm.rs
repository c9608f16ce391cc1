//! An arm as a few balls and the points of its hand, and how deep those are in the body.

use crate::frame::AtGoal;
use crate::lanes::{Real, Turn, Vector, vectorised};
use crate::ops::arms::Arm;
use crate::pose::Joints;
use crate::solvers::{Triangle, bend_axis};
use crate::surface::{PosedSole, Solid, Way};

/// Elbow, two places on the forearm, and wrist, by their share of the way along it; then the hand.
pub const PLACES: [f32; 5] = [0.0, 0.35, 0.7, 1.0, 1.0];

/// One arm in a frame, before it is pushed.
pub struct Posed<const N: usize> {
    pub triangle: Triangle<N>,
    pub goal: Vector<N>,
    swivel: Real<N>,
    /// Where the solve will put it.
    pub elbow: Vector<N>,
    /// How free the wrist is to move, and how firmly it moves with the other one: 0 to 1.
    pub free: Real<N>,
    pub paired: Real<N>,
    /// How deep each of the `PLACES` may stay.
    pub allowed: [Real<N>; 5],
    /// Known to need no push, in any lane.
    pub is_clear: bool,
    /// At each place on the forearm.
    radii: [f32; 4],
    /// From the wrist to the hand's middle; from there to its outermost points; and the farthest of those.
    middle: Vector<N>,
    hand: Vec<Vector<N>>,
    size: f32,
}

impl<const N: usize> Posed<N> {
    /// `sole` is scratch, and `room` is what [`Self::into_hand`] gave back.
    pub fn new(
        arm: &Arm,
        Joints { turn, at }: Joints<N>,
        placed: &AtGoal<N>,
        swivel: Real<N>,
        sole: &mut PosedSole<N>,
        room: Option<Vec<Vector<N>>>,
    ) -> Self {
        let ([shoulder, elbow, wrist], skin, mut hand) = (arm.hinged.joints, &arm.skin, room.unwrap_or_default());
        // An elbow may press in a little, as flesh does; keeping it clear would lift the whole arm.
        let [_, at_elbow, halfway, at_wrist] = skin.radii;
        let radii = [0.6 * at_elbow, 0.85 * halfway, 0.45 * (halfway + at_wrist), at_wrist];
        sole.follow(&skin.sole, placed);
        hand.clear();
        hand.reserve(skin.sole.points.len());
        let (triangle, middle, sizes) = vectorised!(N, {
            let (mut middle, mut sizes) = (Vector::ZERO, Real::ZERO);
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
            let hinge = turn[shoulder].rotate(arm.hinged.axis);
            let hinge = bend_axis(at[elbow] - at[shoulder], at[wrist] - at[elbow], hinge);
            (Triangle::new([at[shoulder], at[elbow], at[wrist]], hinge), middle - placed.at, sizes)
        });
        Self {
            triangle,
            goal: placed.at,
            swivel,
            elbow: triangle.middle(placed.at, swivel),
            free: Real::ZERO,
            paired: Real::ZERO,
            allowed: [Real::ZERO; 5],
            is_clear: false,
            radii,
            middle,
            hand,
            size: sizes.0.into_iter().fold(0.0, f32::max).sqrt(),
        }
    }

    pub fn into_hand(self) -> Vec<Vector<N>> {
        self.hand
    }

    /// For a further `swivel`.
    #[inline(always)]
    pub fn elbow_at(&self, wrist: Vector<N>, swivel: Real<N>) -> Vector<N> {
        self.triangle.middle(wrist, self.swivel + swivel)
    }

    /// A hand that holds nothing turns with its forearm.
    #[inline(always)]
    pub fn hand_turn(&self, elbow: Vector<N>, wrist: Vector<N>) -> Turn<N> {
        Turn::NONE.nlerp(Turn::between(self.goal - self.elbow, wrist - elbow), self.free * (-self.paired + 1.0))
    }

    /// The way out for each of the `PLACES`.
    pub fn ways(&self, solids: &[Solid<N>], elbow: Vector<N>, wrist: Vector<N>) -> [Way<N>; 5] {
        vectorised!(N, {
            let mut ways = [Way::NONE; 5];
            for (place, &radius) in self.radii.iter().enumerate() {
                ways[place] = Solid::escape(solids, elbow.lerp(wrist, PLACES[place]), radius);
            }
            let turn = self.hand_turn(elbow, wrist);
            ways[4] = Solid::escape_all(solids, &self.hand, (turn, wrist + turn.rotate(self.middle)), self.size);
            ways
        })
    }
}
