//! What a clip shows of a source's limbs: how its knees and elbows bend, and how its feet lie flat.

use glam::Vec3;
use rigcast_math::geometry::{angle_between, mirrored, rotation_arc};
use rigcast_math::signal::{median, quantile};
use rigcast_rig::{ByChain, Chain, LimbEvidence, ModelPose, Part, Rig, Side, tip};

/// One entry for each chain. A sole is believed up to `tolerance` degrees from how it lies in `standing`.
pub fn evidence(rig: &Rig, standing: &ModelPose, samples: &[ModelPose], tolerance: f32) -> ByChain<LimbEvidence> {
    let mut evidence: ByChain<LimbEvidence> = rig
        .chains
        .iter()
        .map(|chain| LimbEvidence { hinge: hinge_axis(rig, chain, standing, samples), sole_up: None })
        .collect();
    let [Some(left), Some(right)] = Side::BOTH.map(|side| rig.part_index(Part::Leg(side))) else { return evidence };
    let legs = [left, right].map(|leg| &rig.chains[leg]);
    // A dancer may never put one heel down, so both ankles say how low a flat foot's is.
    let ankles = samples.iter().flat_map(|sample| legs.map(|leg| sample.position[leg.end()].y));
    let flat_below = quantile(ankles, 0.02).unwrap_or(0.0) + 0.05 * standing.length(&legs[0].joints);
    let seen = legs.map(|leg| {
        sole_up(leg, samples, flat_below)
            .filter(|&up| angle_between(standing.rotation[leg.end()] * up, Vec3::Y) < tolerance.to_radians())
    });
    let facing = legs.map(|leg| {
        let toe = rig.toe(leg).map(|toe| standing.position[toe]).or_else(|| tip(rig, standing, leg.end()));
        toe.map_or(Vec3::ZERO, |toe| toe - standing.position[leg.end()])
    });
    for (own, other, chain) in [(0, 1, left), (1, 0, right)] {
        let borrow = |up: Vec3| {
            let up = rotation_arc(mirrored(facing[other]), facing[own])
                * mirrored(standing.rotation[legs[other].end()] * up);
            standing.rotation[legs[own].end()].inverse() * up
        };
        evidence[chain].sole_up = seen[own].or(seen[other].map(borrow));
    }
    evidence
}

fn hinge_axis(rig: &Rig, chain: &Chain, standing: &ModelPose, samples: &[ModelPose]) -> Option<Vec3> {
    let [base, middle, end] = chain.limb().filter(|_| matches!(chain.part, Some(Part::Arm(_) | Part::Leg(_))))?;
    let carrier = rig.roll_carrier(chain);
    let to_base = standing.rotation[base].inverse() * standing.rotation[carrier];
    let bend = |sample: &ModelPose| {
        let bend = sample.bone(base, middle).normalize_or_zero().cross(sample.bone(middle, end).normalize_or_zero());
        (bend.length() > 0.25).then(|| to_base * sample.rotation[carrier].inverse() * bend.normalize())
    };
    consensus(samples.iter().filter_map(bend).collect(), samples.len(), 20.0)
}

fn sole_up(leg: &Chain, samples: &[ModelPose], below: f32) -> Option<Vec3> {
    let [_, knee, ankle] = leg.limb()?;
    let low = quantile(samples.iter().map(|sample| sample.position[ankle].y), 0.25)?.min(below);
    let stands =
        |sample: &&ModelPose| sample.position[ankle].y <= low && angle_between(sample.bone(ankle, knee), Vec3::Y) < 0.8;
    consensus(
        samples.iter().filter(stands).map(|sample| sample.rotation[ankle].inverse() * Vec3::Y).collect(),
        samples.len(),
        15.0,
    )
}

/// The middle of some directions, if they are not few and most lie within `degrees` of it.
fn consensus(directions: Vec<Vec3>, out_of: usize, degrees: f32) -> Option<Vec3> {
    let middle = median(&directions)?.try_normalize()?;
    let spread = quantile(directions.iter().map(|&direction| angle_between(direction, middle)), 0.5)?;
    (directions.len() >= (out_of / 25).max(2) && spread < degrees.to_radians()).then_some(middle)
}
