//! A character as segments with probes and colliders: from its skin where it has one, and else from its shapes.

use std::sync::Arc;

use glam::Vec3;
use rigcast_collide::{Body, Collider, Ellipsoid, Probe, Segment, SegmentSet, sphere_directions};

use crate::ids::{ChainId, JointId};
use crate::part::Part;
use crate::pose::ModelPose;
use crate::rig::Rig;
use crate::surface::{Region, SegmentKind, SegmentRole, Shape, SkinnedPoint, Surface, layout, segment_of};

/// An adult's height over the length of its leg, which sizes a body that has no skin to measure.
const HEIGHT_OVER_LEG: f32 = 2.05;

#[derive(Debug)]
pub struct SegmentedBody {
    pub body: Arc<Body>,
    /// By segment.
    pub roles: Vec<SegmentRole>,
    /// In metres.
    pub height: f32,
    /// Whether it was measured on a mesh or given, and not estimated.
    pub is_measured: bool,
}

impl SegmentedBody {
    pub(crate) fn new(rig: &Rig, t_pose: &ModelPose, legs: &[ChainId], leg_length: f32, surface: &Surface) -> Self {
        let (mut roles, has_skin) = (layout(rig, legs), !surface.segments.is_empty());
        let uses_shapes = !has_skin || !rig.spec.shapes.is_empty();
        let owners: Vec<Option<JointId>> =
            rig.tree.joints().map(|joint| Some(roles[segment_of(rig, &roles, joint)?].joint)).collect();
        let segment = |role: &SegmentRole| {
            let is_held = role.kind == SegmentKind::Held;
            let skin = surface.segments.iter().find(|skin| skin.joint == role.joint && skin.is_held == is_held);
            Segment {
                joint: role.joint.index(),
                carried_joints: rig
                    .tree
                    .joints()
                    .filter(|&joint| role.has_joint && owners[joint.index()] == Some(role.joint))
                    .map(JointId::index)
                    .collect(),
                parent: role.parent,
                pivot: rig.tree.rest_position(role.joint),
                probes: match skin {
                    Some(skin) => skin.probes.clone(),
                    None => limb_probes(rig, t_pose, role, surface).unwrap_or_default(),
                },
                base_probes: skin.map_or(Vec::new(), |skin| skin.base_probes.clone()),
                collider: skin.filter(|_| !uses_shapes).and_then(|skin| skin.collider.clone()).map(Collider::Skin),
                is_articulated: matches!(role.kind, SegmentKind::End | SegmentKind::Held),
            }
        };
        let mut segments: Vec<Segment> = roles.iter().map(segment).collect();
        for shape in surface.shapes.iter().filter(|_| uses_shapes).take(SegmentSet::CAPACITY - roles.len()) {
            let (kind, chain) = match shape.region {
                Region::Torso => (SegmentKind::Trunk, None),
                Region::Head => (SegmentKind::Head, rig.part_index(Part::Head)),
                Region::Thigh(side) => (SegmentKind::Upper, rig.part_index(Part::Leg(side))),
            };
            let parent = segment_of(rig, &roles, shape.joint);
            roles.push(SegmentRole { kind, chain, joint: shape.joint, parent, has_joint: false });
            // A thigh's shapes run on past its knee, so they say nothing of where it meets the ground.
            segments.push(Segment { parent, ..shape_segment(rig, shape, !has_skin && kind != SegmentKind::Upper) });
        }
        let flesh = segments.iter().zip(&roles).filter(|(_, role)| role.kind != SegmentKind::Held);
        let heights = flesh.flat_map(|(segment, _)| &segment.probes).map(|probe| probe.at_rest().y);
        let (low, high) = heights.fold((f32::MAX, f32::MIN), |(low, high), height| (low.min(height), high.max(height)));
        let height = if has_skin && rig.humanoid().is_some() { high - low } else { 0.0 }
            .max(HEIGHT_OVER_LEG * leg_length * if has_skin { 0.8 } else { 1.0 });
        Self { body: Arc::new(Body::new(segments)), roles, height, is_measured: has_skin || surface.measured }
    }

    pub fn select(&self, wanted: impl Fn(&SegmentRole) -> bool) -> SegmentSet {
        (0..self.roles.len()).filter(|&segment| wanted(&self.roles[segment])).collect()
    }

    /// The segments of some kinds in one chain.
    pub fn in_chain(&self, chain: ChainId, kinds: &[SegmentKind]) -> SegmentSet {
        self.select(|role| role.chain == Some(chain) && kinds.contains(&role.kind))
    }

    /// The hand or foot of a limb.
    pub fn end_of(&self, chain: ChainId) -> Option<usize> {
        self.in_chain(chain, &[SegmentKind::End]).last()
    }

    pub fn has_probes(&self, segment: usize) -> bool {
        !self.body.segments()[segment].probes.is_empty()
    }
}

fn shape_segment(rig: &Rig, shape: &Shape, has_probes: bool) -> Segment {
    const PROBES: usize = 48;
    let pivot = rig.tree.rest_position(shape.joint);
    let ellipsoid = Ellipsoid { center: pivot + shape.center, axes: shape.axes, radii: shape.radii };
    let probe = |direction: Vec3| Probe::rigid(ellipsoid.extreme(direction), shape.joint.index());
    let probes = if has_probes { sphere_directions(PROBES).map(probe).collect() } else { Vec::new() };
    Segment {
        joint: shape.joint.index(),
        pivot,
        probes,
        collider: Some(Collider::Ellipsoid(ellipsoid)),
        ..Segment::default()
    }
}

/// From what is known of a limb with no skin: its sole, and its radii.
fn limb_probes(rig: &Rig, t_pose: &ModelPose, role: &SegmentRole, surface: &Surface) -> Option<Vec<Probe>> {
    let (chain, skin) = (&rig.chains[role.chain?], surface.limb(role.chain?)?);
    let probe = |position: Vec3| Probe::rigid(position, role.joint.index());
    let sole = skin.sole.points.iter();
    let is_arm = matches!(chain.part, Some(Part::Arm(_)));
    match role.kind {
        SegmentKind::End if skin.measured || !is_arm => Some(sole.map(SkinnedPoint::probe).collect()),
        // An estimated palm is a line. It gets a width and a back.
        SegmentKind::End => {
            let (undo, radius) = (t_pose.rotation[role.joint].inverse(), skin.radii[3]);
            let corners = [[0.0, -1.5], [0.0, 1.5], [1.3, -1.2], [1.3, 1.2]]
                .map(|[up, across]| undo * Vec3::new(0.0, up, across) * radius);
            Some(sole.flat_map(|point| corners.map(|corner| probe(point.position + corner))).collect())
        }
        SegmentKind::Lower if chain.limb()?[1] == role.joint => {
            let [_, middle, end] = chain.limb()?.map(|joint| rig.tree.rest_position(joint));
            let balls = [(0.0, skin.radii[1]), (0.5, skin.radii[2]), (0.9, skin.radii[3])];
            // An ankle is always near the floor, and must not look as if it kneels there.
            let balls = balls.into_iter().take(if is_arm { 3 } else { 2 });
            let ball = |(along, radius): (f32, f32)| {
                sphere_directions(16).map(move |direction| middle.lerp(end, along) + direction * radius)
            };
            Some(balls.flat_map(ball).map(probe).collect())
        }
        _ => None,
    }
}
