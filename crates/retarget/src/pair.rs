//! A source and a target joined by a map: which chain drives which, and from which poses.

use std::sync::Arc;

use glam::{Quat, Vec3};
use rigcast_math::geometry::{angle_between, rotation_angle, rotation_arc};
use rigcast_rig::{
    Appendage, ByChain, CalibratedRig, Chain, ChainId, Character, Checked, Document, DocumentPath, JointId, MapSpec,
    ModelPose, has_error,
};

use crate::footing::Footing;

/// Radians within which two rigs' bones and axes count as the same; exporters' rounding stays under this.
const SAME_SKELETON_ANGLE: f32 = 0.002;

#[derive(Clone, Debug)]
pub struct RigPair {
    pub source: Arc<CalibratedRig>,
    pub target: Arc<CalibratedRig>,
    /// For each chain of the target, the source's chain that drives it.
    pub source_chains: ByChain<Option<ChainId>>,
    /// The two retarget poses: when the source is in the one, the target is in the other.
    pub source_pose: ModelPose,
    pub target_pose: ModelPose,
    /// Whether the two are one skeleton, at any size.
    pub is_same_skeleton: bool,
    /// The target's leg length over the source's.
    pub size_ratio: f32,
    /// The same for travel over the floor. The performers of a scene share one.
    pub travel_ratio: f32,
    /// The scene's other performers, each with its name.
    pub partners: Arc<[(String, RigPair)]>,
    /// The heights of the floor that the source moves on, and of the one that the target is put on.
    pub source_floor: f32,
    pub target_floor: f32,
    /// How far the target's hips stand above a scaled source's, on top of its floor.
    pub hip_height_offset: f32,
}

fn in_retarget_pose(character: &Character, pose: &str, auto: &Arc<CalibratedRig>) -> Arc<CalibratedRig> {
    match character.spec().poses.get(pose).filter(|_| !character.spec().is_from_auto(pose)) {
        Some(pose) => Arc::new(character.standing(ModelPose::from_spec(&character.rig, pose))),
        None if pose == MapSpec::REST => character.at_rest.clone(),
        None => auto.clone(),
    }
}

/// Whether two rigs are one skeleton, at any size: then rest is to rest, whatever it looks like.
fn are_same_skeleton(source: &CalibratedRig, target: &CalibratedRig, source_chains: &ByChain<Option<ChainId>>) -> bool {
    let (from, target_rig) = (&source.rig, &target.rig);
    let alike = |(&a, &b): (&JointId, &JointId)| {
        let bone = angle_between(from.tree.rest_offset[a], target_rig.tree.rest_offset[b]);
        bone < SAME_SKELETON_ANGLE
            && rotation_angle(from.tree.rest[a].orientation.inverse() * target_rig.tree.rest[b].orientation)
                < SAME_SKELETON_ANGLE
    };
    let same = |(chain, link): (&Chain, &Option<ChainId>)| {
        let joints = link.map(|link| &from.chains[link].joints);
        joints.is_some_and(|joints| joints.len() == chain.joints.len() && joints.iter().zip(&chain.joints).all(alike))
    };
    target_rig.chains.iter().zip(source_chains).all(same)
}

impl RigPair {
    /// `found` is the source in the pose that its clip suggested, and `floor` is what it moves on.
    pub fn bind(
        source: &Character,
        found: &Arc<CalibratedRig>,
        floor: f32,
        target: &Character,
        map: &MapSpec,
    ) -> Checked<Self> {
        let mut problems = map.check(source.spec(), target.spec());
        if has_error(&problems) {
            return Checked::new(None, problems);
        }
        let (from, target_rig) = (
            in_retarget_pose(source, &map.source_pose, found),
            in_retarget_pose(target, &map.target_pose, &target.at_rest),
        );
        let link = |chain: &Chain| from.rig.chain_index(map.source_of(&chain.name)?);
        let source_chains: ByChain<Option<ChainId>> = target_rig.rig.chains.iter().map(link).collect();
        let (is_source_automatic, automatic) =
            (source.spec().is_from_auto(&map.source_pose), target.spec().is_from_auto(&map.target_pose));
        let is_same_skeleton =
            automatic && is_source_automatic && are_same_skeleton(&from, &target_rig, &source_chains);
        let (source_pose, target_pose) = match automatic {
            _ if is_same_skeleton => (ModelPose::rest(&from.rig.tree), ModelPose::rest(&target_rig.rig.tree)),
            true => aligned(&from, &target_rig, &source_chains),
            false => (from.standing.clone(), target_rig.standing.clone()),
        };
        let changed = |pose: ModelPose, character: &Character, name: &str| {
            let changes = character.spec().poses.get(name).filter(|_| automatic && character.spec().is_from_auto(name));
            match changes {
                Some(changes) => pose.turned_by(&character.rig, changes),
                None => pose,
            }
        };
        let (source_pose, target_pose) =
            (changed(source_pose, source, &map.source_pose), changed(target_pose, target, &map.target_pose));
        if automatic && !is_same_skeleton && !target.has_neutral_rest() {
            problems.push(DocumentPath::root(Document::Rig).warning(
                "the target does not rest in a neutral pose, so its spine and feet may be tilted; check the rig's \
                 `up` and `forward`, or give it a retarget pose and name that as the map's `target_pose`",
            ));
        }
        let size_ratio = target_rig.leg_length / from.leg_length;
        let has_no_floor = is_same_skeleton && target_rig.floor.is_none();
        let target_floor = if has_no_floor { floor * size_ratio } else { target_rig.floor.unwrap_or(0.0) };
        let hip_height_offset = if has_no_floor { 0.0 } else { target_rig.foot_height - size_ratio * from.foot_height };
        let pair = Self {
            source: from,
            target: target_rig,
            source_chains,
            source_pose,
            target_pose,
            is_same_skeleton,
            size_ratio,
            travel_ratio: size_ratio,
            partners: Arc::default(),
            source_floor: floor,
            target_floor,
            hip_height_offset,
        };
        Checked::new(Some(pair), problems)
    }

