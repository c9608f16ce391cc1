//! A scene for a viewer.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rigcast_anim::{Clip, CurveTarget, Space, Transform};
use rigcast_build::scene::{self, AnimatedCharacter, BuiltInMotion, Guest, SceneOptions};
use rigcast_build::{Engine, Job, Plan, Solve};
use rigcast_config::{Diagnostic, Diagnostics, Overlay};
use rigcast_proto::v1::preview_scene_request::Motion;
use rigcast_proto::v1::*;
use rigcast_retarget::analysis::ContactSpan;
use rigcast_retarget::debug::{DebugGeometry, DebugShape, LimbHold};
use tonic::Status;

use super::characters::{self, Meshes};
use super::exports::Successors;
use super::{Service, directing, non_empty, outputs, workspace_file};
use crate::wire::{frame_range, many_diagnostics, truncated};

/// A translation, rotation or scale that varies by less than this share of its size is sent as a constant.
const STILL: f32 = 1e-6;

/// Raises its flag when the call is dropped, so that no scene is solved for a client that has moved on.
#[derive(Default)]
pub struct CancelOnDrop(pub Arc<AtomicBool>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

pub fn preview(
    engine: &Engine,
    saved: &Plan,
    Service { meshes, bodies, .. }: &Service,
    request: PreviewSceneRequest,
    cancel: Arc<AtomicBool>,
) -> Result<Scene, Status> {
    let unsaved: Overlay = request.unsaved.into_iter().collect();
    super::documents::check_unsaved(&saved.workspace, &unsaved)?;
    let plan = engine.plan_with(&unsaved);
    let options = SceneOptions {
        stack: non_empty(&request.stack).map(str::to_owned),
        lod: request.lod,
        profiles: request.profile.map(|name| non_empty(&name).map(str::to_owned).into_iter().collect()),
        ignore_root_lock: request.ignore_root_lock,
        debug_shapes: request.debug_shapes,
        source_mesh: workspace_file(&plan, &request.source_mesh)?,
        target_mesh: workspace_file(&plan, &request.target_mesh)?,
        cancel,
    };
    let not_found = |error: Diagnostic| Status::not_found(truncated(&error.to_string()));
    let (mut scene, mut files) = (Scene::default(), unsaved.into_keys().collect::<Vec<_>>());
    let solved = match request.motion.ok_or_else(|| Status::invalid_argument("name a `job` or a `built_in` motion"))? {
        Motion::BuiltIn(motion) => {
            let built_in = BuiltInMotion::named(&motion.name).map_err(not_found)?;
            files.push(plan.workspace.rig(&motion.target).map_err(not_found)?.file.clone());
            scene.clip = motion.name;
            engine.built_in_scene(&plan, built_in, &motion.target, &options)
        }
        Motion::Job(motion) => solve_of(&plan, saved, &motion)?.and_then(|(solve, name)| {
            (scene.clip, scene.map) = (name, solve.map_document().map(|map| map.name.clone()).unwrap_or_default());
            files.extend([&solve.source_rig().file, &solve.target_rig().file, &solve.rule().file].map(String::clone));
            files.extend(solve.map_document().map(|map| map.file.clone()));
            engine
                .scene(&plan, solve, &options)
                .inspect(|solved| scene.directing = Some(directing::describe(solve, solved)))
        }),
    };
    let is_involved = |found: &&Diagnostic| files.iter().any(|file| found.file() == Some(file));
    let mut log: Vec<Diagnostic> = plan.diagnostics.iter().filter(is_involved).cloned().collect();
    match solved {
        Ok(solved) => {
            log.extend(solved.diagnostics.iter().cloned());
            scene.body = bodies.keep(&solved);
            fill(&mut scene, solved, meshes)?;
        }
        Err(errors) => {
            log.extend(errors.0);
            scene = Scene { failed: true, ..Scene::default() };
        }
    }
    Diagnostic::tidy(&mut log);
    Ok(Scene { diagnostics: many_diagnostics(&log), ..scene })
}

/// A job's solve and its name in the output; or else why it has none just now.
pub fn solve_of<'a>(
    plan: &'a Plan,
    saved: &'a Plan,
    JobMotion { output, clip }: &JobMotion,
) -> Result<Result<(&'a Solve, String), Diagnostics>, Status> {
    let Some(job) = plan.job(output).or_else(|| Successors::new(saved, plan).of(output)) else {
        outputs::job(saved, output)?;
        return Ok(Err(Diagnostic::error("with the unsaved text, no job makes this output").into()));
    };
    let place = |job: &Job| job.solves.iter().position(|solve| clip.is_empty() || solve.clip == *clip);
    // The unsaved text may only have given the clip another name.
    let renamed = || {
        let old = saved.job(output)?;
        place(old).filter(|&index| job.solves.get(index).is_some_and(|new| new.motion() == old.solves[index].motion()))
    };
    match place(job).or_else(renamed) {
        Some(index) => Ok(Ok((&job.solves[index], job.clip_names().swap_remove(index)))),
        None if !job.errors.is_empty() => Ok(Err(Diagnostics(job.errors.clone()))),
        None if clip.is_empty() => {
            Ok(Err(Diagnostic::error("this output is the character alone, with no clip").into()))
        }
        None => Err(Status::not_found(truncated(&format!("{output} holds no clip \"{clip}\"")))),
    }
}

