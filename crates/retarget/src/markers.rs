//! Markers, and the hands that are to reach them, bound to a pair.

use std::ops::Range;

use glam::{Quat, Vec3};
use rigcast_math::geometry::from_degrees;
use rigcast_rig::{ChainId, Document, DocumentPath, FrameId, JointId, Problem, ReachSpec, Rig};

use crate::analysis::Analysis;
use crate::frame::{FrameView, PosedPartner};
use crate::pair::RigPair;

#[derive(Clone, Copy)]
pub enum MarkerMount {
    World,
    Target(JointId),
    Source(JointId),
    /// By its place among the pair's partners.
    Partner(usize, JointId),
}

#[derive(Clone, Copy)]
pub struct Marker {
    pub mount: MarkerMount,
    pub position: Vec3,
    /// While its mount is at rest.
    rotation: Quat,
}

impl Marker {
    /// One of the clip's markers, or else of the target's. `place` is where its name was written.
    pub fn find(
        pair: &RigPair,
        analysis: &Analysis,
        name: &str,
        place: &DocumentPath,
        problems: &mut Vec<Problem>,
    ) -> Option<Self> {
        let owners = [(&analysis.clip_spec.markers, Document::Clip), (&pair.target.rig.spec.markers, Document::Rig)];
        let Some((marker, document)) =
            owners.iter().find_map(|(markers, document)| Some((markers.get(name)?, *document)))
        else {
            let known = owners.iter().flat_map(|(markers, _)| markers.keys().map(String::as_str));
            problems.push(place.unknown("marker", name, known));
            return None;
        };
        let own_place = DocumentPath::root(document).at("markers").at(name);
        let names = || pair.partners.iter().map(|(name, _)| name.as_str());
        let partner = marker.partner.as_ref().map(|name| (name, names().position(|known| known == name)));
        if let Some((name, None)) = partner {
            problems.push(own_place.at("partner").unknown("partner", name, names()));
            return None;
        }
        let mut find = |rig: &Rig, label: &str, key: &str| rig.find(label, &own_place.at(key), problems);
        let mount = match (&marker.joint, &marker.source_joint) {
            (Some(label), _) => match partner.and_then(|(_, partner)| partner) {
                Some(partner) => {
                    MarkerMount::Partner(partner, find(&pair.partners[partner].1.target.rig, label, "joint")?)
                }
                None => MarkerMount::Target(find(&pair.target.rig, label, "joint")?),
            },
            (None, Some(label)) => MarkerMount::Source(find(&pair.source.rig, label, "source_joint")?),
            (None, None) => MarkerMount::World,
        };
        Some(Self { mount, position: marker.position.into(), rotation: from_degrees(marker.rotation) })
    }

    /// Its rotation and position in one frame. `joint` gives the target's joints.
    pub fn posed<const N: usize>(
        &self,
        view: FrameView<N>,
        (partners, frame): (&[PosedPartner], FrameId),
        joint: impl Fn(JointId) -> (Quat, Vec3),
    ) -> (Quat, Vec3) {
        let (rotation, position) = match self.mount {
            MarkerMount::World => (Quat::IDENTITY, Vec3::ZERO),
            MarkerMount::Target(mount) => joint(mount),
            MarkerMount::Partner(partner, mount) => {
                let (rotation, position) =
                    partners.get(partner).map_or_else(Default::default, |own| own.target.joint(frame, mount));
                (rotation, position + Vec3::Y * (view.pair.target_floor - view.pair.partners[partner].1.target_floor))
            }
            MarkerMount::Source(mount) => {
                (view.source_joint(mount).0, view.scaled_source_position(view.source_joint(mount).1))
            }
        };
        (rotation * self.rotation, position + rotation * self.position)
    }
}

#[derive(Clone)]
pub struct MarkerReach {
    pub spec: ReachSpec,
    pub chain: ChainId,
    /// Its rotation is the one that the chain's end takes on it.
    pub marker: Marker,
    /// From the chain's end to the point that meets the marker, as at rest: a hand's palm.
    pub point: Vec3,
    /// Of the result.
    pub frames: Range<FrameId>,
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
        let marker = Marker::find(pair, analysis, &spec.marker, &path.at("marker"), problems);
        problems.extend(spec.check(&path));
        let (Some(chain), Some(marker)) = (chain, marker) else { continue };
        if matches!(marker.mount, MarkerMount::Target(joint) if rig.tree.is_ancestor_or_self(rig.chains[chain].start(), joint))
        {
            problems.push(
                path.at("marker")
                    .error(format!("\"{}\" is attached to {}, the limb that is to reach it", spec.marker, spec.chain)),
            );
        }
        let count = analysis.motion.frames;
        let frame = |frame: f32| FrameId::new((frame.round().max(0.0) as usize).min(count));
        let [first, last] = analysis.range(spec.frames, spec.seconds).unwrap_or([0.0, count as f32]);
        let frames = frame(first)..frame(last.round() + 1.0);
        if reaches.iter().any(|other: &MarkerReach| {
            other.chain == chain && other.frames.start < frames.end && frames.start < other.frames.end
        }) {
            problems.push(path.error(format!("{} is on another marker in these frames", spec.chain)));
        }
        let rotation = marker.rotation * pair.target.t_pose.rotation[rig.chains[chain].end()];
        let point = pair.target.limb_skin(chain).map_or(Vec3::ZERO, |skin| skin.palm);
        reaches.push(MarkerReach { spec: spec.clone(), chain, marker: Marker { rotation, ..marker }, point, frames });
    }
    reaches.sort_by_key(|reach| matches!(reach.marker.mount, MarkerMount::Target(_)));
    reaches
}
