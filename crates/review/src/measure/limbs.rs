//! How the limbs point, stretch, jolt and twist.

use glam::{Quat, Vec2, Vec3, Vec3Swizzles};
use rigcast_rig::{Part, Side};
use serde::{Deserialize, Serialize};

use super::series::around;
use super::{Measure, Pairing};
use crate::Check;
use crate::body::{Limb, degrees};
use crate::sampled::SampledBody;
use crate::skin::Region;

/// Builds differ in how far the shoulders are ahead of the hips, so the torso's angle counts for less.
const TORSO_WEIGHT: f32 = 0.5;

/// What kind of error a chain's aim has, which tells its cause.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct AimError {
    pub chain: String,
    /// Degrees by which the error itself varies over the clip, as seen from the bone.
    pub spread: f32,
}

/// The limbs that both have, by name: a map that crosses them is to be caught, not followed.
fn matching_limbs<'a>(source: &'a SampledBody, target: &'a SampledBody) -> impl Iterator<Item = (&'a Limb, &'a Limb)> {
    let both_human = source.body.humanoid().is_some() && target.body.humanoid().is_some();
    let pairs = target.body.limbs().filter_map(|limb| Some((source.body.limb(&limb.chain)?, limb)));
    pairs.filter(move |(own, limb)| both_human && own.is_ordinary && limb.is_ordinary)
}

/// The worse bone of each limb, and the torso.
pub(super) fn directions(
    check: Check,
    source: &SampledBody,
    target: &SampledBody,
    in_place: bool,
) -> Vec<(Measure, AimError)> {
    let heading = |sampled: &SampledBody, n: usize| sampled.hip_line(n).zx().to_angle();
    let redirection =
        |n: usize| Quat::from_rotation_y(if in_place { heading(target, n) - heading(source, n) } else { 0.0 });
    let compare = |chain: &str, joint: usize, weight: f32, bones: &dyn Fn(usize) -> [Vec3; 2]| {
        let bones = |n: usize| [redirection(n) * bones(n)[0], bones(n)[1]];
        let errors = target.samples().map(bones).map(|[own, result]| Some(weight * degrees(own, result)));
        let seen: Vec<Vec3> = target
            .samples()
            .map(|n| target.rotation_from_neutral(joint, n).inverse() * bones(n)[0].normalize_or_zero())
            .collect();
        let usual: Vec3 = seen.iter().sum();
        let spread = weight * seen.iter().map(|&direction| degrees(direction, usual)).sum::<f32>() / seen.len() as f32;
        (Measure::new(check, chain, errors), AimError { chain: chain.to_owned(), spread })
    };
    let worse_bone = |(own, limb): (&Limb, &Limb)| {
        let bones = own.bones().into_iter().zip(limb.bones());
        let both = bones
            .map(|(own, bone)| compare(&limb.chain, bone[0], 1.0, &|n| [source.bone(own, n), target.bone(bone, n)]));
        both.max_by(|a, b| a.0.mean.total_cmp(&b.0.mean))
    };
    let mut found: Vec<_> = matching_limbs(source, target).filter_map(worse_bone).collect();
    if source.torso(0).is_some() && target.torso(0).is_some() {
        let torsos = |n: usize| [source, target].map(|sampled| sampled.torso(n).unwrap_or_default());
        let chest = target.body.chain_end(Part::Spine).unwrap_or(target.body.character.pelvis());
        found.push(compare(&Part::Spine.chain_name(), chest, TORSO_WEIGHT, &torsos));
    }
    found
}

pub(super) fn measure(pair: &Pairing, measures: &mut Vec<Measure>) {
    let Pairing { source, target, .. } = pair;
    measures.extend(
        directions(Check::Limb, source, target, pair.case.solved.in_place).into_iter().map(|(measure, _)| measure),
    );
    measures.extend(source.body.limbs().map(|limb| Measure::new(Check::Glitch, &limb.chain, glitches(source, limb))));
    for limb in target.body.limbs() {
        measures.push(Measure::new(
            Check::Stretch,
            &limb.chain,
            target.samples().map(|n| Some(stretch(target, limb, n))),
        ));
        let Some(own) = pair.source_chain(&limb.chain).and_then(|chain| source.body.limb(chain)) else { continue };
        let [own_accelerations, accelerations] = [accelerations(source, own), accelerations(target, limb)];
        let excess = |n: usize| {
            Some(accelerations[n] - 1.5 * around(&own_accelerations, n, 2).iter().copied().fold(0.0, f32::max))
        };
        measures.push(Measure::new(Check::Pop, &limb.chain, target.samples().map(excess)));
        if let Some(Part::Arm(side)) =
            Part::from_chain_name(&limb.chain).filter(|_| own.is_ordinary && limb.is_ordinary)
        {
            let wrist = |n: usize| {
                let own_roll =
                    own.hands().filter_map(|hand| roll(source, [own.middle, hand], own.bones()[1], n)).reduce(f32::max);
                Some(roll(target, [limb.middle, limb.end], limb.bones()[1], n)? - own_roll?)
            };
            // A robot's hand turns on its wrist as a part of its own, and nothing pinches.
            let [forearm, hand] =
                [Region::Forearm, Region::Hand].map(|region| target.body.skin.part(region, &limb.chain));
            if forearm.zip(hand).is_none_or(|(forearm, hand)| forearm.shares_a_joint_with(hand)) {
                measures.push(Measure::new(Check::WristTwist, &limb.chain, target.samples().map(wrist)));
            }
            let strain = |n: usize| {
                let excess = shoulder(target, limb, side, n)?.into_iter().zip(shoulder(source, own, side, n)?);
                excess.map(|(result, own)| result - own).reduce(f32::max)
            };
            measures.push(Measure::new(Check::Shoulder, &limb.chain, target.samples().map(strain)));
        }
    }
}

