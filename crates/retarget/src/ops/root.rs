//! The `root` op.

use glam::{Quat, Vec3};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Op, Settings, Stage};
use crate::bake::{Ahead, Controls, RootLock};
use crate::debug::{DebugGeometry, DebugKind, Sketch};
use crate::frame::{Frame, Moment};
use crate::geometry::{centroid, heading, level};
use crate::lanes::{Real, Turn, Vector, WIDE, vectorised};
use crate::pose::Stale;
use crate::signal::{Follower, Sample, smooth_path};
use crate::stack::{Binder, Resolved};

/// Puts travel and heading on the target's root, leaving the body where it is in the world; or takes
/// them out of the clip. The root never tilts.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Root {
    /// Where the root's motion comes from.
    motion: Motion,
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

impl Default for Root {
    fn default() -> Self {
        Self { motion: Motion::Auto, lock: RootLock::None, yaw: true, height: true, smoothing: 0.6, offset: [0.0; 3] }
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Motion {
    /// `copy` where the source has a root, else `generate`.
    Auto,
    /// The source's root, scaled like the pelvis.
    Copy,
    /// The floor under the target's pelvis.
    Generate,
    /// The root stays at rest, and the clip's net travel is taken out. Sway and jumps stay.
    InPlace,
}

/// A place on the floor, relative to the root's rest, and a heading in radians.
#[derive(Clone, Copy, Default)]
struct Spot {
    at: Vec3,
    yaw: f32,
}

pub struct Bound {
    settings: Root,
    /// The source's root, if it is to be copied.
    copied: Option<usize>,
    down_to_pelvis: Vec<usize>,
}

#[derive(Default)]
pub struct Memory {
    at: Follower<Vec3>,
    facing: Follower<Vec3>,
    first: Spot,
}

/// Ends a stack that has no `root` op with one, for a lock to work through.
pub fn add_if_missing(ops: &mut Vec<Resolved>) {
    if ops.iter().all(|op| op.kind.name != Root::NAME) {
        ops.extend(Resolved::implied(Root::NAME));
    }
}

impl Settings for Root {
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
    type Op = Bound;

    fn bind(mut self, binder: &mut Binder) -> Option<Bound> {
        if binder.root_lock != RootLock::None {
            self.lock = binder.root_lock;
        }
        let (source_root, locked) = (binder.pair.source.rig.root, self.lock != RootLock::None);
        if self.motion == Motion::Copy && source_root.is_none() && binder.knows_source() {
            binder
                .problems
                .push(binder.place.at("motion").error("the source's rig has no `root` to copy; use \"generate\""));
        }
        // Locking a root that the source never moves would leave all the travel in.
        let idle = |root: &usize| {
            binder.analysis.is_some_and(|analysis| {
                let path = analysis.motion.path(*root, Vec3::Z * analysis.figure.leg);
                path.iter().all(|at| at.distance(path[0]) < 1e-3 * analysis.figure.leg)
            })
        };
        let copied = source_root
            .filter(|root| self.motion == Motion::Copy || self.motion == Motion::Auto && !(locked && idle(root)));
        let rig = binder.target();
        (rig.root.is_some() || locked || self.motion == Motion::InPlace).then_some(Bound {
            settings: self,
            copied,
            down_to_pelvis: rig.down_to_pelvis(),
        })
    }
}

/// Points the way that a turn faces, and shrinks as it tips over: so a backflip keeps its heading.
fn facing(turn: Quat) -> Vec3 {
    Vec3::new(2.0 * turn.w * turn.y, 0.0, turn.w * turn.w - turn.y * turn.y)
}

impl Bound {
    /// The root's place and facing before any smoothing.
    fn raw<const N: usize>(&self, now: Moment<N>) -> (Vec3, Vec3) {
        let (pair, target) = (now.pair, &now.pair.target);
        if let Some(root) = self.copied {
            let (turn, at) = now.source_joint(root);
            let at = (at - pair.source.rig.tree.at(root)) * pair.ratio;
            return (if self.settings.height { at } else { level(at) }, facing(turn));
        }
        let pelvis = target.rig.pelvis;
        let facing = facing(now.joint(pelvis).0 * target.standing.turn[pelvis].inverse());
        let rest = target.rig.root.map_or(Vec3::ZERO, |root| level(target.rig.tree.at(root)));
        let to_pelvis = Quat::from_rotation_y(heading(facing)) * (level(target.standing.at[pelvis]) - rest);
        (level(now.at(pelvis)) - to_pelvis - rest, facing)
    }

    /// The root's spot, then the move of the whole character, which turns about the root's rest.
    fn write(&self, spot: Spot, first: Spot, travelled: Vec3, rest: Vec3, controls: &mut [f32]) {
        let spot = Spot { yaw: if self.settings.yaw { spot.yaw } else { 0.0 }, ..spot };
        let moved_to = |to: Spot| {
            (to, Spot { at: to.at - Quat::from_rotation_y(to.yaw - spot.yaw) * spot.at, yaw: to.yaw - spot.yaw })
        };
        let (root, body) = match self.settings.lock {
            RootLock::None if self.settings.motion == Motion::InPlace => {
                (Spot::default(), Spot { at: -travelled, yaw: 0.0 })
            }
            RootLock::None => (spot, Spot::default()),
            RootLock::Rest => moved_to(Spot::default()),
            RootLock::FirstFrame => moved_to(Spot { yaw: if self.settings.yaw { first.yaw } else { 0.0 }, ..first }),
            RootLock::Zero => moved_to(Spot { at: -rest, yaw: 0.0 }),
        };
        for (spot, controls) in [root, body].into_iter().zip(controls.chunks_mut(4)) {
            spot.at.extend(spot.yaw).write_to_slice(controls);
        }
    }
}

fn root_rest(pair: &crate::pair::Pair) -> Vec3 {
    pair.target.rig.root.map_or(Vec3::ZERO, |root| pair.target.rig.tree.at(root))
}

/// Smooths what is left of a path once its steady drift is out, so that a loop stays one.
fn steadied<T: Sample>(values: &[T], ahead: &Ahead, seconds: f32) -> Vec<T> {
    let drift =
        |frame: usize| (values[values.len() - 1] - values[0]) * (frame as f32 / (values.len() - 1).max(1) as f32);
    let sway: Vec<T> = values.iter().enumerate().map(|(frame, &value)| value - drift(frame)).collect();
    let sway = ahead.analysis.laps().filter(&sway, |sway| smooth_path(sway, ahead.analysis.frames_in(seconds)));
    sway.into_iter().enumerate().map(|(frame, sway)| sway + drift(frame)).collect()
}

impl Op for Bound {
    type Memory = Memory;

    fn control_count(&self) -> usize {
        8
    }

    fn holds_in_place(&self) -> bool {
        self.settings.motion == Motion::InPlace || self.settings.lock != RootLock::None
    }

    fn prepare(&self, ahead: &Ahead) -> Controls {
        let (raw, mut facings): (Vec<Vec3>, Vec<Vec3>) = ahead.map(|_, now| self.raw(now)).into_iter().unzip();
        let (last, leg, mut path) = (raw.len() - 1, ahead.pair.target.leg, raw.clone());
        if self.copied.is_none() {
            facings = ahead.analysis.laps().smooth(&facings, ahead.analysis.frames_in(0.2 * self.settings.smoothing));
        }
        let turned = |yaw: &mut f32, facing: &Vec3| {
            *yaw += heading(Quat::from_rotation_y(-*yaw) * *facing);
            Some(*yaw)
        };
        let mut yaws: Vec<f32> = facings.iter().scan(0.0, turned).collect();
        if self.copied.is_none() {
            (path, yaws) =
                (steadied(&raw, ahead, self.settings.smoothing), steadied(&yaws, ahead, self.settings.smoothing));
            // A body that only sways leaves its root still, and at rest if that is about where it is.
            let (middle, mean) = (centroid(raw.iter().copied()), yaws.iter().sum::<f32>() / yaws.len() as f32);
            if raw.iter().all(|at| at.distance(middle) < 0.3 * leg) && raw[0].distance(raw[last]) < 0.1 * leg {
                path.fill(if middle.length() < 0.3 * leg { Vec3::ZERO } else { middle });
            }
            if yaws.iter().all(|yaw| (yaw - mean).abs() < 0.5) && (yaws[0] - yaws[last]).abs() < 0.3 {
                yaws.fill(if mean.abs() < 0.3 { 0.0 } else { mean });
            }
        }
        let (mut controls, first) = (ahead.controls(self.control_count()), Spot { at: path[0], yaw: yaws[0] });
        for (frame, (&at, &yaw)) in path.iter().zip(&yaws).enumerate() {
            let travelled = level(raw[last] - raw[0]) * (frame as f32 / last.max(1) as f32);
            self.write(Spot { at, yaw }, first, travelled, root_rest(ahead.pair), controls.frame_mut(frame));
        }
        controls
    }

    fn follow(&self, now: Moment<1>, step: Option<f32>, memory: &mut Memory, controls: &mut [f32]) {
        let (at, facing) = self.raw(now);
        match step.filter(|_| self.copied.is_none()) {
            Some(step) => {
                memory.at.follow(at, 0.3 * self.settings.smoothing, step);
                memory.facing.follow(facing, self.settings.smoothing, step);
            }
            None => {
                (memory.at, memory.facing) =
                    (Follower { value: at, speed: Vec3::ZERO }, Follower { value: facing, speed: Vec3::ZERO })
            }
        }
        let spot = Spot { at: memory.at.value, yaw: heading(memory.facing.value) };
        if step.is_none() {
            memory.first = spot;
        }
        self.write(spot, memory.first, level(spot.at - memory.first.at), root_rest(now.pair), controls);
    }

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, controls: &[Real<N>]) {
        vectorised!(N, {
            let (rig, pose, rest) = (&frame.pair.target.rig, &mut frame.state.pose, root_rest(frame.pair));
            let (root_at, root_turn) = (Vector::read(controls), Turn::about(Vec3::Y.into(), controls[3]));
            let (body_at, body_turn) = (Vector::read(&controls[4..]), Turn::about(Vec3::Y.into(), controls[7]));
            let pelvis =
                (body_turn * pose.turn[rig.pelvis], body_turn.rotate(pose.at[rig.pelvis] - rest) + body_at + rest);
            if let Some(root) = rig.root {
                pose.put(&rig.tree, root, root_at + rest + root_turn.rotate(Vec3::from(self.settings.offset)));
                pose.aim(&rig.tree, root, root_turn);
                pose.place(&rig.tree, &self.down_to_pelvis);
            }
            pose.put(&rig.tree, rig.pelvis, pelvis.1);
            pose.aim(&rig.tree, rig.pelvis, pelvis.0);
            pose.stale = Stale::TurnsAndPositions;
        })
    }

    fn draw(&self, after: Moment<WIDE>, controls: &[f32], sketch: &mut Sketch) {
        let at = Vec3::from_slice(controls) + root_rest(after.pair);
        sketch.push((
            DebugKind::Root,
            DebugGeometry::Line(at, at + Quat::from_rotation_y(controls[3]) * Vec3::Z * 0.4 * after.pair.target.leg),
        ));
    }
}
