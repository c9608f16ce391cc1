//! Gives a skeleton the rest pose of another file, where its own is mid-stride or missing.

use std::borrow::Cow;
use std::collections::HashMap;

use rigcast_anim::{Clip, JointKind, Skeleton, Track, Transform};
use rigcast_rig::Character;

use crate::naming::bare_name;

/// The cosine of about 25 degrees. Bones of one rig point the same way from their parents to within that, on any
/// character.
const SAME_DIRECTION: f32 = 0.9;

/// `own` in the `pose` of `donor`, whose `pelvis` is given, with its own bone lengths. Nothing where
/// the two share too few joints, or where their local axes differ, so that rotations do not carry over.
pub(crate) fn borrowed_rest(own: &Skeleton, donor: &Skeleton, pose: &[Transform], pelvis: usize) -> Option<Skeleton> {
    let bones = |skeleton: &Skeleton| {
        (0..skeleton.len()).filter(|&j| skeleton.joints()[j].kind == JointKind::Bone).collect::<Vec<_>>()
    };
    let by_name: HashMap<String, usize> =
        bones(donor).into_iter().map(|joint| (bare_name(donor.name(joint)), joint)).collect();
    let pairs: Vec<(usize, usize)> =
        bones(own).into_iter().filter_map(|j| Some((j, *by_name.get(&bare_name(own.name(j)))?))).collect();
    let offset = |joint: usize| own.joints()[joint].rest.translation;
    let agrees = |&&(joint, counterpart): &&(usize, usize)| {
        let directions = offset(joint).try_normalize().zip(pose[counterpart].translation.try_normalize());
        directions.is_none_or(|(a, b)| a.dot(b) > SAME_DIRECTION)
    };
    if pairs.len() * 2 < bones(own).len().min(by_name.len()).max(1)
        || pairs.iter().filter(agrees).count() * 4 < pairs.len() * 3
    {
        return None;
    }
    let ratios =
        pairs.iter().map(|&(joint, counterpart)| offset(joint).length() / pose[counterpart].translation.length());
    let mut ratios: Vec<f32> = ratios.filter(|ratio| ratio.is_normal()).collect();
    ratios.sort_by(f32::total_cmp);
    let size = ratios.get(ratios.len() / 2).copied().unwrap_or(1.0);
    // Down to the pelvis, translations place the character; below it they are bone lengths.
    let placed: Vec<usize> = donor.ancestors_and_self(pelvis).collect();
    let mut rested = own.clone();
    for (joint, counterpart) in pairs {
        let translation =
            if placed.contains(&counterpart) { pose[counterpart].translation * size } else { offset(joint) };
        rested.set_rest(
            joint,
            Transform { translation, rotation: pose[counterpart].rotation, ..own.joints()[joint].rest },
        );
    }
    Some(rested)
}

/// `own` in the rest pose of a rig's asset, if that is a neutral one.
pub(crate) fn rest_from_rig(rest_donor: &Character, own: &Skeleton) -> Option<Skeleton> {
    borrowed_rest(own, rest_donor.skeleton(), &rest_donor.posed(&Default::default()), rest_donor.pelvis())
        .filter(|_| rest_donor.has_neutral_rest())
}

/// A clip of `own`, for a character that may have borrowed its rest pose.
pub(crate) fn clip_on<'a>(own: &Skeleton, clip: &'a Clip, rested: &Skeleton) -> Cow<'a, Clip> {
    if own == rested { Cow::Borrowed(clip) } else { Cow::Owned(rekeyed(clip, own, rested)) }
}

/// The same motion on `rested`: what had no keys, and so stayed at the old rest, gets one.
pub(crate) fn rekeyed(clip: &Clip, own: &Skeleton, rested: &Skeleton) -> Clip {
    let mut clip = clip.clone();
    for ((tracks, old), new) in clip.joints.iter_mut().zip(own.joints()).zip(rested.joints()) {
        if old.rest.translation != new.rest.translation {
            tracks.translation.get_or_insert_with(|| Track::constant(old.rest.translation));
        }
        if old.rest.rotation != new.rest.rotation {
            tracks.rotation.get_or_insert_with(|| Track::constant(old.rest.rotation));
        }
    }
    clip
}
