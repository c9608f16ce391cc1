//! Slide, float and sink of the soles. Stances are found here afresh, so that a stance which the
//! solver missed is still held against it.

use glam::{Affine3A, Vec3};
use serde::{Deserialize, Serialize};

use super::series::{quantile, sustained};
use super::{Measure, Pairing};
use crate::Check;
use crate::body::{Limb, Take};
use crate::skin::Patch;

/// Centimetres, and centimetres a second. A planted joint is this near its lowest, and this still.
const LOW: f32 = 2.5;
const RISING: f32 = 10.0;
const STILL: f32 = 21.0;
/// A foot this far from where it would stand is not on the floor, though it gets no lower.
const OFF_FLOOR: f32 = 12.0;
/// Skin this near a sole's lowest point bears on the floor.
const BEARING: f32 = 0.85;

/// One foot over time, for plots: centimetres, and centimetres a second, a sample.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FootTrace {
    pub chain: String,
    pub planted: Vec<bool>,
    /// Of the source, then of the target.
    pub height: [Vec<f32>; 2],
    pub speed: [Vec<f32>; 2],
}

/// Over the step that ends at `sample`, in centimetres a second.
fn velocity(take: &Take, joint: usize, sample: usize) -> Vec3 {
    let end = sample.max(1).min(take.samples().end - 1);
    (take.at(joint, end) - take.at(joint, end.saturating_sub(1))) * take.sampling.rate() * take.to_cm()
}

fn median(vectors: &[Vec3]) -> Vec3 {
    [0, 1, 2].map(|axis| quantile(vectors.iter().map(|vector| vector[axis]), 0.5).unwrap_or(0.0)).into()
}

/// Centimetres that a foot's joint is above where it is when the character stands on the floor.
fn lift(take: &Take, leg: &Limb, joint: usize, sample: usize) -> f32 {
    let height = |joint: usize| take.neutral[joint].translation.y;
    let lowest = leg.foot().map(height).fold(f32::MAX, f32::min);
    let standing = height(joint) - lowest + take.leg * if leg.toe.is_some() { 0.02 } else { 0.07 };
    (take.at(joint, sample).y - take.floor - standing) * take.to_cm()
}

/// For each leg and each of its joints, the samples in which it is planted; and the ground's velocity.
fn stances(source: &Take, legs: &[&Limb]) -> (Vec<Vec<Vec<bool>>>, Vec3) {
    let heights = |place: usize| {
        legs.iter()
            .filter_map(move |leg| leg.foot().nth(place))
            .flat_map(|joint| source.samples().map(move |n| source.at(joint, n).y))
    };
    let lowest = [0, 1].map(|place| quantile(heights(place), 0.05).unwrap_or(0.0));
    let is_low = |leg: &Limb, place: usize, joint: usize, sample: usize| {
        let height = source.at(joint, sample).y.max(source.at(joint, sample.saturating_sub(1)).y);
        (height - lowest[place]) * source.to_cm() < LOW
            && velocity(source, joint, sample).y.abs() < RISING
            && lift(source, leg, joint, sample).abs() < OFF_FLOOR
    };
    let mut low: Vec<Vec<Vec<bool>>> = legs
        .iter()
        .map(|leg| {
            leg.foot()
                .enumerate()
                .map(|(place, joint)| source.samples().map(|n| is_low(leg, place, joint, n)).collect())
                .collect()
        })
        .collect();
    let ground = Some(ground_velocity(source, legs, &low)).filter(|ground| ground.length() > STILL).unwrap_or_default();
    for (joint, flags) in legs.iter().zip(&mut low).flat_map(|(leg, joints)| leg.foot().zip(joints)) {
        flags
            .iter_mut()
            .enumerate()
            .for_each(|(n, flag)| *flag &= (velocity(source, joint, n) - ground).length() < STILL);
    }
    (low, ground)
}

fn ground_velocity(take: &Take, legs: &[&Limb], flags: &[Vec<Vec<bool>>]) -> Vec3 {
    let joints = legs.iter().zip(flags).flat_map(|(leg, flags)| leg.foot().zip(flags));
    let moving =
        joints.flat_map(|(joint, flags)| take.samples().filter(|&n| flags[n]).map(move |n| velocity(take, joint, n)));
    median(&moving.collect::<Vec<_>>()).with_y(0.0)
}

