//! The `twist` op.

use glam::{Quat, Vec3};
use rigcast_math::simd::{SimdFloat, SimdQuat, vectorised};
use rigcast_rig::{JointId, JointTree, Part, TargetPose};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::frame::Frame;
use crate::op::{Binder, Op, OpSettings, Stage};

/// Radians of roll from which a twist joint's part fades out, reaching zero at half a turn.
const FLIP_FADE_START: f32 = 2.7;
/// A twist joint takes a fraction of the roll by its place along the bone, within these bounds: at either end it would
/// do nothing.
const MIN_TWIST_FRACTION: f32 = 0.25;
/// See [`MIN_TWIST_FRACTION`].
const MAX_TWIST_FRACTION: f32 = 0.8;

/// Spreads a limb's roll over the rig's twist joints, each by its place along the bone, and limits how far a wrist
/// twists.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TwistSettings {
    /// Degrees that a wrist may twist against a forearm with no twist joints, before the forearm rolls with it.
    #[schemars(range(min = 0, max = 180))]
    wrist: f32,
    /// Degrees that a hand may twist in all, from palm down in a T-pose.
    #[schemars(range(min = 0, max = 180))]
    limit: f32,
}

impl Default for TwistSettings {
    fn default() -> Self {
        Self { wrist: 45.0, limit: 150.0 }
    }
}

/// The roll of one joint against another, about a bone.
struct Roll {
    fixed: JointId,
    rolling: JointId,
    /// The rotation between the two that counts as no roll.
    neutral: Quat,
    /// As at rest, carried by `rolling`.
    axis: Vec3,
}

impl Roll {
    #[inline(always)]
    fn roll_angle<const N: usize>(&self, pose: &TargetPose<N>) -> SimdFloat<N> {
        (SimdQuat::from(self.neutral.inverse()) * pose.rotation[self.fixed].inverse() * pose.rotation[self.rolling])
            .twist_angle(self.axis.into())
    }
}

/// A roll of half a turn could be either way, so its fraction fades out rather than flipping.
#[inline(always)]
fn flip_fade<const N: usize>(angle: SimdFloat<N>) -> SimdFloat<N> {
    angle.abs().smoothstep_between(std::f32::consts::PI, FLIP_FADE_START)
}

/// The part of a roll that is past a limit, which starts softly.
#[inline(always)]
fn excess_over<const N: usize>(angle: SimdFloat<N>, degrees: f32) -> SimdFloat<N> {
    let (start, room) = (0.8 * degrees.to_radians(), 0.2 * degrees.to_radians());
    let excess = (angle.abs() - angle.abs().soft_clamp(start.into(), room.into())) * flip_fade(angle);
    angle.if_positive(excess, -excess)
}

struct TwistedBone {
    joint: JointId,
    next: JointId,
    /// As at rest, carried by `joint`.
    axis: Vec3,
    roll: Roll,
    /// Twist joints, parents first, each with its fraction of the roll.
    fractions: Vec<(JointId, f32)>,
    /// For a forearm, the hand's roll from the T-pose.
    wrist: Option<Roll>,
}

impl TwistedBone {
    /// Sets one of its joints to `base_rotation`, rolled about the bone. The chain's next joint stays put, and all else
    /// that hangs from this one rolls with it.
    fn roll_joint<const N: usize>(
        &self,
        tree: &JointTree,
        pose: &mut TargetPose<N>,
        joint: JointId,
        base_rotation: SimdQuat<N>,
        roll: SimdFloat<N>,
    ) {
        vectorised!(N, {
            let (rotation, position) = (pose.rotation[self.next], pose.position[self.next]);
            pose.set_rotation(tree, joint, base_rotation * SimdQuat::from_axis_angle(self.axis.into(), roll));
            if tree.is_ancestor_or_self(joint, self.next) {
                pose.update_subtree_above(tree, joint, self.next);
                pose.set_rotation(tree, self.next, rotation);
                pose.offset_positions(&tree.subtree(self.next)[1..], pose.position[self.next] - position);
            } else {
                pose.update_subtree(tree, joint);
            }
        });
    }
}

pub struct TwistOp {
    settings: TwistSettings,
    bones: Vec<TwistedBone>,
}

