//! The `stretch` op.

use rigcast_math::simd::{SimdFloat, SimdVec3};
use rigcast_rig::{ChainId, JointId, JointSlice};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::frame::Frame;
use crate::op::{Binder, Op, OpSettings, Stage};

/// Changes the length of chains: to the source's, by a factor, or as far as a goal needs.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct StretchSettings {
    /// At 1 the chain is as long as the source's.
    #[schemars(range(min = 0, max = 1))]
    match_source: f32,
    /// Multiplies its length after that.
    #[schemars(range(min = 0.01, max = 100))]
    scale: f32,
    /// The most that it then grows to reach a goal, as a factor. Put the op between the goal's ops and `solve`.
    #[schemars(range(min = 1, max = 100))]
    to_goal: f32,
}

impl Default for StretchSettings {
    fn default() -> Self {
        Self { match_source: 0.0, scale: 1.0, to_goal: 1.0 }
    }
}

pub struct StretchOp {
    settings: StretchSettings,
    chains: Vec<ChainId>,
}

impl OpSettings for StretchSettings {
    const NAME: &'static str = "stretch";
    const STAGE: Stage = Stage::Pose;
    const EXAMPLE: &'static str = r#"[[op]]
type = "pelvis"

[[op]]
type = "fk"

[[op]]
type = "goals"
chains = ["LeftArm", "RightArm"]
blend_to_source = 1.0

# Cartoon arms grow by up to a third to get there.
[[op]]
type = "stretch"
chains = ["LeftArm", "RightArm"]
to_goal = 1.33

[[op]]
type = "solve"
"#;
    type Op = StretchOp;

    fn bind(self, binder: &mut Binder) -> Option<StretchOp> {
        Some(StretchOp { settings: self, chains: binder.chains().into_iter().map(|(index, _)| index).collect() })
    }
}

fn length<const N: usize>(joints: &[JointId], position: &JointSlice<SimdVec3<N>>) -> SimdFloat<N> {
    joints.windows(2).fold(SimdFloat::ZERO, |sum, bone| sum + (position[bone[1]] - position[bone[0]]).length())
}

impl Op for StretchOp {
    type LiveState = ();

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, _: &[SimdFloat<N>]) {
        let (settings, rig, state) = (&self.settings, &frame.pair.target.rig, &mut *frame.state);
        for &index in &self.chains {
            let (chain, pose) = (&rig.chains[index], &mut state.pose);
            let current_length = length(&chain.joints, &pose.position).max(1e-9);
            let source_length = frame
                .pair
                .source_chain(index)
                .map_or(current_length, |from| length(&from.joints, &frame.source.position) * state.source_scale);
            let mut wanted = current_length.lerp(source_length, settings.match_source) * settings.scale;
            if let Some(goal) = &state.goals[index] {
                wanted =
                    (goal.position - pose.position[chain.start()]).length().clamp(wanted, wanted * settings.to_goal);
            }
            // Every bone of the chain grows by the same factor.
            for joint in rig.tree.ancestors_and_self(chain.end()).take_while(|&joint| joint != chain.start()) {
                pose.translation_offset[joint] = pose.translation_offset[joint]
                    + (pose.translation_offset[joint] + rig.tree.rest_offset[joint]) * (wanted / current_length - 1.0);
            }
            pose.update_subtree(&rig.tree, chain.start());
        }
    }
}
