//! The `avoid` op.

mod arm;
mod push;

use glam::Vec3;
use rigcast_math::signal::DampedSpring;
use rigcast_math::simd::{LANES, SimdFloat, SimdQuat, SimdVec3, load_block, unpack_blocks, vectorised};
use rigcast_rig::Shape;
use schemars::JsonSchema;
use serde::Deserialize;

use super::arms::Arm;
use crate::collider::Collider;
use crate::debug::{DebugDraw, DebugGeometry, DebugKind};
use crate::frame::{BlockView, Frame, FrameView, LimbAtGoal};
use crate::op::{Binder, ClipContext, Controls, Op, OpSettings, Stage};
use crate::posed_sole::PosedSole;
use arm::PosedArm;
use push::{Push, resolve_arms};

/// Keeps hands, forearms and elbows out of the torso, head and thighs, smoothly over time. A hand that
/// an earlier op holds stays where it is, and what the source's own mesh does is allowed.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AvoidSettings {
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

impl Default for AvoidSettings {
    fn default() -> Self {
        Self { margin: 0.0, swivel: 70.0, limit: 10.0, ease: 0.3 }
    }
}

/// An arm's shift, swivel, and turn of the hand.
const PER_ARM: usize = 7;

pub struct AvoidOp {
    settings: AvoidSettings,
    arms: Vec<[Arm; 2]>,
    max_shapes: usize,
}

/// The target's arms and body in a frame.
#[derive(Default)]
struct ArmsAndBody<const N: usize> {
    arms: Vec<PosedArm<N>>,
    colliders: Vec<Collider<N>>,
}

/// The room that looking at a frame needs.
#[derive(Default)]
struct Scratch<const N: usize> {
    sole: PosedSole<N>,
    source_colliders: Vec<Collider<N>>,
    /// Lists for the points of hands, to be used again.
    hands: Vec<Vec<SimdVec3<N>>>,
}

#[derive(Default)]
pub struct LiveState {
    scene: ArmsAndBody<1>,
    scratch: Scratch<1>,
    shifts: [DampedSpring<Vec3>; 2],
    swivels: [DampedSpring<f32>; 2],
}

impl OpSettings for AvoidSettings {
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
    type Op = AvoidOp;

    fn bind(self, binder: &mut Binder) -> Option<AvoidOp> {
        let (source, target) = (&binder.pair.source.surface, &binder.pair.target.surface);
        let bound = AvoidOp {
            settings: self,
            max_shapes: source.shapes.len().max(target.shapes.len()),
            arms: Arm::pairs(binder),
        };
        // A skeleton with no mesh has no body to keep out of.
        (target.measured && !bound.arms.is_empty()).then_some(bound)
    }
}

impl AvoidOp {
    fn observe<const N: usize>(&self, view: BlockView<N>, scratch: &mut Scratch<N>, scene: &mut ArmsAndBody<N>) {
        let (source, target, Scratch { sole, source_colliders, hands }) =
            (&view.pair.source, &view.pair.target, scratch);
        let (source_pose, joints) = (view.source.joints(), view.state.pose.joints());
        Collider::pose_all(&target.surface.shapes, joints, &mut scene.colliders);
        scene.colliders.iter_mut().for_each(|collider| collider.radii += self.settings.margin.max(0.0));
        if source.surface.measured {
            Collider::pose_all(&source.surface.shapes, source_pose, source_colliders);
        }
        hands.extend(scene.arms.drain(..).map(PosedArm::into_hand));
        for [source_arm, arm] in &self.arms {
            let goal = view.goal(arm.chain);
            let mut posed = PosedArm::new(arm, joints, &view.at_goal(arm.chain, &goal), goal.swivel, sole, hands.pop());
            (posed.free, posed.paired) = (-goal.hold_weight + 1.0, goal.pair_weight);
            posed.allowed = [(-self.settings.margin.min(0.0)).into(); 5];
            if source.surface.measured {
                let hand = LimbAtGoal::unmoved(source_pose, &source.rig.tree, source_arm.hinge_joint.joints[2]);
                let source_posed = PosedArm::new(source_arm, source_pose, &hand, SimdFloat::ZERO, sole, hands.pop());
                for (allowed, penetration) in posed.allowed.iter_mut().zip(source_posed.penetrations(
                    source_colliders,
                    source_posed.elbow,
                    source_posed.goal,
                )) {
                    *allowed = *allowed + penetration.depth * (arm.length / source_arm.length);
                }
                hands.push(source_posed.into_hand());
            }
            scene.arms.push(posed);
        }
    }

    fn resolve<const N: usize>(&self, scene: &ArmsAndBody<N>, pushes: &mut [Push<N>; 2]) {
        resolve_arms(
            &scene.arms,
            &scene.colliders,
            pushes,
            [self.settings.swivel, self.settings.limit].map(f32::to_radians),
        );
    }
}

fn controls_of<const N: usize>(arm: &PosedArm<N>, push: &Push<N>) -> [SimdFloat<N>; PER_ARM] {
    if push.is_zero() {
        return [SimdFloat::ZERO; PER_ARM];
    }
    let (Push { shift, swivel }, wrist) = (*push, arm.goal + push.shift);
    let rotation = arm.hand_turn(arm.elbow_at(wrist, swivel), wrist).to_scaled_axis();
    [shift.x, shift.y, shift.z, swivel, rotation.x, rotation.y, rotation.z]
}

