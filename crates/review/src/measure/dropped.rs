//! Joints that move in the source, and whose counterparts keep still.

use std::collections::HashMap;

use glam::Vec2;
use rigcast_anim::JointKind;
use rigcast_rig::{Character, find_joint};

use super::{Measure, Pairing};
use crate::Check;
use crate::body::rotation_between;
use crate::sampled::SampledBody;

/// A joint that keeps less than this fraction of the source's range has lost its motion, and is not merely calmer.
const MIN_KEPT: f32 = 0.2;
/// A slide of this many centimetres counts as a degree: about what a degree moves the end of an arm.
const CM_PER_DEGREE: f32 = 1.0;

/// By joint, the most that it turns and slides against its parent from how the clip starts, both in degrees.
fn ranges(sampled: &SampledBody) -> Vec<Vec2> {
    let (skeleton, first) = (sampled.body.character.skeleton(), sampled.world(0));
    let first_local =
        |joint: usize| Some((skeleton.parent(joint)?, first[skeleton.parent(joint)?].inverse() * first[joint]));
    let first_locals: Vec<_> = (0..skeleton.len()).map(first_local).collect();
    let mut ranges = vec![Vec2::ZERO; skeleton.len()];
    for world in sampled.sparse_samples().map(|n| sampled.world(n)) {
        for (joint, range) in ranges.iter_mut().enumerate() {
            let Some((parent, first_local)) = first_locals[joint] else { continue };
            let still = world[parent] * first_local;
            let turn = 2.0 * libm::asinf(rotation_between(still, world[joint]).xyz().length().min(1.0)).to_degrees();
            let slide = still.translation.distance(world[joint].translation) * sampled.to_cm() / CM_PER_DEGREE;
            *range = range.max(Vec2::new(turn, slide));
        }
    }
    ranges
}

/// The bones that are in no chain, do not carry the pelvis and are not twist joints, by their names less any namespace.
fn loose_joints(character: &Character) -> HashMap<&str, usize> {
    let (skeleton, spec) = (character.skeleton(), character.spec());
    let listed = spec.twist.iter().chain(spec.chains.values().flat_map(|chain| &chain.skip)).chain(spec.follows.keys());
    let mut is_taken = vec![false; skeleton.len()];
    let chained = spec.chains.keys().filter_map(|chain| character.chain_joints(chain)).flatten();
    let taken = listed.filter_map(|label| find_joint(skeleton, label)).chain(chained);
    taken.chain(skeleton.ancestors_and_self(character.pelvis())).for_each(|joint| is_taken[joint] = true);
    let loose =
        (0..skeleton.len()).filter(|&joint| !is_taken[joint] && skeleton.joints()[joint].kind == JointKind::Bone);
    loose.filter_map(|joint| Some((skeleton.name(joint).rsplit([':', '|']).next()?, joint))).collect()
}

pub(super) fn measure(pair: &Pairing, measures: &mut Vec<Measure>) {
    let Pairing { source, target, .. } = *pair;
    let (own_character, character) = (source.body.character, target.body.character);
    let (own_ranges, ranges) = (ranges(source), ranges(target));
    let mut compare = |part: &str, own: &[usize], joints: &[usize], counts_slides: bool| {
        let total = |ranges: &[Vec2], joints: &[usize]| joints.iter().map(|&joint| ranges[joint]).sum::<Vec2>();
        let wanted = total(&own_ranges, own) * Vec2::new(1.0, counts_slides.into());
        let lost = Vec2::select(total(&ranges, joints).cmplt(MIN_KEPT * wanted), wanted, Vec2::ZERO).max_element();
        if lost > 1.0 {
            measures.push(Measure::new(Check::Dropped, part, target.samples().map(|_| Some(lost))));
        }
    };
    for chain in character.spec().chains.keys() {
        let own = pair.source_chain(chain).and_then(|own| own_character.chain_joints(own));
        if let Some((own, joints)) = own.zip(character.chain_joints(chain)).filter(|(_, joints)| !joints.is_empty()) {
            compare(chain, &own, &joints, false);
        }
    }
    let (own_loose, mut loose) = (loose_joints(own_character), Vec::from_iter(loose_joints(character)));
    loose.sort_by_key(|(_, joint)| *joint);
    for (name, joint) in loose {
        if let Some(&own) = own_loose.get(name) {
            // The translation of raw capture is noise.
            compare(character.skeleton().name(joint), &[own], &[joint], !source.body.skin.parts.is_empty());
        }
    }
    // A figure of zero shows that it was measured.
    measures.push(Measure::new(Check::Dropped, "any joint", target.samples().map(|_| Some(0.0))));
}
