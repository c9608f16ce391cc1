//! The `MOTION` section, and the scene that it makes with the hierarchy.

use std::sync::Arc;

use glam::{Quat, Vec3, Vec4};
use rigcast_anim::{Clip, JointTracks, Scene, Skeleton, Track, Transform, sin_cos};

use super::hierarchy::{self, Channel, Hierarchy};
use super::text::Text;
use crate::asset::Loaded;
use crate::characters::Skin;
use crate::error::{Fallible, listed};
use crate::source::Source;
use crate::{BvhPositions, limits, rate, sniff};

pub fn read(bytes: &[u8], source: &mut Source) -> Fallible<Loaded> {
    let mut text = Text::new(sniff::without_bom(bytes));
    let Hierarchy { mut skeleton, channels } = hierarchy::parse(&mut text)?;
    let mut clips = Vec::new();
    if text.advance() {
        // The rows are read even for a target, since they may hold its bone lengths.
        clips.extend(motion(&mut text, &skeleton, &channels, source)?);
    } else {
        source.warn("the file ends after its hierarchy, with no motion; it may be truncated".into());
    }
    if let Some(clip) = clips.first_mut() {
        reconcile_offsets(&mut skeleton, clip, source);
    }
    clips.retain(|_| source.options.clips);
    // Each ROOT is a character of its own, however few joints it has.
    let roots = (0..skeleton.len()).filter(|&joint| skeleton.parent(joint).is_none());
    let skins = roots.map(|root| Skin { joints: vec![root], meshes: Vec::new() }).collect();
    Ok(Loaded { scene: Scene { skeleton, clips, ..Scene::default() }, skins, ..Loaded::default() })
}

/// The keys of one `CHANNELS` line, as they are gathered.
struct Keys<'a> {
    joint: usize,
    channels: &'a [Channel],
    offset: Vec3,
    positions: Option<Vec<Vec3>>,
    rotations: Option<Vec<Quat>>,
    scales: Option<Vec<Vec3>>,
}

impl<'a> Keys<'a> {
    fn new(joint: usize, channels: &'a [Channel], offset: Vec3, frames: usize) -> Self {
        let has = |kind: fn(usize) -> Channel| (0..3).any(|axis| channels.contains(&kind(axis)));
        Self {
            joint,
            channels,
            offset,
            positions: has(Channel::Position).then(|| Vec::with_capacity(frames)),
            rotations: has(Channel::Rotation).then(|| Vec::with_capacity(frames)),
            scales: has(Channel::Scale).then(|| Vec::with_capacity(frames)),
        }
    }

    /// `halves` holds the sine and cosine of half of each value, in degrees.
    fn push(&mut self, values: &[f32], halves: &[(f32, f32)], positions: BvhPositions) {
        let base = if positions == BvhPositions::Add { self.offset } else { Vec3::ZERO };
        let (mut translation, mut rotation, mut scale) = (self.offset, Quat::IDENTITY, Vec3::ONE);
        for ((&channel, &value), &(sin, cos)) in self.channels.iter().zip(values).zip(halves) {
            match channel {
                Channel::Position(axis) => translation[axis] = base[axis] + value,
                Channel::Rotation(axis) => rotation *= Quat::from_vec4(Vec4::AXES[axis] * sin + Vec4::W * cos),
                Channel::Scale(axis) => scale[axis] = value,
            }
        }
        self.positions.iter_mut().for_each(|keys| keys.push(translation));
        self.rotations.iter_mut().for_each(|keys| keys.push(rotation));
        self.scales.iter_mut().for_each(|keys| keys.push(scale));
    }
}

fn motion(
    text: &mut Text,
    skeleton: &Skeleton,
    channels: &[(usize, Vec<Channel>)],
    source: &mut Source,
) -> Fallible<Option<Clip>> {
    text.expect("Frames")?;
    text.accept(":");
    let stated = text.number()?;
    let header = *text;
    if stated < 0.0 || stated.fract() != 0.0 {
        return Err(text.fault(format!("`Frames: {stated}` is not a count")));
    }
    let stated = stated as usize;
    limits::check("frames", stated, limits::FRAMES).map_err(|cause| text.fault(cause))?;
    let fps = frame_rate(text, stated, source)?;

    let width: usize = channels.iter().map(|(_, list)| list.len()).sum();
    let room = stated.min(text.rest.len() / (2 * width).max(1) + 1);
    let mut all: Vec<Keys> = (channels.iter().filter(|(_, list)| !list.is_empty()))
        .map(|(joint, list)| Keys::new(*joint, list, skeleton.joints()[*joint].rest.translation, room))
        .collect();
    let (mut row, mut halves, mut rows) = (vec![0.0; width], vec![(0.0, 1.0); width], 0);
    while text.advance() {
        rows += 1;
        limits::check("frames", rows, limits::FRAMES).map_err(|cause| text.fault(cause))?;
        read_row(text, &mut row, rows, stated)?;
        halves.iter_mut().zip(&row).for_each(|(half, degrees)| *half = sin_cos(0.5 * degrees.to_radians()));
        let mut column = 0;
        for keys in &mut all {
            keys.push(&row[column..], &halves[column..], source.options.bvh_positions);
            column += keys.channels.len();
        }
    }
    if rows != stated && width > 0 {
        let counts = header.fault(format!("`Frames:` says {stated}, but {rows} rows follow"));
        // Exporters miscount by one; a larger shortfall is lost data.
        if rows + 1 < stated {
            return Err(format!("{counts}; the file is truncated, so export or copy it again, or fix the count"));
        }
        source.warn(format!("{counts}; those rows are used"));
    }
    if rows == 0 {
        return Ok(None);
    }
    let times: Arc<[f64]> = (0..rows).map(|frame| frame as f64 / fps).collect();
    let mut joints = vec![JointTracks::default(); skeleton.len()];
    for keys in all {
        let tracks = &mut joints[keys.joint];
        tracks.translation =
            keys.positions.map(|keys| Track::linear(times.clone(), keys)).or(tracks.translation.take());
        tracks.rotation = keys.rotations.map(|keys| Track::linear(times.clone(), keys)).or(tracks.rotation.take());
        tracks.scale = keys.scales.map(|keys| Track::linear(times.clone(), keys)).or(tracks.scale.take());
    }
    Ok(Some(Clip { name: source.stem(), duration: times[rows - 1], fps, joints, curves: Vec::new() }))
}

