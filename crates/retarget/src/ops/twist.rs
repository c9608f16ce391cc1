//! The `twist` op.

use glam::{Quat, Vec3};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Op, Settings, Stage};
use crate::frame::Frame;
use crate::lanes::{Real, Turn, vectorised};
use crate::part::Part;
use crate::pose::Pose;
use crate::rig::tree::Tree;
use crate::stack::Binder;

/// Spreads a limb's roll over the rig's twist joints, each by its place along the bone, and keeps a
/// wrist from wringing.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Twist {
    /// Degrees that a wrist may twist against a forearm with no twist joints, before the forearm rolls with it.
    #[schemars(range(min = 0, max = 180))]
    wrist: f32,
    /// Degrees that a hand may twist in all, from palm down in a T-pose.
    #[schemars(range(min = 0, max = 180))]
    limit: f32,
}

impl Default for Twist {
    fn default() -> Self {
        Self { wrist: 70.0, limit: 150.0 }
    }
}

/// The roll of one joint against another, about a bone.
struct Roll {
    fixed: usize,
    rolling: usize,
    /// The turn between the two that counts as no roll.
    neutral: Quat,
    /// As at rest, carried by `rolling`.
    axis: Vec3,
}

impl Roll {
    #[inline(always)]
    fn angle<const N: usize>(&self, pose: &Pose<N>) -> Real<N> {
        (Turn::from(self.neutral.inverse()) * pose.turn[self.fixed].inverse() * pose.turn[self.rolling])
            .twist(self.axis.into())
    }
}

/// A roll of half a turn could be either way, so its share fades out rather than flipping.
#[inline(always)]
fn unambiguous<const N: usize>(angle: Real<N>) -> Real<N> {
    angle.abs().ease(std::f32::consts::PI, 2.7)
}

/// The part of a roll that is past a limit.
#[inline(always)]
fn beyond<const N: usize>(angle: Real<N>, degrees: f32) -> Real<N> {
    let (start, room) = (0.8 * degrees.to_radians(), 0.2 * degrees.to_radians());
    let excess = (angle.abs() - angle.abs().soft_cap(start.into(), room.into())) * unambiguous(angle);
    angle.if_positive(excess, -excess)
}

struct Bone {
    joint: usize,
    next: usize,
    /// As at rest, carried by `joint`.
    axis: Vec3,
    roll: Roll,
    /// Twist joints, parents first, each with its share of the roll.
    shares: Vec<(usize, f32)>,
    /// For a forearm, the hand's roll from the T-pose.
    wrist: Option<Roll>,
}

impl Bone {
    /// Rolls one of its joints from the turn `own`. The chain's own joints stay put, and all else that hangs
    /// from this one rolls with it.
    fn turn<const N: usize>(&self, tree: &Tree, pose: &mut Pose<N>, joint: usize, own: Turn<N>, roll: Real<N>) {
        vectorised!(N, {
            let (turn, at) = (pose.turn[self.next], pose.at[self.next]);
            pose.aim(tree, joint, own * Turn::about(self.axis.into(), roll));
            if tree.holds(joint, self.next) {
                pose.refresh_up_to(tree, joint, self.next);
                pose.aim(tree, self.next, turn);
                pose.carry(&tree.subtree(self.next)[1..], pose.at[self.next] - at);
            } else {
                pose.refresh(tree, joint);
            }
        });
    }
}

pub struct Bound {
    settings: Twist,
    bones: Vec<Bone>,
}

impl Settings for Twist {
    const NAME: &'static str = "twist";
    const STAGE: Stage = Stage::Finish;
    const EXAMPLE: &'static str = r#"[[op]]
type = "pelvis"

[[op]]
type = "fk"

# Thin wrists: the forearm takes over from 45°.
[[op]]
type = "twist"
wrist = 45
"#;
    type Op = Bound;

    fn bind(self, binder: &mut Binder) -> Option<Bound> {
        let (figure, rig, tree) = (&binder.pair.target, binder.target(), &binder.target().tree);
        let mut bones = Vec::new();
        for (_, chain) in binder.chains() {
            for (place, bone) in chain.joints.windows(2).enumerate() {
                let (joint, next) = (bone[0], bone[1]);
                let (along, axis) =
                    (tree.at(next) - tree.at(joint), (tree.at(next) - tree.at(joint)).normalize_or(Vec3::Y));
                // A limb's upper bone rolls at its base, and its skin must lag there; other bones roll at their far end.
                let at_base = place == 0 && chain.limb().is_some() && chain.goal;
                let share = |&twist: &usize| {
                    let share =
                        ((tree.at(twist) - tree.at(joint)).dot(axis) / along.length().max(1e-9)).clamp(0.25, 0.8);
                    (twist, if at_base { share - 1.0 } else { share })
                };
                let owned = |twist: &&usize| {
                    rig.twist.contains(twist) && tree.lineage(**twist).find(|&above| rig.in_chain(above)) == Some(joint)
                };
                let shares: Vec<(usize, f32)> = tree.subtree(joint).iter().filter(owned).map(share).collect();
                let (fixed, rolling) = if at_base { (tree.parent[joint], joint) } else { (joint, next) };
                let is_forearm = matches!(chain.part, Some(Part::Arm(_)))
                    && figure.humanoid.is_some()
                    && !tree.is_tip(next)
                    && next == chain.end();
                let neutral = figure.t_pose.turn[joint].inverse() * figure.t_pose.turn[next];
                let wrist = is_forearm.then(|| Roll { fixed, rolling, neutral, axis: neutral.inverse() * axis });
                if is_forearm || !shares.is_empty() {
                    bones.push(Bone {
                        joint,
                        next,
                        axis,
                        roll: Roll { fixed, rolling, neutral: Quat::IDENTITY, axis },
                        shares,
                        wrist,
                    });
                }
            }
        }
        (!bones.is_empty()).then_some(Bound { settings: self, bones })
    }
}

impl Op for Bound {
    type Memory = ();

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, _: &[Real<N>]) {
        let (tree, pose) = (&frame.pair.target.rig.tree, &mut frame.state.pose);
        vectorised!(N, {
            for bone in &self.bones {
                if let Some(wrist) = &bone.wrist {
                    let excess = beyond(wrist.angle(pose), self.settings.limit);
                    if excess.abs().any_positive() {
                        pose.local[wrist.rolling] = pose.local[wrist.rolling] * Turn::about(wrist.axis.into(), -excess);
                        pose.refresh(tree, wrist.rolling);
                    }
                }
                let (angle, own) = (bone.roll.angle(pose), pose.turn[bone.joint]);
                if bone.shares.is_empty() {
                    let excess = beyond(angle, self.settings.wrist);
                    if excess.abs().any_positive() {
                        bone.turn(tree, pose, bone.joint, own, excess);
                    }
                }
                for &(joint, share) in &bone.shares {
                    bone.turn(tree, pose, joint, own, angle * unambiguous(angle) * share);
                }
            }
        });
    }
}
