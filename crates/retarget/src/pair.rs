//! A source and a target joined by a map: which chain drives which, and from which poses.

use std::sync::Arc;

use glam::{Quat, Vec3};

use crate::character::Character;
use crate::figure::{Figure, Stance};
use crate::geometry::{angle, swing, turn_angle};
use crate::part::{Appendage, Part};
use crate::problem::{Checked, Document, Place, Problem, has_error};
use crate::rig::Chain;
use crate::spec::{ChainSource, MapSpec, RigSpec};

#[derive(Clone, Debug)]
pub struct Pair {
    pub source: Arc<Figure>,
    pub target: Arc<Figure>,
    /// For each chain of the target, the source's chain that drives it.
    pub links: Vec<Option<usize>>,
    /// The two retarget poses: when the source is in the one, the target is in the other.
    pub source_pose: Stance,
    pub target_pose: Stance,
    /// The target's size over the source's.
    pub ratio: f32,
    /// The heights of the floor that the source moves on, and of the one that the target is put on.
    pub source_floor: f32,
    pub target_floor: f32,
    /// How far the target's hips stand above a scaled source's, on top of its floor.
    pub hip_lift: f32,
}

impl MapSpec {
    pub fn check(&self, source: &RigSpec, target: &RigSpec) -> Vec<Problem> {
        let top = Place::root(Document::Map);
        let mut problems = Vec::new();
        for (key, name, rig) in [("source_pose", &self.source_pose, source), ("target_pose", &self.target_pose, target)]
        {
            let known = || [Self::AUTO, Self::REST].into_iter().chain(rig.poses.keys().map(String::as_str));
            problems.extend(known().all(|pose| pose != name).then(|| top.at(key).unknown("pose", name, known())));
        }
        for (name, from) in &self.chains {
            if !target.chains.contains_key(name) {
                let known = target.chains.keys().map(String::as_str);
                problems.push(top.at("chains").key(name).unknown("target chain", name, known));
            }
            let from = self.source_of(name).filter(|_| *from != ChainSource::SameName(false));
            if let Some(from) = from.filter(|from| !source.chains.contains_key(*from)) {
                let known = source.chains.keys().map(String::as_str);
                problems.push(top.at("chains").at(name).unknown("source chain", from, known));
            }
        }
        let paired = |name: &String| self.source_of(name).is_some_and(|from| source.chains.contains_key(from));
        // A source with no chains is a face, which has only curves to give.
        if problems.is_empty() && !source.chains.is_empty() && !target.chains.keys().any(paired) {
            let list = |rig: &RigSpec| rig.chains.keys().cloned().collect::<Vec<_>>().join(", ");
            problems.push(top.at("chains").error(format!(
                "no chain is paired, so the target would not move; pair its chains ({}) with the source's ({})",
                list(target),
                list(source)
            )));
        }
        problems
    }
}

fn figure(character: &Character, pose: &str, auto: &Arc<Figure>) -> Arc<Figure> {
    match character.spec().poses.get(pose) {
        Some(pose) => Arc::new(character.standing(Stance::from_spec(&character.rig, pose))),
        None if pose == MapSpec::REST => character.at_rest.clone(),
        None => auto.clone(),
    }
}

/// Whether two rigs are one skeleton, at any size: then rest is to rest, whatever it looks like.
fn congruent(source: &Figure, target: &Figure, links: &[Option<usize>]) -> bool {
    let (from, onto) = (&source.rig, &target.rig);
    let alike = |(&a, &b): (&usize, &usize)| {
        let bone = angle(from.tree.offset[a], onto.tree.offset[b]);
        bone < 0.002 && turn_angle(from.tree.rest[a].axes.inverse() * onto.tree.rest[b].axes) < 0.002
    };
    let same = |(chain, link): (&Chain, &Option<usize>)| {
        let joints = link.map(|link| &from.chains[link].joints);
        joints.is_some_and(|joints| joints.len() == chain.joints.len() && joints.iter().zip(&chain.joints).all(alike))
    };
    onto.chains.iter().zip(links).all(same)
}

