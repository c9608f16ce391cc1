//! Arms and held props inside the body, and one leg inside the other.

use glam::{Affine3A, Vec3};
use rigcast_retarget::footing::FootingTrack;
use rigcast_rig::{Character, Part, Side};

use super::series::held;
use super::{Measure, Pairing};
use crate::Check;
use crate::body::Body;
use crate::sampled::levelling;
use crate::skin::{Patch, Region, Skin, SkinCollider};

/// The source is looked at only where the target is deeper than this, in centimetres.
const NEGLIGIBLE_CM: f32 = 0.5;

/// Body heights from which a viewer is shown that skin is inside something: a centimetre on an adult.
const SHOWN_DEPTH: f32 = 0.006;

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
    fn new(body: &'a Body, limb: &Limb, body_at_rest: &SkinCollider) -> Self {
        let (skin, rest) = (body.skin, &body.rest);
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

    /// Those of its samples that are outside at rest.
    fn points(&self, world: &[Affine3A]) -> Vec<Vec3> {
        let free = |(patch, free): &(&Patch, Vec<bool>)| {
            patch.samples(world).into_iter().zip(free.clone()).filter_map(|(point, is_free)| is_free.then_some(point))
        };
        self.patches.iter().flat_map(free).collect()
    }

    /// In metres.
    fn depth(&self, world: &[Affine3A], body: &SkinCollider) -> f32 {
        let points = self.points(world);
        if points.is_empty() {
            return 0.0;
        }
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
        limbs.iter().map(|limb| Intruder::new(sampled.body, limb, &at_rest)).collect::<Vec<_>>()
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

/// The points of the skin that are in the body or under the ground in one frame, whatever the source does there.
pub fn penetrating_points(
    character: &Character,
    skin: &Skin,
    world: &[Affine3A],
    (ground, frame): (&[FootingTrack], usize),
) -> Vec<Vec3> {
    let (body, mut found) = (Body::new(character, skin), Vec::new());
    let least = SHOWN_DEPTH * skin.height.unwrap_or(2.0 * character.leg_length());
    for part in skin.parts.iter().filter(|_| !body.legs.is_empty()) {
        let floor = character.floor().min(part.patch.lowest(&body.rest, character.floor()));
        let levelling = levelling(ground, &part.chain, frame).unwrap_or_default();
        let is_under = |point: &Vec3| levelling.transform_point3(*point).y < floor - least;
        found.extend(part.patch.points(world).into_iter().filter(is_under));
    }
    if body.humanoid().is_none() || skin.parts.is_empty() {
        return found;
    }
    let [at_rest, posed] = [&body.rest[..], world].map(|pose| skin.body.collider(pose));
    for intruder in limbs().iter().map(|limb| Intruder::new(&body, limb, &at_rest)) {
        let legs: Vec<SkinCollider> = intruder.obstacles.iter().map(|patch| patch.collider(world)).collect();
        let obstacles = if legs.is_empty() { std::slice::from_ref(&posed) } else { &legs };
        let is_inside = |point: &Vec3| obstacles.iter().any(|obstacle| obstacle.depth([*point]) > least);
        found.extend(intruder.points(world).into_iter().filter(is_inside));
    }
    found
}
