//! Fits a whole clip to the ground: each stance keeps one footing, and the body rides over them.

use glam::{Affine3A, Quat, Vec3};
use rigcast_math::geometry::{centroid, scaled_axis};
use rigcast_math::signal::{fill_gaps, smooth, smoothstep, true_runs, upper_envelope};
use rigcast_rig::{ChainId, Document, DocumentPath, FrameId};

use super::{Ground, GroundOp, needed_drop};
use crate::analysis::{ContactTrack, FootPoints};
use crate::footing::{Footing, FootingTrack};
use crate::limb_ik::ChainSolver;
use crate::op::{ClipContext, Controls, Op};
use crate::ops::displace::DisplaceOp;

/// Leg lengths above the last ground at which the next is looked for. Anything higher is a ceiling.
const MAX_STEP: f32 = 0.7;
/// Leg lengths that a sole reaches beyond its heel and its ball.
const SOLE_MARGINS: [f32; 2] = [0.02, 0.08];
/// Seconds over which a swinging foot rises for an edge, a stance lets go, and the body's height is smoothed.
const EDGE_SECONDS: f32 = 0.12;
const RELEASE_SECONDS: f32 = 0.2;
const BODY_SECONDS: f32 = 0.3;
/// The heights of the hips, in leg lengths, between which a body comes to lie along the ground and not stand upright.
const LYING: [f32; 2] = [0.55, 0.3];

/// Follows the ground along a path, so that it keeps to one storey.
struct Follower<'a> {
    ground: &'a Ground,
    floor: f32,
    max_step: f32,
    last: Footing,
    /// The first frame in which there was none.
    lost: Option<usize>,
}

impl Follower<'_> {
    /// The lowest plane of the ground's own tilt that clears all the points.
    fn under(&mut self, frame: usize, points: &[Vec3]) -> Footing {
        let surface = |&point: &Vec3| Some((point, self.ground.under(point.with_y(self.last.rise + self.max_step))?));
        let (found, pivot): (Vec<_>, _) =
            (points.iter().filter_map(surface).collect(), centroid(points.iter().copied()));
        let normal = centroid(found.iter().map(|(_, surface)| surface.normal)).normalize_or(Vec3::Y);
        let rises =
            found.iter().map(|(point, surface)| surface.height + (point - pivot).with_y(0.0).dot(normal) / normal.y);
        let rise = rises.reduce(f32::max);
        self.lost = self.lost.or(rise.is_none().then_some(frame));
        self.last = Footing::new(pivot.with_y(self.floor), rise.unwrap_or(self.last.rise), normal);
        self.last
    }
}

/// How a hand or a foot is moved onto the ground.
struct EndTrack {
    footings: Vec<Footing>,
    moves: Vec<Affine3A>,
    holds: Vec<f32>,
}

fn end_track(chain: ChainId, follower: &mut Follower, context: &ClipContext) -> EndTrack {
    let (target, analysis, own) = (&context.pair.target, context.analysis, context.source_footings(chain));
    let (is_leg, end) = (target.legs.contains(&chain), target.rig.chains[chain].end());
    let points = if is_leg {
        let [heel, ball] = FootPoints::new(target, chain).points;
        let ahead = (ball - heel).normalize_or_zero() * target.leg_length;
        vec![heel - ahead * SOLE_MARGINS[0], ball, ball + ahead * SOLE_MARGINS[1]]
    } else {
        vec![target.limb_skin(chain).map_or(Vec3::ZERO, |skin| skin.palm)]
    };
    let own = |frame: usize| own.get(frame).copied().unwrap_or_default();
    let beneath = context.map_frames(|frame, view| {
        let (rotation, position) = view.joint(end);
        let points: Vec<Vec3> =
            points.iter().map(|&point| own(frame.index()).levelled(position + rotation * point)).collect();
        follower.under(frame.index(), &points)
    });
    let mut footings = beneath.clone();
    if matches!(follower.ground, Ground::Mesh(_)) {
        let radius = analysis.frames_in(EDGE_SECONDS);
        let rises = upper_envelope(&beneath.iter().map(|footing| footing.rise).collect::<Vec<_>>(), radius);
        let tilts = smooth(&beneath.iter().map(|footing| footing.tilt).collect::<Vec<_>>(), radius);
        for ((footing, rise), tilt) in footings.iter_mut().zip(rises).zip(tilts) {
            (footing.rise, footing.tilt) = (rise, tilt);
        }
    }
    let on_ground = |track: &ContactTrack| {
        track.planted.iter().zip(&track.support_height).map(|(planted, height)| *planted && *height == 0.0).collect()
    };
    let planted: Vec<bool> = context.contact_track(chain).map_or_else(|| vec![false; footings.len()], on_ground);
    let mut departures = vec![None; footings.len()];
    // On a treadmill, a planted foot passes over the ground.
    for stance in true_runs(&planted).into_iter().filter(|_| analysis.ground_velocity == Vec3::ZERO) {
        let fixed = beneath[stance.start.midpoint(stance.end)];
        stance.for_each(|frame| departures[frame] = Some(fixed - footings[frame]));
    }
    let release = RELEASE_SECONDS * analysis.fps();
    footings.iter_mut().zip(fill_gaps(&departures, release, 0.0)).for_each(|(footing, by)| *footing = *footing + by);
    let held: Vec<Option<f32>> = planted.iter().map(|planted| (is_leg || *planted).then_some(1.0)).collect();
    let moved = |(frame, footing): (usize, &Footing)| footing.placement() * own(frame).placement().inverse();
    EndTrack {
        moves: footings.iter().enumerate().map(moved).collect(),
        holds: fill_gaps(&held, release, 0.0),
        footings,
    }
}

