//! The `scale_source` op.

use glam::Vec3;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Op, Settings, Stage};
use crate::frame::Frame;
use crate::lanes::{Real, Vector};
use crate::stack::Binder;

/// Resizes the source, for the ops that read its positions unscaled: every `blend_to_source`, `floor`,
/// `stretch`, `pin` and markers on its joints.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ScaleSource {
    /// The source's new size.
    #[schemars(range(min = 0.01, max = 100))]
    factor: f32,
    /// The source's joint to scale about; the origin, unless given.
    pivot: Option<String>,
    /// Scales about the floor under the pivot.
    on_floor: bool,
}

impl Default for ScaleSource {
    fn default() -> Self {
        Self { factor: 1.0, pivot: None, on_floor: true }
    }
}

pub struct Bound {
    factor: f32,
    pivot: Option<usize>,
    on_floor: bool,
}

impl Settings for ScaleSource {
    const NAME: &'static str = "scale_source";
    const STAGE: Stage = Stage::Source;
    const EXAMPLE: &'static str = r#"# The hands go where those of an actor of three quarters the size would.
[[op]]
type = "scale_source"
factor = 0.75

[[op]]
type = "pelvis"

[[op]]
type = "fk"

[[op]]
type = "goals"
chains = ["LeftArm", "RightArm"]
blend_to_source = 1.0
"#;
    type Op = Bound;

    fn bind(self, binder: &mut Binder) -> Option<Bound> {
        let pivot = self.pivot.and_then(|name| binder.source_joint(&name, binder.place.at("pivot")));
        Some(Bound { factor: self.factor, pivot, on_floor: self.on_floor })
    }
}

impl Op for Bound {
    type Memory = ();

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, _: &[Real<N>]) {
        let pivot = self.pivot.map_or(Vector::ZERO, |joint| frame.source_at(joint));
        let pivot = if self.on_floor { pivot.level() + Vec3::Y * frame.pair.target_floor } else { pivot };
        frame.state.source_scale = frame.state.source_scale * self.factor;
        frame.state.source_shift = pivot.lerp(frame.state.source_shift, self.factor);
    }
}
