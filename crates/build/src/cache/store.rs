//! What the shared cache needs of a store, and how an entry lies in one.

use rigcast_config::StoreSettings;

use crate::Key;

/// A larger result is not shared, and a larger object is not read.
pub const MAX_ENTRY: usize = 256 << 20;

/// Objects by name. Calls block, come from many threads at once, and must end in bounded time.
pub trait Store: Send + Sync {
    fn has(&self, name: &str) -> Result<bool, StoreError>;
    /// An object above [`MAX_ENTRY`] comes back empty.
    fn get(&self, name: &str) -> Result<Option<Vec<u8>>, StoreError>;
    /// Replaces what is there, whole or not at all.
    fn put(&self, name: &str, bytes: Vec<u8>) -> Result<(), StoreError>;
}

pub type Connect = fn(&StoreSettings) -> Result<Box<dyn Store>, StoreError>;

/// A failed request. It is shown to users, so it holds no credentials.
#[derive(Clone, Debug)]
pub struct StoreError {
    pub message: String,
    pub help: Option<&'static str>,
    /// The store works and said no, so other kinds of request may still succeed.
    pub is_refusal: bool,
}

impl StoreError {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), help: None, is_refusal: false }
    }

    pub fn with_help(self, help: &'static str) -> Self {
        Self { help: Some(help), ..self }
    }
}

/// Names this build of rigcast. Results pass only between equal ones.
pub fn release() -> String {
    format!("rigcast-{}-{}", env!("CARGO_PKG_VERSION"), &Key::product().to_string()[..8])
}

/// A folder for each release lets an old one's entries be removed together.
pub(super) fn name_of(key: Key) -> String {
    let key = key.to_string();
    format!("{}/{}/{}", release(), &key[..2], &key[2..])
}

/// An entry's checksum. It covers the key, so that a valid entry under the wrong name is caught too.
fn seal_of(key: Key, result: &[u8]) -> Key {
    Key::join([&key.0[..], &Key::of_bytes(result).0])
}

pub(super) fn sealed(key: Key, result: &[u8]) -> Vec<u8> {
    [&seal_of(key, result).0, result].concat()
}

pub(super) fn unsealed(key: Key, entry: &[u8]) -> Option<&[u8]> {
    entry.split_first_chunk().filter(|(seal, result)| **seal == seal_of(key, result).0).map(|(_, result)| result)
}
