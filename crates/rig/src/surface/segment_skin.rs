//! Measures each segment's probes and collider on a character's meshes.

use glam::{Quat, Vec3};
use rigcast_collide::{End, Probe, RadialAxis, RadialMap, extreme_points, sphere_directions, spread_points};
use rigcast_math::geometry::{centroid, rotation_arc};
use serde::Serialize;

use super::segments::{SegmentKind, SegmentRole, layout, segment_of};
use super::skin::Skin;
use crate::ids::{ByJoint, ChainId, JointId};
use crate::part::Part;
use crate::rig::Rig;

/// Directions in which a segment's farthest skin is looked for.
const DIRECTIONS: usize = 160;
/// The same for each joint of a finger or a toe, which is small.
const DIGIT_DIRECTIONS: usize = 24;
/// In body heights, how far the skin may reach beyond its probes: 3 mm on an adult.
const TOLERANCE: f32 = 0.0018;
/// The same for fingers, which are many.
const DIGIT_TOLERANCE: f32 = 0.005;
/// The most probes on one joint of a finger.
const MAX_DIGIT_PROBES: usize = 4;
/// A vertex with this much weight on a second joint bulges out as that bends, whatever hides it at rest.
const SHARED_WEIGHT: f32 = 0.15;
/// In body heights, the widest gap between the probes of a limb, as far as [`MAX_SPREAD_PROBES`] allow.
const SPACING: f32 = 0.018;
const MAX_SPREAD_PROBES: usize = 32;
/// The part of an upper arm or a thigh, from its base, that merges into the trunk and cannot be kept out of it.
const BASE_FRACTION: f32 = 0.55;
/// A thigh's collider is of the skin that has more weight than this on it.
const OWN_WEIGHT: f32 = 0.75;
/// How far a collider's axis is moved from the bone to the middle of the skin. A spine runs along the back.
const CENTRING: f32 = 0.6;

#[derive(Clone, Debug, Serialize)]
pub struct SegmentSkin {
    pub joint: JointId,
    /// Whether it is of the props in that joint's hand.
    pub is_held: bool,
    pub probes: Vec<Probe>,
    pub base_probes: Vec<Probe>,
    pub collider: Option<RadialMap>,
}

struct Fitter<'a> {
    rig: &'a Rig,
    skin: &'a Skin,
    roles: Vec<SegmentRole>,
    /// By joint, the segment that it moves with.
    owners: ByJoint<Option<usize>>,
    /// By segment: its points, and the triangles that have one of those as a corner.
    points: Vec<Vec<u32>>,
    triangles: Vec<Vec<u32>>,
    height: f32,
}

/// Some triangles, with their own list of vertices.
#[derive(Default)]
struct Patch {
    vertices: Vec<Vec3>,
    triangles: Vec<[u32; 3]>,
}

fn extents(points: impl Iterator<Item = Vec3>) -> Option<(Vec3, Vec3)> {
    points.map(|point| (point, point)).reduce(|(low, high), (point, _)| (low.min(point), high.max(point)))
}

/// Empty for a character with no mesh.
pub fn fit(rig: &Rig, skin: &Skin, legs: &[ChainId]) -> Vec<SegmentSkin> {
    let Some((low, high)) = extents(skin.flesh().map(|point| point.point.position)) else { return Vec::new() };
    let roles = layout(rig, legs);
    let owners: ByJoint<Option<usize>> = rig.tree.joints().map(|joint| segment_of(rig, &roles, joint)).collect();
    let held_by =
        |hand: usize| roles.iter().position(|role| role.kind == SegmentKind::Held && role.parent == Some(hand));
    let segment = |point: &super::skin::OwnedPoint| {
        owners[point.owner].map(|own| point.is_attached.then(|| held_by(own)).flatten().unwrap_or(own))
    };
    let segments: Vec<Option<usize>> = skin.points.iter().map(segment).collect();
    let (mut points, mut triangles) = (vec![Vec::new(); roles.len()], vec![Vec::new(); roles.len()]);
    (0..)
        .zip(&segments)
        .filter_map(|(point, segment)| Some((point, (*segment)?)))
        .for_each(|(point, own)| points[own].push(point));
    for (triangle, corners) in (0..).zip(&skin.triangles) {
        for own in corners.iter().filter_map(|&corner| segments[corner as usize]) {
            if triangles[own].last() != Some(&triangle) {
                triangles[own].push(triangle);
            }
        }
    }
    // Arms that rest outstretched are no measure of a body's size, and a creature's length is.
    let height = (high.y - low.y).max(0.6 * (high - low).max_element());
    let fitter = Fitter { rig, skin, roles, owners, points, triangles, height };
    let (directions, trunk) = (sphere_directions(DIRECTIONS).collect::<Vec<_>>(), fitter.trunk_colliders());
    let fit = |(segment, trunk): (usize, Option<RadialMap>)| {
        let (role, (base_probes, probes)) = (fitter.roles[segment], fitter.probes(segment, &directions));
        let collider = trunk.or_else(|| fitter.collider(segment, legs));
        SegmentSkin { joint: role.joint, is_held: role.kind == SegmentKind::Held, probes, base_probes, collider }
    };
    trunk.into_iter().enumerate().map(fit).collect()
}

