//! Slide, float and sink of the soles.

use glam::{Affine3A, Vec3};
use serde::{Deserialize, Serialize};

use super::series::around;
use super::stances::{FootContacts, contacts, median};

use super::{Measure, Pairing};
use crate::Check;
use crate::body::Limb;
use crate::sampled::SampledBody;
use crate::skin::{Patch, Region};

/// Centimetres. Skin this near a sole's lowest point bears on the floor.
const CONTACT_BAND_CM: f32 = 0.85;
/// A source whose foot is this deep is swimming, and the target may follow it.
pub(super) const SWIMMING_DEPTH_CM: f32 = 12.0;
/// Below this rate, the poses between keys are measured too.
const SMOOTH_FPS: f64 = 29.0;

/// One foot over time, for plots: centimetres, and centimetres a second, a sample.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FootTrace {
    pub chain: String,
    pub planted: Vec<bool>,
    /// Of the source, then of the target.
    pub height: [Vec<f32>; 2],
    pub speed: [Vec<f32>; 2],
}

/// A foot's skin, or its joints where it has none.
struct Sole<'a> {
    sampled: &'a SampledBody<'a>,
    leg: &'a Limb,
    skin: Option<&'a Patch>,
}

impl<'a> Sole<'a> {
    fn new(sampled: &'a SampledBody<'a>, leg: &'a Limb) -> Self {
        Self { sampled, leg, skin: sampled.body.skin.part(Region::Foot, &leg.chain) }
    }

    /// Centimetres, with height zero where each point is on the floor.
    fn points(&self, world: &[Affine3A], frame: usize) -> Vec<Vec3> {
        let (Self { sampled, leg, skin }, to_cm) = (self, self.sampled.to_cm());
        let world = &sampled.levelled(world, &leg.chain, frame);
        let above = |point: Vec3, floor: f32| (point - Vec3::Y * floor) * to_cm;
        match skin {
            Some(skin) => skin.points(world).into_iter().map(|point| above(point, sampled.floor)).collect(),
            None => leg
                .foot()
                .map(|joint| above(world[joint].translation.into(), sampled.standing_height(leg, joint)))
                .collect(),
        }
    }

    /// For each sample, the height of the lowest point, and what `reduce` makes of the velocities of
    /// the points that bear on the floor.
    fn follow<T>(&self, reduce: impl Fn(Vec<Vec3>) -> T) -> (Vec<f32>, Vec<T>) {
        let sampled = self.sampled;
        let at = |sample: usize| self.points(&sampled.world(sample), sample * sampled.sampling.step());
        let mut before = at(1.min(sampled.samples().end - 1));
        let step = |sample: usize| {
            let (now, rate) = (at(sample), sampled.sampling.rate() * if sample == 0 { -1.0 } else { 1.0 });
            let level = |(a, b): (&Vec3, &Vec3)| (a.y + b.y) / 2.0;
            let least = now.iter().zip(&before).map(level).fold(f32::MAX, f32::min);
            let bearing =
                now.iter().zip(&before).filter(|&pair| self.skin.is_none() || level(pair) < least + CONTACT_BAND_CM);
            let result = (lowest(&now), reduce(bearing.map(|(a, b)| ((*a - *b) * rate).with_y(0.0)).collect()));
            before = now;
            result
        };
        sampled.samples().map(step).unzip()
    }

    /// The sole's lowest height between the previous sample and this one.
    fn dip(&self, sample: usize) -> f32 {
        let at = |share: f64| {
            let frame = (sample as f64 - share).max(0.0);
            lowest(&self.points(&self.sampled.world_at_frame(frame), frame.round() as usize))
        };
        if self.sampled.sampling.fps < SMOOTH_FPS { at(0.33).min(at(0.67)) } else { f32::MAX }
    }
}

fn lowest(points: &[Vec3]) -> f32 {
    points.iter().map(|point| point.y).fold(f32::MAX, f32::min)
}