impl OpSettings for TwistSettings {
    const NAME: &'static str = "twist";
    const STAGE: Stage = Stage::Finish;
    const EXAMPLE: &'static str = r#"[[op]]
type = "pelvis"

[[op]]
type = "fk"

# Thin wrists: the forearm takes over from 30°.
[[op]]
type = "twist"
wrist = 30
"#;
    type Op = TwistOp;

    fn bind(self, binder: &mut Binder) -> Option<TwistOp> {
        let (calibrated, rig, tree) = (&binder.pair.target, binder.target(), &binder.target().tree);
        // Its animator has seen this very skeleton twist, and its twist joints come over as they were keyed.
        if binder.pair.keeps_authored_moves() {
            return None;
        }
        let mut bones = Vec::new();
        for (_, chain) in binder.chains() {
            for (place, bone) in chain.joints.windows(2).enumerate() {
                let (joint, next) = (bone[0], bone[1]);
                let (along, axis) = (
                    tree.rest_position(next) - tree.rest_position(joint),
                    (tree.rest_position(next) - tree.rest_position(joint)).normalize_or(Vec3::Y),
                );
                // A limb's upper bone rolls at its base, and its skin must lag there; other bones roll at their far end.
                let at_base = place == 0 && chain.limb().is_some() && chain.goal;
                let fraction = |&twist: &JointId| {
                    let fraction = ((tree.rest_position(twist) - tree.rest_position(joint)).dot(axis)
                        / along.length().max(1e-9))
                    .clamp(MIN_TWIST_FRACTION, MAX_TWIST_FRACTION);
                    (twist, if at_base { fraction - 1.0 } else { fraction })
                };
                let owned = |twist: &&JointId| {
                    rig.twist.contains(twist)
                        && tree.ancestors_and_self(**twist).find(|&above| rig.in_chain(above)) == Some(joint)
                };
                let fractions: Vec<(JointId, f32)> = tree.subtree(joint).iter().filter(owned).map(fraction).collect();
                let (fixed, rolling) = if at_base { (tree.parent[joint], joint) } else { (joint, next) };
                let is_forearm = matches!(chain.part, Some(Part::Arm(_)))
                    && calibrated.humanoid.is_some()
                    && !tree.is_tip(next)
                    && next == chain.end();
                let neutral = calibrated.t_pose.rotation[joint].inverse() * calibrated.t_pose.rotation[next];
                let wrist = is_forearm.then(|| Roll { fixed, rolling, neutral, axis: neutral.inverse() * axis });
                if is_forearm || !fractions.is_empty() {
                    bones.push(TwistedBone {
                        joint,
                        next,
                        axis,
                        roll: Roll { fixed, rolling, neutral: Quat::IDENTITY, axis },
                        fractions,
                        wrist,
                    });
                }
            }
        }
        (!bones.is_empty()).then_some(TwistOp { settings: self, bones })
    }
}

impl Op for TwistOp {
    type LiveState = ();

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, _: &[SimdFloat<N>]) {
        let (tree, pose) = (&frame.pair.target.rig.tree, &mut frame.state.pose);
        vectorised!(N, {
            for bone in &self.bones {
                if let Some(wrist) = &bone.wrist {
                    let excess = excess_over(wrist.roll_angle(pose), self.settings.limit);
                    if excess.abs().any_positive() {
                        pose.local_rotation[wrist.rolling] =
                            pose.local_rotation[wrist.rolling] * SimdQuat::from_axis_angle(wrist.axis.into(), -excess);
                        pose.update_subtree(tree, wrist.rolling);
                    }
                }
                let (angle, base_rotation) = (bone.roll.roll_angle(pose), pose.rotation[bone.joint]);
                if bone.fractions.is_empty() {
                    let excess = excess_over(angle, self.settings.wrist);
                    if excess.abs().any_positive() {
                        bone.roll_joint(tree, pose, bone.joint, base_rotation, excess);
                    }
                }
                for &(joint, fraction) in &bone.fractions {
                    bone.roll_joint(tree, pose, joint, base_rotation, angle * flip_fade(angle) * fraction);
                }
            }
        });
    }
}
