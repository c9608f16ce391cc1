//! The `root` op.

use glam::{Quat, Vec3};
use rigcast_math::geometry::{centroid, facing, heading, horizontal, unwrapped_headings};
use rigcast_math::signal::DampedSpring;
use rigcast_math::simd::{LANES, SimdFloat, SimdQuat, SimdVec3, vectorised};
use rigcast_rig::{JointId, Stale};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::debug::{DebugDraw, DebugGeometry, DebugKind};
use crate::frame::{Frame, FrameView};
use crate::op::{Binder, ClipContext, Controls, Op, OpSettings, RootLock, Stage};
use crate::pair::RigPair;

/// Leg lengths within which a body that stays counts as swaying in one spot.
const STILL_RADIUS: f32 = 0.3;
/// Leg lengths from first frame to last, under which it has not travelled.
const STILL_TRAVEL: f32 = 0.1;
/// Radians either side of its mean within which a heading only sways.
const STILL_YAW_RANGE: f32 = 0.5;
/// Radians from first frame to last, or from forward, under which it has not turned.
const STILL_YAW: f32 = 0.3;

/// Puts travel and heading on the target's root, leaving the body where it is in the world; or takes
/// them out of the clip. The root never tilts.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RootSettings {
    /// Where the root's motion comes from.
    motion: MotionSource,
    /// Holds the root still, and keeps the body as it is relative to the root. It works with no root joint too.
    lock: RootLock,
    /// Lets the root turn.
    yaw: bool,
    /// Lets a copied root leave the floor as the source's does.
    height: bool,
    /// Seconds over which a generated root's path is smoothed, so that the pelvis keeps its sway.
    #[schemars(range(min = 0, max = 5))]
    smoothing: f32,
    /// Metres left, up and forward to move the root by, turning with it.
    offset: [f32; 3],
}