/// Each sole's heights, and the speeds over the ground of its stillest bearing point.
fn trace(soles: &[Sole], contacts: &FootContacts) -> Vec<(Vec<f32>, Vec<f32>)> {
    let carried = |(sole, planted): (&Sole, &Vec<bool>)| {
        let velocities = sole.follow(|velocities| velocities).1;
        velocities
            .into_iter()
            .zip(planted.clone())
            .filter(|(_, planted)| *planted)
            .flat_map(|(velocities, _)| velocities)
    };
    let ground = if contacts.on_treadmill {
        median(&soles.iter().zip(&contacts.planted).flat_map(carried).collect::<Vec<_>>())
    } else {
        Vec3::ZERO
    };
    let stillest =
        |velocities: Vec<Vec3>| velocities.iter().map(|velocity| velocity.distance(ground)).fold(f32::MAX, f32::min);
    soles.iter().map(|sole| sole.follow(stillest)).collect()
}

pub(super) fn measure(pair: &Pairing, measures: &mut Vec<Measure>) -> Vec<FootTrace> {
    let Pairing { source, target, case } = pair;
    let paired = target
        .body
        .legs
        .iter()
        .filter_map(|leg| Some((source.body.limb(pair.source_chain(&leg.chain)?)?, Sole::new(target, leg))));
    let (source_legs, soles): (Vec<&Limb>, Vec<Sole>) = paired.unzip();
    let mut contacts = contacts(source, &source_legs);
    for (leg, planted) in source_legs.iter().zip(&mut contacts.planted) {
        pair.given_contacts(&leg.chain).into_iter().for_each(|given| *planted = given);
    }
    let source_soles: Vec<Sole> = source_legs.iter().map(|leg| Sole::new(source, leg)).collect();
    let traces = trace(&source_soles, &contacts).into_iter().zip(trace(&soles, &contacts));

    let mut plots = Vec::new();
    let (growth, reach) = (pair.leg_growth(), target.sampling.samples_in(0.1));
    let legs = source_soles.iter().zip(&soles).zip(contacts.planted);
    for (((own, sole), planted), ((own_height, own_speed), (height, speed))) in legs.zip(traces) {
        // Someone has watched a source with a mesh, so what its feet do is meant. Raw capture's slides are noise.
        let (chain, is_authored) = (&sole.leg.chain, own.skin.is_some());
        let in_stance = |value: &dyn Fn(usize) -> f32| -> Vec<Option<f32>> {
            target.samples().map(|n| planted[n].then(|| value(n))).collect()
        };
        if !case.solved.in_place {
            // A treadmill's speed is unknown, so the source's own slide is subtracted there too.
            let let_off = |n: usize| if is_authored || contacts.on_treadmill { own_speed[n] * growth } else { 0.0 };
            measures.push(Measure::sustained(Check::Slide, chain, in_stance(&|n| speed[n] - let_off(n)), reach));
        }
        let let_off = |n: usize| if is_authored { own_height[n].max(0.0) * growth } else { 0.0 };
        measures.push(Measure::sustained(Check::Float, chain, in_stance(&|n| height[n] - let_off(n)), reach));
        let own_depth: Vec<f32> = source.samples().map(|n| -own_height[n].min(own.dip(n)).min(0.0)).collect();
        let let_off = |n: usize| around(&own_depth, n, 1).iter().copied().fold(0.0, f32::max) * growth;
        let sunk = |n: usize| {
            let depth = -height[n].min(sole.dip(n)) - if is_authored { let_off(n) } else { 0.0 };
            (own_height[n] > -SWIMMING_DEPTH_CM).then_some(depth)
        };
        measures.push(Measure::new(Check::Sink, chain, target.samples().map(sunk)));
        plots.push(FootTrace {
            chain: chain.clone(),
            planted,
            height: [own_height, height],
            speed: [own_speed, speed],
        });
    }
    plots
}
