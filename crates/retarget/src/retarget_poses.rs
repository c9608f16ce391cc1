//! The poses that a solve measures motion from, for a viewer.

use rigcast_anim::Transform;

use crate::analysis::Analysis;
use crate::character::Character;
use crate::figure::{Figure, Stance};
use crate::pair::Pair;
use crate::spec::MapSpec;

impl Analysis {
    /// The source's and the target's local transforms. Nothing, if the map does not fit the two.
    pub fn retarget_poses(&self, target: &Character, map: &MapSpec) -> Option<[Vec<Transform>; 2]> {
        let pair = Pair::bind(&self.source, &self.figure, self.floor, target, map).value?;
        Some([locals(&pair.source, &pair.source_pose), locals(&pair.target, &pair.target_pose)])
    }
}

/// Alignment sets some joints' turns and leaves their children where they were, so the bones are laid anew.
fn locals(figure: &Figure, pose: &Stance) -> Vec<Transform> {
    let (tree, mut whole) = (&figure.rig.tree, pose.clone());
    for &joint in tree.order().iter().filter(|&&joint| joint != figure.rig.pelvis) {
        let parent = tree.parent[joint];
        whole.at[joint] = whole.at[parent] + whole.turn[parent] * figure.standing.offset(tree, joint);
    }
    whole.to_locals(tree)
}
