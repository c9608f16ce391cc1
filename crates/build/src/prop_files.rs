//! Brings into a source's scene the props that have files of their own.

use glam::{Quat, Vec3};
use rigcast_anim::{JointKind, Scene, Transform};

/// Recorders that are stopped by hand differ by up to this many seconds.
const MAX_OVERRUN: f64 = 0.5;

/// Adds one take of a prop's file to one of the source's, under a name. The error is its cause.
pub(crate) fn add_prop(
    source: &mut Scene,
    take: usize,
    name: &str,
    prop: &Scene,
    prop_take: usize,
) -> Result<(), String> {
    let (clip, seconds) = (&prop.clips[prop_take], source.clips[take].duration);
    let moving = clip.joints.iter().position(|tracks| !tracks.is_empty()).ok_or("nothing in this file moves")?;
    if (clip.duration - seconds).abs() > MAX_OVERRUN {
        return Err(format!(
            "this prop plays for {:.2} s, and the clip for {seconds:.2} s; they must be of one take",
            clip.duration
        ));
    } else if source.skeleton.find(name).is_some() {
        return Err(format!("the source has a node \"{name}\" already; give this prop another name, with `node`"));
    }
    // A file that states no axes or unit has those of the take's other file.
    let ups = prop.hints.up.zip(source.hints.up);
    let rotation = ups.map_or(Quat::IDENTITY, |(own, up)| Quat::from_rotation_arc(own.vector(), up.vector()));
    let scale = Vec3::splat(prop.hints.unit.zip(source.hints.unit).map_or(1.0, |(own, unit)| own / unit));
    let world = source.add_node(&format!("{name}_world"), None, Transform { rotation, scale, ..Transform::IDENTITY });
    let first = source.append(prop, world);
    (first..source.skeleton.len()).for_each(|joint| source.skeleton.set_kind(joint, JointKind::Other));
    source.skeleton.rename(first + moving, name.to_owned());
    source.clips[take].joints[first..].clone_from_slice(&clip.joints);
    Ok(())
}
