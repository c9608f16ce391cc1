//! Mistakes in a rig that show in its anatomy, whatever the motion.

use glam::Vec3;
use rigcast_anim::Axis;
use rigcast_rig::{Digit, Document, Part, Side};
use serde::{Deserialize, Serialize};

use super::{Cause, Fix};
use crate::body::{Body, Limb, degrees};
use crate::sampled::SampledBody;
use crate::skin::Region;
use crate::{Layer, Skin};

/// Metres. No character has legs outside this range, and a wrong unit soon gives them.
const LIKELY_LEG: std::ops::Range<f32> = 0.04..6.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct RigDefect {
    in_source: bool,
    kind: Kind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Kind {
    /// The file's axes that the character really stands along and faces.
    Axes {
        up: Axis,
        forward: Axis,
    },
    Size {
        leg: f32,
    },
    Mirrored,
    PelvisOnFloor,
    Swapped {
        left: String,
        right: String,
    },
    Missing {
        chain: String,
    },
    Short {
        chain: String,
    },
    Lopsided {
        chain: String,
        percent: f32,
    },
}

pub(crate) fn inspect(source: &SampledBody, target: &SampledBody) -> Vec<RigDefect> {
    let mut defects = Vec::new();
    for (in_source, sampled, other) in [(true, source, target), (false, target, source)] {
        let mut kinds = anatomy(sampled.body, other.body, (!in_source).then_some(target.body.skin));
        // A capture's rest may lie anyhow, so the clip must agree with it.
        kinds.retain(|kind| !in_source || !matches!(kind, Kind::Axes { .. }) || starts_as_it_rests(sampled));
        kinds.extend(
            (!LIKELY_LEG.contains(&sampled.leg) && !sampled.body.legs.is_empty())
                .then_some(Kind::Size { leg: sampled.leg }),
        );
        defects.extend(kinds.into_iter().map(|kind| RigDefect { in_source, kind }));
    }
    defects
}

fn starts_as_it_rests(sampled: &SampledBody) -> bool {
    let Some([[left, right], [left_arm, right_arm]]) = sampled.body.humanoid() else { return false };
    let same = |[from, to]: [usize; 2]| {
        degrees(sampled.bone([from, to], 0), sampled.body.at_rest(to) - sampled.body.at_rest(from)) < 45.0
    };
    same([right.base, left.base]) && same([left.base, left_arm.base]) && same([right.base, right_arm.base])
}

fn anatomy(body: &Body, other: &Body, skin: Option<&Skin>) -> Vec<Kind> {
    let Some([legs, arms]) = body.humanoid() else {
        let limbs = [Part::Leg, Part::Arm].into_iter().flat_map(|limb| Side::BOTH.map(|side| limb(side).chain_name()));
        let missing: Vec<Kind> =
            limbs.filter(|chain| body.limb(chain).is_none()).map(|chain| Kind::Missing { chain }).collect();
        return if missing.len() <= 2 && other.humanoid().is_some() && has_spare_limb(body) {
            missing
        } else {
            Vec::new()
        };
    };
    let mut kinds: Vec<Kind> = [legs, arms].into_iter().filter_map(|pair| proportion(body, pair)).collect();
    let middle = |pair: [&Limb; 2], joint: fn(&Limb) -> usize| {
        body.at_rest(joint(pair[0])).midpoint(body.at_rest(joint(pair[1])))
    };
    let (hips, ankles) = (middle(legs, |leg| leg.base), middle(legs, |leg| leg.end));
    let (torso, stature) = (middle(arms, |arm| arm.base) - hips, hips - ankles);
    let up = Axis::nearest(torso).vector();
    if degrees(stature, up) > 35.0 || degrees(torso, up) > 35.0 {
        return kinds;
    }
    if (body.at_rest(body.character.pelvis()) - ankles).dot(up) < 0.2 * stature.length() {
        kinds.push(Kind::PelvisOnFloor);
    }
    let across = |pair: [&Limb; 2]| body.at_rest(pair[0].base) - body.at_rest(pair[1].base);
    let by_hips = across(legs).cross(up);
    let by_toes = toes(body, skin)
        .map(|toes| toes.reject_from_normalized(up))
        .filter(|toes| toes.length() > 0.04 * stature.length());
    let agreed = Some(by_hips).filter(|_| across(legs).dot(across(arms)) > 0.0);
    let forward = Axis::nearest(by_toes.or(agreed).unwrap_or(up.cross(Vec3::X) * -1.0)).vector();
    if degrees(by_hips, forward).min(degrees(by_hips, -forward)) > 30.0 {
        return kinds;
    }
    if (up, forward) != (Vec3::Y, Vec3::Z) {
        let to_file = body.character.spec().space().file_to_model_rotation().inverse();
        kinds.push(Kind::Axes { up: Axis::nearest(to_file * up), forward: Axis::nearest(to_file * forward) });
    }
    for [left, right] in [legs, arms].into_iter().filter(|&pair| across(pair).dot(up.cross(forward)) < 0.0) {
        let is_mirrored = body.rest[body.character.pelvis()].matrix3.determinant() < 0.0;
        kinds.push(if is_mirrored {
            Kind::Mirrored
        } else {
            Kind::Swapped { left: left.chain.clone(), right: right.chain.clone() }
        });
    }
    kinds.dedup();
    kinds
}

/// Whether bones that are in no chain could be a limb that the rig has left out, and not one that the body lacks.
fn has_spare_limb(body: &Body) -> bool {
    let (character, skeleton) = (body.character, body.character.skeleton());
    let chained: Vec<usize> =
        character.spec().chains.keys().filter_map(|chain| character.chain_joints(chain)).flatten().collect();
    let is_spare = |joint: &usize| !chained.contains(joint) && *joint != character.pelvis();
    (0..skeleton.len()).any(|end| {
        let run: Vec<Vec3> =
            skeleton.ancestors_and_self(end).take_while(is_spare).take(3).map(|joint| body.at_rest(joint)).collect();
        let hangs_from_body = skeleton.ancestors_and_self(end).any(|joint| !is_spare(&joint));
        hangs_from_body
            && run.len() == 3
            && run.windows(2).all(|bone| bone[0].distance(bone[1]) > 0.15 * character.leg_length())
    })
}

/// From the ankles towards the toes, by their joints or else by the feet's skin.
fn toes(body: &Body, skin: Option<&Skin>) -> Option<Vec3> {
    let ahead = |leg: &Limb| {
        let by_skin = || {
            let points = skin?.part(Region::Foot, &leg.chain)?.points(&body.rest);
            Some(points.iter().sum::<Vec3>() / points.len() as f32)
        };
        Some(leg.toe.map(|toe| body.at_rest(toe)).or_else(by_skin)? - body.at_rest(leg.end))
    };
    body.legs.iter().map(ahead).sum::<Option<Vec3>>().map(|sum| sum / body.legs.len() as f32)
}

/// Finds a limb chain that is too short or too long, by comparing it with the other side's.
fn proportion(body: &Body, pair: [&Limb; 2]) -> Option<Kind> {
    let (skeleton, chains) = (body.character.skeleton(), &body.character.spec().chains);
    let goes_on = |limb: &Limb| {
        let is_far = |joint: usize| {
            body.at_rest(joint).distance(body.at_rest(limb.end))
                > 0.5 * body.at_rest(limb.base).distance(body.at_rest(limb.end))
        };
        (0..skeleton.len()).any(|joint| skeleton.parent(joint) == Some(limb.end) && is_far(joint))
    };
    if pair.iter().any(|limb| chains[&limb.chain].tip.is_some()) {
        return None;
    } else if let Some(limb) = pair.iter().find(|limb| limb.middle == limb.base) {
        return goes_on(limb).then(|| Kind::Short { chain: limb.chain.clone() });
    }
    let joints = pair.map(|limb| body.character.chain_joints(&limb.chain).unwrap_or_default());
    let [left, right] = joints
        .each_ref()
        .map(|joints| joints.windows(2).map(|bone| body.at_rest(bone[0]).distance(body.at_rest(bone[1]))).sum::<f32>());
    let percent = ((left / right).max(right / left) - 1.0) * 100.0;
    let odd = pair[usize::from(joints[1].len() > joints[0].len())];
    (joints[0].len() != joints[1].len() && percent > 5.0).then(|| Kind::Lopsided { chain: odd.chain.clone(), percent })
}

impl RigDefect {
    /// The name that it is reported and waived under.
    pub fn check(&self) -> &'static str {
        match self.kind {
            Kind::Axes { .. } => "facing",
            Kind::Size { .. } => "scale",
            Kind::Mirrored | Kind::PelvisOnFloor => "hierarchy",
            Kind::Swapped { .. } => "sides",
            Kind::Missing { .. } | Kind::Short { .. } | Kind::Lopsided { .. } => "chain",
        }
    }

    pub fn cause(&self, setup: &super::Setup) -> Cause {
        let (document, rig, who) = if self.in_source {
            (Document::SourceRig, setup.source, "source")
        } else {
            (Document::Rig, setup.target, "target")
        };
        let cause = |layer, path: &[&str], description: String, advice: String| {
            Cause::new(layer, document, path, description, advice)
        };
        let set = |key: &str, value: serde_json::Value| Fix::Set { document, key: key.to_owned(), value };
        match &self.kind {
            Kind::Axes { up, forward } => {
                let description = format!(
                    "the {who} stands along {up} and faces {forward}, but its rig says {} and {}",
                    rig.up, rig.forward
                );
                let key = if *up == rig.up { "forward" } else { "up" };
                let advice = format!("set up = \"{up}\" and forward = \"{forward}\"");
                cause(Layer::Asset, &[key], description, advice)
                    .fixed_by([set("up", up.to_string().into()), set("forward", forward.to_string().into())])
            }
            Kind::Size { leg } => {
                let likely = [1.0, 0.01].into_iter().find(|&unit| (0.3..1.3).contains(&(leg / rig.unit * unit as f32)));
                let advice = likely
                    .map_or("set `unit` to the metres in one unit of the file".to_owned(), |unit: f64| {
                        format!("set unit = {unit}")
                    });
                let description = format!("the {who}'s legs are {leg:.3} m long at unit = {}", rig.unit);
                cause(Layer::Asset, &["unit"], description, advice)
                    .fixed_by(likely.map(|unit| set("unit", unit.into())))
            }
            Kind::Mirrored => {
                let description = format!("a negative scale above the {who}'s pelvis puts its left limbs on its right");
                cause(Layer::Asset, &["asset"], description, "apply the scale in the asset, and export it again".into())
            }
            Kind::PelvisOnFloor => {
                let description = format!("the {who}'s pelvis, \"{}\", is down at its feet", rig.pelvis);
                cause(
                    Layer::Root,
                    &["pelvis"],
                    description,
                    "name the joint that carries the thighs; a joint on the floor is the `root`".into(),
                )
            }
            Kind::Swapped { left, right } => {
                let description = format!("the {who}'s {left} is on its right, and its {right} on its left");
                let follows = |side: Side| -> Vec<Part> {
                    let digits = Digit::ALL
                        .into_iter()
                        .flat_map(|digit| [Part::Finger(side, digit), Part::Metacarpal(side, digit)]);
                    match Part::from_chain_name(left) {
                        Some(Part::Leg(_)) => vec![Part::Leg(side), Part::Toe(side)],
                        _ => [Part::Arm(side), Part::Clavicle(side)].into_iter().chain(digits).collect(),
                    }
                };
                let pairs = follows(Side::Left)
                    .into_iter()
                    .zip(follows(Side::Right))
                    .map(|(a, b)| [a.chain_name(), b.chain_name()]);
                cause(Layer::Chain, &["chains", left], description, format!("swap the joints of {left} and {right}"))
                    .fixed_by([Fix::SwapChains { document, pairs: pairs.collect() }])
            }
            Kind::Missing { chain } => cause(
                Layer::Chain,
                &["chains"],
                format!("the {who}'s rig has no {chain}"),
                format!("add a chain of exactly that name, {chain}"),
            ),
            Kind::Short { chain } => {
                let description = format!("the {who}'s {chain} has no knee or elbow");
                cause(
                    Layer::Chain,
                    &["chains", chain],
                    description,
                    "run it from upper arm to hand, or from thigh to ankle".into(),
                )
            }
            Kind::Lopsided { chain, percent } => {
                let description = format!(
                    "the {who}'s {chain} has more joints than the one on the other side, and differs from it by {percent:.0}% in length"
                );
                cause(
                    Layer::Chain,
                    &["chains", chain],
                    description,
                    "run both from upper arm to hand, or from thigh to ankle".into(),
                )
            }
        }
    }
}
