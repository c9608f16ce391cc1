//! A body playing a clip, whether a source or a result, seen in model space.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use glam::{Affine3A, Quat, Vec3};
use rigcast_anim::{Clip, Mesh, Skeleton, Space, Transform};
use rigcast_puppet::{clip_of, skeleton_of};
use rigcast_rig::{Character, RigSpec};

use super::least;
use super::poser::Poser;

/// A character, with its joints by role.
type Bound = (Arc<Character>, BTreeMap<String, usize>);

/// Joints are named by their VRM role (`leftHand`) or their own name.
#[derive(Clone)]
pub struct Actor {
    pub skeleton: Skeleton,
    pub meshes: Arc<Vec<Mesh>>,
    pub rig: RigSpec,
    pub clip: Clip,
    rest: Vec<Affine3A>,
    frames: Vec<Vec<Affine3A>>,
    bound: Arc<OnceLock<Bound>>,
}

impl Actor {
    /// Holds its rest for one frame.
    pub fn new(skeleton: Skeleton, meshes: Vec<Mesh>, rig: RigSpec) -> Self {
        let clip = clip_of("rest", &skeleton, [skeleton.rest_world()].into_iter());
        let rest: Vec<_> = skeleton.rest_world().iter().map(|&joint| rig.space().file_to_model() * joint).collect();
        Self { skeleton, meshes: meshes.into(), rig, clip, frames: vec![rest.clone()], rest, bound: Arc::default() }
    }

    pub fn playing(&self, clip: Clip) -> Self {
        let poses = clip.timeline().sample_times().into_iter().map(|time| clip.pose_at(&self.skeleton, time));
        Self { frames: poses.map(|pose| self.in_model_space(&pose)).collect(), clip, ..self.clone() }
    }

    /// One list of local transforms a frame.
    pub fn in_poses(&self, poses: &[Vec<Transform>]) -> Self {
        self.keyed(poses.iter().map(|pose| self.in_model_space(pose)))
    }

    /// A clip at 30 frames a second, each frame posed from this one's first.
    pub fn animated(&self, frames: usize, pose: impl FnMut(usize, &mut Poser)) -> Self {
        self.reposed(vec![self.frames[0].clone(); frames], pose)
    }

    pub fn posed(&self, pose: impl Fn(&mut Poser)) -> Self {
        self.edited(|_, poser| pose(poser))
    }

    pub fn edited(&self, pose: impl FnMut(usize, &mut Poser)) -> Self {
        self.reposed(self.frames.clone(), pose)
    }

    /// The same clip after one more frame.
    pub fn opening_with(&self, other: &Self) -> Self {
        self.keyed(other.frames[..1].iter().chain(&self.frames).cloned())
    }

    pub fn with_rig(&self, edit: impl FnOnce(&mut RigSpec)) -> Self {
        let mut actor = Self { bound: Arc::default(), ..self.clone() };
        edit(&mut actor.rig);
        actor
    }

    pub fn without_skin(&self) -> Self {
        Self { meshes: Arc::default(), bound: Arc::default(), ..self.clone() }
    }

    /// The same clip and skin, in a file whose nodes rest in another pose.
    pub fn resting(&self, pose: impl FnOnce(&mut Poser)) -> Self {
        let mut poser = Poser { actor: self, joints: self.rest.clone() };
        pose(&mut poser);
        let skeleton = self.skeleton_at(&poser.joints, self.rig.space());
        Self::new(skeleton, self.meshes.to_vec(), self.rig.clone()).keyed(self.frames.iter().cloned())
    }

