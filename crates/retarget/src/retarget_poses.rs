//! The poses that a solve measures motion from, for a viewer.

use rigcast_anim::Transform;
use rigcast_rig::{CalibratedRig, Character, MapSpec, ModelPose};

use crate::analysis::Analysis;
use crate::pair::RigPair;

impl Analysis {
    /// The source's and the target's local transforms. `None` if the map does not fit the two.
    pub fn retarget_poses(&self, target: &Character, map: &MapSpec) -> Option<[Vec<Transform>; 2]> {
        let pair = RigPair::bind(&self.source, &self.calibrated, self.floor, target, map).value?;
        Some([locals(&pair.source, &pair.source_pose), locals(&pair.target, &pair.target_pose)])
    }
}

/// Alignment sets some joints' turns and leaves their children where they were, so the bones are laid anew.
fn locals(calibrated: &CalibratedRig, pose: &ModelPose) -> Vec<Transform> {
    let (tree, mut whole) = (&calibrated.rig.tree, pose.clone());
    for &joint in tree.order().iter().filter(|&&joint| joint != calibrated.rig.pelvis) {
        let parent = tree.parent[joint];
        whole.position[joint] =
            whole.position[parent] + whole.rotation[parent] * calibrated.standing.offset(tree, joint);
    }
    whole.to_locals(tree)
}
