//! The motions, each a pose for any moment.

use glam::{Affine3A, Quat, Vec3};

use crate::gait::Gait;
use crate::pose::{Foot, Hand, turned};
use crate::{Bone, Pose, Proportions, Side, circle, ease};

/// Every motion ends in the pose that it began in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Motion {
    Idle,
    Wave,
    Walk,
    /// The right palm lies on a prop from frame 30 to 54.
    Reach,
    /// The palms meet on frames 24, 36, 48 and 60.
    Clap,
    /// The palms lie on the hips from frame 24 to 72.
    HandsOnHips,
    /// A walk with a box held between the palms.
    Carry,
    LongStride,
    DeepCrouch,
    WideReach,
}

impl Motion {
    pub const FPS: f64 = 30.0;

    pub fn name(self) -> &'static str {
        match self {
            Self::Idle => "idle",
            Self::Wave => "wave",
            Self::Walk => "walk",
            Self::Reach => "reach",
            Self::Clap => "clap",
            Self::HandsOnHips => "hands_on_hips",
            Self::Carry => "carry",
            Self::LongStride => "long_stride",
            Self::DeepCrouch => "deep_crouch",
            Self::WideReach => "wide_reach",
        }
    }

    pub fn last_frame(self) -> usize {
        match self {
            Self::Walk => 68,
            Self::Carry | Self::LongStride => 72,
            Self::Wave | Self::Reach | Self::Clap => 84,
            Self::Idle | Self::HandsOnHips | Self::DeepCrouch => 96,
            Self::WideReach => 120,
        }
    }

    /// One pose a frame.
    pub fn poses(self, body: Proportions) -> Vec<Pose> {
        let stride = match self {
            Self::LongStride => 1.95,
            Self::Carry => 1.2,
            _ => 1.42,
        };
        let gait = Gait::new(body, stride);
        let pose = |frame: usize| {
            let (frame, share) = (frame as f32, frame as f32 / self.last_frame() as f32);
            match self {
                Self::Idle => idle(body, share),
                Self::Wave => wave(body, frame),
                Self::Walk => walk(&gait, 2.0 * share, 1.0),
                Self::LongStride => walk(&gait, 2.0 * share, 1.7),
                Self::Reach => reach(body, frame),
                Self::Clap => clap(body, frame),
                Self::HandsOnHips => hands_on_hips(body, frame),
                Self::Carry => carry(&gait, 2.0 * share),
                Self::DeepCrouch => deep_crouch(body, frame),
                Self::WideReach => wide_reach(body, frame),
            }
        };
        (0..=self.last_frame()).map(pose).collect()
    }

    /// Where the motion's prop is: the point that the palm lies on, or the middle of the box.
    pub fn prop(self, pose: &Pose) -> Option<Affine3A> {
        match self {
            Self::Reach => Some(Affine3A::from_translation(button(&pose.body))),
            Self::Carry => Some(held_box(pose)),
            _ => None,
        }
    }

    /// The width of the box that is carried.
    pub fn box_width(body: &Proportions) -> f32 {
        0.92 * body.shoulder_width
    }
}

/// 1 from the second frame to the third, easing in from the first and out to the last.
pub(crate) fn held([start, first, last, end]: [f32; 4], frame: f32) -> f32 {
    ease(start, first, frame) - ease(last, end, frame)
}

/// Both feet flat. `shift` moves the hips, in leg lengths, and `stance` is the feet's distance apart
/// in hip widths.
pub(crate) fn standing(body: Proportions, shift: Vec3, turns: [Quat; 3], stance: f32) -> Pose {
    let mut pose = Pose::trunk(body, (shift - Vec3::Y * 0.004 * stance * stance) * body.leg(), turns);
    for side in Side::BOTH {
        let turn = turned(6.0 * stance * side.sign(), 0.0, 0.0);
        let ankle = side.of(stance * body.hip_width / 2.0, -body.heel().y, -0.02 * body.leg());
        pose.place_foot(side, Foot { ankle, turn, toes: turn });
    }
    pose
}

/// Places each hand, given the pose so far and the hand as it would hang.
pub(crate) fn with_hands(mut pose: Pose, hand: impl Fn(&Pose, Side, Hand) -> Hand) -> Pose {
    for side in Side::BOTH {
        let placed = hand(&pose, side, pose.hanging(side, -4.0, 20.0));
        pose.place_hand(side, placed);
    }
    pose
}

