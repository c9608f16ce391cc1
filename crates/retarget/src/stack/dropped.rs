//! Notes motion of the source's that a stack does not carry over.

use super::resolve::Resolved;
use crate::analysis::Analysis;
use crate::lanes::Real;
use crate::pair::Pair;
use crate::problem::{Document, Place, Problem};

/// In legs: a bone whose length changes by less is only keyed, not animated.
const SLIGHT: f32 = 0.03;
/// Blocks of frames that are looked at, so that a long clip costs no more.
const SAMPLES: usize = 32;

/// Names the target's chains whose source stretches, by translation or scale, with no op to follow it.
pub fn stretch(pair: &Pair, ops: &[Resolved], analysis: &Analysis) -> Option<Problem> {
    let blocks = &analysis.motion.blocks;
    let varies = |bone: &[usize]| {
        let sampled = blocks.iter().step_by(blocks.len() / SAMPLES + 1);
        let (mut least, mut most) = (Real::from(f32::MAX), Real::ZERO);
        for bone in sampled.map(|pose| pose.at[bone[1]] - pose.at[bone[0]]) {
            (least, most) = (least.min(bone.dot(bone)), most.max(bone.dot(bone)));
        }
        let (least, most) = (least.0.into_iter().fold(f32::MAX, f32::min), most.0.into_iter().fold(0.0, f32::max));
        most.sqrt() - least.sqrt() > SLIGHT * pair.source.leg
    };
    let follows = |op: &Resolved, chain: &str| {
        let stretches = match op.kind.name {
            "fk" => op.settings.get("translation").is_some_and(|mode| mode != "none"),
            other => ["stretch", "base_pose"].contains(&other),
        };
        stretches && op.chains.as_ref().is_none_or(|chains| chains.iter().any(|(name, _)| name == chain))
    };
    let chains = pair.target.rig.chains.iter().enumerate();
    let dropped: Vec<&str> = chains
        .filter(|(index, _)| pair.source_chain(*index).is_some_and(|from| from.joints.windows(2).any(varies)))
        .map(|(_, chain)| chain.name.as_str())
        .filter(|chain| !ops.iter().any(|op| follows(op, chain)))
        .collect();
    (!dropped.is_empty()).then(|| {
        Place::root(Document::Clip).note(format!(
            "the source's bones change length in {}, and the target's keep theirs; to follow them, give those chains an \
             `fk` op with `translation = \"stretch_per_bone\"`",
            dropped.join(", ")
        ))
    })
}
