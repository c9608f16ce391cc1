//! A rig bound to one skeleton and measured on its meshes.
//!
//! Its methods name joints by their index in that skeleton, for code that works on the file's own scene.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec3;
use rigcast_anim::{Mesh, Skeleton, SkinBinding, Transform};

use crate::calibrated::CalibratedRig;
use crate::ids::{ByChain, JointId};
use crate::pose::{Anchor, LimbBuild, ModelPose, bind_pose, legs, t_pose};
use crate::problem::{Checked, Document, DocumentPath};
use crate::rig::Rig;
use crate::spec::{MapSpec, PoseSpec, Rest, RigSpec, ShapeSpec};
use crate::surface::{Shape, Surface, fit};

#[derive(Clone, Debug)]
pub struct Character {
    pub rig: Arc<Rig>,
    pub measured: Surface,
    pub at_rest: Arc<CalibratedRig>,
    /// Of each mesh that is not the body's skin, and so may be a prop.
    pub loose_meshes: Vec<MeshBounds>,
}

/// The box around a mesh, in the space of the joint that carries it.
#[derive(Clone, Copy, Debug)]
pub struct MeshBounds {
    pub joint: JointId,
    pub low: Vec3,
    pub high: Vec3,
}

impl MeshBounds {
    fn of_loose(rig: &Rig, meshes: &[Mesh]) -> Vec<Self> {
        let world = rig.skeleton.rest_world();
        let is_body = |bind: &SkinBinding| rig.tree.is_ancestor_or_self(rig.pelvis, JointId::new(bind.joint));
        let bounds = |mesh: &Mesh| {
            let to_joint = world[mesh.carrier()].inverse();
            let points = mesh.posed_positions(&world).into_iter().map(|point| to_joint.transform_point3(point));
            let (low, high) = points.fold((Vec3::MAX, Vec3::MIN), |(low, high), at| (low.min(at), high.max(at)));
            Self { joint: JointId::new(mesh.carrier()), low, high }
        };
        let loose = meshes.iter().filter(|mesh| !mesh.skin.iter().any(is_body));
        loose.map(bounds).filter(|bounds| bounds.low.cmple(bounds.high).all()).collect()
    }
}

impl Character {
    pub fn bind(spec: &RigSpec, skeleton: &Skeleton, meshes: &[Mesh]) -> Checked<Self> {
        let neutral =
            |rig: &Checked<Rig>| rig.value.as_ref().is_some_and(|rig| ModelPose::rest(&rig.tree).is_neutral(rig));
        let in_bind_pose = || {
            let anchored = |anchor| Rig::bind(spec, skeleton, bind_pose(skeleton, meshes, anchor));
            let by_node = anchored(Anchor::MeshNode);
            if neutral(&by_node) {
                by_node
            } else {
                Some(anchored(Anchor::TopJoint)).filter(neutral).unwrap_or(by_node)
            }
        };
        let mut rig =
            if spec.rest == Rest::Bind { in_bind_pose() } else { Rig::bind(spec, skeleton, skeleton.rest_pose()) };
        if spec.rest == Rest::Auto
            && rig.value.is_some()
            && !neutral(&rig)
            && let Some(bound) = Some(in_bind_pose()).filter(neutral)
        {
            rig = bound;
            let message = "the joints do not stand in a neutral pose, so the skin's bind pose is used as the rest pose";
            rig.problems.push(DocumentPath::root(Document::Rig).at("rest").note(message));
        }
        let character = rig.value.map(|rig| {
            let mut measured = fit(&rig, meshes);
            if !spec.shapes.is_empty() {
                measured.shapes = spec.shapes.iter().filter_map(|shape| Shape::from_spec(&rig, shape)).collect();
                measured.measured = true;
            }
            Self { loose_meshes: MeshBounds::of_loose(&rig, meshes), ..Self::new(rig, measured) }
        });
        Checked::new(character, rig.problems)
    }

    pub fn new(rig: Rig, measured: Surface) -> Self {
        let (rest, rig) = (ModelPose::rest(&rig.tree), Arc::new(rig));
        let floor = rest_floor(&rig, &rest, &measured);
        let at_rest = Arc::new(CalibratedRig::new(
            rig.clone(),
            rest.clone(),
            t_pose(&rig, &rest, &ByChain::new()),
            floor,
            &measured,
        ));
        Self { rig, measured, at_rest, loose_meshes: Vec::new() }
    }

    /// The character standing in a pose, on the floor of its rest.
    pub fn standing(&self, pose: ModelPose) -> CalibratedRig {
        let t_pose = t_pose(&self.rig, &pose, &ByChain::new());
        CalibratedRig::new(self.rig.clone(), pose, t_pose, self.at_rest.floor, &self.measured)
    }

    pub fn skeleton(&self) -> &Skeleton {
        &self.rig.skeleton
    }

    pub fn spec(&self) -> &RigSpec {
        &self.rig.spec
    }

