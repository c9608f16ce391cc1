//! The stacks that need no file.

use serde_json::{Map, Value};

use super::{OpSpec, StackSpec};

/// Each op's type, and the last LOD at which it runs.
const DEFAULT: &[(&str, Option<u32>)] = &[
    ("pelvis", None),
    ("fk", None),
    ("plant", Some(1)),
    ("self_contact", Some(0)),
    ("reach", Some(1)),
    ("avoid", Some(0)),
    ("solve", Some(1)),
    ("twist", Some(1)),
    ("root", None),
    ("pin", None),
    ("curves", None),
];
const FK: &[(&str, Option<u32>)] = &[("pelvis", None), ("fk", None), ("curves", None)];

impl StackSpec {
    pub const BUILT_IN: [&str; 2] = ["default", "fk"];

    pub fn built_in(name: &str) -> Option<Self> {
        let (_, ops) = Self::BUILT_IN.into_iter().zip([DEFAULT, FK]).find(|(known, _)| *known == name)?;
        let table = |&(kind, max_lod): &(&str, Option<u32>)| {
            let mut table = Map::from_iter([("type".to_owned(), Value::from(kind))]);
            table.extend(max_lod.map(|lod| ("max_lod".to_owned(), lod.into())));
            OpSpec(table)
        };
        Some(Self { op: ops.iter().map(table).collect(), ..Self::default() })
    }
}
