//! The whole body and the floor: no skin goes through it, and what rests on it in the source rests on it.

use glam::Vec3;
use rigcast_collide::{Obstacle, PosedBody, SegmentSet};
use rigcast_ik::{Help, Priority, Term};
use rigcast_math::signal::smoothstep;
use rigcast_rig::{ChainId, SegmentKind, SegmentedBody};

use super::{MAX_SINK, ON_FEET};
use crate::pair::RigPair;
use crate::whole_body::{BodyFrame, Rule, gap_ratio, target_at_rest, trusted_gap};

/// Leg lengths above the floor between which a part of the source comes to rest on it: for a skin that was measured,
/// and for one that is estimated.
const RESTING: [f32; 2] = [0.06, 0.02];
const RESTING_ESTIMATED: [f32; 2] = [0.13, 0.05];
/// The cosines to the vertical between which a leg, from hip to ankle, comes to be under the body.
const SQUAT: [f32; 2] = [0.55, 0.8];
/// A prop's weight against the skin's, and how much the arm helps the wrist to turn it.
const PROP_WEIGHT: f32 = 0.03;
const PROP_HELP: f32 = 0.2;
/// An arm that is too long for the floor bends at the elbow. It starts from this many radians for each forearm's length
/// that the hand is under.
const ELBOW_SEED: f32 = 6.0;
/// How much the body helps a tail or a wing.
const APPENDAGE_HELP: f32 = 0.2;

/// One part of the body, on the source and on the target.
struct Group {
    source: SegmentSet,
    target: SegmentSet,
    /// Its height at rest, where that is below the floor.
    at_rest: f32,
    /// The source's heights between which it comes to rest on the floor, if it can.
    resting: Option<[f32; 2]>,
    role: Role,
    /// The segments that carry its limb.
    carriers: SegmentSet,
    /// For a hand, the segment of its elbow.
    elbow: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// The whole body moves for it.
    Body,
    /// A hand or a forearm. The body moves for it only while the source leans on it.
    Arm,
    /// A foot, which is on its goal already and must only not be pushed further in.
    Sole,
    Prop,
    Appendage,
}

pub struct GroundRule {
    groups: Vec<Group>,
    source_trunk: SegmentSet,
    /// The segments at the top and the end of each leg of a humanoid source.
    source_legs: Vec<[usize; 2]>,
    /// Of the source.
    leg_length: f32,
    is_measured: bool,
    gap_ratio: f32,
    ease: f32,
    moves_pelvis: bool,
}

impl GroundRule {
    /// `chains` are those whose skin counts, and `planted` the legs among them whose goals are planted.
    pub fn new(pair: &RigPair, chains: &[ChainId], planted: &[ChainId], moves_pelvis: bool, ease: f32) -> Self {
        use SegmentKind::{End, Head, Held, Lower, Other, Trunk, Upper};
        let (source, target) = (pair.source.segmented(), pair.target.segmented());
        let (leg_length, mut at_rest) = (pair.source.leg_length, target_at_rest(pair));
        let resting = if source.is_measured { RESTING } else { RESTING_ESTIMATED };
        let source_trunk = source.select(|role| role.kind == Trunk);
        let mut groups = Vec::new();
        let mut add = |chain: Option<ChainId>, kinds: &[SegmentKind], role: Role| {
            let select = |body: &SegmentedBody, chain: Option<ChainId>| {
                let segments =
                    body.select(|own| kinds.contains(&own.kind) && chain.is_none_or(|chain| own.chain == Some(chain)));
                segments.iter().filter(|&segment| body.has_probes(segment)).collect::<SegmentSet>()
            };
            let source_chain = chain.map_or(Some(None), |chain| pair.source_chains[chain].map(Some));
            let (segments, own) =
                (select(target, chain), source_chain.map_or(SegmentSet::EMPTY, |chain| select(source, chain)));
            let Some(first) = segments.iter().next() else { return };
            // A shin is near the floor even as it stands, and does not kneel for that.
            let standing = if pair.source.floor.is_some() { standing_height(pair, own) } else { f32::MAX };
            // A trunk on short legs is as large as any other.
            let size = if kinds == [Trunk] && pair.joins_humanoids() {
                leg_length.max(0.5 * source.height)
            } else {
                leg_length
            };
            let resting = resting.map(|height| height * size * (0.6 * standing / (resting[0] * size)).min(1.0));
            let can_rest = matches!(role, Role::Body | Role::Arm) && !own.is_empty() && resting[1] > 0.0;
            let limb = target.select(|own| chain.is_some() && own.chain == chain);
            let carriers = target.body.path(first)
                - if role == Role::Prop { limb & target.select(|own| matches!(own.kind, End | Held)) } else { limb };
            let elbow = target.roles[first].parent.filter(|_| role == Role::Arm && target.roles[first].kind == End);
            let at_rest = at_rest.distance(segments, Obstacle::Ground, 0.0);
            groups.push(Group {
                source: own,
                target: segments,
                at_rest,
                resting: can_rest.then_some(resting),
                role,
                carriers,
                elbow,
            });
        };
        if moves_pelvis {
            add(None, &[Trunk], Role::Body);
            add(None, &[Head], Role::Body);
        }
        for &chain in chains {
            // A leg with no foot stands on the end of its shin.
            let has_foot = target.end_of(chain).is_some_and(|end| target.has_probes(end));
            if pair.target.legs.contains(&chain) {
                let sole = if planted.contains(&chain) { Role::Sole } else { Role::Arm };
                add(Some(chain), if has_foot { &[Upper, Lower] } else { &[Upper] }, Role::Body);
                add(Some(chain), if has_foot { &[End] } else { &[Lower] }, sole);
            } else {
                add(Some(chain), &[Upper], Role::Body);
                add(Some(chain), &[Lower], Role::Arm);
                add(Some(chain), &[End], Role::Arm);
                add(Some(chain), &[Held], Role::Prop);
                add(Some(chain), &[Other], Role::Appendage);
            }
        }
        let leg_ends = |&leg: &ChainId| Some([source.in_chain(leg, &[Upper]).iter().next()?, source.end_of(leg)?]);
        Self {
            groups,
            source_trunk,
            source_legs: pair.source.legs.iter().filter(|_| pair.joins_humanoids()).filter_map(leg_ends).collect(),
            leg_length,
            is_measured: source.is_measured,
            gap_ratio: gap_ratio(pair),
            ease,
            moves_pelvis,
        }
    }

