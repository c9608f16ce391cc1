//! The `curves` op.

use rigcast_anim::{Curve, CurveTarget};
use rigcast_math::simd::SimdFloat;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::frame::Frame;
use crate::op::{Binder, Op, OpSettings, Stage};

/// Carries morph weights, expressions and custom curves over, under the same or other names.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CurvesSettings {
    /// Passes on the curves that `map` does not mention.
    copy_all: bool,
    /// Renamings. Curves that arrive at one name are added up.
    map: Vec<Remap>,
}

impl Default for CurvesSettings {
    fn default() -> Self {
        Self { copy_all: true, map: Vec::new() }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Remap {
    /// The source's curve.
    from: String,
    /// The target's curve.
    to: String,
    /// What the target's curve drives; the same as the source's, unless given.
    kind: Option<CurveKind>,
    /// Multiplies the value; 1 unless given.
    gain: Option<f32>,
    /// Is added to it.
    #[serde(default)]
    offset: f32,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum CurveKind {
    Morph,
    Expression,
    Custom,
}

impl OpSettings for CurvesSettings {
    const NAME: &'static str = "curves";
    const STAGE: Stage = Stage::Curves;
    const EXAMPLE: &'static str = r#"[[op]]
type = "pelvis"

[[op]]
type = "fk"

# The source's jaw opens the target's mouth half as far; all other curves keep their names.
[[op]]
type = "curves"
map = [{ from = "jawOpen", to = "mouth_open", gain = 0.5 }]
"#;
    type Op = Self;

    fn bind(self, _: &mut Binder) -> Option<Self> {
        Some(self)
    }
}

impl Op for CurvesSettings {
    type LiveState = ();
    const NEEDS_CURRENT_FK: bool = false;

    fn apply<const N: usize>(&self, _: &mut Frame<N>, _: &[SimdFloat<N>]) {}

    fn curves(&self, source: &Curve) -> Vec<Curve> {
        let remapped = |remap: &Remap| {
            let mut track = source.track.clone();
            track.values.iter_mut().for_each(|value| *value = *value * remap.gain.unwrap_or(1.0) + remap.offset);
            let target = remap.kind.map_or(source.target, |kind| match kind {
                CurveKind::Morph => CurveTarget::Morph,
                CurveKind::Expression => CurveTarget::Expression,
                CurveKind::Custom => CurveTarget::Custom,
            });
            Curve { name: remap.to.clone(), target, track }
        };
        let curves: Vec<Curve> = self.map.iter().filter(|remap| remap.from == source.name).map(remapped).collect();
        if curves.is_empty() && self.copy_all { vec![source.clone()] } else { curves }
    }
}