fn fill(scene: &mut Scene, solved: scene::Scene, meshes: &Meshes) -> Result<(), Status> {
    let times = solved.timeline.key_times();
    let stretch = |frames: &Range<usize>| Some(frame_range([frames.start, frames.end.saturating_sub(1)]));
    let contact = |span: &ContactSpan| Contact {
        chain: span.chain.clone(),
        point: variant_name(&span.point),
        frames: stretch(&span.frames),
    };
    let hold = |LimbHold { op, chain, frames }| Hold { op, chain, frames: stretch(&frames) };
    (scene.frames, scene.fps) = (times.len() as u32, solved.timeline.fps);
    scene.source = Some(animated(solved.source, &times, meshes)?);
    scene.target = Some(animated(solved.target, &times, meshes)?);
    scene.guests = solved.guests.iter().map(|own| guest(own, &times, meshes)).collect::<Result<_, _>>()?;
    scene.ground = floats(solved.ground.iter().flatten().flat_map(|corner| corner.to_array()));
    scene.contacts = solved.analysis.contacts().iter().map(contact).collect();
    scene.holds = solved.holds.into_iter().map(hold).collect();
    scene.ops = solved.op_costs.into_iter().map(|(op, took)| OpCost { op, seconds: took.as_secs_f64() }).collect();
    scene.debug_shapes = debug_shapes(&solved.debug_shapes);
    (scene.stack, scene.lod, scene.profiles) = (solved.stack, solved.lod, solved.profiles);
    Ok(())
}

/// A variant's name, as documents spell it.
pub fn variant_name(variant: &impl serde::Serialize) -> String {
    serde_json::to_value(variant).ok().and_then(|name| name.as_str().map(str::to_owned)).unwrap_or_default()
}

pub fn floats(values: impl IntoIterator<Item = f32>) -> Vec<u8> {
    values.into_iter().flat_map(f32::to_le_bytes).collect()
}

fn tracks(clip: &Clip, rests: Vec<Transform>, times: &[f64]) -> Vec<JointTrack> {
    let mut tracks = Vec::new();
    for (joint, (keys, rest)) in clip.joints.iter().zip(rests).enumerate().filter(|(_, (keys, _))| !keys.is_empty()) {
        let frames: Vec<Transform> = times.iter().map(|&time| keys.sample(rest, time)).collect();
        let track = JointTrack {
            joint: joint as u32,
            translations: packed(&frames, &rest, |local| local.translation.to_array()),
            rotations: packed(&frames, &rest, |local| local.rotation.to_array()),
            scales: packed(&frames, &rest, |local| local.scale.to_array()),
        };
        tracks.extend((track != JointTrack { joint: track.joint, ..JointTrack::default() }).then_some(track));
    }
    tracks
}

