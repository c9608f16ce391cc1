//! Interpretations of a hierarchy whose body is in pieces: feet on IK controls, or deform bones that hang from a
//! control rig. Each piece is attached to the bone that it sits on.

use glam::Vec3;
use rigcast_anim::Axis;

use crate::tree::{Tree, best, mean};

/// Past this many pieces, only the largest are placed, which keeps the work near linear.
const MAX_PIECES: usize = 256;

/// Takes the first joint that branches for a mere hub, and joins up what hangs from it.
pub(crate) fn around_hub<'a>(bones: &Tree<'a>) -> Option<Tree<'a>> {
    let mut members: Vec<bool> = (0..bones.parent.len()).map(|joint| bones.has(joint)).collect();
    let mut tops: Vec<usize> = bones.order.iter().copied().filter(|&joint| bones.parent[joint].is_none()).collect();
    while let [hub] = tops[..] {
        members[hub] = false;
        tops.clone_from(&bones.children[hub]);
    }
    join(&Tree::over(bones.evidence, &members))
}

/// Keeps only the bones that move skin, or that are named as doing so, and joins them up.
pub(crate) fn deforming<'a>(bones: &Tree<'a>) -> Option<Tree<'a>> {
    let evidence = bones.evidence;
    let is_named = |joint: usize| evidence.skeleton.name(joint).contains("DEF-");
    let by_name = bones.order.iter().filter(|&&joint| is_named(joint)).count() >= 12;
    let deforms = |joint: usize| bones.has(joint) && if by_name { is_named(joint) } else { evidence.mass[joint] > 0.0 };
    join(&Tree::over(evidence, &(0..bones.parent.len()).map(deforms).collect::<Vec<_>>()))
}

fn join<'a>(pieces: &Tree<'a>) -> Option<Tree<'a>> {
    let tops = pieces.order.iter().copied().filter(|&joint| pieces.parent[joint].is_none());
    let mut tops: Vec<(usize, f32)> = tops.map(|top| (top, pieces.bone_length_below(top))).collect();
    tops.sort_by(|a, b| b.1.total_cmp(&a.1));
    tops.truncate(MAX_PIECES);
    let has_twin = |&(top, bone_length_below): &(usize, f32)| {
        let size = pieces.subtree(top).len();
        tops.iter().any(|&(other, its)| {
            other != top
                && pieces.subtree(other).len() == size
                && (its - bone_length_below).abs() < 0.05 * bone_length_below
        })
    };
    let trunk = tops.iter().find(|piece| !has_twin(piece)).filter(|_| tops.len() > 1)?.0;

    let axis = bone_axis(pieces);
    let names = &pieces.evidence.names;
    let can_carry =
        |joint: usize, top: usize| !pieces.is_tip(joint) && (names[top].is_accessory() || !names[joint].is_accessory());
    let mut parent = pieces.parent.clone();
    let mut loose: Vec<(usize, usize, f32)> =
        tops.iter().filter(|piece| piece.0 != trunk).map(|piece| (piece.0, trunk, f32::INFINITY)).collect();
    let (mut placed, mut moved) = (trunk, Vec::new());
    loop {
        // A lone bone may be a clavicle, and carry an arm. Otherwise only a larger piece carries
        // another, so that twins that meet in the middle do not hang from each other.
        let bone_length_below = pieces.bone_length_below(placed);
        let is_lone = |top: usize| pieces.subtree(top)[1..].iter().all(|&joint| pieces.is_tip(joint));
        let is_carried = |top: usize| {
            placed == trunk
                || if is_lone(placed) { !is_lone(top) } else { pieces.bone_length_below(top) < 0.9 * bone_length_below }
        };
        for (top, onto, gap) in loose.iter_mut().filter(|piece| is_carried(piece.0)) {
            for &joint in pieces.subtree(placed).iter().filter(|&&joint| can_carry(joint, *top)) {
                let own =
                    gap_to_bone(pieces, joint, axis, pieces.at(*top)) + 2.0 * distance_variation(pieces, joint, *top);
                let own = own * if placed != trunk && is_lone(*top) { 3.0 } else { 1.0 };
                if own < *gap * 0.98 {
                    (*onto, *gap) = (joint, own);
                }
            }
        }
        let near = (0..loose.len()).filter(|&piece| loose[piece].2 < 0.35 * pieces.reach[trunk]);
        let Some(nearest) = best(near, |&piece| -loose[piece].2) else { break };
        let (top, onto, _) = loose.swap_remove(nearest);
        parent[top] = Some(onto);
        moved.push(top);
        placed = top;
    }
    let members: Vec<bool> = (0..parent.len()).map(|joint| pieces.has(joint)).collect();
    Some(Tree::new(pieces.evidence, &members, parent, moved))
}

/// How much the distance between two joints changes in the clips: none, if a bone joins them.
pub(crate) fn distance_variation(tree: &Tree<'_>, a: usize, b: usize) -> f32 {
    let at_rest = tree.at(a).distance(tree.at(b));
    mean(tree.evidence.frames().iter().step_by(3).map(|pose| (pose[a].distance(pose[b]) - at_rest).abs()))
}

/// The local axis along which most bones run, as +Y does in a file from Blender.
fn bone_axis(tree: &Tree<'_>) -> Option<Vec3> {
    let along = |&joint: &usize| {
        let local = tree.evidence.rest_world[tree.parent[joint]?].inverse().transform_point3(tree.at(joint));
        local.try_normalize()
    };
    let directions: Vec<Vec3> = tree.order.iter().filter_map(along).collect();
    let share = |axis: &Vec3| directions.iter().filter(|direction| direction.dot(*axis) > 0.98).count();
    Axis::ALL.into_iter().map(Axis::vector).find(|axis| share(axis) * 2 > directions.len())
}

/// How far a point is from a joint's bone. A leaf's bone has no known end, so what lies straight
/// ahead of it counts as near.
fn gap_to_bone(tree: &Tree<'_>, joint: usize, axis: Option<Vec3>, point: Vec3) -> f32 {
    let offset = point - tree.at(joint);
    let gap_along = |bone: Vec3| {
        let along = (offset.dot(bone) / bone.length_squared().max(f32::MIN_POSITIVE)).clamp(0.0, 1.0);
        offset.distance(bone * along) + 0.05 * offset.length()
    };
    if let Some(gap) = tree.children[joint].iter().map(|&c| gap_along(tree.at(c) - tree.at(joint))).reduce(f32::min) {
        return gap;
    }
    let own = axis.map(|axis| tree.evidence.rest_world[joint].transform_vector3(axis));
    let ahead = own.or(tree.parent[joint].map(|up| tree.at(joint) - tree.at(up))).unwrap_or_default();
    gap_along(ahead.normalize_or_zero() * offset.length()) + 0.15 * offset.dot(ahead.normalize_or_zero()).max(0.0)
}
