//! The `pin` op.

use glam::{Quat, Vec3};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Op, Settings, Stage};
use crate::frame::Frame;
use crate::geometry::from_degrees;
use crate::lanes::{Real, Turn};
use crate::stack::Binder;

/// Keeps IK, weapon and prop joints on other joints.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Pin {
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
    joint: usize,
    leader: usize,
    leader_parent: usize,
    /// At rest: from the leader to the joint, the lengths of both their bones, and from the joint's axes to the leader's.
    gap: Vec3,
    lengths: [f32; 2],
    axes: Quat,
}

pub struct Bound {
    settings: Pin,
    nudge: Quat,
    /// Each after the pins that move it or its leader.
    pins: Vec<Pinned>,
}

impl Settings for Pin {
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
    type Op = Bound;

    fn bind(self, binder: &mut Binder) -> Option<Bound> {
        let (rig, place) = (binder.target(), binder.place.at("joints"));
        let leaders = if self.from_source { &binder.pair.source.rig.tree } else { &rig.tree };
        let mut pins = Vec::new();
        for (name, leader_name) in self.joints.as_ref().unwrap_or(&rig.spec.pins) {
            let joint = binder.joint(name, place.key(name));
            let leader = if self.from_source {
                binder.source_joint(leader_name, place.at(name))
            } else {
                binder.joint(leader_name, place.at(name))
            };
            let (Some(joint), Some(leader)) = (joint, leader) else { continue };
            if !self.from_source && !self.leave_children && rig.tree.holds(joint, leader) {
                binder.problems.push(
                    place
                        .at(name)
                        .error(format!("\"{name}\" cannot be pinned to \"{leader_name}\", which moves with it")),
                );
            }
            pins.extend((self.from_source || binder.covers(leader)).then(|| Pinned {
                joint,
                leader,
                leader_parent: leaders.parent[leader],
                gap: rig.tree.at(joint) - leaders.at(leader),
                lengths: [leaders.offset[leader].length(), rig.tree.offset[joint].length()],
                axes: leaders.rest[leader].axes * rig.tree.rest[joint].axes.inverse(),
            }));
        }
        let moves = |first: &Pinned, then: &Pinned| {
            let carries = |joint: usize| rig.tree.holds(first.joint, joint);
            first.joint != then.joint && (carries(then.joint) || !self.from_source && carries(then.leader))
        };
        for placed in 0..pins.len() {
            let waiting = &pins[placed..];
            let free = waiting.iter().position(|pin| !waiting.iter().any(|other| moves(other, pin)));
            pins.swap(placed, placed + free.unwrap_or(0));
        }
        (!pins.is_empty()).then(|| Bound { nudge: from_degrees(self.rotation_offset), settings: self, pins })
    }
}

impl Op for Bound {
    type Memory = ();

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, _: &[Real<N>]) {
        let (settings, tree) = (&self.settings, &frame.pair.target.rig.tree);
        for &Pinned { joint, leader, leader_parent, gap, lengths: [leader_length, length], axes } in &self.pins {
            let pose = &frame.state.pose;
            let (turn, at, from, growth) = if settings.from_source {
                let growth = frame.source.growth(&frame.pair.source.rig.tree, leader);
                (frame.source.turn[leader], frame.source_at(leader), frame.source_at(leader_parent), growth)
            } else {
                (pose.turn[leader], pose.at[leader], pose.at[leader_parent], pose.growth[leader])
            };
            let (bone, parent) = (at - from, pose.at[tree.parent[joint]]);
            let at = match settings.translation {
                Translation::KeepOffset => at + turn.rotate(gap),
                Translation::Exact => at,
                Translation::Bone => parent + bone,
                Translation::BoneLengthened => parent + bone + bone.unit() * (length - leader_length),
                Translation::BoneScaled => {
                    parent + bone * if leader_length > 1e-9 { length / leader_length } else { 1.0 }
                }
                Translation::None => pose.at[joint],
            };
            let turn: Turn<N> = match settings.rotation {
                Rotation::KeepOffset => turn,
                Rotation::Exact => turn * axes,
                Rotation::None => pose.turn[joint],
            } * self.nudge;

            let pose = &mut frame.state.pose;
            pose.put(tree, joint, at + Vec3::from(settings.offset) + turn.rotate(Vec3::from(settings.local_offset)));
            pose.aim(tree, joint, turn);
            if settings.scale {
                pose.growth[joint] = growth;
            }
            if settings.leave_children {
                pose.keep_children(tree, joint);
            } else {
                pose.refresh(tree, joint);
            }
        }
    }
}
