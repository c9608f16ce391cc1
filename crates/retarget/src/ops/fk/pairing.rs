//! Which joints of a source chain turn each joint of a target chain.

use glam::{Quat, Vec3};
use rigcast_math::simd::{SimdQuat, SimdVec3};
use rigcast_rig::{CalibratedRig, Chain, JointId, JointSlice, LimbBuild, Part, SourcePose, tip};

use super::{Rotation, retargeted};
use crate::pair::RigPair;

/// A point between two source joints.
type ChainPoint = (JointId, JointId, f32);

pub enum Drive {
    /// A source joint, and the constant that makes its rotation the target's.
    Joint((JointId, Quat)),
    Between([(JointId, Quat); 2], f32),
    /// Another drive, swung until `bone` points from the one place on the source to the other.
    Aimed {
        first: Box<Drive>,
        bone: Vec3,
        from: ChainPoint,
        to: ChainPoint,
    },
    /// The rotation from a source joint's parent, between two constants.
    Local {
        parent: JointId,
        joint: JointId,
        local_offsets: [Quat; 2],
    },
}

impl Drive {
    /// Sets the rotation of `joint` among the target's `rotations`.
    #[inline(always)]
    pub fn apply<const N: usize>(
        &self,
        source: &SourcePose<N>,
        rotations: &mut JointSlice<SimdQuat<N>>,
        (parent, joint): (JointId, JointId),
    ) {
        match *self {
            Self::Joint(from) => rotations[joint] = retargeted(source, from),
            Self::Between([a, b], fraction) => {
                rotations[joint] = retargeted(source, a).nlerp(retargeted(source, b), fraction)
            }
            _ => self.apply_uncommon(source, rotations, (parent, joint)),
        }
    }

    #[inline(never)]
    fn apply_uncommon<const N: usize>(
        &self,
        source: &SourcePose<N>,
        rotations: &mut JointSlice<SimdQuat<N>>,
        (above, own): (JointId, JointId),
    ) {
        match *self {
            Self::Aimed { ref first, bone, from, to } => {
                let point = |(a, b, fraction): ChainPoint| -> SimdVec3<N> {
                    source.position[a].lerp(source.position[b], fraction)
                };
                first.apply(source, rotations, (above, own));
                rotations[own] =
                    SimdQuat::from_rotation_arc(rotations[own].rotate(bone), point(to) - point(from)) * rotations[own];
            }
            Self::Local { parent, joint, local_offsets } => {
                rotations[own] =
                    rotations[above] * local_offsets[0] * source.relative(parent, joint).0 * local_offsets[1];
            }
            Self::Joint(_) | Self::Between(..) => self.apply(source, rotations, (above, own)),
        }
    }
}

/// The constants either side of a source joint's rotation from its parent that give a target joint the
/// same local rotation.
pub fn local_copy(pair: &RigPair, source_joint: JointId, joint: JointId) -> [Quat; 2] {
    let [from, target_chain] =
        [pair.source.rig.tree.to_local_rotation(source_joint), pair.target.rig.tree.to_local_rotation(joint)];
    [target_chain[0].inverse() * from[0], from[1] * target_chain[1].inverse()]
}

pub struct ChainPair<'a> {
    pub pair: &'a RigPair,
    pub source_chain: &'a Chain,
    pub target_chain: &'a Chain,
    /// For the source, then the target: the fraction of the chain's length at which each bone ends.
    ends: [Vec<f32>; 2],
}

fn bone_ends(calibrated: &CalibratedRig, chain: &Chain) -> Vec<f32> {
    let (pose, last) = (&calibrated.standing, chain.end());
    let mut lengths: Vec<f32> = chain.joints.windows(2).map(|bone| pose.length(bone)).collect();
    let usual = lengths.iter().sum::<f32>() / lengths.len().max(1) as f32;
    lengths.push(tip(&calibrated.rig, pose, last).map_or(usual, |tip| tip.distance(pose.position[last])));
    // A bone of no length still gets a place of its own.
    let min = 0.02 * lengths.iter().sum::<f32>() + 1e-9;
    let ends = running_sums(lengths.into_iter().map(|length| length.max(min)));
    ends.iter().map(|end| end / ends[ends.len() - 1]).collect()
}

fn running_sums(lengths: impl Iterator<Item = f32>) -> Vec<f32> {
    lengths
        .scan(0.0, |sum, length| {
            *sum += length;
            Some(*sum)
        })
        .collect()
}

impl<'a> ChainPair<'a> {
    pub fn new(pair: &'a RigPair, from: &'a Chain, target_chain: &'a Chain) -> Self {
        Self {
            pair,
            source_chain: from,
            target_chain,
            ends: [bone_ends(&pair.source, from), bone_ends(&pair.target, target_chain)],
        }
    }

    /// The source joint most like the target's at `place`.
    pub fn counterpart(&self, place: usize) -> JointId {
        let gap = |other: &usize| (self.ends[0][*other] - self.ends[1][place]).abs();
        let nearest = (0..self.source_chain.joints.len()).min_by(|a, b| gap(a).total_cmp(&gap(b)));
        self.source_chain.joints
            [nearest.filter(|_| self.source_chain.joints.len() != self.target_chain.joints.len()).unwrap_or(place)]
    }

