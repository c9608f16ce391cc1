//! A humanoid as a VRM file's own table of roles states it.

use rigcast_rig::{Digit, Side};

use super::Anatomy;
use super::body::Body;
use super::hands::{Finger, Hand};
use super::trunk::Trunk;
use crate::roles::{ARM_ROLES, LEG_ROLES, finger_roles, sided};
use crate::tree::Tree;

/// `None` where a required role is missing, or the table does not agree with the hierarchy.
pub(super) fn read(tree: &Tree<'_>) -> Option<Anatomy> {
    let joint = |role: &str| tree.evidence.hints.roles.get(role).copied();
    let descends = |joints: &[usize]| {
        joints.windows(2).all(|pair| pair[0] != pair[1] && tree.is_ancestor_or_self(pair[0], pair[1]))
    };
    let pelvis = joint("hips")?;
    let limb = |side: Side, [top, middle, end]: [&str; 3]| {
        let limb = [joint(&sided(side, top))?, joint(&sided(side, middle))?, joint(&sided(side, end))?];
        descends(&[pelvis, limb[0], limb[1], limb[2]]).then_some(limb)
    };
    let pair = |roles| Some([limb(Side::Left, roles)?, limb(Side::Right, roles)?]);
    let body = Body::new(pair(ARM_ROLES)?, pair(LEG_ROLES)?);

    let head = joint("head")?;
    let stated: Vec<usize> = ["spine", "chest", "upperChest"].into_iter().filter_map(joint).collect();
    let neck = joint("neck").filter(|&neck| descends(&[neck, head]));
    if !descends(&[&[pelvis], &stated[..], &[neck.unwrap_or(head)]].concat()) {
        return None;
    }
    let run = |from: usize, to: usize| [vec![from], tree.below(from, to)].concat();
    let mut neck = neck.map_or(Vec::new(), |neck| run(neck, head));
    neck.pop();
    let spine = run(*stated.first()?, *stated.last()?);
    let hand = |side: Side| {
        let finger = |digit: Digit| {
            let joints: Vec<usize> = finger_roles(side, digit).iter().filter_map(|role| joint(role)).collect();
            (!joints.is_empty() && descends(&joints)).then_some(Finger { digit, metacarpal: None, joints })
        };
        Hand { fingers: Digit::ALL.into_iter().filter_map(finger).collect(), beside: Vec::new() }
    };
    Some(Anatomy {
        body,
        trunk: Trunk { pelvis, spine, neck, head: Some(head), other_head: None },
        clavicles: Side::BOTH.map(|side| joint(&sided(side, "Shoulder"))),
        toes: Side::BOTH.map(|side| joint(&sided(side, "Toes"))),
        hands: Side::BOTH.map(hand),
    })
}
