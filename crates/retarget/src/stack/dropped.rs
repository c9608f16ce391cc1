//! Notes motion of the source's that a stack does not carry over.

use rigcast_math::simd::SimdFloat;
use rigcast_rig::{Document, DocumentPath, JointId, Problem};

use super::resolve::ResolvedOp;
use crate::analysis::Analysis;
use crate::pair::RigPair;

/// In leg lengths: a bone whose length changes by less is only keyed, not animated.
const SLIGHT: f32 = 0.03;
/// Blocks of frames that are looked at, so that a long clip costs no more.
const SAMPLES: usize = 32;

/// Names the target's chains whose source stretches, by translation or scale, with no op to follow it.
pub fn stretch(pair: &RigPair, ops: &[ResolvedOp], analysis: &Analysis) -> Option<Problem> {
    let blocks = &analysis.motion.blocks;
    let varies = |bone: &[JointId]| {
        let sampled = blocks.iter().step_by(blocks.len() / SAMPLES + 1);
        let (mut min, mut max) = (SimdFloat::from(f32::MAX), SimdFloat::ZERO);
        for bone in sampled.map(|pose| pose.position[bone[1]] - pose.position[bone[0]]) {
            (min, max) = (min.min(bone.dot(bone)), max.max(bone.dot(bone)));
        }
        let (min, max) = (min.0.into_iter().fold(f32::MAX, f32::min), max.0.into_iter().fold(0.0, f32::max));
        max.sqrt() - min.sqrt() > SLIGHT * pair.source.leg_length
    };
    let follows = |op: &ResolvedOp, chain: &str| {
        let stretches = match op.kind.name {
            "fk" => {
                op.settings.get("translation").is_some_and(|mode| mode != "none" && mode != "auto")
                    || pair.keeps_authored_moves()
            }
            other => ["stretch", "base_pose"].contains(&other),
        };
        stretches && op.chains.as_ref().is_none_or(|chains| chains.iter().any(|(name, _)| name == chain))
    };
    let chains = pair.target.rig.chains.iter_enumerated();
    let dropped: Vec<&str> = chains
        .filter(|(index, _)| pair.source_chain(*index).is_some_and(|from| from.joints.windows(2).any(varies)))
        .map(|(_, chain)| chain.name.as_str())
        .filter(|chain| !ops.iter().any(|op| follows(op, chain)))
        .collect();
    (!dropped.is_empty()).then(|| {
        DocumentPath::root(Document::Clip).note(format!(
            "the source's bones change length in {}, and the target's keep theirs; to follow them, give those chains an \
             `fk` op with `translation = \"stretch_per_bone\"`",
            dropped.join(", ")
        ))
    })
}
