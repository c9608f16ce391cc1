//! Moves, turns and aims one part of a pose, while the ends of limbs that are held stay where they are.

use glam::Vec3;
use rigcast_math::simd::{SimdFloat, SimdQuat, SimdVec3};
use rigcast_rig::{CalibratedRig, JointId, TargetPose};

use super::subject::Subject;
use crate::limb_ik::{ChainSolver, SOFTNESS};

/// Rounds in which helpers close what is left of a gap.
const ROUNDS: usize = 5;
/// How readily the whole body shifts, against a shoulder that swings a lever of one leg's length.
const PELVIS_MOBILITY: f32 = 2e-4;
/// Radians from straight ahead: from which a look falls short, the most that it turns, and between which a marker that
/// goes round behind is let go.
const FULL_LOOK: f32 = 1.3;
const MAX_LOOK: f32 = 1.7;
const BEHIND: [f32; 2] = [2.2, 3.0];

pub struct Posing<'a, const N: usize> {
    pub target: &'a CalibratedRig,
    pub pose: &'a mut TargetPose<N>,
}

/// Solves three equations whose symmetric matrix has these columns.
fn solved<const N: usize>([a, b, c]: [SimdVec3<N>; 3], wanted: SimdVec3<N>) -> SimdVec3<N> {
    let [x, y, z] = [b.cross(c), c.cross(a), a.cross(b)].map(|cofactors| cofactors.dot(wanted));
    SimdVec3 { x, y, z } * (SimdFloat::ONE / a.dot(b.cross(c)))
}

