//! How a joint's offset from its parent follows the source's.

use glam::{Quat, Vec3};
use rigcast_math::geometry::rotation_arc;
use rigcast_math::simd::{SimdFloat, SimdQuat, SimdVec3};
use rigcast_rig::{JointId, SourcePose};

use super::Translation;
use super::pairing::ChainPair;

enum Rule {
    /// The offset of a source joint from its parent, turned and scaled, plus a constant.
    Offset { parent: JointId, joint: JointId, rotation: Quat, scale: f32, plus: Vec3 },
    /// The offset at rest, stretched as a run of source joints is from its `length`.
    Stretch { run: Vec<JointId>, length: f32, offset: Vec3 },
}

pub struct TranslationCopy {
    rule: Rule,
    weight: f32,
}

impl TranslationCopy {
    pub fn new(chains: &ChainPair, place: usize, mode: Translation, weight: f32) -> Option<Self> {
        let (pair, own) = (chains.pair, chains.target_chain.joints[place]);
        let (source, tree, joint) = (&pair.source, &pair.target.rig.tree, chains.counterpart(place));
        let parent = source.rig.tree.parent[joint];
        let (offset, source_joint) = (tree.rest_offset[own], source.standing.offset(&source.rig.tree, joint));
        let copied = |scale| Rule::Offset {
            parent,
            joint,
            rotation: pair.retarget_offset(parent, tree.parent[own]).inverse(),
            scale,
            plus: -offset,
        };
        let stretch = |run: Vec<JointId>| {
            Some(source.standing.length(&run)).filter(|length| *length > 1e-9).map(|length| Rule::Stretch {
                run,
                length,
                offset,
            })
        };
        let rule = match mode {
            Translation::Auto | Translation::None => return None,
            Translation::GloballyScaled => copied(pair.size_ratio),
            Translation::Absolute => copied(1.0),
            Translation::StretchUniformly if place == 0 => return None,
            Translation::StretchUniformly => stretch(chains.source_chain.joints.clone())?,
            Translation::StretchPerBone => stretch(vec![parent, joint])?,
            Translation::OrientAndScale => {
                let rotation = rotation_arc(source_joint, offset);
                let scale = if source_joint.length() > 1e-9 {
                    offset.length() / source_joint.length()
                } else {
                    pair.size_ratio
                };
                Rule::Offset { parent, joint, rotation, scale, plus: rotation * source_joint * -scale }
            }
        };
        Some(Self { rule, weight })
    }

    pub fn shift<const N: usize>(&self, source: &SourcePose<N>, before: SimdVec3<N>) -> SimdVec3<N> {
        let shift = match self.rule {
            Rule::Offset { parent, joint, rotation, scale, plus } => {
                SimdQuat::from(rotation).rotate(source.relative(parent, joint).1) * scale + plus
            }
            Rule::Stretch { ref run, length, offset } => {
                let now = run.windows(2).fold(SimdFloat::ZERO, |sum, bone| {
                    sum + (source.position[bone[1]] - source.position[bone[0]]).length()
                });
                SimdVec3::from(offset) * (now / length - 1.0)
            }
        };
        before.lerp(shift, self.weight)
    }
}
