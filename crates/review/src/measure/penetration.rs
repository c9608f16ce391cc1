//! Arms and held props inside the body, and one leg inside the other.

use glam::Affine3A;
use rigcast_rig::{Part, Side};

use super::series::held;
use super::{Measure, Pairing};
use crate::Check;
use crate::body::SampledBody;
use crate::skin::{Patch, Region, SkinCollider};

/// The source is looked at only where the target is deeper than this, in centimetres.
const NEGLIGIBLE_CM: f32 = 0.5;

/// Some regions of one limb, and the other leg if that is what they must stay out of.
struct Limb {
    chain: String,
    regions: &'static [Region],
    other_leg: Option<String>,
}

/// One body's skin for a [`Limb`].
struct Intruder<'a> {
    /// Each with whether its samples are outside at rest.
    patches: Vec<(&'a Patch, Vec<bool>)>,
    /// Empty for the trunk, head and legs together.
    obstacles: Vec<&'a Patch>,
}

impl<'a> Intruder<'a> {
    fn new(sampled: &'a SampledBody, limb: &Limb, body_at_rest: &SkinCollider) -> Self {
        let (skin, rest) = (sampled.body.skin, &sampled.body.rest);
        let patches =
            |chain: &str| limb.regions.iter().filter_map(|&region| skin.part(region, chain)).collect::<Vec<_>>();
        let obstacles = limb.other_leg.as_deref().map_or(Vec::new(), patches);
        let own: Vec<SkinCollider> = obstacles.iter().map(|patch| patch.collider(rest)).collect();
        let is_free = |point| match limb.other_leg {
            Some(_) => own.iter().all(|collider| !collider.contains(point)),
            None => !body_at_rest.contains(point),
        };
        let with_free = |patch: &'a Patch| (patch, patch.samples(rest).into_iter().map(is_free).collect());
        let has_obstacle = limb.other_leg.is_none() || !obstacles.is_empty();
        Self { patches: patches(&limb.chain).into_iter().filter(|_| has_obstacle).map(with_free).collect(), obstacles }
    }

    /// In metres.
    fn depth(&self, world: &[Affine3A], body: &SkinCollider) -> f32 {
        let free = |(patch, free): &(&Patch, Vec<bool>)| {
            patch.samples(world).into_iter().zip(free.clone()).filter_map(|(point, is_free)| is_free.then_some(point))
        };
        let points: Vec<_> = self.patches.iter().flat_map(free).collect();
        let in_leg = self.obstacles.iter().map(|patch| patch.collider(world).depth(points.iter().copied()));
        in_leg.reduce(f32::max).unwrap_or_else(|| body.depth(points.iter().copied()))
    }
}

fn limbs() -> Vec<Limb> {
    let of_side = |side: Side| {
        let arm = |regions| Limb { chain: Part::Arm(side).chain_name(), regions, other_leg: None };
        let other_leg = Some(Part::Leg(side.other()).chain_name());
        [
            arm(&[Region::Hand, Region::Forearm]),
            arm(&[Region::UpperArm]),
            arm(&[Region::Held]),
            Limb { chain: Part::Leg(side).chain_name(), regions: &[Region::Foot, Region::Leg], other_leg },
        ]
    };
    Side::BOTH.into_iter().flat_map(of_side).collect()
}

pub(super) fn measure(pair: &Pairing, measures: &mut Vec<Measure>) {
    let Pairing { source, target, .. } = *pair;
    if source.body.humanoid().is_none() || target.body.humanoid().is_none() || target.body.skin.parts.is_empty() {
        return;
    }
    let limbs = limbs();
    let [own_intruders, intruders] = [source, target].map(|sampled| {
        let at_rest = sampled.body.skin.body.collider(&sampled.body.rest);
        limbs.iter().map(|limb| Intruder::new(sampled, limb, &at_rest)).collect::<Vec<_>>()
    });
    let mut depths = vec![Vec::new(); limbs.len()];
    for n in target.sparse_samples() {
        let (world, mut own_pose) = (target.world(n), None);
        let body = target.body.skin.body.collider(&world);
        for ((depths, intruder), own) in depths.iter_mut().zip(&intruders).zip(&own_intruders) {
            let mut depth = intruder.depth(&world, &body) * target.to_cm();
            if depth > NEGLIGIBLE_CM && !own.patches.is_empty() {
                let (body, world) = own_pose.get_or_insert_with(|| {
                    let world = source.world(n);
                    (source.body.skin.body.collider(&world), world)
                });
                depth -= own.depth(world, body) * source.to_cm();
            }
            depths.push((n, Some(depth)));
        }
    }
    for (Limb { chain, regions, .. }, depths) in limbs.iter().zip(depths) {
        let is_first =
            |region| target.body.skin.parts.iter().find(|part| part.region == region && part.chain == *chain);
        if let Some(part) = regions.iter().copied().find_map(is_first) {
            measures
                .push(Measure::new(Check::Penetration, &part.name(), held(target.samples(), depths)).of_chain(chain));
        }
    }
}
