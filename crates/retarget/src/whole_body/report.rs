//! What a solve could not meet, in the user's terms.

use indexmap::IndexMap;
use rigcast_collide::{Obstacle, SegmentSet};
use rigcast_ik::{Constraint, GaveWayTo, Term};
use rigcast_rig::{CalibratedRig, Document, DocumentPath, Key, Part, Problem, SegmentKind, Side};
use serde::{Deserialize, Serialize};

use super::BoundRule;

/// An adult's height, at which lengths are reported.
const ADULT_HEIGHT: f32 = 1.7;
/// Metres at that height from which a miss is told to the user.
const VISIBLE_MISS: f32 = 0.03;

/// A constraint's worst frame.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Miss {
    /// The name of the op that stated it.
    pub op: String,
    /// What it asks for, such as "the left hand must stay out of the torso".
    pub constraint: String,
    pub kind: MissKind,
    /// The chain that it is about; empty for the pelvis.
    pub chain: String,
    /// A frame of the result.
    pub frame: usize,
    /// In metres on the target.
    pub distance: f32,
    /// The constraint that won, with its op; `None` where the joints cannot do it.
    pub gave_way_to: Option<(String, String)>,
    /// Of its op, in the stack's document.
    pub path: Vec<Key>,
    is_visible: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum MissKind {
    InFloor,
    OffFloor,
    InBody,
    /// Of the body, or of the other hand.
    OffBody,
    OutOfPlace,
}

impl Miss {
    /// A note, if a viewer would see the miss.
    pub fn to_problem(&self) -> Option<Problem> {
        let cause = match &self.gave_way_to {
            Some((constraint, op)) if *constraint == self.constraint => format!("`{op}` pushes it another way"),
            Some((constraint, op)) => format!("{constraint} (`{op}`)"),
            None => "its joints cannot move that far".to_owned(),
        };
        let (constraint, centimetres, frame) = (&self.constraint, 100.0 * self.distance, self.frame);
        let message = format!(
            "{constraint} (`{}`), but misses by {centimetres:.1} cm at frame {frame}, because {cause}",
            self.op
        );
        let op = self.path.iter().fold(DocumentPath::root(Document::Stack), |above, key| above.at(key.clone()));
        // An op that moves a limb from its place in order to close a contact is doing its job.
        let is_own_choice = self.kind == MissKind::OutOfPlace
            && self.gave_way_to.as_ref().is_some_and(|(_, winner)| *winner == self.op);
        (self.is_visible && !is_own_choice).then(|| op.note(message))
    }
}

/// What it is to miss a term, and the first segment that it is about.
fn subject(term: Term) -> (MissKind, Option<usize>) {
    match term {
        Term::Clearance { segments, obstacle: Obstacle::Ground, .. } | Term::NoDeeper { segments, .. } => {
            (MissKind::InFloor, segments.iter().next())
        }
        Term::Touch { segments, obstacle: Obstacle::Ground, .. } => (MissKind::OffFloor, segments.iter().next()),
        Term::Clearance { segments, .. } => (MissKind::InBody, segments.iter().next()),
        Term::Touch { segments, .. } => (MissKind::OffBody, segments.iter().next()),
        Term::Apart { segments: [first, _], .. } => (MissKind::InBody, Some(first)),
        Term::Meet { segments: [first, _], .. } | Term::MeetPartner { segments: [first, _], .. } => {
            (MissKind::OffBody, Some(first))
        }
        Term::Position { point, .. } | Term::OnLine { point, .. } => (MissKind::OutOfPlace, Some(point.segment)),
        Term::Orientation { segment, .. } => (MissKind::OutOfPlace, Some(segment)),
    }
}

/// What a part of a chain is called, given its names on an arm, on a leg and on any other chain.
fn limb_part(chain: &str, [of_arm, of_leg, of_other]: [&str; 3]) -> String {
    let on = |side: Side, part: &str| format!("the {} {part}", if side == Side::Left { "left" } else { "right" });
    match Part::from_chain_name(chain) {
        Some(Part::Arm(side)) => on(side, of_arm),
        Some(Part::Leg(side)) => on(side, of_leg),
        _ => format!("the {of_other} of {chain}"),
    }
}

/// Keeps each constraint's worst miss.
pub struct MissLog<'a> {
    target: &'a CalibratedRig,
    /// By a constraint's tag.
    rules: &'a [BoundRule],
    worst: IndexMap<(usize, String), Miss>,
}

impl<'a> MissLog<'a> {
    pub fn new(target: &'a CalibratedRig, rules: &'a [BoundRule]) -> Self {
        Self { target, rules, worst: IndexMap::new() }
    }

    /// Metres under which a miss is not worth keeping.
    pub fn tolerance(&self) -> f32 {
        0.01 * self.target.segmented().height / ADULT_HEIGHT
    }

