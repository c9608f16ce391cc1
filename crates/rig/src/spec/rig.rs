//! A rig: how a skeleton stands, and which of its joints form chains.

use indexmap::IndexMap;
use rigcast_anim::{Axis, Space};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{MapSpec, MarkerSpec, StyleSpec, is_default};
use crate::part::is_role;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RigSpec {
    /// The axis of the file's world that points up.
    #[serde(default = "model_up")]
    pub up: Axis,
    /// The axis of the file's world that the character faces at rest.
    #[serde(default = "model_forward")]
    pub forward: Axis,
    /// Metres in one unit of the file's world: 0.01 for centimetres.
    #[serde(default = "model_unit")]
    pub unit: f32,
    /// Which of the file's poses is its rest pose.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rest: Rest,
    /// The joint on the floor that carries root motion, if there is one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub root: Option<String>,
    /// The joint that carries the legs and the spine.
    pub pelvis: String,
    /// Twist joints. They are in no chain, and take a fraction of their limb's roll.
    #[serde(default, skip_serializing_if = "is_default")]
    pub twist: Vec<String>,
    /// Runs of joints that are retargeted as one, by name.
    #[serde(default)]
    pub chains: IndexMap<String, ChainSpec>,
    /// Joints that move as if they had another parent, such as a foot that hangs from an IK
    /// control: `joint = "parent"`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub follows: IndexMap<String, String>,
    /// Joints that the `pin` op keeps on another joint: `ik_foot_l = "foot_l"`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pins: IndexMap<String, String>,
    /// Retarget poses, by name. One called `auto` holds changes to the automatic pose.
    #[serde(default, skip_serializing_if = "is_default")]
    pub poses: IndexMap<String, PoseSpec>,
    /// Other poses that hold changes to the automatic pose, and not to the rest pose.
    #[serde(default, skip_serializing_if = "is_default")]
    pub from_auto: Vec<String>,
    /// How the character carries itself in every clip, such as with a slouch or a wide stance.
    #[serde(default, skip_serializing_if = "is_default")]
    pub style: Vec<StyleSpec>,
    /// Places that a hand can be told to reach, by name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub markers: IndexMap<String, MarkerSpec>,
    /// The body that arms stay out of. With none, shapes are fitted to the skin.
    #[serde(default, skip_serializing_if = "is_default")]
    pub shapes: Vec<ShapeSpec>,
}

fn model_up() -> Axis {
    Space::MODEL.up
}

fn model_forward() -> Axis {
    Space::MODEL.forward
}

fn model_unit() -> f32 {
    Space::MODEL.unit
}

impl RigSpec {
    pub fn new(pelvis: impl Into<String>, space: Space) -> Self {
        Self {
            up: space.up,
            forward: space.forward,
            unit: space.unit,
            rest: Rest::default(),
            root: None,
            pelvis: pelvis.into(),
            twist: Vec::new(),
            chains: IndexMap::new(),
            follows: IndexMap::new(),
            pins: IndexMap::new(),
            poses: IndexMap::new(),
            from_auto: Vec::new(),
            style: Vec::new(),
            markers: IndexMap::new(),
            shapes: Vec::new(),
        }
    }

    pub fn space(&self) -> Space {
        Space { up: self.up, forward: self.forward, unit: self.unit }
    }

    /// Whether a pose's name stands for the automatic pose, with or without changes.
    pub fn is_from_auto(&self, pose: &str) -> bool {
        pose == MapSpec::AUTO || self.from_auto.iter().any(|name| name == pose)
    }

    /// The same rig of a file whose unit is taken to be another.
    pub fn with_unit(&self, unit: f32) -> Self {
        let mut rig = Self { unit, ..self.clone() };
        let tips = rig.chains.values_mut().flat_map(|chain| &mut chain.tip);
        let shapes = rig.shapes.iter_mut().flat_map(|shape| [&mut shape.center, &mut shape.radii]);
        tips.chain(shapes).flatten().for_each(|metres| *metres *= unit / self.unit);
        rig
    }

