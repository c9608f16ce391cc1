//! Finds the stretch of a clip that comes nearest to repeating.

use glam::{Quat, Vec3};
use rigcast_anim::Clip;
use rigcast_math::geometry::horizontal;
use rigcast_rig::{CalibratedRig, JointId};

use super::Motion;
use super::edit::time_of;

/// In seconds, the shortest and longest loop that is looked for.
pub const MIN_SECONDS: f64 = 0.3;
const MAX_SECONDS: f64 = 20.0;
/// Poses a second that are compared at first. The best few loops are then refined to the frame.
const COARSE_RATE: f64 = 30.0;
const REFINED: usize = 12;
/// A pose is compared along with those this many seconds before and after, so that its speed matches too.
const CONTEXT_SECONDS: f64 = 0.06;
/// In leg lengths, a gap that nobody sees. Without it, standing still would be the best loop.
const UNSEEN_GAP: f32 = 0.01;
/// A gap of more than this fraction of how far the pose goes is no repeat.
const MAX_GAP_SHARE: f32 = 0.4;
/// Leg lengths of gap that a radian of turn over the loop counts as.
const TURN_LEVER: f32 = 0.1;

/// Each frame's joints as seen from where the body stands and faces, in leg lengths.
struct Poses {
    width: usize,
    points: Vec<Vec3>,
    headings: Vec<f32>,
}

impl Poses {
    fn new(calibrated: &CalibratedRig, motion: &Motion, context: usize) -> Self {
        let rig = &calibrated.rig;
        let is_small = |start: JointId| {
            rig.chains
                .iter()
                .any(|limb| limb.goal && limb.end() != start && rig.tree.is_ancestor_or_self(limb.end(), start))
        };
        let chains = rig.chains.iter().filter(|chain| !is_small(chain.start()));
        let ends =
            chains.flat_map(|chain| chain.middle.map(|middle| chain.joints[middle]).into_iter().chain([chain.end()]));
        let joints: Vec<JointId> = ends.chain([rig.pelvis]).collect();
        let (headings, mut points) = (motion.headings(calibrated), Vec::new());
        for (frame, &heading) in headings.iter().enumerate() {
            let origin = horizontal(motion.position(frame.into(), rig.pelvis));
            let undo = Quat::from_rotation_y(-heading);
            for near in [frame.saturating_sub(context), (frame + context).min(motion.frames - 1)] {
                let seen =
                    |&joint: &JointId| undo * (motion.position(near.into(), joint) - origin) / calibrated.leg_length;
                points.extend(joints.iter().map(seen));
            }
        }
        Self { width: 2 * joints.len(), points, headings }
    }

    fn distance(&self, first: usize, last: usize) -> f32 {
        let [from, to] = [first, last].map(|frame| &self.points[frame * self.width..][..self.width]);
        (from.iter().zip(to).map(|(from, to)| from.distance_squared(*to)).sum::<f32>() / self.width as f32).sqrt()
    }
}

pub struct FoundLoop {
    /// The first and last.
    pub frames: [usize; 2],
    /// Whether its ends are near each other, for how far the pose goes in between.
    pub repeats: bool,
}

/// The best loop within `span`. `None` if that is too short for one.
pub fn find_loop(calibrated: &CalibratedRig, clip: &Clip, span: [usize; 2], may_turn: bool) -> Option<FoundLoop> {
    let frames_in = |seconds: f64| ((seconds * clip.fps).round() as usize).max(1);
    let (shortest, longest, stride) = (frames_in(MIN_SECONDS), frames_in(MAX_SECONDS), frames_in(COARSE_RATE.recip()));
    let times: Vec<f64> = (span[0]..=span[1]).map(|frame| time_of(clip, frame)).collect();
    let poses = Poses::new(calibrated, &Motion::sample(&calibrated.rig.tree, clip, &times), frames_in(CONTEXT_SECONDS));
    // The gap at the seam counts against how far the pose goes in between. Of two loops that are as good, the shorter wins.
    let cost = |first: usize, last: usize, gap: f32, excursion: f32| {
        let turn = if may_turn { 0.0 } else { TURN_LEVER * (poses.headings[last] - poses.headings[first]).abs() };
        (gap + turn + UNSEEN_GAP) / (excursion + 1e-6) * ((last - first) as f32).sqrt()
    };
    let best_from = |first: usize| {
        let mut excursion = 0.0_f32;
        let loops = (first..times.len().min(first + longest + 1)).step_by(stride).filter_map(|last| {
            let gap = poses.distance(first, last);
            excursion = excursion.max(gap);
            (last - first >= shortest).then(|| (cost(first, last, gap, excursion), first, last, excursion))
        });
        loops.min_by(|a, b| a.0.total_cmp(&b.0))
    };
    let mut coarse: Vec<_> = (0..times.len()).step_by(stride).filter_map(best_from).collect();
    coarse.sort_by(|a, b| a.0.total_cmp(&b.0));
    let refined = coarse.into_iter().take(REFINED).flat_map(|(_, first, last, excursion)| {
        let lasts = (last + 1).saturating_sub(stride).max(first + shortest)..(last + stride).min(times.len());
        lasts.map(move |last| (first, last, excursion))
    });
    let costs = refined.map(|(first, last, excursion)| {
        (cost(first, last, poses.distance(first, last), excursion), first, last, excursion)
    });
    let (_, first, last, excursion) = costs.min_by(|a, b| a.0.total_cmp(&b.0))?;
    let repeats = poses.distance(first, last) < MAX_GAP_SHARE * excursion + UNSEEN_GAP;
    Some(FoundLoop { frames: [span[0] + first, span[0] + last], repeats })
}