impl Default for RootSettings {
    fn default() -> Self {
        Self {
            motion: MotionSource::Auto,
            lock: RootLock::None,
            yaw: true,
            height: true,
            smoothing: 0.6,
            offset: [0.0; 3],
        }
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum MotionSource {
    /// `copy` where the source has a root, else `generate`.
    Auto,
    /// The source's root, scaled like the pelvis.
    Copy,
    /// The floor under the target's pelvis.
    Generate,
    /// The root stays at rest, and the clip's net travel is taken out. Sway and jumps stay.
    InPlace,
}

/// A position and a yaw. The controls hold the root's, and then the move of the whole character.
const CHANNELS_PER_POSE: usize = 4;

/// A place on the floor, relative to the root's rest, and a heading in radians.
#[derive(Clone, Copy, Default)]
struct RootPose {
    position: Vec3,
    yaw: f32,
}

pub struct RootOp {
    settings: RootSettings,
    /// The source's root, if it is to be copied.
    copied: Option<JointId>,
    down_to_pelvis: Vec<JointId>,
}

#[derive(Default)]
pub struct LiveState {
    position: DampedSpring<Vec3>,
    facing: DampedSpring<Vec3>,
    first: RootPose,
}

impl OpSettings for RootSettings {
    const NAME: &'static str = "root";
    const STAGE: Stage = Stage::Finish;
    const EXAMPLE: &'static str = r#"[[op]]
type = "pelvis"

[[op]]
type = "fk"

# For a game that moves the character itself.
[[op]]
type = "root"
motion = "in_place"
"#;
    type Op = RootOp;

    fn bind(mut self, binder: &mut Binder) -> Option<RootOp> {
        if binder.root_lock != RootLock::None {
            self.lock = binder.root_lock;
        }
        let (source_root, locked) = (binder.pair.source.rig.root, self.lock != RootLock::None);
        if self.motion == MotionSource::Copy && source_root.is_none() && binder.knows_source() {
            binder
                .problems
                .push(binder.path.at("motion").error("the source's rig has no `root` to copy; use \"generate\""));
        }
        // Locking a root that the source never moves would leave all the travel in.
        let idle = |root: &JointId| {
            binder.analysis.is_some_and(|analysis| analysis.motion.is_idle(*root, analysis.calibrated.leg_length))
        };
        let copied = source_root.filter(|root| {
            self.motion == MotionSource::Copy || self.motion == MotionSource::Auto && !(locked && idle(root))
        });
        let rig = binder.target();
        (rig.root.is_some() || locked || self.motion == MotionSource::InPlace).then_some(RootOp {
            settings: self,
            copied,
            down_to_pelvis: rig.down_to_pelvis(),
        })
    }
}

impl RootOp {
    /// The root's place and facing before any smoothing.
    fn unsmoothed<const N: usize>(&self, view: FrameView<N>) -> (Vec3, Vec3) {
        let (pair, target) = (view.pair, &view.pair.target);
        if let Some(root) = self.copied {
            let (rotation, position) = view.source_joint(root);
            let position = (position - pair.source.rig.tree.rest_position(root)) * pair.world_scale();
            return (if self.settings.height { position } else { horizontal(position) }, facing(rotation));
        }
        let pelvis = target.rig.pelvis;
        let facing = facing(view.joint(pelvis).0 * target.standing.rotation[pelvis].inverse());
        let rest = target.rig.root.map_or(Vec3::ZERO, |root| horizontal(target.rig.tree.rest_position(root)));
        let to_pelvis = Quat::from_rotation_y(heading(facing)) * (horizontal(target.standing.position[pelvis]) - rest);
        (horizontal(view.position(pelvis)) - to_pelvis - rest, facing)
    }

    /// Writes the root's pose, and then the move of the whole character, which turns about the root's rest. `first` is
    /// the root on the first frame, and `travelled` the clip's net travel so far.
    fn write(&self, root_pose: RootPose, first: RootPose, travelled: Vec3, rest: Vec3, controls: &mut [f32]) {
        let root_pose = RootPose { yaw: if self.settings.yaw { root_pose.yaw } else { 0.0 }, ..root_pose };
        let moved_to = |to: RootPose| {
            (
                to,
                RootPose {
                    position: to.position - Quat::from_rotation_y(to.yaw - root_pose.yaw) * root_pose.position,
                    yaw: to.yaw - root_pose.yaw,
                },
            )
        };
        let (root, body) = match self.settings.lock {
            RootLock::None if self.settings.motion == MotionSource::InPlace => {
                (RootPose::default(), RootPose { position: -travelled, yaw: 0.0 })
            }
            RootLock::None => (root_pose, RootPose::default()),
            RootLock::Rest => moved_to(RootPose::default()),
            RootLock::FirstFrame => {
                moved_to(RootPose { yaw: if self.settings.yaw { first.yaw } else { 0.0 }, ..first })
            }
            RootLock::Zero => moved_to(RootPose { position: -rest, yaw: 0.0 }),
        };
        for (root_pose, controls) in [root, body].into_iter().zip(controls.chunks_mut(CHANNELS_PER_POSE)) {
            root_pose.position.extend(root_pose.yaw).write_to_slice(controls);
        }
    }
}

fn root_rest(pair: &RigPair) -> Vec3 {
    pair.target.rig.root.map_or(Vec3::ZERO, |root| pair.target.rig.tree.rest_position(root))
}

impl Op for RootOp {
    type LiveState = LiveState;

    fn control_channels(&self) -> usize {
        2 * CHANNELS_PER_POSE
    }

    fn holds_in_place(&self) -> bool {
        self.settings.motion == MotionSource::InPlace || self.settings.lock != RootLock::None
    }

    fn prepare_clip(&self, context: &ClipContext) -> Controls {
        let (raw, mut facings): (Vec<Vec3>, Vec<Vec3>) =
            context.map_frames(|_, view| self.unsmoothed(view)).into_iter().unzip();
        let (last, leg, mut path) = (raw.len() - 1, context.pair.target.leg_length, raw.clone());
        // The pelvis's facing is smoothed first, so that the heading can be unwrapped past a half turn.
        if self.copied.is_none() {
            facings =
                context.analysis.padding().smooth(&facings, context.analysis.frames_in(0.2 * self.settings.smoothing));
        }
        let mut yaws = unwrapped_headings(facings);
        if self.copied.is_none() {
            (path, yaws) = (
                context.analysis.smoothed_path(&raw, self.settings.smoothing),
                context.analysis.smoothed_path(&yaws, self.settings.smoothing),
            );
            // A body that only sways leaves its root still, and at rest if that is about where it is.
            let (middle, mean) = (centroid(raw.iter().copied()), yaws.iter().sum::<f32>() / yaws.len() as f32);
            if raw.iter().all(|position| position.distance(middle) < STILL_RADIUS * leg)
                && raw[0].distance(raw[last]) < STILL_TRAVEL * leg
            {
                path.fill(if middle.length() < STILL_RADIUS * leg { Vec3::ZERO } else { middle });
            }
            if yaws.iter().all(|yaw| (yaw - mean).abs() < STILL_YAW_RANGE) && (yaws[0] - yaws[last]).abs() < STILL_YAW {
                yaws.fill(if mean.abs() < STILL_YAW { 0.0 } else { mean });
            }
        }
        let rises = context.ground_rises();
        path.iter_mut().zip(rises).for_each(|(position, rise)| position.y += rise);
        let climb = rises.last().zip(rises.first()).map_or(0.0, |(last, first)| last - first);
        let (mut controls, first) =
            (context.empty_controls(self.control_channels()), RootPose { position: path[0], yaw: yaws[0] });
        for (frame, (&position, &yaw)) in context.frame_ids().zip(path.iter().zip(&yaws)) {
            let travelled = (raw[last] - raw[0]).with_y(climb) * (frame.index() as f32 / last.max(1) as f32);
            self.write(
                RootPose { position, yaw },
                first,
                travelled,
                root_rest(context.pair),
                controls.frame_mut(frame),
            );
        }
        controls
    }

    fn prepare_live(
        &self,
        view: FrameView<1>,
        delta_time: Option<f32>,
        live_state: &mut LiveState,
        controls: &mut [f32],
    ) {
        let (position, facing) = self.unsmoothed(view);
        match delta_time.filter(|_| self.copied.is_none()) {
            Some(delta_time) => {
                live_state.position.step_towards(position, 0.3 * self.settings.smoothing, delta_time);
                live_state.facing.step_towards(facing, self.settings.smoothing, delta_time);
            }
            None => {
                (live_state.position, live_state.facing) = (
                    DampedSpring { value: position, velocity: Vec3::ZERO },
                    DampedSpring { value: facing, velocity: Vec3::ZERO },
                )
            }
        }
        let root_pose = RootPose { position: live_state.position.value, yaw: heading(live_state.facing.value) };
        if delta_time.is_none() {
            live_state.first = root_pose;
        }
        self.write(
            root_pose,
            live_state.first,
            horizontal(root_pose.position - live_state.first.position),
            root_rest(view.pair),
            controls,
        );
    }

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, controls: &[SimdFloat<N>]) {
        vectorised!(N, {
            let (rig, pose, rest) = (&frame.pair.target.rig, &mut frame.state.pose, root_rest(frame.pair));
            let (root_at, root_turn) =
                (SimdVec3::from_slice(controls), SimdQuat::from_axis_angle(Vec3::Y.into(), controls[3]));
            let (body_at, body_turn) =
                (SimdVec3::from_slice(&controls[4..]), SimdQuat::from_axis_angle(Vec3::Y.into(), controls[7]));
            let pelvis = (
                body_turn * pose.rotation[rig.pelvis],
                body_turn.rotate(pose.position[rig.pelvis] - rest) + body_at + rest,
            );
            if let Some(root) = rig.root {
                pose.set_position(&rig.tree, root, root_at + rest + root_turn.rotate(Vec3::from(self.settings.offset)));
                pose.set_rotation(&rig.tree, root, root_turn);
                pose.update_joints(&rig.tree, &self.down_to_pelvis);
            }
            pose.set_position(&rig.tree, rig.pelvis, pelvis.1);
            pose.set_rotation(&rig.tree, rig.pelvis, pelvis.0);
            pose.stale = Stale::RotationsAndPositions;
        })
    }

    fn draw(&self, after: FrameView<LANES>, controls: &[f32], debug_draw: &mut DebugDraw) {
        let position = Vec3::from_slice(controls) + root_rest(after.pair);
        debug_draw.push((
            DebugKind::Root,
            DebugGeometry::Line(
                position,
                position + Quat::from_rotation_y(controls[3]) * Vec3::Z * 0.4 * after.pair.target.leg_length,
            ),
        ));
    }
}