    fn name(&self, segments: SegmentSet) -> String {
        let role = segments.iter().next().map(|first| self.target.segmented().roles[first]);
        let chain = role.and_then(|role| role.chain).map_or("", |chain| &self.target.rig.chains[chain].name);
        let roles = || segments.iter().map(|segment| self.target.segmented().roles[segment]);
        let is_one_chain = roles().all(|other| Some(other.chain) == role.map(|role| role.chain));
        let is_one_kind = roles().all(|other| Some(other.kind) == role.map(|role| role.kind));
        match role.map_or(SegmentKind::Trunk, |role| role.kind) {
            SegmentKind::Trunk if is_one_kind => "the torso".to_owned(),
            SegmentKind::Trunk => "the body".to_owned(),
            SegmentKind::Head => "the head".to_owned(),
            _ if !is_one_chain => "the legs".to_owned(),
            _ if !is_one_kind => chain.to_owned(),
            SegmentKind::Upper => limb_part(chain, ["upper arm", "thigh", "upper part"]),
            SegmentKind::Lower => limb_part(chain, ["forearm", "shin", "lower part"]),
            SegmentKind::End => limb_part(chain, ["hand", "foot", "end"]),
            SegmentKind::Held => format!("what {chain} holds"),
            SegmentKind::Other => chain.to_owned(),
        }
    }

    fn describe(&self, constraint: &Constraint) -> String {
        let one = |segment: usize| self.name(SegmentSet::of(segment));
        let other = |obstacle: Obstacle| match obstacle {
            Obstacle::Ground => "the floor".to_owned(),
            Obstacle::Segments(segments) => self.name(segments),
            Obstacle::Partner(..) => "its partner".to_owned(),
        };
        match constraint.term {
            Term::Clearance { segments, obstacle, .. } => {
                format!("{} must stay out of {}", self.name(segments), other(obstacle))
            }
            Term::NoDeeper { segments, .. } => format!("{} must stay out of the floor", self.name(segments)),
            Term::Touch { segments, obstacle, .. } => format!("{} must touch {}", self.name(segments), other(obstacle)),
            Term::Apart { segments: [a, b], .. } => format!("{} must stay clear of {}", one(a), one(b)),
            Term::Meet { segments: [a, b], .. } => format!("{} must touch {}", one(a), one(b)),
            Term::MeetPartner { segments: [own, _], .. } => format!("{} must touch its partner", one(own)),
            Term::Position { point, from: None, .. } => format!("{} must stay on its IK goal", one(point.segment)),
            Term::Position { point, from: Some(from), .. } | Term::OnLine { point, through: from, .. } => {
                format!("{} must keep its position relative to {}", one(point.segment), one(from.segment))
            }
            Term::Orientation { segment, .. } => format!("{} must keep its rotation", one(segment)),
        }
    }

    /// The chain that a missed constraint is about; empty for the pelvis.
    pub fn chain_of(&self, miss: &rigcast_ik::Miss) -> String {
        let chain = subject(miss.constraint.term).1.and_then(|segment| self.target.segmented().roles[segment].chain);
        chain.map_or(String::new(), |chain| self.target.rig.chains[chain].name.clone())
    }

    pub fn add(&mut self, frame: usize, miss: &rigcast_ik::Miss) {
        let (rule, constraint) = (&self.rules[miss.constraint.tag], self.describe(&miss.constraint));
        let key = (miss.constraint.tag, constraint.clone());
        let cause = match miss.gave_way_to {
            GaveWayTo::Constraint(other) => Some((self.describe(&other), self.rules[other.tag].op.clone())),
            GaveWayTo::Joints => None,
        };
        // What wins outright is met exactly, and so shows no pull in some frames.
        if let Some(worst) = self.worst.get_mut(&key).filter(|worst| worst.distance >= miss.distance) {
            worst.gave_way_to = worst.gave_way_to.take().or(cause);
        } else {
            let gave_way_to = cause.or_else(|| self.worst.get(&key)?.gave_way_to.clone());
            // Where on the skin a contact lands is meant to give way.
            let is_visible = miss.constraint.priority < rigcast_ik::Priority::Likeness
                && miss.distance * ADULT_HEIGHT > VISIBLE_MISS * self.target.segmented().height;
            let (op, path, (kind, _)) = (rule.op.clone(), rule.path.keys().to_vec(), subject(miss.constraint.term));
            let (chain, distance) = (self.chain_of(miss), miss.distance);
            self.worst
                .insert(key, Miss { op, constraint, kind, chain, frame, distance, gave_way_to, path, is_visible });
        }
    }

    /// The worst first.
    pub fn finish(self) -> Vec<Miss> {
        let mut misses: Vec<Miss> = self.worst.into_values().collect();
        misses.sort_by(|a, b| b.distance.total_cmp(&a.distance));
        misses
    }
}
