//! Each `SkelAnimation` as a clip.

use std::sync::Arc;

use glam::Vec3;
use openusd::sdf::Value;
use openusd::usd::{Prim, Stage};
use rigcast_anim::{Clip, Curve, CurveTarget, JointTracks, Keyable, Skeleton, Track, Transform};

use super::read::{Prims, Rig};
use super::spline::Spline;
use super::values::{self, explain, get, words};
use super::{CURVE, EXPRESSION};
use crate::baker::{Baker, frames_to_bake};
use crate::error::Fallible;
use crate::source::Source;
use crate::{limits, rate};

/// A prim whose transform is animated.
struct Moving<'a> {
    prim: &'a Prim,
    node: usize,
    ops: Vec<(String, bool)>,
    codes: Vec<f64>,
}

pub fn clips(stage: &Stage, prims: &Prims, skeleton: &Skeleton, source: &mut Source) -> Fallible<Vec<Clip>> {
    limits::check("clips times nodes", prims.animations.len() * skeleton.len(), limits::CLIP_JOINTS)?;
    let mut moving = Vec::new();
    for (prim, node) in &prims.nodes {
        let ops = values::transform_ops(prim)?;
        let codes: Vec<f64> = ops
            .iter()
            .flat_map(|(op, _)| prim.attribute(op.as_str()).time_sample_times().unwrap_or_default())
            .chain(
                ops.iter()
                    .filter_map(|(op, _)| Spline::of(prim, op))
                    .flat_map(|spline| spline.times().collect::<Vec<_>>()),
            )
            .collect();
        moving.extend((codes.len() > 1).then_some(Moving { prim, node: *node, ops, codes }));
    }
    let mut clips = Vec::new();
    for animation in &prims.animations {
        let paths = words(get(animation, "joints")?);
        let plays_it = |rig: &Rig| {
            values::bound(&rig.prim, "skel:animationSource").is_some_and(|own| own.path() == animation.path())
        };
        let fit = |rig: &&Rig| (plays_it(rig), paths.iter().filter(|path| rig.by_path.contains_key(*path)).count());
        let Some(rig) = prims.rigs.iter().rev().max_by_key(fit) else { continue };
        let about = |cause: &str| format!("<{}>: {cause}", animation.path().as_str());
        if fit(&rig).1 == 0 && !paths.is_empty() {
            source.warn(about("none of its joints is in a skeleton of this stage, so it is skipped"));
            continue;
        }
        let joints: Vec<Option<usize>> = paths.iter().map(|path| rig.by_path.get(path).copied()).collect();
        let moving = if plays_it(rig) { &moving[..] } else { &[] };
        let range = stated_range(stage).filter(|_| plays_it(rig) || prims.animations.len() == 1);
        match clip(stage, Some(animation), range, &joints, moving, skeleton).map_err(|cause| about(&cause))? {
            Some(clip) => clips.push(Clip { name: values::name_of(animation), ..clip }),
            None => source.warn(about("it has no keys, and is skipped")),
        }
    }
    if clips.is_empty() {
        clips.extend(
            clip(stage, None, stated_range(stage), &[], &moving, skeleton)?
                .map(|clip| Clip { name: source.stem(), ..clip }),
        );
    }
    Ok(clips)
}

/// The stage's first and last time code. Exporters write no sample while a value holds, so a clip may end on a hold.
fn stated_range(stage: &Stage) -> Option<[f64; 2]> {
    let code =
        |name: &str| values::numbers(stage.stage_metadata(name).ok()?.as_ref()).pop().filter(|code| code.is_finite());
    Some([code("startTimeCode")?, code("endTimeCode")?]).filter(|[start, end]| start < end)
}

/// An attribute's samples by time code, or its default as a lone sample with no time.
#[derive(Default)]
struct Samples {
    name: String,
    codes: Vec<f64>,
    values: Vec<Value>,
}

