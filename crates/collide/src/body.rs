//! A body at rest, laid out for measuring.

use std::ops::Range;

use glam::{Affine3A, Vec3};
use rigcast_math::simd::{LANES, SkinnedBlock};

use crate::capsule::Capsule;
use crate::{Collider, Probe, SegmentSet};

/// Skin that several joints share strays from the bounds that it has at rest, by up to this fraction of their radius.
const BOUNDS_MARGIN: f32 = 0.15;
/// Fingers that curl stray further, by this fraction of the length of the bounds.
const ARTICULATION_MARGIN: f32 = 0.3;

/// A part of a body that moves as one. Positions are in model space at rest.
#[derive(Clone, Debug, Default)]
pub struct Segment {
    pub joint: usize,
    /// The other joints that move with it.
    pub carried_joints: Vec<usize>,
    /// An earlier segment.
    pub parent: Option<usize>,
    /// Where its joint is.
    pub pivot: Vec3,
    pub probes: Vec<Probe>,
    /// Probes that only the ground is tested against, since they lie where the segment joins another.
    pub base_probes: Vec<Probe>,
    pub collider: Option<Collider>,
    /// Whether joints inside it change its shape, as fingers do a hand's.
    pub is_articulated: bool,
}

/// What is worked out once for a segment.
#[derive(Debug)]
pub(crate) struct Layout {
    /// Among the body's blocks of probes: all of its own, and the first that holds no base probe.
    pub blocks: Range<usize>,
    pub first_outer_block: usize,
    /// Among the groups of up to eight blocks, its first. They leave out the base probes.
    pub first_group: usize,
    pub bounds: Capsule,
    pub collider_frame: Affine3A,
    pub path: SegmentSet,
}

#[derive(Debug)]
pub struct Body {
    segments: Vec<Segment>,
    pub(crate) layouts: Vec<Layout>,
    pub(crate) blocks: Vec<SkinnedBlock>,
    joints: Vec<usize>,
    /// For each of those, the segment that moves it.
    pub(crate) joint_segments: Vec<Option<usize>>,
    pub(crate) groups: usize,
    /// The segments that have a collider.
    pub(crate) colliders: SegmentSet,
}

/// Splits probes into blocks of neighbours. A last block that is not full repeats its probes.
fn add_blocks(probes: &mut [Probe], blocks: &mut Vec<SkinnedBlock>) {
    if probes.len() <= LANES {
        let influences =
            |lane: usize| probes[lane % probes.len()].influences.map(|(joint, weighted)| (joint as usize, weighted));
        return blocks.extend((!probes.is_empty()).then(|| SkinnedBlock::new(influences)));
    }
    let places = probes.iter().map(Probe::at_rest);
    let (low, high) = places.fold((Vec3::MAX, Vec3::MIN), |(low, high), at| (low.min(at), high.max(at)));
    let longest = (high - low).max_position();
    probes.sort_by(|a, b| a.at_rest()[longest].total_cmp(&b.at_rest()[longest]));
    let (first, second) = probes.split_at_mut(probes.len().div_ceil(LANES) / 2 * LANES);
    add_blocks(first, blocks);
    add_blocks(second, blocks);
}

impl Body {
    pub fn new(mut segments: Vec<Segment>) -> Self {
        assert!(segments.len() <= SegmentSet::CAPACITY, "a body has more segments than a set holds");
        let (mut layouts, mut blocks): (Vec<Layout>, _) = (Vec::new(), Vec::new());
        let mut groups = 0;
        for (index, segment) in segments.iter_mut().enumerate() {
            let first = blocks.len();
            add_blocks(&mut segment.base_probes, &mut blocks);
            let first_outer_block = blocks.len();
            add_blocks(&mut segment.probes, &mut blocks);
            let mut points = segment.collider.as_ref().map_or(Vec::new(), Collider::surface_points);
            points.extend(segment.probes.iter().chain(&segment.base_probes).map(Probe::at_rest));
            let bounds = Capsule::around(&points);
            let curl = if segment.is_articulated {
                ARTICULATION_MARGIN * bounds.ends[0].distance(bounds.ends[1])
            } else {
                0.0
            };
            layouts.push(Layout {
                blocks: first..blocks.len(),
                first_outer_block,
                first_group: groups,
                bounds: Capsule { radius: bounds.radius * (1.0 + BOUNDS_MARGIN) + curl, ..bounds },
                collider_frame: segment.collider.as_ref().map_or(Affine3A::IDENTITY, Collider::frame),
                path: segment.parent.map_or(SegmentSet::EMPTY, |parent| layouts[parent].path) | SegmentSet::of(index),
            });
            groups += (blocks.len() - first_outer_block).div_ceil(LANES);
        }
        let mut joints: Vec<usize> =
            blocks.iter().flat_map(SkinnedBlock::joints).chain(segments.iter().map(|segment| segment.joint)).collect();
        joints.sort_unstable();
        joints.dedup();
        let mover = |joint: &usize| {
            segments.iter().position(|segment| segment.joint == *joint || segment.carried_joints.contains(joint))
        };
        let joint_segments = joints.iter().map(mover).collect();
        let colliders = (0..segments.len()).filter(|&segment| segments[segment].collider.is_some()).collect();
        Self { colliders, segments, layouts, blocks, joints, joint_segments, groups }
    }

    /// Parents come first.
    #[inline]
    pub fn segments(&self) -> &[Segment] {
        &self.segments
    }

    /// Every joint that moves any of it, in order.
    pub fn joints(&self) -> &[usize] {
        &self.joints
    }

    /// A segment and all that carry it.
    #[inline]
    pub fn path(&self, segment: usize) -> SegmentSet {
        self.layouts[segment].path
    }

    /// A segment and all that it carries.
    pub fn subtree(&self, top: usize) -> SegmentSet {
        (top..self.segments.len()).filter(|&segment| self.path(segment).contains(top)).collect()
    }

    /// The blocks of probes in the whole body.
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }
}
