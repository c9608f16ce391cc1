//! The kinds of document, and where each lives.

use std::sync::OnceLock;

use rigcast_retarget::stack::StackSpec;
use serde_json::Value;

use crate::{ClipDoc, ExportDoc, MANIFEST, Manifest, MapDoc, RigDoc, schema_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Manifest,
    Rig,
    Map,
    Stack,
    Export,
    Clip,
}

impl Kind {
    pub const ALL: [Self; 6] = [Self::Manifest, Self::Rig, Self::Map, Self::Stack, Self::Export, Self::Clip];

    /// Empty for the manifest, which is at the root.
    pub fn folder(self) -> &'static str {
        ["", "rigs", "configs/maps", "configs/stacks", "configs/exports", "configs/clips"][self as usize]
    }

    /// The kind and name of the document at `file`. A name is the path below the kind's folder.
    pub fn of(file: &str) -> Option<(Self, &str)> {
        let stem = file.strip_suffix(".toml")?;
        if file == MANIFEST {
            return Some((Self::Manifest, stem));
        }
        let named = |kind: Self| Some((kind, stem.strip_prefix(kind.folder())?.strip_prefix('/')?));
        let hidden = file.split('/').any(|part| part.starts_with('.'));
        Self::ALL[1..].iter().copied().find_map(named).filter(|_| !hidden)
    }

    pub fn file(self, name: &str) -> String {
        if self == Self::Manifest { MANIFEST.to_owned() } else { format!("{}/{name}.toml", self.folder()) }
    }

    pub fn schema(self) -> &'static Value {
        static SCHEMAS: [OnceLock<Value>; 6] = [const { OnceLock::new() }; 6];
        SCHEMAS[self as usize].get_or_init(match self {
            Self::Manifest => schema_of::<Manifest>,
            Self::Rig => schema_of::<RigDoc>,
            Self::Map => schema_of::<MapDoc>,
            Self::Stack => schema_of::<StackSpec>,
            Self::Export => schema_of::<ExportDoc>,
            Self::Clip => schema_of::<ClipDoc>,
        })
    }
}
