//! Which joints of a source chain turn each joint of a target chain.

use glam::{Quat, Vec3};

use super::{Rotation, carried};
use crate::figure::{Figure, LimbBuild, tip};
use crate::lanes::{Turn, Vector};
use crate::pair::Pair;
use crate::part::Part;
use crate::pose::SourcePose;
use crate::rig::Chain;

/// A point between two source joints.
type Along = (usize, usize, f32);

pub enum Drive {
    /// A source joint, and the constant that makes its turn the target's.
    Joint((usize, Quat)),
    Between([(usize, Quat); 2], f32),
    /// Another drive, swung until `bone` points from the one place on the source to the other.
    Aimed {
        first: Box<Drive>,
        bone: Vec3,
        from: Along,
        to: Along,
    },
    /// The turn from a source joint's parent, between two constants.
    Local {
        parent: usize,
        joint: usize,
        around: [Quat; 2],
    },
}

impl Drive {
    /// Sets the turn of `joint` among the target's `turns`.
    #[inline(always)]
    pub fn turn<const N: usize>(&self, source: &SourcePose<N>, turns: &mut [Turn<N>], (parent, joint): (usize, usize)) {
        match *self {
            Self::Joint(from) => turns[joint] = carried(source, from),
            Self::Between([a, b], share) => turns[joint] = carried(source, a).nlerp(carried(source, b), share),
            _ => self.rare_turn(source, turns, (parent, joint)),
        }
    }

    #[inline(never)]
    fn rare_turn<const N: usize>(&self, source: &SourcePose<N>, turns: &mut [Turn<N>], (above, own): (usize, usize)) {
        match *self {
            Self::Aimed { ref first, bone, from, to } => {
                let point = |(a, b, share): Along| -> Vector<N> { source.at[a].lerp(source.at[b], share) };
                first.turn(source, turns, (above, own));
                turns[own] = Turn::between(turns[own].rotate(bone), point(to) - point(from)) * turns[own];
            }
            Self::Local { parent, joint, around } => {
                turns[own] = turns[above] * around[0] * source.relative(parent, joint).0 * around[1];
            }
            Self::Joint(_) | Self::Between(..) => self.turn(source, turns, (above, own)),
        }
    }
}

/// The constants either side of a source joint's turn from its parent that give a target joint the
/// same local rotation.
pub fn local_copy(pair: &Pair, source_joint: usize, joint: usize) -> [Quat; 2] {
    let [from, onto] =
        [pair.source.rig.tree.to_local_rotation(source_joint), pair.target.rig.tree.to_local_rotation(joint)];
    [onto[0].inverse() * from[0], from[1] * onto[1].inverse()]
}

pub struct Link<'a> {
    pub pair: &'a Pair,
    pub from: &'a Chain,
    pub onto: &'a Chain,
    /// For the source, then the target: the share of the chain's length at which each bone ends.
    ends: [Vec<f32>; 2],
}