impl Op for AvoidOp {
    type LiveState = LiveState;

    fn control_channels(&self) -> usize {
        PER_ARM * self.arms.len()
    }

    fn new_live_state(&self) -> LiveState {
        let points = self.arms.iter().flatten().map(|arm| arm.skin.sole.points.len()).max().unwrap_or(0);
        let colliders = || Vec::with_capacity(self.max_shapes);
        let hands = (0..=self.arms.len()).map(|_| Vec::with_capacity(points)).collect();
        LiveState {
            scene: ArmsAndBody { arms: Vec::with_capacity(self.arms.len()), colliders: colliders() },
            scratch: Scratch { sole: PosedSole::with_capacity(points), source_colliders: colliders(), hands },
            ..LiveState::default()
        }
    }

    fn prepare_live(
        &self,
        view: FrameView<1>,
        delta_time: Option<f32>,
        live_state: &mut LiveState,
        controls: &mut [f32],
    ) {
        self.observe(view.block(), &mut live_state.scratch, &mut live_state.scene);
        let mut pushes = [Push::NONE; 2];
        self.resolve(&live_state.scene, &mut pushes);
        for (index, (arm, controls)) in live_state.scene.arms.iter().zip(controls.chunks_mut(PER_ARM)).enumerate() {
            let (shift, swivel) = (&mut live_state.shifts[index], &mut live_state.swivels[index]);
            let wanted = (pushes[index].shift.lane(0), pushes[index].swivel.0[0]);
            match delta_time {
                Some(delta_time) => {
                    shift.step_towards(wanted.0, 0.5 * self.settings.ease, delta_time);
                    swivel.step_towards(wanted.1, 0.5 * self.settings.ease, delta_time);
                }
                None => {
                    (*shift, *swivel) = (
                        DampedSpring { value: wanted.0, velocity: Vec3::ZERO },
                        DampedSpring { value: wanted.1, velocity: 0.0 },
                    )
                }
            }
            let push = Push { shift: shift.value.into(), swivel: swivel.value.into() };
            controls.copy_from_slice(&controls_of(arm, &push).map(|control| control.0[0]));
        }
    }

    /// Frees every frame, smooths, and does both again over ever shorter times, so that the arm makes way early.
    fn prepare_clip(&self, context: &ClipContext) -> Controls {
        let (padding, frames, mut scratch) = (context.analysis.padding(), context.frames(), Scratch::default());
        let (mut scenes, mut pushes) = (Vec::new(), Vec::new());
        context.for_each_block(|_, view| {
            let (mut scene, mut first) = (ArmsAndBody::default(), [Push::NONE; 2]);
            self.observe(view, &mut scratch, &mut scene);
            self.resolve(&scene, &mut first);
            // An arm that is clear as it stands need not be tried again until it is pushed.
            scene.arms.iter_mut().zip(&first).for_each(|(arm, push)| arm.is_clear = push.is_zero());
            scenes.push(scene);
            pushes.push(first);
        });
        let mut controls = context.empty_controls(self.control_channels());
        for (round, fraction) in [1.0, 1.0, 0.7, 0.5].into_iter().enumerate() {
            for (scene, pushes) in scenes.iter().zip(&mut pushes).filter(|_| round > 0) {
                // Easing off first takes back what an earlier round overdid.
                *pushes = pushes.map(|push| push.weighted((1.0 - 0.3 * fraction).into()));
                self.resolve(scene, pushes);
            }
            let radius = context.analysis.frames_in(fraction * self.settings.ease);
            for arm in 0..self.arms.len() {
                if pushes.iter().all(|pushes| pushes[arm].is_zero()) {
                    continue;
                }
                let shifts =
                    padding.smooth(&unpack_blocks(frames, pushes.iter().map(|pushes| pushes[arm].shift)), radius);
                let swivels =
                    padding.smooth(&unpack_blocks(frames, pushes.iter().map(|pushes| pushes[arm].swivel)), radius);
                for (block, (scene, pushes)) in scenes.iter().zip(&mut pushes).enumerate() {
                    // Smoothing must not carry a push into the frames where a contact holds the hand.
                    let shift = load_block::<SimdVec3<LANES>>(&shifts, block)
                        * scene.arms[arm].free.smoothstep_between(0.0, 0.5);
                    pushes[arm] = Push { shift, swivel: load_block(&swivels, block) };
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

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, controls: &[SimdFloat<N>]) {
        vectorised!(N, {
            for ([_, arm], controls) in self.arms.iter().zip(controls.chunks(PER_ARM)) {
                let (goal, rotation) = (frame.goal(arm.chain), SimdVec3::from_slice(&controls[4..]));
                (goal.position, goal.swivel) =
                    (goal.position + SimdVec3::from_slice(controls), goal.swivel + controls[3]);
                if !rotation.is_zero() {
                    goal.rotation = SimdQuat::from_scaled_axis(rotation) * goal.rotation;
                }
            }
        });
    }

    fn draw(&self, after: FrameView<LANES>, _: &[f32], debug_draw: &mut DebugDraw) {
        let shapes = after.pair.target.surface.shapes.iter().map(|shape| shape.posed(after.joint(shape.joint)));
        debug_draw.extend(shapes.map(|Shape { center, axes, radii, .. }| {
            (DebugKind::Body, DebugGeometry::Ellipsoid { center, axes, radii })
        }));
    }
}
