//! A number that is keyed with a spline, as USD 25.02 and later allow.

use openusd::sdf::Value;
use openusd::usd::Prim;

use super::values::{numbers, words};

/// Halvings that find the place on a segment to well under a thousandth of a frame.
const HALVINGS: usize = 30;

struct Knot {
    time: f64,
    value: f64,
    /// Width and slope, before and after.
    tangents: [[f64; 2]; 2],
    /// `held`, `linear` or `curve`, up to the next knot.
    mode: String,
}

/// It has a knot at least, and holds its end values.
pub struct Spline(Vec<Knot>);

impl Spline {
    pub fn of(prim: &Prim, attribute: &str) -> Option<Self> {
        let Value::Dictionary(mut spline) = prim.attribute(attribute).get_metadata::<Value>("spline").ok()?? else {
            return None;
        };
        let Value::ValueVec(knots) = spline.remove("knots")? else { return None };
        let knot = |knot: Value| {
            let Value::Dictionary(mut knot) = knot else { return None };
            let mode = words(knot.remove("nextInterpolationMode")).pop()?;
            let number = |key: &str| numbers(knot.get(key)).pop().filter(|number| number.is_finite());
            // A file gives the width and then the slope, and `openusd` names the two the other way round.
            let tangent =
                |side: &str| Some([number(&format!("{side}TangentSlope"))?, number(&format!("{side}TangentWidth"))?]);
            Some(Knot {
                time: number("time")?,
                value: number("value")?,
                tangents: [tangent("pre")?, tangent("post")?],
                mode,
            })
        };
        let mut knots: Vec<Knot> = knots.into_iter().filter_map(knot).collect();
        knots.sort_by(|a, b| a.time.total_cmp(&b.time));
        (!knots.is_empty()).then_some(Self(knots))
    }

    pub fn times(&self) -> impl Iterator<Item = f64> {
        self.0.iter().map(|knot| knot.time)
    }

    pub fn at(&self, time: f64) -> f64 {
        let next = self.0.partition_point(|knot| knot.time <= time);
        let (from, to) = (&self.0[next.saturating_sub(1)], &self.0[next.min(self.0.len() - 1)]);
        match from.mode.as_str() {
            _ if from.time == to.time => from.value,
            "linear" => from.value + (to.value - from.value) * (time - from.time) / (to.time - from.time),
            "curve" => {
                let ([leaving, out_slope], [arriving, in_slope]) = (from.tangents[1], to.tangents[0]);
                let times = [from.time, from.time + leaving, to.time - arriving, to.time];
                let (low, high) = (0..HALVINGS).fold((0.0, 1.0), |(low, high), _| {
                    let middle = 0.5 * (low + high);
                    if bezier(times, middle) < time { (middle, high) } else { (low, middle) }
                });
                let values = [from.value, from.value + leaving * out_slope, to.value - arriving * in_slope, to.value];
                bezier(values, 0.5 * (low + high))
            }
            _ => from.value,
        }
    }
}

fn bezier([a, b, c, d]: [f64; 4], share: f64) -> f64 {
    let rest = 1.0 - share;
    a * rest * rest * rest + 3.0 * share * rest * (b * rest + c * share) + d * share * share * share
}