fn idle(body: Proportions, share: f32) -> Pose {
    let (sway, breath) = (circle(share).y, circle(2.0 * share).y);
    let turns = [
        turned(2.0 * sway, 0.0, 1.6 * sway),
        turned(-sway, 1.0 - breath, -1.2 * sway),
        turned(9.0 * circle(share - 0.12).y, 1.0 + 0.8 * breath, 0.0),
    ];
    let pose = standing(body, Vec3::new(0.025 * sway, -0.002, 0.0), turns, 1.25);
    with_hands(pose, |pose, side, _| pose.hanging(side, -4.0 + sway * side.sign(), 20.0 + 1.5 * breath))
}

fn wave(body: Proportions, frame: f32) -> Pose {
    let raised = held([2.0, 22.0, 62.0, 82.0], frame);
    let swing = circle((frame - 18.0) / 16.0).y * held([14.0, 24.0, 60.0, 70.0], frame);
    let turns = [Quat::IDENTITY, turned(-5.0 * raised, 0.0, -3.0 * raised), turned(-4.0 * raised, 0.0, 4.0 * raised)];
    with_hands(standing(body, Vec3::X * 0.015 * raised, turns, 1.25), |pose, side, hanging| {
        if side == Side::Left {
            return hanging;
        }
        let elbow = pose.position(Bone::UpperArm(side)) + side.of(0.82, -0.3, 0.48) * body.upper_arm;
        let upright = |degrees: f32| turned(0.0, 12.0, degrees) * Vec3::Y;
        let wrist = elbow + upright(8.0 + 17.0 * swing) * body.forearm;
        let open = pose.palm_on(
            side,
            wrist,
            [Vec3::new(0.25, -0.1, 1.0), upright(8.0 + 30.0 * swing)],
            side.of(0.4, -1.0, -0.2),
        );
        hanging.towards(Hand { wrist, ..open }, raised, side.of(0.05, 0.0, 0.42) * body.arm())
    })
}

fn walk(gait: &Gait, cycles: f32, vigour: f32) -> Pose {
    with_hands(gait.pose(cycles, 3.0 * vigour, 4.0), |pose, side, _| {
        let ahead = |lag: f32| -circle(cycles - lag).x * side.sign();
        pose.hanging(side, -5.0 + 16.0 * vigour * ahead(0.02), 18.0 + vigour * (9.0 + 9.0 * ahead(0.07)))
    })
}

/// Low and near enough for a short character to reach too.
fn button(body: &Proportions) -> Vec3 {
    Vec3::new(-0.62 * body.shoulder_width, body.level(0.25), 0.8 * body.arm())
}

fn reach(body: Proportions, frame: f32) -> Pose {
    let (out, looking) = (held([6.0, 30.0, 54.0, 80.0], frame), held([0.0, 18.0, 58.0, 84.0], frame));
    let turns = [
        turned(3.0 * out, 2.0 * out, 0.0),
        turned(9.0 * out, 8.0 * out, 0.0),
        turned(-20.0 * looking, 24.0 * looking, 0.0),
    ];
    with_hands(standing(body, Vec3::new(-0.012, -0.002, 0.025) * out, turns, 1.25), |pose, side, hanging| {
        let on = pose.palm_on(side, button(&body), [Vec3::NEG_Y, Vec3::Z], side.of(0.7, -0.5, -0.6));
        let share = if side == Side::Right { out } else { 0.0 };
        hanging.towards(on, share, Vec3::new(0.0, 0.17, -0.04) * body.arm())
    })
}

fn clap(body: Proportions, frame: f32) -> Pose {
    let raised = held([0.0, 18.0, 66.0, 84.0], frame);
    let apart = if (18.0..66.0).contains(&frame) { (1.0 - circle(frame / 12.0).x) / 2.0 } else { 1.0 };
    let turns = [Quat::IDENTITY, turned(0.0, 2.0 * raised, 0.0), turned(0.0, 4.0 * raised, 0.0)];
    with_hands(standing(body, Vec3::ZERO, turns, 1.25), |pose, side, hanging| {
        let ahead = 0.12 * body.girth + body.belly + 0.38 * body.arm();
        let point = side.of(0.22 * body.arm() * apart, body.level(0.62), ahead);
        let open = turned(12.0 * apart * side.sign(), 0.0, 0.0);
        let aim = [open * side.of(-1.0, 0.0, 0.0), open * Vec3::new(0.0, 0.6, 0.8)];
        let met = Hand { curl: 0.08 * apart, ..pose.palm_on(side, point, aim, side.of(0.55, -1.0, -0.3)) };
        hanging.towards(met, raised, side.of(0.04, -0.06, 0.16) * body.arm())
    })
}

