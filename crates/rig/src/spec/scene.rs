//! What a clip is played with and on: props, a seat and the ground.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::check::check_span;
use super::{OUT_OF_RANGE, is_default, is_in_range};
use crate::problem::{DocumentPath, Problem};

/// An animated thing of the source that comes along. It becomes a node beside the skeleton, unless `joint` or `to` says
/// otherwise.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PropSpec {
    /// Its node in the source's file. With `file`, what it is to be called.
    #[serde(skip_serializing_if = "is_default")]
    pub node: Option<String>,
    /// A file of the same take that holds it alone, such as a BVH of one joint.
    #[serde(skip_serializing_if = "is_default")]
    pub file: Option<String>,
    /// The target's joint that is to move as it does.
    #[serde(skip_serializing_if = "is_default")]
    pub joint: Option<String>,
    /// A file of its own: "out/{target}/{clip}_box.glb".
    #[serde(skip_serializing_if = "is_default")]
    pub to: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub size: PropSize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PropSize {
    /// It grows or shrinks with the arm span of the first to hold it.
    #[default]
    Scale,
    /// It is as large as in the source.
    Keep,
}

/// What a character sits on, wherever the source sits.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SeatSpec {
    /// Metres from the floor to the top of the seat. The clip stays where it is.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(range(min = 0, max = 100))]
    pub height: Option<f32>,
    /// A marker on the top of the seat. The whole clip moves, so that the hips come over it.
    #[serde(skip_serializing_if = "is_default")]
    pub marker: Option<String>,
    /// The first and last frame on the seat, in place of those that are found.
    #[serde(skip_serializing_if = "is_default")]
    pub frames: Option<[usize; 2]>,
    /// The same in seconds of the source.
    #[serde(skip_serializing_if = "is_default")]
    pub seconds: Option<[f64; 2]>,
}

/// What the target walks on, in place of the source's ground.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct GroundSpec {
    /// Degrees by which a plane through the origin rises; below zero it falls.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(range(min = -45, max = 45))]
    pub slope: Option<f32>,
    /// The way in which that plane rises: degrees from forward towards the left.
    #[serde(skip_serializing_if = "is_default")]
    pub heading: f32,
    /// A file whose meshes are the ground. Its origin is the target's.
    #[serde(skip_serializing_if = "is_default")]
    pub mesh: Option<String>,
}

impl PropSpec {
    pub fn check(&self, place: &DocumentPath) -> Option<Problem> {
        if self.node.is_none() && self.file.is_none() {
            return Some(place.error("a prop needs its `node` in the source, or its `file`"));
        }
        (self.joint.is_some() && self.to.is_some()).then(|| place.at("to").error("give `joint` or `to`, not both"))
    }
}

impl SeatSpec {
    pub fn check(&self, place: &DocumentPath) -> Vec<Problem> {
        let mut problems = check_span(self.frames, self.seconds, place);
        let is_unclear = self.height.is_some() == self.marker.is_some();
        problems.extend(is_unclear.then(|| place.error("give either the seat's `height` or a `marker` on it")));
        problems
    }
}

impl GroundSpec {
    pub fn check(&self, place: &DocumentPath) -> Option<Problem> {
        if self.slope.is_some() == self.mesh.is_some() {
            return Some(place.error("give either a `slope` or a `mesh`"));
        }
        (!is_in_range([&self.heading])).then(|| place.at("heading").error(OUT_OF_RANGE))
    }
}
