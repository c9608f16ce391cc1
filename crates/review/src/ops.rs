//! Reads a stack as it was written.

use rigcast_retarget::stack::{Setting, StackSpec, WrittenOp};
use serde_json::{Map, Value};

/// Each setting that is tried costs a solve.
const MAX_SUSPECTS: usize = 16;

pub fn op_type(op: &Map<String, Value>) -> &str {
    op.get("type").and_then(Value::as_str).unwrap_or_default()
}

/// The ops that run.
pub(crate) fn running_ops(stack: &StackSpec, profiles: &[String], lod: u32) -> Vec<WrittenOp> {
    stack.written_ops(profiles).into_iter().filter(|op| op.switched_off_by(lod).is_none()).collect()
}

/// What someone has set that changes a baked clip: each key alone, and then all the keys of an op that has several.
pub fn hand_set(stack: &StackSpec, profiles: &[String], lod: u32) -> Vec<Vec<Setting>> {
    let matters = |setting: &Setting| !setting.is_redundant && !["name", "max_lod"].contains(&setting.key.as_str());
    let of_op = |op: WrittenOp| op.settings.into_iter().filter(matters).collect::<Vec<_>>();
    let by_op: Vec<Vec<Setting>> = running_ops(stack, profiles, lod).into_iter().map(of_op).collect();
    let mut suspects: Vec<Vec<Setting>> = Vec::new();
    let alone = by_op.iter().flatten().map(|setting| vec![setting.clone()]);
    for settings in alone.chain(by_op.iter().filter(|settings| settings.len() > 1).cloned()) {
        if suspects.len() < MAX_SUSPECTS && !suspects.contains(&settings) {
            suspects.push(settings);
        }
    }
    suspects
}