impl Pair {
    /// `found` is the source in the pose that its clip suggested, and `floor` is what it moves on.
    pub fn bind(
        source: &Character,
        found: &Arc<Figure>,
        floor: f32,
        target: &Character,
        map: &MapSpec,
    ) -> Checked<Self> {
        let mut problems = map.check(source.spec(), target.spec());
        if has_error(&problems) {
            return Checked::new(None, problems);
        }
        let (from, onto) = (figure(source, &map.source_pose, found), figure(target, &map.target_pose, &target.at_rest));
        let link = |chain: &Chain| from.rig.chain_index(map.source_of(&chain.name)?);
        let links: Vec<Option<usize>> = onto.rig.chains.iter().map(link).collect();
        let automatic = map.target_pose == MapSpec::AUTO;
        let twins = automatic && map.source_pose == MapSpec::AUTO && congruent(&from, &onto, &links);
        let (source_pose, target_pose) = match automatic {
            _ if twins => (Stance::rest(&from.rig.tree), Stance::rest(&onto.rig.tree)),
            true => aligned(&from, &onto, &links),
            false => (from.standing.clone(), onto.standing.clone()),
        };
        if automatic && !twins && !target.has_neutral_rest() {
            problems.push(Place::root(Document::Rig).warning(
                "the target does not rest in a neutral pose, so its spine and feet may come out askew; check the rig's \
                 `up` and `forward`, or give it a retarget pose and name that as the map's `target_pose`",
            ));
        }
        let ratio = onto.leg / from.leg;
        let adrift = twins && onto.floor.is_none();
        let target_floor = if adrift { floor * ratio } else { onto.floor.unwrap_or(0.0) };
        let hip_lift = if adrift { 0.0 } else { onto.lift - ratio * from.lift };
        let pair = Self {
            source: from,
            target: onto,
            links,
            source_pose,
            target_pose,
            ratio,
            source_floor: floor,
            target_floor,
            hip_lift,
        };
        Checked::new(Some(pair), problems)
    }

    pub fn joins_humanoids(&self) -> bool {
        self.source.humanoid.is_some() && self.target.humanoid.is_some()
    }

    pub fn source_chain(&self, target_chain: usize) -> Option<&Chain> {
        self.links[target_chain].map(|link| &self.source.rig.chains[link])
    }

    /// Multiplies a source joint's turn, on the right, to give a target joint's.
    pub fn transfer(&self, source_joint: usize, target_joint: usize) -> Quat {
        self.source_pose.turn[source_joint].inverse() * self.target_pose.turn[target_joint]
    }

    /// Added to a scaled position of the source, to give its place in the target's world.
    pub fn origin(&self) -> Vec3 {
        self.target.home() - self.source.home() * self.ratio
            + Vec3::Y * (self.target_floor - self.source_floor * self.ratio)
    }
}

/// Two upright bodies differ in the lean of the line from hips to shoulders: partly by posture, which
/// should carry over, and partly by where the joints were put, which should not. So the target's trunk
/// is pitched, whole, by this share of the difference, and by at most this many radians.
const TRUNK_SHARE: f32 = 0.4;
const MOST_TRUNK_PITCH: f32 = 0.11;

/// Humanoids meet in the T-pose. Limbs of no known anatomy are aimed like the source's, but for a
/// creature's legs, whose own stance is part of its build. Tails and wings are aimed as a whole.
fn aligned(source: &Figure, target: &Figure, links: &[Option<usize>]) -> (Stance, Stance) {
    let humanoids = source.humanoid.is_some() && target.humanoid.is_some();
    let pose = |figure: &Figure| if humanoids { figure.t_pose.clone() } else { figure.standing.clone() };
    let (source_pose, mut target_pose) = (pose(source), pose(target));
    if let (Some(from), Some(onto)) = (source.humanoid, target.humanoid)
        && from.torso().and(onto.torso()).is_some()
    {
        let lean = |pose: &Stance, rig, humanoid| libm::asinf((pose.righting(rig, humanoid).inverse() * Vec3::Y).z);
        let pitch = (TRUNK_SHARE * (lean(&source_pose, &source.rig, from) - lean(&target_pose, &target.rig, onto)))
            .clamp(-MOST_TRUNK_PITCH, MOST_TRUNK_PITCH);
        let trunk =
            target.rig.chains.iter().filter(|chain| matches!(chain.part, Some(Part::Spine | Part::Clavicle(_))));
        for &joint in trunk.flat_map(|chain| &chain.joints).chain([&target.rig.pelvis]) {
            target_pose.turn[joint] = Quat::from_rotation_x(pitch) * target_pose.turn[joint];
        }
    }
    for (index, (chain, link)) in target.rig.chains.iter().zip(links).enumerate() {
        let Some(from) = link.map(|link| &source.rig.chains[link]) else { continue };
        if matches!(chain.appendage, Some(Appendage::Tail | Appendage::Wing)) {
            let aim = swing(target_pose.bone(chain.start(), chain.end()), source_pose.bone(from.start(), from.end()));
            target_pose.rotate(&target.rig.tree, chain.start(), aim);
        }
        let own_stance = target.legs.contains(&index) && (target.legs.len() > 2 || chain.joints.len() > 3);
        if !chain.goal || own_stance || humanoids && chain.part.is_some() || from.joints.len() != chain.joints.len() {
            continue;
        }
        let end = target_pose.turn[chain.end()];
        for (bone, model) in chain.joints.windows(2).zip(from.joints.windows(2)) {
            let aim = swing(target_pose.bone(bone[0], bone[1]), source_pose.bone(model[0], model[1]));
            target_pose.rotate(&target.rig.tree, bone[0], aim);
        }
        if target.legs.contains(&index) {
            target_pose.set_turn(&target.rig.tree, chain.end(), end);
        }
    }
    (source_pose, target_pose)
}