fn bone_ends(figure: &Figure, chain: &Chain) -> Vec<f32> {
    let (pose, last) = (&figure.standing, chain.end());
    let mut lengths: Vec<f32> = chain.joints.windows(2).map(|bone| pose.length(bone)).collect();
    let usual = lengths.iter().sum::<f32>() / lengths.len().max(1) as f32;
    lengths.push(tip(&figure.rig, pose, last).map_or(usual, |tip| tip.distance(pose.at[last])));
    // A bone of no length still gets a place of its own.
    let least = 0.02 * lengths.iter().sum::<f32>() + 1e-9;
    let ends = running_sums(lengths.into_iter().map(|length| length.max(least)));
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

impl<'a> Link<'a> {
    pub fn new(pair: &'a Pair, from: &'a Chain, onto: &'a Chain) -> Self {
        Self { pair, from, onto, ends: [bone_ends(&pair.source, from), bone_ends(&pair.target, onto)] }
    }

    /// The source joint most like the target's at `place`.
    pub fn counterpart(&self, place: usize) -> usize {
        let gap = |other: &usize| (self.ends[0][*other] - self.ends[1][place]).abs();
        let nearest = (0..self.from.joints.len()).min_by(|a, b| gap(a).total_cmp(&gap(b)));
        self.from.joints[nearest.filter(|_| self.from.joints.len() != self.onto.joints.len()).unwrap_or(place)]
    }

    /// One for each joint of the target's chain.
    pub fn drives(&self, mode: Rotation) -> Vec<Option<Drive>> {
        let (from, count) = (&self.from.joints, self.onto.joints.len());
        let drive = |(place, &joint): (usize, &usize)| {
            let follow = |&model: &usize| Drive::Joint((model, self.pair.transfer(model, joint)));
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
                Rotation::CopyLocal => from.get(place).map(|&model| Drive::Local {
                    parent: self.pair.source.rig.tree.file_parent[model],
                    joint: model,
                    around: local_copy(self.pair, model, joint),
                }),
                Rotation::None => None,
            }
        };
        self.onto.joints.iter().enumerate().map(drive).collect()
    }

    /// Whether the two are limbs whose joints do not answer to each other.
    pub fn is_posed_by_end(&self) -> bool {
        let is_limb = |chain: &Chain| matches!(chain.part, Some(Part::Arm(_) | Part::Leg(_))) && chain.joints.len() > 1;
        let builds = [self.pair.source.build_of(self.from), self.pair.target.build_of(self.onto)];
        let is_alike = builds[0] == builds[1]
            && (builds[0] == LimbBuild::Hinged || self.from.joints.len() == self.onto.joints.len());
        self.pair.joins_humanoids() && is_limb(self.from) && is_limb(self.onto) && !is_alike
    }

    /// The limb turns in one piece until it points as the source's does, and its hand or foot as the source's.
    fn aimed_whole(&self, place: usize) -> Drive {
        let (joint, pose) = (self.onto.joints[place], &self.pair.target_pose);
        let follow = |model: usize| Drive::Joint((model, self.pair.transfer(model, joint)));
        if joint == self.onto.end() {
            return follow(self.from.end());
        }
        let [from, to] = [self.from.start(), self.from.end()].map(|joint| (joint, joint, 0.0));
        let bone = pose.turn[joint].inverse() * pose.bone(self.onto.start(), self.onto.end());
        Drive::Aimed { first: Box::new(follow(self.pair.source.rig.roll_carrier(self.from))), bone, from, to }
    }

    /// The same joint of the source, where anatomy says which that is.
    fn anatomical(&self, place: usize) -> Option<usize> {
        let (from, onto) = (self.from, self.onto);
        let same_count = from.joints.len() == onto.joints.len();
        match (onto.part, from.limb(), onto.middle) {
            (Some(Part::Arm(_) | Part::Leg(_)), Some(_), Some(_)) if place == 0 => {
                Some(self.pair.source.rig.roll_carrier(from))
            }
            (Some(Part::Arm(_) | Part::Leg(_)), Some([base, bend, end]), Some(middle)) if !same_count => {
                Some(if place + 1 == onto.joints.len() {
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
            _ => (same_count && onto.goal).then(|| from.joints[place]),
        }
    }

    fn interpolated(&self, place: usize) -> Drive {
        let (ends, joints, at) = (&self.ends[0], &self.from.joints, self.ends[1][place]);
        let next = ends.partition_point(|&end| end < at - 1e-4).min(joints.len() - 1);
        let carry = |model: usize| (model, self.pair.transfer(model, self.onto.joints[place]));
        // Before the first bone ends, a trunk's chain still turns partly with what it grows from.
        let (before, start) = match next.checked_sub(1) {
            Some(before) => (joints[before], ends[before]),
            None if self.onto.goal => return Drive::Joint(carry(joints[0])),
            None => (self.pair.source.rig.tree.parent[joints[0]], 0.0),
        };
        match (at - start) / (ends[next] - start) {
            share if share > 0.999 => Drive::Joint(carry(joints[next])),
            share => Drive::Between([carry(before), carry(joints[next])], share),
        }
    }

    fn matched(&self, place: usize, resized: bool) -> Drive {
        let (first, joints) = (self.interpolated(place), &self.from.joints);
        let (Some(&next), true) = (self.onto.joints.get(place + 1), joints.len() > 1) else { return first };
        let (source, target) = (&self.pair.source.standing, &self.pair.target.standing);
        let ends = running_sums(joints.windows(2).map(|bone| source.length(bone)));
        let scale = if resized { source.length(joints) / target.length(&self.onto.joints).max(1e-9) } else { 1.0 };
        let along = |place: usize| {
            let distance = target.length(&self.onto.joints[..=place]) * scale;
            let bone = ends.partition_point(|&end| end < distance).min(ends.len() - 1);
            let length = source.length(&joints[bone..bone + 2]).max(1e-9);
            (joints[bone], joints[bone + 1], 1.0 - (ends[bone] - distance) / length)
        };
        let joint = self.onto.joints[place];
        let bone = target.turn[joint].inverse() * target.bone(joint, next);
        Drive::Aimed { first: Box::new(first), bone, from: along(place), to: along(place + 1) }
    }
}
