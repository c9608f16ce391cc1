//! What is kept in memory between jobs.

use std::any::Any;
use std::collections::{BTreeMap, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use rigcast_config::{Diagnostic, Diagnostics};

use crate::Key;

/// A table with an entry for each file. It is saved sorted, so that a plan, which goes through the files in order,
/// also goes through memory in order.
pub(crate) type Table<K, V> = indexmap::IndexMap<K, V, foldhash::fast::RandomState>;

/// Ignores poisoning: a panic fails one job, and the others go on using the data.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Turns a panic into an error against `file`.
pub(crate) fn catch_panic<T>(file: &str, work: impl FnOnce() -> Result<T, Diagnostics>) -> Result<T, Diagnostics> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<&str>().copied().or(panic.downcast_ref::<String>().map(String::as_str));
        let error = Diagnostic::error(format!("rigcast failed on this file: {}", text.unwrap_or("a panic")));
        Err(error.in_file(file).with_help("this is a bug in rigcast; please report it, with the file").into())
    })
}

type Cell = Arc<OnceLock<Result<Arc<dyn Any + Send + Sync>, Diagnostics>>>;

struct Entry {
    cell: Cell,
    used: u64,
    bytes: usize,
}

#[derive(Default)]
struct Entries {
    by_key: HashMap<Key, Entry>,
    by_use: BTreeMap<u64, Key>,
    clock: u64,
    bytes: usize,
    cap: usize,
}

impl Entries {
    fn touch(&mut self, key: Key) -> &mut Entry {
        self.clock += 1;
        let entry = self.by_key.entry(key).or_insert_with(|| Entry { cell: Cell::default(), used: 0, bytes: 0 });
        self.by_use.remove(&entry.used);
        entry.used = self.clock;
        self.by_use.insert(self.clock, key);
        entry
    }

    fn remove(&mut self, key: Key) {
        if let Some(entry) = self.by_key.remove(&key) {
            self.by_use.remove(&entry.used);
            self.bytes -= entry.bytes;
        }
    }
}

/// An LRU cache whose values are each made once, however many threads ask.
#[derive(Default)]
pub(crate) struct MemoryCache(Mutex<Entries>);

impl MemoryCache {
    /// The newest entries stay however small the cap is, or each take of a file would parse it again.
    const ALWAYS_KEPT: usize = 4;

    pub fn set_cap(&self, bytes: usize) {
        lock(&self.0).cap = bytes;
    }

    pub fn cap(&self) -> usize {
        lock(&self.0).cap
    }

    /// `make` gives the value and about its size in bytes. A failure is not kept.
    pub fn get_or_make<T: Any + Send + Sync>(
        &self,
        key: Key,
        make: impl FnOnce() -> Result<(Arc<T>, usize), Diagnostics>,
    ) -> Result<Arc<T>, Diagnostics> {
        let key = Key::join([&key.0, std::any::type_name::<T>().as_bytes()]);
        let cell = lock(&self.0).touch(key).cell.clone();
        let mut made = None;
        let result = cell.get_or_init(|| {
            let (value, bytes) = make()?;
            made = Some(bytes);
            Ok(value)
        });
        let mut entries = lock(&self.0);
        if result.is_err() {
            entries.remove(key);
        } else if let Some(bytes) = made {
            let entry = entries.touch(key);
            entry.cell = cell.clone();
            let before = std::mem::replace(&mut entry.bytes, bytes);
            entries.bytes = entries.bytes + bytes - before;
            while entries.bytes > entries.cap && entries.by_use.len() > Self::ALWAYS_KEPT {
                let oldest = entries.by_use.values().next().copied().unwrap_or(key);
                entries.remove(oldest);
            }
        }
        result.clone().map(|value| value.downcast().expect("the key covers the type"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_used_go_first() {
        let memory = MemoryCache::default();
        memory.set_cap(50);
        let was_kept = |number: u8| {
            let mut kept = true;
            let make = || {
                kept = false;
                Ok((Arc::new(number), 10))
            };
            assert_eq!(*memory.get_or_make(Key::of(&number), make).unwrap(), number);
            kept
        };
        assert_eq!([1, 2, 3, 4, 5, 1, 6].map(was_kept), [false, false, false, false, false, true, false]);
        assert_eq!([1, 3, 2].map(was_kept), [true, true, false]);
    }

    #[test]
    fn a_panic_is_an_error_against_its_file() {
        let error = catch_panic::<()>("walk.bvh", || panic!("index {} is out of range", 7)).unwrap_err();
        assert!(error.to_string().starts_with("walk.bvh: rigcast failed on this file: index 7 is out of range"));
    }
}
