//! The arrays of an `.npz` file. Only those that are asked for are unpacked.

use std::io::{Cursor, Read};

use zip::ZipArchive;

use super::array::Array;
use crate::error::{Fallible, listed};
use crate::limits;

/// Deflate packs at most about a thousand to one, which a still pose comes near.
const MAX_RATIO: u64 = 1100;

pub struct Archive<'a> {
    zip: ZipArchive<Cursor<&'a [u8]>>,
    room: u64,
}

fn damaged(error: impl std::fmt::Display) -> String {
    format!("the archive is damaged or truncated ({error}); save or copy it again")
}

impl<'a> Archive<'a> {
    pub fn open(bytes: &'a [u8]) -> Fallible<Self> {
        let zip = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
        Ok(Self { zip, room: (bytes.len() as u64 * MAX_RATIO).min(limits::FILE_BYTES) })
    }

    fn keys(&self) -> impl Iterator<Item = &str> {
        self.zip.file_names().map(|name| name.trim_end_matches(".npy"))
    }

    pub fn has(&self, key: &str) -> bool {
        self.keys().any(|known| known == key)
    }

    pub fn list(&self) -> String {
        listed(self.keys())
    }

    /// The first of `keys` that it has.
    pub fn array(&mut self, keys: &[&'static str]) -> Fallible<Option<(&'static str, Array)>> {
        let place = |key: &&'static str| Some((*key, self.keys().position(|known| known == *key)?));
        let Some((key, index)) = keys.iter().find_map(place) else { return Ok(None) };
        let member = self.zip.by_index(index).map_err(damaged)?;
        let (size, mut bytes) = (member.size(), Vec::new());
        self.room = self.room.checked_sub(size).ok_or("the archive unpacks to more than the limit")?;
        member.take(size + 1).read_to_end(&mut bytes).map_err(damaged)?;
        Ok(Some((key, Array::parse(&bytes).map_err(|cause| format!("the array `{key}`: {cause}"))?)))
    }
}
