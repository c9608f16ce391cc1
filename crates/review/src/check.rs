//! What is measured, what passes, and the layers that a fault can lie in.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// In the order in which they should be fixed: a fault in one shows in all that follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Layer {
    Asset,
    Root,
    Chain,
    Pose,
    Contact,
    Tuning,
}

impl Layer {
    pub fn name(self) -> &'static str {
        ["asset", "root", "chain", "pose", "contact", "tuning"][self as usize]
    }
}

macro_rules! checks {
    ($($check:ident $name:literal $limit:literal $unit:literal $symptom:literal,)*) => {
        /// A figure with a limit. Lengths are centimetres at adult size, where a leg is 85.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Check { $($check),* }

        impl Check {
            pub const ALL: &[Self] = &[$(Self::$check),*];

            pub fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }

            pub fn default_limit(self) -> f32 {
                [$($limit),*][self as usize]
            }

            pub fn unit(self) -> &'static str {
                [$($unit),*][self as usize]
            }

            /// Describes a failure, in words that the measured value follows.
            pub(crate) fn symptom(self) -> &'static str {
                [$($symptom),*][self as usize]
            }
        }
    };
}

checks! {
    Glitch "glitch" 45.0 "°" "jumps out and back in the source itself, by",
    Stretch "stretch" 2.0 "%" "changes its bones' lengths by",
    Travel "travel" 55.0 "%" "travels further or less far than in the source, by",
    Height "height" 18.0 "cm" "rides higher or lower than in the source, by",
    Heading "heading" 30.0 "°" "is turned away from the source's by",
    Aim "aim" 15.0 "°" "points away from the source's, before any IK, by",
    Limb "limb" 50.0 "°" "ends up pointing away from the source's by",
    WristTwist "wrist_twist" 100.0 "°" "twists at the wrist more than in the source, by",
    Shoulder "shoulder" 75.0 "°" "twists or shrugs its shoulder more than in the source, by",
    Slide "slide" 12.0 "cm/s" "slides while planted, at",
    Float "float" 2.0 "cm" "floats while planted, by",
    Sink "sink" 2.0 "cm" "goes under the floor by",
    Marker "marker" 1.0 "cm" "misses its marker by",
    SelfContact "self_contact" 6.0 "cm" "touches in the source, and here stays open by",
    Penetration "penetration" 8.0 "cm" "goes into the body by",
    Pop "pop" 25.0 "°" "jolts more than in the source, by",
    SeamPose "seam_pose" 2.0 "cm" "jumps at the seam by",
    SeamSpeed "seam_speed" 60.0 "cm/s" "changes speed at the seam by",
}

impl Check {
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|check| check.name() == name)
    }

    /// Whether the limit is on the clip's mean, since single frames differ with build alone.
    pub fn limits_the_mean(self) -> bool {
        matches!(self, Self::Height | Self::Heading | Self::Aim | Self::Limb)
    }

    /// `3.2 cm`, `45°`.
    pub fn show(self, value: f32) -> String {
        let (decimals, space) = (usize::from(value < 9.95), if self.unit().starts_with("cm") { " " } else { "" });
        format!("{value:.decimals$}{space}{}", self.unit())
    }
}

/// The limits that depart from the defaults.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Limits(pub BTreeMap<Check, f32>);

impl Limits {
    pub fn of(&self, check: Check) -> f32 {
        self.0.get(&check).copied().unwrap_or(check.default_limit())
    }
}