impl Fitter<'_> {
    fn position(&self, point: u32) -> Vec3 {
        self.skin.points[point as usize].point.position
    }

    fn probe(&self, point: u32) -> Probe {
        self.skin.points[point as usize].point.probe()
    }

    fn part(&self, segment: usize) -> Option<Part> {
        self.rig.chains[self.roles[segment].chain?].part
    }

    /// From its joint to that of the next segment in its chain.
    fn bone(&self, segment: usize) -> Option<[Vec3; 2]> {
        let role = &self.roles[segment];
        let next = self
            .roles
            .iter()
            .find(|next| next.has_joint && next.parent == Some(segment) && next.chain == role.chain)?;
        Some([role.joint, next.joint].map(|joint| self.rig.tree.rest_position(joint)))
    }

    /// Its base probes, and the others.
    fn probes(&self, segment: usize, directions: &[Vec3]) -> (Vec<Probe>, Vec<Probe>) {
        let role = &self.roles[segment];
        // What a joint of its own moves has its own outline.
        let mut groups = std::collections::BTreeMap::<JointId, Vec<u32>>::new();
        for &point in &self.points[segment] {
            let joint = self.skin.points[point as usize].point.weights[0].0;
            let is_separate = matches!(role.kind, SegmentKind::End | SegmentKind::Held | SegmentKind::Other);
            groups.entry(if is_separate { joint } else { role.joint }).or_default().push(point);
        }
        let (mut probes, few) = (Vec::new(), sphere_directions(DIGIT_DIRECTIONS).collect::<Vec<_>>());
        for points in groups.values() {
            let positions: Vec<Vec3> = points.iter().map(|&point| self.position(point)).collect();
            let is_digit =
                extents(positions.iter().copied()).is_some_and(|(low, high)| low.distance(high) < 0.045 * self.height);
            let (directions, tolerance) = match role.kind {
                _ if is_digit => (&few[..], DIGIT_TOLERANCE),
                SegmentKind::Held => (directions, 2.0 * DIGIT_TOLERANCE),
                SegmentKind::End => (directions, 2.0 * TOLERANCE),
                _ => (directions, TOLERANCE),
            };
            let extremes = extreme_points(&positions, directions, tolerance * self.height);
            let most = if is_digit && groups.len() > 3 { MAX_DIGIT_PROBES } else { usize::MAX };
            probes.extend(extremes.into_iter().take(most).map(|index| self.probe(points[index])));
        }
        let bone = self.bone(segment).filter(|_| role.kind == SegmentKind::Upper);
        let is_base = |at: Vec3| {
            bone.is_some_and(|[from, to]| (at - from).dot(to - from) < BASE_FRACTION * from.distance_squared(to))
        };
        let (mut base, mut outer): (Vec<Probe>, Vec<Probe>) =
            probes.into_iter().partition(|probe| is_base(probe.at_rest()));
        if self.rig.humanoid().is_some()
            && !matches!(role.kind, SegmentKind::Trunk | SegmentKind::Head | SegmentKind::Other)
        {
            let mut samples = self.samples(segment);
            samples.retain(|(position, ..)| !is_base(*position));
            let positions: Vec<Vec3> = samples.iter().map(|(position, ..)| *position).collect();
            let taken: Vec<Vec3> = outer.iter().map(Probe::at_rest).collect();
            let spread = spread_points(&positions, &taken, SPACING * self.height, MAX_SPREAD_PROBES);
            let probe = |(_, corners, fractions): (Vec3, [u32; 3], Vec3)| {
                Probe::between(corners.map(|corner| self.probe(corner)), fractions)
            };
            outer.extend(spread.into_iter().map(|index| probe(samples[index])));
        }
        if !matches!(role.kind, SegmentKind::End | SegmentKind::Held) {
            let shared = self.shared_probes(segment, &few);
            base.extend(
                shared.into_iter().filter(|probe| !base.contains(probe) && !outer.contains(probe)).collect::<Vec<_>>(),
            );
        }
        (base, outer)
    }

    /// The outlines of the skin that a segment shares with each other one, and of what it has to itself.
    fn shared_probes(&self, segment: usize, directions: &[Vec3]) -> Vec<Probe> {
        let mut groups = std::collections::BTreeMap::<_, Vec<u32>>::new();
        for &point in &self.points[segment] {
            let weights = &self.skin.points[point as usize].point.weights[1..3];
            let sharing = [0, 1].map(|place| {
                self.owners[weights[place].0].filter(|&other| other != segment && weights[place].1 >= SHARED_WEIGHT)
            });
            groups.entry(sharing).or_default().push(point);
        }
        let outline = |points: &Vec<u32>| {
            let positions: Vec<Vec3> = points.iter().map(|&point| self.position(point)).collect();
            let extremes = extreme_points(&positions, directions, 2.0 * TOLERANCE * self.height);
            extremes.into_iter().map(|index| self.probe(points[index])).collect::<Vec<_>>()
        };
        groups.values().filter(|_| groups.len() > 1).flat_map(outline).collect()
    }

    /// Places on a segment's triangles, evenly by area, each with its triangle and its fractions of the corners.
    fn samples(&self, segment: usize) -> Vec<(Vec3, [u32; 3], Vec3)> {
        const COUNT: f32 = 400.0;
        /// Steps that spread points evenly over a square, whatever their number.
        const STEP: glam::Vec2 = glam::Vec2::new(0.754_877_7, 0.569_840_3);
        let triangles = || self.triangles[segment].iter().map(|&triangle| self.skin.triangles[triangle as usize]);
        let area = |corners: [u32; 3]| {
            let [a, b, c] = corners.map(|corner| self.position(corner));
            (b - a).cross(c - a).length()
        };
        let share = (triangles().map(area).sum::<f32>() / COUNT).max(f32::MIN_POSITIVE);
        let (mut samples, mut covered, mut count) = (Vec::new(), 0.0, 0.0);
        for corners in triangles() {
            covered += area(corners);
            while count < (covered / share).min(COUNT) {
                count += 1.0;
                let place = (STEP * count).fract();
                let place = if place.element_sum() > 1.0 { 1.0 - place } else { place };
                let fractions = place.extend(1.0 - place.element_sum());
                if self.points[segment].binary_search(&corners[fractions.max_position()]).is_ok() {
                    let [a, b, c] = corners.map(|corner| self.position(corner));
                    samples.push((a * fractions.x + b * fractions.y + c * fractions.z, corners, fractions));
                }
            }
        }
        samples
    }

    fn patch(&self, triangles: impl Iterator<Item = u32>) -> Patch {
        let (mut patch, mut indices) = (Patch::default(), vec![u32::MAX; self.skin.points.len()]);
        for triangle in triangles {
            patch.triangles.push(self.skin.triangles[triangle as usize].map(|corner| {
                if indices[corner as usize] == u32::MAX {
                    indices[corner as usize] = patch.vertices.len() as u32;
                    patch.vertices.push(self.position(corner));
                }
                indices[corner as usize]
            }));
        }
        patch
    }

    /// A humanoid's head, and the segments of its legs.
    fn collider(&self, segment: usize, legs: &[ChainId]) -> Option<RadialMap> {
        let role = &self.roles[segment];
        let is_leg = role.chain.is_some_and(|chain| legs.contains(&chain));
        self.rig.humanoid().filter(|_| is_leg || role.kind == SegmentKind::Head)?;
        let own = || self.points[segment].iter().map(|&point| self.position(point));
        let axis = match self.bone(segment) {
            Some([from, to]) => {
                let axes = rotation_arc(Vec3::Y, to - from);
                let (low, high) = extents(own().map(|point| axes.inverse() * (point - from)))?;
                let start = from + axes * (low.midpoint(high).with_y(0.0) * CENTRING);
                RadialAxis { start, axes, length: from.distance(to), ends: [End::Jointed; 2] }
            }
            None => {
                let (low, high) = extents(own())?;
                let (size, longest) = (high - low, (high - low).max_position());
                let length = size[longest] - size[(longest + 1) % 3].max(size[(longest + 2) % 3]);
                let start = low.midpoint(high) - Vec3::AXES[longest] * 0.5 * length;
                RadialAxis { start, axes: rotation_arc(Vec3::Y, Vec3::AXES[longest]), length, ends: [End::Closed; 2] }
            }
        };
        // A belly that hangs on the thighs by half its weight does not swing up with them.
        let is_own = |&corner: &u32| {
            let weights = self.skin.points[corner as usize].point.weights.into_iter();
            weights.filter(|(joint, _)| self.owners[*joint] == Some(segment)).map(|(_, weight)| weight).sum::<f32>()
                > OWN_WEIGHT
        };
        let is_kept = |triangle: &u32| {
            role.kind != SegmentKind::Upper || self.skin.triangles[*triangle as usize].iter().any(is_own)
        };
        let patch = self.patch(self.triangles[segment].iter().copied().filter(is_kept));
        RadialMap::measure(axis, &patch.vertices, &patch.triangles)
    }

    /// By segment. The trunk is cut into level slabs at the joints of the spine, whichever joint its skin is weighted to.
    fn trunk_colliders(&self) -> Vec<Option<RadialMap>> {
        let mut colliders = vec![None; self.roles.len()];
        let Some(humanoid) = self.rig.humanoid().filter(|humanoid| humanoid.hips.is_some()) else { return colliders };
        let trunk: Vec<usize> =
            (0..self.roles.len()).filter(|&segment| self.roles[segment].kind == SegmentKind::Trunk).collect();
        let mut triangles: Vec<u32> =
            trunk.iter().flat_map(|&segment| self.triangles[segment].iter().copied()).collect();
        triangles.sort_unstable();
        triangles.dedup();
        let flesh = trunk.iter().flat_map(|&segment| &self.points[segment]).map(|&point| self.position(point));
        let Some((low, high)) = extents(flesh) else { return colliders };

        let rest = |joint: JointId| self.rig.tree.rest_position(joint);
        let margin = 0.12 * (high.y - low.y);
        let bottom =
            humanoid.hips.map_or(low.y, |hips| centroid(hips.map(rest)).y).clamp(low.y + margin, high.y - margin);
        let top = (high.y - 2.0 * margin).max(bottom);
        let mut slabs = vec![(0, bottom)];
        for &segment in trunk.iter().filter(|&&segment| self.part(segment) == Some(Part::Spine)) {
            let (level, last) = (rest(self.roles[segment].joint).y, slabs.len() - 1);
            if level < top - 0.3 * margin && level > slabs[last].1 + 0.3 * margin {
                slabs.push((segment, level));
            }
        }
        for (place, &(segment, from)) in slabs.iter().enumerate() {
            let to = slabs.get(place + 1).map_or(top, |next| next.1);
            let ends = [place == 0, place + 1 == slabs.len()].map(|is_end| if is_end { End::Closed } else { End::Cut });
            let crossing = |[from, to]: [f32; 2]| {
                triangles.iter().copied().filter(move |&triangle| {
                    let heights =
                        Vec3::from(self.skin.triangles[triangle as usize].map(|corner| self.position(corner).y));
                    heights.max_element() >= from && heights.min_element() <= to
                })
            };
            let band = crossing([from, to]).flat_map(|triangle| self.skin.triangles[triangle as usize]);
            let Some((near, far)) = extents(band.map(|corner| self.position(corner))) else { continue };
            let start = rest(self.roles[segment].joint).lerp(near.midpoint(far), CENTRING).with_y(from);
            let reach =
                ends.map(|end| if end == End::Cut { 0.15 * (far.x - near.x).max(far.z - near.z) } else { f32::MAX });
            let patch = self.patch(crossing([from - reach[0], to + reach[1]]));
            let axis = RadialAxis { start, axes: Quat::IDENTITY, length: to - from, ends };
            colliders[segment] = RadialMap::measure(axis, &patch.vertices, &patch.triangles);
        }
        colliders
    }
}
