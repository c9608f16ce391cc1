//! Motions that are played with a partner, a prop or a seat.

use glam::{Affine3A, Quat, Vec3};

use crate::motion::{held, standing, with_hands};
use crate::pose::{Hand, turned};
use crate::{Motion, Pose, Proportions, Side, circle, ease};

const LAST_FRAME: usize = 120;

/// Each is played facing forward from the origin. A partner is then turned round, and stood [`Self::opposite`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SceneMotion {
    /// The right palms of two who play this lie on each other from frame 30 to 90.
    Handshake,
    /// Holds a box by its sides up to frame 60.
    Give,
    /// Holds that box from below, from frame 50 on.
    Take,
    /// Sits on a seat of knee height from frame 40 to 80.
    Sit,
}

/// How far ahead of each of two partners the middle between them is.
fn half_way(body: &Proportions) -> f32 {
    0.12 * body.girth + 0.66 * body.arm()
}

/// The middle of the box, as the giver sees it.
fn passed_box(body: &Proportions, frame: f32) -> Vec3 {
    let passed = 0.2 * body.arm() * (ease(15.0, 42.0, frame) + ease(70.0, 98.0, frame) - 1.0);
    Vec3::new(0.0, body.level(0.45), half_way(body) + passed)
}

impl SceneMotion {
    pub fn poses(self, body: Proportions) -> Vec<Pose> {
        let pose = |frame: usize| match self {
            Self::Handshake => handshake(body, frame as f32),
            Self::Give => give(body, frame as f32),
            Self::Take => take(body, frame as f32),
            Self::Sit => sit(body, frame as f32),
        };
        (0..=LAST_FRAME).map(pose).collect()
    }

    /// Takes a partner from the origin to its place.
    pub fn opposite(body: &Proportions) -> Affine3A {
        Affine3A::from_rotation_translation(Quat::from_xyzw(0.0, 1.0, 0.0, 0.0), Vec3::Z * 2.0 * half_way(body))
    }

    /// Where the box that is given is.
    pub fn passed_box(body: &Proportions, frame: usize) -> Affine3A {
        Affine3A::from_translation(passed_box(body, frame as f32))
    }
}

fn handshake(body: Proportions, frame: f32) -> Pose {
    let out = held([4.0, 30.0, 90.0, 116.0], frame);
    let shake = circle((frame - 36.0) / 16.0).y * held([32.0, 42.0, 78.0, 88.0], frame);
    let turns = [turned(3.0 * out, 0.0, 0.0), turned(10.0 * out, 4.0 * out, 0.0), turned(0.0, 3.0 * out, 0.0)];
    with_hands(standing(body, Vec3::ZERO, turns, 1.25), |pose, side, hanging| {
        let point = Vec3::new(0.0, body.level(0.35) + 0.05 * body.arm() * shake, half_way(&body));
        let met = Hand { curl: 0.1, ..pose.palm_on(side, point, [Vec3::X, Vec3::Z], side.of(0.4, -1.0, -0.3)) };
        let share = if side == Side::Right { out } else { 0.0 };
        hanging.towards(met, share, side.of(0.12, 0.0, 0.05) * body.arm())
    })
}

fn give(body: Proportions, frame: f32) -> Pose {
    let holding = 1.0 - ease(60.0, 88.0, frame);
    with_hands(standing(body, Vec3::ZERO, [Quat::IDENTITY; 3], 1.25), |pose, side, hanging| {
        let point =
            passed_box(&body, frame.min(60.0)) + side.of(Motion::box_width(&body) / 2.0, 0.0, -0.03 * body.arm());
        let on = pose.palm_on(side, point, [side.of(-1.0, 0.0, 0.0), Vec3::Z], side.of(0.45, -0.8, -0.5));
        hanging.towards(on, holding, side.of(0.12, 0.0, 0.0) * body.arm())
    })
}

fn take(body: Proportions, frame: f32) -> Pose {
    let (holding, half) = (ease(22.0, 50.0, frame), Motion::box_width(&body) / 2.0);
    with_hands(standing(body, Vec3::ZERO, [Quat::IDENTITY; 3], 1.25), |pose, side, hanging| {
        let middle = SceneMotion::opposite(&body).transform_point3(passed_box(&body, frame.max(50.0)));
        let point = middle + side.of(0.55 * half, -0.68 * half, -0.2 * half);
        let under = pose.palm_on(side, point, [Vec3::Y, Vec3::Z], side.of(0.25, -1.0, -0.4));
        hanging.towards(under, holding, Vec3::new(0.0, -0.06, 0.0) * body.arm())
    })
}

fn sit(body: Proportions, frame: f32) -> Pose {
    let down = held([8.0, 40.0, 80.0, 112.0], frame);
    let (thigh, bow) = (circle(0.235 * down) * body.thigh / body.leg(), 4.0 * down * (1.0 - down));
    let turns = [turned(0.0, 18.0 * bow, 0.0), turned(0.0, 36.0 * bow + 4.0 * down, 0.0), turned(0.0, 8.0 * bow, 0.0)];
    let shift = Vec3::new(0.0, thigh.x - body.thigh / body.leg(), -thigh.y * (1.0 - 0.35 * bow));
    with_hands(standing(body, shift, turns, 1.5), |pose, side, _| {
        pose.hanging(side, -4.0 + 40.0 * bow + 12.0 * down, 20.0 + 55.0 * down)
    })
}
