//! Poses that are kept for a whole clip, so that one performer of a scene can see another's.

use std::sync::Arc;

use glam::{Quat, Vec3};
use rigcast_math::simd::{LANES, SimdQuat, SimdVec3};
use rigcast_rig::{ByJoint, FrameId, JointId, PoseView, SourcePose};

type Block = (ByJoint<SimdQuat<LANES>>, ByJoint<SimdVec3<LANES>>);

#[derive(Clone)]
pub struct RecordedPoses(pub Arc<[Block]>);

impl RecordedPoses {
    /// The block that holds a frame.
    pub fn view(&self, frame: FrameId) -> PoseView<'_, LANES> {
        let (rotation, position) = &self.0[frame.block()];
        PoseView { rotation, position }
    }

    pub fn joint(&self, frame: FrameId, joint: JointId) -> (Quat, Vec3) {
        let view = self.view(frame);
        (view.rotation[joint].lane(frame.lane()), view.position[joint].lane(frame.lane()))
    }
}

#[derive(Clone)]
pub struct PosedPartner<'a> {
    pub source: &'a [SourcePose<LANES>],
    pub target: RecordedPoses,
    /// False while it has its own solve still to come, and so will do its share.
    pub is_solved: bool,
}
