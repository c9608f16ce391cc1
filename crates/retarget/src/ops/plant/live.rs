//! Planting from the past alone. Heights follow the source's as its foot comes down, so a touchdown
//! needs no foresight; a foot is held from the frame it stops, and eased back once it lifts.

use glam::Vec3;

use super::body::seat;
use super::limb::Limb;
use super::{Bound, HELD, PER_LIMB, SHIFT, TOE};
use crate::frame::Moment;
use crate::geometry::level;
use crate::lanes::Real;
use crate::signal::{Follower, ease};
use crate::surface::PosedSole;

#[derive(Default)]
pub struct Memory {
    tread: [Vec3; 2],
    before: PosedSole<1>,
    sole: PosedSole<1>,
    hold: Follower<Vec3>,
    /// The pelvis's rise, which the first limb's memory keeps for all.
    rise: Follower<f32>,
}

impl Memory {
    pub fn new(limb: &Limb) -> Self {
        let room = || PosedSole::with_room(limb.sole.points.len());
        Self { before: room(), sole: room(), ..Self::default() }
    }
}

pub fn follow(plant: &Bound, now: Moment<1>, step: Option<f32>, memories: &mut [Memory], controls: &mut [f32]) {
    let (pair, settings, view) = (now.pair, &plant.settings, now.view());
    let last_rise = if step.is_some() { memories[0].rise.value } else { 0.0 };
    let (mut stood, mut bearing, mut highest) = (0.0, 0.0_f32, f32::MAX);
    for ((limb, memory), controls) in plant.limbs.iter().zip(&mut *memories).zip(controls.chunks_mut(PER_LIMB)) {
        let goal = view.goal(limb.chain);
        let Some(tread) = limb.tread else {
            controls[SHIFT + 1] = last_rise;
            if limb.may_touch(pair, goal.at.y + last_rise - pair.target_floor).any_positive() {
                let least = pair.target_floor - memory.sole.pose(&limb.sole, &view.at_goal(limb.chain, &goal)).0[0];
                controls[SHIFT + 1] = last_rise.max(least.min(0.3 * pair.target.leg));
            }
            continue;
        };
        let points = tread.posed(now.source_joint(tread.foot));
        let bearer = usize::from(points[1].y < points[0].y);
        let clearance = (points[bearer].y - pair.source_floor) / pair.source.leg;
        let (near, down) = (ease(clearance, 0.12, 0.04), ease(clearance, 0.045, 0.015));
        let (placed, toe) = limb.placed(view, &goal, Real([ease(clearance, 0.09, 0.02)]));
        let lowest = memory.sole.pose(&limb.sole, &placed).0[0] - pair.target_floor;
        controls[TOE] = toe.0[0];

        match step {
            Some(step) if step > 0.0 => {
                // A foot that is down and moving is on a treadmill or sliding, and should go on doing so.
                let moved = level(points[bearer] - memory.tread[bearer]);
                let meant = moved * pair.ratio * ease(moved.length() / step / pair.source.leg, 0.25, 0.45);
                let slip =
                    (down > 0.0).then(|| memory.sole.slip(&limb.sole, &mut memory.before, meant.into(), limb.patch));
                let held = (memory.hold.value - slip.map_or(Vec3::ZERO, |slip| level(slip.lane(0))))
                    .clamp_length_max(settings.max_hold * pair.target.leg);
                let mut released = memory.hold;
                let hold = released.follow(Vec3::ZERO, settings.ease, step).lerp(held, down);
                memory.hold = Follower { value: hold, speed: released.speed * (1.0 - down) };
            }
            Some(_) => {}
            None => memory.hold = Follower::default(),
        }
        memory.tread = points;
        std::mem::swap(&mut memory.before, &mut memory.sole);

        let under = (clearance + 0.1).min(0.0) * pair.target.leg;
        let matched = clearance * (1.0 - down) * pair.target.leg + under - lowest;
        let shift = memory.hold.value.with_y((last_rise + (matched - last_rise) * near).max(under - lowest));
        controls[SHIFT..SHIFT + 3].copy_from_slice(&shift.to_array());
        controls[HELD] = down;
        (stood, bearing) = (stood + shift.y * down, bearing + down);
        let drop = limb.reach(view).drop((shift - Vec3::Y * last_rise).into()).0[0];
        highest = highest.min(last_rise - near * drop + (1.0 - near + 0.01) * pair.target.leg);
    }
    if settings.pelvis {
        let (seat, rise) = (seat(view), &mut memories[0].rise);
        let stood = (stood + last_rise * (1.0 - bearing).max(0.0)) / bearing.max(1.0);
        let wanted = Real([stood]).lerp(seat.to_floor, seat.resting).min(highest).max(seat.least).0[0];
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