impl Samples {
    fn read(prim: Option<&Prim>, name: &str) -> Fallible<Self> {
        let Some(prim) = prim else { return Ok(Self::default()) };
        let attribute = prim.attribute(name);
        let mut samples = attribute.time_samples().map_err(explain)?.unwrap_or_default();
        if samples.is_empty() {
            // Value clips give times, but no table.
            for code in attribute.time_sample_times().map_err(explain)? {
                samples.extend(values::at(prim, name, code)?.map(|value| (code, value)));
            }
        }
        if samples.iter().any(|(code, _)| !code.is_finite()) {
            return Err(format!("a time code of {name} is NaN or infinite"));
        }
        samples.retain(|(_, value)| !matches!(value, Value::None | Value::ValueBlock));
        samples.sort_by(|a, b| a.0.total_cmp(&b.0));
        samples.dedup_by_key(|(code, _)| *code);
        let (codes, mut values): (Vec<f64>, Vec<Value>) = samples.into_iter().unzip();
        values.extend(get(prim, name)?.filter(|_| codes.is_empty()));
        Ok(Self { name: name.into(), codes, values })
    }

    /// One track for each of the `count` elements of a sample.
    fn tracks<T: Keyable, const N: usize>(
        self,
        count: usize,
        seconds: impl Fn(f64) -> f64,
        make: fn([f32; N]) -> T,
    ) -> Fallible<Vec<Track<T>>> {
        let times: Arc<[f64]> = if self.codes.is_empty() {
            Arc::from([0.0])
        } else {
            self.codes.iter().map(|&code| seconds(code)).collect()
        };
        let mut lanes: Vec<Vec<T>> = vec![Vec::new(); count];
        for (number, value) in self.values.into_iter().enumerate() {
            let (row, name) = (values::grouped::<N>(Some(&value)), &self.name);
            if row.is_empty() && times.len() == 1 {
                break;
            } else if row.len() != count {
                return Err(format!("sample {number} of {name} has {} values where {count} are needed", row.len()));
            }
            lanes.iter_mut().zip(row).for_each(|(lane, element)| lane.push(make(element)));
        }
        Ok(lanes.into_iter().filter(|lane| !lane.is_empty()).map(|lane| Track::linear(times.clone(), lane)).collect())
    }
}

