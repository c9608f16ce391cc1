//! The `avoid` op.

mod arm;
mod push;

use glam::Vec3;
use schemars::JsonSchema;
use serde::Deserialize;

use super::arms::Arm;
use super::{Op, Settings, Stage};
use crate::bake::{Ahead, Controls};
use crate::debug::{DebugGeometry, DebugKind, Sketch};
use crate::frame::{AtGoal, Frame, Moment, View};
use crate::lanes::{Real, Turn, Vector, WIDE, pack, unpack, vectorised};
use crate::signal::Follower;
use crate::stack::Binder;
use crate::surface::{PosedSole, Shape, Solid};
use arm::Posed;
use push::{Push, free};

/// Keeps hands, forearms and elbows out of the torso, head and thighs, smoothly over time. A hand that
/// an earlier op holds stays where it is, and what the source's own mesh does is allowed.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Avoid {
    /// Metres of room to leave; below zero lets the arms press in.
    #[schemars(range(min = -0.2, max = 0.2))]
    margin: f32,
    /// The most that an elbow swings round, in degrees.
    #[schemars(range(min = 0, max = 120))]
    swivel: f32,
    /// The most that an arm's bones are turned from the source's gesture, in degrees. A very stout body
    /// needs 45 or more to be quite clear, and then carries its arms visibly differently.
    #[schemars(range(min = 0, max = 180))]
    limit: f32,
    /// Seconds over which the arm makes way.
    #[schemars(range(min = 0, max = 2))]
    ease: f32,
}

impl Default for Avoid {
    fn default() -> Self {
        Self { margin: 0.0, swivel: 70.0, limit: 10.0, ease: 0.3 }
    }
}

/// An arm's shift, swivel, and turn of the hand.
const PER_ARM: usize = 7;

pub struct Bound {
    settings: Avoid,
    arms: Vec<[Arm; 2]>,
    most_shapes: usize,
}

/// The target's arms and body in a frame.
#[derive(Default)]
struct Scene<const N: usize> {
    arms: Vec<Posed<N>>,
    solids: Vec<Solid<N>>,
}

/// The room that looking at a frame needs.
#[derive(Default)]
struct Scratch<const N: usize> {
    sole: PosedSole<N>,
    model_solids: Vec<Solid<N>>,
    /// Lists for the points of hands, to be used again.
    hands: Vec<Vec<Vector<N>>>,
}

#[derive(Default)]
pub struct Memory {
    scene: Scene<1>,
    scratch: Scratch<1>,
    shifts: [Follower<Vec3>; 2],
    swivels: [Follower<f32>; 2],
}

impl Settings for Avoid {
    const NAME: &'static str = "avoid";
    const STAGE: Stage = Stage::Goal(None);
    const EXAMPLE: &'static str = r#"[[op]]
type = "pelvis"

[[op]]
type = "fk"

# Leaves 2 cm for a coat that the mesh does not have.
[[op]]
type = "avoid"
margin = 0.02

[[op]]
type = "solve"
"#;
    type Op = Bound;

    fn bind(self, binder: &mut Binder) -> Option<Bound> {
        let (source, target) = (&binder.pair.source.surface, &binder.pair.target.surface);
        let bound = Bound {
            settings: self,
            most_shapes: source.shapes.len().max(target.shapes.len()),
            arms: Arm::pairs(binder),
        };
        // A skeleton with no mesh has no body to keep out of.
        (target.measured && !bound.arms.is_empty()).then_some(bound)
    }
}

impl Bound {
    fn observe<const N: usize>(&self, now: View<N>, scratch: &mut Scratch<N>, scene: &mut Scene<N>) {
        let (source, target, Scratch { sole, model_solids, hands }) = (&now.pair.source, &now.pair.target, scratch);
        let (model_joints, joints) = (now.source.joints(), now.state.pose.joints());
        Solid::pose_all(&target.surface.shapes, joints, &mut scene.solids);
        scene.solids.iter_mut().for_each(|solid| solid.radii += self.settings.margin.max(0.0));
        if source.surface.measured {
            Solid::pose_all(&source.surface.shapes, model_joints, model_solids);
        }
        hands.extend(scene.arms.drain(..).map(Posed::into_hand));
        for [model, arm] in &self.arms {
            let goal = now.goal(arm.chain);
            let mut posed = Posed::new(arm, joints, &now.at_goal(arm.chain, &goal), goal.swivel, sole, hands.pop());
            (posed.free, posed.paired) = (-goal.held + 1.0, goal.paired);
            posed.allowed = [(-self.settings.margin.min(0.0)).into(); 5];
            if source.surface.measured {
                let hand = AtGoal::unmoved(model_joints, &source.rig.tree, model.hinged.joints[2]);
                let shown = Posed::new(model, model_joints, &hand, Real::ZERO, sole, hands.pop());
                for (allowed, way) in posed.allowed.iter_mut().zip(shown.ways(model_solids, shown.elbow, shown.goal)) {
                    *allowed = *allowed + way.depth * (arm.length / model.length);
                }
                hands.push(shown.into_hand());
            }
            scene.arms.push(posed);
        }
    }

    fn free<const N: usize>(&self, scene: &Scene<N>, pushes: &mut [Push<N>; 2]) {
        free(&scene.arms, &scene.solids, pushes, [self.settings.swivel, self.settings.limit].map(f32::to_radians));
    }
}

