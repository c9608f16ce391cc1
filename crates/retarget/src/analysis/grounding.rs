//! Corrects a capture's height where its tracking lost the floor, before contacts are looked for.
//!
//! Heights are in leg lengths.

use glam::Vec3;
use rigcast_math::geometry::angle_between;
use rigcast_math::signal::{quantile, smoothstep, true_runs};
use rigcast_math::simd::{LANES, SimdFloat, load_block};
use rigcast_rig::{CalibratedRig, JointId};

use super::{FootPoints, Motion, drift};

/// Hips that rise and fall by less than this have no translation at all.
const PINNED_WITHIN: f32 = 1e-4;
/// Under pinned hips, feet that rise by less than this are left to planting.
const MIN_RISE: f32 = 0.06;
/// A foot that is tilted less than this, in radians, could be standing.
const FLAT_WITHIN: f32 = 0.45;
/// A sag starts at the first depth below the floor, and counts if it reaches the second.
const SAG_DEPTHS: [f32; 2] = [0.04, 0.1];
/// Anything longer, in seconds or as a fraction of the clip, is a lower floor that the performer stepped down to.
const MAX_SAG: f32 = 1.5;
const MAX_SAG_SHARE: f32 = 0.25;

/// The lower foot in one frame.
#[derive(Clone, Copy)]
struct Support {
    height: f32,
    is_flat: bool,
}

/// Returns what was done, for the user. Drift is taken out only if `cleans`.
pub fn restore_height(calibrated: &CalibratedRig, motion: &mut Motion, fps: f32, cleans: bool) -> Vec<String> {
    if calibrated.humanoid.is_none_or(|humanoid| humanoid.hips.is_none()) {
        return Vec::new();
    }
    let all_foot_points: Vec<FootPoints> =
        calibrated.legs.iter().map(|&leg| FootPoints::new(calibrated, leg)).collect();
    let paths = all_foot_points
        .iter()
        .flat_map(|foot_points| foot_points.points.map(|point| motion.path(foot_points.foot, point)));
    let heights = paths.fold(vec![f32::MAX; motion.frames], |lowest, path| {
        lowest.iter().zip(path).map(|(lowest, position)| lowest.min(position.y / calibrated.leg_length)).collect()
    });
    let is_flat = |foot_points: &FootPoints, frame: usize| {
        angle_between(motion.joint(frame.into(), foot_points.foot).0 * foot_points.up, Vec3::Y) < FLAT_WITHIN
    };
    let support = |frame: usize| Support {
        height: heights[frame],
        is_flat: all_foot_points.iter().any(|foot_points| is_flat(foot_points, frame)),
    };
    let is_lower_flat = |frame: usize| {
        let height = |foot_points: &&FootPoints| {
            let [heel, ball] = foot_points.posed(motion.joint(frame.into(), foot_points.foot));
            heel.y.min(ball.y)
        };
        all_foot_points.iter().min_by(|a, b| height(a).total_cmp(&height(b))).is_some_and(|lower| is_flat(lower, frame))
    };
    let hips: Vec<f32> = motion
        .path(calibrated.rig.pelvis, Vec3::ZERO)
        .iter()
        .map(|position| position.y / calibrated.leg_length)
        .collect();
    // An animator who has put a skinned body's hips somewhere, and left them there, meant that.
    let is_placed = calibrated.is_skinned() && motion.keyed[calibrated.rig.pelvis].offset;
    let (mut lifts, mut notes) = (vec![0.0; motion.frames], Vec::new());
    if !is_placed && hips.iter().all(|height| (height - hips[0]).abs() < PINNED_WITHIN) {
        if let Some(found) = under_pinned_hips(&(0..motion.frames).map(support).collect::<Vec<_>>()) {
            lifts = found;
            notes.push("the hips have no vertical motion, so their height was worked out from the feet".to_owned());
        }
    } else if !calibrated.legs.iter().any(|&leg| calibrated.limb_skin(leg).is_some_and(|skin| skin.measured)) {
        let is_upright = |frame: usize| hips[frame] > heights[frame] + 0.7;
        if let Some(found) = out_of_sags(&heights, |frame| support(frame).is_flat && is_upright(frame), fps) {
            lifts = found;
            notes.push("the capture dips below the floor for a moment, and was lifted back".to_owned());
        }
        let lifted: Vec<f32> = heights.iter().zip(&lifts).map(|(height, lift)| height + lift).collect();
        let floor = calibrated.floor.map(|floor| floor / calibrated.leg_length);
        let drifts = cleans.then(|| drift::find(&lifted, is_upright, is_lower_flat, floor, fps));
        if let Some(drifts) = drifts.flatten() {
            lifts.iter_mut().zip(&drifts).for_each(|(lift, drift)| *lift -= drift);
            let most = 100.0 * calibrated.leg_length * drifts.iter().fold(0.0, |most, drift| drift.abs().max(most));
            notes.push(format!(
                "the floor drifts by up to {most:.0} cm, and was levelled; set `clean = false` to keep the drift"
            ));
        }
    }
    // A prop that was tracked along with the body has its faults too.
    let (tree, pelvis) = (&calibrated.rig.tree, calibrated.rig.pelvis);
    let is_tracked = |&joint: &JointId| {
        tree.is_ancestor_or_self(pelvis, joint)
            || motion.keyed[joint].offset && !tree.is_ancestor_or_self(joint, pelvis)
    };
    let lifted: Vec<JointId> = tree.joints().filter(is_tracked).collect();
    for (block, pose) in motion.blocks.iter_mut().enumerate().filter(|_| !notes.is_empty()) {
        let lift = load_block::<SimdFloat<LANES>>(&lifts, block) * calibrated.leg_length;
        lifted.iter().for_each(|&joint| pose.position[joint].y = pose.position[joint].y + lift);
    }
    notes
}

/// Feet that rise while they stay flat are in a crouch. Those of a body that swims, flies or falls hang.
fn under_pinned_hips(supports: &[Support]) -> Option<Vec<f32>> {
    let floor = quantile(supports.iter().map(|support| support.height), 0.02)?;
    let raised: Vec<&Support> = supports.iter().filter(|support| support.height > floor + MIN_RISE).collect();
    let is_crouch = raised.iter().filter(|support| support.is_flat).count() * 3 > raised.len() * 2;
    is_crouch.then(|| supports.iter().map(|support| floor - support.height).collect())
}

/// Brief spells in which the feet are well below the floor that they stand on before and after.
fn out_of_sags(heights: &[f32], stands: impl Fn(usize) -> bool, fps: f32) -> Option<Vec<f32>> {
    let floor = quantile(heights.iter().copied(), 0.4)?;
    let mut sags = true_runs(&heights.iter().map(|height| *height < floor - SAG_DEPTHS[0]).collect::<Vec<_>>());
    sags.retain(|sag| heights[sag.clone()].iter().any(|height| *height < floor - SAG_DEPTHS[1]));
    let is_brief =
        |sag: &std::ops::Range<usize>| sag.start > 0 && sag.end < heights.len() && (sag.len() as f32) < MAX_SAG * fps;
    let fraction = sags.iter().map(ExactSizeIterator::len).sum::<usize>() as f32 / heights.len() as f32;
    if sags.is_empty() || !sags.iter().all(is_brief) || fraction > MAX_SAG_SHARE {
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
        lifts[frame] = depth * smoothstep(depth, SAG_DEPTHS[0], 2.0 * SAG_DEPTHS[0]);
    }
    Some(lifts)
}
