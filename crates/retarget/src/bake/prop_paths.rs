//! Decides where each prop goes, from the solved hands that hold it, and then puts those hands exactly on it.
//!
//! Heights are above the floor, since each performer's model space may have its own.

use glam::{Quat, Vec3};
use rigcast_collide::PosedBody;
use rigcast_math::geometry::{centroid, horizontal, scaled_axis};
use rigcast_math::signal::{bridge_gaps, fill_gaps, smooth, true_runs, upper_envelope};
use rigcast_rig::{FrameId, SegmentKind};

use super::baker::Baker;
use super::props::{CastProp, Holder};
use super::role::GRIPS;
use crate::frame::RecordedPoses;
use crate::ops::adjust::{AdjustOp, HandMove};
use crate::pair::RigPair;
use crate::whole_body::set_pose;

/// Seconds over which a hand comes to its place on a prop, and over which a held prop comes to where it will rest.
const GRIP_SECONDS: f32 = 0.25;
const SETTLE_SECONDS: f32 = 0.4;
/// Leg lengths a second under which a prop rests, and leg lengths under which it does so on the floor.
const MAX_RESTING_SPEED: f32 = 0.05;
const ON_FLOOR: f32 = 0.08;
/// The fraction of an arm's length that it is stretched to before the prop is drawn in.
const MAX_EXTENSION: f32 = 0.97;
/// In body heights: how far a prop may press into the body, and the farthest that it is moved out.
const SLACK: f32 = 0.005;
const MAX_PUSH: f32 = 0.15;

/// One hand of the target through the clip, before it is put on the prop.
struct Hand<'a> {
    holder: &'a Holder,
    is_held: Vec<bool>,
    /// From 0 to 1, eased.
    weights: Vec<f32>,
    wrists: Vec<Vec3>,
    shoulders: Vec<Vec3>,
    /// From the wrist to the palm, were the hand turned as the source's is.
    palms: Vec<Vec3>,
    /// How the solve has turned it from that.
    turns: Vec<Quat>,
    length: f32,
}

impl<'a> Hand<'a> {
    fn new(holder: &'a Holder, baker: &Baker, poses: &RecordedPoses) -> Self {
        let (context, pair) = (&baker.context, &baker.plan.pair);
        let (chain, source_hand) = (&pair.target.rig.chains[holder.arm], pair.source.rig.chains[holder.hold.arm].end());
        let offset = pair.retarget_offset(source_hand, chain.end());
        let as_source =
            || context.frame_ids().map(|frame| context.analysis.motion.joint(frame, source_hand).0 * offset);
        let path = |joint| {
            context.frame_ids().map(|frame| poses.joint(frame, joint).1 - Vec3::Y * pair.target_floor).collect()
        };
        let palm = pair.target.limb_skin(holder.arm).map_or(Vec3::ZERO, |skin| skin.palm);
        let mut is_held = vec![false; context.frames()];
        holder.hold.spans.iter().for_each(|span| is_held[span.clone()].fill(true));
        let known: Vec<Option<f32>> = is_held.iter().map(|held| held.then_some(1.0)).collect();
        Self {
            holder,
            weights: fill_gaps(&known, GRIP_SECONDS * context.analysis.fps(), 0.0),
            is_held,
            wrists: path(chain.end()),
            shoulders: path(chain.start()),
            palms: as_source().map(|rotation| rotation * palm).collect(),
            turns: context
                .frame_ids()
                .zip(as_source())
                .map(|(frame, own)| poses.joint(frame, chain.end()).0 * own.inverse())
                .collect(),
            length: pair.target.standing.length(&chain.joints),
        }
    }

    /// From the prop's node to this wrist.
    fn wrist_offset(&self, frame: usize, turn: Quat, size: f32) -> Vec3 {
        turn * (self.holder.hold.offsets[frame] * size - self.palms[frame])
    }

    /// A value for each frame in which it holds.
    fn while_held(&self, value: impl Fn(usize) -> Vec3) -> Vec<Option<Vec3>> {
        self.is_held.iter().enumerate().map(|(frame, held)| held.then(|| value(frame))).collect()
    }
}

