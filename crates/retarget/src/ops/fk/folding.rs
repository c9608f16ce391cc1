//! Limbs that are built unlike their source's, as a digitigrade leg is, and are posed by where they end.

use super::pairing::Link;
use crate::lanes::Real;
use crate::pose::{Pose, SourcePose};
use crate::rig::tree::Tree;
use crate::solvers::{Reacher, SOFTNESS};

/// Folds a limb, which is aimed already, as far as the source's is folded.
pub struct Fold {
    reacher: Reacher,
    /// The first and last joints.
    source_ends: [usize; 2],
    ends: [usize; 2],
    /// Its span over the source's, as they stand.
    scale: f32,
}

impl Fold {
    pub fn new(link: &Link) -> Option<Self> {
        let (pair, [source_ends, ends]) = (link.pair, [link.from, link.onto].map(|chain| [chain.start(), chain.end()]));
        (link.is_posed_by_end() && link.onto.joints.len() > 2).then(|| Self {
            reacher: Reacher::new(&pair.target, link.onto),
            source_ends,
            ends,
            scale: pair.target_pose.bone(ends[0], ends[1]).length()
                / pair.source_pose.bone(source_ends[0], source_ends[1]).length().max(1e-9),
        })
    }

    /// The pose must be settled, and stays so.
    pub fn apply<const N: usize>(&self, tree: &Tree, source: &SourcePose<N>, pose: &mut Pose<N>, weight: f32) {
        let ([base, end], [source_base, source_end]) = (self.ends, self.source_ends);
        let (span, end_turn) = (pose.bone(base, end), pose.turn[end]);
        let length = span.length().lerp((source.at[source_end] - source.at[source_base]).length() * self.scale, weight);
        self.reacher.solve(tree, pose, pose.at[base] + span.unit() * length, Real::ZERO, SOFTNESS);
        pose.aim(tree, end, end_turn);
        pose.place(tree, &tree.subtree(end)[1..]);
    }
}