    /// All that was taken from the meshes, for a cache key.
    pub fn surface(&self) -> impl serde::Serialize + '_ {
        (&self.measured, &self.rig.tree.rest_locals)
    }

    pub fn pelvis(&self) -> usize {
        self.rig.pelvis.index()
    }

    pub fn root(&self) -> Option<usize> {
        self.rig.root.map(JointId::index)
    }

    /// Less the skipped and twist joints, and its tip.
    pub fn chain_joints(&self, chain: &str) -> Option<Vec<usize>> {
        let joints = self.rig.chains[self.rig.chain_index(chain)?].joints.iter().copied();
        Some(joints.filter(|&joint| !self.rig.tree.is_tip(joint)).map(JointId::index).collect())
    }

    /// Whether a limb is built as a person's is: with one knee or elbow, and a joint at its end.
    pub fn is_ordinary_limb(&self, chain: &str) -> bool {
        let chain = self.rig.chain_index(chain).map(|index| &self.rig.chains[index]);
        chain.is_some_and(|chain| {
            self.at_rest.build_of(chain) == LimbBuild::Hinged && !self.rig.tree.is_tip(chain.end())
        })
    }

    /// Whether any vertex moves with the pelvis or a chain.
    pub fn moves_any_of(&self, meshes: &[Mesh]) -> bool {
        let tops = || self.rig.chains.iter().map(|chain| chain.start()).chain([self.rig.pelvis]);
        let is_moved =
            |(joint, _): (usize, f32)| tops().any(|top| self.rig.tree.is_ancestor_or_self(top, JointId::new(joint)));
        meshes.iter().any(|mesh| (0..mesh.positions.len()).any(|vertex| mesh.joints_of(vertex).any(is_moved)))
    }

    /// The names of the chains that it stands on.
    pub fn legs(&self) -> Vec<&str> {
        self.at_rest.legs.iter().map(|&leg| self.rig.chains[leg].name.as_str()).collect()
    }

    /// Joints by their VRM 1.0 role.
    pub fn roles(&self) -> BTreeMap<String, usize> {
        self.rig.roles().into_iter().map(|(role, joint)| (role, joint.index())).collect()
    }

    /// In metres: hip to ankle on a humanoid, hip to floor on a creature.
    pub fn leg_length(&self) -> f32 {
        self.at_rest.leg_length
    }

    /// The height, in model space, of the floor that clips are put on.
    pub fn floor(&self) -> f32 {
        self.at_rest.floor.unwrap_or(0.0)
    }

    /// False where the rest pose is mid-stride, or no pose at all.
    pub fn has_neutral_rest(&self) -> bool {
        self.at_rest.standing.is_neutral(&self.rig)
    }

    /// Local transforms, in the file's space. An empty pose gives the rest pose that the rig chose.
    pub fn posed(&self, pose: &PoseSpec) -> Vec<Transform> {
        ModelPose::from_spec(&self.rig, pose).to_locals(&self.rig.tree)
    }

    pub fn pose_from(&self, locals: &[Transform]) -> PoseSpec {
        ModelPose::from_locals(&self.rig.tree, locals).to_spec(&self.rig)
    }

    pub fn t_pose(&self) -> PoseSpec {
        self.at_rest.t_pose.to_spec(&self.rig)
    }

    /// The automatic pose with some changes, as changes from rest.
    pub fn auto_pose_with(&self, changes: &PoseSpec) -> PoseSpec {
        ModelPose::from_spec(&self.rig, &self.t_pose()).turned_by(&self.rig, changes).to_spec(&self.rig)
    }

    /// The reverse of [`Self::auto_pose_with`]. Shifts are left out.
    pub fn changes_from_auto(&self, pose: &PoseSpec) -> PoseSpec {
        ModelPose::from_spec(&self.rig, pose).turns_from(&self.rig, &ModelPose::from_spec(&self.rig, &self.t_pose()))
    }

    /// One of the rig's poses, `auto` and `rest` included, as changes from rest.
    pub fn pose_named(&self, name: &str) -> Option<PoseSpec> {
        let stated = self.spec().poses.get(name).cloned();
        if self.spec().is_from_auto(name) {
            return Some(self.auto_pose_with(&stated.unwrap_or_default()));
        }
        stated.or_else(|| (name == MapSpec::REST).then(PoseSpec::new))
    }

    /// The rig's own shapes, else ellipsoids that are fitted to the skin.
    pub fn fitted_shapes(&self) -> Vec<ShapeSpec> {
        self.at_rest.surface.shapes.iter().map(|shape| shape.to_spec(&self.rig)).collect()
    }
}

/// Under the soles; for bare joints, zero if they stand about there.
fn rest_floor(rig: &Rig, rest: &ModelPose, measured: &Surface) -> Option<f32> {
    let legs = legs(rig, rest);
    if legs.is_empty() {
        return Some(0.0);
    }
    let soles = legs.iter().filter_map(|&leg| measured.limb(leg)).flat_map(|skin| &skin.sole.points);
    let joints = legs.iter().flat_map(|&leg| rig.tree.subtree(rig.chains[leg].end()));
    let lowest_joint = joints.map(|&joint| rest.position[joint].y).fold(f32::MAX, f32::min);
    let about_zero = (-0.05..0.15).contains(&(lowest_joint / rest.length(&rig.chains[legs[0]].joints)));
    let floor = soles.map(|point| point.position.y).reduce(f32::min).or(about_zero.then_some(lowest_joint.min(0.0)));
    floor.filter(|_| rest.is_neutral(rig))
}