impl<const N: usize> Posing<'_, N> {
    pub fn set_rotation(&mut self, joint: JointId, rotation: SimdQuat<N>) {
        self.pose.set_rotation(&self.target.rig.tree, joint, rotation);
        self.pose.update_subtree(&self.target.rig.tree, joint);
    }

    /// The joints share a turn, which is a scaled axis in model space.
    pub fn turn(&mut self, joints: &[JointId], axis: SimdVec3<N>) {
        let share = SimdQuat::from_scaled_axis(axis * (joints.len() as f32).recip());
        joints.iter().for_each(|&joint| self.set_rotation(joint, share * self.pose.rotation[joint]));
    }

    /// From a helper to the point that it carries, in leg lengths.
    fn lever(&self, helper: JointId, point: SimdVec3<N>) -> SimdVec3<N> {
        (point - self.pose.position[helper]) * self.target.leg_length.recip()
    }

    /// How far a point goes when the helpers and the pelvis give way to a pull on it.
    fn response(&self, helpers: &[(JointId, f32)], point: SimdVec3<N>, pull: SimdVec3<N>) -> SimdVec3<N> {
        helpers.iter().fold(pull * PELVIS_MOBILITY, |sum, &(helper, mobility)| {
            let lever = self.lever(helper, point);
            sum + lever.cross(pull).cross(lever) * mobility
        })
    }

    fn give_way(&mut self, helpers: &[(JointId, f32)], point: SimdVec3<N>, pull: SimdVec3<N>) {
        // Children go first, so that each helper is still where its share was worked out for.
        for &(helper, mobility) in helpers.iter().rev() {
            let axis = self.lever(helper, point).cross(pull) * (mobility / self.target.leg_length);
            self.turn(&[helper], axis.clamp_length_max(0.4));
        }
        self.pose.translate(&self.target.rig.tree, self.target.rig.pelvis, pull * PELVIS_MOBILITY);
    }

    /// Takes a joint to a place by turning those that carry it. Where they cannot, the body shifts.
    pub fn carry(&mut self, subject: &Subject, goal: SimdVec3<N>) {
        let rotation = self.pose.rotation[subject.moved];
        for _ in 0..2 * ROUNDS {
            let point = self.pose.position[subject.moved];
            let responses = Vec3::AXES.map(|axis| self.response(&subject.helpers, point, axis.into()));
            // Short steps keep to where the levers are a guide.
            let gap = (goal - point).clamp_length_max(0.08 * self.target.leg_length);
            self.give_way(&subject.helpers, point, solved(responses, gap));
        }
        self.pose.translate(&self.target.rig.tree, self.target.rig.pelvis, goal - self.pose.position[subject.moved]);
        self.set_rotation(subject.moved, rotation);
    }

    /// Takes a knee or an elbow to a place, or as near as it gets while `hold` keeps the limb's end where it is. It
    /// swings round first, since that moves nothing else.
    pub fn carry_middle(&mut self, limb: &ChainSolver, subject: &Subject, goal: SimdVec3<N>, hold: SimdFloat<N>) {
        let (joint, (rotation, end)) = (subject.moved, (self.pose.rotation[limb.end], self.pose.position[limb.end]));
        let nearest = end + (goal - end).normalize_or_zero() * self.pose.bone(joint, limb.end).length();
        let goal = goal.lerp(nearest, hold);
        self.reach(limb, (rotation, end), self.swivel_towards(limb, joint, goal));
        self.carry(subject, goal);
        let end = self.pose.position[limb.end].lerp(end, hold);
        self.reach(limb, (rotation, end), SimdFloat::ZERO);
        self.reach(limb, (rotation, end), self.swivel_towards(limb, joint, goal));
    }

    /// Brings a limb's base near enough for it to reach a place without locking straight.
    pub fn lean(&mut self, limb: &ChainSolver, helpers: &[(JointId, f32)], goal: SimdVec3<N>) {
        for _ in 0..ROUNDS {
            let (shortfall, base) = (limb.shortfall(self.pose, goal, SOFTNESS), self.pose.position[limb.base]);
            let direction = shortfall.normalize_or(Vec3::Y);
            let pull = shortfall * (SimdFloat::ONE / direction.dot(self.response(helpers, base, direction)));
            self.give_way(helpers, base, pull);
        }
    }

    /// Puts a limb's end in a place exactly, if it can reach.
    pub fn reach(
        &mut self,
        limb: &ChainSolver,
        (rotation, position): (SimdQuat<N>, SimdVec3<N>),
        swivel: SimdFloat<N>,
    ) {
        limb.solve(&self.target.rig.tree, self.pose, position, swivel, 0.0);
        self.set_rotation(limb.end, rotation);
    }

    /// The radians that a limb must swivel by to bring one of its joints nearest to a place.
    fn swivel_towards(&self, limb: &ChainSolver, joint: JointId, goal: SimdVec3<N>) -> SimdFloat<N> {
        let line = self.pose.bone(limb.base, limb.end).normalize_or_zero();
        let [own, wanted] = [self.pose.position[joint], goal]
            .map(|place| (place - self.pose.position[limb.base]).reject_from_normalized(line));
        // A straight limb would spin about itself, and move nothing.
        let is_bent = (own.length() / self.target.leg_length).smoothstep_between(0.01, 0.06);
        own.signed_angle_about(line, wanted) * is_bent
    }

    /// Turns a joint's front towards a place, as far as a neck allows.
    pub fn look(&mut self, subject: &Subject, marker: SimdVec3<N>, weight: SimdFloat<N>) {
        let front = |pose: &TargetPose<N>, joint: JointId| {
            pose.rotation[joint].rotate(self.target.t_pose.rotation[joint].inverse() * Vec3::Z)
        };
        let (joint, base) = (subject.joint, self.target.rig.tree.parent[subject.looking[0]]);
        let (before, ahead) = (front(self.pose, joint), front(self.pose, base));
        // The head moves as the neck turns, so it aims twice.
        for _ in 0..2 {
            let away = SimdQuat::from_rotation_arc(ahead, marker - self.pose.position[joint]).to_scaled_axis();
            let angle = away.length().soft_clamp(FULL_LOOK.into(), (MAX_LOOK - FULL_LOOK).into());
            let wanted = SimdQuat::from_axis_angle(away.normalize_or_zero(), angle).rotate(ahead);
            let weight = weight * away.length().smoothstep_between(BEHIND[1], BEHIND[0]);
            let wanted = SimdQuat::from_rotation_arc(before, wanted).scale_angle(weight).rotate(before);
            let turn = SimdQuat::from_rotation_arc(front(self.pose, joint), wanted);
            self.turn(&subject.looking, turn.to_scaled_axis());
        }
    }
}