    /// One for each joint of the target's chain.
    pub fn drives(&self, mode: Rotation) -> Vec<Option<Drive>> {
        let (from, count) = (&self.source_chain.joints, self.target_chain.joints.len());
        let drive = |(place, &joint): (usize, &JointId)| {
            let follow =
                |&source_joint: &JointId| Drive::Joint((source_joint, self.pair.retarget_offset(source_joint, joint)));
            match mode {
                Rotation::Auto if self.is_posed_by_end() => Some(self.aimed_whole(place)),
                Rotation::Auto => {
                    Some(self.anatomical(place).as_ref().map_or_else(|| self.interpolated(place), follow))
                }
                Rotation::Interpolated => Some(self.interpolated(place)),
                Rotation::OneToOne => from.get(place).map(follow),
                Rotation::OneToOneReversed => from.get((place + from.len()).checked_sub(count)?).map(follow),
                Rotation::MatchChain | Rotation::MatchScaledChain => {
                    Some(self.matched(place, mode == Rotation::MatchScaledChain))
                }
                Rotation::CopyLocal => from.get(place).map(|&source_joint| Drive::Local {
                    parent: self.pair.source.rig.tree.file_parent[source_joint],
                    joint: source_joint,
                    local_offsets: local_copy(self.pair, source_joint, joint),
                }),
                Rotation::None => None,
            }
        };
        self.target_chain.joints.iter().enumerate().map(drive).collect()
    }

    /// Whether the two are limbs whose joints do not answer to each other.
    pub fn is_posed_by_end(&self) -> bool {
        let is_limb = |chain: &Chain| matches!(chain.part, Some(Part::Arm(_) | Part::Leg(_))) && chain.joints.len() > 1;
        let builds = [self.pair.source.build_of(self.source_chain), self.pair.target.build_of(self.target_chain)];
        let is_alike = builds[0] == builds[1]
            && (builds[0] == LimbBuild::Hinged || self.source_chain.joints.len() == self.target_chain.joints.len());
        self.pair.joins_humanoids() && is_limb(self.source_chain) && is_limb(self.target_chain) && !is_alike
    }

    /// The limb turns in one piece until it points as the source's does, and its hand or foot as the source's.
    fn aimed_whole(&self, place: usize) -> Drive {
        let (joint, pose) = (self.target_chain.joints[place], &self.pair.target_pose);
        let follow =
            |source_joint: JointId| Drive::Joint((source_joint, self.pair.retarget_offset(source_joint, joint)));
        if joint == self.target_chain.end() {
            return follow(self.source_chain.end());
        }
        let [from, to] = [self.source_chain.start(), self.source_chain.end()].map(|joint| (joint, joint, 0.0));
        let bone = pose.rotation[joint].inverse() * pose.bone(self.target_chain.start(), self.target_chain.end());
        Drive::Aimed { first: Box::new(follow(self.pair.source.rig.roll_carrier(self.source_chain))), bone, from, to }
    }

    /// The same joint of the source, where anatomy says which that is.
    fn anatomical(&self, place: usize) -> Option<JointId> {
        let (from, target_chain) = (self.source_chain, self.target_chain);
        let same_count = from.joints.len() == target_chain.joints.len();
        match (target_chain.part, from.limb(), target_chain.middle) {
            (Some(Part::Arm(_) | Part::Leg(_)), Some(_), Some(_)) if place == 0 => {
                Some(self.pair.source.rig.roll_carrier(from))
            }
            (Some(Part::Arm(_) | Part::Leg(_)), Some([base, bend, end]), Some(middle)) if !same_count => {
                Some(if place + 1 == target_chain.joints.len() {
                    end
                } else if place < middle {
                    base
                } else {
                    bend
                })
            }
            (Some(Part::Finger(..) | Part::Toe(_) | Part::Head), ..) => {
                Some(from.joints[place.min(from.joints.len() - 1)])
            }
            (Some(Part::Arm(_) | Part::Leg(_)), ..) if same_count => Some(from.joints[place]),
            _ => (same_count && target_chain.goal).then(|| from.joints[place]),
        }
    }

    fn interpolated(&self, place: usize) -> Drive {
        let (ends, joints, position) = (&self.ends[0], &self.source_chain.joints, self.ends[1][place]);
        let next = ends.partition_point(|&end| end < position - 1e-4).min(joints.len() - 1);
        let carry = |source_joint: JointId| {
            (source_joint, self.pair.retarget_offset(source_joint, self.target_chain.joints[place]))
        };
        // Before the first bone ends, a trunk's chain still turns partly with what it grows from.
        let (before, start) = match next.checked_sub(1) {
            Some(before) => (joints[before], ends[before]),
            None if self.target_chain.goal => return Drive::Joint(carry(joints[0])),
            None => (self.pair.source.rig.tree.parent[joints[0]], 0.0),
        };
        match (position - start) / (ends[next] - start) {
            fraction if fraction > 0.999 => Drive::Joint(carry(joints[next])),
            fraction => Drive::Between([carry(before), carry(joints[next])], fraction),
        }
    }

    fn matched(&self, place: usize, resized: bool) -> Drive {
        let (first, joints) = (self.interpolated(place), &self.source_chain.joints);
        let (Some(&next), true) = (self.target_chain.joints.get(place + 1), joints.len() > 1) else { return first };
        let (source, target) = (&self.pair.source.standing, &self.pair.target.standing);
        let ends = running_sums(joints.windows(2).map(|bone| source.length(bone)));
        let scale =
            if resized { source.length(joints) / target.length(&self.target_chain.joints).max(1e-9) } else { 1.0 };
        let along = |place: usize| {
            let distance = target.length(&self.target_chain.joints[..=place]) * scale;
            let bone = ends.partition_point(|&end| end < distance).min(ends.len() - 1);
            let length = source.length(&joints[bone..bone + 2]).max(1e-9);
            (joints[bone], joints[bone + 1], 1.0 - (ends[bone] - distance) / length)
        };
        let joint = self.target_chain.joints[place];
        let bone = target.rotation[joint].inverse() * target.bone(joint, next);
        Drive::Aimed { first: Box::new(first), bone, from: along(place), to: along(place + 1) }
    }
}
