//! Planting from the past alone. Heights follow the source's as its foot comes down, so a touchdown
//! needs no foresight; a foot is held from the frame it stops, and eased back once it lifts.

use glam::{Vec3, Vec3A};

use super::body::seat;
use super::limb::Limb;
use super::{Bound, HELD, PER_LIMB, SHIFT, TOE};
use crate::frame::Moment;
use crate::geometry::level;
use crate::signal::{Follower, ease};

#[derive(Default)]
pub struct Memory {
    tread: [Vec3; 2],
    before: Vec<Vec3A>,
    points: Vec<Vec3A>,
    hold: Follower<Vec3>,
    /// The pelvis's rise, which the first limb's memory keeps for all.
    rise: Follower<f32>,
}

impl Memory {
    pub fn new(limb: &Limb) -> Self {
        let room = || Vec::with_capacity(limb.sole.points.len());
        Self { before: room(), points: room(), ..Self::default() }
    }
}

pub fn follow<const N: usize>(
    plant: &Bound,
    now: Moment<N>,
    step: Option<f32>,
    memories: &mut [Memory],
    controls: &mut [f32],
) {
    let (pair, settings) = (now.pair, &plant.settings);
    let last_rise = if step.is_some() { memories[0].rise.value } else { 0.0 };
    let (mut stood, mut bearing, mut highest) = (0.0, 0.0_f32, f32::MAX);
    for ((limb, memory), controls) in plant.limbs.iter().zip(&mut *memories).zip(controls.chunks_mut(PER_LIMB)) {
        let goal = now.goal(limb.chain);
        let Some(tread) = limb.tread else {
            let least = pair.target_floor - limb.pose_sole(now, goal, 0.0, &mut memory.points);
            controls[SHIFT + 1] = last_rise.max(least.min(0.3 * pair.target.leg));
            continue;
        };
        let points = tread.posed(now.source_joint(tread.foot));
        let bearer = usize::from(points[1].y < points[0].y);
        let clearance = (points[bearer].y - pair.source_floor) / pair.source.leg;
        let (near, down) = (ease(clearance, 0.12, 0.04), ease(clearance, 0.045, 0.015));
        controls[TOE] = limb.toe_lift(now, goal) * ease(clearance, 0.09, 0.02);
        let lowest = limb.pose_sole(now, goal, controls[TOE], &mut memory.points) - pair.target_floor;

        match step {
            Some(step) if step > 0.0 => {
                // A foot that is down and moving is on a treadmill or sliding, and should go on doing so.
                let moved = level(points[bearer] - memory.tread[bearer]);
                let meant = moved * pair.ratio * ease(moved.length() / step / pair.source.leg, 0.25, 0.45);
                let held = (memory.hold.value - level(limb.slip(&memory.before, &memory.points, meant)))
                    .clamp_length_max(settings.max_hold * pair.target.leg);
                let mut released = memory.hold;
                let hold = released.follow(Vec3::ZERO, settings.ease, step).lerp(held, down);
                memory.hold = Follower { value: hold, speed: released.speed * (1.0 - down) };
            }
            Some(_) => {}
            None => memory.hold = Follower::default(),
        }
        memory.tread = points;
        std::mem::swap(&mut memory.before, &mut memory.points);

        let under = (clearance + 0.1).min(0.0) * pair.target.leg;
        let matched = clearance * (1.0 - down) * pair.target.leg + under - lowest;
        let shift = memory.hold.value.with_y((last_rise + (matched - last_rise) * near).max(under - lowest));
        controls[SHIFT..SHIFT + 3].copy_from_slice(&shift.to_array());
        controls[HELD] = down;
        (stood, bearing) = (stood + shift.y * down, bearing + down);
        let reach = limb.reach(now);
        highest = highest
            .min(last_rise - near * reach.drop(shift - Vec3::Y * last_rise) + (1.0 - near + 0.01) * pair.target.leg);
    }
    if settings.pelvis {
        let (seat, rise) = (seat(now), &mut memories[0].rise);
        let stood = (stood + last_rise * (1.0 - bearing).max(0.0)) / bearing.max(1.0);
        let wanted = (stood + (seat.to_floor - stood) * seat.resting).min(highest).max(seat.least);
        match step {
            Some(step) => _ = rise.follow(wanted, 0.12, step),
            None => *rise = Follower { value: wanted, speed: 0.0 },
        }
        controls[controls.len() - 1] = rise.value;
        for (_, controls) in
            plant.limbs.iter().zip(controls.chunks_mut(PER_LIMB)).filter(|(limb, _)| limb.tread.is_none())
        {
            controls[SHIFT + 1] += rise.value - last_rise;
        }
    }
}
