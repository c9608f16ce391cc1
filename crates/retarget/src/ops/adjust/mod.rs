//! The op that carries out a clip's adjustments, or a character's style. No stack names it: a plan gains it where
//! there is something to do.

mod hands;
mod keys;
mod posing;
mod subject;

use rigcast_math::geometry::{from_degrees, scaled_axis};
use rigcast_math::signal::fill_gaps;
use rigcast_math::simd::{SimdFloat, SimdQuat, SimdVec3};
use rigcast_rig::{AdjustSpec, ChainId, DocumentPath, FrameId, JointId, Problem, has_error};

use crate::analysis::Analysis;
use crate::frame::{Frame, FrameView, PosedPartner};
use crate::limb_ik::ChainSolver;
use crate::markers::{Marker, MarkerReach};
use crate::op::{ClipContext, Controls, Op};
use crate::pair::RigPair;
pub use hands::HandMove;
pub use keys::AdjustKeys;
use posing::Posing;
use subject::Subject;

/// An adjustment's control channels: its offset and its turn (a scaled axis) in its own axes, and the place and weight
/// of its look. After the last adjustment's comes how firmly each limb is held.
const OFFSET: usize = 0;
const TURN: usize = 3;
const MARKER: usize = 6;
const LOOK_WEIGHT: usize = 9;
const CHANNELS: usize = 10;

/// The most limbs that are held: a spider's, with room to spare.
const MAX_LIMBS: usize = 16;
/// Seconds over which a hold comes and goes, around a contact.
const HOLD_SECONDS: f32 = 0.2;
/// Metres by which an adjustment may be missed with nothing said.
const TOLERANCE: f32 = 0.003;

pub struct Adjustment {
    subject: Subject,
    keys: AdjustKeys,
    look_at: Option<Marker>,
    place: DocumentPath,
}

impl Adjustment {
    pub fn bind(
        pair: &RigPair,
        analysis: Option<&Analysis>,
        spec: &AdjustSpec,
        place: DocumentPath,
        problems: &mut Vec<Problem>,
    ) -> Option<Self> {
        let mistakes = spec.check(&place);
        if has_error(&mistakes) {
            problems.extend(mistakes);
            return None;
        }
        let is_mirrored = analysis.is_some_and(|analysis| analysis.is_mirrored);
        let subject = Subject::new(&pair.target, spec, is_mirrored, &place, problems)?;
        let look_at = match spec.look_at.as_ref().zip(analysis) {
            Some((name, analysis)) => Some(Marker::find(pair, analysis, name, &place.at("look_at"), problems)?),
            None => None,
        };
        Some(Self { subject, keys: AdjustKeys::new(spec, analysis, &place, problems), look_at, place })
    }

    pub fn joint(&self) -> JointId {
        self.subject.joint
    }

    fn write_controls<const N: usize>(
        &self,
        frame: FrameId,
        view: FrameView<N>,
        partners: &[PosedPartner],
        controls: &mut [f32],
    ) {
        let value = self.keys.at(frame.index() as f32);
        let weight = value.weight * value.activation;
        let [offset, turn] = self.subject.for_side([value.offset, scaled_axis(from_degrees(value.degrees.into()))]);
        (offset * weight).write_to_slice(&mut controls[OFFSET..]);
        (turn * weight).write_to_slice(&mut controls[TURN..]);
        if let Some(marker) = &self.look_at {
            marker.posed(view, (partners, frame), |joint| view.joint(joint)).1.write_to_slice(&mut controls[MARKER..]);
            controls[LOOK_WEIGHT] = weight;
        }
    }
}

struct Limb {
    chain: ChainId,
    solver: ChainSolver,
    is_leg: bool,
}

pub struct AdjustOp {
    /// From the pelvis outwards, so that each is on top of those that carry it.
    adjustments: Vec<Adjustment>,
    limbs: Vec<Limb>,
    /// `None` where contacts are still to come, and so hold nothing yet.
    reaches: Option<Vec<MarkerReach>>,
}

/// Metres by which a joint misses its place, and by which a held limb's end has moved.
type Shortfall<const N: usize> = [SimdFloat<N>; 2];

