//! Where the source's hands are by its body and by each other, and the same places on the target.
//!
//! A place by the body is addressed by a point on a region's axis, a direction from there, and the
//! gap to the skin. That pairs up between any two bodies.

use glam::Vec3;
use rigcast_math::simd::{SimdFloat, SimdVec3, vectorised};
use rigcast_rig::{CalibratedRig, Part, PoseView, Region};

use super::SelfContactOp;
use crate::collider::Collider;
use crate::frame::BlockView;

#[derive(Clone, Copy)]
pub struct Hand<const N: usize> {
    /// The shift to its place by the body, and how near the body the source's is.
    pub to_body: SimdVec3<N>,
    pub nearness: SimdFloat<N>,
    /// The source's palm, as seen from its pelvis, in leg lengths.
    pub from_pelvis: SimdVec3<N>,
    /// From the shoulder to the wrist, and the fraction of it that no earlier op holds.
    pub span: SimdVec3<N>,
    pub free: SimdFloat<N>,
    /// The source's palm, then the target's.
    palms: [SimdVec3<N>; 2],
    /// How bent the source's arm is, 0 to 1.
    bent: SimdFloat<N>,
}

pub struct HandPair<const N: usize> {
    /// From the left palm to the right: as they should be, less as they are.
    pub closing: SimdVec3<N>,
    pub nearness: SimdFloat<N>,
    /// The source's right palm, as seen from its left hand, in leg lengths.
    pub grip: SimdVec3<N>,
    /// How much, 0 to 1, the arms look as if they hold one thing.
    pub may_grip: SimdFloat<N>,
}

pub struct HandRelations<const N: usize> {
    /// One for each of the op's arms.
    pub hands: [Hand<N>; 2],
    pub hand_pair: Option<HandPair<N>>,
}

/// One region of a body in a pose.
#[derive(Clone, Copy)]
struct BodyRegion<'a, const N: usize> {
    region: Region,
    colliders: &'a [Collider<N>],
    axis: [SimdVec3<N>; 2],
}

impl<'a, const N: usize> BodyRegion<'a, N> {
    fn new(
        calibrated: &CalibratedRig,
        region: Region,
        colliders: &'a [Collider<N>],
        PoseView { position, .. }: PoseView<N>,
    ) -> Option<Self> {
        let first = colliders.iter().find(|collider| collider.region == region)?;
        let [hips, shoulders] = calibrated.humanoid?.torso()?;
        let thigh = |side| {
            calibrated.rig.part(Part::Leg(side)).map_or(hips, |leg| [leg.start(), leg.joints[leg.middle.unwrap_or(1)]])
        };
        let axis = vectorised!(
            N,
            match region {
                Region::Torso => {
                    let (hips, shoulders) =
                        (position[hips[0]] + position[hips[1]], position[shoulders[0]] + position[shoulders[1]]);
                    [hips * 0.5, hips.lerp(shoulders, 0.85) * 0.5]
                }
                Region::Head => [first.center; 2],
                Region::Thigh(side) => {
                    let [hip, knee] = thigh(side).map(|joint| position[joint]);
                    [hip.lerp(knee, 0.2), hip.lerp(knee, 0.9)]
                }
            }
        );
        Some(Self { region, colliders, axis })
    }

    /// How far the skin is along a ray from within.
    fn depth(&self, origin: SimdVec3<N>, direction: SimdVec3<N>) -> SimdFloat<N> {
        vectorised!(N, {
            let mut depth = SimdFloat::ZERO;
            for collider in self.colliders {
                if collider.region == self.region {
                    depth = collider.ray_exit(origin, direction).max(depth);
                }
            }
            depth
        })
    }

    /// A point's share of the way along the axis, its direction from there, and its gap to the skin.
    fn locate(&self, point: SimdVec3<N>) -> (SimdFloat<N>, SimdVec3<N>, SimdFloat<N>) {
        vectorised!(N, {
            let [from, to] = self.axis;
            let fraction = ((point - from).dot(to - from) / (to - from).dot(to - from).max(1e-12)).clamp(0.0, 1.0);
            let origin = from.lerp(to, fraction);
            let direction = (point - origin).normalize_or(Vec3::Z);
            (fraction, direction, (point - origin).length() - self.depth(origin, direction))
        })
    }
}

/// The same region on the source and on the target, where both have it.
type BodyRegions<'a, const N: usize> = [Option<(BodyRegion<'a, N>, BodyRegion<'a, N>)>; 4];

/// An estimated skin is a few centimetres out, so a gap that small in it counts as a touch.
#[inline(always)]
fn trusted_gap<const N: usize>(gap: SimdFloat<N>, measured: bool, leg: f32) -> SimdFloat<N> {
    if measured { gap } else { gap * gap.smoothstep_between(0.02 * leg, 0.09 * leg) }
}

