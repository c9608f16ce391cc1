//! A pose of the puppet, worked out from where its hips, feet and hands are.

use std::collections::BTreeMap;

use glam::{Affine3A, EulerRot, Mat3, Quat, Vec3};

use crate::{Bone, Proportions, Side};

/// Each bone's place, and its rotation from the T-pose.
#[derive(Clone, Debug)]
pub struct Pose {
    pub body: Proportions,
    bones: BTreeMap<Bone, (Vec3, Quat)>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Foot {
    pub ankle: Vec3,
    pub turn: Quat,
    pub toes: Quat,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Hand {
    pub wrist: Vec3,
    pub turn: Quat,
    /// Where the elbow points.
    pub elbow: Vec3,
    /// From 0, flat, to 1, a fist.
    pub curl: f32,
}

impl Hand {
    /// On the way to `other`, bowing out by `detour` at half way so as to miss the body.
    pub fn towards(self, other: Self, share: f32, detour: Vec3) -> Self {
        Self {
            wrist: self.wrist.lerp(other.wrist, share) + detour * 4.0 * share * (1.0 - share),
            turn: self.turn.slerp(other.turn, share),
            elbow: self.elbow.lerp(other.elbow, share),
            curl: self.curl + (other.curl - self.curl) * share,
        }
    }
}

/// Degrees: a turn to the left, then a bow forward, then a lean to the right.
pub(crate) fn turned(yaw: f32, pitch: f32, roll: f32) -> Quat {
    Quat::from_euler(EulerRot::YXZ, yaw.to_radians(), pitch.to_radians(), roll.to_radians())
}

/// The rotation that takes the first of `from` to the first of `to`, and the second near the second.
pub(crate) fn aligned(from: [Vec3; 2], to: [Vec3; 2]) -> Quat {
    let frame = |[main, other]: [Vec3; 2]| {
        let (x, z) = (main.normalize(), main.cross(other).normalize());
        Mat3::from_cols(x, z.cross(x), z)
    };
    Quat::from_mat3(&(frame(to) * frame(from).transpose())).normalize()
}

impl Pose {
    pub fn t_pose(body: Proportions) -> Self {
        Self { body, bones: Bone::all().map(|bone| (bone, (body.joint(bone), Quat::IDENTITY))).collect() }
    }

    /// Arms down by `degrees`, with the elbows and fingers a little bent.
    pub fn a_pose(body: Proportions, degrees: f32) -> Self {
        let mut pose = Self::t_pose(body);
        for side in Side::BOTH {
            let lowered = turned(0.0, 0.0, -degrees * side.sign());
            let bent = lowered * turned(-14.0 * side.sign(), 0.0, 0.0);
            pose.set(Bone::UpperArm(side), lowered);
            pose.set(Bone::LowerArm(side), bent);
            pose.set(Bone::Hand(side), bent);
            pose.curl(side, 0.1);
        }
        pose
    }

    pub fn position(&self, bone: Bone) -> Vec3 {
        self.bones[&bone].0
    }

    pub fn rotation(&self, bone: Bone) -> Quat {
        self.bones[&bone].1
    }

    /// Takes a point of the T-pose along with a bone.
    pub fn carry(&self, bone: Bone) -> Affine3A {
        Affine3A::from_rotation_translation(self.rotation(bone), self.position(bone))
            * Affine3A::from_translation(-self.body.joint(bone))
    }

    /// How far a bone is rolled about its own length against its parent, in radians.
    pub fn roll(&self, bone: Bone) -> f32 {
        let parent = bone.parent().map_or(Quat::IDENTITY, |parent| self.rotation(parent));
        roll_about(parent.inverse() * self.rotation(bone), self.body.tip(bone) - self.body.joint(bone))
    }

    /// Hips moved by `shift` from where they stand; the spine spreads the way from `hips` to `chest`.
    pub(crate) fn trunk(body: Proportions, shift: Vec3, [hips, chest, head]: [Quat; 3]) -> Self {
        let mut pose = Self::t_pose(body);
        pose.bones.insert(Bone::Hips, (body.joint(Bone::Hips) + shift, hips));
        pose.set(Bone::Spine, hips.slerp(chest, 0.35));
        pose.set(Bone::Chest, hips.slerp(chest, 0.7));
        pose.set(Bone::UpperChest, chest);
        pose.set(Bone::Neck, chest.slerp(head, 0.5));
        pose.set(Bone::Head, head);
        for side in Side::BOTH {
            pose.set(Bone::Shoulder(side), chest);
            pose.set(Bone::UpperArm(side), chest);
            pose.set(Bone::UpperLeg(side), hips);
        }
        pose
    }

    pub(crate) fn place_foot(&mut self, side: Side, foot: Foot) {
        let hip = self.position(Bone::UpperLeg(side));
        let ahead = (foot.turn * Vec3::X).cross(foot.ankle - hip) * -1.0;
        let [thigh, shin, hinge] = bend(foot.ankle - hip, [self.body.thigh, self.body.shin], ahead);
        self.set(Bone::UpperLeg(side), aligned([Vec3::NEG_Y, Vec3::X], [thigh, hinge]));
        self.set(Bone::LowerLeg(side), aligned([Vec3::NEG_Y, Vec3::X], [shin, hinge]));
        self.set(Bone::Foot(side), foot.turn);
        self.set(Bone::Toes(side), foot.toes);
    }

    pub(crate) fn place_hand(&mut self, side: Side, hand: Hand) {
        let (chest, out) = (self.rotation(Bone::UpperChest), side.of(1.0, 0.0, 0.0));
        // The shoulder girdle follows the hand a little, up and forward.
        let at_ease = self.carry(Bone::UpperChest).transform_point3(self.body.joint(Bone::UpperArm(side)));
        let reach = chest.inverse() * (hand.wrist - at_ease) / self.body.arm();
        let (forward, up) = (9.0 * reach.z, 3.0 + 11.0 * reach.y + 5.0 * reach.y * reach.y);
        self.set(Bone::Shoulder(side), chest * turned(-forward * side.sign(), 0.0, up * side.sign()));
        self.set(Bone::UpperArm(side), chest);

        let span = hand.wrist - self.position(Bone::UpperArm(side));
        let [upper, lower, hinge] = bend(span, [self.body.upper_arm, self.body.forearm], hand.elbow);
        let flat = [out, out.cross(Vec3::Z)];
        let forearm = aligned(flat, [lower, hinge]);
        let roll = roll_about(forearm.inverse() * hand.turn, out);
        self.set(Bone::UpperArm(side), aligned(flat, [upper, hinge]));
        self.set(Bone::LowerArm(side), forearm * Quat::from_axis_angle(out, 0.35 * roll));
        self.set(Bone::Hand(side), hand.turn);
        self.curl(side, hand.curl);
    }

    /// A hand that hangs from its shoulder, swung forward and bent at the elbow by so many degrees.
    pub(crate) fn hanging(&self, side: Side, swing: f32, elbow: f32) -> Hand {
        let body = &self.body;
        let clear = (0.165 * body.girth + 0.4 * body.belly + 0.4 * body.hand - body.shoulder_width / 2.0) / body.arm();
        let spread = 4.0 + clear.to_degrees();
        let (chest, out) = (self.rotation(Bone::UpperChest), side.of(1.0, 0.0, 0.0));
        let upper = chest * turned(0.0, -swing, (spread - 90.0) * side.sign());
        let lower = upper * turned(-elbow * side.sign(), 0.0, 0.0);
        let span = upper * out * body.upper_arm + lower * out * body.forearm;
        let wrist = self.position(Bone::UpperArm(side)) + span;
        Hand { wrist, turn: lower * turned(0.0, 12.0, 0.0), elbow: upper * Vec3::NEG_Z, curl: 0.25 }
    }

    /// A hand with the skin of its palm at `point`, facing `facing`.
    pub(crate) fn palm_on(&self, side: Side, point: Vec3, [facing, fingers]: [Vec3; 2], elbow: Vec3) -> Hand {
        let turn = aligned([Vec3::NEG_Y, side.of(1.0, 0.0, 0.0)], [facing, fingers]);
        Hand { wrist: point - turn * self.body.palm(side), turn, elbow, curl: 0.0 }
    }

    fn curl(&mut self, side: Side, curl: f32) {
        for digit in 0..5 {
            let mut turn = self.rotation(Bone::Hand(side));
            for link in 0..3 {
                let bone = Bone::Finger(side, digit, link);
                let along = (self.body.tip(bone) - self.body.joint(bone)).normalize();
                let (inward, degrees) = match digit {
                    0 => (side.of(0.5, -0.7, -0.55), [55.0, 40.0, 50.0][link]),
                    _ => (Vec3::NEG_Y, [65.0, 85.0, 55.0][link] * (0.8 + 0.1 * digit as f32)),
                };
                turn *= Quat::from_axis_angle(along.cross(inward).normalize(), (degrees * curl).to_radians());
                self.set(bone, turn);
            }
        }
    }

    /// Its parent must have been set.
    fn set(&mut self, bone: Bone, rotation: Quat) {
        let carried = bone.parent().map_or(Affine3A::IDENTITY, |parent| self.carry(parent));
        self.bones.insert(bone, (carried.transform_point3(self.body.joint(bone)), rotation));
    }
}

fn roll_about(rotation: Quat, axis: Vec3) -> f32 {
    let half = glam::Vec2::new(rotation.w, rotation.xyz().dot(axis.normalize())) * rotation.w.signum();
    2.0 * half.to_angle()
}

/// The two links of a limb that spans `span` with its middle towards `pole`, and their hinge.
fn bend(span: Vec3, [upper, lower]: [f32; 2], pole: Vec3) -> [Vec3; 3] {
    let (along, distance) = (span.normalize(), span.length().min(0.999 * (upper + lower)));
    let out = pole.reject_from_normalized(along).normalize();
    let foot = (upper * upper - lower * lower + distance * distance) / (2.0 * distance);
    let middle = along * foot + out * (upper * upper - foot * foot).max(0.0).sqrt();
    [middle, along * distance - middle, out.cross(along)]
}