/// Each leg's sole in each sample: the height of its lowest point, and the speed over the ground of
/// the stillest point that bears on it.
fn soles(take: &Take, legs: &[(&Limb, Option<&Patch>)], ground: Vec3) -> Vec<Vec<[f32; 2]>> {
    let points = |world: &[Affine3A]| -> Vec<Vec<Vec3>> {
        let bare = |leg: &Limb| leg.foot().map(|joint| Vec3::from(world[joint].translation)).collect();
        let in_cm = |point: Vec3| (point - Vec3::Y * take.floor) * take.to_cm();
        let sole = |&(leg, skin): &(&Limb, Option<&Patch>)| skin.map_or_else(|| bare(leg), |skin| skin.points(world));
        legs.iter().map(|leg| sole(leg).into_iter().map(in_cm).collect()).collect()
    };
    let mut traces = vec![Vec::new(); legs.len()];
    let mut before = points(&take.world(1.min(take.samples().end - 1)));
    for sample in take.samples() {
        let now = points(&take.world(sample));
        let rate = take.sampling.rate() * if sample == 0 { -1.0 } else { 1.0 };
        for (((trace, &(leg, skin)), now), before) in traces.iter_mut().zip(legs).zip(&now).zip(&before) {
            let level = |(a, b): (&Vec3, &Vec3)| (a.y + b.y) / 2.0;
            let lowest = now.iter().zip(before).map(level).fold(f32::MAX, f32::min);
            let bearing = now.iter().zip(before).filter(|&pair| skin.is_none() || level(pair) < lowest + BEARING);
            let speed = bearing.map(|(a, b)| ((*a - *b) * rate - ground).with_y(0.0).length()).fold(f32::MAX, f32::min);
            let height = match skin {
                Some(_) => now.iter().map(|point| point.y).fold(f32::MAX, f32::min),
                None => leg.foot().map(|joint| bare_height(take, leg, joint, sample)).fold(f32::MAX, f32::min),
            };
            trace.push([height, speed]);
        }
        before = now;
    }
    traces
}

/// A bare joint is on the floor when it is as high as at rest, if the rest stands on the floor.
fn bare_height(take: &Take, leg: &Limb, joint: usize, sample: usize) -> f32 {
    let standing = take.body.at_rest(joint).y - take.body.character.floor();
    if take.body.character.has_neutral_rest() && (-0.05..0.25).contains(&(standing / take.leg)) {
        (take.at(joint, sample).y - take.floor - standing) * take.to_cm()
    } else {
        lift(take, leg, joint, sample)
    }
}

pub(super) fn measure(pair: &Pairing, measures: &mut Vec<Measure>) -> Vec<FootTrace> {
    let Pairing { source, target, skin, .. } = pair;
    let paired = target.body.legs.iter().zip(&skin.feet).filter_map(|(leg, skin)| {
        Some((source.body.limb(pair.source_chain(&leg.chain)?)?, (leg, Some(skin).filter(|skin| !skin.is_empty()))))
    });
    let (source_legs, target_legs): (Vec<&Limb>, Vec<_>) = paired.unzip();
    let (by_joint, source_ground) = stances(source, &source_legs);
    let in_place = source_ground != Vec3::ZERO;
    let target_limbs: Vec<&Limb> = target_legs.iter().map(|(leg, _)| *leg).collect();
    let target_ground = if in_place { ground_velocity(target, &target_limbs, &by_joint) } else { Vec3::ZERO };
    let own = soles(source, &source_legs.iter().map(|&leg| (leg, None)).collect::<Vec<_>>(), source_ground);
    let made = soles(target, &target_legs, target_ground);
    let reach = target.sampling.samples_in(0.1);

    let mut traces = Vec::new();
    for (index, leg) in target_limbs.iter().enumerate() {
        let (own, made) = (&own[index], &made[index]);
        let given = pair.given_contacts(&source_legs[index].chain);
        let planted =
            given.unwrap_or_else(|| target.samples().map(|n| by_joint[index].iter().any(|flags| flags[n])).collect());
        let in_stance = |value: &dyn Fn(usize) -> f32| -> Vec<Option<f32>> {
            target.samples().map(|n| planted[n].then(|| value(n))).collect()
        };
        let held = |check: Check, values: Vec<Option<f32>>| {
            let mean = (values.iter().flatten().sum::<f32>() / values.iter().flatten().count().max(1) as f32).max(0.0);
            let smooth =
                sustained(&values, reach).into_iter().zip(&values).map(|(smooth, value)| value.map(|_| smooth));
            Measure { mean, ..Measure::new(check, &leg.chain, smooth) }
        };
        if !pair.case.in_place {
            // Nothing says how fast a treadmill runs, so the source's own unevenness is let off.
            measures.push(held(Check::Slide, in_stance(&|n| made[n][1] - if in_place { own[n][1] } else { 0.0 })));
        }
        measures.push(held(Check::Float, in_stance(&|n| made[n][0].max(0.0))));
        let mean = Measure::new(Check::Sink, "", in_stance(&|n| -made[n][0]));
        let sunk = target.samples().map(|n| (own[n][0] > -OFF_FLOOR).then_some(-made[n][0]));
        measures.push(Measure { mean: mean.mean, count: mean.count, ..Measure::new(Check::Sink, &leg.chain, sunk) });

        let column = |column: usize| [own, made].map(|trace| trace.iter().map(|row| row[column]).collect());
        traces.push(FootTrace { chain: leg.chain.clone(), planted, height: column(0), speed: column(1) });
    }
    traces
}