impl AdjustOp {
    pub fn new(pair: &RigPair, mut adjustments: Vec<Adjustment>, reaches: Option<&[MarkerReach]>) -> Option<Self> {
        let (target, rig) = (&pair.target, &pair.target.rig);
        adjustments.sort_by_key(|adjustment| rig.tree.ancestors_and_self(adjustment.joint()).count());
        let limbs =
            rig.chains.iter_enumerated().filter(|(_, chain)| chain.goal).take(MAX_LIMBS).map(|(index, chain)| Limb {
                chain: index,
                solver: ChainSolver::new(target, chain),
                is_leg: target.legs.contains(&index),
            });
        (!adjustments.is_empty()).then(|| Self { adjustments, limbs: limbs.collect(), reaches: reaches.map(Vec::from) })
    }

    /// By frame, how firmly a contact or a marker holds a limb's end.
    fn holds(&self, limb: &Limb, context: &ClipContext) -> Vec<f32> {
        let Some(reaches) = &self.reaches else { return Vec::new() };
        let (analysis, track) = (context.analysis, context.contact_track(limb.chain));
        let held = |frame: FrameId| {
            let is_on_marker = reaches.iter().any(|reach| reach.chain == limb.chain && reach.frames.contains(&frame));
            (is_on_marker || track.is_some_and(|track| track.planted[frame.index()])).then_some(1.0)
        };
        let known: Vec<Option<f32>> = context.frame_ids().map(held).collect();
        analysis.padding().filter(&known, |known| fill_gaps(known, HOLD_SECONDS * analysis.fps(), 0.0))
    }

    fn set_holds(&self, context: &ClipContext, controls: &mut Controls) {
        for (channel, limb) in (CHANNELS * self.adjustments.len()..).zip(&self.limbs) {
            controls.set(channel, self.holds(limb, context).into_iter().map(|hold| [hold.clamp(0.0, 1.0)]));
        }
    }

    fn adjust<const N: usize>(
        &self,
        subject: &Subject,
        posing: &mut Posing<N>,
        controls: &[SimdFloat<N>],
        holds: &[SimdFloat<N>],
    ) -> Shortfall<N> {
        let [offset, turn] =
            [OFFSET, TURN].map(|first| subject.in_world(posing.pose, SimdVec3::from_slice(&controls[first..])));
        if offset.is_zero() && turn.is_zero() && !controls[LOOK_WEIGHT].any_positive() {
            return [SimdFloat::ZERO; 2];
        }
        let (rig, tree) = (&posing.target.rig, &posing.target.rig.tree);
        let mut ends = [(SimdQuat::IDENTITY, SimdVec3::ZERO); MAX_LIMBS];
        for (end, limb) in ends.iter_mut().zip(&self.limbs) {
            *end = (posing.pose.rotation[limb.solver.end], posing.pose.position[limb.solver.end]);
        }
        let own = self.limbs.iter().position(|limb| rig.chains[limb.chain].joints.contains(&subject.moved));
        let is_end = |place: &usize| self.limbs[*place].solver.end == subject.moved;

        let is_middle = |place: &usize| self.limbs[*place].solver.base != subject.moved && !offset.is_zero();

        posing.turn(&subject.turned, turn);
        if controls[LOOK_WEIGHT].any_positive() {
            posing.look(subject, SimdVec3::from_slice(&controls[MARKER..]), controls[LOOK_WEIGHT]);
        }
        let (rotation, goal) = (posing.pose.rotation[subject.moved], posing.pose.position[subject.moved] + offset);
        if let Some(limb) = own.filter(is_end).map(|place| &self.limbs[place].solver) {
            posing.lean(limb, &subject.helpers, goal);
            posing.reach(limb, (rotation, goal), SimdFloat::ZERO);
        } else if let Some(place) = own.filter(is_middle) {
            posing.carry_middle(&self.limbs[place].solver, subject, goal, holds[place]);
        } else if rig.in_chain(subject.moved) && subject.moved != rig.pelvis && !offset.is_zero() {
            posing.carry(subject, goal);
        } else {
            posing.pose.translate(tree, subject.moved, offset);
        }

        let mut slip = SimdFloat::ZERO;
        for (place, (limb, (rotation, position))) in self.limbs.iter().zip(ends).enumerate() {
            let (end, is_own) = (limb.solver.end, own == Some(place));
            let hold = if limb.is_leg && !is_own { SimdFloat::ONE } else { holds[place] };
            let has_moved = ((posing.pose.position[end] - position).length() * hold - 1e-6).any_positive();
            if has_moved && !(is_own && (is_end(&place) || is_middle(&place))) {
                let wanted =
                    (posing.pose.rotation[end].slerp(rotation, hold), posing.pose.position[end].lerp(position, hold));
                posing.reach(&limb.solver, wanted, SimdFloat::ZERO);
                slip = slip.max((posing.pose.position[end] - wanted.1).length() * holds[place]);
            }
        }
        [if offset.is_zero() { SimdFloat::ZERO } else { (posing.pose.position[subject.moved] - goal).length() }, slip]
    }

