//! A body in one pose, with a rigid move of each segment on top of that.
//!
//! The ground is the plane Y = 0. Nothing here allocates once it is made.

mod gaps;
mod nearest;

use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3, Vec3A};
use rigcast_math::simd::{LANES, vectorised};

use crate::capsule::{Capsule, Capsules};
use crate::{Body, Floats, Points, SegmentSet};
pub use gaps::{Gaps, Obstacle};
pub use nearest::Gap;

#[derive(Clone)]
pub struct PosedBody {
    body: Arc<Body>,
    /// Other bodies in the same space, which it can be measured against.
    pub partners: Vec<Self>,
    /// By joint, from the rest to the pose.
    matrices: Vec<Affine3A>,
    rotations: Vec<Quat>,
    /// The probes in the pose, for the segments that are `skinned`.
    points: Vec<Points>,
    skinned: SegmentSet,
    /// For eight blocks at a time, a sphere around each; for the segments that are `grouped`.
    spheres: Vec<(Points, Floats)>,
    grouped: SegmentSet,
    /// The segments that have a move, and the joints' matrices after the moves, where those are current.
    moved: SegmentSet,
    moved_matrices: Vec<Affine3A>,
    are_moved_matrices_current: bool,
    /// By segment: its bounds in the pose, its move on top of the pose, and its bounds after that.
    posed_bounds: Vec<Capsule>,
    moves: Vec<Affine3A>,
    bounds: Vec<Capsule>,
    /// The same, eight segments at a time.
    bound_blocks: Vec<Capsules>,
    /// From each collider's own space to the world, and back; for the segments that are `placed`.
    collider_frames: Vec<[Affine3A; 2]>,
    placed: SegmentSet,
    gaps: Vec<Gaps>,
}

#[inline(always)]
fn rotated(by: &Affine3A, vectors: Points) -> Points {
    let column = |axis: Vec3A| Points::from(Vec3::from(axis));
    column(by.matrix3.x_axis) * vectors.x
        + column(by.matrix3.y_axis) * vectors.y
        + column(by.matrix3.z_axis) * vectors.z
}

#[inline(always)]
fn transformed(by: &Affine3A, points: Points) -> Points {
    rotated(by, points) + Vec3::from(by.translation)
}

#[inline(always)]
fn rigid_inverse(matrix: &Affine3A) -> Affine3A {
    let matrix3 = matrix.matrix3.transpose();
    Affine3A { matrix3, translation: -(matrix3 * matrix.translation) }
}

impl PosedBody {
    pub fn new(body: Arc<Body>) -> Self {
        let (joints, segments) = (body.joints().last().map_or(0, |last| last + 1), body.segments().len());
        Self {
            matrices: vec![Affine3A::IDENTITY; joints],
            rotations: vec![Quat::IDENTITY; joints],
            points: vec![Points::ZERO; body.blocks.len()],
            skinned: SegmentSet::EMPTY,
            spheres: vec![(Points::ZERO, Floats::ZERO); body.groups],
            grouped: SegmentSet::EMPTY,
            moved: SegmentSet::EMPTY,
            moved_matrices: vec![Affine3A::IDENTITY; joints],
            are_moved_matrices_current: false,
            posed_bounds: vec![Capsule::default(); segments],
            moves: vec![Affine3A::IDENTITY; segments],
            bounds: vec![Capsule::default(); segments],
            bound_blocks: vec![Capsules::EMPTY; segments.div_ceil(LANES)],
            collider_frames: vec![[Affine3A::IDENTITY; 2]; segments],
            placed: SegmentSet::EMPTY,
            gaps: Vec::with_capacity(body.blocks.len()),
            partners: Vec::new(),
            body,
        }
    }

    #[inline]
    pub fn body(&self) -> &Arc<Body> {
        &self.body
    }

    /// Takes a new pose, with no moves on top of it. `joint` gives a joint's rotation from its rest, and its position at
    /// rest and in the pose.
    pub fn set_pose(&mut self, joint: impl Fn(usize) -> (Quat, Vec3, Vec3)) {
        for &index in self.body.joints() {
            let (rotation, at_rest, position) = joint(index);
            let mut matrix = Affine3A::from_quat(rotation);
            matrix.translation = Vec3A::from(position) - matrix.matrix3 * Vec3A::from(at_rest);
            (self.matrices[index], self.rotations[index]) = (matrix, rotation);
        }
        [self.skinned, self.grouped] = [SegmentSet::EMPTY; 2];
        for (index, segment) in self.body.segments().iter().enumerate() {
            self.posed_bounds[index] = self.body.layouts[index].bounds.transformed(&self.matrices[segment.joint]);
        }
        self.moved = (0..self.bounds.len()).collect();
        self.clear_moves();
    }

