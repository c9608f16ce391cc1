//! The whole skin against the floor: what goes through it, what should lie on it, and a body that never lands.

use glam::Vec3;

use super::feet::SWIMMING_DEPTH_CM;
use super::series::around;
use super::{Contact, Measure, Pairing};
use crate::Check;
use crate::body::{Limb, degrees};
use crate::sampled::SampledBody;
use crate::skin::{Region, SkinPart};

/// Centimetres within which the source's skin lies on the floor.
const RESTING_CM: f32 = 1.5;
/// A trunk reads as sitting from this high, since thick thighs may hold it up.
const SITTING_CM: f32 = 3.0;
/// Skin that is higher than this is not measured exactly.
const CEILING_CM: f32 = 25.0;
/// A leg is under the body while the line from hip to ankle is this near the vertical.
const MAX_SQUAT_DEGREES: f32 = 50.0;
/// No jump takes this long.
const MAX_FLIGHT_SECONDS: f32 = 1.0;
/// A capture that stays higher than this is climbing, or stands on something that its file does not show.
const MAX_DRIFT_CM: f32 = 15.0;

/// Each part of a body's skin, with its height in every sample.
fn heights<'a>(sampled: &SampledBody<'a>) -> Vec<(&'a SkinPart, Vec<f32>)> {
    let mut parts: Vec<_> = sampled.body.skin.parts.iter().map(|part| (part, Vec::new())).collect();
    for n in sampled.samples().take_while(|_| !sampled.body.skin.parts.is_empty()) {
        let world = sampled.world(n);
        for (part, heights) in &mut parts {
            let world = sampled.levelled(&world, &part.chain, n * sampled.sampling.step());
            heights.push(sampled.height_of(&part.patch, &world, CEILING_CM));
        }
    }
    parts
}

fn least(values: &[f32]) -> f32 {
    values.iter().copied().fold(f32::MAX, f32::min)
}

/// By sample, the height of a body's lowest point, going by its joints where it has no skin.
fn lowest(sampled: &SampledBody, parts: &[(&SkinPart, Vec<f32>)], n: usize) -> f32 {
    let skin = parts.iter().filter(|(part, _)| part.region != Region::Held).map(|(_, heights)| heights[n]);
    let is_bare = |chain: &str| sampled.body.skin.part(Region::Foot, chain).is_none();
    let feet = sampled.body.legs.iter().filter(|leg| is_bare(&leg.chain)).flat_map(|leg| {
        let height = |joint: usize| sampled.levelled_point(sampled.position(joint, n), &leg.chain, n).y;
        leg.foot().map(move |joint| (height(joint) - sampled.standing_height(leg, joint)) * sampled.to_cm())
    });
    let others = sampled.body.limbs().flat_map(|limb| [limb.base, limb.middle, limb.end]).filter(|_| parts.is_empty());
    let others = others.map(|joint| (sampled.position(joint, n).y - sampled.floor) * sampled.to_cm());
    skin.chain(feet).chain(others).fold(CEILING_CM, f32::min)
}

/// Whether a body is upright on its feet. If its legs are short its trunk may then graze the floor, but does not sit.
fn squats(sampled: &SampledBody, n: usize) -> bool {
    let is_under = |leg: &Limb| degrees(sampled.bone([leg.end, leg.base], n), Vec3::Y) < MAX_SQUAT_DEGREES;
    sampled.torso(n).is_some_and(|torso| torso.y > 0.5 * torso.length()) && sampled.body.legs.iter().any(is_under)
}

pub(super) fn measure(pair: &Pairing, measures: &mut Vec<Measure>, contacts: &mut Vec<Contact>) {
    let Pairing { source, target, .. } = pair;
    if source.body.legs.is_empty() || target.body.legs.is_empty() {
        return;
    }
    let [own_parts, parts] = [*source, *target].map(heights);
    let own_lowest: Vec<f32> = source.samples().map(|n| lowest(source, &own_parts, n)).collect();
    let (is_authored, reach) = (!own_parts.is_empty(), target.sampling.samples_in(0.1));

    for (part, heights) in parts.iter().filter(|(part, _)| part.region != Region::Foot) {
        let own = pair.source_part(part).map(|place| &own_parts[place]);
        let at_rest = target.height_of(&part.patch, &target.body.rest, 0.0);
        // No two bodies divide their skin alike, so the source's deepest part lets off every part.
        let own_depth = |n: usize| if is_authored { least(around(&own_lowest, n, 1)) } else { 0.0 };
        let let_off = |n: usize| own.map_or(0.0, |(_, own)| least(around(own, n, 1))).min(own_depth(n)).min(at_rest);
        let sunk = target.samples().map(|n| (own_lowest[n] > -SWIMMING_DEPTH_CM).then(|| let_off(n) - heights[n]));
        measures.push(Measure::new(Check::Sink, &part.name(), sunk).of_chain(&part.chain));

        let name = match part.region {
            Region::Trunk => "trunk",
            Region::Hand => "hand",
            Region::Leg => "leg",
            _ => continue,
        };
        // What is that near the floor even as it stands, such as a short shin, does not lie on it.
        let can_lie = |own: &SkinPart| source.height_of(&own.patch, &source.body.rest, CEILING_CM) > 2.0 * RESTING_CM;
        let Some((own_part, own)) = own.filter(|(own, _)| can_lie(own)) else { continue };
        let near = |n: usize| {
            if part.region == Region::Trunk { own[n] < SITTING_CM && !squats(source, n) } else { own[n] < RESTING_CM }
        };
        let lies: Vec<bool> = source.samples().map(|n| near(n) && own_lowest[n] > -SWIMMING_DEPTH_CM).collect();
        contacts.extend(Contact::over(pair, &own_part.chain, name, "floor", &lies));
        let lifted =
            target.samples().map(|n| lies[n].then(|| heights[n] - own[n].max(0.0) * pair.leg_growth())).collect();
        let measure = Measure::sustained(Check::Float, &part.name(), lifted, reach).of_chain(&part.chain);
        measures.extend((measure.count > 0).then_some(measure));
    }

    let lowest: Vec<f32> = target.samples().map(|n| lowest(target, &parts, n)).collect();
    let (reach, mut stands) = (target.sampling.samples_in(0.5 * MAX_FLIGHT_SECONDS), vec![false; lowest.len()]);
    for span in pair.case.trial.analysis.contacts() {
        let step = target.sampling.step();
        stands[span.frames.start / step..span.frames.end.div_ceil(step)].fill(true);
    }
    let on_step: Vec<bool> = source.samples().map(|n| stands[n] && own_lowest[n] > 0.5 * MAX_DRIFT_CM).collect();
    let growth = pair.leg_growth();
    let hover = |n: usize| {
        let [own, result] = [&own_lowest, &lowest].map(|heights| least(around(heights, n, reach)));
        let is_meant = is_authored || around(&on_step, n, 2 * reach).contains(&true);
        let is_whole = lowest.len() <= 2 * reach || (reach..lowest.len() - reach).contains(&n);
        (is_whole && own < if is_authored { RESTING_CM } else { MAX_DRIFT_CM })
            .then(|| result - if is_meant { own.max(0.0) * growth } else { 0.0 })
    };
    measures.push(Measure::new(Check::Hover, "the body", target.samples().map(hover)));
}