/// In each frame in which any hand holds, what they ask on the whole. One that has just let go still has a say.
fn agreed(hands: &[Hand], frames: usize, asked: impl Fn(&Hand, usize) -> Vec3) -> Vec<Option<Vec3>> {
    let asks: Vec<Vec<Vec3>> = hands
        .iter()
        .map(|hand| bridge_gaps(&hand.while_held(|frame| asked(hand, frame)), |fraction| fraction))
        .collect();
    let mean = |frame: usize| {
        let weighted = hands.iter().zip(&asks).map(|(hand, asks)| asks[frame].extend(1.0) * hand.weights[frame]);
        let sum: glam::Vec4 = weighted.sum();
        hands.iter().any(|hand| hand.is_held[frame]).then(|| sum.truncate() / sum.w)
    };
    (0..frames).map(mean).collect()
}

struct Placer<'a> {
    cast: &'a CastProp,
    bakers: &'a [Baker<'a>],
    poses: &'a [RecordedPoses],
    hands: Vec<Hand<'a>>,
}

impl Placer<'_> {
    fn owner(&self) -> &RigPair {
        &self.bakers[self.cast.owner].plan.pair
    }

    fn fps(&self) -> f32 {
        self.bakers[self.cast.owner].context.analysis.fps()
    }

    /// Where the source has it, at the scene's scale.
    fn scaled_path(&self) -> Vec<Vec3> {
        let pair = self.owner();
        let offset = pair.world_offset() - Vec3::Y * pair.target_floor;
        self.cast.prop.poses.iter().map(|(_, position)| position * pair.world_scale() + offset).collect()
    }

    /// Moves it away from each holder's hips, as far as it lies in that body.
    fn clear_bodies(&self, path: &mut [(Quat, Vec3)]) {
        let (CastProp { prop, size, .. }, outline) = (self.cast, self.cast.prop.outline());
        for performer in
            (0..self.bakers.len()).filter(|&performer| self.cast.is_held_by(performer) && !outline.is_empty())
        {
            let (pair, poses) = (&self.bakers[performer].plan.pair, &self.poses[performer]);
            let (segmented, analysis) = (pair.target.segmented(), self.bakers[performer].context.analysis);
            let trunk = segmented.select(|role| matches!(role.kind, SegmentKind::Trunk | SegmentKind::Head));
            let (mut body, most) = (PosedBody::new(segmented.body.clone()), MAX_PUSH * segmented.height);
            let push = |(frame, &(turn, position)): (usize, &(Quat, Vec3))| {
                let at = FrameId::new(frame);
                set_pose(&mut body, &pair.target.rig, poses.view(at), at.lane(), Vec3::Y * pair.target_floor);
                let matrix = prop.matrix((turn * prop.poses[frame].0, position), *size);
                let points: Vec<Vec3> = outline.iter().map(|&point| matrix.transform_point3(point)).collect();
                let away = horizontal(centroid(points.iter().copied()) - body.pivot(0)).normalize_or_zero();
                let mut depth = |push: f32| {
                    points.iter().map(|point| -body.distance_of(point + away * push, trunk, 0.0)).fold(0.0, f32::max)
                };
                let deeper = |push: f32, _| (push + (depth(push) - SLACK * segmented.height).max(0.0)).min(most);
                let holds = self.hands.iter().any(|hand| hand.holder.performer == performer && hand.is_held[frame]);
                (if holds { (0..3).fold(0.0, deeper) } else { 0.0 }, away)
            };
            let (pushes, ways): (Vec<f32>, Vec<Vec3>) = path.iter().enumerate().map(push).unzip();
            let (radius, padding) = (analysis.frames_in(GRIP_SECONDS), analysis.padding());
            let pushes = padding.filter(&pushes, |pushes| upper_envelope(pushes, radius));
            for ((_, position), (push, away)) in
                path.iter_mut().zip(pushes.into_iter().zip(padding.smooth(&ways, radius)))
            {
                *position += away * push;
            }
        }
    }

    /// Draws it in until every hand that holds it can reach.
    fn bring_in_reach(&self, path: &mut [(Quat, Vec3)]) {
        let drawn = |(frame, &(turn, position)): (usize, &(Quat, Vec3))| {
            let holding = self.hands.iter().filter(|hand| hand.is_held[frame]);
            let excess = |moved: Vec3, hand: &Hand| {
                let reach = hand.wrists[frame].distance(hand.shoulders[frame]).max(MAX_EXTENSION * hand.length);
                let span = position + moved + hand.wrist_offset(frame, turn, self.cast.size) - hand.shoulders[frame];
                span.clamp_length_max(reach) - span
            };
            (0..4).fold(Vec3::ZERO, |moved, _| moved + centroid(holding.clone().map(|hand| excess(moved, hand))))
        };
        let moves = smooth(&path.iter().enumerate().map(drawn).collect::<Vec<_>>(), (0.1 * self.fps()) as usize);
        path.iter_mut().zip(moves).for_each(|((_, position), by)| *position += by);
    }

    /// Evens out its way from where one performer holds it to where the other does, which may be far apart.
    fn ease_handovers(&self, path: &mut [(Quat, Vec3)], scaled: &[Vec3]) {
        let is_shared = |frame: usize| {
            let mut holders =
                self.hands.iter().filter(|hand| hand.weights[frame] > 0.0).map(|hand| hand.holder.performer);
            holders.next().is_some_and(|first| holders.any(|other| other != first))
        };
        let shared: Vec<Option<f32>> = (0..path.len()).map(|frame| is_shared(frame).then_some(1.0)).collect();
        let offsets: Vec<Vec3> = path.iter().zip(scaled).map(|((_, position), at)| position - at).collect();
        let even = smooth(&offsets, (GRIP_SECONDS * self.fps()) as usize);
        for (frame, weight) in fill_gaps(&shared, SETTLE_SECONDS * self.fps(), 0.0).into_iter().enumerate() {
            path[frame].1 += (even[frame] - offsets[frame]) * weight;
        }
    }

    /// While nobody holds it, it keeps one offset from the source's path if it rests, and else flies evenly from one hand
    /// to the next. The hands that put it down or pick it up make up the difference.
    fn let_go(&self, path: &mut [(Quat, Vec3)], scaled: &[Vec3], is_held: &[bool]) {
        let (CastProp { prop, size, .. }, pair) = (self.cast, self.owner());
        let known = |value: &dyn Fn(usize) -> Vec3| -> Vec<Option<Vec3>> {
            is_held.iter().enumerate().map(|(frame, held)| held.then(|| value(frame))).collect()
        };
        let offsets = bridge_gaps(&known(&|frame| path[frame].1 - scaled[frame]), |fraction| fraction);
        let turns = bridge_gaps(&known(&|frame| scaled_axis(path[frame].0)), |fraction| fraction);
        let (mut shifts, mut unturns) = (vec![None; path.len()], vec![None; path.len()]);
        for free in true_runs(&is_held.iter().map(|held| !held).collect::<Vec<_>>()) {
            let speed = |frame: usize| prop.poses[frame].1.distance(prop.poses[frame.saturating_sub(1)].1) * self.fps();
            let rests =
                |&frame: &usize| frame > free.start && speed(frame) < MAX_RESTING_SPEED * pair.source.leg_length;
            let Some(resting) = free.clone().find(rests) else {
                free.for_each(|frame| (shifts[frame], unturns[frame]) = (Some(Vec3::ZERO), Some(Vec3::ZERO)));
                continue;
            };
            let (matrix, height) = (prop.matrix(prop.poses[resting], 1.0), prop.poses[resting].1.y - pair.source_floor);
            let lowest = prop.outline().into_iter().map(|point| matrix.transform_point3(point).y - pair.source_floor);
            let mut offset = offsets[free.start].midpoint(offsets[free.end - 1]);
            if lowest.fold(height, f32::min) < ON_FLOOR * pair.source.leg_length {
                offset.y = height * size - scaled[resting].y;
            }
            free.for_each(|frame| {
                (shifts[frame], unturns[frame]) = (Some(offset - offsets[frame]), Some(-turns[frame]))
            });
        }
        let [shifts, unturns] = [shifts, unturns].map(|known| fill_gaps(&known, SETTLE_SECONDS * self.fps(), 0.0));
        for (frame, pose) in path.iter_mut().enumerate() {
            *pose =
                (Quat::from_scaled_axis(turns[frame] + unturns[frame]), scaled[frame] + offsets[frame] + shifts[frame]);
        }
    }

    /// By frame, its turn from the source's and its place.
    fn path(&self) -> Vec<(Quat, Vec3)> {
        let (scaled, size) = (self.scaled_path(), self.cast.size);
        let turns = agreed(&self.hands, scaled.len(), |hand, frame| scaled_axis(hand.turns[frame]));
        let is_held: Vec<bool> = turns.iter().map(Option::is_some).collect();
        let turns: Vec<Quat> =
            bridge_gaps(&turns, |fraction| fraction).into_iter().map(Quat::from_scaled_axis).collect();
        let asked = |hand: &Hand, frame: usize| {
            hand.wrists[frame] - hand.wrist_offset(frame, turns[frame], size) - scaled[frame]
        };
        let offsets = bridge_gaps(&agreed(&self.hands, scaled.len(), asked), |fraction| fraction);
        let mut path: Vec<(Quat, Vec3)> =
            turns.iter().zip(scaled.iter().zip(offsets)).map(|(turn, (at, by))| (*turn, at + by)).collect();
        self.clear_bodies(&mut path);
        self.bring_in_reach(&mut path);
        self.ease_handovers(&mut path, &scaled);
        self.let_go(&mut path, &scaled, &is_held);
        path
    }

    fn moves(&self, hand: &Hand, path: &[(Quat, Vec3)]) -> Vec<HandMove> {
        let eased = |value: &dyn Fn(usize) -> Vec3| fill_gaps(&hand.while_held(value), GRIP_SECONDS * self.fps(), 0.0);
        let offsets = eased(&|frame| {
            path[frame].1 + hand.wrist_offset(frame, path[frame].0, self.cast.size) - hand.wrists[frame]
        });
        let turns = eased(&|frame| scaled_axis(path[frame].0 * hand.turns[frame].inverse()));
        let moves = offsets.into_iter().zip(turns).zip(&hand.weights);
        moves.map(|((offset, turn), weight)| HandMove { offset, turn, hold: weight.min(1.0) }).collect()
    }
}