/// Percent. Where a limb has more than two bones, its halves change length as it bends.
fn stretch(sampled: &SampledBody, limb: &Limb, sample: usize) -> f32 {
    let built = |[from, to]: [usize; 2]| sampled.body.at_rest(from).distance(sampled.body.at_rest(to));
    let is_plain = sampled.body.character.chain_joints(&limb.chain).is_some_and(|joints| joints.len() <= 3);
    let bones = limb.bones().into_iter().filter(|&bone| is_plain && built(bone) > 1e-4 * sampled.leg);
    bones.map(|bone| (sampled.bone(bone, sample).length() / built(bone) - 1.0).abs() * 100.0).fold(0.0, f32::max)
}

/// A bone's direction at the previous sample, this one and the next.
fn neighbouring_directions(sampled: &SampledBody, bone: [usize; 2], sample: usize) -> Option<[Vec3; 3]> {
    let inner = sample > 0 && sample + 1 < sampled.samples().end;
    inner.then(|| [sample - 1, sample, sample + 1].map(|n| sampled.bone(bone, n).normalize_or_zero()))
}

/// The angular acceleration of the upper bone, in degrees per sample squared.
fn accelerations(sampled: &SampledBody, limb: &Limb) -> Vec<f32> {
    let acceleration = |[a, b, c]: [Vec3; 3]| (a - 2.0 * b + c).length().to_degrees();
    sampled.samples().map(|n| neighbouring_directions(sampled, limb.bones()[0], n).map_or(0.0, acceleration)).collect()
}

/// Degrees that a bone is away for one sample alone, in a limb that is calm before and after.
fn glitches(sampled: &SampledBody, limb: &Limb) -> Vec<Option<f32>> {
    let spike = |bone: [usize; 2], n: usize| {
        let [[first, a, b], [_, c, last]] = [
            neighbouring_directions(sampled, bone, n.checked_sub(1)?)?,
            neighbouring_directions(sampled, bone, n + 1)?,
        ];
        Some(degrees(a, b).min(degrees(b, c)) - degrees(a, c).max(degrees(first, a)).max(degrees(c, last)))
    };
    sampled.samples().map(|n| limb.bones().into_iter().filter_map(|bone| spike(bone, n)).reduce(f32::max)).collect()
}

/// Degrees that the second joint is rolled against the first, about a bone. A joint bent right
/// back has no roll to speak of.
fn roll(sampled: &SampledBody, [above, below]: [usize; 2], [from, to]: [usize; 2], sample: usize) -> Option<f32> {
    let axis = Vec3::from(sampled.neutral[to].translation - sampled.neutral[from].translation).normalize_or_zero();
    let rotation =
        sampled.rotation_from_neutral(above, sample).inverse() * sampled.rotation_from_neutral(below, sample);
    let half = Vec2::new(rotation.w.abs(), rotation.xyz().dot(axis).abs());
    (half.length() > 0.5).then(|| 2.0 * half.to_angle().to_degrees())
}

/// The upper arm's roll against the chest, and the clavicle's turn from it.
fn shoulder(sampled: &SampledBody, arm: &Limb, side: Side, sample: usize) -> Option<[f32; 2]> {
    let chest = sampled.body.chain_end(Part::Spine)?;
    let shrug = |clavicle: usize| {
        Quat::angle_between(
            sampled.rotation_from_neutral(chest, sample),
            sampled.rotation_from_neutral(clavicle, sample),
        )
        .to_degrees()
    };
    Some([
        roll(sampled, [chest, arm.base], arm.bones()[0], sample)?,
        sampled.body.chain_end(Part::Clavicle(side)).map_or(0.0, shrug),
    ])
}
