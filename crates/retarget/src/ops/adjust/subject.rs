//! The part of a body that an adjustment is about, and the joints that help it.

use glam::{Quat, Vec3};
use rigcast_math::geometry::mirrored;
use rigcast_math::simd::{SimdFloat, SimdQuat, SimdVec3};
use rigcast_rig::{AdjustSpec, Axes, CalibratedRig, Chain, DocumentPath, JointId, Part, Problem, TargetPose};

use crate::analysis::{opposite, twins};

/// How readily a joint turns to carry another to its place, against a shoulder.
const SPINE_MOBILITY: f32 = 0.03;
const NECK_MOBILITY: f32 = 0.2;
const CLAVICLE_MOBILITY: f32 = 0.3;

pub struct Subject {
    pub joint: JointId,
    /// The joints that share a turn equally, parents first. The last is `joint`.
    pub turned: Vec<JointId>,
    /// The joints that share a look.
    pub looking: Vec<JointId>,
    /// The joint that an offset moves: for a finger or a toe, its hand or foot.
    pub moved: JointId,
    /// The joints that turn to move that, parents first, each with its mobility.
    pub helpers: Vec<(JointId, f32)>,
    /// The joint that its axes turn with, and what multiplies that joint's rotation to give them.
    axes: Option<(JointId, Quat)>,
    is_heading: bool,
    /// For a mirrored clip, the rotations into and out of the axes in which the two sides are alike.
    mirror: Option<[Quat; 2]>,
}

fn find(
    target: &CalibratedRig,
    spec: &AdjustSpec,
    place: &DocumentPath,
    problems: &mut Vec<Problem>,
) -> Option<JointId> {
    let rig = &target.rig;
    match (&spec.chain, &spec.joint) {
        (Some(name), _) => {
            let (found, known) = (rig.chain_index(name), rig.chains.iter().map(|chain| chain.name.as_str()));
            problems.extend(found.is_none().then(|| place.at("chain").unknown("chain", name, known)));
            Some(rig.chains[found?].end())
        }
        (None, Some(name)) => {
            // Some skeletons have a joint of that name which carries the legs alone.
            let named = rig.joint(name).filter(|_| name != "pelvis");
            named.or_else(|| rig.joint_in_role(name)).or_else(|| rig.find(name, &place.at("joint"), problems))
        }
        (None, None) => {
            let head = rig.joint_in_role("head");
            problems
                .extend(head.is_none().then(|| place.error("this rig has no head; name the `joint` that is to look")));
            head
        }
    }
}

impl Subject {
    pub fn new(
        target: &CalibratedRig,
        spec: &AdjustSpec,
        is_mirrored: bool,
        place: &DocumentPath,
        problems: &mut Vec<Problem>,
    ) -> Option<Self> {
        let (rig, tree, named) = (&target.rig, &target.rig.tree, find(target, spec, place, problems)?);
        let mut joint = if is_mirrored { twins(target)[named] } else { named };
        let chain = spec.chain.as_ref().and_then(|name| {
            let twin = rig.chain_index(&opposite(name)).filter(|_| is_mirrored);
            Some(&rig.chains[twin.or(rig.chain_index(name))?])
        });
        let mut turned = vec![joint];
        if let Some(chain) = chain {
            // A head's chain may go on to the top of the skull.
            joint = if chain.part == Some(Part::Head) { chain.start() } else { chain.end() };
            let bending = chain.joints.iter().copied().filter(|&own| tree.is_ancestor_or_self(own, joint));
            turned = if chain.goal { vec![joint] } else { bending.filter(|&own| !tree.is_tip(own)).collect() };
        }
        let neck = rig.part(Part::Neck).filter(|_| rig.joint_in_role("head") == Some(joint)).map(Chain::start);
        let is_digit = |limb: &&Chain| limb.goal && rig.in_chain(joint) && tree.is_ancestor_or_self(limb.end(), joint);
        let limb = rig.chains.iter().filter(is_digit).max_by_key(|limb| tree.ancestors_and_self(limb.end()).count());
        let moved = limb.map_or(joint, Chain::end);

        let mobility = |helper: JointId| match rig.chains.iter().find(|chain| chain.joints.contains(&helper))?.part {
            Some(Part::Spine) => Some((helper, SPINE_MOBILITY)),
            Some(Part::Neck) => Some((helper, NECK_MOBILITY)),
            Some(Part::Clavicle(_)) => Some((helper, CLAVICLE_MOBILITY)),
            _ => Some((helper, 1.0)),
        };
        let above = tree.ancestors_and_self(limb.map_or(joint, Chain::start)).skip(1);
        let mut helpers: Vec<_> = above.filter(|&helper| helper != rig.pelvis).filter_map(mobility).collect();
        helpers.reverse();

        let spine = rig.part(Part::Spine);
        let chest = spine.map(Chain::end).filter(|&chest| chest != joint && tree.is_ancestor_or_self(chest, joint));
        let own_axes = |joint: JointId| tree.to_local_rotation(joint)[1];
        let axes = match (spec.axes, chest.unwrap_or(rig.pelvis)) {
            (Axes::World, _) => None,
            (Axes::Body, carrier) => Some((carrier, target.t_pose.rotation[carrier].inverse())),
            (Axes::Joint, _) => Some((joint, own_axes(joint))),
        };
        let is_heading =
            spec.axes == Axes::Body && chest.is_none() && spine.is_none_or(|spine| !spine.joints.contains(&joint));
        let in_t_pose = |joint: JointId| match spec.axes {
            Axes::Joint => target.t_pose.rotation[joint] * own_axes(joint),
            _ => Quat::IDENTITY,
        };
        let mirror = is_mirrored.then(|| [in_t_pose(named), in_t_pose(joint).inverse()]);
        let looking = neck.into_iter().chain([joint]).collect();
        Some(Self { joint, turned, looking, moved, helpers, axes, is_heading, mirror })
    }

    /// An offset and a scaled axis as they were written, for this side of the body.
    pub fn for_side(&self, [offset, axis]: [Vec3; 2]) -> [Vec3; 2] {
        self.mirror
            .map_or([offset, axis], |[into, back]| [back * mirrored(into * offset), back * -mirrored(into * axis)])
    }

    /// A vector in its axes, in model space.
    pub fn in_world<const N: usize>(&self, pose: &TargetPose<N>, vector: SimdVec3<N>) -> SimdVec3<N> {
        let Some((carrier, offset)) = self.axes else { return vector };
        let rotation = pose.rotation[carrier] * offset;
        if !self.is_heading {
            return rotation.rotate(vector);
        }
        // A body that is upside down has no heading, so what goes by that fades out.
        let twist = SimdQuat { v: SimdVec3 { y: rotation.v.y, ..SimdVec3::ZERO }, w: rotation.w + 1e-9 };
        let upright: SimdFloat<N> = twist.dot(twist).smoothstep_between(0.0, 0.3);
        SimdVec3 { y: vector.y, ..twist.normalized().rotate(vector) * upright }
    }
}