    /// Whether every joint is to move and scale as its animator keyed it. On another skeleton that would pull limbs out
    /// of their sockets, and in capture it is noise.
    pub fn keeps_authored_moves(&self) -> bool {
        self.is_same_skeleton && self.source.is_skinned()
    }

    pub fn joins_humanoids(&self) -> bool {
        self.source.humanoid.is_some() && self.target.humanoid.is_some()
    }

    pub fn source_chain(&self, target_chain: ChainId) -> Option<&Chain> {
        self.source_chains[target_chain].map(|link| &self.source.rig.chains[link])
    }

    /// The constant that turns a source joint's rotation into a target joint's, multiplied on the right: the difference
    /// of their retarget poses.
    pub fn retarget_offset(&self, source_joint: JointId, target_joint: JointId) -> Quat {
        self.source_pose.rotation[source_joint].inverse() * self.target_pose.rotation[target_joint]
    }

    /// Multiplies a position of the source, axis by axis.
    pub fn world_scale(&self) -> Vec3 {
        Vec3::new(self.travel_ratio, self.size_ratio, self.travel_ratio)
    }

    /// Added to that, to give its place in the target's world. The performers of a scene keep one origin.
    pub fn world_offset(&self) -> Vec3 {
        let alone = self.target.standing_origin() - self.source.standing_origin() * self.size_ratio;
        let over_floor = if self.partners.is_empty() { alone } else { Vec3::ZERO };
        over_floor + Vec3::Y * (self.target_floor - self.source_floor * self.size_ratio)
    }

    /// Some ground of the source's, in the target's world.
    pub fn scaled_footing(&self, footing: Footing) -> Footing {
        let pivot = (footing.pivot * self.world_scale() + self.world_offset()).with_y(self.target_floor);
        Footing { pivot, rise: footing.rise * self.size_ratio, ..footing }
    }
}

/// Humanoids meet in the T-pose. Limbs of no known anatomy are aimed like the source's, but for a
/// creature's legs, whose own stance is part of its build. Tails and wings are aimed as a whole.
fn aligned(
    source: &CalibratedRig,
    target: &CalibratedRig,
    source_chains: &ByChain<Option<ChainId>>,
) -> (ModelPose, ModelPose) {
    let humanoids = source.humanoid.is_some() && target.humanoid.is_some();
    let pose =
        |calibrated: &CalibratedRig| if humanoids { calibrated.t_pose.clone() } else { calibrated.standing.clone() };
    let (source_pose, mut target_pose) = (pose(source), pose(target));
    for ((index, chain), link) in target.rig.chains.iter_enumerated().zip(source_chains) {
        let Some(from) = link.map(|link| &source.rig.chains[link]) else { continue };
        if matches!(chain.appendage, Some(Appendage::Tail | Appendage::Wing)) {
            let aim =
                rotation_arc(target_pose.bone(chain.start(), chain.end()), source_pose.bone(from.start(), from.end()));
            target_pose.rotate(&target.rig.tree, chain.start(), aim);
        }
        let keeps_own_pose = target.legs.contains(&index) && (target.legs.len() > 2 || chain.joints.len() > 3);
        if !chain.goal || keeps_own_pose || humanoids && chain.part.is_some() || from.joints.len() != chain.joints.len()
        {
            continue;
        }
        let end = target_pose.rotation[chain.end()];
        for (bone, source_bone) in chain.joints.windows(2).zip(from.joints.windows(2)) {
            let aim =
                rotation_arc(target_pose.bone(bone[0], bone[1]), source_pose.bone(source_bone[0], source_bone[1]));
            target_pose.rotate(&target.rig.tree, bone[0], aim);
        }
        if target.legs.contains(&index) {
            target_pose.set_rotation(&target.rig.tree, chain.end(), end);
        }
    }
    (source_pose, target_pose)
}
