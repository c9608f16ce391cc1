//! Checks every count in a crate file against the file's size.
//!
//! `openusd` allocates what a count claims before it reads, and a failed allocation ends the process.

use std::io::Cursor;

use openusd::usdc::CrateFile;

use crate::error::Fallible;

/// LZ4 packs at most 255 to one, and an integer takes at least two bits before that.
const MAX_COMPRESSION_RATIO: u64 = 1_024;
const MAX_NESTING: usize = 64;

// The bits of a value's 64-bit handle, whose low 48 are its place in the file.
const ARRAY: u64 = 1 << 63;
const INLINED: u64 = 1 << 62;
const COMPRESSED: u64 = 1 << 61;

// The numbers of the types that hold counts.
const HALF: u8 = 7;
const DOUBLE: u8 = 9;
const DICTIONARY: u8 = 31;
const TOKEN_EDITS: u8 = 32;
const REFERENCE_EDITS: u8 = 35;
const LONG_EDITS: [u8; 2] = [37, 39];
const LAST_EDITS: u8 = 39;
const LISTS: [u8; 7] = [40, 41, 45, 48, 49, 50, 58];
const TIME_SAMPLES: u8 = 46;
const BOXES: [u8; 2] = [52, 53];
const PAYLOAD_EDITS: u8 = 55;

pub fn check(bytes: &[u8]) -> Fallible<()> {
    let minor = bytes.get(9).copied().unwrap_or(u8::MAX);
    if minor < 4 {
        return Err(format!("it is a crate of version 0.{minor}, which is too old to read; save it again"));
    }
    let damaged = || "it is damaged or truncated; export or copy it again".to_owned();
    let mut walk = Walk { bytes, at: 16, minor, visits_left: 16 * bytes.len() };
    walk.sections().ok_or_else(damaged)?;
    for field in CrateFile::open(Cursor::new(bytes)).map_err(super::values::explain)?.fields {
        let value = field.value_rep;
        let flags = [(value.is_array(), ARRAY), (value.is_inlined(), INLINED), (value.is_compressed(), COMPRESSED)];
        let flags: u64 = flags.into_iter().filter(|(set, _)| *set).map(|(_, bit)| bit).sum();
        let kind = value.ty().map_or(0, |kind| kind as u64);
        walk.value(flags | kind << 48 | value.payload(), 0).ok_or_else(damaged)?;
    }
    Ok(())
}

struct Walk<'a> {
    bytes: &'a [u8],
    at: usize,
    minor: u8,
    /// Values may be shared, so a small file could take any time to walk.
    visits_left: usize,
}

impl Walk<'_> {
    fn skip(&mut self, length: u64) -> Option<&[u8]> {
        let passed = self.bytes.get(self.at..)?.get(..usize::try_from(length).ok()?)?;
        self.at += passed.len();
        Some(passed)
    }

    fn number(&mut self, size: u64) -> Option<u64> {
        Some(self.skip(size)?.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    /// A count of `size` bytes, of things that the file has room for at `ratio` to a byte.
    fn count(&mut self, size: u64, ratio: u64) -> Option<u64> {
        self.number(size).filter(|count| count / ratio <= self.bytes.len() as u64)
    }

    /// A count, and that many items of `size` bytes.
    fn list(&mut self, size: u64) -> Option<()> {
        let count = self.count(8, 1)?;
        self.skip(count * size).map(drop)
    }

    fn sections(&mut self) -> Option<()> {
        self.at = self.count(8, 1)? as usize;
        for _ in 0..self.count(8, 1)? {
            let (counts, packed_lists) = match self.skip(16)?.split(|&byte| byte == 0).next()? {
                b"TOKENS" => (2, 1),
                b"STRINGS" => (1, 0),
                b"FIELDS" => (1, 2),
                b"FIELDSETS" => (1, 1),
                b"PATHS" => (2, 3),
                b"SPECS" => (1, 3),
                _ => (0, 0),
            };
            let (start, _, next) = (self.count(8, 1)?, self.count(8, 1)?, self.at);
            self.at = start as usize;
            (0..counts).try_for_each(|_| self.count(8, MAX_COMPRESSION_RATIO).map(drop))?;
            (0..packed_lists).try_for_each(|_| self.list(1))?;
            self.at = next;
        }
        Some(())
    }

    fn value(&mut self, handle: u64, depth: usize) -> Option<()> {
        self.visits_left = self.visits_left.checked_sub(1).filter(|_| depth < MAX_NESTING)?;
        let (kind, place) = ((handle >> 48) as u8, usize::try_from(handle & ((1 << 48) - 1)).ok()?);
        if place == 0 || (handle & INLINED != 0 && handle & ARRAY == 0 && kind < DICTIONARY) {
            return Some(());
        }
        let back = std::mem::replace(&mut self.at, place);
        match kind {
            _ if handle & ARRAY != 0 => self.array(kind, handle & COMPRESSED != 0)?,
            DICTIONARY => self.dictionary(depth)?,
            TOKEN_EDITS..=LAST_EDITS | PAYLOAD_EDITS => self.edits(kind, depth)?,
            TIME_SAMPLES => {
                self.nested(depth)?;
                self.jump()?;
                (0..self.count(8, 1)?)
                    .try_for_each(|_| self.number(8).and_then(|sample| self.value(sample, depth + 1)))?;
            }
            _ if BOXES.contains(&kind) => self.nested(depth)?,
            _ if LISTS.contains(&kind) => self.list(1)?,
            _ => {}
        }
        self.at = back;
        Some(())
    }

    fn array(&mut self, kind: u8, compressed: bool) -> Option<()> {
        self.skip(if self.minor < 5 { 4 } else { 0 })?;
        let size = if self.minor < 7 { 4 } else { 8 };
        if !compressed {
            return self.count(size, 1).map(drop);
        }
        self.count(size, MAX_COMPRESSION_RATIO)?;
        // Floats are packed as whole numbers, or as indices into a table.
        if (HALF..=DOUBLE).contains(&kind) && self.number(1)? == u64::from(b't') {
            let entries = self.count(4, 1)?;
            self.skip(entries * (2 << (kind - HALF)))?;
        }
        self.list(1)
    }

    fn jump(&mut self) -> Option<()> {
        self.at = self.at.checked_add_signed(isize::try_from(self.number(8)? as i64).ok()?)?;
        Some(())
    }

    /// An offset to a handle.
    fn nested(&mut self, depth: usize) -> Option<()> {
        self.jump()?;
        self.number(8).and_then(|handle| self.value(handle, depth + 1))
    }

    fn dictionary(&mut self, depth: usize) -> Option<()> {
        (0..self.count(8, 1)?).try_for_each(|_| self.number(4).and_then(|_| self.nested(depth)))
    }

    /// A byte of flags, and a list for each flag but the first.
    fn edits(&mut self, kind: u8, depth: usize) -> Option<()> {
        (0..(self.number(1)? & 0x7e).count_ones()).try_for_each(|_| match kind {
            REFERENCE_EDITS => {
                (0..self.count(8, 1)?).try_for_each(|_| self.skip(24).map(drop).and_then(|()| self.dictionary(depth)))
            }
            PAYLOAD_EDITS => self.list(if self.minor < 8 { 8 } else { 24 }),
            _ => self.list(if LONG_EDITS.contains(&kind) { 8 } else { 4 }),
        })
    }
}