    /// The same body and clip, in a file with other axes and unit, where each joint's own axes are turned by `axes`.
    pub fn restated(&self, space: Space, axes: impl FnMut(usize) -> Quat) -> Self {
        let own = |axes| Affine3A::from_scale_rotation_translation(Vec3::splat(space.unit), axes, Vec3::ZERO);
        let changes: Vec<Affine3A> = (0..self.rest.len()).map(axes).map(own).collect();
        let changed = |joints: &Vec<Affine3A>| joints.iter().zip(&changes).map(|(&a, &b)| a * b).collect::<Vec<_>>();
        let mut meshes = self.meshes.to_vec();
        for binding in meshes.iter_mut().flat_map(|mesh| &mut mesh.skin) {
            binding.mesh_to_joint = changes[binding.joint].inverse() * binding.mesh_to_joint;
        }
        let rig = RigSpec { up: space.up, forward: space.forward, unit: space.unit, ..self.rig.clone() };
        Self::new(self.skeleton_at(&changed(&self.rest), space), meshes, rig).keyed(self.frames.iter().map(changed))
    }

    /// The same joints in the same places under other parents, which must come first, and with one more, `top`, at
    /// the origin. `parent` is asked by name, and `None` keeps a joint's own.
    pub fn regrouped(&self, parent: impl Fn(&str) -> Option<&str>) -> Self {
        let index = |name: &str| self.skeleton.find(name).map_or(0, |joint| joint + 1);
        let joints = self.skeleton.joints().iter().map(|joint| {
            let parent = parent(&joint.name).map_or(joint.parent.map_or(0, |own| own + 1), index);
            (joint.name.clone(), Some(parent), joint.kind)
        });
        let topped = |joints: &Vec<Affine3A>| [&[Affine3A::IDENTITY], &joints[..]].concat();
        let joints = [("top".to_owned(), None, Default::default())].into_iter().chain(joints);
        Self::new(skeleton_of(joints, &topped(&self.rest)), Vec::new(), self.rig.clone())
            .keyed(self.frames.iter().map(topped))
    }

    fn skeleton_at(&self, joints: &[Affine3A], space: Space) -> Skeleton {
        let nodes = self.skeleton.joints().iter().map(|joint| (joint.name.clone(), joint.parent, joint.kind));
        skeleton_of(nodes, &in_file_space(joints, space))
    }

    fn reposed(&self, frames: Vec<Vec<Affine3A>>, mut pose: impl FnMut(usize, &mut Poser)) -> Self {
        self.keyed(frames.into_iter().enumerate().map(|(frame, joints)| {
            let mut poser = Poser { actor: self, joints };
            pose(frame, &mut poser);
            poser.joints
        }))
    }

    fn keyed(&self, frames: impl Iterator<Item = Vec<Affine3A>>) -> Self {
        self.playing(clip_of("clip", &self.skeleton, frames.map(|joints| in_file_space(&joints, self.rig.space()))))
    }

    fn in_model_space(&self, pose: &[Transform]) -> Vec<Affine3A> {
        let to_model = self.rig.space().file_to_model();
        self.skeleton.world(pose).into_iter().map(|joint| to_model * joint).collect()
    }

    fn bound(&self) -> &Bound {
        self.bound.get_or_init(|| {
            let character = Character::bind(&self.rig, &self.skeleton, &self.meshes).into_result().unwrap();
            let roles = character.roles();
            (Arc::new(character), roles)
        })
    }

    pub fn character(&self) -> &Arc<Character> {
        &self.bound().0
    }

    pub fn joint(&self, name: &str) -> usize {
        self.bound().1.get(name).copied().or_else(|| self.skeleton.find(name)).unwrap_or_else(|| panic!("no {name}"))
    }

    pub fn frames(&self) -> Range<usize> {
        0..self.frames.len()
    }

    pub fn last(&self) -> usize {
        self.frames.len() - 1
    }

    pub fn at(&self, frame: usize, joint: &str) -> Vec3 {
        self.frames[frame][self.joint(joint)].translation.into()
    }

    pub fn rest_at(&self, joint: &str) -> Vec3 {
        self.rest[self.joint(joint)].translation.into()
    }

    pub fn bone(&self, frame: usize, from: &str, to: &str) -> Vec3 {
        self.at(frame, to) - self.at(frame, from)
    }

