//! Walking: each foot lands on its heel, lies flat, and leaves from its ball, without sliding.

use glam::{Quat, Vec3};

use crate::pose::{Foot, turned};
use crate::{Bone, Pose, Proportions, Side, circle, ease};

/// Shares of a cycle, from the heel's landing.
const FLAT: f32 = 0.11;
const HEEL_OFF: f32 = 0.3;
const TOE_OFF: f32 = 0.6;
const LANDING_DEGREES: f32 = 17.0;
const LEAVING_DEGREES: f32 = 52.0;
const TOE_OUT_DEGREES: f32 = 5.0;
/// The most that a leg straightens.
const EXTENSION: f32 = 0.994;

pub(crate) struct Gait {
    body: Proportions,
    /// Metres a cycle, which is two steps.
    stride: f32,
    /// The hips' mean drop below their standing height, and how far they bob about it.
    drop: f32,
    bob: f32,
}

impl Gait {
    /// `stride` is in leg lengths. The hips ride as high as the legs allow.
    pub fn new(body: Proportions, stride: f32) -> Self {
        let mut gait = Self { body, stride: stride * body.leg(), drop: 0.0, bob: 0.0 };
        let headroom: Vec<(f32, f32)> = (0..64).map(|n| n as f32 / 64.0).map(|at| (at, gait.headroom(at))).collect();
        let least = headroom.iter().map(|(_, room)| *room).fold(f32::INFINITY, f32::min);
        gait.bob = (gait.headroom(0.25) - least) * 0.4;
        gait.drop = headroom.iter().map(|&(at, room)| gait.bob * rise(at) - room).fold(0.0, f32::max);
        gait
    }

    /// Trunk and legs after so many cycles. The left heel lands on each whole one.
    pub fn pose(&self, cycles: f32, lean: f32, twist: f32) -> Pose {
        let mut pose = self.trunk(cycles, lean, twist);
        for side in Side::BOTH {
            pose.place_foot(side, self.foot(side, cycles));
        }
        pose
    }

    fn trunk(&self, cycles: f32, lean: f32, twist: f32) -> Pose {
        let (swing, vigour) = (circle(cycles), self.stride / self.body.leg() / 1.5);
        let sway = 0.022 * self.body.leg() * circle(cycles - 0.3).x;
        let shift = Vec3::new(sway, self.bob * rise(cycles) - self.drop, self.stride * cycles);
        let hips = turned(-6.0 * vigour * swing.x, 2.0, 2.5 * circle(cycles - 0.18).x);
        let chest = turned(twist * vigour * swing.x, lean, -swing.y);
        Pose::trunk(self.body, shift, [hips, chest, turned(swing.x, 1.0 + 0.6 * rise(cycles), 0.0)])
    }

    /// How far the hips could rise before the left leg is straight.
    fn headroom(&self, cycles: f32) -> f32 {
        let span =
            self.foot(Side::Left, cycles).ankle - self.trunk(cycles, 0.0, 0.0).position(Bone::UpperLeg(Side::Left));
        let longest = EXTENSION * self.body.leg();
        (longest * longest - span.with_y(0.0).length_squared()).max(0.0).sqrt() + span.y
    }

    fn foot(&self, side: Side, cycles: f32) -> Foot {
        let lag = if side == Side::Left { 0.0 } else { 0.5 };
        let (step, phase) = ((cycles - lag).floor(), (cycles - lag) - (cycles - lag).floor());
        let mut foot = if phase <= TOE_OFF { self.planted(side, phase) } else { self.swinging(side, phase) };
        foot.ankle.z += (step + lag) * self.stride;
        foot
    }

    fn planted(&self, side: Side, phase: f32) -> Foot {
        let body = &self.body;
        let flat = self.pitched(side, 0.0);
        let ankle = side.of(0.44 * body.hip_width, -body.heel().y, 0.225 * self.stride);
        let ball = body.joint(Bone::Toes(side)) - body.joint(Bone::Foot(side));
        let pivot = if phase < FLAT { body.heel() } else { ball };
        let turn = self.pitched(side, stance_pitch(phase));
        Foot { ankle: ankle + flat * pivot - turn * pivot, turn, toes: if phase < FLAT { turn } else { flat } }
    }

    /// Leaves and lands at the speeds that the planted foot has there.
    fn swinging(&self, side: Side, phase: f32) -> Foot {
        const MOMENT: f32 = 0.004;
        let (length, share) = (1.0 - TOE_OFF, (phase - TOE_OFF) / (1.0 - TOE_OFF));
        let state = |phase: f32| self.planted(side, phase).ankle.extend(stance_pitch(phase));
        let speed = |phase: f32| (state(phase + MOMENT) - state(phase)) / MOMENT * length;
        let (from, to) = (state(TOE_OFF), state(0.0) + Vec3::Z.extend(0.0) * self.stride);
        let rest = 1.0 - share;
        let now = from.lerp(to, ease(0.0, 1.0, share)) + speed(TOE_OFF) * share * rest * rest
            - speed(0.0) * share * share * rest;
        let lift = self.body.leg() * share * share * rest * rest * (0.65 + 1.7 * rest * rest * rest);
        let toes = now.w * ease(0.1, 0.6, share);
        Foot { ankle: now.truncate() + Vec3::Y * lift, turn: self.pitched(side, now.w), toes: self.pitched(side, toes) }
    }

    fn pitched(&self, side: Side, degrees: f32) -> Quat {
        turned(TOE_OUT_DEGREES * side.sign(), degrees, 0.0)
    }
}

/// Degrees that the heel is raised, or with a minus the toes.
fn stance_pitch(phase: f32) -> f32 {
    let leaving = ((phase - HEEL_OFF) / (TOE_OFF - HEEL_OFF)).max(0.0);
    LEAVING_DEGREES * leaving * leaving - LANDING_DEGREES * (1.0 - ease(0.0, FLAT, phase))
}

/// 1 as the hips pass over a foot, and -1 between steps.
fn rise(cycles: f32) -> f32 {
    circle(2.0 * (cycles - 0.235)).x
}
