//! The `avoid` op.

mod push;

use glam::{Vec3, Vec3A};
use schemars::JsonSchema;
use serde::Deserialize;

use super::arms::{Arm, Joints, pose_shapes};
use super::{Op, Settings, Stage};
use crate::bake::{Ahead, Controls};
use crate::debug::{DebugGeometry, DebugKind, Sketch};
use crate::figure::Figure;
use crate::frame::{Frame, Moment};
use crate::geometry::scaled_axis;
use crate::lanes::{Real, Turn, Vector, WIDE};
use crate::signal::Follower;
use crate::stack::Binder;
use crate::surface::Shape;
use push::{Posed, Push, free};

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

/// The target's arms and shapes in one frame.
#[derive(Clone, Default)]
struct Scene {
    arms: Vec<Posed>,
    shapes: Vec<Shape>,
}

#[derive(Default)]
pub struct Memory {
    scene: Scene,
    model: Posed,
    model_shapes: Vec<Shape>,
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

/// `hand` gives the joints at and below the wrist.
fn pose_arm(figure: &Figure, arm: &Arm, joints: impl Joints, hand: impl Joints, posed: &mut Posed) {
    let [shoulder, _, wrist] = arm.hinged.joints;
    posed.joints = arm.hinged.joints.map(|joint| joints(joint).1);
    let hinge = (joints(shoulder).0 * arm.hinged.axis).into();
    let [upper, lower] = [0, 1].map(|bone| Vector::<1>::from(posed.joints[bone + 1] - posed.joints[bone]));
    (posed.hinge, posed.goal) = (crate::solvers::bend_axis(upper, lower, hinge).lane(0), hand(wrist).1);
    posed.radii = Posed::forearm_radii(arm.skin.radii);
    arm.skin.sole.pose(&figure.rig.tree, hand, &mut posed.hand);
    posed.hand.iter_mut().for_each(|point| *point -= Vec3A::from(posed.goal));
}

impl Bound {
    fn observe<const N: usize>(&self, now: Moment<N>, memory: &mut Memory) {
        let (source, target, model_joints) = (&now.pair.source, &now.pair.target, |joint| now.source_joint(joint));
        pose_shapes(target, |joint| now.joint(joint), &mut memory.scene.shapes);
        if source.surface.measured {
            pose_shapes(source, model_joints, &mut memory.model_shapes);
        }
        for ([model, arm], posed) in self.arms.iter().zip(&mut memory.scene.arms) {
            pose_arm(target, arm, |joint| now.joint(joint), now.joint_at_goal(arm.chain, now.goal(arm.chain)), posed);
            let [swivel, held, paired] = now.grip(arm.chain);
            (posed.swivel, posed.free, posed.paired) = (swivel, 1.0 - held, paired);
            posed.allowed = [-self.settings.margin.min(0.0); 5];
            if source.surface.measured {
                pose_arm(source, model, model_joints, model_joints, &mut memory.model);
                for (allowed, way) in
                    posed.allowed.iter_mut().zip(memory.model.depths(&memory.model_shapes, Push::default()))
                {
                    *allowed += way.map_or(0.0, |(_, depth)| depth * arm.length / model.length);
                }
            }
        }
        memory.scene.shapes.iter_mut().for_each(|shape| shape.radii += self.settings.margin.max(0.0));
    }

    fn free(&self, scene: &Scene, pushes: &mut [Push; 2]) {
        free(&scene.arms, &scene.shapes, pushes, [self.settings.swivel, self.settings.limit].map(f32::to_radians));
    }

    fn write(scene: &Scene, pushes: [Push; 2], controls: &mut [f32]) {
        for ((arm, push), controls) in scene.arms.iter().zip(pushes).zip(controls.chunks_mut(PER_ARM)) {
            push.shift.extend(push.swivel).write_to_slice(controls);
            scaled_axis(arm.hand_turn(push)).write_to_slice(&mut controls[4..]);
        }
    }
}

impl Op for Bound {
    type Memory = Memory;

    fn control_count(&self) -> usize {
        PER_ARM * self.arms.len()
    }