    /// The same rig with every mention of a joint passed through `rename`.
    pub fn with_joints_renamed(&self, mut rename: impl FnMut(&str) -> String) -> Self {
        let mut rig = self.clone();
        let chains = rig.chains.values_mut().flat_map(|c| [&mut c.from, &mut c.to].into_iter().chain(&mut c.skip));
        let markers =
            rig.markers.values_mut().filter(|marker| marker.partner.is_none()).flat_map(|marker| &mut marker.joint);
        let shapes = rig.shapes.iter_mut().map(|shape| &mut shape.joint);
        let single = [&mut rig.pelvis].into_iter().chain(&mut rig.root).chain(&mut rig.twist);
        let styled = rig.style.iter_mut().flat_map(|style| &mut style.joint).filter(|name| !is_role(name));
        single.chain(chains).chain(markers).chain(shapes).chain(styled).for_each(|name| *name = rename(name));
        for pairs in [&mut rig.follows, &mut rig.pins] {
            *pairs = pairs.iter().map(|(joint, other)| (rename(joint), rename(other))).collect();
        }
        for pose in rig.poses.values_mut() {
            *pose = pose.iter().map(|(joint, change)| (rename(joint), *change)).collect();
        }
        rig
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Rest {
    /// The joints' own transforms, unless only the bind pose stands in a neutral way.
    #[default]
    Auto,
    /// The joints' own transforms.
    Nodes,
    /// The pose that the skin was bound in; joints outside the skin keep their own transforms.
    Bind,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ChainSpec {
    /// The first joint.
    pub from: String,
    /// The last joint: `from` itself, or one below it.
    pub to: String,
    /// Where the chain ends, if no joint is there, as on a limb with no hand or foot: metres from `to` along
    /// that joint's own X, Y and Z axes.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tip: Option<[f32; 3]>,
    /// Joints on the way that are left out, and keep their rest.
    #[serde(default, skip_serializing_if = "is_default")]
    pub skip: Vec<String>,
    /// Gives the chain's end an IK goal.
    #[serde(default, skip_serializing_if = "is_default")]
    pub goal: bool,
    /// How the goal is reached.
    #[serde(default, skip_serializing_if = "is_default")]
    pub solver: Solver,
    /// The least and most that each inner joint may bend under IK, in degrees from straight.
    #[serde(default, skip_serializing_if = "is_default")]
    pub limits: Vec<[f32; 2]>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Solver {
    /// `two_bone` for a chain of three joints, and `limb` for a longer one.
    #[default]
    Auto,
    /// Bends the one joint nearest the chain's middle.
    TwoBone,
    /// Bends every inner joint, within its limits.
    Limb,
    /// As `auto`, and moves the pelvis and spine when the goal is out of reach.
    FullBody,
}

/// Changes from the rest pose, by joint.
pub type PoseSpec = IndexMap<String, JointPose>;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
pub enum JointPose {
    /// Degrees, intrinsic XYZ in the joint's rest frame.
    Turn([f32; 3]),
    Moved {
        /// Degrees, intrinsic XYZ in the joint's rest frame.
        #[serde(default, skip_serializing_if = "is_default")]
        turn: [f32; 3],
        /// Metres to the character's left, up and forward, as it stands at rest.
        shift: [f32; 3],
    },
}

impl JointPose {
    pub fn new(turn: [f32; 3], shift: [f32; 3]) -> Self {
        if is_default(&shift) { Self::Turn(turn) } else { Self::Moved { turn, shift } }
    }

    pub fn turn(self) -> [f32; 3] {
        let (Self::Turn(turn) | Self::Moved { turn, .. }) = self;
        turn
    }

    pub fn shift(self) -> [f32; 3] {
        if let Self::Moved { shift, .. } = self { shift } else { [0.0; 3] }
    }
}

/// An ellipsoid that moves with a joint.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ShapeSpec {
    pub joint: String,
    /// Metres from the joint to the character's left, up and forward, as it stands at rest.
    pub center: [f32; 3],
    /// Half its width, height and depth, in metres.
    pub radii: [f32; 3],
}
