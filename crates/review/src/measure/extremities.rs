//! Where the head looks, how the hands are turned, and how far the fingers curl.

use std::collections::BTreeSet;

use glam::{Affine3A, Quat};
use rigcast_rig::{Digit, Part, Side};

use super::{Measure, Pairing};
use crate::Check;
use crate::body::{model_world, rotation_between};

/// A joint, and the joint that carries it.
type Carried = [usize; 2];

struct Comparison {
    check: Check,
    part: Part,
    /// The source may have several that could stand for it, and the nearest counts.
    own: Vec<Carried>,
    result: Carried,
}

/// How some joints are turned from a pose. Many comparisons share a joint, so each is worked out once.
struct Rotations<'a> {
    from: &'a [Affine3A],
    joints: BTreeSet<usize>,
    by_joint: Vec<Quat>,
}

impl<'a> Rotations<'a> {
    fn new(from: &'a [Affine3A], joints: impl Iterator<Item = usize>) -> Self {
        Self { from, joints: joints.collect(), by_joint: vec![Quat::IDENTITY; from.len()] }
    }

    fn set(&mut self, world: &[Affine3A]) {
        for &joint in &self.joints {
            self.by_joint[joint] = rotation_between(self.from[joint], world[joint]);
        }
    }
}

fn comparisons(pair: &Pairing) -> Vec<Comparison> {
    let bodies = [pair.source.body, pair.target.body];
    let joints = |part: Part| {
        let chain = part.chain_name();
        let [Some(own), Some(joints)] = bodies.map(|body| body.character.chain_joints(&chain)) else { return None };
        (pair.source_chain(&chain) == Some(&chain) && !own.is_empty() && !joints.is_empty()).then_some([own, joints])
    };
    let mut found = Vec::new();
    if let Some((heads, spines)) = joints(Part::Head).zip(joints(Part::Spine)) {
        let [own, result] = [0, 1].map(|body| [heads[body][0], spines[body][spines[body].len() - 1]]);
        found.push(Comparison { check: Check::Head, part: Part::Head, own: vec![own], result });
    }
    for side in Side::BOTH.into_iter().filter(|&side| joints(Part::Arm(side)).is_some()) {
        let arms = bodies.map(|body| body.arms[side as usize].as_ref().filter(|arm| arm.is_ordinary));
        let [Some(own_arm), Some(arm)] = arms else { continue };
        let own = own_arm.hands().map(|hand| [hand, own_arm.middle]).collect();
        found.push(Comparison { check: Check::Hand, part: Part::Arm(side), own, result: [arm.end, arm.middle] });
        for part in Digit::ALL.map(|digit| Part::Finger(side, digit)) {
            let Some([own, joints]) = joints(part).filter(|[own, joints]| own.len() == joints.len()) else { continue };
            let own = own_arm.hands().map(|hand| [own[own.len() - 1], hand]).collect();
            found.push(Comparison { check: Check::Fingers, part, own, result: [joints[joints.len() - 1], arm.end] });
        }
    }
    found
}

pub(super) fn measure(pair: &Pairing, measures: &mut Vec<Measure>) {
    let Pairing { source, target, .. } = *pair;
    if source.body.humanoid().is_none() || target.body.humanoid().is_none() {
        return;
    }
    let (character, comparisons) = (target.body.character, comparisons(pair));
    let (t_pose, mut errors) =
        (model_world(character, &character.posed(&character.t_pose())), vec![Vec::new(); comparisons.len()]);
    let mut own_rotations = Rotations::new(&source.neutral, comparisons.iter().flat_map(|each| each.own.concat()));
    let mut rotations = Rotations::new(&t_pose, comparisons.iter().flat_map(|each| each.result));
    for n in target.samples() {
        own_rotations.set(&source.world(n));
        rotations.set(&target.world(n));
        for (Comparison { check, own, result, .. }, errors) in comparisons.iter().zip(&mut errors) {
            let [result, carrier] = result.map(|joint| rotations.by_joint[joint]);
            let error = |own: &Carried| {
                let [own, own_carrier] = own.map(|joint| own_rotations.by_joint[joint]);
                let local = Quat::angle_between(own_carrier.inverse() * own, carrier.inverse() * result);
                // A head or a hand may go along with what carries it, or keep its direction. It is wrong if it does neither.
                if *check == Check::Fingers { local } else { local.min(own.angle_between(result)) }
            };
            errors.push(own.iter().map(error).reduce(f32::min).map(f32::to_degrees));
        }
    }
    for (Comparison { check, part, .. }, errors) in comparisons.into_iter().zip(errors) {
        measures.push(Measure::sustained(check, &part.chain_name(), errors, target.sampling.samples_in(0.1)));
    }
}
