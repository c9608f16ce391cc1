//! Test motions that need no asset, so that a rig can be tried before any clip is at hand.

use rigcast_anim::{Scene, Space};
use rigcast_puppet::{Bone, Motion, Proportions};
use rigcast_rig::{ChainSpec, Part, RigSpec};

/// A walk, a long stride, a deep crouch and a wide reach, one scene each.
pub fn built_in_motions() -> [Scene; 4] {
    [Motion::Walk, Motion::LongStride, Motion::DeepCrouch, Motion::WideReach]
        .map(|motion| motion.scene(Proportions::ADULT))
}

/// The rig of the built-in motions.
pub fn built_in_rig() -> RigSpec {
    let chain = |part: Part| {
        let [from, to] = match part {
            Part::Spine => [Bone::Spine, Bone::UpperChest],
            Part::Neck => [Bone::Neck; 2],
            Part::Head => [Bone::Head; 2],
            Part::Clavicle(side) => [Bone::Shoulder(side); 2],
            Part::Arm(side) => [Bone::UpperArm(side), Bone::Hand(side)],
            Part::Leg(side) => [Bone::UpperLeg(side), Bone::Foot(side)],
            Part::Toe(side) => [Bone::Toes(side); 2],
            Part::Finger(side, digit) => [0, 2].map(|link| Bone::Finger(side, digit as usize, link)),
            Part::Metacarpal(..) => return None,
        };
        let goal = matches!(part, Part::Arm(_) | Part::Leg(_));
        Some((part.chain_name(), ChainSpec { from: from.name(), to: to.name(), goal, ..ChainSpec::default() }))
    };
    RigSpec { chains: Part::all().filter_map(chain).collect(), ..RigSpec::new(Bone::Hips.name(), Space::MODEL) }
}
