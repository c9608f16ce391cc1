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
    ($($(#[$reason:meta])* $check:ident $name:literal $limit:literal $unit:literal $symptom:literal,)*) => {
        /// A figure with a limit. Lengths are centimetres on a body that is 170 tall.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Check { $($(#[$reason])* $check),* }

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

// Each limit is where a viewer starts to see the fault, on a whole figure at an ordinary size on screen.
checks! {
    /// A limb that is away by its own width for one frame shows as a flicker.
    Glitch "glitch" 20.0 "°" "jumps out and back in the source itself, by",
    /// That is a centimetre on a thigh, which shows in a rigid costume.
    Stretch "stretch" 2.0 "%" "changes its bones' lengths by",
    /// That is one step in four, so the gait reads as another.
    Travel "travel" 25.0 "%" "travels further or less far than in the source, by",
    /// Knees that bend to take that up read as a crouch.
    Height "height" 8.0 "cm" "is higher or lower than in the source, by",
    /// A body that is turned by more walks sideways.
    Heading "heading" 10.0 "°" "is turned away from the source's by",
    /// That puts a hand a palm's width from where it belongs, in every clip.
    Aim "aim" 10.0 "°" "points away from the source's, before any IK, by",
    /// A limb may make way, but past a third of a right angle it makes another gesture.
    Limb "limb" 30.0 "°" "ends up pointing away from the source's by",
    /// A joint that turns by less can pass for still.
    Dropped "dropped" 10.0 "°" "keeps still, though in the source it moves by",
    /// A head that is turned by more looks at something else.
    Head "head" 15.0 "°" "looks away from where the source's does, by",
    /// A palm that is turned by more no longer lies on, or points at, the same thing.
    Hand "hand" 30.0 "°" "has its hand turned away from the source's by",
    /// That is the difference between a loose hand and a grip.
    Fingers "fingers" 30.0 "°" "curls more or less than in the source, by",
    /// Blended skin loses a tenth of its width at that twist, and starts to pinch.
    WristTwist "wrist_twist" 50.0 "°" "twists at the wrist more than in the source, by",
    /// The same, for the shoulder.
    Shoulder "shoulder" 50.0 "°" "twists or shrugs its shoulder more than in the source, by",
    /// A move of half a foot's length reads as a step.
    Step "step" 12.0 "cm" "loses or gains a step, of",
    /// In one stance that is a toe's length, which shows against a textured floor.
    Slide "slide" 5.0 "cm/s" "slides while planted, at",
    /// A gap of a finger's width lets light through.
    Float "float" 2.0 "cm" "is on the floor in the source, and here floats by",
    /// The same, for the whole body over a second, which is longer than any jump.
    Hover "hover" 2.0 "cm" "never lands, and stays off the floor by",
    /// The floor cuts off a sole or a fingertip.
    Sink "sink" 1.0 "cm" "goes under the floor by",
    /// A hand that is off by more misses a button or a grip.
    Marker "marker" 1.0 "cm" "misses its marker by",
    /// A gap of a finger's width lets light through.
    SelfContact "self_contact" 2.0 "cm" "touches in the source, and here leaves a gap of",
    /// Flesh and cloth give about that much. Past it, a hand's whole thickness is gone.
    Penetration "penetration" 3.0 "cm" "goes into the body by",
    /// A gap of a finger's width lets light through.
    Contact "contact" 2.0 "cm" "is out of touch by",
    /// Flesh and cloth give about that much.
    Overlap "overlap" 3.0 "cm" "overlaps by",
    /// That moves a knee by a palm's width in one frame, which reads as a snap.
    Pop "pop" 15.0 "°" "pops more than in the source, by",
    /// That is about two pixels on a figure that fills a screen, and the eye catches any flutter.
    Jitter "jitter" 0.3 "cm" "shakes more than in the source, by",
    /// A jump of a finger's width between two frames shows.
    SeamPose "seam_pose" 2.0 "cm" "jumps at the seam by",
    /// That is the same jump, in one frame at 30 a second.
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
        let (decimals, space) = (
            usize::from(value < 9.95) + usize::from(self == Self::Jitter),
            if self.unit().starts_with("cm") { " " } else { "" },
        );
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
