//! Props against the hands that hold them, the body and the ground.

use glam::{Affine3A, Vec3};
use rigcast_retarget::bake::SolvedProp;

use super::series::held;
use super::{Contact, Measure, Pairing, markers};
use crate::Check;
use crate::sampled::SampledBody;

/// In centimetres at one sample: how deep a prop is in a body, and under its ground.
fn depths(sampled: &SampledBody, prop: &SolvedProp, path: &[Affine3A], n: usize) -> [f32; 2] {
    let matrix = path[(n * sampled.sampling.step()).min(path.len() - 1)];
    let points: Vec<Vec3> = prop.outline.iter().map(|&point| matrix.transform_point3(point)).collect();
    let under = points.iter().map(|&point| sampled.floor - sampled.levelled_point(point, "", n).y).fold(0.0, f32::max);
    [sampled.body.skin.body.collider(&sampled.world(n)).depth(points), under].map(|metres| metres * sampled.to_cm())
}

pub(super) fn measure(pair: &Pairing, measures: &mut Vec<Measure>, contacts: &mut Vec<Contact>) {
    let Pairing { source, target, case } = pair;
    for prop in &case.solved.props {
        for grip in &prop.grips {
            let (misses, chain) = (markers::misses(target, grip), &grip.chain);
            let is_held: Vec<bool> = misses.iter().map(Option::is_some).collect();
            contacts.extend(Contact::over(
                pair,
                pair.source_chain(chain).unwrap_or(chain),
                "hand",
                &prop.name,
                &is_held,
            ));
            measures.push(Measure::new(Check::Contact, &format!("{chain} on {}", prop.name), misses).of_chain(chain));
        }
        let beyond_source = |n: usize| {
            let (own, result) = (depths(source, prop, &prop.source_path, n), depths(target, prop, &prop.path, n));
            (n, [0, 1].map(|kind| result[kind] - own[kind]))
        };
        let depths: Vec<_> = target.sparse_samples().filter(|_| !prop.outline.is_empty()).map(beyond_source).collect();
        for (kind, obstacle) in ["the body", "the ground"].into_iter().enumerate().filter(|_| !depths.is_empty()) {
            let series = held(target.samples(), depths.iter().map(|(n, depths)| (*n, Some(depths[kind]))));
            measures.push(Measure::new(Check::Overlap, &format!("{} in {obstacle}", prop.name), series).of_chain(""));
        }
    }
}
