//! The `scale_source` op.

use glam::Vec3;
use rigcast_math::simd::{SimdFloat, SimdVec3};
use rigcast_rig::JointId;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::frame::Frame;
use crate::op::{Binder, Op, OpSettings, Stage};

/// Resizes the source, for the ops that read its positions unscaled: every `blend_to_source`, `floor`,
/// `stretch`, `pin` and markers on its joints.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ScaleSourceSettings {
    /// The source's new size.
    #[schemars(range(min = 0.01, max = 100))]
    factor: f32,
    /// The source's joint to scale about; the origin, unless given.
    pivot: Option<String>,
    /// Scales about the floor under the pivot.
    on_floor: bool,
}

impl Default for ScaleSourceSettings {
    fn default() -> Self {
        Self { factor: 1.0, pivot: None, on_floor: true }
    }
}

pub struct ScaleSourceOp {
    factor: f32,
    pivot: Option<JointId>,
    on_floor: bool,
}

impl OpSettings for ScaleSourceSettings {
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
    type Op = ScaleSourceOp;

    fn bind(self, binder: &mut Binder) -> Option<ScaleSourceOp> {
        let pivot = self.pivot.and_then(|name| binder.source_joint(&name, binder.path.at("pivot")));
        Some(ScaleSourceOp { factor: self.factor, pivot, on_floor: self.on_floor })
    }
}

impl Op for ScaleSourceOp {
    type LiveState = ();

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, _: &[SimdFloat<N>]) {
        let pivot = self.pivot.map_or(SimdVec3::ZERO, |joint| frame.scaled_source_position(joint));
        let pivot = if self.on_floor { pivot.horizontal() + Vec3::Y * frame.pair.target_floor } else { pivot };
        frame.state.source_scale = frame.state.source_scale * self.factor;
        frame.state.source_shift = pivot.lerp(frame.state.source_shift, self.factor);
    }
}
