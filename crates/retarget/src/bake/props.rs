//! The props of a solve: which come along, who holds them, and how they are handed back.

use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3};
use rigcast_anim::{Clip, JointTracks, Track, Transform};
use rigcast_rig::{CalibratedRig, ChainId, Document, DocumentPath, JointId, Part, Problem, PropSize, Rig, Side};
use serde::{Deserialize, Serialize};

use super::Solved;
use super::baker::hand_point;
use super::role::Role;
use crate::analysis::{Analysis, Hold, Prop};
use crate::pair::RigPair;
use crate::partners::SharedGrip;
use crate::stack::Plan;

/// A prop as one performer's result has it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SolvedProp {
    pub name: String,
    /// Its node in the source's file, if it is this performer's own.
    pub node: Option<usize>,
    /// Its place among the options' props, unless it was taken for being held.
    pub listed: Option<usize>,
    /// By frame, from its node's own space to model space: in the source, and in the result.
    pub source_path: Vec<Affine3A>,
    pub path: Vec<Affine3A>,
    /// Points around its meshes, in its node's own space.
    pub outline: Vec<Vec3>,
    /// Where this performer's palms are to be on it.
    pub grips: Vec<super::HandTarget>,
}

impl SolvedProp {
    /// Its keys in the space of a node of the target's file, given that node's matrix to the world in each frame.
    fn keys(&self, target: &Rig, clip: &Clip, parent: impl Fn(f64) -> Affine3A) -> JointTracks {
        let (times, to_file): (Arc<[f64]>, _) =
            (clip.timeline().key_times(), target.spec.space().file_to_model().inverse());
        let local =
            |(matrix, &time): (&Affine3A, &f64)| Transform::from_affine(parent(time).inverse() * to_file * *matrix);
        let locals: Vec<Transform> = self.path.iter().zip(&*times).map(local).collect();
        let unflipped = locals.iter().scan(Quat::IDENTITY, |last, local| {
            *last = if local.rotation.dot(*last) < 0.0 { -local.rotation } else { local.rotation };
            Some(*last)
        });
        JointTracks {
            rotation: Some(Track::linear(times.clone(), unflipped.collect())),
            translation: Some(Track::linear(times, locals.iter().map(|local| local.translation).collect())),
            scale: locals.first().map(|first| Track::constant(first.scale)),
        }
    }

    /// Its keys as a node at the top of the target's file.
    pub fn keys_in_world(&self, target: &Rig, clip: &Clip) -> JointTracks {
        self.keys(target, clip, |_| Affine3A::IDENTITY)
    }
}

/// One hand of one performer that holds a prop.
pub struct Holder {
    pub performer: usize,
    /// The target's chain.
    pub arm: ChainId,
    pub hold: Hold,
}

pub struct CastProp {
    pub prop: Prop,
    /// The performer from whose file it comes.
    pub owner: usize,
    name: String,
    listed: Option<usize>,
    joint: Option<JointId>,
    pub size: f32,
    pub holders: Vec<Holder>,
}

fn arm_span(calibrated: &CalibratedRig) -> Option<f32> {
    let [left, right] = Side::BOTH.map(|side| calibrated.rig.part(Part::Arm(side)));
    Some(calibrated.t_pose.bone(left?.end(), right?.end()).length()).filter(|span| *span > 0.0)
}

impl CastProp {
    fn new(prop: Prop, owner: usize, size: PropSize, roles: &[Role], pairs: &[RigPair]) -> Self {
        let mut holders = Vec::new();
        for (performer, (role, pair)) in roles.iter().zip(pairs).enumerate() {
            let driven = |hold: Hold| {
                let arm = pair.target.rig.part_index(pair.source.rig.chains[hold.arm].part?)?;
                (pair.source_chains[arm] == Some(hold.arm)).then_some(Holder { performer, arm, hold })
            };
            holders.extend(prop.holds(role.analysis).into_iter().filter_map(driven));
        }
        let first = holders.iter().min_by_key(|holder| holder.hold.spans[0].start);
        let pair = &pairs[first.map_or(owner, |holder| holder.performer)];
        let scale = arm_span(&pair.target).zip(arm_span(&pair.source)).map_or(pair.size_ratio, |(to, from)| to / from);
        let (name, size) =
            (pairs[owner].source.rig.labels[prop.node].clone(), if size == PropSize::Keep { 1.0 } else { scale });
        Self { prop, owner, name, listed: None, joint: None, size, holders }
    }

