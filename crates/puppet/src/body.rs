//! The puppet's bones, and where they lie in a T-pose with the palms down.

use glam::Vec3;
use rigcast_rig::Side;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Bone {
    Hips,
    Spine,
    Chest,
    UpperChest,
    Neck,
    Head,
    Shoulder(Side),
    UpperArm(Side),
    LowerArm(Side),
    Hand(Side),
    /// The digit, from the thumb at 0, and the link, from 0 to 2.
    Finger(Side, usize, usize),
    UpperLeg(Side),
    LowerLeg(Side),
    Foot(Side),
    Toes(Side),
}

impl Bone {
    pub const DIGITS: [&str; 5] = ["Thumb", "Index", "Middle", "Ring", "Pinky"];

    /// Depth first.
    pub fn all() -> impl Iterator<Item = Self> {
        let arm = |side| {
            let fingers = (0..15).map(move |index| Self::Finger(side, index / 3, index % 3));
            [Self::Shoulder, Self::UpperArm, Self::LowerArm, Self::Hand]
                .map(|bone| bone(side))
                .into_iter()
                .chain(fingers)
        };
        let leg = |side| [Self::UpperLeg, Self::LowerLeg, Self::Foot, Self::Toes].map(|bone| bone(side));
        let trunk = [Self::Hips, Self::Spine, Self::Chest, Self::UpperChest, Self::Neck, Self::Head];
        trunk.into_iter().chain(Side::BOTH.into_iter().flat_map(arm)).chain(Side::BOTH.into_iter().flat_map(leg))
    }

    pub fn parent(self) -> Option<Self> {
        Some(match self {
            Self::Hips => return None,
            Self::Spine | Self::UpperLeg(_) => Self::Hips,
            Self::Chest => Self::Spine,
            Self::UpperChest => Self::Chest,
            Self::Neck | Self::Shoulder(_) => Self::UpperChest,
            Self::Head => Self::Neck,
            Self::UpperArm(side) => Self::Shoulder(side),
            Self::LowerArm(side) => Self::UpperArm(side),
            Self::Hand(side) => Self::LowerArm(side),
            Self::Finger(side, _, 0) => Self::Hand(side),
            Self::Finger(side, digit, link) => Self::Finger(side, digit, link - 1),
            Self::LowerLeg(side) => Self::UpperLeg(side),
            Self::Foot(side) => Self::LowerLeg(side),
            Self::Toes(side) => Self::Foot(side),
        })
    }

    pub fn side(self) -> Option<Side> {
        match self {
            Self::Shoulder(side) | Self::UpperLeg(side) => Some(side),
            _ => self.parent()?.side(),
        }
    }

    /// `Hips`, `LeftUpperArm`, `RightIndex2`.
    pub fn name(self) -> String {
        let plain = format!("{self:?}");
        match (self, self.side()) {
            (Self::Finger(side, digit, link), _) => format!("{side:?}{}{}", Self::DIGITS[digit], link + 1),
            (_, Some(side)) => format!("{side:?}{}", plain.split('(').next().unwrap_or_default()),
            (_, None) => plain,
        }
    }
}

/// Lengths are metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Proportions {
    pub thigh: f32,
    pub shin: f32,
    /// Heel to the tip of the toes.
    pub foot: f32,
    /// Between the hip joints.
    pub hip_width: f32,
    /// From the hip joints up to the base of the neck.
    pub torso: f32,
    /// Between the shoulder joints.
    pub shoulder_width: f32,
    pub upper_arm: f32,
    pub forearm: f32,
    /// Wrist to fingertip.
    pub hand: f32,
    pub neck: f32,
    /// Chin to crown.
    pub head: f32,
    /// The thickness of trunk and limbs, where 1 is a slim adult's.
    pub girth: f32,
    /// How far the belly stands out beyond that.
    pub belly: f32,
}

impl Proportions {
    /// A slim adult of 1.76 m.
    pub const ADULT: Self = Self {
        thigh: 0.42,
        shin: 0.42,
        foot: 0.265,
        hip_width: 0.175,
        torso: 0.55,
        shoulder_width: 0.37,
        upper_arm: 0.29,
        forearm: 0.26,
        hand: 0.185,
        neck: 0.10,
        head: 0.235,
        girth: 1.0,
        belly: 0.0,
    };

