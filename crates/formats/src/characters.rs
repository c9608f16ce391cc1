//! Finds the characters of a file, and keeps the one asked for.

use glam::{Affine3A, Vec3};
use rigcast_anim::{JointKind, Scene, Skeleton};

use crate::Pick;
use crate::error::{Fallible, excerpt, listed};

/// A tree with no skin needs this many bones to be taken for a character and not a loose limb or control.
const UNSKINNED_BONES: usize = 10;

/// The most trees, and bones of each, that are compared with each other.
const MAX_COMPARED: usize = 256;

/// The joints that one mesh is bound to, and the nodes that hold such a mesh.
#[derive(Clone, Debug, Default)]
pub struct Skin {
    pub joints: Vec<usize>,
    pub meshes: Vec<usize>,
}

pub struct Characters {
    /// Each joint's group, named by its first joint: all below one topmost bone, or bound to one mesh.
    groups: Vec<Option<usize>>,
    /// The groups that are characters, with their names.
    found: Vec<(usize, String)>,
}

impl Characters {
    pub fn find(skeleton: &Skeleton, skins: &[Skin]) -> Self {
        let mut groups: Vec<Option<usize>> = Vec::with_capacity(skeleton.len());
        for (index, joint) in skeleton.joints().iter().enumerate() {
            let inherited = joint.parent.and_then(|parent| groups[parent]);
            groups.push(inherited.or((joint.kind == JointKind::Bone).then_some(index)));
        }
        let mut merged: Vec<usize> = (0..skeleton.len()).collect();
        for skin in skins {
            let tops: Vec<usize> = skin.joints.iter().filter_map(|&j| Some(leader(&mut merged, groups[j]?))).collect();
            let first = tops.iter().copied().min().unwrap_or_default();
            tops.into_iter().for_each(|top| merged[top] = first);
        }
        groups.iter_mut().flatten().for_each(|group| *group = leader(&mut merged, *group));

        // Beside a skinned character, a tree with no skin is its control rig.
        let unskinned = if skins.iter().all(|skin| skin.joints.is_empty()) { UNSKINNED_BONES } else { usize::MAX };
        let (mut bones, mut needed) = (vec![0usize; skeleton.len()], vec![unskinned; skeleton.len()]);
        for (joint, group) in skeleton.joints().iter().zip(&groups) {
            group.filter(|_| joint.kind == JointKind::Bone).into_iter().for_each(|group| bones[group] += 1);
        }
        for skin in skins {
            let Some(group) = skin.joints.iter().find_map(|&joint| groups[joint]) else { continue };
            needed[group] = 2;
            skin.meshes.iter().for_each(|&mesh| groups[mesh] = groups[mesh].or(Some(group)));
        }
        // Props have skeletons too, but small ones beside their owner's.
        let largest = bones.iter().copied().max().unwrap_or_default();
        let tops: Vec<usize> =
            (0..skeleton.len()).filter(|&top| bones[top] >= needed[top].max(largest.div_ceil(4))).collect();
        let mut shared = vec![0; skeleton.len()];
        tops.iter().flat_map(|&top| skeleton.ancestors_and_self(top)).for_each(|joint| shared[joint] += 1);
        let name =
            |top: usize| skeleton.ancestors_and_self(top).take_while(|&joint| shared[joint] == 1).last().unwrap_or(top);
        Self { found: tops.iter().map(|&top| (top, skeleton.name(name(top)).to_owned())).collect(), groups }
    }

    /// Takes skinned trees of bones that lie on one another, and that no clip parts, for one character and its clothes.
    pub fn join_garments(&mut self, scene: &Scene, skins: &[Skin]) {
        let skeleton = &scene.skeleton;
        let bones_of = |top: usize| -> Vec<usize> {
            let is_own =
                |&joint: &usize| self.groups[joint] == Some(top) && skeleton.joints()[joint].kind == JointKind::Bone;
            (0..skeleton.len()).filter(is_own).take(MAX_COMPARED).collect()
        };
        let trees: Vec<Vec<usize>> = self.found.iter().take(MAX_COMPARED).map(|&(top, _)| bones_of(top)).collect();
        let Some(body) = (0..trees.len()).rev().max_by_key(|&tree| trees[tree].len()).filter(|_| trees.len() > 1)
        else {
            return;
        };
        let rest = skeleton.rest_world();
        let places = || trees[body].iter().map(|&joint| Vec3::from(rest[joint].translation));
        let near = 0.01 * (places().fold(Vec3::MIN, Vec3::max) - places().fold(Vec3::MAX, Vec3::min)).length();
        let lies_on_body = |tree: &[usize], world: &[Affine3A]| {
            let is_on_body = |&&joint: &&usize| {
                trees[body].iter().any(|&own| world[own].translation.distance(world[joint].translation) < near)
            };
            tree.iter().filter(is_on_body).count() * 2 > tree.len()
        };
        // An engine may copy the body's pose to a garment that has no keys.
        let is_keyed =
            |tree: &[usize]| scene.clips.iter().any(|clip| tree.iter().any(|&joint| !clip.joints[joint].is_empty()));
        let is_garment = |tree: &Vec<usize>| {
            let mut poses = scene
                .clips
                .iter()
                .flat_map(|clip| [0.3, 0.7].map(|share| clip.pose_at(skeleton, share * clip.duration)));
            skins.iter().any(|skin| !skin.meshes.is_empty() && tree.iter().any(|joint| skin.joints.contains(joint)))
                && lies_on_body(tree, &rest)
                && !(is_keyed(tree)
                    && is_keyed(&trees[body])
                    && poses.any(|pose| !lies_on_body(tree, &skeleton.world(&pose))))
        };
        if trees.len() == self.found.len() && trees.iter().all(is_garment) {
            self.found = vec![self.found.swap_remove(body)];
        }
    }

    pub fn names(&self) -> Vec<String> {
        self.found.iter().map(|(_, name)| name.clone()).collect()
    }

    /// For each joint, whether it belongs to a character that was not picked; `None` if all stay.
    pub fn unpicked(&self, pick: &Pick) -> Fallible<Option<Vec<bool>>> {
        let names = || listed(self.found.iter().map(|(_, name)| name.as_str()));
        let count = self.found.len();
        let picked = match pick {
            Pick::Named(wanted) if count > 1 => {
                let named: Vec<usize> = (0..count).filter(|&n| self.found[n].1 == *wanted).collect();
                let numbered = wanted.parse::<usize>().ok().filter(|n| (1..=count).contains(n)).map(|n| n - 1);
                (named.len() == 1).then(|| named[0]).or(numbered).ok_or_else(|| {
                    let (how_many, wanted) = (if named.is_empty() { "no" } else { "more than one" }, excerpt(wanted));
                    format!(
                        "{how_many} character is called \"{wanted}\"; give a number from 1 to {count}, or one of {}",
                        names()
                    )
                })?
            }
            Pick::Only if count > 1 => {
                return Err(format!(
                    "the file holds {count} characters: {}; say which, by name or by number, with the \
                     `character` option or setting",
                    names()
                ));
            }
            _ => return Ok(None),
        };
        let mut others = vec![false; self.groups.len()];
        self.found.iter().enumerate().for_each(|(index, (top, _))| others[*top] = index != picked);
        Ok(Some(self.groups.iter().map(|group| group.is_some_and(|top| others[top])).collect()))
    }
}

fn leader(merged: &mut [usize], mut group: usize) -> usize {
    while merged[group] != group {
        merged[group] = merged[merged[group]];
        group = merged[group];
    }
    group
}