    fn memory(&self) -> Memory {
        let points = self.arms.iter().flatten().map(|arm| arm.skin.sole.points.len()).max().unwrap_or(0);
        let (posed, shapes) = (
            || Posed { hand: Vec::with_capacity(points), ..Posed::default() },
            || Vec::with_capacity(self.most_shapes),
        );
        let scene = Scene { arms: self.arms.iter().map(|_| posed()).collect(), shapes: shapes() };
        Memory { scene, model: posed(), model_shapes: shapes(), ..Memory::default() }
    }

    fn follow<const N: usize>(&self, now: Moment<N>, step: Option<f32>, memory: &mut Memory, controls: &mut [f32]) {
        self.observe(now, memory);
        let mut pushes = [Push::default(); 2];
        self.free(&memory.scene, &mut pushes);
        for ((push, shift), swivel) in pushes.iter_mut().zip(&mut memory.shifts).zip(&mut memory.swivels) {
            match step {
                Some(step) => {
                    *push = Push {
                        shift: shift.follow(push.shift, 0.5 * self.settings.ease, step),
                        swivel: swivel.follow(push.swivel, 0.5 * self.settings.ease, step),
                    }
                }
                None => {
                    (*shift, *swivel) =
                        (Follower { value: push.shift, speed: Vec3::ZERO }, Follower { value: push.swivel, speed: 0.0 })
                }
            }
        }
        Self::write(&memory.scene, pushes, controls);
    }

    /// Frees every frame, smooths, and does both again over ever shorter times, so that the arm makes way early.
    fn prepare(&self, ahead: &Ahead) -> Controls {
        let (laps, mut memory) = (ahead.analysis.laps(), self.memory());
        let scenes = ahead.map(|_, now| {
            self.observe(now, &mut memory);
            memory.scene.clone()
        });
        let mut pushes = vec![[Push::default(); 2]; scenes.len()];
        for share in [1.0, 1.0, 0.7, 0.5] {
            for (scene, pushes) in scenes.iter().zip(&mut pushes) {
                // Easing off first takes back what an earlier round overdid.
                *pushes = pushes.map(|push| push.scaled(1.0 - 0.3 * share));
                self.free(scene, pushes);
            }
            if pushes.iter().flatten().all(|push| push.shift == Vec3::ZERO && push.swivel == 0.0) {
                break;
            }
            let radius = ahead.analysis.frames_in(share * self.settings.ease);
            for arm in 0..self.arms.len() {
                let (shifts, swivels): (Vec<Vec3>, Vec<f32>) =
                    pushes.iter().map(|pushes| (pushes[arm].shift, pushes[arm].swivel)).unzip();
                for (frame, (shift, swivel)) in
                    laps.smooth(&shifts, radius).into_iter().zip(laps.smooth(&swivels, radius)).enumerate()
                {
                    // Smoothing must not carry a push into the frames where a contact holds the hand.
                    pushes[frame][arm] =
                        Push { shift: shift * crate::signal::ease(scenes[frame].arms[arm].free, 0.0, 0.5), swivel };
                }
            }
        }
        let mut controls = ahead.controls(self.control_count());
        scenes
            .iter()
            .zip(pushes)
            .enumerate()
            .for_each(|(frame, (scene, pushes))| Self::write(scene, pushes, controls.frame_mut(frame)));
        controls
    }

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, controls: &[Real<N>]) {
        for ([_, arm], controls) in self.arms.iter().zip(controls.chunks(PER_ARM)) {
            let goal = frame.goal(arm.chain);
            (goal.at, goal.swivel) = (goal.at + Vector::read(controls), goal.swivel + controls[3]);
            goal.turn = Turn::from_scaled_axis(Vector::read(&controls[4..])) * goal.turn;
        }
    }

    fn draw(&self, after: Moment<WIDE>, _: &[f32], sketch: &mut Sketch) {
        let shapes = after.pair.target.surface.shapes.iter().map(|shape| shape.posed(after.joint(shape.joint)));
        sketch.extend(shapes.map(|Shape { center, axes, radii, .. }| {
            (DebugKind::Body, DebugGeometry::Ellipsoid { center, axes, radii })
        }));
    }
}
