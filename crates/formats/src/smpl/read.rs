//! An archive's arrays as one clip, stood on +Y.

use std::sync::Arc;

use glam::{Mat3, Quat, Vec3};
use rigcast_anim::{Axis, Clip, Hints, JointTracks, Scene, Skeleton, Track};

use super::archive::Archive;
use super::array::Array;
use super::skeleton::{BODY_JOINTS, HAND_JOINTS, Model};
use crate::asset::Loaded;
use crate::error::Fallible;
use crate::source::Source;
use crate::{limits, rate};

// What tools call each array. AMASS's name comes first.
const POSES: &[&str] = &["poses", "smpl_poses", "pose", "fullpose", "full_pose", "thetas"];
const ROOT: &[&str] = &["root_orient", "global_orient"];
const BODY: &[&str] = &["pose_body", "body_pose"];
const TRANSLATIONS: &[&str] = &["trans", "transl", "smpl_trans", "translation", "root_trans"];
const RATES: &[&str] = &["mocap_framerate", "mocap_frame_rate", "frame_rate", "framerate", "fps"];
/// Arrays that only AMASS's own files have. Those stand on +Z.
const AMASS_MARKS: [&str; 3] = ["dmpls", "markers_latent", "mocap_time_length"];
/// Frames on which the up axis is judged.
const SAMPLES: usize = 50;

/// By joint, then by frame.
type Rotations = Vec<Vec<Quat>>;

pub fn read(bytes: &[u8], source: &mut Source) -> Fallible<Loaded> {
    let mut archive = Archive::open(bytes)?;
    let rotations = match rotations(&mut archive)? {
        Some(rotations) => rotations,
        // AMASS keeps a subject's shape beside the takes.
        None if archive.has("betas") => Vec::new(),
        None => return Err(format!("it holds no SMPL motion: it has {}, and no `poses`", archive.list())),
    };
    let model = Model::of(rotations.len()).unwrap_or(Model::Smpl);
    let (skeleton, frames) = (model.skeleton(), rotations.first().map_or(0, Vec::len));
    let mut clips = Vec::new();
    if frames > 0 && source.options.clips {
        let fps = frame_rate(&mut archive, source)?;
        let times: Arc<[f64]> = (0..frames).map(|frame| frame as f64 / fps).collect();
        let mut joints = vec![JointTracks::default(); skeleton.len()];
        for (tracks, keys) in joints.iter_mut().zip(rotations) {
            tracks.rotation = Some(Track::linear(times.clone(), keys));
        }
        let places = translations(&mut archive, frames)?.into_iter().map(|place| place + model.pelvis());
        joints[0].translation = Some(Track::linear(times.clone(), places.collect()));
        let mut clip = Clip { name: source.stem(), duration: times[frames - 1], fps, joints, curves: Vec::new() };
        stand_on_y(&skeleton, &mut clip, AMASS_MARKS.iter().any(|mark| archive.has(mark)));
        clips.push(clip);
    }
    let hints = Hints { up: Some(Axis::Y), forward: Some(Axis::Z), unit: Some(1.0), ..Hints::default() };
    Ok(Loaded { scene: Scene { skeleton, clips, hints, ..Scene::default() }, ..Loaded::default() })
}

/// From one array of all the joints, or from one for each part of the body.
fn rotations(archive: &mut Archive) -> Fallible<Option<Rotations>> {
    let mut part = |keys: &[&'static str], counts: &[usize]| {
        archive.array(keys)?.map(|(key, array)| by_joint(key, array, counts)).transpose()
    };
    if let Some(whole) = part(POSES, &[BODY_JOINTS, 24, 52, 55])? {
        return Ok(Some(whole));
    }
    let (Some(mut joints), Some(body)) = (part(ROOT, &[1])?, part(BODY, &[BODY_JOINTS - 1, 23])?) else {
        return Ok(None);
    };
    joints.extend(body);
    // Hands that come as a few weights need the body model, and are left flat.
    let both = part(&["pose_hand"], &[2 * HAND_JOINTS]).ok().flatten();
    let [left, right] = ["left_hand_pose", "right_hand_pose"].map(|key| part(&[key], &[HAND_JOINTS]).ok().flatten());
    if let Some(hands) = both.or_else(|| Some([left?, right?].concat())) {
        joints.truncate(BODY_JOINTS);
        let is_smpl_x = ["pose_jaw", "jaw_pose", "expression"].iter().any(|key| archive.has(key));
        joints.extend(vec![vec![Quat::IDENTITY; joints[0].len()]; if is_smpl_x { 3 } else { 0 }]);
        joints.extend(hands);
    }
    match joints.iter().find(|keys| keys.len() != joints[0].len()) {
        Some(keys) => Err(format!("its arrays differ in length: {} frames and {}", joints[0].len(), keys.len())),
        None => Ok(Some(joints)),
    }
}

