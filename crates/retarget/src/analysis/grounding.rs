//! Corrects a capture's height where its tracking lost the floor, before contacts are looked for.
//!
//! Heights are in lengths of the leg.

use glam::Vec3;

use super::{Motion, Tread};
use crate::figure::Figure;
use crate::geometry::angle;
use crate::lanes::{Real, WIDE, pack};
use crate::signal::{ease, quantile, spans};

/// Hips that rise and fall by less than this have no translation at all.
const PINNED_WITHIN: f32 = 1e-4;
/// Under pinned hips, feet that rise by less than this are left to planting.
const LEAST_RISE: f32 = 0.06;
/// A foot that is tilted less than this, in radians, could be standing.
const FLAT_WITHIN: f32 = 0.45;
/// A sag starts at the first depth below the floor, and counts if it reaches the second.
const SAG_DEPTHS: [f32; 2] = [0.04, 0.1];
/// Anything longer, in seconds or as a share of the clip, is a lower floor that the performer stepped down to.
const LONGEST_SAG: f32 = 1.5;
const MOST_SAG_SHARE: f32 = 0.25;

/// The lower foot in one frame.
#[derive(Clone, Copy)]
struct Support {
    height: f32,
    is_flat: bool,
}

/// Returns what was done, for the user.
pub fn restore_height(figure: &Figure, motion: &mut Motion, fps: f32) -> Option<&'static str> {
    figure.humanoid?.hips?;
    let treads: Vec<Tread> = figure.legs.iter().map(|&leg| Tread::new(figure, leg)).collect();
    let paths = treads.iter().flat_map(|tread| tread.points.map(|point| motion.path(tread.foot, point)));
    let heights = paths.fold(vec![f32::MAX; motion.frames], |lowest, path| {
        lowest.iter().zip(path).map(|(lowest, at)| lowest.min(at.y / figure.leg)).collect()
    });
    let support = |frame: usize| {
        let tilt = |tread: &Tread| angle(motion.joint(frame, tread.foot).0 * tread.up, Vec3::Y);
        Support { height: heights[frame], is_flat: treads.iter().any(|tread| tilt(tread) < FLAT_WITHIN) }
    };
    let hips: Vec<f32> = motion.path(figure.rig.pelvis, Vec3::ZERO).iter().map(|at| at.y / figure.leg).collect();
    let (lifts, note) = if hips.iter().all(|height| (height - hips[0]).abs() < PINNED_WITHIN) {
        let supports: Vec<Support> = (0..motion.frames).map(support).collect();
        (under_pinned_hips(&supports)?, "the hips never rise or fall, so their height was worked out from the feet")
    } else if figure.legs.iter().any(|&leg| figure.skin(leg).is_some_and(|skin| skin.measured)) {
        return None;
    } else {
        let stands = |frame: usize| support(frame).is_flat && hips[frame] > heights[frame] + 0.7;
        (out_of_sags(&heights, stands, fps)?, "the tracking sags below the floor for a moment, and was lifted there")
    };
    for (block, pose) in motion.blocks.iter_mut().enumerate() {
        let lift = pack::<Real<WIDE>>(&lifts, block) * figure.leg;
        figure.rig.tree.subtree(figure.rig.pelvis).iter().for_each(|&joint| pose.at[joint].y = pose.at[joint].y + lift);
    }
    Some(note)
}

/// Feet that rise while they stay flat are in a crouch. Those of a body that swims, flies or falls hang.
fn under_pinned_hips(supports: &[Support]) -> Option<Vec<f32>> {
    let floor = quantile(supports.iter().map(|support| support.height), 0.02)?;
    let raised: Vec<&Support> = supports.iter().filter(|support| support.height > floor + LEAST_RISE).collect();
    let is_crouch = raised.iter().filter(|support| support.is_flat).count() * 3 > raised.len() * 2;
    is_crouch.then(|| supports.iter().map(|support| floor - support.height).collect())
}

/// Brief spells in which the feet are well below the floor that they stand on before and after.
fn out_of_sags(heights: &[f32], stands: impl Fn(usize) -> bool, fps: f32) -> Option<Vec<f32>> {
    let floor = quantile(heights.iter().copied(), 0.4)?;
    let mut sags = spans(&heights.iter().map(|height| *height < floor - SAG_DEPTHS[0]).collect::<Vec<_>>());
    sags.retain(|sag| heights[sag.clone()].iter().any(|height| *height < floor - SAG_DEPTHS[1]));
    let is_brief = |sag: &std::ops::Range<usize>| {
        sag.start > 0 && sag.end < heights.len() && (sag.len() as f32) < LONGEST_SAG * fps
    };
    let share = sags.iter().map(ExactSizeIterator::len).sum::<usize>() as f32 / heights.len() as f32;
    if sags.is_empty() || !sags.iter().all(is_brief) || share > MOST_SAG_SHARE {
        return None;
    }
    // In a run of jumps the usual height is in the air, and the landings are no sags.
    let on_floor: Vec<usize> =
        (0..heights.len()).filter(|&frame| (heights[frame] - floor).abs() < SAG_DEPTHS[0]).collect();
    if on_floor.iter().filter(|&&frame| stands(frame)).count() * 5 < heights.len() * 2 {
        return None;
    }
    let mut lifts = vec![0.0; heights.len()];
    for frame in sags.into_iter().flatten() {
        let depth = floor - heights[frame];
        lifts[frame] = depth * ease(depth, SAG_DEPTHS[0], 2.0 * SAG_DEPTHS[0]);
    }
    Some(lifts)
}