impl<const N: usize> HandRelations<N> {
    /// `colliders` is scratch.
    pub fn find(
        op: &SelfContactOp,
        view: BlockView<N>,
        [source_colliders, target_colliders]: &mut [Vec<Collider<N>>; 2],
    ) -> Self {
        let (source, target) = (&view.pair.source, &view.pair.target);
        Collider::pose_all(&source.surface.shapes, view.source.joints(), source_colliders);
        Collider::pose_all(&target.surface.shapes, view.state.pose.joints(), target_colliders);
        let mut body_regions: BodyRegions<N> = [None; 4];
        for (body_regions, region) in body_regions.iter_mut().zip(Region::ALL) {
            let source_arm = BodyRegion::new(source, region, source_colliders, view.source.joints());
            *body_regions = source_arm.zip(BodyRegion::new(target, region, target_colliders, view.state.pose.joints()));
        }
        let first = Hand::find(op, 0, view, &body_regions);
        if op.arms.len() < 2 {
            return Self { hands: [first; 2], hand_pair: None };
        }
        let hands = [first, Hand::find(op, 1, view, &body_regions)];
        Self {
            hand_pair: Some(HandPair::find(op, &hands, view, body_regions[0].as_ref().map(|(torso, _)| torso))),
            hands,
        }
    }
}

impl<const N: usize> Hand<N> {
    fn find(op: &SelfContactOp, index: usize, view: BlockView<N>, body_regions: &BodyRegions<N>) -> Self {
        let ([source_arm, arm], PoseView { rotation, position }, source) =
            (&op.arms[index], view.source.joints(), &view.pair.source);
        let ([shoulder, elbow, wrist], leg, measured) =
            (source_arm.hinge_joint.joints, source.leg_length, source.surface.measured);
        vectorised!(N, {
            let goal = view.goal(arm.chain);
            let bent = (position[elbow] - position[shoulder])
                .angle_between(position[wrist] - position[elbow])
                .smoothstep_between(25_f32.to_radians(), 55_f32.to_radians());
            let palms = [
                position[wrist] + rotation[wrist].rotate(source_arm.skin.palm),
                goal.position + goal.rotation.rotate(arm.skin.palm),
            ];
            // A straight arm that hangs beside the thigh means nothing by it.
            let range = (bent * 0.85 + 0.15) * (op.settings.body_range * leg);
            let (mut shift, mut total, mut nearness) = (SimdVec3::ZERO, SimdFloat::from(1e-12), SimdFloat::ZERO);
            for (source_region, body_region) in body_regions.iter().flatten() {
                let (fraction, direction, gap) = source_region.locate(palms[0]);
                let origin = body_region.axis[0].lerp(body_region.axis[1], fraction);
                let own_gap = trusted_gap(gap, measured, leg) * (arm.length / source_arm.length);
                let place = origin + direction * (body_region.depth(origin, direction) + own_gap);
                let closeness = SimdFloat::from(0.02 * leg) / (gap.max(0.0) + 0.02 * leg);
                let weight = closeness * closeness * closeness;
                (shift, total) = (shift + (place - palms[1]) * weight, total + weight);
                nearness = nearness.max(((range + 1e-6 - gap) / (range * 0.7 + 1e-6)).smoothstep());
            }
            let pelvis = source.rig.pelvis;
            Self {
                to_body: (shift * (SimdFloat::ONE / total)).clamp_length_max(op.settings.body_limit * arm.length),
                nearness: if measured { nearness } else { nearness * bent },
                from_pelvis: rotation[pelvis].inverse().rotate(palms[0] - position[pelvis]) * leg.recip(),
                span: goal.position - view.position(arm.hinge_joint.joints[0]),
                free: -goal.hold_weight + 1.0,
                palms,
                bent,
            }
        })
    }
}

impl<const N: usize> HandPair<N> {
    fn find(
        op: &SelfContactOp,
        [left, right]: &[Hand<N>; 2],
        view: BlockView<N>,
        torso: Option<&BodyRegion<N>>,
    ) -> Self {
        let ([source_arm, arm], leg, range) = (&op.arms[0], view.pair.source.leg_length, op.settings.hand_range);
        vectorised!(N, {
            let across = right.palms[0] - left.palms[0];
            let gap = across.length();
            let apart = across.normalize_or_zero()
                * (trusted_gap(gap, source_arm.skin.measured, leg) * (arm.length / source_arm.length));
            // Hands on the hips are still and bent too, but have the body between them.
            let clear = match torso {
                Some(torso) => torso.locate(left.palms[0] + across * 0.5).2.smoothstep_between(-0.04 * leg, 0.03 * leg),
                None => SimdFloat::ONE,
            };
            Self {
                closing: apart - (right.palms[1] - left.palms[1]),
                nearness: gap.smoothstep_between((range + 1e-6) * leg, 0.3 * range * leg),
                grip: view.source.rotation[source_arm.hinge_joint.joints[2]].inverse().rotate(across) * leg.recip(),
                may_grip: left.bent.min(right.bent) * gap.smoothstep_between(0.8 * leg, 0.6 * leg) * clear,
            }
        })
    }
}
