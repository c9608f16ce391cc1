//! The parts of a body that a hand can lie on. A place on one is a point on its axis and a direction from there, which
//! pairs up between any two bodies.

use glam::Vec3;
use rigcast_collide::{PosedBody, SegmentSet};
use rigcast_math::signal::smoothstep;
use rigcast_rig::{CalibratedRig, ChainId, SegmentKind};

use crate::pair::RigPair;

/// The head, the trunk, and two thighs and shins.
pub const MAX_SITES: usize = 6;
/// A part that is this many times as bulky on the source as on the target, for the length of the arm, is in the way of
/// many a gesture. That a hand touches it then comes to mean nothing.
const BULKIER: [f32; 2] = [2.0, 2.5];

/// One part of one body.
pub struct Region {
    pub segments: SegmentSet,
    /// The ends of its axis: each a segment, and a point that it carries from its rest.
    pub axis: [(usize, Vec3); 2],
    /// Its greatest radius across that axis, in metres.
    pub radius: f32,
}

pub struct Site {
    pub source: Region,
    pub target: Region,
    pub kind: SegmentKind,
    /// How far a touch of it is taken as meant, from 0 to 1.
    pub credence: f32,
}

impl Region {
    fn new(calibrated: &CalibratedRig, kind: SegmentKind, chain: Option<ChainId>) -> Option<Self> {
        let segmented = calibrated.segmented();
        let all = segmented.body.segments();
        let segments =
            segmented.select(|role| role.kind == kind && chain.is_none_or(|chain| role.chain == Some(chain)));
        let segments: SegmentSet = segments.iter().filter(|&segment| all[segment].collider.is_some()).collect();
        let center = |segment: usize| Some((segment, all[segment].collider.as_ref()?.outline().center));
        let axis = match (kind, chain.and_then(|chain| calibrated.rig.chains[chain].limb())) {
            (SegmentKind::Head, _) => [center(segments.iter().next()?)?; 2],
            (SegmentKind::Trunk, _) => {
                let [hips, shoulders] = calibrated.humanoid?.torso()?.map(|pair| {
                    let [left, right] = pair.map(|joint| calibrated.rig.tree.rest_position(joint));
                    left.midpoint(right)
                });
                let top = segments.iter().filter_map(center).max_by(|a, b| a.1.y.total_cmp(&b.1.y))?;
                [(0, hips), (top.0, hips.lerp(shoulders, 0.85))]
            }
            (_, limb) => {
                let (limb, first) =
                    (limb?.map(|joint| calibrated.rig.tree.rest_position(joint)), segments.iter().next()?);
                let bone = if kind == SegmentKind::Upper { &limb[..2] } else { &limb[1..] };
                [0.1, 0.9].map(|along| (first, bone[0].lerp(bone[1], along)))
            }
        };
        let radii = segments.iter().filter_map(|segment| Some(all[segment].collider.as_ref()?.outline().radii));
        Some(Self { segments, axis, radius: radii.map(|radii| radii.x.midpoint(radii.z)).fold(0.0, f32::max) })
    }

    /// For a point near it: how far along its axis that is, from 0 to 1, and the direction from there.
    pub fn locate(&self, body: &PosedBody, point: Vec3) -> (f32, Vec3) {
        let [from, to] = self.ends(body);
        let along = ((point - from).dot(to - from) / from.distance_squared(to).max(1e-12)).clamp(0.0, 1.0);
        (along, (point - from.lerp(to, along)).normalize_or(Vec3::Z))
    }

    pub fn ends(&self, body: &PosedBody) -> [Vec3; 2] {
        self.axis.map(|(segment, at_rest)| body.carry(segment, at_rest))
    }
}

impl Site {
    /// `arm_ratio` is the length of the target's arm over the source's.
    pub fn find(pair: &RigPair, arm_ratio: f32) -> Vec<Self> {
        let site = |(kind, chain): (SegmentKind, Option<ChainId>)| {
            let source_chain = chain.map_or(Some(None), |chain| pair.source_chains[chain].map(Some))?;
            let (source, target) =
                (Region::new(&pair.source, kind, source_chain)?, Region::new(&pair.target, kind, chain)?);
            let bulk = source.radius * arm_ratio / target.radius.max(1e-6);
            let is_body = matches!(kind, SegmentKind::Head | SegmentKind::Trunk) && pair.source.segmented().is_measured;
            let credence = if is_body { smoothstep(bulk, BULKIER[1], BULKIER[0]) } else { 1.0 };
            Some(Self { source, target, kind, credence })
        };
        let legs =
            pair.target.legs.iter().flat_map(|&leg| [(SegmentKind::Upper, Some(leg)), (SegmentKind::Lower, Some(leg))]);
        [(SegmentKind::Head, None), (SegmentKind::Trunk, None)]
            .into_iter()
            .chain(legs)
            .filter_map(site)
            .take(MAX_SITES)
            .collect()
    }
}
