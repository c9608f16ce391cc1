//! NaN and infinite numbers, which trackers leave where they lost a joint, and game rips on sockets that nothing uses.

use rigcast_anim::{Clip, Interpolation, Mesh, Scene, Track, Transform};

use crate::error::{Fallible, excerpt, listed};
use crate::source::Source;

/// A node with more below it than this carries part of the body, which cannot do without its keys.
const MAX_BELOW_SOCKET: usize = 2;

/// Drops the keys that are not numbers, so that their neighbours bridge the gap.
pub fn repair(scene: &mut Scene, source: &mut Source) -> Fallible<()> {
    let mut below = vec![0; scene.skeleton.len()];
    for joint in (0..below.len()).rev() {
        scene.skeleton.parent(joint).into_iter().for_each(|parent| below[parent] += below[joint] + 1);
    }
    for joint in (0..below.len()).filter(|&joint| !scene.skeleton.joints()[joint].rest.is_finite()).collect::<Vec<_>>()
    {
        let fault = format!("the transform of node \"{}\" holds NaN or an infinite number", scene.skeleton.name(joint));
        if below[joint] > MAX_BELOW_SOCKET {
            return Err(fault);
        }
        source.warn(format!("{fault}, so it rests on its parent"));
        scene.skeleton.set_rest(joint, Transform::IDENTITY);
    }
    for Clip { name, joints, curves, .. } in &mut scene.clips {
        let mut repaired = Vec::new();
        for (joint, tracks) in joints.iter_mut().enumerate() {
            let lost = [
                drop_bad_keys(&mut tracks.translation, |value| value.is_finite()),
                drop_bad_keys(&mut tracks.rotation, |value| value.is_finite()),
                drop_bad_keys(&mut tracks.scale, |value| value.is_finite()),
            ];
            let (worst, joint_name) = (lost.into_iter().fold(0.0, f32::max), scene.skeleton.name(joint));
            if worst >= 0.5 && below[joint] > MAX_BELOW_SOCKET {
                return Err(format!(
                    "clip \"{}\": {:.0}% of the keys of \"{}\" are NaN or infinite; fix them, and export it again",
                    excerpt(name),
                    100.0 * worst,
                    excerpt(joint_name)
                ));
            }
            repaired.extend((worst > 0.0).then(|| joint_name.to_owned()));
        }
        curves.retain_mut(|curve| {
            if curve.track.values.iter().all(|value| value.is_finite()) {
                return true;
            }
            repaired.push(curve.name.clone());
            let mut track = Some(curve.track.clone());
            drop_bad_keys(&mut track, |value| value.is_finite());
            track.map(|track| curve.track = track).is_some()
        });
        if !repaired.is_empty() {
            let names = listed(repaired.iter().map(String::as_str));
            source.warn(format!("clip \"{}\": keys of {names} are NaN or infinite, and are left out", excerpt(name)));
        }
    }
    Ok(())
}

/// Returns the share of the keys that went. A track that loses all goes too.
fn drop_bad_keys<T: Copy>(slot: &mut Option<Track<T>>, is_finite: impl Fn(&T) -> bool) -> f32 {
    // Not stopping early lets the usual case run on vectors.
    let Some(track) = slot.take_if(|track| !track.values.iter().fold(true, |all, value| all & is_finite(value))) else {
        return 0.0;
    };
    let parts = if track.interpolation == Interpolation::Cubic { 3 } else { 1 };
    let keys = track.times.iter().zip(track.values.chunks(parts));
    let (times, values): (Vec<f64>, Vec<&[T]>) = keys.filter(|(_, values)| values.iter().all(&is_finite)).unzip();
    let lost = 1.0 - times.len() as f32 / track.times.len() as f32;
    *slot = (!times.is_empty()).then(|| Track { times: times.into(), values: values.concat(), ..track });
    lost
}

/// A bind matrix that is not finite is harmless on a joint that moves no vertex.
pub fn check_mesh(mesh: &mut Mesh) -> Fallible<()> {
    for slot in (0..mesh.skin.len()).filter(|&slot| !mesh.skin[slot].mesh_to_joint.is_finite()).collect::<Vec<_>>() {
        let mut shares = (0..mesh.weights.len()).flat_map(|vertex| mesh.all_weights(vertex));
        if shares.any(|(own, _)| usize::from(own) == slot) {
            return Err(format!("the bind matrix of its joint {slot} is NaN or infinite"));
        }
        drop(shares);
        mesh.skin[slot].mesh_to_joint = glam::Affine3A::IDENTITY;
    }
    let mut points = mesh.positions.iter().chain(mesh.morphs.iter().flat_map(|morph| &morph.offsets));
    points.all(|point| point.is_finite()).then_some(()).ok_or_else(|| "a vertex is NaN or infinite".into())
}
