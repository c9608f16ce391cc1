//! The markers that a clip's hands are told to reach, bound to a pair.

use std::ops::Range;

use glam::{Quat, Vec3};

use crate::analysis::Analysis;
use crate::frame::Moment;
use crate::geometry::from_degrees;
use crate::pair::Pair;
use crate::problem::{Document, Place, Problem};
use crate::rig::Rig;
use crate::spec::ReachSpec;

#[derive(Clone, Copy)]
pub enum Mount {
    World,
    Target(usize),
    Source(usize),
}

#[derive(Clone)]
pub struct Reach {
    pub spec: ReachSpec,
    pub chain: usize,
    pub mount: Mount,
    position: Vec3,
    /// The end's turn when the marker's mount is at rest.
    turn: Quat,
    /// From the chain's end to the point that meets the marker, as at rest: a hand's palm.
    pub point: Vec3,
    /// Of the result.
    pub frames: Range<usize>,
}

impl Reach {
    /// The end's turn on the marker, and the marker's position. `joint` gives the target's joints.
    pub fn marker<const N: usize>(&self, now: Moment<N>, joint: impl Fn(usize) -> (Quat, Vec3)) -> (Quat, Vec3) {
        let (turn, at) = match self.mount {
            Mount::World => (Quat::IDENTITY, Vec3::ZERO),
            Mount::Target(mount) => joint(mount),
            Mount::Source(mount) => (now.source_joint(mount).0, now.source_at(now.source_joint(mount).1)),
        };
        (turn * self.turn, at + turn * self.position)
    }
}

/// The reaches of a clip, with those that ride on the target last, since others may move their mounts.
pub fn bind(pair: &Pair, analysis: &Analysis, problems: &mut Vec<Problem>) -> Vec<Reach> {
    let (about, rig, top) = (&analysis.about, &pair.target.rig, Place::root(Document::Clip));
    let mut reaches = Vec::new();
    for (index, spec) in about.reach.iter().enumerate() {
        let place = top.at("reach").at(index);
        let goals = || rig.chains.iter().filter(|chain| chain.goal).map(|chain| chain.name.as_str());
        let chain = rig.chain_index(&spec.chain).filter(|&chain| rig.chains[chain].goal);
        problems.extend(chain.is_none().then(|| place.at("chain").unknown("chain with a goal", &spec.chain, goals())));
        let owners = [(&about.markers, top.clone()), (&rig.spec.markers, Place::root(Document::Rig))];
        let found = owners
            .iter()
            .find_map(|(markers, top)| Some((markers.get(&spec.marker)?, top.at("markers").at(&spec.marker))));
        let known = owners.iter().flat_map(|(markers, _)| markers.keys().map(String::as_str));
        problems.extend(found.is_none().then(|| place.at("marker").unknown("marker", &spec.marker, known)));
        if spec.frames.is_some_and(|[first, last]| first > last) {
            problems.push(place.at("frames").error("a range is [first, last]"));
        }
        if !(0.0..=60.0).contains(&spec.ease) {
            problems.push(place.at("ease").error("`ease` is in seconds, from 0 to 60"));
        }
        let (Some(chain), Some((marker, marker_place))) = (chain, found) else { continue };

        let mut find = |rig: &Rig, label: &str, key: &str| rig.find(label, &marker_place.at(key), problems);
        let mount = match (&marker.joint, &marker.source_joint) {
            (Some(label), _) => find(rig, label, "joint").map(Mount::Target),
            (None, Some(label)) => find(&pair.source.rig, label, "source_joint").map(Mount::Source),
            (None, None) => Some(Mount::World),
        };
        if matches!(mount, Some(Mount::Target(joint)) if rig.tree.holds(rig.chains[chain].start(), joint)) {
            problems.push(
                place
                    .at("marker")
                    .error(format!("\"{}\" rides on {} itself, which cannot reach it", spec.marker, spec.chain)),
            );
        }
        let count = analysis.motion.frames;
        let frame = |frame: usize, past: f32| ((analysis.frame_of(frame).round() + past).max(0.0) as usize).min(count);
        let frames = spec.frames.map_or(0..count, |[first, last]| frame(first, 0.0)..frame(last, 1.0));
        if reaches.iter().any(|other: &Reach| {
            other.chain == chain && other.frames.start < frames.end && frames.start < other.frames.end
        }) {
            problems.push(place.error(format!("{} is on another marker in these frames", spec.chain)));
        }
        reaches.extend(mount.map(|mount| Reach {
            spec: spec.clone(),
            chain,
            mount,
            position: marker.position.into(),
            turn: from_degrees(marker.rotation) * pair.target.t_pose.turn[rig.chains[chain].end()],
            point: pair.target.skin(chain).map_or(Vec3::ZERO, |skin| skin.palm),
            frames,
        }));
    }
    reaches.sort_by_key(|reach| matches!(reach.mount, Mount::Target(_)));
    reaches
}
