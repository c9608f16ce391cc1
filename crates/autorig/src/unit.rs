//! Metres in a file's unit: what it declares where that is believable, and a guess otherwise.

use std::ops::Range;

/// Units that files are really saved in. The last is that of CMU's motion capture.
const COMMON: [f32; 9] = [1.0, 0.01, 0.0254, 0.001, 0.1, 100.0, 10.0, 0.3048, 0.0564];

/// The plausible size of a kind of body, in metres.
pub(crate) struct BodySize {
    /// What the measure is called after a figure: "tall".
    word: &'static str,
    believable: Range<f32>,
    usual: Range<f32>,
    typical: f32,
}

pub(crate) const HUMANOID: BodySize =
    BodySize { word: "tall", believable: 0.2..10.0, usual: 1.35..2.15, typical: 1.75 };
pub(crate) const CREATURE: BodySize = BodySize { word: "long", believable: 0.03..40.0, usual: 0.3..4.0, typical: 1.5 };

impl BodySize {
    /// `size` is in the file's units. A guess is reported in `notes`.
    pub fn unit(&self, size: f32, declared: Option<f32>, notes: &mut Vec<String>) -> f32 {
        if let Some(unit) = declared.filter(|unit| self.believable.contains(&(size * unit))) {
            return unit;
        }
        let fitted = || format!("{:.1e}", self.typical / size).parse().ok().filter(|unit: &f32| unit.is_normal());
        let unit = COMMON.into_iter().find(|unit| self.usual.contains(&(size * unit))).or_else(fitted).unwrap_or(1.0);
        let word = self.word;
        let cause = match declared {
            Some(declared) => format!("the file's own unit makes the character {:.3} m {word}", size * declared),
            None => "the file does not say what its unit is".to_owned(),
        };
        notes.push(format!(
            "{cause}; assumed that one unit is {unit} m, which makes the character about {:.1} m {word}",
            size * unit
        ));
        unit
    }
}
