//! Poses to and from other files: a pose file, or a frame of a clip.

use std::path::Path;

use glam::{Quat, Vec3};
use indexmap::IndexSet;
use rigcast_anim::{Clip, JointTracks, Scene, Track, Transform};
use rigcast_autorig::match_joints;
use rigcast_config::{Diagnostic, Diagnostics, Document, slashed};
use rigcast_formats::{Format, Humanoid, ReadOptions, WriteOptions};
use rigcast_math::signal::quantile;
use rigcast_rig::{JointPose, MapSpec, PoseSpec, joint_labels};
use schemars::JsonSchema;
use serde::Deserialize;

use super::StatedPose;
use super::posed::Posed;
use super::table::write_pose;
use crate::compose::DocumentWriter;
use crate::project::{LoadedRig, valid};
use crate::text::{TomlFile, set};
use crate::{Edits, Project};

#[derive(Deserialize, JsonSchema)]
pub(super) struct PoseFile {
    /// Whether the changes are from the automatic pose instead.
    #[serde(default)]
    from_auto: bool,
    /// Changes from the rest pose, by joint.
    pose: PoseSpec,
}

pub(super) fn is_pose_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
}

pub(super) fn from_pose_file(
    loaded: &LoadedRig,
    document: &Document<PoseFile>,
    edits: &mut Edits,
) -> Result<StatedPose, Diagnostics> {
    let (PoseFile { pose: stated, from_auto }, skeleton) = (valid(document)?, loaded.character.skeleton());
    let (found, labels) = (match_joints(&stated.keys().cloned().collect(), skeleton), joint_labels(skeleton));
    let unknown = stated.keys().filter(|name| !found.contains_key(*name)).map(|name| {
        let message = format!("{} has no joint \"{name}\"", loaded.title);
        let problem = if found.is_empty() { Diagnostic::error(message) } else { Diagnostic::warning(message) };
        problem.at(document.locate(&["pose".into(), name.into()], true))
    });
    let unknown: Vec<Diagnostic> = unknown.collect();
    if unknown.iter().any(Diagnostic::is_error) {
        return Err(Diagnostics(unknown));
    }
    edits.diagnostics.extend(unknown);
    let pose = stated.iter().filter_map(|(name, change)| Some((labels[found.get(name)?.0].clone(), *change))).collect();
    Ok(StatedPose { pose, is_from_auto: *from_auto })
}

/// The local transforms of one frame; of the rest pose, in a file with no clip.
fn frame_of(scene: &Scene, clip: Option<&str>, frame: usize) -> Result<Vec<Transform>, Diagnostic> {
    let names = || scene.clips.iter().map(|clip| clip.name.as_str());
    let clip = match (clip, &scene.clips[..]) {
        (None, []) if frame == 0 => return Ok(scene.skeleton.rest_pose()),
        (None, []) => return Err(Diagnostic::error("holds no clip")),
        (None, [only]) => only,
        (None, _) => {
            let help = format!("choose one with `--clip`: {}", names().collect::<Vec<_>>().join(", "));
            return Err(Diagnostic::error("holds several clips").with_help(help));
        }
        (Some(name), clips) => {
            clips.iter().find(|clip| clip.name == name).ok_or_else(|| Diagnostic::unknown("clip", name, names()))?
        }
    };
    let times = clip.timeline().sample_times();
    let past_end =
        || Diagnostic::error(format!("\"{}\" has no frame {frame}: its last is {}", clip.name, times.len() - 1));
    Ok(clip.pose_at(&scene.skeleton, *times.get(frame).ok_or_else(past_end)?))
}

