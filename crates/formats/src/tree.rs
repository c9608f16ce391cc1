//! Node trees as files list them, and the scenes made by leaving nodes out or putting one in.

use std::collections::BTreeSet;

use glam::Vec3;
use rigcast_anim::{Clip, Joint, JointKind, JointTracks, Scene, Skeleton, Transform};

use crate::error::{Fallible, excerpt};
use crate::limits;

/// Nodes in depth-first order, each with its parent's place in that order.
pub fn depth_first(children: &[Vec<usize>], name: impl Fn(usize) -> String) -> Fallible<Vec<(usize, Option<usize>)>> {
    limits::check("nodes", children.len(), limits::JOINTS)?;
    let mut has_parent = vec![false; children.len()];
    for (parent, &child) in children.iter().enumerate().flat_map(|(n, list)| list.iter().map(move |c| (n, c))) {
        let Some(seen) = has_parent.get_mut(child) else {
            let (parent, count) = (excerpt(&name(parent)), children.len());
            return Err(format!("node \"{parent}\" has the child {child}, out of range: there are {count} nodes"));
        };
        if std::mem::replace(seen, true) {
            return Err(format!("node \"{}\" has two parents, or lies in a cycle", excerpt(&name(child))));
        }
    }
    let mut order = Vec::with_capacity(children.len());
    let mut pending: Vec<_> = (0..children.len()).rev().filter(|&n| !has_parent[n]).map(|n| (n, None, 1)).collect();
    while let Some((node, parent, depth)) = pending.pop() {
        limits::check("levels of nested nodes", depth, limits::DEPTH)?;
        pending.extend(children[node].iter().rev().map(|&child| (child, Some(order.len()), depth + 1)));
        order.push((node, parent));
        has_parent[node] = false;
    }
    match has_parent.iter().position(|&unreached| unreached) {
        Some(node) => Err(format!("the parents of node \"{}\" form a cycle", excerpt(&name(node)))),
        None => Ok(order),
    }
}

/// Each node's kind, given those that the file marks as bones. Exporters leave joints that have no
/// weights unmarked, so a `plain` node below a bone is one too, as are all where none is marked.
pub fn kinds(order: &[(usize, Option<usize>)], mut bones: Vec<bool>, plain: impl Fn(usize) -> bool) -> Vec<JointKind> {
    let marks_none = !bones.contains(&true);
    mark_limb_carriers(order, &mut bones, &plain);
    for &(node, parent) in order {
        bones[node] |= plain(node) && (marks_none || parent.is_some_and(|parent| bones[order[parent].0]));
    }
    bones.into_iter().map(|bone| if bone { JointKind::Bone } else { JointKind::Other }).collect()
}

/// A skin lists only the joints that it needs, so a shirt's may start above the hips. An unmarked node from which
/// both a skin and two like runs of plain nodes hang is the hips or the chest.
fn mark_limb_carriers(order: &[(usize, Option<usize>)], bones: &mut [bool], plain: &impl Fn(usize) -> bool) {
    // By place in the order: the longest run of plain nodes from it down, and whether a bone is at or below it.
    let (mut runs, mut leads_to_bone) = (vec![0_usize; order.len()], vec![false; order.len()]);
    let mut branches: Vec<Vec<(usize, bool)>> = vec![Vec::new(); order.len()];
    for (place, &(node, parent)) in order.iter().enumerate().rev() {
        let own = std::mem::take(&mut branches[place]);
        leads_to_bone[place] |= bones[node];
        let has_twin = |&(run, has_bone): &(usize, bool)| {
            run >= 2 && !has_bone && own.iter().filter(|other| other.0 == run).nth(1).is_some()
        };
        bones[node] |= plain(node) && leads_to_bone[place] && own.iter().take(64).any(has_twin);
        runs[place] = if plain(node) { 1 + own.iter().map(|branch| branch.0).max().unwrap_or(0) } else { 0 };
        if let Some(parent) = parent {
            leads_to_bone[parent] |= leads_to_bone[place];
            branches[parent].push((runs[place], leads_to_bone[place]));
        }
    }
}

