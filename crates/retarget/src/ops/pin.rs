//! The `pin` op.

use glam::{Quat, Vec3};
use indexmap::IndexMap;
use rigcast_math::geometry::from_degrees;
use rigcast_math::simd::{SimdFloat, SimdQuat};
use rigcast_rig::JointId;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::frame::Frame;
use crate::op::{Binder, Op, OpSettings, Stage};

/// Keeps IK, weapon and prop joints on other joints.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PinSettings {
    /// `joint = "leader"`. Unless given, the `[pins]` of the target's rig.
    joints: Option<IndexMap<String, String>>,
    /// Takes the leaders from the source's skeleton.
    from_source: bool,
    /// How the joint is placed.
    translation: Translation,
    /// How it is turned.
    rotation: Rotation,
    /// Takes the leader's animated scale too.
    scale: bool,
    /// Leaves the joint's children where they are.
    leave_children: bool,
    /// Metres left, up and forward in the world.
    offset: [f32; 3],
    /// Metres left, up and forward as the joint lies at rest, turning with it.
    local_offset: [f32; 3],
    /// Degrees about those same axes.
    rotation_offset: [f32; 3],
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Translation {
    /// On the leader, keeping the offset that the two have at rest.
    #[default]
    KeepOffset,
    /// Exactly on the leader.
    Exact,
    /// As far from its own parent, and the same way, as the leader is from the leader's.
    Bone,
    /// The same, lengthened by the difference between the two bones at rest.
    BoneLengthened,
    /// The same, scaled by their ratio at rest.
    BoneScaled,
    /// Where it is.
    None,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Rotation {
    /// With the leader, keeping the angle that the two have at rest.
    #[default]
    KeepOffset,
    /// With its axes on the leader's.
    Exact,
    /// As it is.
    None,
}

struct Pinned {
    joint: JointId,
    leader: JointId,
    leader_parent: JointId,
    /// From the leader to the joint, at rest.
    gap: Vec3,
    /// The lengths of the leader's bone and of the joint's, at rest.
    lengths: [f32; 2],
    /// From the joint's axes to the leader's, at rest.
    axes: Quat,
}

pub struct PinOp {
    settings: PinSettings,
    rotation_offset: Quat,
    /// Each after the pins that move it or its leader.
    pins: Vec<Pinned>,
}

impl OpSettings for PinSettings {
    const NAME: &'static str = "pin";
    const STAGE: Stage = Stage::Finish;
    const EXAMPLE: &'static str = r#"[[op]]
type = "pelvis"

[[op]]
type = "fk"

# The weapon joint rides exactly on the right hand.
[[op]]
type = "pin"
joints = { ik_hand_gun = "hand_r" }
translation = "exact"
rotation = "exact"
"#;
    type Op = PinOp;

    fn bind(self, binder: &mut Binder) -> Option<PinOp> {
        let (rig, path) = (binder.target(), binder.path.at("joints"));
        let leaders = if self.from_source { &binder.pair.source.rig.tree } else { &rig.tree };
        let mut pins = Vec::new();
        for (name, leader_name) in self.joints.as_ref().unwrap_or(&rig.spec.pins) {
            let joint = binder.joint(name, path.key(name));
            let leader = if self.from_source {
                binder.source_joint(leader_name, path.at(name))
            } else {
                binder.joint(leader_name, path.at(name))
            };
            let (Some(joint), Some(leader)) = (joint, leader) else { continue };
            if !self.from_source && !self.leave_children && rig.tree.is_ancestor_or_self(joint, leader) {
                binder.problems.push(
                    path.at(name)
                        .error(format!("\"{name}\" cannot be pinned to \"{leader_name}\", which moves with it")),
                );
            }
            pins.extend((self.from_source || binder.covers(leader)).then(|| Pinned {
                joint,
                leader,
                leader_parent: leaders.parent[leader],
                gap: rig.tree.rest_position(joint) - leaders.rest_position(leader),
                lengths: [leaders.rest_offset[leader].length(), rig.tree.rest_offset[joint].length()],
                axes: leaders.rest[leader].orientation * rig.tree.rest[joint].orientation.inverse(),
            }));
        }
        let moves = |first: &Pinned, then: &Pinned| {
            let carries = |joint: JointId| rig.tree.is_ancestor_or_self(first.joint, joint);
            first.joint != then.joint && (carries(then.joint) || !self.from_source && carries(then.leader))
        };
        // Sorts the pins so that none is moved by a later one.
        for placed in 0..pins.len() {
            let waiting = &pins[placed..];
            let free = waiting.iter().position(|pin| !waiting.iter().any(|other| moves(other, pin)));
            pins.swap(placed, placed + free.unwrap_or(0));
        }
        (!pins.is_empty()).then(|| PinOp { rotation_offset: from_degrees(self.rotation_offset), settings: self, pins })
    }
}

impl Op for PinOp {
    type LiveState = ();

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, _: &[SimdFloat<N>]) {
        let (settings, tree) = (&self.settings, &frame.pair.target.rig.tree);
        for &Pinned { joint, leader, leader_parent, gap, lengths: [leader_length, length], axes } in &self.pins {
            let pose = &frame.state.pose;
            let (rotation, position, from, growth) = if settings.from_source {
                let growth = frame.source.scale_from_rest(&frame.pair.source.rig.tree, leader);
                (
                    frame.source.rotation[leader],
                    frame.scaled_source_position(leader),
                    frame.scaled_source_position(leader_parent),
                    growth,
                )
            } else {
                (pose.rotation[leader], pose.position[leader], pose.position[leader_parent], pose.scale_factor[leader])
            };
            let (bone, parent) = (position - from, pose.position[tree.parent[joint]]);
            let position = match settings.translation {
                Translation::KeepOffset => position + rotation.rotate(gap),
                Translation::Exact => position,
                Translation::Bone => parent + bone,
                Translation::BoneLengthened => parent + bone + bone.normalize_or_zero() * (length - leader_length),
                Translation::BoneScaled => {
                    parent + bone * if leader_length > 1e-9 { length / leader_length } else { 1.0 }
                }
                Translation::None => pose.position[joint],
            };
            let rotation: SimdQuat<N> = match settings.rotation {
                Rotation::KeepOffset => rotation,
                Rotation::Exact => rotation * axes,
                Rotation::None => pose.rotation[joint],
            } * self.rotation_offset;

            let pose = &mut frame.state.pose;
            pose.set_position(
                tree,
                joint,
                position + Vec3::from(settings.offset) + rotation.rotate(Vec3::from(settings.local_offset)),
            );
            pose.set_rotation(tree, joint, rotation);
            if settings.scale {
                pose.scale_factor[joint] = growth;
            }
            if settings.leave_children {
                pose.keep_children(tree, joint);
            } else {
                pose.update_subtree(tree, joint);
            }
        }
    }
}