/// The rotations of a frame of motion, with the character put back on its spot, facing forward. A still pose, as
/// [`still`] writes one, is taken whole.
pub(super) fn from_frame(
    project: &Project,
    loaded: &LoadedRig,
    path: &Path,
    clip: Option<&str>,
    frame: usize,
) -> Result<StatedPose, Diagnostic> {
    let (scene, file) =
        (project.read(path, &ReadOptions { meshes: false, ..ReadOptions::default() })?.scene, slashed(path));
    let sampled = frame_of(&scene, clip, frame).map_err(|error| error.in_file(&file))?;
    let character = &loaded.character;
    let labels: IndexSet<String> = joint_labels(character.skeleton()).into_iter().collect();
    let found = match_joints(&labels, &scene.skeleton);
    let twin = |joint: usize| found.get(labels.get_index(joint)?).map(|found| sampled[found.0]);

    let mut locals = character.posed(&PoseSpec::new());
    let limbs = loaded.spec.chains.iter().filter(|(_, chain)| chain.goal).map(|(name, _)| loaded.chain(name));
    let is_alike = |joint: usize| {
        let lies_alike = |twin: Transform| {
            twin.translation.normalize_or_zero().dot(locals[joint].translation.normalize_or_zero()) > 0.8
        };
        loaded.spec.follows.contains_key(&labels[joint]) || twin(joint).is_some_and(lies_alike)
    };
    if twin(character.pelvis()).is_none() || !limbs.flat_map(|limb| limb.into_iter().skip(1)).all(is_alike) {
        let message = format!("its joints have other names or axes than those of {}", loaded.title);
        return Err(Diagnostic::error(message)
            .in_file(file)
            .with_help("retarget it first, or use `rigcast pose match`"));
    }
    for (joint, local) in locals.iter_mut().enumerate() {
        local.rotation = twin(joint).map_or(local.rotation, |twin| twin.rotation);
    }
    if let [Clip { name, duration: 0.0, .. }] = &scene.clips[..] {
        let rests = || found.iter().filter_map(|(label, found)| Some((labels.get_index_of(label)?, found.0)));
        let lengths = rests()
            .map(|(own, twin)| [locals[own], scene.skeleton.joints()[twin].rest].map(|rest| rest.translation.length()));
        let unit =
            quantile(lengths.map(|[own, twin]| own / twin).filter(|ratio| ratio.is_normal()), 0.5).unwrap_or(1.0);
        for (own, twin) in rests() {
            locals[own].translation = sampled[twin].translation * unit;
        }
        let (pose, is_from_auto) = (character.pose_from(&locals), name.rsplit('|').next() == Some(MapSpec::AUTO));
        return Ok(StatedPose {
            pose: if is_from_auto { character.changes_from_auto(&pose) } else { pose },
            is_from_auto,
        });
    }
    let turns = character.pose_from(&locals).into_iter().map(|(joint, change)| (joint, JointPose::Turn(change.turn())));
    let mut posed = Posed::new(loaded, turns.collect());
    let (pelvis, turn) = (character.pelvis(), posed.turn(character.pelvis()));
    let is_body = |posed: &Posed<'_>, joint: usize| posed.ancestors_and_self(joint).any(|above| above == pelvis);
    for joint in (0..labels.len()).filter(|&joint| !is_body(&posed, joint)).collect::<Vec<_>>() {
        posed.pose.shift_remove(&labels[joint]);
    }
    posed.pose.retain(|_, change| change.turn() != [0.0; 3]);
    posed.set(pelvis, None);
    let left = turn * Vec3::X;
    posed.set_turn(pelvis, Quat::from_rotation_y(libm::atan2f(left.z, left.x)) * turn);
    posed.snap_to_ground(None);
    Ok(StatedPose { pose: posed.pose, is_from_auto: false })
}

pub(super) fn pose_file(
    rig: &str,
    name: &str,
    pose: &PoseSpec,
    is_from_auto: bool,
    path: &Path,
) -> Result<Vec<u8>, Diagnostic> {
    let head =
        DocumentWriter::new(&format!("The pose \"{name}\" of {rig}: degrees about each joint's X, Y and Z at rest."))
            .finish();
    let mut toml = TomlFile::parse(path.to_owned(), &slashed(path), &head)?;
    if is_from_auto {
        set(toml.document.as_table_mut(), "from_auto", true);
    }
    write_pose(toml.document.as_table_mut(), "pose", pose);
    Ok(toml.text()?.into_bytes())
}

/// The character with one clip, of one frame.
pub(super) fn still(loaded: &LoadedRig, name: &str, pose: &PoseSpec, path: &Path) -> Result<Vec<u8>, Diagnostic> {
    let failed = |why: String| Diagnostic::error(why).in_file(slashed(path));
    let format = Format::from_path(path).ok_or_else(|| {
        let endings = Format::ALL.map(Format::extension).join(", ");
        failed("cannot tell the format from its ending".into()).with_help(format!("use toml, {endings}"))
    })?;
    let character = &loaded.character;
    let tracks = |(local, joint): (Transform, &rigcast_anim::Joint)| JointTracks {
        translation: (!local.translation.abs_diff_eq(joint.rest.translation, 1e-5))
            .then(|| Track::constant(local.translation)),
        rotation: (joint.kind == rigcast_anim::JointKind::Bone).then(|| Track::constant(local.rotation)),
        scale: None,
    };
    let joints = character.posed(pose).into_iter().zip(character.skeleton().joints()).map(tracks).collect();
    let clip = Clip { name: name.to_owned(), duration: 0.0, fps: 30.0, joints, curves: Vec::new() };
    let humanoid =
        Humanoid { roles: character.roles(), t_pose: character.posed(&character.t_pose()), floor: character.floor() };
    let options = WriteOptions {
        mesh: true,
        space: loaded.spec.space().into(),
        humanoid: Some(humanoid),
        ..WriteOptions::default()
    };
    let written = rigcast_formats::write(format, &loaded.asset, &[clip], &options);
    Ok(written.map_err(|error| failed(error.to_string()))?.bytes)
}
