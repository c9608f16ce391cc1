//! Pairs the chains of two rigs, and refuses bodies that have too little in common.

use std::fmt;

use rigcast_rig::{ChainSource, Digit, MapSpec, Part, RigSpec, Side};

use crate::tree::best;
use crate::words::Name;

/// Why one rig's motion cannot sensibly play on another.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct Mismatch(String);

/// What kind of body a rig's chains make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BodyPlan {
    Humanoid,
    Legged {
        pairs: usize,
        wings: bool,
    },
    /// A spine or a tail, with no legs or arms: a snake or a fish.
    Legless,
    /// A humanoid's arms with no legs, or its legs with one arm or none.
    PartOfHumanoid,
    /// Chains with names of the user's own, or none.
    Other,
}

impl BodyPlan {
    pub fn of(rig: &RigSpec) -> Self {
        let keys: Vec<Key> = rig.chains.keys().map(|name| key(name)).collect();
        let left = |stem: &str| keys.iter().any(|key| key.0 == stem && key.1 == Some(Side::Left));
        let pairs = ('a'..='z').filter(|letter| left(&format!("leg{letter}"))).count();
        let is_trunk = |key: &Key| ["spine", "neck", "head", "tail", "fin", "ear"].contains(&&*key.0);
        match pairs {
            0 if left("leg") && left("arm") => Self::Humanoid,
            0 if left("leg") || left("arm") => Self::PartOfHumanoid,
            0 if !keys.is_empty() && keys.iter().all(is_trunk) => Self::Legless,
            0 => Self::Other,
            pairs => Self::Legged { pairs, wings: left("wing") },
        }
    }
}

impl fmt::Display for BodyPlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Humanoid => f.write_str("a humanoid"),
            Self::Legged { pairs: 1, wings: true } => f.write_str("a bird"),
            Self::Legged { pairs: 2, wings } => f.write_str(if wings { "a winged quadruped" } else { "a quadruped" }),
            Self::Legged { pairs, .. } => write!(f, "a creature with {} legs", 2 * pairs),
            Self::Legless => f.write_str("a body with no legs"),
            Self::PartOfHumanoid => f.write_str("part of a humanoid"),
            Self::Other => f.write_str("a body of no known kind"),
        }
    }
}

/// What a chain's name means, whichever way it is written, and its side.
type Key = (String, Option<Side>);

const SYNONYMS: [(&str, &[&str]); 9] = [
    ("clavicle", &["shoulder", "collar"]),
    ("toe", &["toes", "ball"]),
    ("pinky", &["little", "pinkie"]),
    ("middle", &["mid"]),
    ("spine", &["torso", "back"]),
    ("lega", &["frontleg", "legfront", "foreleg"]),
    ("legb", &["backleg", "legback", "hindleg", "leghind", "rearleg", "legrear"]),
    ("wing", &["wings"]),
    ("tail", &["tail1"]),
];

fn key(chain: &str) -> Key {
    let name = Name::alone(chain);
    let words = name.words().iter().filter(|word| !matches!(word.as_str(), "chain" | "finger"));
    let stem: String = words.map(String::as_str).collect();
    let usual = SYNONYMS.iter().find(|(_, others)| others.contains(&&*stem));
    (usual.map_or(stem, |(usual, _)| (*usual).to_owned()), name.side)
}

/// Chains of one name pair by themselves, so the map lists only the others: paired by role or
/// likeness, or `false` where the source has nothing for them.
pub fn auto_map(source: &RigSpec, target: &RigSpec) -> Result<MapSpec, Mismatch> {
    use BodyPlan::{Legged, Other, PartOfHumanoid};
    let (from, to) = (BodyPlan::of(source), BodyPlan::of(target));
    let is_sensible = match (from, to) {
        (Legged { pairs: a, .. }, Legged { pairs: b, .. }) => a == b,
        (Other | PartOfHumanoid, _) | (_, Other | PartOfHumanoid) => true,
        _ => from == to,
    };
    if !is_sensible {
        return Err(Mismatch(format!(
            "the source is {from} and the target is {to}, so their limbs do not pair; to play one on the other \
             all the same, pair the chains yourself in a map under configs/maps"
        )));
    }
    let mut map = MapSpec::default();
    for name in target.chains.keys().filter(|name| !source.chains.contains_key(*name)) {
        let paired = alike(name, source, target).or_else(|| neighbour_finger(name, source));
        map.chains.insert(name.clone(), paired.map_or(ChainSource::SameName(false), ChainSource::Chain));
    }
    if !target.chains.is_empty()
        && !source.chains.is_empty()
        && target.chains.keys().all(|name| map.source_of(name).is_none())
    {
        let names = |rig: &RigSpec| rig.chains.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
        return Err(Mismatch(format!(
            "no chain of the target ({}) pairs with one of the source ({}); give them the same names, or pair \
             them in a map under configs/maps",
            names(target),
            names(source)
        )));
    }
    Ok(map)
}

/// The source chain whose name means the same or, failing that, is spelled nearly the same.
fn alike(name: &str, source: &RigSpec, target: &RigSpec) -> Option<String> {
    let (stem, side) = key(name);
    let is_standard = |name: &str| Part::from_chain_name(name).is_some();
    let similarity = |other: &str| {
        let (other_stem, other_side) = key(other);
        match () {
            () if other_side != side => 0.0,
            () if other_stem == stem => 1.0,
            () if target.chains.contains_key(other) || (is_standard(name) && is_standard(other)) => 0.0,
            () => strsim::normalized_damerau_levenshtein(&stem, &other_stem) as f32,
        }
    };
    best(source.chains.keys(), |other| similarity(other)).filter(|other| similarity(other) >= 0.8).cloned()
}

/// A finger that the source lacks moves with the nearest that it has, so that a fist closes whole.
fn neighbour_finger(name: &str, source: &RigSpec) -> Option<String> {
    let Some(Part::Finger(side, digit)) = Part::from_chain_name(name) else { return None };
    let mut others: Vec<Digit> = Digit::ALL[1..].iter().copied().filter(|_| digit != Digit::Thumb).collect();
    others.sort_by_key(|&other| (other as usize).abs_diff(digit as usize));
    others.into_iter().map(|other| Part::Finger(side, other).chain_name()).find(|name| source.chains.contains_key(name))
}