/// Rebuilds a scene on the joints `order`, which are old indices; `None` is a new joint.
fn reindex(scene: &mut Scene, skeleton: Skeleton, order: &[Option<usize>]) {
    let mut moved = vec![None; scene.skeleton.len()];
    for (new, old) in order.iter().enumerate().filter_map(|(new, old)| Some((new, (*old)?))) {
        moved[old] = Some(new);
    }
    for clip in &mut scene.clips {
        let take = |old: &Option<usize>| old.map_or_else(JointTracks::default, |j| std::mem::take(&mut clip.joints[j]));
        clip.joints = order.iter().map(take).collect();
    }
    scene.meshes.retain_mut(|mesh| {
        let Some(node) = moved[mesh.node] else { return false };
        mesh.node = node;
        mesh.skin.iter_mut().all(|bind| moved[bind.joint].map(|joint| bind.joint = joint).is_some())
    });
    scene.hints.roles.retain(|_, joint| moved[*joint].map(|new| *joint = new).is_some());
    scene.skeleton = skeleton;
}

/// Takes the mark off each named node that would else be gone, and off those above it. They lose their meshes, and are
/// bones no longer.
pub fn spare(scene: &mut Scene, dropped: &mut [bool], names: &[String]) {
    let skeleton = &scene.skeleton;
    let named = |name: &String| {
        (0..skeleton.len()).filter(|&joint| skeleton.name(joint) == name).min_by_key(|&joint| dropped[joint])
    };
    let above = names.iter().filter_map(named).flat_map(|joint| skeleton.ancestors_and_self(joint));
    let spared: BTreeSet<usize> = above.filter(|&joint| dropped[joint]).collect();
    scene.meshes.retain(|mesh| !spared.contains(&mesh.node));
    for joint in spared {
        dropped[joint] = false;
        scene.skeleton.set_kind(joint, JointKind::Other);
    }
}

/// Leaves out the marked joints and all below them. Returns the old index of each joint left.
pub fn prune(scene: &mut Scene, dropped: &[bool]) -> Vec<Option<usize>> {
    let (mut skeleton, mut order) = (Skeleton::default(), Vec::new());
    let mut moved = vec![None; dropped.len()];
    for (old, joint) in scene.skeleton.joints().iter().enumerate() {
        let parent = joint.parent.map(|parent| moved[parent]);
        if !dropped[old] && parent != Some(None) {
            moved[old] = Some(skeleton.push(Joint { parent: parent.flatten(), ..joint.clone() }));
            order.push(Some(old));
        }
    }
    reindex(scene, skeleton, &order);
    order
}

/// Puts a new bone above the topmost bone over `pelvis` and above that bone's sibling bones, at a
/// point of the file's world. Nothing moves. Returns the old index of each joint.
pub fn insert_root(scene: &mut Scene, pelvis: usize, name: &str, at: Vec3) -> Vec<Option<usize>> {
    let old = scene.skeleton.clone();
    let is_bone = |joint: usize| old.joints()[joint].kind == JointKind::Bone;
    let top =
        old.ancestors_and_self(pelvis).take_while(|&joint| joint == pelvis || is_bone(joint)).last().unwrap_or(pelvis);
    let parent = old.parent(top);
    let adopted = |joint: usize| old.parent(joint) == parent && (joint == top || is_bone(joint));
    let place = (0..top).find(|&joint| adopted(joint)).unwrap_or(top);
    let offset = parent.map_or(at, |parent| old.rest_world()[parent].inverse().transform_point3(at));
    let offset = if offset.is_finite() { offset } else { Vec3::ZERO };

    let (mut skeleton, mut order) = (Skeleton::default(), Vec::new());
    for (index, joint) in old.joints().iter().enumerate() {
        if index == place {
            let rest = Transform::from_translation(offset);
            skeleton.push(Joint { name: name.into(), parent, rest, kind: JointKind::Bone });
            order.push(None);
        }
        let mut joint = Joint { parent: joint.parent.map(|p| p + usize::from(p >= place)), ..joint.clone() };
        if adopted(index) {
            joint.parent = Some(place);
            joint.rest.translation -= offset;
            scene.clips.iter_mut().for_each(|clip| shift(clip, index, -offset));
        }
        skeleton.push(joint);
        order.push(Some(index));
    }
    reindex(scene, skeleton, &order);
    order
}

fn shift(clip: &mut Clip, joint: usize, by: Vec3) {
    if let Some(track) = &mut clip.joints[joint].translation {
        let step = track.values.len() / track.times.len();
        track.values.iter_mut().skip(step / 2).step_by(step).for_each(|value| *value += by);
    }
}