pub fn prepare(op: &GroundOp, context: &ClipContext) -> Controls {
    let (pair, analysis, target) = (context.pair, context.analysis, &context.pair.target);
    let mut follower = Follower {
        ground: &op.ground,
        floor: pair.target_floor,
        max_step: MAX_STEP * target.leg_length,
        last: Footing::default(),
        lost: None,
    };
    let beneath = context.map_frames(|frame, view| follower.under(frame.index(), &[view.position(target.rig.pelvis)]));
    let lost = follower.lost;
    let mut track = |&(chain, _): &(ChainId, _)| {
        follower.last = beneath[0];
        end_track(chain, &mut follower, context)
    };
    let ends: Vec<EndTrack> = op.displace.limbs.iter().map(&mut track).collect();
    let limbs = || op.displace.limbs.iter().zip(&ends);
    let legs = || limbs().filter(|((chain, _), _)| target.legs.contains(chain));
    let shift = |by: Affine3A, point: Vec3| by.transform_point3(point) - point;

    let (rises, lying): (Vec<f32>, Vec<f32>) = context
        .map_frames(|frame, view| {
            let feet = legs().map(|((_, limb), end)| shift(end.moves[frame.index()], view.position(limb.end)));
            let lowest = legs().map(|((_, limb), _)| view.position(limb.end).y).fold(f32::MAX, f32::min);
            let hips = (view.position(target.rig.pelvis).y - lowest) / target.leg_length;
            let stands = target.humanoid.is_some() && legs().next().is_some();
            (centroid(feet).y, if stands { smoothstep(hips, LYING[0], LYING[1]) } else { 1.0 })
        })
        .into_iter()
        .unzip();
    let radius = analysis.frames_in(BODY_SECONDS);
    let (rises, lying) = (analysis.smoothed_path(&rises, BODY_SECONDS), smooth(&lying, radius));
    let beneath = analysis.smoothed_path(&beneath, BODY_SECONDS);
    let pelvis_moves = context.map_frames(|frame, view| {
        let (index, pelvis) = (frame.index(), view.position(target.rig.pelvis));
        let translation = (Vec3::Y * rises[index]).lerp(shift(beneath[index].placement(), pelvis), lying[index]);
        let rotation = beneath[index].tilt * lying[index];
        let drop = |((_, limb), end): (&(ChainId, ChainSolver), &EndTrack)| {
            let lever = view.position(limb.base) - pelvis;
            let base = translation + Quat::from_scaled_axis(rotation) * lever - lever;
            needed_drop(limb, view, shift(end.moves[index], view.position(limb.end)) - base)
        };
        (translation, rotation, legs().map(drop).fold(0.0, f32::max))
    });
    let drops: Vec<f32> = pelvis_moves.iter().map(|(.., drop)| *drop).collect();
    let drops = analysis.padding().filter(&drops, |drops| upper_envelope(drops, radius / 2));

    let mut controls = context.empty_controls(op.control_channels());
    context.for_each_frame(|frame: FrameId, view| {
        let (index, controls) = (frame.index(), controls.frame_mut(frame));
        let (translation, rotation, _) = pelvis_moves[index];
        DisplaceOp::move_pelvis(controls, translation - Vec3::Y * drops[index], rotation);
        for (place, ((_, limb), end)) in limbs().enumerate() {
            let (by, hold) = (end.moves[index], end.holds[index].min(1.0));
            let rotation = scaled_axis(Quat::from_mat3a(&by.matrix3));
            DisplaceOp::move_end(controls, place, shift(by, view.position(limb.end)), rotation, hold);
        }
    });
    let named = |((chain, _), end): (&(ChainId, _), &EndTrack)| FootingTrack {
        chain: target.rig.chains[*chain].name.clone(),
        footings: end.footings.clone(),
    };
    controls.ground_rises = beneath.iter().map(|footing| footing.rise).collect();
    controls.footings = limbs().map(named).chain([FootingTrack { chain: String::new(), footings: beneath }]).collect();
    controls.problems.extend(lost.map(|frame| {
        DocumentPath::root(Document::Clip).at("ground").warning(format!(
            "the ground's mesh is not under the character at frame {}, so it keeps its last height there; check the \
             mesh's size and origin",
            analysis.source_frame(frame)
        ))
    }));
    controls
}
