//! Poses one frame by hand, in model space. Each change takes the joints below along.

use glam::{Affine3A, Quat, Vec3};

use super::Actor;

pub struct Poser<'a> {
    pub(super) actor: &'a Actor,
    pub(super) joints: Vec<Affine3A>,
}

impl Poser<'_> {
    pub fn at(&self, joint: &str) -> Vec3 {
        self.joints[self.actor.joint(joint)].translation.into()
    }

    pub fn shift(&mut self, joint: &str, by: Vec3) {
        self.carry(joint, Affine3A::from_translation(by));
    }

    /// About the joint itself.
    pub fn turn(&mut self, joint: &str, by: Quat) {
        self.turn_about(joint, self.at(joint), by);
    }

    pub fn turn_about(&mut self, joint: &str, pivot: Vec3, by: Quat) {
        self.carry(joint, Affine3A::from_rotation_translation(by, pivot - by * pivot));
    }

    /// Swings a joint until the bone to `next` has a direction, and returns the swing.
    pub fn aim(&mut self, joint: &str, next: &str, direction: Vec3) -> Quat {
        let swing = Quat::from_rotation_arc((self.at(next) - self.at(joint)).normalize(), direction.normalize());
        self.turn(joint, swing);
        swing
    }

    /// Puts a limb's end at `goal`, turned as it was, with its middle towards `pole`.
    pub fn reach(&mut self, [base, middle, end]: [&str; 3], goal: Vec3, pole: Vec3) {
        let (upper, lower) = (self.at(base).distance(self.at(middle)), self.at(middle).distance(self.at(end)));
        let span = goal - self.at(base);
        let along = (upper * upper - lower * lower + span.length_squared()) / (2.0 * span.length());
        let out = pole.reject_from(span).normalize() * (upper * upper - along * along).sqrt();
        let first = self.aim(base, middle, span.normalize() * along + out);
        let second = self.aim(middle, end, goal - self.at(middle));
        self.turn(end, (second * first).inverse());
    }

    fn carry(&mut self, joint: &str, by: Affine3A) {
        let top = self.actor.joint(joint);
        let mut below = vec![false; self.joints.len()];
        for joint in top..self.joints.len() {
            below[joint] = joint == top || self.actor.skeleton.parent(joint).is_some_and(|parent| below[parent]);
            if below[joint] {
                self.joints[joint] = by * self.joints[joint];
            }
        }
    }
}
