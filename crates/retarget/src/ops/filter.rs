//! The `filter` op.

use glam::Quat;
use rigcast_math::geometry::{rotation_angle, scaled_axis};
use rigcast_math::simd::{SimdFloat, SimdQuat, SimdVec3};
use rigcast_rig::JointId;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::frame::{Frame, FrameView};
use crate::op::{Binder, ClipContext, Controls, Op, OpSettings, Stage};

/// Takes jitter out of rotations with the One Euro filter, which smooths slow motion much and fast
/// motion little. A baked clip is filtered both ways, so nothing lags.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct FilterSettings {
    /// The joints to filter; all in the op's chains, unless given.
    joints: Option<Vec<String>>,
    /// The cut-off at rest, in hertz. Lower is smoother.
    #[schemars(range(min = 0.01))]
    cutoff: f32,
    /// Hertz added to the cut-off for each radian a second.
    #[schemars(range(min = 0))]
    responsiveness: f32,
    /// The cut-off for that speed itself, in hertz.
    #[schemars(range(min = 0.01))]
    speed_cutoff: f32,
}

impl Default for FilterSettings {
    fn default() -> Self {
        Self { joints: None, cutoff: 2.0, responsiveness: 0.5, speed_cutoff: 15.0 }
    }
}

pub struct FilterOp {
    settings: FilterSettings,
    joints: Vec<JointId>,
}

/// One joint's filtered rotation, and its smoothed speed in radians per second.
#[derive(Clone, Copy, Default)]
pub struct LiveState {
    rotation: Quat,
    speed: f32,
}

impl OpSettings for FilterSettings {
    const NAME: &'static str = "filter";
    const STAGE: Stage = Stage::Pose;
    const EXAMPLE: &'static str = r#"[[op]]
type = "pelvis"

[[op]]
type = "fk"

# Steadies a shaky head.
[[op]]
type = "filter"
chains = ["Neck", "Head"]
cutoff = 1.5
"#;
    type Op = FilterOp;

    fn bind(self, binder: &mut Binder) -> Option<FilterOp> {
        let joints = match &self.joints {
            Some(names) => names
                .iter()
                .enumerate()
                .filter_map(|(index, name)| binder.joint(name, binder.path.at("joints").at(index)))
                .collect(),
            None => binder.chains().into_iter().flat_map(|(_, chain)| chain.joints.clone()).collect(),
        };
        Some(FilterOp { settings: self, joints })
    }
}

impl FilterOp {
    /// The correction, as a scaled axis, that makes `turn` the filtered one.
    fn correction(&self, rotation: Quat, delta_time: Option<f32>, live_state: &mut LiveState) -> glam::Vec3 {
        // The blend factor of a first-order low-pass filter with that cut-off.
        let fraction = |hertz: f32, delta_time: f32| 1.0 - libm::expf(-std::f32::consts::TAU * hertz * delta_time);
        match delta_time {
            None => *live_state = LiveState { rotation, speed: 0.0 },
            Some(delta_time) => {
                let speed = rotation_angle(live_state.rotation.inverse() * rotation) / delta_time.max(1e-6);
                live_state.speed += (speed - live_state.speed) * fraction(self.settings.speed_cutoff, delta_time);
                live_state.rotation = live_state.rotation.lerp(
                    rotation,
                    fraction(self.settings.cutoff + self.settings.responsiveness * live_state.speed, delta_time),
                );
            }
        }
        scaled_axis(rotation.inverse() * live_state.rotation)
    }
}

impl Op for FilterOp {
    type LiveState = Vec<LiveState>;

    fn control_channels(&self) -> usize {
        // A correction for each joint, as an axis scaled by its angle.
        3 * self.joints.len()
    }

    fn new_live_state(&self) -> Self::LiveState {
        vec![LiveState::default(); self.joints.len()]
    }

    fn prepare_live(
        &self,
        view: FrameView<1>,
        delta_time: Option<f32>,
        live_state: &mut Self::LiveState,
        controls: &mut [f32],
    ) {
        for ((&joint, live_state), controls) in self.joints.iter().zip(live_state).zip(controls.chunks_mut(3)) {
            self.correction(view.state.pose.local_rotation[joint].lane(view.lane), delta_time, live_state)
                .write_to_slice(controls);
        }
    }

    fn prepare_clip(&self, context: &ClipContext) -> Controls {
        let (mut controls, delta_time) =
            (context.empty_controls(self.control_channels()), 1.0 / context.analysis.fps());
        let frames = context.map_frames(|_, view| {
            self.joints.iter().map(|&joint| view.state.pose.local_rotation[joint].lane(view.lane)).collect::<Vec<_>>()
        });
        let pass = |rotations: &mut dyn Iterator<Item = &Quat>| {
            let mut live_state = LiveState::default();
            rotations
                .enumerate()
                .map(|(frame, &rotation)| self.correction(rotation, (frame > 0).then_some(delta_time), &mut live_state))
                .collect::<Vec<_>>()
        };
        let both_ways = |rotations: &[Quat]| {
            pass(&mut rotations.iter())
                .into_iter()
                .zip(pass(&mut rotations.iter().rev()).into_iter().rev())
                .map(|(a, b)| (a + b) * 0.5)
                .collect()
        };
        for index in 0..self.joints.len() {
            let rotations: Vec<Quat> = frames.iter().map(|frame| frame[index]).collect();
            controls.set(3 * index, context.analysis.padding().filter(&rotations, both_ways));
        }
        controls
    }

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, controls: &[SimdFloat<N>]) {
        let (tree, pose) = (&frame.pair.target.rig.tree, &mut frame.state.pose);
        for (&joint, correction) in self.joints.iter().zip(controls.chunks(3)) {
            pose.local_rotation[joint] =
                pose.local_rotation[joint] * SimdQuat::from_scaled_axis(SimdVec3::from_slice(correction));
        }
        pose.update_subtree(tree, tree.world());
    }
}
