//! A skeleton with joints added that its file lacks, so that an odd body can be read as a whole one.

use glam::Vec3;
use rigcast_anim::{Joint, JointKind, Skeleton, Transform};

use crate::evidence::Evidence;
use crate::tree::Tree;

/// The added joints come after the file's own, whose indices therefore hold.
#[derive(Clone)]
pub(crate) struct Extension {
    pub skeleton: Skeleton,
}

impl Extension {
    /// Gives each bone that has no joint at its end a tip: where its skin ends, or as far on as its parent is.
    pub fn with_tips(tree: &Tree<'_>) -> Self {
        let evidence = tree.evidence;
        let (mut extension, skin_ends) = (Self { skeleton: evidence.skeleton.clone() }, evidence.skin_ends());
        for &joint in tree.order.iter().filter(|&&joint| tree.reach[joint] == 0.0 && !tree.is_tip(joint)) {
            let onward = || tree.parent[joint].map(|parent| 2.0 * tree.at(joint) - tree.at(parent));
            let is_skinless = evidence.scene.meshes.is_empty() && evidence.is_bone(joint);
            if let Some(end) = skin_ends[joint].or_else(|| onward().filter(|_| is_skinless)) {
                extension.add(joint, evidence.rest_world[joint].inverse().transform_point3(end));
            }
        }
        extension
    }

    /// Adds a run of joints below `parent`, at places in the file's world, and returns them.
    pub fn add_run<const N: usize>(&mut self, tree: &Tree<'_>, parent: usize, places: [Vec3; N]) -> [usize; N] {
        let to_local = tree.evidence.rest_world[parent].inverse();
        let mut last = (parent, tree.at(parent));
        places.map(|place| {
            last = (self.add(last.0, to_local.transform_vector3(place - last.1)), place);
            last.0
        })
    }

    fn add(&mut self, parent: usize, offset: Vec3) -> usize {
        let rest = Transform::from_translation(if offset.is_finite() { offset } else { Vec3::ZERO });
        self.skeleton.push(Joint { name: String::new(), parent: Some(parent), rest, kind: JointKind::EndSite })
    }

    /// The reading `base`, with the added joints in it. `evidence` must be of this skeleton.
    pub fn tree<'a>(&self, base: &Tree<'_>, evidence: &'a Evidence<'a>) -> Tree<'a> {
        let known = base.parent.len();
        let members: Vec<bool> = (0..self.skeleton.len()).map(|joint| joint >= known || base.has(joint)).collect();
        let added = (known..self.skeleton.len()).map(|joint| self.skeleton.parent(joint));
        Tree::new(evidence, &members, base.parent.iter().copied().chain(added).collect(), base.moved.clone())
    }
}
