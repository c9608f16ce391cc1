//! Reads a stack as it was written.

use rigcast_retarget::stack::StackSpec;
use rigcast_rig::Key;
use serde_json::{Map, Value};

pub type OpTable = Map<String, Value>;

pub fn op_type(op: &OpTable) -> &str {
    op.get("type").and_then(Value::as_str).unwrap_or_default()
}

/// Whether a key changes what an op does to a baked clip.
pub fn is_setting(key: &str) -> bool {
    !["type", "name", "max_lod", "op"].contains(&key)
}

/// Every op with its path in the document, those of nested stacks too.
pub(crate) fn ops_of(stack: &StackSpec) -> Vec<(Vec<Key>, &OpTable)> {
    fn gather<'a>(ops: impl Iterator<Item = &'a OpTable>, above: &[Key], found: &mut Vec<(Vec<Key>, &'a OpTable)>) {
        for (index, op) in ops.enumerate() {
            let path = [above, &["op".into(), index.into()]].concat();
            found.push((path.clone(), op));
            if let Some(nested) = op.get("op").and_then(Value::as_array) {
                gather(nested.iter().filter_map(Value::as_object), &path, found);
            }
        }
    }
    let mut found = Vec::new();
    gather(stack.op.iter().map(|op| &op.0), &[], &mut found);
    found
}
