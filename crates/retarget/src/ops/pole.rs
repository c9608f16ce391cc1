//! The `pole` op.

use rigcast_math::simd::{SimdFloat, SimdQuat, SimdVec3};
use rigcast_rig::{ByJoint, ChainId, JointSlice, ModelPose};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::frame::Frame;
use crate::limb_ik::Hinge;
use crate::op::{Binder, Op, OpSettings, Stage};

/// Swings a knee or elbow about its limb until it points as the source's does.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PoleSettings {
    /// How far it turns towards the source's direction.
    #[schemars(range(min = 0, max = 1))]
    align: f32,
    /// Degrees to swing it further, anticlockwise as seen from the limb's end.
    #[schemars(range(min = -180, max = 180))]
    angle: f32,
    /// Keeps the angle that the two have between them in their retarget poses.
    keep_offset: bool,
}

impl Default for PoleSettings {
    fn default() -> Self {
        Self { align: 1.0, angle: 0.0, keep_offset: false }
    }
}

struct PoleLimb {
    chain: ChainId,
    source: Hinge,
    target: Hinge,
    /// Radians between the two bend axes in the retarget poses, where that is kept.
    offset: f32,
}

pub struct PoleOp {
    settings: PoleSettings,
    limbs: Vec<PoleLimb>,
}

/// A limb's bend axis, once the limb has been swung to lie along `line`.
fn axis_along<const N: usize>(
    limb: &Hinge,
    rotation: &JointSlice<SimdQuat<N>>,
    position: &JointSlice<SimdVec3<N>>,
    line: SimdVec3<N>,
) -> SimdVec3<N> {
    SimdQuat::from_rotation_arc(position[limb.joints[2]] - position[limb.joints[0]], line)
        .rotate(limb.axis_in(rotation, position))
}

impl OpSettings for PoleSettings {
    const NAME: &'static str = "pole";
    const STAGE: Stage = Stage::Goal(None);
    const EXAMPLE: &'static str = r#"[[op]]
type = "pelvis"

[[op]]
type = "fk"

# The left knee points 15° further round than the source's.
[[op]]
type = "pole"
chains = ["LeftLeg"]
angle = 15

[[op]]
type = "solve"
"#;
    type Op = PoleOp;

    fn bind(self, binder: &mut Binder) -> Option<PoleOp> {
        let pair = binder.pair;
        let limb = |(chain, from): (ChainId, ChainId)| {
            let source = Hinge::of(&pair.source, &pair.source.rig.chains[from])?;
            let target = Hinge::of(&pair.target, &pair.target.rig.chains[chain])?;
            let line =
                SimdVec3::<1>::from(pair.target_pose.bone(target.joints[0], target.joints[2])).normalize_or_zero();
            let axis = |limb: &Hinge, pose: &ModelPose| {
                let (rotation, position): (ByJoint<SimdQuat<1>>, ByJoint<SimdVec3<1>>) = pose
                    .rotation
                    .iter()
                    .zip(&pose.position)
                    .map(|(&rotation, &position)| (SimdQuat::from(rotation), SimdVec3::from(position)))
                    .unzip();
                axis_along(limb, &rotation, &position, line)
            };
            let offset =
                axis(&source, &pair.source_pose).signed_angle_about(line, axis(&target, &pair.target_pose)).0[0];
            Some(PoleLimb { chain, source, target, offset: if self.keep_offset { offset } else { 0.0 } })
        };
        Some(PoleOp { limbs: binder.driven_goals().into_iter().filter_map(limb).collect(), settings: self })
    }
}

impl Op for PoleOp {
    type LiveState = ();

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, _: &[SimdFloat<N>]) {
        for limb in &self.limbs {
            let line = (frame.goal(limb.chain).position - frame.state.pose.position[limb.target.joints[0]])
                .normalize_or_zero();
            let target_axis = axis_along(&limb.target, &frame.state.pose.rotation, &frame.state.pose.position, line);
            let source_axis = axis_along(&limb.source, &frame.source.rotation, &frame.source.position, line);
            let goal = frame.goal(limb.chain);
            goal.swivel =
                goal.swivel.lerp(target_axis.signed_angle_about(line, source_axis) + limb.offset, self.settings.align)
                    + self.settings.angle.to_radians();
        }
    }
}
