//! Hashes of resolved values, and the named inputs that a job's key is made of.

use std::fmt;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

/// The first 128 bits of a BLAKE3 hash.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Key(#[serde(with = "serde_bytes")] pub(crate) [u8; 16]);

impl Key {
    pub fn of(value: &impl Serialize) -> Self {
        Self::of_bytes(&serde_json::to_vec(value).expect("hashed values have string keys"))
    }

    pub fn of_bytes(bytes: &[u8]) -> Self {
        blake3::hash(bytes).into()
    }

    /// Far quicker than [`Self::of`], for what is hashed once a job.
    pub(crate) fn join<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let mut bytes = Vec::with_capacity(256);
        for part in parts {
            bytes.extend((part.len() as u32).to_le_bytes());
            bytes.extend_from_slice(part);
        }
        Self::of_bytes(&bytes)
    }

    pub(crate) fn parse(hex: &str) -> Option<Self> {
        u128::from_str_radix(hex, 16).ok().filter(|_| hex.len() == 32).map(|bits| Self(bits.to_be_bytes()))
    }

    /// This build of rigcast, which gives the same bits on every system.
    pub(crate) fn product() -> Self {
        static PRODUCT: LazyLock<Key> = LazyLock::new(|| Key::of(&env!("RIGCAST_SOURCE_HASH")));
        *PRODUCT
    }
}

impl From<blake3::Hash> for Key {
    fn from(hash: blake3::Hash) -> Self {
        Self(std::array::from_fn(|index| hash.as_bytes()[index]))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", u128::from_be_bytes(self.0))
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// One of the things that an output is made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Input {
    Product,
    /// The take's keys, and the skeleton and skin that it plays on.
    Motion,
    SourceRig,
    /// The target's rig, skeleton, soles and shapes.
    Target,
    Map,
    /// The ops, with the profiles, LOD and root lock in use.
    Stack,
    /// Trim, rate, mirror, loop, contacts, markers, adjustments and events.
    ClipSettings,
    /// All that only the writer reads: names, format, mesh, key reduction and what an additive clip is against.
    Export,
}

impl Input {
    pub const ALL: [Self; 8] = [
        Self::Product,
        Self::Motion,
        Self::SourceRig,
        Self::Target,
        Self::Map,
        Self::Stack,
        Self::ClipSettings,
        Self::Export,
    ];
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Product => "rigcast",
            Self::Motion => "the source clip",
            Self::SourceRig => "the source rig",
            Self::Target => "the target",
            Self::Map => "the map",
            Self::Stack => "the stack",
            Self::ClipSettings => "the clip's settings",
            Self::Export => "the export",
        })
    }
}

/// The key of each input. A job's key is the hash of these and nothing else, so the reason given
/// for a rebuild is the real one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Keys([Key; 8]);

impl Keys {
    pub(crate) fn new(keys: impl IntoIterator<Item = (Input, Key)>) -> Self {
        keys.into_iter()
            .fold(Self::default().with(Input::Product, Key::product()), |all, (input, key)| all.with(input, key))
    }

    pub(crate) fn with(mut self, input: Input, key: Key) -> Self {
        self.0[input as usize] = key;
        self
    }

    /// The keys of an output that gathers several clips.
    pub(crate) fn merged(parts: &[Self]) -> Self {
        let merged = Input::ALL.map(|input| {
            let mut keys: Vec<Key> = parts.iter().map(|part| part.get(input)).collect();
            if keys.iter().all(|key| *key == keys[0]) {
                keys.truncate(1);
            }
            Key::join(keys.iter().map(|key| &key.0[..]))
        });
        Self(merged)
    }

    pub fn get(&self, input: Input) -> Key {
        self.0[input as usize]
    }

    pub fn iter(&self) -> impl Iterator<Item = (Input, Key)> + use<> {
        Input::ALL.into_iter().zip(self.0)
    }

    pub fn changed_since(&self, earlier: &Self) -> Vec<Input> {
        self.iter().filter(|&(input, key)| earlier.get(input) != key).map(|(input, _)| input).collect()
    }

    pub(crate) fn key(&self) -> Key {
        Key::of_bytes(self.0.map(|key| key.0).as_flattened())
    }
}