    /// The same build, `factor` times as large.
    pub fn scaled(mut self, factor: f32) -> Self {
        let Self {
            thigh,
            shin,
            foot,
            hip_width,
            torso,
            shoulder_width,
            upper_arm,
            forearm,
            hand,
            neck,
            head,
            girth,
            belly,
        } = &mut self;
        for length in
            [thigh, shin, foot, hip_width, torso, shoulder_width, upper_arm, forearm, hand, neck, head, girth, belly]
        {
            *length *= factor;
        }
        self
    }

    pub fn leg(&self) -> f32 {
        self.thigh + self.shin
    }

    pub fn arm(&self) -> f32 {
        self.upper_arm + self.forearm
    }

    /// The height of a share of the torso, from 0 at the hip joints to 1 at the base of the neck.
    pub fn level(&self, share: f32) -> f32 {
        0.3 * self.foot + self.leg() + share * self.torso
    }

    /// From the ankle to the rear edge of the sole.
    pub fn heel(&self) -> Vec3 {
        Vec3::new(0.0, -0.3, -0.24) * self.foot
    }

    /// From the wrist to the skin in the middle of the palm.
    pub fn palm(&self, side: Side) -> Vec3 {
        side.of(0.32, -0.085, 0.0) * self.hand
    }

    /// Where a bone starts.
    pub fn joint(&self, bone: Bone) -> Vec3 {
        let trunk = |share: f32, back: f32| Vec3::new(0.0, self.level(share), -back * self.torso);
        match bone {
            Bone::Hips => trunk(0.1, 0.0),
            Bone::Spine => trunk(0.27, 0.01),
            Bone::Chest => trunk(0.48, 0.015),
            Bone::UpperChest => trunk(0.7, 0.02),
            Bone::Neck => trunk(1.0, 0.025),
            Bone::Shoulder(side) => trunk(0.88, 0.01) + side.of(0.08 * self.shoulder_width, 0.0, 0.0),
            Bone::UpperArm(side) => trunk(0.86, 0.02) + side.of(self.shoulder_width / 2.0, 0.0, 0.0),
            Bone::UpperLeg(side) => trunk(0.0, 0.0) + side.of(self.hip_width / 2.0, 0.0, 0.0),
            Bone::Finger(side, digit, 0) => {
                let knuckles = [(0.13, 0.11), (0.51, 0.162), (0.525, 0.054), (0.51, -0.054), (0.48, -0.158)];
                let (along, across) = knuckles[digit];
                self.joint(Bone::Hand(side)) + side.of(along, 0.0, across) * self.hand
            }
            _ => bone.parent().map_or(Vec3::ZERO, |parent| self.tip(parent)),
        }
    }

    /// Where a bone ends.
    pub fn tip(&self, bone: Bone) -> Vec3 {
        let span = match bone {
            Bone::Hips => return self.joint(Bone::Spine),
            Bone::Spine => return self.joint(Bone::Chest),
            Bone::Chest => return self.joint(Bone::UpperChest),
            Bone::UpperChest => return self.joint(Bone::Neck),
            Bone::Shoulder(side) => return self.joint(Bone::UpperArm(side)),
            Bone::Neck => Vec3::new(0.0, 1.0, 0.1) * self.neck,
            Bone::Head => Vec3::Y * 0.8 * self.head,
            Bone::UpperArm(side) => side.of(self.upper_arm, 0.0, 0.0),
            Bone::LowerArm(side) => side.of(self.forearm, 0.0, 0.0),
            Bone::Hand(side) => side.of(0.525 * self.hand, 0.0, 0.0),
            Bone::Finger(side, 0, link) => side.of(0.74, 0.0, 0.67) * [0.23, 0.17, 0.15][link] * self.hand,
            Bone::Finger(side, digit, link) => {
                let (length, splay) = [(0.43, 0.06), (0.475, 0.0), (0.44, -0.05), (0.35, -0.13)][digit - 1];
                side.of(1.0, 0.0, splay) * length * [0.44, 0.3, 0.26][link] * self.hand
            }
            Bone::UpperLeg(_) => Vec3::NEG_Y * self.thigh,
            Bone::LowerLeg(_) => Vec3::NEG_Y * self.shin,
            Bone::Foot(_) => Vec3::new(0.0, -0.22, 0.5) * self.foot,
            Bone::Toes(_) => Vec3::Z * 0.26 * self.foot,
        };
        self.joint(bone) + span
    }
}
