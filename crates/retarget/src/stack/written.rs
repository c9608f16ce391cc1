//! Which line of a stack's document gives an op each of its settings, for tools that name a line to edit.

use rigcast_rig::Key;
use serde_json::Value;

use super::{StackSpec, resolve};

/// A key that someone wrote, on an op, on a sub-stack around it or in a profile.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    /// The name of the op or sub-stack that it is for.
    pub op: String,
    pub key: String,
    pub value: Value,
    pub path: Vec<Key>,
    /// Whether the op would do the same without it.
    pub is_redundant: bool,
}

#[derive(Clone, Debug)]
pub struct WrittenOp {
    pub kind: &'static str,
    pub name: String,
    pub path: Vec<Key>,
    /// Those that hold, less any that a profile overrides.
    pub settings: Vec<Setting>,
}

impl WrittenOp {
    /// The setting that keeps it from running at a level of detail.
    pub fn switched_off_by(&self, lod: u32) -> Option<&Setting> {
        self.settings.iter().find(|Setting { key, value, .. }| match key.as_str() {
            "enabled" => *value == false,
            "weight" => value.as_f64() == Some(0.0),
            "max_lod" => value.as_u64().is_some_and(|max| max < lod.into()),
            _ => false,
        })
    }
}

impl StackSpec {
    /// Every op in order, whether it runs or not.
    pub fn written_ops(&self, profiles: &[String]) -> Vec<WrittenOp> {
        resolve::walk(self, profiles, &mut Vec::new()).1
    }

    /// The stack with the lines of some settings taken out.
    pub fn without(&self, settings: &[&Setting]) -> Self {
        let mut document = serde_json::json!(self);
        for Setting { key, path, .. } in settings {
            let table = path[..path.len() - 1].iter().try_fold(&mut document, |above, step| match step {
                Key::Name(name) => above.get_mut(name),
                Key::Index(index) => above.get_mut(index),
            });
            table.and_then(Value::as_object_mut).map(|table| table.shift_remove(key));
        }
        serde_json::from_value(document).unwrap_or_else(|_| self.clone())
    }
}