/// Each frame holds an axis and angle, or a matrix, for each of one of `counts` joints.
fn by_joint(key: &str, Array { shape, values }: Array, counts: &[usize]) -> Fallible<Rotations> {
    let is_matrices = shape.len() > 2 && shape.ends_with(&[3, 3]);
    let numbers = if is_matrices { 9 } else { 3 };
    let widths = shape.iter().rev().scan(1usize, |width, &size| {
        *width = width.saturating_mul(size);
        Some(*width)
    });
    let Some((axes, width)) = (1..).zip(widths).find(|(_, width)| counts.iter().any(|count| count * numbers == *width))
    else {
        let wanted: Vec<String> = counts.iter().map(|count| (3 * count).to_string()).collect();
        return Err(format!(
            "`{key}` has the shape {shape:?}, where a frame should hold {} numbers",
            wanted.join(" or ")
        ));
    };
    if shape[..shape.len() - axes].iter().filter(|&&size| size > 1).count() > 1 {
        return Err(format!(
            "`{key}` has the shape {shape:?}, which is several people or takes; save each to its own file"
        ));
    }
    limits::check("frames", values.len() / width, limits::FRAMES)?;
    let rotation = |numbers: &[f32]| match is_matrices {
        true => Quat::from_mat3(&Mat3::from_cols_slice(numbers).transpose()).normalize(),
        false if numbers.iter().all(|number| number.is_finite()) => Quat::from_scaled_axis(Vec3::from_slice(numbers)),
        false => Quat::NAN,
    };
    let keys =
        |joint: usize| values.chunks_exact(width).map(|frame| rotation(&frame[joint * numbers..][..numbers])).collect();
    Ok((0..width / numbers).map(keys).collect())
}

fn translations(archive: &mut Archive, frames: usize) -> Fallible<Vec<Vec3>> {
    let Some((key, Array { values, shape })) = archive.array(TRANSLATIONS)? else {
        return Ok(vec![Vec3::ZERO; frames]);
    };
    // AIST++ states its translations in the unit of a scaled body.
    let scale = archive.array(&["smpl_scaling"])?.and_then(|(_, array)| array.values.first().copied());
    let places = values
        .as_chunks::<3>()
        .0
        .iter()
        .map(|&place| Vec3::from(place) / scale.filter(|s| s.is_normal()).unwrap_or(1.0));
    match values.len() {
        count if count == 3 || count == 3 * frames => Ok(places.cycle().take(frames).collect()),
        _ => Err(format!("`{key}` has the shape {shape:?}, where {frames} frames need [{frames}, 3]")),
    }
}

fn frame_rate(archive: &mut Archive, source: &mut Source) -> Fallible<f64> {
    let stated = archive.array(RATES)?.and_then(|(key, array)| Some((key, f64::from(*array.values.first()?))));
    match (source.options.bvh_fps.map(|fps| ("bvh_fps", fps)).or(stated), rate::USUAL) {
        (Some((_, fps @ 1.0..=limits::FPS)), _) => Ok(rate::snapped(fps, 2e-5)),
        (Some((key, fps)), _) => Err(format!("`{key}` is {fps}, which is no usable frame rate")),
        (None, usual) => {
            source.warn(format!(
                "it states no frame rate, so {usual} is taken; add `mocap_framerate` to it, or give the `bvh_fps` \
                 setting or `--bvh-fps`"
            ));
            Ok(usual)
        }
    }
}

/// AMASS stands on +Z, text-to-motion tools on +Y, and capture from video often in the camera's axes, with Y down.
fn stand_on_y(skeleton: &Skeleton, clip: &mut Clip, is_amass: bool) {
    let times = clip.timeline().sample_times();
    let poses =
        times.iter().step_by(times.len() / SAMPLES + 1).map(|&time| skeleton.world(&clip.pose_at(skeleton, time)));
    let poses: Vec<_> = poses.filter(|pose| pose.iter().all(|joint| joint.is_finite())).collect();
    let score = |up: Axis| {
        let rising: f32 = poses.iter().map(|pose| pose[0].transform_vector3(Vec3::Y).dot(up.vector())).sum();
        // Someone who lies or crawls is along another axis, but still on the floor.
        let on_floor = poses.iter().filter(|pose| {
            let heights = pose.iter().map(|joint| Vec3::from(joint.translation).dot(up.vector()));
            heights.fold(f32::MAX, f32::min).abs() < 0.2
        });
        rising + if is_amass && up == Axis::Z { 1.5 * on_floor.count() as f32 } else { 0.0 }
    };
    let up = [Axis::NegY, Axis::Z, Axis::Y].into_iter().max_by(|&a, &b| score(a).total_cmp(&score(b)));
    let turn = match up {
        Some(Axis::Z) => Quat::from_rotation_arc(Vec3::Z, Vec3::Y),
        Some(Axis::NegY) => Quat::from_xyzw(1.0, 0.0, 0.0, 0.0),
        _ => return,
    };
    let pelvis = &mut clip.joints[0];
    pelvis.translation.iter_mut().flat_map(|track| &mut track.values).for_each(|place| *place = turn * *place);
    pelvis.rotation.iter_mut().flat_map(|track| &mut track.values).for_each(|rotation| *rotation = turn * *rotation);
}
