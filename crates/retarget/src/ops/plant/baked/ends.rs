//! Makes a clip's first and last frames depend on their own pose alone, so that clips which meet go on meeting.

use rigcast_math::signal::smoothstep;
use rigcast_math::simd::{LANES, SimdFloat, SimdQuat, SimdVec3};
use rigcast_rig::FrameId;

use crate::frame::BlockView;
use crate::op::Controls;
use crate::ops::plant::body::levelling;
use crate::ops::plant::limb::PlantedLimb;
use crate::ops::plant::{CHANNELS_PER_LIMB, HOLD_WEIGHT, PELVIS_CHANNELS, PlantOp, TOE_LIFT, TRANSLATION};
use crate::posed_sole::PosedSole;

/// Planting from one pose, with nothing known of the frames around it. Returns the op's controls.
pub fn from_pose(plant: &PlantOp, view: BlockView<LANES>, lane: usize) -> Vec<f32> {
    let (pair, mut sole) = (view.pair, PosedSole::default());
    let tilt = if plant.settings.pelvis { levelling(plant, view, &mut sole) } else { SimdVec3::ZERO };
    let mut controls = vec![SimdFloat::ZERO; CHANNELS_PER_LIMB * plant.limbs.len() + PELVIS_CHANNELS];
    let (mut standing, mut bearing, mut feet) = (SimdFloat::ZERO, SimdFloat::ZERO, Vec::new());
    for (limb, controls) in plant.limbs.iter().zip(controls.chunks_mut(CHANNELS_PER_LIMB)) {
        let (clearance, carried) =
            (limb.source_clearance(view, &mut sole), limb.carried(view, SimdQuat::from_scaled_axis(tilt)));
        let near = limb.nearness(pair, clearance);
        controls[HOLD_WEIGHT] = near;
        if limb.foot_points.is_some() {
            let (placed, toe_lift) = limb.pose_at_goal(view, &view.goal(limb.chain), near);
            let lowest = sole.pose(&limb.sole, &placed) - pair.target_floor;
            let matched = limb.matching_height(pair, clearance, lowest) - lowest;
            controls[TOE_LIFT] = toe_lift;
            (standing, bearing) = (standing + (matched - carried.y) * near, bearing + near);
            let over_floor = limb.stance_offset(view, clearance) + carried * (-near + 1.0);
            feet.push((
                SimdVec3 { y: matched, ..over_floor },
                carried,
                near,
                limb.least_height(pair, clearance) - lowest,
            ));
        } else {
            feet.push((carried, carried, SimdFloat::ZERO, f32::MIN.into()));
        }
    }
    let mut rise = SimdFloat::ZERO;
    if plant.settings.pelvis {
        let standing = standing / bearing.max(1.0);
        let drop = |(limb, &(planted, carried, near, _)): (&PlantedLimb, &(SimdVec3<LANES>, _, _, _))| {
            limb.extension(view).needed_drop(planted - carried - SimdVec3 { y: standing, ..SimdVec3::ZERO }) * near
        };
        rise = standing - plant.limbs.iter().zip(&feet).map(drop).fold(SimdFloat::ZERO, SimdFloat::max);
    }
    for ((planted, carried, near, min_rise), controls) in feet.into_iter().zip(controls.chunks_mut(CHANNELS_PER_LIMB)) {
        let height = (carried.y + rise).lerp(planted.y, near).max(min_rise);
        controls[TRANSLATION..][..3].copy_from_slice(&[planted.x, height, planted.z]);
    }
    let pelvis = controls.len() - PELVIS_CHANNELS;
    controls[pelvis..].copy_from_slice(&[tilt.x, tilt.y, tilt.z, rise]);
    controls.iter().map(|control| control.0[lane]).collect()
}

/// Leads each channel to its value at either end. `fades` gives the frames that it has for that at each.
pub fn lead_to(controls: &mut Controls, ends: &[Vec<f32>; 2], last: usize, fades: impl Fn(usize) -> [usize; 2]) {
    for (end, values) in ends.iter().enumerate() {
        let frame = |distance: usize| FrameId::new(if end == 0 { distance } else { last - distance });
        for (channel, value) in values.iter().enumerate() {
            let (gap, fade) = (value - controls.frame(frame(0))[channel], fades(channel)[end].min(last).max(1));
            for distance in 0..fade {
                controls.frame_mut(frame(distance))[channel] += gap * smoothstep(distance as f32, fade as f32, 0.0);
            }
        }
    }
}