    /// How much, from 0 to 1, the source is upright on its feet. On short legs its trunk may then graze the floor, but it
    /// does not sit.
    fn squats(&self, source: &PosedBody) -> f32 {
        let steepness = |&[top, end]: &[usize; 2]| (source.pivot(top) - source.pivot(end)).normalize_or_zero().y;
        smoothstep(self.source_legs.iter().map(steepness).fold(0.0, f32::max), SQUAT[0], SQUAT[1])
            * smoothstep((source.rotation(0) * Vec3::Y).y, 0.4, 0.7)
    }
}

/// How high some of the source's segments are as it stands at rest.
fn standing_height(pair: &RigPair, segments: SegmentSet) -> f32 {
    let all = pair.source.segmented().body.segments();
    let probes = segments.iter().flat_map(|segment| all[segment].probes.iter().chain(&all[segment].base_probes));
    probes.map(|probe| probe.at_rest().y).fold(f32::MAX, f32::min) - pair.source.floor.unwrap_or(0.0)
}

impl Rule for GroundRule {
    fn max_constraints(&self) -> usize {
        2 * self.groups.len()
    }

    fn ease(&self) -> f32 {
        self.ease
    }

    fn is_ground(&self) -> bool {
        true
    }

    fn moves_pelvis(&self) -> bool {
        self.moves_pelvis
    }

    fn state(&self, frame: &mut BodyFrame) {
        let max_sink = MAX_SINK * self.leg_length;
        // A source that swims or falls has left its floor, and the target's soon gives way altogether.
        let sunk = 4.0 * (frame.source.distance(self.source_trunk, Obstacle::Ground, -max_sink) + max_sink);
        let lies = smoothstep(frame.source.pivot(0).y / self.leg_length, ON_FEET[1], ON_FEET[0])
            * smoothstep(sunk, -max_sink, 0.0);
        for &Group { source, target: segments, at_rest, resting, role, carriers, elbow } in &self.groups {
            let obstacle = Obstacle::Ground;
            if role == Role::Sole {
                let [clear, down] = RESTING.map(|height| height * self.leg_length * self.gap_ratio);
                let help = Help { body: carriers, share: 0.0, from_other: false };
                frame.add(Term::NoDeeper { segments, slack: -sunk * self.gap_ratio }, Priority::Ground, 1.0, help);
                let height = if lies > 0.0 { frame.target().distance(segments, obstacle, clear) } else { clear };
                let rests = lies * smoothstep(height, clear, down);
                if rests > 0.0 {
                    frame.add(Term::Touch { segments, obstacle, max: height }, Priority::Contact, 0.3 * rests, help);
                }
                continue;
            }
            let height = frame.source.distance(source, obstacle, resting.map_or(0.0, |[clear, _]| clear));
            let rests =
                resting.map_or(0.0, |[clear, down]| smoothstep(height, clear, down) * smoothstep(sunk, -max_sink, 0.0));
            let rests =
                if rests > 0.0 && source.contains(0) { rests * (1.0 - self.squats(&frame.source)) } else { rests };
            let (share, weight) = match role {
                Role::Body | Role::Sole => (1.0, 1.0),
                Role::Arm => (rests, 1.0),
                Role::Prop => (PROP_HELP, PROP_WEIGHT),
                Role::Appendage => (APPENDAGE_HELP, 1.0),
            };
            let help = Help { body: carriers, share, from_other: false };
            let allowed = (if self.is_measured { height } else { height + max_sink }).min(0.0) + sunk;
            let term = frame.clearance(segments, obstacle, (allowed * self.gap_ratio).min(at_rest));
            frame.add(term, Priority::Ground, weight, help);
            if let (Some(elbow), Term::Clearance { min, .. }) = (elbow, term) {
                let (depth, body) = (min - frame.target().distance(segments, obstacle, min), &frame.problem.body);
                let forearm = segments.iter().map(|hand| body.pivot(hand).distance(body.pivot(elbow))).sum::<f32>();
                frame.problem.frames[elbow].seed = (ELBOW_SEED * depth / forearm.max(1e-6)).min(1.5) * (1.0 - rests);
            }
            if rests > 0.0 {
                let wanted = trusted_gap(self.leg_length, self.is_measured, height.max(0.0)) * self.gap_ratio;
                let current = frame.target().distance(segments, obstacle, f32::MAX);
                let max = frame.towards(current.max(wanted), wanted, rests);
                frame.add(Term::Touch { segments, obstacle, max }, Priority::Contact, rests, help);
            }
        }
    }
}
