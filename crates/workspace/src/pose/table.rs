//! A pose as a table of a TOML file.

use rigcast_rig::{JointPose, PoseSpec};
use serde::Deserialize;
use serde::de::IntoDeserializer;
use toml_edit::{InlineTable, Item, TableLike, Value};

use crate::text::{number, rename_keys, set, table_at};

fn value(change: JointPose) -> Value {
    let triple = |values: [f32; 3]| values.into_iter().map(number).collect::<Value>();
    match change {
        JointPose::Turn(turn) => triple(turn),
        JointPose::Moved { turn, shift } => {
            let parts = [("turn", turn), ("shift", shift)].into_iter().filter(|(_, part)| *part != [0.0; 3]);
            parts.map(|(key, part)| (key, triple(part))).collect::<InlineTable>().into()
        }
    }
}

/// Makes the table called `name` say `pose`. Lines that say so already stay as they are, and comments stay.
pub(super) fn write_pose(parent: &mut dyn TableLike, name: &str, pose: &PoseSpec) {
    // A table written as dotted keys would vanish with its last key.
    if pose.is_empty() && table_at(parent, name).is_dotted() {
        parent.remove(name);
    }
    let table = table_at(parent, name);
    rename_keys(table, |joint| pose.contains_key(joint).then(|| joint.to_owned()));

    for (joint, &change) in pose {
        let stated = table.get(joint).and_then(Item::as_value).cloned();
        if stated.and_then(|stated| JointPose::deserialize(stated.into_deserializer()).ok()) != Some(change) {
            set(table, joint, value(change));
        }
    }
}