fn controls_of<const N: usize>(arm: &Posed<N>, push: &Push<N>) -> [Real<N>; PER_ARM] {
    if push.is_zero() {
        return [Real::ZERO; PER_ARM];
    }
    let (Push { shift, swivel }, wrist) = (*push, arm.goal + push.shift);
    let turn = arm.hand_turn(arm.elbow_at(wrist, swivel), wrist).to_scaled_axis();
    [shift.x, shift.y, shift.z, swivel, turn.x, turn.y, turn.z]
}

impl Op for Bound {
    type Memory = Memory;

    fn control_count(&self) -> usize {
        PER_ARM * self.arms.len()
    }

    fn memory(&self) -> Memory {
        let points = self.arms.iter().flatten().map(|arm| arm.skin.sole.points.len()).max().unwrap_or(0);
        let solids = || Vec::with_capacity(self.most_shapes);
        let hands = (0..=self.arms.len()).map(|_| Vec::with_capacity(points)).collect();
        Memory {
            scene: Scene { arms: Vec::with_capacity(self.arms.len()), solids: solids() },
            scratch: Scratch { sole: PosedSole::with_room(points), model_solids: solids(), hands },
            ..Memory::default()
        }
    }

    fn follow(&self, now: Moment<1>, step: Option<f32>, memory: &mut Memory, controls: &mut [f32]) {
        self.observe(now.view(), &mut memory.scratch, &mut memory.scene);
        let mut pushes = [Push::NONE; 2];
        self.free(&memory.scene, &mut pushes);
        for (index, (arm, controls)) in memory.scene.arms.iter().zip(controls.chunks_mut(PER_ARM)).enumerate() {
            let (shift, swivel) = (&mut memory.shifts[index], &mut memory.swivels[index]);
            let wanted = (pushes[index].shift.lane(0), pushes[index].swivel.0[0]);
            match step {
                Some(step) => {
                    shift.follow(wanted.0, 0.5 * self.settings.ease, step);
                    swivel.follow(wanted.1, 0.5 * self.settings.ease, step);
                }
                None => {
                    (*shift, *swivel) =
                        (Follower { value: wanted.0, speed: Vec3::ZERO }, Follower { value: wanted.1, speed: 0.0 })
                }
            }
            let push = Push { shift: shift.value.into(), swivel: swivel.value.into() };
            controls.copy_from_slice(&controls_of(arm, &push).map(|control| control.0[0]));
        }
    }

    /// Frees every frame, smooths, and does both again over ever shorter times, so that the arm makes way early.
    fn prepare(&self, ahead: &Ahead) -> Controls {
        let (laps, frames, mut scratch) = (ahead.analysis.laps(), ahead.frames(), Scratch::default());
        let (mut scenes, mut pushes) = (Vec::new(), Vec::new());
        ahead.each_block(|_, now| {
            let (mut scene, mut first) = (Scene::default(), [Push::NONE; 2]);
            self.observe(now, &mut scratch, &mut scene);
            self.free(&scene, &mut first);
            // An arm that is clear as it stands need not be tried again until it is pushed.
            scene.arms.iter_mut().zip(&first).for_each(|(arm, push)| arm.is_clear = push.is_zero());
            scenes.push(scene);
            pushes.push(first);
        });
        let mut controls = ahead.controls(self.control_count());
        for (round, share) in [1.0, 1.0, 0.7, 0.5].into_iter().enumerate() {
            for (scene, pushes) in scenes.iter().zip(&mut pushes).filter(|_| round > 0) {
                // Easing off first takes back what an earlier round overdid.
                *pushes = pushes.map(|push| push.scaled((1.0 - 0.3 * share).into()));
                self.free(scene, pushes);
            }
            let radius = ahead.analysis.frames_in(share * self.settings.ease);
            for arm in 0..self.arms.len() {
                if pushes.iter().all(|pushes| pushes[arm].is_zero()) {
                    continue;
                }
                let shifts = laps.smooth(&unpack(frames, pushes.iter().map(|pushes| pushes[arm].shift)), radius);
                let swivels = laps.smooth(&unpack(frames, pushes.iter().map(|pushes| pushes[arm].swivel)), radius);
                for (block, (scene, pushes)) in scenes.iter().zip(&mut pushes).enumerate() {
                    // Smoothing must not carry a push into the frames where a contact holds the hand.
                    let shift = pack::<Vector<WIDE>>(&shifts, block) * scene.arms[arm].free.ease(0.0, 0.5);
                    pushes[arm] = Push { shift, swivel: pack(&swivels, block) };
                }
            }
        }
        for (block, (scene, pushes)) in scenes.iter().zip(&pushes).enumerate() {
            for (index, (arm, push)) in scene.arms.iter().zip(pushes).enumerate() {
                controls.set_block(block, index * PER_ARM, &controls_of(arm, push));
            }
        }
        controls
    }

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, controls: &[Real<N>]) {
        vectorised!(N, {
            for ([_, arm], controls) in self.arms.iter().zip(controls.chunks(PER_ARM)) {
                let (goal, turn) = (frame.goal(arm.chain), Vector::read(&controls[4..]));
                (goal.at, goal.swivel) = (goal.at + Vector::read(controls), goal.swivel + controls[3]);
                if !turn.is_zero() {
                    goal.turn = Turn::from_scaled_axis(turn) * goal.turn;
                }
            }
        });
    }

    fn draw(&self, after: Moment<WIDE>, _: &[f32], sketch: &mut Sketch) {
        let shapes = after.pair.target.surface.shapes.iter().map(|shape| shape.posed(after.joint(shape.joint)));
        sketch.extend(shapes.map(|Shape { center, axes, radii, .. }| {
            (DebugKind::Body, DebugGeometry::Ellipsoid { center, axes, radii })
        }));
    }
}
