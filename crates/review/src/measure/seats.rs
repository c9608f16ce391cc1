//! A body against the seat that it was put on.

use super::{Contact, Measure, Pairing};
use crate::Check;

/// Centimetres from under the hips within which a body bears on its seat.
const BEARING_RADIUS_CM: f32 = 14.0;
pub(crate) const SEAT: &str = "the body on its seat";

pub(super) fn measure(pair: &Pairing, measures: &mut Vec<Measure>, contacts: &mut Vec<Contact>) {
    let (Pairing { target, case, .. }, step) = (pair, pair.target.sampling.step());
    let found = case.trial.analysis.seats();
    let sits: Vec<bool> = target.samples().map(|n| found.iter().any(|span| span.contains(&(n * step)))).collect();
    contacts.extend(Contact::over(pair, "", "trunk", "seat", &sits));
    let gap = |n: usize| {
        let (_, height) = case.solved.seats.iter().find(|(span, _)| span.contains(&(n * step)))?;
        let (hips, points) = (target.hips(n), target.body.skin.body.points(&target.world(n)));
        let under =
            points.iter().filter(|point| (*point - hips).with_y(0.0).length() * target.to_cm() < BEARING_RADIUS_CM);
        // Shins that are tucked under the seat do not bear on it.
        let lowest = under.map(|point| point.y).filter(|y| *y > hips.y - 0.5 * target.leg).reduce(f32::min)?;
        Some((lowest - height).abs() * target.to_cm())
    };
    if !case.solved.seats.is_empty() {
        let gaps = target.samples().map(gap).collect();
        measures.push(Measure::sustained(Check::Contact, SEAT, gaps, target.sampling.samples_in(0.2)).of_chain(""));
    }
}
