//! Changes that are made on top of a retargeted motion: to some frames of a clip, or to all that a character does.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::check::check_span;
use super::{OUT_OF_RANGE, is_default, is_in_range};
use crate::problem::{DocumentPath, Problem};

/// The farthest that anything is moved, in metres.
const MAX_OFFSET: f32 = 1000.0;

/// Whose left, up and forward an offset or a turn is given in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Axes {
    /// They stay as they are when the character turns.
    #[default]
    World,
    /// They turn with the character: with its heading for the pelvis and legs, with its hips for the spine, and with
    /// its chest for what hangs from that.
    Body,
    /// The joint's own X, Y and Z.
    Joint,
}

/// Moves or turns a part of the target, or fades an op, over some frames.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AdjustSpec {
    /// A chain of the target. Its end is moved. A limb's end is turned, and any other chain bends.
    #[serde(default, skip_serializing_if = "is_default")]
    pub chain: Option<String>,
    /// A joint of the target, by its name or its role: "pelvis", "head", "leftElbow", "rightKnee", "leftUpperArm".
    #[serde(default, skip_serializing_if = "is_default")]
    pub joint: Option<String>,
    /// An op of the stack, by its name or else its type, whose weight is changed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub op: Option<String>,
    /// Only on these rigs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub targets: Vec<String>,
    /// The first and last frame of the source; the whole clip unless given.
    #[serde(default, skip_serializing_if = "is_default")]
    pub frames: Option<[usize; 2]>,
    /// The same in seconds of the source.
    #[serde(default, skip_serializing_if = "is_default")]
    pub seconds: Option<[f64; 2]>,
    /// Seconds to ease in before those frames, and out after them.
    #[serde(default = "default_ease")]
    #[schemars(range(min = 0, max = 60))]
    pub ease: f32,
    /// Metres left, up and forward.
    #[serde(default, skip_serializing_if = "is_default")]
    pub offset: Option<[f32; 3]>,
    /// Degrees about left, up and forward, intrinsic XYZ.
    #[serde(default, skip_serializing_if = "is_default")]
    pub turn: Option<[f32; 3]>,
    /// Whose left, up and forward those are.
    #[serde(default, skip_serializing_if = "is_default")]
    pub axes: Axes,
    /// A marker to face. The head does, unless another joint is given.
    #[serde(default, skip_serializing_if = "is_default")]
    pub look_at: Option<String>,
    /// How much of the change is made, or of the op's; all of it unless given.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(range(min = 0, max = 1))]
    pub weight: Option<f32>,
    /// Values at several times, in place of a range. They are blended smoothly, and eased before and after.
    #[serde(default, skip_serializing_if = "is_default")]
    pub keys: Vec<AdjustKey>,
}

fn default_ease() -> f32 {
    0.2
}

/// What it leaves out is as in its adjustment.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AdjustKey {
    /// A frame of the source.
    #[serde(skip_serializing_if = "is_default")]
    pub frame: Option<usize>,
    /// The same in seconds of the source.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(range(min = 0))]
    pub seconds: Option<f64>,
    /// Metres left, up and forward.
    #[serde(skip_serializing_if = "is_default")]
    pub offset: Option<[f32; 3]>,
    /// Degrees about left, up and forward, intrinsic XYZ.
    #[serde(skip_serializing_if = "is_default")]
    pub turn: Option<[f32; 3]>,
    /// How much of the change is made, or of the op's.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(range(min = 0, max = 1))]
    pub weight: Option<f32>,
}

/// A habit of one character, in every clip. It comes before contacts, which still hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StyleSpec {
    /// A chain. Its end is moved. A limb's end is turned, and any other chain bends.
    #[serde(default, skip_serializing_if = "is_default")]
    pub chain: Option<String>,
    /// A joint, by its name or its role: "pelvis", "head", "leftElbow", "rightKnee", "leftUpperArm".
    #[serde(default, skip_serializing_if = "is_default")]
    pub joint: Option<String>,
    /// Metres left, up and forward.
    #[serde(default, skip_serializing_if = "is_default")]
    pub offset: Option<[f32; 3]>,
    /// Degrees about left, up and forward, intrinsic XYZ.
    #[serde(default, skip_serializing_if = "is_default")]
    pub turn: Option<[f32; 3]>,
    /// Whose left, up and forward those are.
    #[serde(default = "body_axes")]
    pub axes: Axes,
}

fn body_axes() -> Axes {
    Axes::Body
}

impl StyleSpec {
    /// The same change, over all of any clip.
    pub fn to_adjustment(&self) -> AdjustSpec {
        let Self { chain, joint, offset, turn, axes } = self.clone();
        let (op, targets, frames, seconds, ease, look_at, weight, keys) = Default::default();
        AdjustSpec { chain, joint, op, targets, frames, seconds, ease, offset, turn, axes, look_at, weight, keys }
    }
}

impl AdjustSpec {
    pub fn applies_to(&self, target: &str) -> bool {
        self.targets.is_empty() || self.targets.iter().any(|name| name == target)
    }

    pub fn check(&self, place: &DocumentPath) -> Vec<Problem> {
        let mut problems = check_span(self.frames, self.seconds, place);
        let mut require = |holds: bool, place: DocumentPath, message: &str| {
            problems.extend((!holds).then(|| place.error(message)));
        };
        let keys = self.keys.iter().enumerate().map(|(index, key)| (place.at("keys").at(index), key));
        let values = keys.clone().map(|(place, key)| (place, key.offset, key.turn));
        let mut moves = false;
        for (place, offset, turn) in values.chain([(place.clone(), self.offset, self.turn)]) {
            moves |= offset.or(turn).is_some();
            let is_near = offset.iter().flatten().all(|metres| metres.abs() <= MAX_OFFSET);
            require(is_near, place.at("offset"), "an offset is in metres, and at most 1000 either way");
            require(is_in_range(turn.iter().flatten()), place.at("turn"), OUT_OF_RANGE);
        }
        let subjects = [&self.chain, &self.joint, &self.op].into_iter().flatten().count();
        require(subjects < 2, place.clone(), "this is about one thing: give only one of `chain`, `joint` and `op`");
        require(
            subjects > 0 || self.look_at.is_some(),
            place.clone(),
            "say what is to change, with `chain` or `joint`",
        );
        if self.op.is_some() {
            let has_weight = self.weight.is_some() || self.keys.iter().any(|key| key.weight.is_some());
            require(has_weight, place.at("op"), "give the op a `weight`, from 0 to 1");
            require(!moves && self.look_at.is_none(), place.at("op"), "an op has only its `weight` to change");
        } else {
            require(
                moves || self.look_at.is_some(),
                place.clone(),
                "this changes nothing: give an `offset` or a `turn`",
            );
        }
        let has_range = self.frames.is_some() || self.seconds.is_some();
        require(
            self.keys.is_empty() || !has_range,
            place.at("keys"),
            "keys have times of their own; leave out the range",
        );
        for (place, key) in keys {
            require(key.frame.is_some() != key.seconds.is_some(), place, "a key needs `frame` or `seconds`, not both");
        }
        problems
    }
}
