//! Measures a limb's sole against the floor, block by block.

use glam::Vec3;

use super::{Samples, Track};
use crate::analysis::Footing;
use crate::bake::Ahead;
use crate::frame::{Goal, View};
use crate::lanes::{Packed, Real, Turn, Vector, WIDE, pack, unpack, vectorised};
use crate::ops::plant::limb::{Limb, Reach};
use crate::part::Part;
use crate::rig::Chain;
use crate::signal::{Laps, ease};
use crate::solvers::Triangle;
use crate::surface::PosedSole;

/// How far a hand is lifted out of the floor when the source's is nowhere near it, in lengths of its
/// arm. Any further, and a long arm would fold up into another gesture.
const MOST_HAND_LIFT: f32 = 0.04;

/// What was measured in one block. [`Samples`] says what the rest is.
#[derive(Clone, Copy)]
struct Reading {
    toe_lift: Real<WIDE>,
    /// The sole's height above the floor.
    lowest: Real<WIDE>,
    least: Real<WIDE>,
    wished: Real<WIDE>,
    carried: Vector<WIDE>,
    slip: Vector<WIDE>,
    reach: Reach<WIDE>,
}

/// Its lists run over the clip's own frames.
pub struct Gauge<'a> {
    pub limb: &'a Limb,
    footing: &'a Footing,
    /// The corrections of its turn, as scaled axes.
    pub turns: Vec<Vec3>,
    /// How near the floor the source's limb is, 0 to 1.
    near: Vec<f32>,
    /// 1 where it is planted on its sole, -1 where it is held aloft, and otherwise 0.
    contact: Vec<f32>,
    /// The joint that levelling the hips moves it with.
    base: usize,
    ground_step: Vec3,
    readings: Vec<Reading>,
    /// The sole in this block and in the one before, where that was skinned; and the goal in the one before.
    soles: [PosedSole<WIDE>; 2],
    was_skinned: bool,
    last_goal: Vector<WIDE>,
}

impl<'a> Gauge<'a> {
    pub fn new(limb: &'a Limb, footing: &'a Footing, turns: Vec<Vec3>, ahead: &Ahead) -> Self {
        let (pair, analysis, rig) = (ahead.pair, ahead.analysis, &ahead.pair.target.rig);
        let near = |(clearance, &planted): (&f32, &bool)| {
            if planted { 1.0 } else { ease(clearance / pair.source.leg, 0.09, 0.02) }
        };
        let near: Vec<f32> = footing.clearance.iter().zip(&footing.planted).map(near).collect();
        let contact = |(&planted, &level): (&bool, &f32)| {
            f32::from(planted) * if limb.tread.is_none() && level > 0.0 { -1.0 } else { 1.0 }
        };
        let base = if limb.tread.is_some() { Some(&rig.chains[limb.chain]) } else { rig.part(Part::Spine) };
        Self {
            limb,
            footing,
            turns,
            near: analysis.laps().smooth(&near, analysis.frames_in(0.07)),
            contact: footing.planted.iter().zip(&footing.level).map(contact).collect(),
            base: base.map_or(rig.pelvis, Chain::start),
            ground_step: analysis.belt * pair.ratio / analysis.fps(),
            readings: Vec::with_capacity(analysis.motion.blocks.len()),
            soles: Default::default(),
            was_skinned: false,
            last_goal: Vector::ZERO,
        }
    }

    #[inline(always)]
    fn turned_goal(&self, block: usize, now: View<WIDE>) -> Goal<WIDE> {
        let (goal, turn): (_, Vector<WIDE>) = (now.goal(self.limb.chain), pack(&self.turns, block));
        if turn.is_zero() { goal } else { Goal { turn: Turn::from_scaled_axis(turn) * goal.turn, ..goal } }
    }

    /// Blocks come in order.
    pub fn measure(&mut self, block: usize, now: View<WIDE>, levelling: Turn<WIDE>) {
        let (limb, pair, is_leg) = (self.limb, now.pair, self.limb.tread.is_some());
        let reading = vectorised!(WIDE, {
            let (goal, reach) = (self.turned_goal(block, now), limb.reach(now));
            let (near, contact): (Real<WIDE>, Real<WIDE>) = (pack(&self.near, block), pack(&self.contact, block));
            let (height, [sole, before]) = (goal.at.y - pair.target_floor, &mut self.soles);
            let touches = if is_leg { Real::ONE } else { contact.max(limb.may_touch(pair, height)) };
            let (mut lowest, mut toe_lift) = (height - limb.size, Real::ZERO);
            let mut slip = goal.at - goal.at.delayed(std::mem::replace(&mut self.last_goal, goal.at));
            if touches.any_positive() {
                let placed;
                (placed, toe_lift) = limb.placed(now, &goal, near);
                lowest = touches.if_positive(sole.pose(&limb.sole, &placed) - pair.target_floor, lowest);
                if contact.any_positive() {
                    if !self.was_skinned {
                        before.pose(&limb.sole, &placed);
                    }
                    let then = contact.delayed(pack(&self.contact, block.saturating_sub(1)));
                    let rolled = sole.slip(&limb.sole, before, self.ground_step.into(), limb.patch);
                    slip = Vector::pick(contact.min(then), rolled, slip);
                }
                std::mem::swap(sole, before);
            }
            self.was_skinned = touches.any_positive();

            let clearance: Real<WIDE> = pack(&self.footing.clearance, block);
            let mut least = (clearance + 0.1 * pair.source.leg).min(0.0) * pair.ratio - lowest;
            let mut spare = clearance.clamp(0.0, 0.3 * pair.source.leg) * (0.3 * pair.ratio);
            if !is_leg {
                let most = (near + MOST_HAND_LIFT) * reach.longest;
                (least, spare) = (least.if_positive(most * (least / most).tanh(), least), Real::ZERO);
            }
            let [left, right] = pair.target.hips;
            let from_hips = now.at(self.base) - (now.at(left) + now.at(right)) * 0.5;
            let carried = levelling.rotate(from_hips) - from_hips;
            Reading { toe_lift, lowest, least, wished: least + spare, carried, slip, reach }
        });
        self.readings.push(reading);
    }