fn guest(
    Guest { asset, character, to_model, clip }: &Guest,
    times: &[f64],
    meshes: &Meshes,
) -> Result<Character, Status> {
    let skeleton = character.as_ref().map_or(&asset.scene.skeleton, |character| character.skeleton());
    Ok(Character {
        tracks: tracks(clip, characters::rest_of(skeleton, character.as_deref()), times),
        to_model: glam::Mat4::from(*to_model).to_cols_array().to_vec(),
        ..meshes.character(asset, character.as_deref(), Space::MODEL)?
    })
}

fn animated(animated: AnimatedCharacter, times: &[f64], meshes: &Meshes) -> Result<Character, Status> {
    let AnimatedCharacter { subject, clip, retarget_pose, pose_name } = animated;
    let tracks = tracks(&clip, characters::rest_of(subject.character.skeleton(), Some(&subject.character)), times);
    let morphs = clip.curves.iter().filter(|curve| curve.target == CurveTarget::Morph);
    let morphs =
        morphs.map(|curve| MorphTrack { name: curve.name.clone(), weights: floats(curve.track.sample_rising(times)) });
    Ok(Character {
        rig: subject.rig,
        asset: subject.file,
        pose: Some(characters::pose(&retarget_pose)),
        pose_name,
        tracks,
        morphs: morphs.collect(),
        ..meshes.character(&subject.asset, Some(&subject.character), subject.character.spec().space())?
    })
}

/// No value for a part that stays at rest, and one for a part that stands still.
fn packed<const N: usize>(frames: &[Transform], rest: &Transform, part: fn(&Transform) -> [f32; N]) -> Vec<u8> {
    let stays_at = |value: [f32; N]| {
        let slack = STILL * value.iter().fold(1.0, |most: f32, number| most.max(number.abs()));
        frames.iter().all(|frame| part(frame).iter().zip(value).all(|(a, b)| (a - b).abs() <= slack))
    };
    match frames.first().map(part) {
        _ if stays_at(part(rest)) => Vec::new(),
        Some(first) if stays_at(first) => floats(first),
        _ => floats(frames.iter().flat_map(part)),
    }
}

fn debug_shapes(shapes: &[DebugShape]) -> Vec<DebugShapes> {
    let mut groups: Vec<DebugShapes> = Vec::new();
    let mut places = BTreeMap::new();
    // Two ops may share a name, and frames must rise within a group.
    let mut shapes: Vec<(usize, &DebugShape)> = shapes.iter().map(|shape| (shape.frame, shape)).collect();
    shapes.sort_by_key(|(frame, _)| *frame);
    for (frame, shape) in shapes {
        let (geometry, values) = match shape.geometry {
            DebugGeometry::Point(at) => (Geometry::Point, at.to_array().to_vec()),
            DebugGeometry::Line(from, to) => (Geometry::Line, [from.to_array(), to.to_array()].concat()),
            DebugGeometry::Ellipsoid { center, axes, radii } => {
                (Geometry::Ellipsoid, [&center.to_array()[..], &axes.to_array(), &radii.to_array()].concat())
            }
        };
        let place = *places.entry((&shape.op, shape.kind as u8, geometry)).or_insert_with(|| {
            let (op, kind) = (shape.op.clone(), variant_name(&shape.kind));
            groups.push(DebugShapes { op, kind, geometry: geometry.into(), values: Vec::new() });
            groups.len() - 1
        });
        groups[place].values.extend(floats([frame as f32].into_iter().chain(values)));
    }
    groups
}
