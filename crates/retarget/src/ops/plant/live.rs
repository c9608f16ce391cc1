//! Planting from the past alone. Heights follow the source's as its foot comes down, so a touchdown
//! needs no foresight; a foot is held from the frame it stops, and eased back once it lifts.

use glam::Vec3;
use rigcast_math::geometry::horizontal;
use rigcast_math::signal::{DampedSpring, smoothstep};

use super::limb::PlantedLimb;
use super::{CHANNELS_PER_LIMB, HOLD_WEIGHT, PlantOp, TOE_LIFT, TRANSLATION};
use crate::frame::FrameView;
use crate::posed_sole::PosedSole;

/// The pelvis follows its wanted height within about this long.
const PELVIS_SECONDS: f32 = 0.12;

#[derive(Default)]
pub struct LiveState {
    foot_points: [Vec3; 2],
    before: PosedSole<1>,
    sole: PosedSole<1>,
    /// The same two of the source, where it has a skin.
    source_soles: [PosedSole<1>; 2],
    hold: DampedSpring<Vec3>,
    /// The pelvis's rise, which the first limb's memory keeps for all.
    rise: DampedSpring<f32>,
}

impl LiveState {
    pub fn new(limb: &PlantedLimb) -> Self {
        let room = || PosedSole::with_capacity(limb.sole.points.len());
        let source_room = |_| PosedSole::with_capacity(limb.source_sole.as_ref().map_or(0, |sole| sole.points.len()));
        Self { before: room(), sole: room(), source_soles: std::array::from_fn(source_room), ..Self::default() }
    }
}

pub fn prepare(
    plant: &PlantOp,
    view: FrameView<1>,
    delta_time: Option<f32>,
    live_states: &mut [LiveState],
    controls: &mut [f32],
) {
    let (pair, settings, block) = (view.pair, &plant.settings, view.block());
    let last_rise = if delta_time.is_some() { live_states[0].rise.value } else { 0.0 };
    let (mut stood, mut total_contact, mut highest) = (0.0, 0.0_f32, f32::MAX);
    for ((limb, live_state), controls) in
        plant.limbs.iter().zip(&mut *live_states).zip(controls.chunks_mut(CHANNELS_PER_LIMB))
    {
        let goal = block.goal(limb.chain);
        let Some(foot_points) = limb.foot_points else {
            controls[TRANSLATION + 1] = last_rise;
            continue;
        };
        let points = foot_points.posed(view.source_joint(foot_points.foot));
        let lower_point = usize::from(points[1].y < points[0].y);
        let [source_sole, source_before] = &mut live_state.source_soles;
        let source_height = limb.source_clearance(block, source_sole);
        let clearance = source_height.0[0] / pair.source.leg_length;
        let (near, down) = (smoothstep(clearance, 0.12, 0.04), smoothstep(clearance, 0.045, 0.015));
        let (placed, toe) = limb.pose_at_goal(block, &goal, limb.nearness(pair, source_height));
        let lowest = live_state.sole.pose(&limb.sole, &placed).0[0] - pair.target_floor;
        controls[TOE_LIFT] = toe.0[0];

        match delta_time {
            Some(delta_time) if delta_time > 0.0 => {
                // A foot that is down and moving is on a treadmill or sliding, and should go on doing so.
                let moved = horizontal(points[lower_point] - live_state.foot_points[lower_point]);
                let meant = moved
                    * pair.size_ratio
                    * smoothstep(moved.length() / delta_time / pair.source.leg_length, 0.25, 0.45);
                let slip = (down > 0.0).then(|| {
                    let slip =
                        live_state.sole.slip(&limb.sole, &mut live_state.before, meant.into(), limb.contact_patch);
                    let mut authored = |sole| {
                        source_sole.slip(
                            sole,
                            source_before,
                            (meant / pair.size_ratio).into(),
                            limb.contact_patch / pair.size_ratio,
                        )
                    };
                    limb.source_sole.as_ref().map_or(slip, |sole| slip - authored(sole) * pair.size_ratio)
                });
                let held = (live_state.hold.value - slip.map_or(Vec3::ZERO, |slip| horizontal(slip.lane(0))))
                    .clamp_length_max(limb.max_hold);
                let mut released = live_state.hold;
                let hold = released.step_towards(Vec3::ZERO, settings.ease, delta_time).lerp(held, down);
                live_state.hold = DampedSpring { value: hold, velocity: released.velocity * (1.0 - down) };
            }
            Some(_) => {}
            None => live_state.hold = DampedSpring::default(),
        }
        live_state.foot_points = points;
        std::mem::swap(source_sole, source_before);
        std::mem::swap(&mut live_state.before, &mut live_state.sole);

        let under = limb.least_height(pair, source_height).0[0];
        let matched = limb.matching_height(pair, source_height, lowest.into()).0[0] - lowest;
        let shift = live_state.hold.value.with_y((last_rise + (matched - last_rise) * near).max(under - lowest));
        controls[TRANSLATION..TRANSLATION + 3].copy_from_slice(&shift.to_array());
        controls[HOLD_WEIGHT] = down;
        (stood, total_contact) = (stood + shift.y * down, total_contact + down);
        let drop = limb.extension(block).needed_drop((shift - Vec3::Y * last_rise).into()).0[0];
        highest = highest.min(last_rise - near * drop + (1.0 - near + 0.01) * pair.target.leg_length);
    }
    if settings.pelvis {
        let rise = &mut live_states[0].rise;
        let stood = (stood + last_rise * (1.0 - total_contact).max(0.0)) / total_contact.max(1.0);
        let wanted = stood.min(highest);
        match delta_time {
            Some(delta_time) => _ = rise.step_towards(wanted, PELVIS_SECONDS, delta_time),
            None => *rise = DampedSpring { value: wanted, velocity: 0.0 },
        }
        controls[controls.len() - 1] = rise.value;
        for (_, controls) in plant
            .limbs
            .iter()
            .zip(controls.chunks_mut(CHANNELS_PER_LIMB))
            .filter(|(limb, _)| limb.foot_points.is_none())
        {
            controls[TRANSLATION + 1] += rise.value - last_rise;
        }
    }
}
