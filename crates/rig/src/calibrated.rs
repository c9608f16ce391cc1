//! A rig in a known standing pose, with the T-pose and the measurements that follow from it.

use std::sync::{Arc, OnceLock};

use glam::Vec3;
use rigcast_math::geometry::{centroid, horizontal};

use crate::ids::{ChainId, JointId};
use crate::part::Part;
use crate::pose::{LimbBuild, ModelPose, ideal_limb, legs};
use crate::rig::{Chain, Humanoid, Rig};
use crate::segmented::SegmentedBody;
use crate::surface::{LimbSkin, Surface, ankle_height, estimate};

/// An adult's leg over its arm, which gives a size to a body that has no legs.
const LEG_OVER_ARM: f32 = 1.5;

#[derive(Clone, Debug)]
pub struct CalibratedRig {
    pub rig: Arc<Rig>,
    pub standing: ModelPose,
    pub t_pose: ModelPose,
    pub humanoid: Option<Humanoid>,
    /// The two joints whose middle is the hips. A pelvis joint itself sits anywhere from the crotch to the waist.
    pub hips: [JointId; 2],
    /// The chains that it stands on.
    pub legs: Vec<ChainId>,
    /// Metres from hip to ankle on a humanoid, or from hip to floor on a creature. It is never zero, and most tuning
    /// numbers are in multiples of it.
    pub leg_length: f32,
    /// The floor that the standing pose is on, where it is on one. Capture skeletons rest in mid-air.
    pub floor: Option<f32>,
    /// Metres that the hips stand above the floor beyond `leg_length`: on a biped, the ankle's height.
    pub foot_height: f32,
    pub surface: Surface,
    segmented: OnceLock<Arc<SegmentedBody>>,
}

impl CalibratedRig {
    /// `measured` is what the meshes gave; the rest of the surface is estimated.
    pub fn new(rig: Arc<Rig>, standing: ModelPose, t_pose: ModelPose, floor: Option<f32>, measured: &Surface) -> Self {
        let (legs, humanoid) = (legs(&rig, &standing), rig.humanoid());
        let is_biped = humanoid.is_some() && !legs.is_empty();
        let span = |limb: &Chain| t_pose.bone(limb.start(), limb.end()).length();
        let mean =
            |of: &dyn Fn(&Chain) -> f32| legs.iter().map(|&leg| of(&rig.chains[leg])).sum::<f32>() / legs.len() as f32;
        let leg = match floor {
            _ if is_biped => mean(&span),
            _ if humanoid.is_some() => LEG_OVER_ARM * rig.limbs().map(span).fold(0.0, f32::max),
            _ if legs.is_empty() => rig.chains.iter().map(|chain| standing.length(&chain.joints)).sum(),
            // A spider's hips are near the floor, and say little of its size.
            Some(floor) => {
                mean(&|leg| (standing.position[leg.start()].y - floor).max(0.5 * standing.length(&leg.joints)))
            }
            None => mean(&|leg| standing.bone(leg.start(), leg.end()).length()),
        };
        let leg = if leg > 1e-6 { leg } else { 1.0 };
        let ankle = |chain: &Chain| match floor {
            Some(floor) => standing.position[chain.end()].y - floor,
            None => ankle_height(&rig, &t_pose, chain, leg),
        };
        // Arms with no body turn about their shoulders, wherever their root lies.
        let shoulders = humanoid.and_then(|humanoid| humanoid.shoulders).filter(|_| rig.part(Part::Spine).is_none());
        let hips = humanoid.and_then(|humanoid| humanoid.hips).or(shoulders).unwrap_or([rig.pelvis; 2]);
        let height = centroid(hips.map(|joint| standing.position[joint])).y;
        let foot_height = match floor {
            _ if is_biped => mean(&ankle),
            Some(floor) => height - floor - leg,
            None if legs.is_empty() => height - leg,
            None => mean(&|chain| ankle(chain) - standing.bone(rig.pelvis, chain.end()).y) - leg,
        };
        let ankles: Vec<(ChainId, f32)> = legs.iter().map(|&index| (index, ankle(&rig.chains[index]))).collect();
        let surface = measured.clone().or(estimate(&rig, &t_pose, &ankles, leg));
        Self {
            hips,
            rig,
            standing,
            t_pose,
            humanoid,
            legs,
            leg_length: leg,
            floor,
            foot_height,
            surface,
            segmented: OnceLock::new(),
        }
    }

    /// It is laid out when it is first asked for, since plain FK has no use for it.
    pub fn segmented(&self) -> &Arc<SegmentedBody> {
        let lay_out = || SegmentedBody::new(&self.rig, &self.t_pose, &self.legs, self.leg_length, &self.surface);
        self.segmented.get_or_init(|| Arc::new(lay_out()))
    }

    /// Whether it has a mesh. Someone has then seen its clips play, so their slides and overlaps are meant.
    pub fn is_skinned(&self) -> bool {
        !self.surface.segments.is_empty() || self.surface.limbs.iter().flatten().any(|skin| skin.measured)
    }

    pub fn build_of(&self, limb: &Chain) -> LimbBuild {
        LimbBuild::of(limb, &self.t_pose)
    }

    /// Where on the floor the hips stand, unless that is far from the origin and so no part of the build.
    pub fn standing_origin(&self) -> Vec3 {
        let hips = horizontal(centroid(self.hips.map(|joint| self.standing.position[joint])));
        let nearby = if self.humanoid.is_some() { 0.3 } else { 3.0 } * self.leg_length;
        if hips.length() < nearby { hips } else { Vec3::ZERO }
    }

    pub fn limb_skin(&self, chain: ChainId) -> Option<&LimbSkin> {
        self.surface.limb(chain)
    }

    /// The axis, in model space at rest, about which the inner joint at index `place` of a chain bends.
    pub fn hinge_axis(&self, chain: &Chain, place: usize) -> Vec3 {
        let [before, joint, after] = [place - 1, place, place + 1].map(|place| chain.joints[place]);
        let [upper, lower] = [(before, joint), (joint, after)].map(|(a, b)| self.t_pose.bone(a, b).normalize_or_zero());
        let usual = chain.part.and_then(ideal_limb).filter(|_| self.humanoid.is_some()).map(|ideal| ideal[1]);
        let straight = || usual.unwrap_or_else(|| Vec3::Z.cross(upper).try_normalize().unwrap_or(Vec3::X));
        let bend = upper.cross(lower);
        self.t_pose.rotation[before].inverse() * if bend.length() > 0.03 { bend.normalize() } else { straight() }
    }
}
