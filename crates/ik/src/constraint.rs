//! What can be asked of a pose.
//!
//! Points and directions are given in the pose before it is corrected, and lengths are in metres.

use glam::Vec3;
use rigcast_collide::{Obstacle, SegmentSet};

/// The order in which constraints give way: the last goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// What the user wrote.
    User,
    Ground,
    Separation,
    Contact,
    /// Where on the skin a contact is, and anything else that only makes the pose more like the source's.
    Likeness,
}

impl Priority {
    /// The cost of a square body height of error. Against a shoulder's, it leaves a millimetre or two unmet.
    pub(crate) fn stiffness(self) -> f32 {
        match self {
            Self::User => 100_000.0,
            Self::Ground => 20_000.0,
            Self::Separation => 4000.0,
            Self::Contact => 2000.0,
            Self::Likeness => 200.0,
        }
    }

    /// The most that it pulls, however far it is from being met. Each level outpulls the next, and one that cannot be
    /// met does not contort the body.
    pub(crate) fn max_force(self) -> f32 {
        match self {
            Self::User => 1000.0,
            Self::Ground => 150.0,
            Self::Separation => 40.0,
            Self::Contact => 12.0,
            Self::Likeness => 3.0,
        }
    }
}

/// A point that a segment carries.
#[derive(Clone, Copy, Debug)]
pub struct Point {
    pub segment: usize,
    pub position: Vec3,
}

#[derive(Clone, Copy, Debug)]
pub enum Term {
    /// Every probe of the segments is at least `min` from the obstacle.
    Clearance { segments: SegmentSet, obstacle: Obstacle, min: f32 },
    /// The segments go no further under the ground than the pose has them, and `slack`.
    NoDeeper { segments: SegmentSet, slack: f32 },
    /// The nearest probe of the segments is at most `max` from the obstacle.
    Touch { segments: SegmentSet, obstacle: Obstacle, max: f32 },
    /// Along a unit axis, all of the first segment is at least `min` ahead of all of the second.
    Apart { segments: [usize; 2], axis: Vec3, min: f32 },
    /// The nearest probes of two segments are at most `max` apart.
    Meet { segments: [usize; 2], max: f32 },
    /// The same, where the second segment is of one of the body's partners.
    MeetPartner { segments: [usize; 2], partner: usize, max: f32 },
    /// A point is at `offset` from another, or from the origin. It may slide along `free_axis`, unless that is zero.
    Position { point: Point, from: Option<Point>, offset: Vec3, free_axis: Vec3 },
    /// A point is on a line that another segment carries.
    OnLine { point: Point, through: Point, direction: Vec3 },
    /// A segment is turned in the world as it was. An error counts as it would at the end of `lever`.
    Orientation { segment: usize, lever: f32 },
}

impl Term {
    /// For a term that is costly to measure, the segments whose moves can change it.
    pub(crate) fn measured_segments(&self) -> Option<SegmentSet> {
        match *self {
            Self::Clearance { segments, obstacle, .. } | Self::Touch { segments, obstacle, .. } => {
                Some(if let Obstacle::Segments(others) = obstacle { segments | others } else { segments })
            }
            Self::Apart { segments, .. } | Self::Meet { segments, .. } => Some(segments.into_iter().collect()),
            _ => None,
        }
    }
}

/// Which joints move for a constraint, beside those of the limb that it is on.
#[derive(Clone, Copy, Debug)]
pub struct Help {
    /// The joints that carry the limb, and how much they take part, from 0 to 1.
    pub body: SegmentSet,
    pub share: f32,
    /// Whether the other segment of a pair moves too.
    pub from_other: bool,
}

impl Help {
    pub const ALL: Self = Self { body: SegmentSet::EMPTY, share: 1.0, from_other: true };
}

#[derive(Clone, Copy, Debug)]
pub struct Constraint {
    pub term: Term,
    pub priority: Priority,
    /// Multiplies its priority's stiffness and force.
    pub weight: f32,
    pub help: Help,
    /// It holds on to the pose as it is, so it sets no joint moving by itself.
    pub is_hold: bool,
    /// For the caller, to tell what it stands for.
    pub tag: usize,
}

impl Constraint {
    pub fn new(term: Term, priority: Priority, tag: usize) -> Self {
        Self { term, priority, weight: 1.0, help: Help::ALL, is_hold: false, tag }
    }
}
