//! Rigs: what their documents say, skeletons bound to chains, poses, and what is measured on a character's skin.
//!
//! Each module uses only those before it in this order: `ids`, `names`, `part`, `problem`, `spec`, `rig`, `pose`,
//! `surface`, `segmented`, `calibrated`, `character`. Nothing here knows of ops.
//!
//! Internal to rigcast: no API is promised.

mod calibrated;
mod character;
mod ids;
mod names;
mod part;
mod pose;
mod problem;
mod rig;
mod segmented;
mod spec;
mod surface;

pub use calibrated::CalibratedRig;
pub use character::{Character, MeshBounds};
pub use ids::{ByChain, ByJoint, ChainId, FrameId, JointId, JointSlice};
pub use names::{find_joint, joint_labels, nearest_joint_name, nearest_name};
pub use part::{Appendage, Digit, Part, Side};
pub use pose::{
    LimbBuild, LimbEvidence, LocalTransform, ModelPose, PoseView, SourcePose, Stale, TargetPose, t_pose, tip,
};
pub use problem::{Checked, Document, DocumentPath, Key, Problem, Severity, has_error};
pub use rig::shear::ShearScratch;
pub use rig::tree::JointTree;
pub use rig::{Chain, Humanoid, Rig};
pub use segmented::SegmentedBody;
pub use spec::{
    AdjustKey, AdjustSpec, Axes, Calibration, ChainSource, ChainSpec, ClipSpec, EventSpec, GroundSpec, JointPose,
    MapSpec, MarkerSpec, OUT_OF_RANGE, PoseSpec, PropSize, PropSpec, ReachSpec, Rest, RigSpec, SeatSpec, ShapeSpec,
    Solver, StyleSpec, is_in_range,
};
pub use surface::{
    Influence, LimbSkin, Region, SegmentKind, SegmentRole, SegmentSkin, Shape, SkinnedPoint, Sole, Surface,
};
