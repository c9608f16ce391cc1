//! The `filter` op.

use glam::{Quat, Vec3};
use rigcast_math::geometry::{rotation_angle, scaled_axis};
use rigcast_math::simd::{SimdFloat, SimdQuat, SimdVec3};
use rigcast_rig::JointId;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::frame::{Frame, FrameView};
use crate::op::{Binder, ClipContext, Controls, Op, OpSettings, Stage};

/// Takes jitter out of rotations with the One Euro filter, which smooths slow motion much and fast
/// motion little, and out of positions too. A baked clip is filtered both ways, so nothing lags.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct FilterSettings {
    /// The joints to filter; all in the op's chains, unless given. With no `chains`, the pelvis too.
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
    /// The cut-off for positions, such as the pelvis's, in hertz. The bounce of a run is about 3. At 0 they are left alone.
    #[schemars(range(min = 0))]
    position_cutoff: f32,
}

impl Default for FilterSettings {
    fn default() -> Self {
        Self { joints: None, cutoff: 2.0, responsiveness: 0.5, speed_cutoff: 15.0, position_cutoff: 6.0 }
    }
}

pub struct FilterOp {
    settings: FilterSettings,
    joints: Vec<JointId>,
}

/// One joint's filtered rotation, its smoothed speed in radians per second, and its position after one low-pass filter
/// and after two.
#[derive(Clone, Copy, Default)]
pub struct LiveState {
    rotation: Quat,
    speed: f32,
    positions: [Vec3; 2],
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
            None => {
                let pelvis = Some(binder.target().pelvis)
                    .filter(|&pelvis| !binder.is_limited() && !binder.target().in_chain(pelvis));
                binder.chains().into_iter().flat_map(|(_, chain)| chain.joints.clone()).chain(pelvis).collect()
            }
        };
        Some(FilterOp { settings: self, joints })
    }
}

/// A joint's control channels: the corrections of its rotation, as a scaled axis, and of its position.
const CHANNELS_PER_JOINT: usize = 6;
/// The bell that positions are smoothed with reaches this many periods of the cut-off each way.
const BELL_PERIODS: f32 = 0.7;

/// The blend factor of a first-order low-pass filter with that cut-off.
fn fraction(hertz: f32, delta_time: f32) -> f32 {
    1.0 - libm::expf(-std::f32::consts::TAU * hertz * delta_time)
}

impl FilterOp {
    /// What a second filter takes off is put back on, so that steady motion does not lag.
    fn live_shift(&self, position: Vec3, delta_time: Option<f32>, [once, twice]: &mut [Vec3; 2]) -> Vec3 {
        let cutoff = 0.5 * self.settings.position_cutoff;
        let fraction = delta_time.filter(|_| cutoff > 0.0).map_or(1.0, |delta_time| fraction(cutoff, delta_time));
        *once = once.lerp(position, fraction);
        *twice = twice.lerp(*once, fraction);
        2.0 * *once - *twice - position
    }

    /// What smoothing takes off is smoothed and put back on, so that a bounce keeps its height.
    fn baked_shifts(&self, positions: &[Vec3], context: &ClipContext) -> Vec<Vec3> {
        if self.settings.position_cutoff == 0.0 || positions.iter().all(|position| *position == positions[0]) {
            return Vec::new();
        }
        let lost = |path: &[Vec3]| -> Vec<Vec3> {
            let smoothed = context.analysis.smoothed_path(path, BELL_PERIODS / self.settings.position_cutoff);
            smoothed.into_iter().zip(path).map(|(smoothed, own)| own - smoothed).collect()
        };
        lost(&lost(positions)).into_iter().map(|noise| -noise).collect()
    }

    /// The correction, as a scaled axis, that makes `turn` the filtered one.
    fn correction(&self, rotation: Quat, delta_time: Option<f32>, live_state: &mut LiveState) -> Vec3 {
        match delta_time {
            None => *live_state = LiveState { rotation, speed: 0.0, ..*live_state },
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
        CHANNELS_PER_JOINT * self.joints.len()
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
        for ((&joint, live_state), controls) in
            self.joints.iter().zip(live_state).zip(controls.chunks_mut(CHANNELS_PER_JOINT))
        {
            self.correction(view.state.pose.local_rotation[joint].lane(view.lane), delta_time, live_state)
                .write_to_slice(controls);
            let position = view.state.pose.translation_offset[joint].lane(view.lane);
            self.live_shift(position, delta_time, &mut live_state.positions).write_to_slice(&mut controls[3..]);
        }
    }

    fn prepare_clip(&self, context: &ClipContext) -> Controls {
        let (mut controls, delta_time) =
            (context.empty_controls(self.control_channels()), 1.0 / context.analysis.fps());
        let frames = context.map_frames(|_, view| {
            let (pose, lane) = (&view.state.pose, view.lane);
            self.joints
                .iter()
                .map(|&joint| (pose.local_rotation[joint].lane(lane), pose.translation_offset[joint].lane(lane)))
                .collect::<Vec<_>>()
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
            let (rotations, positions): (Vec<Quat>, Vec<Vec3>) = frames.iter().map(|frame| frame[index]).unzip();
            controls.set(CHANNELS_PER_JOINT * index, context.analysis.padding().filter(&rotations, both_ways));
            controls.set(CHANNELS_PER_JOINT * index + 3, self.baked_shifts(&positions, context));
        }
        controls
    }

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, controls: &[SimdFloat<N>]) {
        let (tree, pose) = (&frame.pair.target.rig.tree, &mut frame.state.pose);
        for (&joint, correction) in self.joints.iter().zip(controls.chunks(CHANNELS_PER_JOINT)) {
            pose.local_rotation[joint] =
                pose.local_rotation[joint] * SimdQuat::from_scaled_axis(SimdVec3::from_slice(correction));
            let shift = SimdVec3::from_slice(&correction[3..]);
            if !shift.is_zero() {
                pose.translation_offset[joint] = pose.translation_offset[joint] + shift;
            }
        }
        pose.update_subtree(tree, tree.world());
    }
}
