//! The `stretch` op.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Op, Settings, Stage};
use crate::frame::Frame;
use crate::lanes::{Real, Vector};
use crate::stack::Binder;

/// Changes the length of chains: to the source's, by a factor, or as far as a goal needs.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Stretch {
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

impl Default for Stretch {
    fn default() -> Self {
        Self { match_source: 0.0, scale: 1.0, to_goal: 1.0 }
    }
}

pub struct Bound {
    settings: Stretch,
    chains: Vec<usize>,
}

impl Settings for Stretch {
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
    type Op = Bound;

    fn bind(self, binder: &mut Binder) -> Option<Bound> {
        Some(Bound { settings: self, chains: binder.chains().into_iter().map(|(index, _)| index).collect() })
    }
}

fn length<const N: usize>(joints: &[usize], at: &[Vector<N>]) -> Real<N> {
    joints.windows(2).fold(Real::ZERO, |sum, bone| sum + (at[bone[1]] - at[bone[0]]).length())
}

impl Op for Bound {
    type Memory = ();

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, _: &[Real<N>]) {
        let (settings, rig, state) = (&self.settings, &frame.pair.target.rig, &mut *frame.state);
        for &index in &self.chains {
            let (chain, pose) = (&rig.chains[index], &mut state.pose);
            let own = length(&chain.joints, &pose.at).max(1e-9);
            let model = frame
                .pair
                .source_chain(index)
                .map_or(own, |from| length(&from.joints, &frame.source.at) * state.source_scale);
            let mut wanted = own.lerp(model, settings.match_source) * settings.scale;
            if let Some(goal) = &state.goals[index] {
                wanted = (goal.at - pose.at[chain.start()]).length().clamp(wanted, wanted * settings.to_goal);
            }
            for joint in rig.tree.lineage(chain.end()).take_while(|&joint| joint != chain.start()) {
                pose.shift[joint] =
                    pose.shift[joint] + (pose.shift[joint] + rig.tree.offset[joint]) * (wanted / own - 1.0);
            }
            pose.refresh(&rig.tree, chain.start());
        }
    }
}
