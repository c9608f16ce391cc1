//! Which joints divide a body into the segments that the whole-body solve moves.

use rigcast_collide::SegmentSet;

use crate::ids::{ChainId, JointId};
use crate::part::Part;
use crate::rig::{Chain, Rig};

/// A longer chain is moved at some of its joints only, so that a snake costs no more than a person.
const MAX_SEGMENTS_IN_CHAIN: usize = 6;
/// Leaves room for held props and for shapes.
const MAX_JOINTED_SEGMENTS: usize = SegmentSet::CAPACITY * 3 / 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SegmentKind {
    /// The pelvis, spine, neck and clavicles.
    Trunk,
    Head,
    /// A limb above its knee or elbow.
    Upper,
    Lower,
    /// A hand or a foot, with its fingers or toes.
    End,
    /// The props in a hand.
    Held,
    /// Part of a tail, a wing, or any other chain.
    Other,
}

#[derive(Clone, Copy, Debug)]
pub struct SegmentRole {
    pub kind: SegmentKind,
    /// `None` for the pelvis.
    pub chain: Option<ChainId>,
    pub joint: JointId,
    /// An earlier segment.
    pub parent: Option<usize>,
    /// False for one that is fixed to its parent, as a prop or a shape is.
    pub has_joint: bool,
}

fn segments_of(chain: &Chain, is_leg: bool) -> Vec<(JointId, SegmentKind)> {
    let is_limb = is_leg || chain.goal || matches!(chain.part, Some(Part::Arm(_) | Part::Leg(_)));
    let kind = |place: usize| match chain.part {
        Some(Part::Spine | Part::Neck | Part::Clavicle(_)) if !is_limb => SegmentKind::Trunk,
        Some(Part::Head) if !is_limb => SegmentKind::Head,
        _ if !is_limb => SegmentKind::Other,
        _ if place + 1 == chain.joints.len() => SegmentKind::End,
        _ if chain.middle.is_some_and(|middle| place < middle) => SegmentKind::Upper,
        _ => SegmentKind::Lower,
    };
    let stride = match chain.part {
        Some(Part::Head | Part::Clavicle(_)) => chain.joints.len(),
        _ => chain.joints.len().div_ceil(MAX_SEGMENTS_IN_CHAIN),
    };
    let is_kept = |place: &usize| place.is_multiple_of(stride) || kind(*place) == SegmentKind::End;
    (0..chain.joints.len()).filter(is_kept).map(|place| (chain.joints[place], kind(place))).collect()
}

/// The pelvis comes first, and every parent before its children.
pub fn layout(rig: &Rig, legs: &[ChainId]) -> Vec<SegmentRole> {
    let tree = &rig.tree;
    let mut wanted = vec![None; tree.joint_count()];
    for (index, chain) in rig.chains.iter_enumerated() {
        for (joint, kind) in segments_of(chain, legs.contains(&index)) {
            wanted[joint.index()] = Some((kind, Some(index)));
        }
    }
    let mut roles =
        vec![SegmentRole { kind: SegmentKind::Trunk, chain: None, joint: rig.pelvis, parent: None, has_joint: true }];
    for &joint in tree.order().iter().filter(|&&joint| !tree.is_ancestor_or_self(joint, rig.pelvis)) {
        let Some((kind, chain)) = wanted[joint.index()] else { continue };
        let parent = segment_of(rig, &roles, joint);
        // Fingers and toes are part of their hand or foot.
        let is_digit =
            kind == SegmentKind::Other && parent.is_some_and(|parent| roles[parent].kind == SegmentKind::End);
        if !is_digit && roles.len() < MAX_JOINTED_SEGMENTS {
            roles.push(SegmentRole { kind, chain, joint, parent, has_joint: true });
        }
    }
    let is_hand = |role: &SegmentRole| {
        role.kind == SegmentKind::End
            && role.chain.is_some_and(|chain| matches!(rig.chains[chain].part, Some(Part::Arm(_))))
    };
    let held = |(hand, role): (usize, &SegmentRole)| SegmentRole {
        kind: SegmentKind::Held,
        parent: Some(hand),
        has_joint: false,
        ..*role
    };
    let held: Vec<SegmentRole> = roles.iter().enumerate().filter(|(_, role)| is_hand(role)).map(held).collect();
    roles.extend(held);
    roles
}

/// The segment that a joint moves with.
pub fn segment_of(rig: &Rig, roles: &[SegmentRole], joint: JointId) -> Option<usize> {
    roles.iter().rposition(|role| role.has_joint && rig.tree.is_ancestor_or_self(role.joint, joint))
}
