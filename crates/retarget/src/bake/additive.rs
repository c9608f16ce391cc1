//! Turns a clip into its difference from one pose, for a game to lay on top of other clips.

use rigcast_anim::{Clip, Skeleton, Transform};

/// Afterwards the clip differs from the skeleton's rest as it did from `reference`. Each joint's rotation is
/// `rest * reference⁻¹ * rotation`. A joint that the clip leaves alone adds nothing.
pub fn make_additive(clip: &mut Clip, skeleton: &Skeleton, reference: &[Transform]) {
    for ((tracks, joint), reference) in clip.joints.iter_mut().zip(skeleton.joints()).zip(reference) {
        let (rest, turn) = (joint.rest, joint.rest.rotation * reference.rotation.inverse());
        let growth = Some(rest.scale / reference.scale).filter(|growth| growth.is_finite()).unwrap_or(glam::Vec3::ONE);
        tracks.rotation.iter_mut().flat_map(|track| &mut track.values).for_each(|key| *key = (turn * *key).normalize());
        let translations = tracks.translation.iter_mut().flat_map(|track| &mut track.values);
        translations.for_each(|key| *key += rest.translation - reference.translation);
        tracks.scale.iter_mut().flat_map(|track| &mut track.values).for_each(|key| *key *= growth);
    }
}
