//! A body against the others of its scene: the contacts that the sources have, and overlaps that they do not.

use glam::{Affine3A, Vec3};

use super::series::held;
use super::{Contact, Measure, Pairing};
use crate::Check;
use crate::body::{Body, Limb};
use crate::sampled::{Motion, SampledBody};
use crate::skin::{Patch, Region};

/// Centimetres within which two skins touch, and within which two wrists with no skin belong to joined hands.
const SKIN_CONTACT_CM: f32 = 1.5;
const JOINED_WRISTS_CM: f32 = 14.0;
/// A gap is not measured beyond this.
const MAX_GAP_CM: f32 = 40.0;

/// A body and one partner in one sample, with their floors at one height.
struct Couple<'a> {
    bodies: [&'a SampledBody<'a>; 2],
    worlds: [Vec<Affine3A>; 2],
}

impl<'a> Couple<'a> {
    fn new(bodies: [&'a SampledBody<'a>; 2], n: usize) -> Self {
        let lift = Affine3A::from_translation(Vec3::Y * (bodies[0].floor - bodies[1].floor));
        Self {
            bodies,
            worlds: [bodies[0].world(n).into_owned(), bodies[1].world(n).iter().map(|matrix| lift * *matrix).collect()],
        }
    }

    fn hand(&self, body: usize, side: usize) -> Option<(&'a Limb, Option<&'a Patch>)> {
        let own = self.bodies[body].body;
        own.arms[side].as_ref().map(|arm| (arm, own.skin.part(Region::Hand, &arm.chain)))
    }

    /// Centimetres from one of its hands to one of the partner's, or else to the partner's body. `None` with no skin.
    fn gap(&self, side: usize, other: Option<usize>, limit: f32) -> Option<f32> {
        let skin = self.bodies[1].body.skin;
        let other = other.map_or((!skin.parts.is_empty()).then_some(&skin.body), |side| self.hand(1, side)?.1)?;
        let (points, to_cm) = (self.hand(0, side)?.1?.outline(&self.worlds[0]), self.bodies[0].to_cm());
        Some(other.collider(&self.worlds[1]).gap(&points, limit / to_cm) * to_cm)
    }

    fn touches(&self, side: usize, other: Option<usize>) -> bool {
        let wrist = |body: usize, side: usize| Some(self.worlds[body][self.hand(body, side)?.0.end].translation);
        let apart =
            other.and_then(|other| Some(wrist(0, side)?.distance(wrist(1, other)?) * self.bodies[0].to_leg_cm()));
        let by_skin = || self.gap(side, other, 2.0 * SKIN_CONTACT_CM).map(|gap| gap < SKIN_CONTACT_CM);
        apart.is_none_or(|apart| apart < MAX_GAP_CM)
            && by_skin().unwrap_or(apart.is_some_and(|apart| apart < JOINED_WRISTS_CM))
    }

    /// How many centimetres deep each of its parts is in the partner.
    fn depths(&self, parts: &[Option<&Patch>]) -> Vec<f32> {
        let partner = self.bodies[1].body.skin.body.collider(&self.worlds[1]);
        let depth = |patch: &Patch| partner.depth(patch.samples(&self.worlds[0])) * self.bodies[0].to_cm();
        parts.iter().map(|patch| patch.map_or(0.0, depth)).collect()
    }
}

fn measure_one(
    pair: &Pairing,
    name: &str,
    [source, target]: [&SampledBody; 2],
    measures: &mut Vec<Measure>,
    contacts: &mut Vec<Contact>,
) {
    let is_solid = |region: Region| !matches!(region, Region::Held | Region::Appendage | Region::Foot);
    let parts: Vec<_> = pair.target.body.skin.parts.iter().filter(|part| is_solid(part.region)).collect();
    let own_patches: Vec<_> =
        parts.iter().map(|part| Some(&pair.source.body.skin.parts[pair.source_part(part)?].patch)).collect();
    let patches: Vec<_> = parts.iter().map(|part| Some(&part.patch)).collect();
    let (mut depths, mut gaps, mut touching) =
        (vec![Vec::new(); parts.len()], [Vec::new(), Vec::new()], [Vec::new(), Vec::new()]);
    for n in pair.target.sparse_samples() {
        let (sources, targets) = (Couple::new([pair.source, source], n), Couple::new([pair.target, target], n));
        for ((series, depth), own) in depths.iter_mut().zip(targets.depths(&patches)).zip(sources.depths(&own_patches))
        {
            series.push((n, Some(depth - own)));
        }
        for side in 0..2 {
            let touched: Vec<_> =
                [Some(0), Some(1), None].into_iter().filter(|&other| sources.touches(side, other)).collect();
            touching[side].push((n, (!touched.is_empty()).then_some(())));
            gaps[side].push((
                n,
                touched.into_iter().filter_map(|other| targets.gap(side, other, MAX_GAP_CM)).reduce(f32::min),
            ));
        }
    }
    let samples = || pair.target.samples();
    for (part, depths) in parts.iter().zip(depths) {
        measures.push(
            Measure::new(Check::Overlap, &format!("{} in {name}", part.name()), held(samples(), depths))
                .of_chain(&part.chain),
        );
    }
    for ((arm, gaps), touching) in pair.target.body.arms.iter().zip(gaps).zip(touching) {
        let Some(Limb { chain, .. }) = arm else { continue };
        let touching: Vec<bool> = held(samples(), touching).iter().map(Option::is_some).collect();
        contacts.extend(Contact::over(pair, chain, "hand", name, &touching));
        let reach = pair.target.sampling.samples_in(0.1);
        measures.push(
            Measure::sustained(Check::Contact, &format!("{chain} on {name}"), held(samples(), gaps), reach)
                .of_chain(chain),
        );
    }
}

pub(super) fn measure(pair: &Pairing, measures: &mut Vec<Measure>, contacts: &mut Vec<Contact>) {
    let (trial, solved) = (pair.case.trial, pair.case.solved);
    let partners = trial.options.partners.iter().zip(trial.partner_skins).zip(&solved.partners);
    for ((partner, [source_skin, skin]), result) in partners.filter(|_| !solved.in_place) {
        let (Some(result), sampling) = (&result.value, pair.target.sampling) else { continue };
        let bodies = [Body::new(partner.analysis.source(), source_skin), Body::new(&partner.target, skin)];
        let source = SampledBody::new(&bodies[0], Motion::Source(&partner.analysis), sampling);
        let target = SampledBody::new(&bodies[1], Motion::Result(&result.clip), sampling);
        measure_one(pair, &partner.options.name, [&source, &target], measures, contacts);
    }
}
