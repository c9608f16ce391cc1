//! The `base_pose` op.

use glam::{Quat, Vec3};
use schemars::JsonSchema;
use serde::Deserialize;

use super::fk::local_copy;
use super::{Op, Settings, Stage};
use crate::frame::Frame;
use crate::lanes::{Real, Turn};
use crate::stack::Binder;

/// Copies the local transforms of joints that have the same name in both skeletons, with no
/// retargeting, as the pose that later ops start from.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct BasePose {
    /// Copies only this joint and those below it.
    from: Option<String>,
    /// Leaves out these joints and those below them.
    exclude: Vec<String>,
    /// Copies rotations alone, so that bones keep their length.
    rotation_only: bool,
}

struct Copied {
    joint: usize,
    model: usize,
    around: [Quat; 2],
    /// Makes the source's offset from its parent the target's.
    turn: Quat,
    scale: f32,
    rest: Vec3,
}

pub struct Bound {
    joints: Vec<Copied>,
    rotation_only: bool,
}

impl Settings for BasePose {
    const NAME: &'static str = "base_pose";
    const STAGE: Stage = Stage::Base;
    const EXAMPLE: &'static str = r#"# Face, hair and cloth joints that both skeletons share come across as they are.
[[op]]
type = "base_pose"
rotation_only = true

[[op]]
type = "pelvis"

[[op]]
type = "fk"
"#;
    type Op = Bound;

    fn bind(self, binder: &mut Binder) -> Option<Bound> {
        let (pair, rig, tree) = (binder.pair, binder.target(), &binder.target().tree);
        let top = self.from.map_or(Some(tree.world()), |name| binder.joint(&name, binder.place.at("from")));
        let excluded: Vec<usize> = self
            .exclude
            .iter()
            .enumerate()
            .filter_map(|(index, name)| binder.joint(name, binder.place.at("exclude").at(index)))
            .collect();
        let wanted = |joint: &&usize| {
            binder.covers(**joint)
                && tree.parent[**joint] == tree.file_parent[**joint]
                && !excluded.iter().any(|&top| tree.holds(top, **joint))
        };
        let copied = |&joint: &usize| {
            let model = pair.source.rig.joint(&rig.labels[joint])?;
            let ((from, from_factor), (onto, onto_factor)) =
                (pair.source.rig.tree.to_local_translation(model), tree.to_local_translation(joint));
            let scale = if onto_factor == 0.0 { 0.0 } else { from_factor / onto_factor };
            Some(Copied {
                joint,
                model,
                around: local_copy(pair, model, joint),
                turn: onto.inverse() * from,
                scale,
                rest: tree.offset[joint],
            })
        };
        Some(Bound {
            joints: tree.subtree(top?).iter().filter(wanted).filter_map(copied).collect(),
            rotation_only: self.rotation_only,
        })
    }
}

impl Op for Bound {
    type Memory = ();

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, _: &[Real<N>]) {
        let (source_tree, tree, pose) =
            (&frame.pair.source.rig.tree, &frame.pair.target.rig.tree, &mut frame.state.pose);
        for copied in &self.joints {
            let (turn, offset) = frame.source.relative(source_tree.file_parent[copied.model], copied.model);
            pose.local[copied.joint] = (Turn::from(copied.around[0]) * turn * copied.around[1]).normalized();
            if !self.rotation_only {
                pose.shift[copied.joint] = Turn::from(copied.turn).rotate(offset) * copied.scale - copied.rest;
                pose.growth[copied.joint] = frame.source.growth(source_tree, copied.model);
            }
        }
        pose.refresh(tree, tree.world());
    }
}