    pub(super) fn find(roles: &[Role], pairs: &[RigPair], problems: &mut [Vec<Problem>]) -> Vec<Self> {
        let (mut props, document) = (Vec::<Self>::new(), DocumentPath::root(Document::Clip));
        let performers: Vec<&Analysis> = roles.iter().map(|role| role.analysis).collect();
        for (owner, ((role, pair), problems)) in roles.iter().zip(pairs).zip(problems).enumerate() {
            for (index, spec) in role.options.props.iter().enumerate() {
                let (key, name) = (document.at("prop").at(index), spec.node.as_deref().unwrap_or_default());
                let Some(node) = pair.source.rig.find(name, &key.at("node"), problems) else { continue };
                let (rig, joint) = (&pair.target.rig, spec.joint.as_ref());
                let joint = joint.and_then(|joint| rig.find(joint, &key.at("joint"), problems));
                if joint.is_some_and(|joint| rig.in_chain(joint) || rig.tree.is_ancestor_or_self(joint, rig.pelvis)) {
                    problems
                        .push(key.at("joint").error("this joint moves the body; name one that is there for a prop"));
                }
                let prop = Self::new(Prop::new(role.analysis, node), owner, spec.size, roles, pairs);
                props.push(Self { listed: Some(index), joint, ..prop });
            }
            let mut held = if role.options.held_props == Some(false) {
                Vec::new()
            } else {
                Prop::held_by(role.analysis, &performers)
            };
            held.retain(|held| props.iter().all(|own| (own.owner, own.prop.node) != (owner, held.node)));
            for prop in held {
                if role.options.held_props.is_some() {
                    props.push(Self::new(prop, owner, PropSize::default(), roles, pairs));
                } else {
                    problems.push(document.note(format!(
                        "a hand holds \"{}\", which is left out; `held_props = true` in the export rule brings it along",
                        pair.source.rig.labels[prop.node]
                    )));
                }
            }
        }
        props
    }

    pub fn is_held_by(&self, performer: usize) -> bool {
        self.holders.iter().any(|holder| holder.performer == performer)
    }

    /// The frames in which a performer holds it together with another.
    pub fn shared_grips(&self, performer: usize) -> Vec<SharedGrip> {
        let (own, others): (Vec<&Holder>, Vec<&Holder>) =
            self.holders.iter().partition(|holder| holder.performer == performer);
        let mut grips = Vec::new();
        for (own, other) in own.iter().flat_map(|own| others.iter().map(move |other| (own, other))) {
            let frames = own.hold.spans.iter().flat_map(Clone::clone);
            grips.extend(frames.filter(|frame| other.hold.spans.iter().any(|span| span.contains(frame))).map(
                |frame| SharedGrip {
                    partner: other.performer - usize::from(other.performer > performer),
                    arms: [own.hold.arm, other.hold.arm],
                    frame,
                    offset: (own.hold.offsets[frame] - other.hold.offsets[frame]) * self.size,
                },
            ));
        }
        grips
    }

    /// Puts it into every performer's result. `path` is by frame, above the floor: its turn from the source's, and its place.
    pub fn deliver(&self, path: &[(Quat, Vec3)], plans: &[Plan], holdings: &[Vec<Affine3A>], results: &mut [Solved]) {
        for (performer, (result, plan)) in results.iter_mut().zip(plans).enumerate() {
            let (target, lift) = (&plan.pair.target, Affine3A::from_translation(Vec3::Y * plan.pair.target_floor));
            let placed = |frame: usize| holdings[performer].get(frame).map_or(lift, |holding| *holding * lift);
            let matrix = |(frame, &(turn, position)): (usize, &(Quat, Vec3))| {
                placed(frame) * self.prop.matrix((turn * self.prop.poses[frame].0, position), self.size)
            };
            let grip = |Holder { arm, hold, .. }: &Holder| {
                let place = |frame: usize| {
                    placed(frame).transform_point3(path[frame].1 + path[frame].0 * hold.offsets[frame] * self.size)
                };
                let frames = hold.spans.iter().flat_map(Clone::clone).map(|frame| (frame, place(frame))).collect();
                let palm = target.limb_skin(*arm).map_or(Vec3::ZERO, |skin| skin.palm);
                super::HandTarget { frames, ..hand_point(&target.rig, *arm, palm, &self.name) }
            };
            let is_own = performer == self.owner;
            let solved = SolvedProp {
                name: self.name.clone(),
                node: is_own.then_some(self.prop.node.index()),
                listed: self.listed.filter(|_| is_own),
                source_path: self.prop.poses.iter().map(|&pose| self.prop.matrix(pose, 1.0)).collect(),
                path: path.iter().enumerate().map(matrix).collect(),
                outline: self.prop.outline(),
                grips: self.holders.iter().filter(|holder| holder.performer == performer).map(grip).collect(),
            };
            if let Some(joint) = self.joint.filter(|_| is_own).map(JointId::index) {
                let (skeleton, clip) = (&target.rig.skeleton, &result.clip);
                let parent = |time: f64| {
                    let local =
                        |above: usize| clip.joints[above].sample(skeleton.joints()[above].rest, time).to_affine();
                    skeleton
                        .ancestors_and_self(joint)
                        .skip(1)
                        .fold(Affine3A::IDENTITY, |below, above| local(above) * below)
                };
                result.clip.joints[joint] = JointTracks { scale: None, ..solved.keys(&target.rig, clip, parent) };
            }
            result.props.push(solved);
        }
    }
}