    /// Takes back every move.
    pub fn clear_moves(&mut self) {
        self.placed = self.placed - self.moved;
        for segment in std::mem::take(&mut self.moved).iter() {
            (self.moves[segment], self.bounds[segment]) = (Affine3A::IDENTITY, self.posed_bounds[segment]);
            self.bound_blocks[segment / LANES].set_lane(segment % LANES, &self.bounds[segment]);
        }
    }

    /// Moves one segment rigidly from where the pose has it. Its children do not come along.
    #[inline]
    pub fn set_move(&mut self, segment: usize, by: Affine3A) {
        (self.moves[segment], self.placed) = (by, self.placed - SegmentSet::of(segment));
        (self.moved, self.are_moved_matrices_current) = (self.moved | SegmentSet::of(segment), false);
        self.bounds[segment] = self.posed_bounds[segment].transformed(&by);
        self.bound_blocks[segment / LANES].set_lane(segment % LANES, &self.bounds[segment]);
    }

    #[inline]
    pub fn move_of(&self, segment: usize) -> &Affine3A {
        &self.moves[segment]
    }

    /// Where the pose, with no move, has a point that a segment carries from its rest.
    #[inline]
    pub fn carry(&self, segment: usize, at_rest: Vec3) -> Vec3 {
        self.matrices[self.body.segments()[segment].joint].transform_point3(at_rest)
    }

    /// Where the pose has a segment's joint.
    #[inline]
    pub fn pivot(&self, segment: usize) -> Vec3 {
        self.carry(segment, self.body.segments()[segment].pivot)
    }

    /// The rotation from its rest that the pose gives a segment's joint.
    #[inline]
    pub fn rotation(&self, segment: usize) -> Quat {
        self.rotations[self.body.segments()[segment].joint]
    }

    fn skin(&mut self, segment: usize) {
        if self.skinned.contains(segment) {
            return;
        }
        self.skinned |= SegmentSet::of(segment);
        let (blocks, matrices) = (self.body.layouts[segment].blocks.clone(), &self.matrices);
        let (points, probes) = (&mut self.points[blocks.clone()], &self.body.blocks[blocks]);
        vectorised!(LANES, {
            for (points, probes) in points.iter_mut().zip(probes) {
                *points = probes.posed(matrices);
            }
        });
    }

    fn group(&mut self, segment: usize) {
        self.skin(segment);
        if self.grouped.contains(segment) {
            return;
        }
        self.grouped |= SegmentSet::of(segment);
        let (layout, points, spheres) = (&self.body.layouts[segment], &self.points, &mut self.spheres);
        vectorised!(LANES, {
            for (blocks, (centers, radii)) in points[layout.first_outer_block..layout.blocks.end]
                .chunks(LANES)
                .zip(&mut spheres[layout.first_group..])
            {
                for (lane, &block) in blocks.iter().enumerate() {
                    let center = block.sum_lanes() / LANES as f32;
                    centers.set_lane(lane, center);
                    radii.0[lane] = (block - center).dot(block - center).max_lane().sqrt();
                }
                (blocks.len()..LANES).for_each(|lane| centers.set_lane(lane, Vec3::splat(1e9)));
            }
        });
    }

    /// The middle of a segment's probes in the pose, with no move.
    pub fn posed_center(&mut self, segment: usize) -> Vec3 {
        self.skin(segment);
        let points = &self.points[self.body.layouts[segment].blocks.clone()];
        if points.is_empty() {
            return self.pivot(segment);
        }
        points.iter().fold(Points::ZERO, |sum, &block| sum + block).sum_lanes() / (points.len() * LANES) as f32
    }

    /// Whether any of the segments has a move.
    pub fn is_moved(&self, segments: SegmentSet) -> bool {
        !(self.moved & segments).is_empty()
    }

    /// The height of some segments in the pose, with no move.
    pub fn posed_height(&mut self, segments: SegmentSet) -> f32 {
        segments.iter().for_each(|segment| self.skin(segment));
        let blocks = segments.iter().flat_map(|segment| &self.points[self.body.layouts[segment].blocks.clone()]);
        blocks.fold(Floats::from(f32::MAX), |least, block| least.min(block.y)).min_lane()
    }

    /// Brings the segments' `collider_frames` up to date.
    fn place_colliders(&mut self, segments: SegmentSet) {
        for segment in (segments - self.placed).iter() {
            let posed = self.matrices[self.body.segments()[segment].joint] * self.body.layouts[segment].collider_frame;
            let to_world = if self.moved.contains(segment) { self.moves[segment] * posed } else { posed };
            self.collider_frames[segment] = [to_world, rigid_inverse(&to_world)];
        }
        self.placed |= segments;
    }
}
