//! The markers that a clip's hands are reported to reach, bound to a pair.

use std::ops::Range;

use glam::{Quat, Vec3};
use rigcast_math::geometry::from_degrees;
use rigcast_rig::{ChainId, Document, DocumentPath, FrameId, JointId, Problem, ReachSpec, Rig};

use crate::analysis::Analysis;
use crate::frame::FrameView;
use crate::pair::RigPair;

#[derive(Clone, Copy)]
pub enum MarkerMount {
    World,
    Target(JointId),
    Source(JointId),
}

#[derive(Clone)]
pub struct MarkerReach {
    pub spec: ReachSpec,
    pub chain: ChainId,
    pub mount: MarkerMount,
    position: Vec3,
    /// The end's rotation when the marker's mount is at rest.
    rotation: Quat,
    /// From the chain's end to the point that meets the marker, as at rest: a hand's palm.
    pub point: Vec3,
    /// Of the result.
    pub frames: Range<FrameId>,
}

impl MarkerReach {
    /// The end's rotation on the marker, and the marker's position. `joint` gives the target's joints.
    pub fn marker<const N: usize>(&self, view: FrameView<N>, joint: impl Fn(JointId) -> (Quat, Vec3)) -> (Quat, Vec3) {
        let (rotation, position) = match self.mount {
            MarkerMount::World => (Quat::IDENTITY, Vec3::ZERO),
            MarkerMount::Target(mount) => joint(mount),
            MarkerMount::Source(mount) => {
                (view.source_joint(mount).0, view.scaled_source_position(view.source_joint(mount).1))
            }
        };
        (rotation * self.rotation, position + rotation * self.position)
    }
}

/// The reaches of a clip, with those that ride on the target last, since others may move their mounts.
pub fn bind(pair: &RigPair, analysis: &Analysis, problems: &mut Vec<Problem>) -> Vec<MarkerReach> {
    let (clip_spec, rig, document) = (&analysis.clip_spec, &pair.target.rig, DocumentPath::root(Document::Clip));
    let mut reaches = Vec::new();
    for (index, spec) in clip_spec.reach.iter().enumerate() {
        let path = document.at("reach").at(index);
        let goals = || rig.chains.iter().filter(|chain| chain.goal).map(|chain| chain.name.as_str());
        let chain = rig.chain_index(&spec.chain).filter(|&chain| rig.chains[chain].goal);
        problems.extend(chain.is_none().then(|| path.at("chain").unknown("chain with a goal", &spec.chain, goals())));
        let owners = [(&clip_spec.markers, document.clone()), (&rig.spec.markers, DocumentPath::root(Document::Rig))];
        let found = owners.iter().find_map(|(markers, document)| {
            Some((markers.get(&spec.marker)?, document.at("markers").at(&spec.marker)))
        });
        let known = owners.iter().flat_map(|(markers, _)| markers.keys().map(String::as_str));
        problems.extend(found.is_none().then(|| path.at("marker").unknown("marker", &spec.marker, known)));
        if spec.frames.is_some_and(|[first, last]| first > last) {
            problems.push(path.at("frames").error("a range is [first, last]"));
        }
        if !(0.0..=60.0).contains(&spec.ease) {
            problems.push(path.at("ease").error("`ease` is in seconds, from 0 to 60"));
        }
        let (Some(chain), Some((marker, marker_path))) = (chain, found) else { continue };

        let mut find = |rig: &Rig, label: &str, key: &str| rig.find(label, &marker_path.at(key), problems);
        let mount = match (&marker.joint, &marker.source_joint) {
            (Some(label), _) => find(rig, label, "joint").map(MarkerMount::Target),
            (None, Some(label)) => find(&pair.source.rig, label, "source_joint").map(MarkerMount::Source),
            (None, None) => Some(MarkerMount::World),
        };
        if matches!(mount, Some(MarkerMount::Target(joint)) if rig.tree.is_ancestor_or_self(rig.chains[chain].start(), joint))
        {
            problems.push(
                path.at("marker")
                    .error(format!("\"{}\" rides on {} itself, which cannot reach it", spec.marker, spec.chain)),
            );
        }
        let count = analysis.motion.frames;
        let frame = |frame: usize, past: f32| {
            FrameId::new(((analysis.frame_of(frame).round() + past).max(0.0) as usize).min(count))
        };
        let frames = spec
            .frames
            .map_or(FrameId::new(0)..FrameId::new(count), |[first, last]| frame(first, 0.0)..frame(last, 1.0));
        if reaches.iter().any(|other: &MarkerReach| {
            other.chain == chain && other.frames.start < frames.end && frames.start < other.frames.end
        }) {
            problems.push(path.error(format!("{} is on another marker in these frames", spec.chain)));
        }
        reaches.extend(mount.map(|mount| MarkerReach {
            spec: spec.clone(),
            chain,
            mount,
            position: marker.position.into(),
            rotation: from_degrees(marker.rotation) * pair.target.t_pose.rotation[rig.chains[chain].end()],
            point: pair.target.limb_skin(chain).map_or(Vec3::ZERO, |skin| skin.palm),
            frames,
        }));
    }
    reaches.sort_by_key(|reach| matches!(reach.mount, MarkerMount::Target(_)));
    reaches
}
