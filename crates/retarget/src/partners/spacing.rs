//! How much nearer or farther two performers must stand than their sources do, to scale.
//!
//! Stout bodies need room, and short arms need to be near. That is settled before the feet are planted, so that they step
//! to it.

use glam::{Affine3A, Vec3};
use rigcast_collide::Obstacle;
use rigcast_math::geometry::horizontal;
use rigcast_math::signal::{bridge_gaps, upper_envelope};
use rigcast_rig::ChainId;

use super::Figure;
use super::touches::{Couple, Touched};
use crate::op::ClipContext;
use crate::whole_body::{Arm, BodyFrame};

const SAMPLE_SECONDS: f32 = 0.1;
/// A need is met this long before it comes.
const LEAD_SECONDS: f32 = 0.3;
/// The fraction of an arm's length that it is asked to reach.
const REACH: f32 = 0.9;
/// In body heights: the overlap that is left to the whole-body solve, and the farthest that the two are moved.
const SLACK: f32 = 0.005;
const MAX_MOVE: f32 = 0.4;

/// A hand of each of two performers, on one prop in one frame.
pub struct SharedGrip {
    pub partner: usize,
    /// The performer's own, and the partner's.
    pub arms: [ChainId; 2],
    pub frame: usize,
    /// From the partner's palm to its own, at the prop's size.
    pub offset: Vec3,
}

/// How far a shoulder must come along a direction, for a place to be within `reach` of it.
fn shortfall(to_place: Vec3, along: Vec3, reach: f32) -> f32 {
    let across = to_place.reject_from_normalized(along).length();
    to_place.dot(along) - (reach * reach - across * across).max(0.1 * reach * reach).sqrt()
}

/// How far a body can come towards its partner before the two overlap. Below zero, it must go back.
fn room(Couple { own, partner, index }: &Couple, along: Vec3, wanted: f32, frame: &mut BodyFrame) -> f32 {
    let is_authored = own.is_measured && partner.is_measured;
    let authored = if is_authored {
        frame.source.distance(own.solid[0], Obstacle::Partner(*index, partner.solid[0]), 0.0)
    } else {
        0.0
    };
    let (allowed, body) = (authored * own.size_ratio - SLACK * own.height, frame.target());
    let mut room = wanted;
    for _ in 0..6 {
        own.solid[1].iter().for_each(|segment| body.set_move(segment, Affine3A::from_translation(along * room)));
        let depth = allowed - body.distance(own.solid[1], Obstacle::Partner(*index, partner.solid[1]), allowed);
        room -= depth;
        if depth <= 0.0 {
            break;
        }
    }
    body.clear_moves();
    room
}

/// For each partner and by frame, the move over the floor towards it that this performer needs, if it makes it alone:
/// for its hands, and then for room.
pub fn approaches(context: &ClipContext, grips: &[SharedGrip]) -> Vec<Vec<[f32; 2]>> {
    let (pair, analysis, frames) = (context.pair, context.analysis, context.frames());
    let (own, partners) = (Figure::new(pair), pair.partners.iter().map(|(_, partner)| Figure::new(partner)));
    let (partners, step): (Vec<Figure>, _) = (partners.collect(), analysis.frames_in(SAMPLE_SECONDS).max(1));
    let (mut frame, mut needs) =
        (BodyFrame::new(pair, 0), vec![[vec![None; frames], vec![None; frames]]; partners.len()]);
    context.for_each_frame(|at, view| {
        if !at.index().is_multiple_of(step) {
            return;
        }
        frame.set_poses(pair, [view.source.joints(), view.state.pose.joints()], view.lane);
        frame.set_partners(pair, &context.partners, at);
        for (index, (partner, [pulls, pushes])) in partners.iter().zip(&mut needs).enumerate() {
            let (couple, mut pull) = (Couple { own: &own, partner, index }, 0.0_f32);
            let touches = couple.touches(&mut frame);
            let (body, other_body) = (&frame.problem.body, &frame.problem.body.partners[index]);
            let along = horizontal(other_body.pivot(0) - body.pivot(0)).normalize_or_zero();
            let need = |arm: &Arm, place: Vec3, further: f32| {
                shortfall(place - body.pivot(arm.shoulder), along, REACH * (arm.length + arm.hand_length + further))
            };
            for touch in touches {
                let (place, further) = match touch.touched {
                    Touched::Hand(other) => (other_body.pivot(other.shoulder), other.length + other.hand_length),
                    _ => (touch.place, 0.0),
                };
                pull = pull.max(touch.activation * need(touch.arm, place, further));
            }
            let first = grips.partition_point(|grip| grip.frame < at.index());
            for grip in
                grips[first..].iter().take_while(|grip| grip.frame == at.index()).filter(|grip| grip.partner == index)
            {
                let arms = [(&own, grip.arms[0]), (partner, grip.arms[1])];
                if let [Some([_, arm]), Some([_, other])] =
                    arms.map(|(figure, chain)| figure.arms.iter().find(|[arm, _]| arm.chain == chain))
                {
                    pull = pull.max(need(
                        arm,
                        other_body.pivot(other.shoulder) + grip.offset,
                        other.length + other.hand_length,
                    ));
                }
            }
            let most = MAX_MOVE * own.height;
            let room = room(&couple, along, pull.min(most), &mut frame).max(-most);
            (pulls[at.index()], pushes[at.index()]) = (Some(room.max(0.0)), Some((-room).max(0.0)));
        }
    });
    let eased = |known: Vec<Option<f32>>| {
        let needed = bridge_gaps(&known, |fraction| fraction);
        analysis.padding().filter(&needed, |needed| upper_envelope(needed, analysis.frames_in(LEAD_SECONDS)))
    };
    needs
        .into_iter()
        .map(|needs| needs.map(eased))
        .map(|[pulls, pushes]| pulls.into_iter().zip(pushes).map(Into::into).collect())
        .collect()
}
