//! Where a foot stands, judged from one pose alone.
//!
//! FK puts a foot wherever the target's own thigh and shin lead, and that place moves as the knee bends. Here it is
//! given the source's place instead, to scale, and moved out by as much as the target's hips are wider. Two poses with
//! the source's foot on one spot then have the target's on one spot too, whichever clips they are from.

use glam::{Quat, Vec3};
use rigcast_math::geometry::{centroid, horizontal};
use rigcast_math::simd::{SimdFloat, SimdVec3, vectorised};
use rigcast_rig::{CalibratedRig, ChainId, JointId, LimbBuild, ModelPose, SourcePose};

use crate::pair::RigPair;

/// Leg lengths of clearance between which a foot comes to take its stance.
const FADE: [f32; 2] = [0.6, 0.1];

/// The farthest that a foot is moved for this, in leg lengths. Past it, the leg would no longer lie as the source's does.
const MAX_OFFSET: f32 = 0.2;

pub struct Stance {
    /// Each joint of the source, and by how much the target's bone there is longer than its own to scale.
    excesses: [(JointId, Vec3); 3],
    /// Their sum as the two stand, to the left and ahead.
    standing: Vec3,
    max_offset: f32,

    /// This foot of the source's and the other, each with the constant that makes its rotation one from lying flat.
    feet: [(JointId, Quat); 2],
}

impl Stance {
    /// `None` unless both legs are a humanoid's, with one knee.
    pub fn new(pair: &RigPair, chain: ChainId, source_chain: ChainId) -> Option<Self> {
        let (source, target) = (&pair.source, &pair.target);
        let bones = |calibrated: &CalibratedRig, pose: &ModelPose, chain: ChainId| {
            let chain =
                Some(&calibrated.rig.chains[chain]).filter(|chain| calibrated.build_of(chain) == LimbBuild::Hinged)?;
            let ([hip, knee, ankle], hips) =
                (chain.limb()?, centroid(calibrated.hips.map(|joint| pose.position[joint])));
            Some([pose.position[hip] - hips, pose.bone(hip, knee), pose.bone(knee, ankle)])
        };
        let own = bones(target, &pair.target_pose, chain).filter(|_| pair.joins_humanoids())?;
        let (theirs, [hip, knee, foot]) =
            (bones(source, &pair.source_pose, source_chain)?, source.rig.chains[source_chain].limb()?);
        let excess = [0, 1, 2].map(|bone| own[bone] - theirs[bone] * pair.size_ratio);
        let other_foot =
            source.legs.iter().find(|&&leg| leg != source_chain).map_or(foot, |&leg| source.rig.chains[leg].end());
        let carriers = [source.rig.pelvis, hip, knee];
        Some(Self {
            excesses: [0, 1, 2]
                .map(|bone| (carriers[bone], pair.source_pose.rotation[carriers[bone]].inverse() * excess[bone])),
            standing: horizontal(excess.into_iter().sum()),
            max_offset: MAX_OFFSET * target.leg_length,
            feet: [foot, other_foot].map(|foot| (foot, source.t_pose.rotation[foot].inverse())),
        })
    }

    /// The move over the floor from where FK has the foot, for a clearance of the source's in leg lengths.
    pub fn offset<const N: usize>(&self, source: &SourcePose<N>, clearance: SimdFloat<N>) -> SimdVec3<N> {
        vectorised!(N, {
            // A foot's side axis stays level as it pitches, even onto its instep.
            let [left, other] =
                self.feet.map(|(foot, from_flat)| (source.rotation[foot] * from_flat).rotate(Vec3::X).horizontal());
            // The two feet are turned out opposite ways, and between them face as the body does.
            let across = (left + other).normalize_or_zero() * left.length();
            let mut offset = across * self.standing.x + across.cross(Vec3::Y.into()) * self.standing.z;
            for &(joint, excess) in &self.excesses {
                offset = offset - source.rotation[joint].rotate(excess);
            }
            offset.horizontal().clamp_length_max(self.max_offset) * clearance.smoothstep_between(FADE[0], FADE[1])
        })
    }
}