/// Each prop's path. `None` if cancelled.
pub fn place(props: &[CastProp], bakers: &mut [Baker]) -> Option<Vec<Vec<(Quat, Vec3)>>> {
    if props.is_empty() {
        return Some(Vec::new());
    }
    let steps: Vec<Option<usize>> = bakers.iter().map(|baker| baker.place_of(|step| step.name == GRIPS)).collect();
    for (baker, step) in bakers.iter_mut().zip(&steps) {
        baker.prepare_up_to(step.unwrap_or(baker.plan.after_solve()))?;
    }
    let poses: Vec<RecordedPoses> = bakers.iter().map(|baker| baker.context.record()).collect();
    let (mut paths, mut moves) = (Vec::new(), vec![Vec::new(); bakers.len()]);
    for cast in props {
        let hands =
            cast.holders.iter().map(|holder| Hand::new(holder, &bakers[holder.performer], &poses[holder.performer]));
        let placer = Placer { cast, bakers, poses: &poses, hands: hands.collect() };
        let path = placer.path();
        for hand in &placer.hands {
            moves[hand.holder.performer].push((hand.holder.arm, placer.moves(hand, &path)));
        }
        paths.push(path);
    }
    for ((baker, moves), _) in bakers.iter_mut().zip(moves).zip(steps).filter(|(_, step)| step.is_some()) {
        let grips = AdjustOp::of_hands(&baker.plan.pair, &baker.plan.reaches)?;
        baker.add_step(grips.hand_controls(&baker.context, &moves));
    }
    Some(paths)
}