    /// Makes each adjustment, and tells `visit` its place among them and how it fell short.
    fn adjust_all<const N: usize>(
        &self,
        posing: &mut Posing<N>,
        controls: &[SimdFloat<N>],
        mut visit: impl FnMut(usize, Shortfall<N>),
    ) {
        let holds = &controls[CHANNELS * self.adjustments.len()..];
        for (place, (adjustment, controls)) in self.adjustments.iter().zip(controls.chunks(CHANNELS)).enumerate() {
            visit(place, self.adjust(&adjustment.subject, posing, controls, holds));
        }
    }

    /// A warning for each adjustment that the body cannot follow.
    fn shortfalls(&self, context: &ClipContext, controls: &Controls) -> Vec<Problem> {
        let (mut lanes, mut worst) = (Vec::new(), vec![[(TOLERANCE, None); 2]; self.adjustments.len()]);
        context.for_each_state(
            |_| true,
            |block, _, state| {
                let mut posing = Posing { target: &context.pair.target, pose: &mut state.pose };
                controls.read_block(block, &mut lanes);
                self.adjust_all(&mut posing, &lanes, |place, shortfall| {
                    for (worst, distances) in worst[place].iter_mut().zip(shortfall) {
                        let frames =
                            context.frames_of_block(block).map(|(lane, frame)| (distances.0[lane], Some(frame)));
                        *worst = frames.fold(*worst, |worst, own| if own.0 > worst.0 { own } else { worst });
                    }
                });
            },
        );
        const CAUSES: [[&str; 2]; 2] = [
            ["this is missed", "the joint cannot get there without moving its hand or foot"],
            ["a planted hand or foot is pulled along", "its limb is too short for this"],
        ];
        let warnings = self.adjustments.iter().zip(worst).flat_map(|(adjustment, worst)| {
            worst.into_iter().zip(CAUSES).filter_map(|((metres, frame), [what, why])| {
                let (centimetres, frame) = (100.0 * metres, context.analysis.source_frame(frame?.index()));
                Some(adjustment.place.warning(format!("{what} by {centimetres:.1} cm at frame {frame}: {why}")))
            })
        });
        warnings.collect()
    }
}

impl Op for AdjustOp {
    type LiveState = ();

    fn control_channels(&self) -> usize {
        CHANNELS * self.adjustments.len() + self.limbs.len()
    }

    fn prepare_live(&self, view: FrameView<1>, _: Option<f32>, _: &mut (), controls: &mut [f32]) {
        for (adjustment, controls) in self.adjustments.iter().zip(controls.chunks_mut(CHANNELS)) {
            adjustment.write_controls(FrameId::new(0), view, &[], controls);
        }
    }

    fn prepare_clip(&self, context: &ClipContext) -> Controls {
        let mut controls = context.empty_controls(self.control_channels());
        context.for_each_frame(|frame, view| {
            for (adjustment, controls) in self.adjustments.iter().zip(controls.frame_mut(frame).chunks_mut(CHANNELS)) {
                adjustment.write_controls(frame, view, &context.partners, controls);
            }
        });
        self.set_holds(context, &mut controls);
        if self.reaches.is_some() {
            controls.problems = self.shortfalls(context, &controls);
        }
        controls
    }

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, controls: &[SimdFloat<N>]) {
        self.adjust_all(&mut Posing { target: &frame.pair.target, pose: &mut frame.state.pose }, controls, |_, _| {});
    }
}
