//! Linearises each kind of term: its errors, and how each changes as segments move.

use glam::{Mat3A, Quat, Vec3, Vec3A};
use rigcast_collide::{Gap, Obstacle, PosedBody};
use rigcast_math::simd::{LANES, vectorised};

use crate::constraint::{Point, Term};

/// An error changes by the dot product of this with a segment's angular velocity and its velocity at the origin.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wrench {
    pub torque: Vec3A,
    pub force: Vec3A,
}

impl Wrench {
    fn at(point: Vec3, direction: Vec3) -> Self {
        Self { torque: point.cross(direction).into(), force: direction.into() }
    }
}

/// One error. The joints that carry both segments leave it as it is.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub error: f32,
    /// Whether it is met by any error that is not negative, and not only by zero.
    pub is_one_sided: bool,
    pub segment: usize,
    pub wrench: Wrench,
    /// A segment whose motion changes the error the opposite way.
    pub other: Option<(usize, Wrench)>,
}

impl Row {
    fn new(error: f32, segment: usize, wrench: Wrench, other: Option<(usize, Wrench)>) -> Self {
        Self { error, is_one_sided: false, segment, wrench, other }
    }

    fn at_most(gap: Gap, max: f32) -> Self {
        let wrench = Wrench::at(gap.point, -gap.normal);
        Self::new(max - gap.distance, gap.segment, wrench, gap.other.map(|other| (other, wrench))).one_sided()
    }

    fn one_sided(self) -> Self {
        Self { is_one_sided: true, ..self }
    }

    /// The part of its error that counts.
    #[inline]
    pub fn violation(&self) -> f32 {
        if self.is_one_sided { self.error.min(0.0) } else { self.error }
    }
}

/// Rows that do not fit are dropped, so that a frame never allocates.
fn push(rows: &mut Vec<Row>, row: Row) {
    if rows.len() < rows.capacity() {
        rows.push(row);
    }
}

fn moved(body: &PosedBody, point: Point) -> Vec3 {
    body.move_of(point.segment).transform_point3(point.position)
}

/// The rotation by which the joints that carry both segments have turned them.
fn shared_rotation(body: &PosedBody, [first, second]: [usize; 2]) -> Mat3A {
    let shared = (body.body().path(first) & body.body().path(second)).last();
    shared.map_or(Mat3A::IDENTITY, |segment| body.move_of(segment).matrix3)
}

/// Unit directions that span all but the free axis.
fn held_axes(free_axis: Vec3) -> impl Iterator<Item = Vec3> {
    let across = free_axis.try_normalize().map(|axis| axis.any_orthonormal_pair());
    across.map_or(Vec3::AXES.map(Some), |(first, second)| [Some(first), Some(second), None]).into_iter().flatten()
}

impl Term {
    /// Adds a row for each of its errors, and for each bound that is met by less than `margin`. `patch` is the depth of
    /// skin that counts as one contact.
    pub(crate) fn linearise(&self, body: &mut PosedBody, [patch, margin]: [f32; 2], rows: &mut Vec<Row>) {
        if let Self::NoDeeper { segments, slack } = *self {
            if body.is_moved(segments) {
                let min = body.posed_height(segments).min(0.0) - slack;
                Self::Clearance { segments, obstacle: Obstacle::Ground, min }.linearise(body, [patch, margin], rows);
            }
            return;
        }
        let mut push_near = |row: Row| {
            if row.error < margin {
                push(rows, row);
            }
        };
        match *self {
            Self::NoDeeper { .. } => {}
            Self::Clearance { segments, obstacle, min } => {
                let blocks = body.gaps(segments, obstacle, min + margin);
                // A block's probes are neighbours, and make one row, with the gradient of their sum of squares.
                vectorised!(LANES, {
                    for block in blocks {
                        let least = block.distances.min_lane();
                        let lane =
                            block.distances.0.iter().position(|own| *own == least).filter(|_| least < min + margin);
                        let Some(lane) = lane else { continue };
                        let (mut error, mut wrench) =
                            (least - min, Wrench::at(block.points.lane(lane), block.normals.lane(lane)));
                        if least < min {
                            let depths = (-block.distances + min).max(0.0);
                            error = -(depths * depths).sum_lanes().sqrt().max(1e-12);
                            let pushes = block.normals * (depths * -error.recip());
                            wrench = Wrench {
                                torque: block.points.cross(pushes).sum_lanes().into(),
                                force: pushes.sum_lanes().into(),
                            };
                        }
                        let other = matches!(obstacle, Obstacle::Segments(_))
                            .then_some((block.nearest.0[lane] as usize, wrench));
                        push_near(Row::new(error, block.segment, wrench, other).one_sided());
                    }
                });
            }
            Self::Touch { segments, obstacle, max } => {
                if let Some(gap) = body.nearest(segments, obstacle, 1e3 * patch, patch) {
                    push_near(Row::at_most(gap, max));
                }
            }
            Self::Apart { segments, axis, min } => {
                let axis = shared_rotation(body, segments) * axis;
                let ends = body.rearmost(segments[0], axis, patch).zip(body.rearmost(segments[1], -axis, patch));
                let Some((first, second)) = ends else { return };
                let (error, other) =
                    (first.distance + second.distance - min, Some((segments[1], Wrench::at(second.point, axis))));
                push_near(Row::new(error, segments[0], Wrench::at(first.point, axis), other).one_sided());
            }
            Self::Meet { segments, max } => {
                body.nearest_probes(segments).into_iter().for_each(|gap| push_near(Row::at_most(gap, max)))
            }
            Self::MeetPartner { segments, partner, max } => {
                let gap = body.nearest_probes_of(segments, Some(partner));
                gap.into_iter().for_each(|gap| push_near(Row::at_most(gap, max)))
            }
            Self::Position { point, from, offset, free_axis } => {
                let rotation =
                    from.map_or(Mat3A::IDENTITY, |from| shared_rotation(body, [point.segment, from.segment]));
                let (position, origin) = (moved(body, point), from.map_or(Vec3::ZERO, |from| moved(body, from)));
                for axis in held_axes(free_axis).map(|axis| rotation * axis) {
                    let error = axis.dot(position - origin - rotation * offset);
                    let other = from.map(|from| (from.segment, Wrench::at(origin, axis)));
                    push(rows, Row::new(error, point.segment, Wrench::at(position, axis), other));
                }
            }
            Self::OnLine { point, through, direction } => {
                let (position, origin) = (moved(body, point), moved(body, through));
                for axis in held_axes(direction) {
                    let axis = body.move_of(through.segment).matrix3 * axis;
                    let (error, wrench) = (axis.dot(position - origin), Wrench::at(position, axis));
                    push(rows, Row::new(error, point.segment, wrench, Some((through.segment, wrench))));
                }
            }
            Self::Orientation { segment, lever } => {
                let turn = Quat::from_mat3a(&body.move_of(segment).matrix3);
                let turn = if turn.w < 0.0 { -turn } else { turn };
                for axis in Vec3::AXES {
                    let torque = (axis * turn.w + turn.xyz().cross(axis)) * lever;
                    let wrench = Wrench { torque: torque.into(), force: Vec3A::ZERO };
                    push(rows, Row::new(2.0 * lever * turn.xyz().dot(axis), segment, wrench, None));
                }
            }
        }
    }
}
