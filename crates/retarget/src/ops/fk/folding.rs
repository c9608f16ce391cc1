//! Limbs that are built unlike their source's, as a digitigrade leg is, and are posed by where they end.

use rigcast_math::simd::SimdFloat;
use rigcast_rig::{JointId, JointTree, SourcePose, TargetPose};

use super::pairing::ChainPair;
use crate::limb_ik::{ChainSolver, SOFTNESS};

/// Folds a limb, which is aimed already, as far as the source's is folded.
pub struct LimbFold {
    solver: ChainSolver,
    /// The first and last joints.
    source_ends: [JointId; 2],
    ends: [JointId; 2],
    /// Its span over the source's, as they stand.
    scale: f32,
}

impl LimbFold {
    pub fn new(chains: &ChainPair) -> Option<Self> {
        let (pair, [source_ends, ends]) =
            (chains.pair, [chains.source_chain, chains.target_chain].map(|chain| [chain.start(), chain.end()]));
        (chains.is_posed_by_end() && chains.target_chain.joints.len() > 2).then(|| Self {
            solver: ChainSolver::new(&pair.target, chains.target_chain),
            source_ends,
            ends,
            scale: pair.target_pose.bone(ends[0], ends[1]).length()
                / pair.source_pose.bone(source_ends[0], source_ends[1]).length().max(1e-9),
        })
    }

    /// The pose must have current FK, and stays so.
    pub fn apply<const N: usize>(
        &self,
        tree: &JointTree,
        source: &SourcePose<N>,
        pose: &mut TargetPose<N>,
        weight: f32,
    ) {
        let ([base, end], [source_base, source_end]) = (self.ends, self.source_ends);
        let (span, end_turn) = (pose.bone(base, end), pose.rotation[end]);
        let length = span
            .length()
            .lerp((source.position[source_end] - source.position[source_base]).length() * self.scale, weight);
        self.solver.solve(
            tree,
            pose,
            pose.position[base] + span.normalize_or_zero() * length,
            SimdFloat::ZERO,
            SOFTNESS,
        );
        pose.set_rotation(tree, end, end_turn);
        pose.update_joints(tree, &tree.subtree(end)[1..]);
    }
}
