//! The `fk` op.

mod folding;
mod pairing;
mod translation;

use glam::Quat;
use rigcast_math::simd::{SimdFloat, SimdQuat, vectorised};
use rigcast_rig::{ByJoint, JointId, SourcePose, Stale};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::frame::Frame;
use crate::op::{Binder, Op, OpSettings, Stage};
use folding::LimbFold;
pub use pairing::local_copy;
use pairing::{ChainPair, Drive};
use translation::TranslationCopy;

/// Rotates each chain's joints as the source's are rotated from their retarget pose.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct FkSettings {
    /// How the joints of two chains pair up.
    rotation: Rotation,
    /// 0 keeps the pose so far, and above 1 exaggerates.
    rotation_weight: f32,
    /// How joints' offsets from their parents are carried over.
    translation: Translation,
    /// How much of that is taken.
    translation_weight: f32,
    /// Carries animated joint scale over too. Later ops do not see its effect on children.
    scale: bool,
}

impl Default for FkSettings {
    fn default() -> Self {
        Self {
            rotation: Rotation::Auto,
            rotation_weight: 1.0,
            translation: Translation::None,
            translation_weight: 1.0,
            scale: false,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Rotation {
    /// Limbs and fingers joint to joint, a limb of another build by where it ends, and other chains `interpolated`.
    Auto,
    /// By position along the chain's length. The last joints always pair.
    Interpolated,
    /// In order from the start; joints left over keep their pose.
    OneToOne,
    /// In order from the end.
    OneToOneReversed,
    /// Lays the joints along the source chain's shape, at its own size.
    MatchChain,
    /// Lays the joints along the source chain's shape, resized to the target's length.
    MatchScaledChain,
    /// Copies local rotations as they are, for rigs with the same joint axes.
    CopyLocal,
    /// Leaves rotations alone.
    None,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Translation {
    /// Bones keep their length.
    None,
    /// The source's offsets, times the ratio of the two characters' sizes.
    GloballyScaled,
    /// The source's offsets as they are.
    Absolute,
    /// Every bone stretches as the whole source chain does.
    StretchUniformly,
    /// Each bone stretches as its source bone does.
    StretchPerBone,
    /// The source's change of offset, turned onto the target's bone and scaled to its length.
    OrientAndScale,
}

/// A joint that takes translation or scale from the source too.
struct MovedJoint {
    joint: JointId,
    translation_copy: Option<TranslationCopy>,
    /// The source joint whose scale it takes.
    scale_source: Option<JointId>,
}

pub struct FkOp {
    /// How each joint gets its rotation; `None` for one that keeps its local rotation.
    drives: ByJoint<Option<Drive>>,
    moved: Vec<MovedJoint>,
    folds: Vec<LimbFold>,
    rotation_weight: f32,
}

impl OpSettings for FkSettings {
    const NAME: &'static str = "fk";
    const STAGE: Stage = Stage::Chains;
    const EXAMPLE: &'static str = r#"[[op]]
type = "pelvis"

[[op]]
type = "fk"

# A second pass lets the arms stretch as the source's do.
[[op]]
type = "fk"
name = "stretchy-arms"
chains = ["LeftArm", "RightArm"]
translation = "stretch_per_bone"
"#;
    type Op = FkOp;

    fn bind(self, binder: &mut Binder) -> Option<FkOp> {
        let (pair, tree) = (binder.pair, &binder.target().tree);
        let (mut drives, mut moved): (ByJoint<_>, _) = (tree.joints().map(|_| None).collect(), Vec::new());
        let mut folds = Vec::new();
        for (index, target_chain) in binder.chains() {
            let Some(from) = pair.source_chain(index) else { continue };
            let chains = ChainPair::new(pair, from, target_chain);
            folds.extend(LimbFold::new(&chains).filter(|_| self.rotation == Rotation::Auto));
            for (place, (&joint, drive)) in target_chain.joints.iter().zip(chains.drives(self.rotation)).enumerate() {
                let translation_copy = TranslationCopy::new(&chains, place, self.translation, self.translation_weight);
                let scale_source = self.scale.then(|| chains.counterpart(place));
                moved.retain(|earlier: &MovedJoint| earlier.joint != joint);
                moved.extend((translation_copy.is_some() || self.scale).then_some(MovedJoint {
                    joint,
                    translation_copy,
                    scale_source,
                }));
                drives[joint] = drive;
            }
        }
        Some(FkOp { drives, moved, folds, rotation_weight: self.rotation_weight })
    }
}

#[inline(always)]
fn retargeted<const N: usize>(source: &SourcePose<N>, (joint, retarget_offset): (JointId, Quat)) -> SimdQuat<N> {
    source.rotation[joint] * retarget_offset
}

impl Op for FkOp {
    type LiveState = ();
    const NEEDS_CURRENT_FK: bool = false;

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, _: &[SimdFloat<N>]) {
        let (source, pose) = (frame.source, &mut frame.state.pose);
        let (source_tree, tree) = (&frame.pair.source.rig.tree, &frame.pair.target.rig.tree);
        for &MovedJoint { joint, ref translation_copy, scale_source } in &self.moved {
            if let Some(translation_copy) = translation_copy {
                pose.translation_offset[joint] = translation_copy.shift(source, pose.translation_offset[joint]);
            }
            if let Some(source_joint) = scale_source {
                pose.scale_factor[joint] = source.scale_from_rest(source_tree, source_joint);
            }
        }
        let weighted = self.rotation_weight != 1.0;
        let (rotations, locals) = (&mut pose.rotation[..], &mut pose.local_rotation);
        vectorised!(N, {
            for &joint in tree.order() {
                let parent = tree.parent[joint];
                let Some(drive) = &self.drives[joint] else {
                    rotations[joint] =
                        if locals.is_touched(joint) { rotations[parent] * locals[joint] } else { rotations[parent] };
                    continue;
                };
                drive.apply(source, rotations, (parent, joint));
                let local = (rotations[parent].inverse() * rotations[joint]).renormalized();
                if weighted {
                    // Children are aimed from the full rotation, so that each joint is weighted alone.
                    blend(&mut locals[joint], local, self.rotation_weight);
                } else {
                    locals[joint] = local;
                }
            }
        });
        // Rotations were updated on the way, unless they were weighted.
        pose.stale = if weighted { Stale::RotationsAndPositions } else { Stale::Positions };
        for fold in &self.folds {
            pose.update_fk(tree);
            fold.apply(tree, source, pose, self.rotation_weight);
        }
    }
}

#[inline(never)]
fn blend<const N: usize>(rotation: &mut SimdQuat<N>, toward: SimdQuat<N>, weight: f32) {
    *rotation = rotation.slerp(toward, weight);
}