    /// The rotation from its rest.
    pub fn turn(&self, frame: usize, joint: &str) -> Quat {
        self.turn_of(frame, self.joint(joint))
    }

    fn turn_of(&self, frame: usize, joint: usize) -> Quat {
        Transform::from_affine(self.frames[frame][joint] * self.rest[joint].inverse()).rotation
    }

    /// Where its own axes point.
    pub fn axes(&self, frame: usize, joint: &str) -> Quat {
        Transform::from_affine(self.frames[frame][self.joint(joint)]).rotation
    }

    pub fn travel(&self, joint: &str) -> Vec3 {
        self.at(self.last(), joint) - self.at(0, joint)
    }

    /// The middle of the hip joints.
    pub fn hips(&self, frame: usize) -> Vec3 {
        self.at(frame, "leftUpperLeg").midpoint(self.at(frame, "rightUpperLeg"))
    }

    /// The size of its legs over another's.
    pub fn size_over(&self, other: &Self) -> f32 {
        let leg = |actor: &Self| actor.rest_at("leftUpperLeg").distance(actor.rest_at("leftFoot"));
        leg(self) / leg(other)
    }

    /// The greatest gap between namesakes, at the joint or 10 cm from it, with the joint and the frame.
    pub fn farthest_from(&self, other: &Self) -> (f32, &str, usize) {
        assert_eq!(self.frames(), other.frames());
        let pairs = (0..self.rest.len()).filter_map(|own| Some((own, other.skeleton.find(self.skeleton.name(own))?)));
        let gaps = pairs.flat_map(|pair| self.frames().map(move |frame| (pair, frame))).map(|((own, twin), frame)| {
            let apart = self.frames[frame][own].translation.distance(other.frames[frame][twin].translation);
            let askew = super::degrees(self.turn_of(frame, own).inverse() * other.turn_of(frame, twin));
            (super::most([apart, 0.1 * askew.to_radians()]), self.skeleton.name(own), frame)
        });
        gaps.max_by(|a, b| a.0.total_cmp(&b.0)).expect("they share a joint")
    }

    /// By frame, the vertices that mostly move with a joint or those below it.
    pub fn skin(&self, joint: &str) -> Vec<Vec<Vec3>> {
        let top = self.joint(joint);
        let below: Vec<bool> =
            (0..self.rest.len()).map(|own| self.skeleton.ancestors_and_self(own).any(|j| j == top)).collect();
        let mut skin = vec![Vec::new(); self.frames.len()];
        for mesh in self.meshes.iter() {
            let share = |vertex| mesh.joints_of(vertex).filter(|(own, _)| below[*own]).map(|(_, w)| w).sum::<f32>();
            let kept: Vec<usize> = (0..mesh.positions.len()).filter(|&vertex| share(vertex) > 0.5).collect();
            let part = Mesh {
                positions: kept.iter().map(|&vertex| mesh.positions[vertex]).collect(),
                influences: kept.iter().map(|&vertex| mesh.influences[vertex]).collect(),
                weights: kept.iter().map(|&vertex| mesh.weights[vertex]).collect(),
                skin: mesh.skin.clone(),
                ..Mesh::default()
            };
            skin.iter_mut().zip(&self.frames).for_each(|(points, joints)| points.extend(part.posed_positions(joints)));
        }
        skin
    }

    /// By frame, the height of the lowest of those vertices.
    pub fn lowest(&self, joint: &str) -> Vec<f32> {
        self.skin(joint).iter().map(|points| least(points.iter().map(|point| point.y))).collect()
    }

    pub fn is_finite(&self) -> bool {
        self.frames.iter().flatten().all(Affine3A::is_finite)
    }
}

fn in_file_space(joints: &[Affine3A], space: Space) -> Vec<Affine3A> {
    let to_file = space.file_to_model().inverse();
    joints.iter().map(|&joint| to_file * joint).collect()
}
