//! Where the source's hands are by its body and by each other, and the same places on the target.
//!
//! A place by the body is addressed by a point on a region's axis, a direction from there, and the
//! gap to the skin. That pairs up between any two bodies.

use glam::Vec3;

use super::Bound;
use crate::figure::Figure;
use crate::frame::View;
use crate::lanes::{Real, Vector, vectorised};
use crate::part::Part;
use crate::pose::Joints;
use crate::surface::{Region, Solid};

#[derive(Clone, Copy)]
pub struct Hand<const N: usize> {
    /// The shift to its place by the body, and how near the body the source's is.
    pub to_body: Vector<N>,
    pub nearness: Real<N>,
    /// The source's palm, as seen from its pelvis, in legs.
    pub from_pelvis: Vector<N>,
    /// From the shoulder to the wrist, and the share of it that no earlier op holds.
    pub span: Vector<N>,
    pub free: Real<N>,
    /// The source's palm, then the target's.
    palms: [Vector<N>; 2],
    /// How bent the source's arm is, 0 to 1.
    bent: Real<N>,
}

pub struct Both<const N: usize> {
    /// From the left palm to the right: as they should be, less as they are.
    pub closing: Vector<N>,
    pub nearness: Real<N>,
    /// The source's right palm, as seen from its left hand, in legs.
    pub grip: Vector<N>,
    /// How much, 0 to 1, the arms look as if they hold one thing.
    pub may_grip: Real<N>,
}

pub struct Relation<const N: usize> {
    /// One for each of the op's arms.
    pub hands: [Hand<N>; 2],
    pub both: Option<Both<N>>,
}

/// One region of a body in a pose.
#[derive(Clone, Copy)]
struct Zone<'a, const N: usize> {
    region: Region,
    solids: &'a [Solid<N>],
    axis: [Vector<N>; 2],
}

impl<'a, const N: usize> Zone<'a, N> {
    fn new(figure: &Figure, region: Region, solids: &'a [Solid<N>], Joints { at, .. }: Joints<N>) -> Option<Self> {
        let first = solids.iter().find(|solid| solid.region == region)?;
        let [hips, shoulders] = figure.humanoid?.torso()?;
        let thigh = |side| {
            figure.rig.part(Part::Leg(side)).map_or(hips, |leg| [leg.start(), leg.joints[leg.middle.unwrap_or(1)]])
        };
        let axis = vectorised!(
            N,
            match region {
                Region::Torso => {
                    let (hips, shoulders) = (at[hips[0]] + at[hips[1]], at[shoulders[0]] + at[shoulders[1]]);
                    [hips * 0.5, hips.lerp(shoulders, 0.85) * 0.5]
                }
                Region::Head => [first.center; 2],
                Region::Thigh(side) => {
                    let [hip, knee] = thigh(side).map(|joint| at[joint]);
                    [hip.lerp(knee, 0.2), hip.lerp(knee, 0.9)]
                }
            }
        );
        Some(Self { region, solids, axis })
    }

    /// How far the skin is along a ray from within.
    fn depth(&self, origin: Vector<N>, direction: Vector<N>) -> Real<N> {
        vectorised!(N, {
            let mut depth = Real::ZERO;
            for solid in self.solids {
                if solid.region == self.region {
                    depth = solid.exit(origin, direction).max(depth);
                }
            }
            depth
        })
    }

    /// A point's share of the way along the axis, its direction from there, and its gap to the skin.
    fn address(&self, point: Vector<N>) -> (Real<N>, Vector<N>, Real<N>) {
        vectorised!(N, {
            let [from, to] = self.axis;
            let share = ((point - from).dot(to - from) / (to - from).dot(to - from).max(1e-12)).clamp(0.0, 1.0);
            let origin = from.lerp(to, share);
            let direction = (point - origin).unit_or(Vec3::Z);
            (share, direction, (point - origin).length() - self.depth(origin, direction))
        })
    }
}

/// The same region on the source and on the target, where both have it.
type Zones<'a, const N: usize> = [Option<(Zone<'a, N>, Zone<'a, N>)>; 4];

/// An estimated skin is a few centimetres out, so a gap that small in it counts as a touch.
#[inline(always)]
fn believed<const N: usize>(gap: Real<N>, measured: bool, leg: f32) -> Real<N> {
    if measured { gap } else { gap * gap.ease(0.02 * leg, 0.09 * leg) }
}