    fn unrolled<P: Packed>(&self, laps: Laps, part: impl Fn(&Reading) -> P) -> Vec<P::One> {
        let own = unpack(self.near.len(), self.readings.iter().map(part));
        if laps.is_looped() { laps.unroll(&own) } else { own }
    }

    pub fn samples(&self, ahead: &Ahead) -> Samples {
        let (laps, ratio) = (ahead.analysis.laps(), ahead.pair.ratio);
        let (levels, lowest) = (laps.unroll(&self.footing.level), self.unrolled(laps, |reading| reading.lowest));
        let mut slip = self.unrolled(laps, |reading| reading.slip);
        let mut reaches: Vec<Reach<WIDE>> = self.readings.iter().map(|reading| reading.reach).collect();
        if laps.is_looped() {
            // Each lap after the first opens with the step into the clip's last frame.
            let (last, own) = (self.near.len() - 1, |frame: usize| self.readings[frame / WIDE].slip.lane(frame % WIDE));
            slip.iter_mut().step_by(last).for_each(|slip| *slip = own(last));
            let span = self.unrolled(laps, |reading| reading.reach.span);
            let now = self.unrolled(laps, |reading| reading.reach.now);
            let comfortable = self.unrolled(laps, |reading| reading.reach.comfortable);
            let longest = self.unrolled(laps, |reading| reading.reach.longest);
            let reach = |block: usize| Reach {
                span: pack(&span, block),
                now: pack(&now, block),
                comfortable: pack(&comfortable, block),
                longest: pack(&longest, block),
            };
            reaches = (0..span.len().div_ceil(WIDE)).map(reach).collect();
        }
        Samples {
            planted: laps.unroll(&self.footing.planted),
            aloft: laps.unroll(&self.contact).into_iter().map(|contact| contact < 0.0).collect(),
            to_support: levels.iter().zip(lowest).map(|(level, lowest)| level * ratio - lowest).collect(),
            least: self.unrolled(laps, |reading| reading.least),
            wished: self.unrolled(laps, |reading| reading.wished),
            carried: self.unrolled(laps, |reading| reading.carried),
            slip,
            reaches,
        }
    }

    pub fn toe_lifts(&self) -> impl Iterator<Item = f32> + '_ {
        self.readings.iter().flat_map(|reading| reading.toe_lift.0)
    }

    /// How far the sole sinks once the limb is solved, with its end moved by `shift` and its base by `lift`.
    fn sinking(&mut self, block: usize, now: View<WIDE>, shift: &[Vec3], lift: &[Vec3]) -> Real<WIDE> {
        let Some(knee) = self.limb.knee else { return Real::ZERO };
        vectorised!(WIDE, {
            let (shift, lift): (Vector<WIDE>, Vector<WIDE>) = (pack(shift, block), pack(lift, block));
            let (goal, [base, middle, end]) = (self.turned_goal(block, now), knee.joints);
            let hinge = now.state.pose.turn[base].rotate(knee.axis);
            let moved = goal.at + shift - lift;
            let solved = Triangle::new([now.at(base), now.at(middle), now.at(end)], hinge).middle(moved, Real::ZERO);
            let (mut placed, _) = self.limb.placed(now, &goal, pack(&self.near, block));
            placed.turn_above = Turn::between(now.at(end) - now.at(middle), moved - solved);
            self.readings[block].lowest + now.pair.target_floor - self.soles[0].pose(&self.limb.sole, &placed)
        })
    }
}

/// Corrects each foot's height for the skin at its heel that follows the shin, now that the shin's turn is known.
pub fn allow_for_shins(feet: &mut [Track], rise: &[f32], ahead: &Ahead) {
    let (laps, mut moves) = (ahead.analysis.laps(), Vec::new());
    for foot in feet.iter_mut().filter(|foot| foot.gauge.limb.knee.is_some()) {
        let lifts: Vec<Vec3> = foot.samples.carried.iter().zip(rise).map(|(by, rise)| by + Vec3::Y * rise).collect();
        moves.push((laps.roll_up(&foot.shifts), laps.roll_up(&lifts), foot, Vec::new()));
    }
    if moves.is_empty() {
        return;
    }
    ahead.each_block(|block, now| {
        for (shifts, lifts, foot, errors) in &mut moves {
            errors.push(foot.gauge.sinking(block, now, shifts, lifts));
        }
    });
    for (_, _, foot, errors) in moves {
        let errors = laps.unroll(&unpack(ahead.frames(), errors));
        for ((shift, least), error) in foot.shifts.iter_mut().zip(&mut foot.samples.least).zip(errors) {
            (shift.y, *least) = (shift.y + error, *least + error);
        }
    }
}