fn hands_on_hips(body: Proportions, frame: f32) -> Pose {
    let on = held([2.0, 24.0, 72.0, 94.0], frame);
    let sway = circle((frame - 24.0) / 48.0).y * held([18.0, 34.0, 62.0, 78.0], frame);
    let turns =
        [turned(0.0, 0.0, 1.5 * sway), turned(4.0 * sway, -3.0 * on, -sway), turned(16.0 * sway, -3.0 * on, 0.0)];
    with_hands(standing(body, Vec3::new(0.02 * sway, -0.002, 0.012 * on), turns, 1.5), |pose, side, hanging| {
        let (hips, turn) = (pose.carry(Bone::Hips), pose.rotation(Bone::Hips));
        let point = side.of(0.16 * body.girth + 0.3 * body.belly, body.level(0.17), 0.012 * body.girth);
        let aim = [side.of(-1.0, -0.14, -0.1), Vec3::new(0.0, -0.8, 0.6)].map(|direction| turn * direction);
        let resting = pose.palm_on(side, hips.transform_point3(point), aim, side.of(1.0, 0.0, -0.55));
        hanging.towards(Hand { curl: 0.04, ..resting }, on, side.of(0.06, 0.0, 0.0) * body.arm())
    })
}

fn held_box(pose: &Pose) -> Affine3A {
    let body = &pose.body;
    let middle = Vec3::new(0.0, body.level(0.36), 0.12 * body.girth + body.belly + 0.42 * body.arm());
    pose.carry(Bone::UpperChest) * Affine3A::from_translation(middle)
}

fn carry(gait: &Gait, cycles: f32) -> Pose {
    with_hands(gait.pose(cycles, -2.0, 1.0), |pose, side, _| {
        let held = held_box(pose);
        let point = held.transform_point3(side.of(Motion::box_width(&pose.body) / 2.0, 0.0, 0.0));
        let aim =
            [side.of(-1.0, 0.0, 0.0), Vec3::new(0.0, -0.15, 1.0)].map(|direction| held.transform_vector3(direction));
        pose.palm_on(side, point, aim, side.of(0.45, -0.6, -0.8))
    })
}

fn deep_crouch(body: Proportions, frame: f32) -> Pose {
    let down = held([6.0, 40.0, 56.0, 90.0], frame);
    let turns = [turned(0.0, 24.0 * down, 0.0), turned(0.0, 36.0 * down, 0.0), turned(0.0, 6.0 * down, 0.0)];
    with_hands(standing(body, Vec3::new(0.0, -0.52, -0.22) * down, turns, 2.0), |pose, side, _| {
        pose.hanging(side, -4.0 + 116.0 * ease(0.0, 0.8, down), 20.0)
    })
}

/// Arms out to the sides, then overhead, with a lean each way.
fn wide_reach(body: Proportions, frame: f32) -> Pose {
    let (out, overhead) = (held([2.0, 28.0, 94.0, 118.0], frame), held([34.0, 54.0, 70.0, 90.0], frame));
    let lean = circle((frame - 30.0) / 64.0).y * held([24.0, 44.0, 80.0, 100.0], frame);
    let turns = [
        turned(0.0, 0.0, -2.0 * lean),
        turned(8.0 * lean, -4.0 * overhead, -16.0 * lean),
        turned(0.0, -8.0 * overhead, -6.0 * lean),
    ];
    with_hands(standing(body, Vec3::X * -0.02 * lean, turns, 2.0), |pose, side, hanging| {
        let chest = pose.rotation(Bone::UpperChest);
        let lift = chest * turned(0.0, 0.0, (72.0 * out + 48.0 * overhead) * side.sign()) * chest.inverse();
        let shoulder = pose.position(Bone::UpperArm(side));
        let wrist = shoulder + lift * (hanging.wrist - shoulder) * (1.0 + 0.035 * overhead);
        Hand { wrist, turn: lift * hanging.turn, elbow: lift * hanging.elbow, curl: 0.25 - 0.2 * out }
    })
}
