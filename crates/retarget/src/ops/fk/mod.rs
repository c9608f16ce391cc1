//! The `fk` op.

mod authored;
mod folding;
mod pairing;
mod translation;
mod unchained;

use glam::Quat;
use rigcast_math::simd::{SimdFloat, SimdQuat, vectorised};
use rigcast_rig::{ByJoint, JointId, Part, SourcePose, Stale};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::analysis::Keyed;
use crate::frame::Frame;
use crate::op::{Binder, Op, OpSettings, Stage};
use authored::AuthoredMove;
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
    /// Carries animated joint scale over. Unless given, it does for a source with a mesh: on every joint of the same
    /// skeleton, and on the head, hands, fingers and joints outside the chains of any other.
    scale: Option<bool>,
    /// Joints outside the chains take the motion of the source's joint of the same name, and a jaw or an eye that of
    /// the source's.
    other_joints: bool,
}

impl Default for FkSettings {
    fn default() -> Self {
        Self {
            rotation: Rotation::Auto,
            rotation_weight: 1.0,
            translation: Translation::Auto,
            translation_weight: 1.0,
            scale: None,
            other_joints: true,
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
    /// What was keyed on a source with a mesh is carried over: on every joint of the same skeleton, and outside the
    /// chains of any other.
    Auto,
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
    authored: Vec<(JointId, AuthoredMove)>,
    /// The source's joint whose growth the pelvis's place must allow for, as the scales above it are carried over.
    pelvis_growth: Option<JointId>,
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
        let (mut folds, mut authored, namesakes) = (Vec::new(), Vec::new(), unchained::namesakes(pair));
        // With a clip in view, joints that it leaves alone cost nothing.
        let keyed = |joint: JointId| binder.analysis.map_or(Keyed::ALL, |analysis| analysis.motion.keyed[joint]);
        let (is_skinned, is_same) = (pair.source.is_skinned(), pair.keeps_authored_moves());
        let mut carry_keys = |joint: JointId, source_joint: JointId, is_free: bool, is_extremity: bool| {
            let moves = self.translation == Translation::Auto
                && (is_same || is_skinned && is_free)
                && keyed(source_joint).offset;
            authored.extend(moves.then(|| (joint, AuthoredMove::new(pair, source_joint, joint))));
            let scales = self.scale.unwrap_or(keyed(source_joint).scale && (is_same || is_skinned && is_extremity));
            scales.then_some(source_joint)
        };
        for (index, target_chain) in binder.chains() {
            let Some(from) = pair.source_chain(index) else { continue };
            let chains = ChainPair::new(pair, from, target_chain);
            folds.extend(LimbFold::new(&chains).filter(|_| self.rotation == Rotation::Auto));
            for (place, (&joint, drive)) in target_chain.joints.iter().zip(chains.drives(self.rotation)).enumerate() {
                let translation_copy = TranslationCopy::new(&chains, place, self.translation, self.translation_weight);
                let is_extremity = match target_chain.part {
                    Some(Part::Arm(_)) => joint == target_chain.end(),
                    part => matches!(part, Some(Part::Head | Part::Finger(..))),
                };
                let scale_source = carry_keys(joint, chains.counterpart(place), false, is_extremity);
                moved.extend((translation_copy.is_some() || scale_source.is_some()).then_some(MovedJoint {
                    joint,
                    translation_copy,
                    scale_source,
                }));
                drives[joint] = drive;
            }
            let is_hand = is_skinned && self.rotation == Rotation::Auto && matches!(from.part, Some(Part::Arm(_)));
            let carrier = pair.source_chains[index]
                .filter(|_| is_hand)
                .and_then(|arm| unchained::hand_carrier(&pair.source, arm));
            if let Some(carrier) = carrier.filter(|&carrier| !namesakes.raw.contains(&Some(carrier))) {
                drives[target_chain.end()] =
                    Some(Drive::Joint((carrier, pair.retarget_offset(carrier, target_chain.end()))));
            }
        }
        for (joint, source_joint) in
            namesakes.iter_enumerated().filter_map(|(joint, namesake)| Some((joint, (*namesake)?)))
        {
            let (rig, source) = (binder.target(), &pair.source.rig);
            let carries_pelvis = is_same && !binder.is_limited() && tree.is_ancestor_or_self(joint, rig.pelvis);
            if carries_pelvis && !rig.in_chain(joint) && keyed(source_joint).scale && self.scale.is_none() {
                moved.push(MovedJoint { joint, translation_copy: None, scale_source: Some(source_joint) });
            }
            // Another rig's twist joints take their roll from its own limbs.
            let is_free =
                self.other_joints && (is_same || !rig.twist.contains(&joint)) && !source.in_chain(source_joint);
            let is_keyed =
                keyed(source_joint) != Keyed::NONE && !source.tree.is_ancestor_or_self(source_joint, source.pelvis);
            if is_free && is_keyed && unchained::is_unchained(rig, joint) && binder.covers(joint) {
                let (parent, source_parent) = (tree.parent[joint], source.tree.parent[source_joint]);
                let local_offsets =
                    [pair.retarget_offset(source_parent, parent).inverse(), pair.retarget_offset(source_joint, joint)];
                drives[joint] = (self.rotation != Rotation::None).then_some(Drive::Local {
                    parent: source_parent,
                    joint: source_joint,
                    local_offsets,
                });
                let scale_source = carry_keys(joint, source_joint, true, true);
                moved.extend(scale_source.map(|_| MovedJoint { joint, translation_copy: None, scale_source }));
            }
        }
        let pelvis_growth = Some(pair.source.rig.tree.parent[pair.source.rig.pelvis])
            .filter(|_| is_same && !binder.is_limited() && self.scale.is_none());
        Some(FkOp { drives, moved, authored, pelvis_growth, folds, rotation_weight: self.rotation_weight })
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
        for (joint, authored) in &self.authored {
            authored.apply(source, tree.rest_offset[*joint], pose);
        }
        if let Some(&growth) = self
            .pelvis_growth
            .and_then(|joint| source.growth.get(joint))
            .filter(|growth| (**growth - 1.0).abs().any_positive())
        {
            pose.offset_growth[frame.pair.target.rig.pelvis] = growth;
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