fn frame_rate(text: &mut Text, frames: usize, source: &Source) -> Fallible<f64> {
    if !text.accept("FrameTime") {
        text.expect("Frame").and_then(|()| text.expect("Time"))?;
    }
    text.accept(":");
    let digits = { *text }.word().iter().skip_while(|&&byte| byte != b'.').skip(1);
    let decimals = if digits.clone().all(u8::is_ascii_digit) { digits.count().min(12) as i32 } else { 6 };
    let seconds = text.number()?;
    let fps = source.options.bvh_fps.unwrap_or_else(|| rate::from_frame_time(seconds, decimals));
    // No motion is captured at less than a frame a second.
    let is_absurd = seconds > 1.0 && frames > 1 && source.options.clips && source.options.bvh_fps.is_none();
    match fps {
        _ if is_absurd => Err(text.fault(format!(
            "`Frame Time: {seconds}` would make each frame last {seconds} seconds; it is most likely in milliseconds \
             ({:.0} fps), or is the frame rate itself, so correct it or give the rate with the `bvh_fps` setting or \
             `--bvh-fps`",
            1000.0 / seconds
        ))),
        0.001..=limits::FPS => Ok(fps),
        _ if frames <= 1 => Ok(30.0),
        _ if source.options.bvh_fps.is_some() => Err(format!("{fps} is no usable frame rate")),
        _ => Err(text.fault(format!(
            "`Frame Time: {seconds}` gives no usable rate; it should be the seconds that a frame lasts, so fix \
             it or give the rate with the `bvh_fps` setting or `--bvh-fps`"
        ))),
    }
}

/// A row may be wrapped over lines, but must end with one.
fn read_row(text: &mut Text, row: &mut [f32], number: usize, stated: usize) -> Fallible<()> {
    let (start, width) = (*text, row.len());
    for (column, value) in row.iter_mut().enumerate() {
        if !text.advance() {
            return Err(start.fault(format!(
                "row {number} of the {stated} that `Frames:` states ends after {column} of its {width} values; \
                 the file is truncated, so export or copy it again"
            )));
        }
        *value = text.key_here()? as f32;
    }
    if text.line_goes_on() {
        let found = { start }.name().split_ascii_whitespace().count();
        return Err(start.fault(format!("row {number} has {found} values, but the hierarchy has {width} channels")));
    }
    Ok(())
}

/// Files keep a bone's length in its `OFFSET`, in its position channels, or in both.
fn reconcile_offsets(skeleton: &mut Skeleton, clip: &mut Clip, source: &mut Source) {
    let (mut from_keys, mut from_offset, mut doubtful) = (Vec::new(), Vec::new(), Vec::new());
    let size = skeleton.rest_world().iter().map(|world| world.translation.length()).fold(0.0, f32::max);
    for (joint, tracks) in clip.joints.iter_mut().enumerate() {
        let Some(track) = &tracks.translation else { continue };
        let (offset, first) = (skeleton.joints()[joint].rest.translation, track.values[0]);
        let stays_within = |centre: Vec3, reach: f32| track.values.iter().all(|key| key.distance(centre) <= reach);
        let is_root = skeleton.parent(joint).is_none();
        if offset == Vec3::ZERO {
            if !is_root && first != Vec3::ZERO && stays_within(first, 0.2 * first.length()) {
                skeleton.set_rest(joint, Transform::from_translation(first));
                from_keys.push(joint);
            }
        } else if !is_root && stays_within(Vec3::ZERO, 0.0) {
            tracks.translation = None;
            from_offset.push(joint);
        } else if offset.length() > 0.2 * size {
            // The offset's own direction is the best guess at up that a BVH gives.
            let height = |key: &Vec3| key.dot(offset) / offset.length_squared();
            let upright = offset.abs().max_element() > 0.95 * offset.length();
            let expected = if source.options.bvh_positions == BvhPositions::Add { 1.7..f32::MAX } else { -0.3..0.3 };
            doubtful.extend((upright && expected.contains(&height(&first))).then_some(joint));
        }
    }
    let advice = match source.options.bvh_positions {
        BvhPositions::Replace => {
            "start near zero, far from their OFFSET, which may sink the character into the \
                                  floor; if they count from the OFFSET, set `bvh_positions` to \"add\""
        }
        BvhPositions::Add => {
            "repeat their OFFSET, which may lift the character off the floor; if so, set \
                              `bvh_positions` to \"replace\""
        }
    };
    for (joints, what) in [
        (
            from_keys,
            "hold the bone lengths, since each OFFSET is zero; the first frame gives the rest pose its lengths",
        ),
        (from_offset, "are all zero, so each OFFSET gives the bone's length"),
        (doubtful, advice),
    ] {
        if !joints.is_empty() {
            source
                .warn(format!("the position channels of {} {what}", listed(joints.iter().map(|&j| skeleton.name(j)))));
        }
    }
}