impl<const N: usize> Relation<N> {
    /// `solids` is scratch.
    pub fn find(op: &Bound, now: View<N>, [source_solids, target_solids]: &mut [Vec<Solid<N>>; 2]) -> Self {
        let (source, target) = (&now.pair.source, &now.pair.target);
        Solid::pose_all(&source.surface.shapes, now.source.joints(), source_solids);
        Solid::pose_all(&target.surface.shapes, now.state.pose.joints(), target_solids);
        let mut zones: Zones<N> = [None; 4];
        for (zones, region) in zones.iter_mut().zip(Region::ALL) {
            let model = Zone::new(source, region, source_solids, now.source.joints());
            *zones = model.zip(Zone::new(target, region, target_solids, now.state.pose.joints()));
        }
        let first = Hand::find(op, 0, now, &zones);
        if op.arms.len() < 2 {
            return Self { hands: [first; 2], both: None };
        }
        let hands = [first, Hand::find(op, 1, now, &zones)];
        Self { both: Some(Both::find(op, &hands, now, zones[0].as_ref().map(|(torso, _)| torso))), hands }
    }
}

impl<const N: usize> Hand<N> {
    fn find(op: &Bound, index: usize, now: View<N>, zones: &Zones<N>) -> Self {
        let ([model, arm], Joints { turn, at }, source) = (&op.arms[index], now.source.joints(), &now.pair.source);
        let ([shoulder, elbow, wrist], leg, measured) = (model.hinged.joints, source.leg, source.surface.measured);
        vectorised!(N, {
            let goal = now.goal(arm.chain);
            let bent =
                (at[elbow] - at[shoulder]).angle(at[wrist] - at[elbow]).ease(25_f32.to_radians(), 55_f32.to_radians());
            let palms = [at[wrist] + turn[wrist].rotate(model.skin.palm), goal.at + goal.turn.rotate(arm.skin.palm)];
            // A straight arm that hangs beside the thigh means nothing by it.
            let range = (bent * 0.85 + 0.15) * (op.settings.body_range * leg);
            let (mut shift, mut total, mut nearness) = (Vector::ZERO, Real::from(1e-12), Real::ZERO);
            for (model_zone, zone) in zones.iter().flatten() {
                let (share, direction, gap) = model_zone.address(palms[0]);
                let origin = zone.axis[0].lerp(zone.axis[1], share);
                let own_gap = believed(gap, measured, leg) * (arm.length / model.length);
                let place = origin + direction * (zone.depth(origin, direction) + own_gap);
                let closeness = Real::from(0.02 * leg) / (gap.max(0.0) + 0.02 * leg);
                let weight = closeness * closeness * closeness;
                (shift, total) = (shift + (place - palms[1]) * weight, total + weight);
                nearness = nearness.max(((range + 1e-6 - gap) / (range * 0.7 + 1e-6)).smoothstep());
            }
            let pelvis = source.rig.pelvis;
            Self {
                to_body: (shift * (Real::ONE / total)).capped(op.settings.body_limit * arm.length),
                nearness: if measured { nearness } else { nearness * bent },
                from_pelvis: turn[pelvis].inverse().rotate(palms[0] - at[pelvis]) * leg.recip(),
                span: goal.at - now.at(arm.hinged.joints[0]),
                free: -goal.held + 1.0,
                palms,
                bent,
            }
        })
    }
}

impl<const N: usize> Both<N> {
    fn find(op: &Bound, [left, right]: &[Hand<N>; 2], now: View<N>, torso: Option<&Zone<N>>) -> Self {
        let ([model, arm], leg, range) = (&op.arms[0], now.pair.source.leg, op.settings.hand_range);
        vectorised!(N, {
            let across = right.palms[0] - left.palms[0];
            let gap = across.length();
            let apart = across.unit() * (believed(gap, model.skin.measured, leg) * (arm.length / model.length));
            // Hands on the hips are still and bent too, but have the body between them.
            let clear = match torso {
                Some(torso) => torso.address(left.palms[0] + across * 0.5).2.ease(-0.04 * leg, 0.03 * leg),
                None => Real::ONE,
            };
            Self {
                closing: apart - (right.palms[1] - left.palms[1]),
                nearness: gap.ease((range + 1e-6) * leg, 0.3 * range * leg),
                grip: now.source.turn[model.hinged.joints[2]].inverse().rotate(across) * leg.recip(),
                may_grip: left.bent.min(right.bent) * gap.ease(0.8 * leg, 0.6 * leg) * clear,
            }
        })
    }
}
