//! What a clip shows of a source's limbs: how its knees and elbows bend, and how its feet lie flat.

use glam::Vec3;

use crate::figure::{LimbEvidence, Stance, tip};
use crate::geometry::{angle, mirrored, swing};
use crate::part::{Part, Side};
use crate::rig::{Chain, Rig};
use crate::signal::{median, quantile};

/// One entry a chain. A sole is believed up to `doubt` degrees from how it lies in `standing`.
pub fn evidence(rig: &Rig, standing: &Stance, samples: &[Stance], doubt: f32) -> Vec<LimbEvidence> {
    let mut evidence: Vec<LimbEvidence> = rig
        .chains
        .iter()
        .map(|chain| LimbEvidence { hinge: hinge(rig, chain, standing, samples), sole_up: None })
        .collect();
    let [Some(left), Some(right)] = Side::BOTH.map(|side| rig.part_index(Part::Leg(side))) else { return evidence };
    let legs = [left, right].map(|leg| &rig.chains[leg]);
    // A dancer may never put one heel down, so both ankles say how low a flat foot's is.
    let ankles = samples.iter().flat_map(|sample| legs.map(|leg| sample.at[leg.end()].y));
    let flat_below = quantile(ankles, 0.02).unwrap_or(0.0) + 0.05 * standing.length(&legs[0].joints);
    let seen = legs.map(|leg| {
        sole_up(leg, samples, flat_below)
            .filter(|&up| angle(standing.turn[leg.end()] * up, Vec3::Y) < doubt.to_radians())
    });
    let ahead = legs.map(|leg| {
        let toe = rig.toe(leg).map(|toe| standing.at[toe]).or_else(|| tip(rig, standing, leg.end()));
        toe.map_or(Vec3::ZERO, |toe| toe - standing.at[leg.end()])
    });
    for (own, other, chain) in [(0, 1, left), (1, 0, right)] {
        let borrow = |up: Vec3| {
            let up = swing(mirrored(ahead[other]), ahead[own]) * mirrored(standing.turn[legs[other].end()] * up);
            standing.turn[legs[own].end()].inverse() * up
        };
        evidence[chain].sole_up = seen[own].or(seen[other].map(borrow));
    }
    evidence
}

fn hinge(rig: &Rig, chain: &Chain, standing: &Stance, samples: &[Stance]) -> Option<Vec3> {
    let [base, middle, end] = chain.limb().filter(|_| matches!(chain.part, Some(Part::Arm(_) | Part::Leg(_))))?;
    let carrier = rig.roll_carrier(chain);
    let to_base = standing.turn[base].inverse() * standing.turn[carrier];
    let bend = |sample: &Stance| {
        let bend = sample.bone(base, middle).normalize_or_zero().cross(sample.bone(middle, end).normalize_or_zero());
        (bend.length() > 0.25).then(|| to_base * sample.turn[carrier].inverse() * bend.normalize())
    };
    agreed(samples.iter().filter_map(bend).collect(), samples.len(), 20.0)
}

fn sole_up(leg: &Chain, samples: &[Stance], below: f32) -> Option<Vec3> {
    let [_, knee, ankle] = leg.limb()?;
    let low = quantile(samples.iter().map(|sample| sample.at[ankle].y), 0.25)?.min(below);
    let stands = |sample: &&Stance| sample.at[ankle].y <= low && angle(sample.bone(ankle, knee), Vec3::Y) < 0.8;
    agreed(
        samples.iter().filter(stands).map(|sample| sample.turn[ankle].inverse() * Vec3::Y).collect(),
        samples.len(),
        15.0,
    )
}

/// The middle of some directions, if they are not few and most lie within `degrees` of it.
fn agreed(directions: Vec<Vec3>, out_of: usize, degrees: f32) -> Option<Vec3> {
    let middle = median(&directions)?.try_normalize()?;
    let spread = quantile(directions.iter().map(|&direction| angle(direction, middle)), 0.5)?;
    (directions.len() >= (out_of / 25).max(2) && spread < degrees.to_radians()).then_some(middle)
}
