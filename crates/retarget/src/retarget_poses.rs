//! The poses that a solve measures motion from, for a viewer.

use rigcast_anim::Transform;

use crate::analysis::Analysis;
use crate::character::Character;
use crate::pair::Pair;
use crate::spec::MapSpec;

impl Analysis {
    /// The source's and the target's local transforms. Nothing, if the map does not fit the two.
    pub fn retarget_poses(&self, target: &Character, map: &MapSpec) -> Option<[Vec<Transform>; 2]> {
        let pair = Pair::bind(&self.source, &self.figure, self.floor, target, map).value?;
        Some([pair.source_pose.to_locals(&pair.source.rig.tree), pair.target_pose.to_locals(&pair.target.rig.tree)])
    }
}