fn clip(
    stage: &Stage,
    animation: Option<&Prim>,
    range: Option<[f64; 2]>,
    joints: &[Option<usize>],
    moving: &[Moving],
    skeleton: &Skeleton,
) -> Fallible<Option<Clip>> {
    let [translations, rotations, scales, weights] =
        ["translations", "rotations", "scales", "blendShapeWeights"].map(|name| Samples::read(animation, name));
    let (translations, rotations, scales, weights) = (translations?, rotations?, scales?, weights?);
    let custom = animation.map_or(Ok(Vec::new()), custom_curves)?;
    let all =
        [&translations, &rotations, &scales, &weights].into_iter().chain(custom.iter().map(|(.., samples)| samples));
    if moving.is_empty() && all.clone().all(|samples| samples.values.is_empty()) {
        return Ok(None);
    }
    let lists: Vec<&[f64]> =
        all.map(|samples| &samples.codes[..]).chain(moving.iter().map(|prim| &prim.codes[..])).collect();
    let codes = || lists.iter().copied().flatten().copied();
    let (first, last) = codes().reduce(f64::min).zip(codes().reduce(f64::max)).unwrap_or_default();
    let range = range.filter(|&[start, end]| first < last && start <= last && first <= end);
    let (first, last) = range.map_or((first, last), |[start, end]| (first.min(start), last.max(end)));
    let (per_second, stated) = (stage.time_codes_per_second(), stage.frames_per_second());
    if !(1e-3..1e12).contains(&per_second) {
        return Err(format!("timeCodesPerSecond is {per_second}, which is no usable rate"));
    }
    let seconds = |code: f64| (code - first) / per_second;
    let densest = lists
        .iter()
        .max_by_key(|codes| codes.len())
        .into_iter()
        .flat_map(|codes| codes.iter().map(|&code| seconds(code)));
    let has_rate = stage.stage_metadata("framesPerSecond").is_ok_and(|rate| rate.is_some());
    let stated = Some(if has_rate { stated } else { per_second }).filter(|fps| (1.0..=limits::FPS).contains(fps));
    // A spline's knots are few, and say nothing of the rate.
    let is_sampled = moving.iter().all(|moved| moved.ops.iter().all(|(op, _)| Spline::of(moved.prim, op).is_none()));
    let fps = rate::of_baked(&densest.collect::<Vec<_>>()).filter(|_| is_sampled).or(stated).unwrap_or(rate::USUAL);
    limits::frames(seconds(last), fps)?;
    let mut clip = Clip {
        name: String::new(),
        duration: seconds(last),
        fps,
        joints: vec![JointTracks::default(); skeleton.len()],
        curves: Vec::new(),
    };

    if !moving.is_empty() {
        let (times, _) = frames_to_bake(clip.timeline(), codes().map(seconds));
        limits::check("frames times nodes", times.len().saturating_mul(skeleton.len()), limits::JOINT_FRAMES)?;
        let (mut baker, mut pose) = (Baker::new(skeleton), skeleton.rest_pose());
        for time in &times {
            for Moving { prim, node, ops, .. } in moving {
                pose[*node] = Transform::from_affine(values::local_matrix(prim, ops, Some(first + time * per_second))?);
            }
            baker.push(&pose);
        }
        clip.joints = baker.finish(&times.into());
    }
    for (joint, track) in matched(joints, translations.tracks(joints.len(), seconds, Vec3::from_array)?) {
        clip.joints[joint].translation = Some(track);
    }
    for (joint, track) in matched(joints, rotations.tracks(joints.len(), seconds, values::rotation)?) {
        clip.joints[joint].rotation = Some(track);
    }
    for (joint, track) in matched(joints, scales.tracks(joints.len(), seconds, Vec3::from_array)?) {
        // Scales are stored in half precision, and are there whether they change or not.
        let rest = skeleton.joints()[joint].rest.scale;
        let changes = track.values.iter().any(|scale| scale.distance(rest) > 1e-3 * rest.length());
        clip.joints[joint].scale = changes.then_some(track);
    }
    let shapes = animation.map_or(Ok(None), |prim| get(prim, "blendShapes")).map(words)?;
    let weights = weights.tracks(shapes.len(), seconds, |[weight]| weight)?;
    clip.curves.extend(shapes.into_iter().zip(weights).map(|(name, track)| Curve {
        name,
        target: CurveTarget::Morph,
        track,
    }));
    for (name, target, samples) in custom {
        clip.curves.extend(samples.tracks(1, seconds, |[value]| value)?.pop().map(|track| Curve {
            name,
            target,
            track,
        }));
    }
    Ok(Some(clip))
}

/// The tracks whose joints the skeleton has.
fn matched<T>(joints: &[Option<usize>], tracks: Vec<T>) -> impl Iterator<Item = (usize, T)> {
    joints.iter().zip(tracks).filter_map(|(joint, track)| Some(((*joint)?, track)))
}

/// The animation's own numbers that change over time.
fn custom_curves(animation: &Prim) -> Fallible<Vec<(String, CurveTarget, Samples)>> {
    let mut curves = Vec::new();
    for name in animation.property_names().map_err(explain)? {
        let (name, attribute) = (name.as_str(), animation.attribute(name.clone()));
        let is_number =
            attribute.type_name().ok().flatten().is_some_and(|kind| ["float", "double"].contains(&kind.as_str()));
        if is_number && attribute.num_time_samples().is_ok_and(|count| count > 0) {
            let label = words(attribute.get_metadata::<Value>("displayName").ok().flatten()).pop();
            let target = if name.starts_with(EXPRESSION) { CurveTarget::Expression } else { CurveTarget::Custom };
            let own = name.trim_start_matches(CURVE).trim_start_matches(EXPRESSION);
            curves.push((label.unwrap_or_else(|| own.into()), target, Samples::read(Some(animation), name)?));
        }
    }
    Ok(curves)
}
