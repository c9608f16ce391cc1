//! Moves entries between the local cache and a store, many at a time, behind the solving.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rigcast_config::{Diagnostic, StoreSettings};
use serde::Serialize;

use super::local::LocalCache;
use super::store::{Connect, MAX_ENTRY, Store, StoreError, name_of, release, sealed, unsealed};
use crate::Key;
use crate::memory::lock;

const REQUESTS_AT_ONCE: usize = 32;
/// Solving waits while more than this has yet to be uploaded.
const MAX_BYTES_WAITING: usize = 32 << 20;
/// How long a store is left alone after it has failed, or refused a write.
const BACKOFF: Duration = Duration::from_secs(30);
/// A store that has failed is taken back only if it answers this quickly.
const MAX_PROBE_TIME: Duration = Duration::from_millis(500);

#[derive(Clone, Debug, Default, Serialize)]
pub struct Traffic {
    pub downloaded: usize,
    pub uploaded: usize,
    /// One for each kind of failure, however often it happened.
    #[serde(skip)]
    pub warnings: Vec<Diagnostic>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Download {
    Queued,
    Running,
    Over,
}

#[derive(Default)]
struct State {
    /// `None` before the first request, and after a failure.
    store: Option<Arc<dyn Store>>,
    failed_at: Option<Instant>,
    refused_at: Option<Instant>,
    wanted: HashMap<Key, Download>,
    downloads: VecDeque<Key>,
    uploads: VecDeque<(Key, Vec<u8>)>,
    /// The size of the uploads that are queued or running.
    bytes_waiting: usize,
    threads: usize,
    traffic: Traffic,
    warnings_taken: usize,
}

impl State {
    fn next_download(&mut self) -> Option<Key> {
        let key = std::iter::from_fn(|| self.downloads.pop_front())
            .find(|key| self.wanted.get(key) == Some(&Download::Queued))?;
        self.wanted.insert(key, Download::Running);
        Some(key)
    }

    fn drop_uploads(&mut self) {
        self.bytes_waiting -= self.uploads.drain(..).map(|(_, entry)| entry.len()).sum::<usize>();
    }

    fn warn(&mut self, message: String, help: Option<&str>) {
        let warning = Diagnostic { help: help.map(str::to_owned), ..Diagnostic::warning(message) };
        if !self.traffic.warnings.contains(&warning) {
            self.traffic.warnings.push(warning);
        }
    }
}

pub(crate) struct SharedCacheClient {
    pub settings: StoreSettings,
    connect: Connect,
    local: Arc<LocalCache>,
    state: Mutex<State>,
    changed: Condvar,
}

/// Dropping it ends the downloads that have not begun. Uploads go on.
pub(crate) struct TransferGuard {
    shared: Arc<SharedCacheClient>,
    keys: Vec<Key>,
}

impl Drop for TransferGuard {
    fn drop(&mut self) {
        let mut state = lock(&self.shared.state);
        self.keys.iter().for_each(|key| _ = state.wanted.remove(key));
        self.shared.changed.notify_all();
        drop(state);
        if !self.shared.is_sharing() {
            self.shared.local.trim_if_due();
        }
    }
}

impl SharedCacheClient {
    pub(super) fn new(settings: StoreSettings, connect: Connect, local: Arc<LocalCache>) -> Self {
        Self { settings, connect, local, state: Mutex::default(), changed: Condvar::new() }
    }

    pub fn share(self: &Arc<Self>, keys: impl Iterator<Item = Key>, afresh: bool) -> TransferGuard {
        let mut keys: Vec<Key> = keys.collect();
        let mut state = if keys.is_empty() { lock(&self.state) } else { self.connected() };
        let download = if afresh || state.store.is_none() { Download::Over } else { Download::Queued };
        keys.retain(|key| !state.wanted.contains_key(key) && state.wanted.insert(*key, download).is_none());
        if download == Download::Queued {
            state.downloads.extend(&keys);
            self.start_threads(&mut state, keys.len());
        }
        TransferGuard { shared: self.clone(), keys }
    }

    pub fn is_sharing(&self) -> bool {
        !lock(&self.state).wanted.is_empty()
    }

    /// Connects on first use. After a failure it retries in the background, so that no job waits a second time.
    fn connected(self: &Arc<Self>) -> MutexGuard<'_, State> {
        let mut state = lock(&self.state);
        match state.failed_at {
            _ if state.store.is_some() => {}
            None => match (self.connect)(&self.settings) {
                Ok(store) => state.store = Some(store.into()),
                Err(error) => self.disconnect(&mut state, &error),
            },
            Some(at) if at.elapsed() > BACKOFF => {
                state.failed_at = Some(Instant::now());
                let shared = self.clone();
                _ = std::thread::Builder::new().spawn(move || shared.reconnect());
            }
            Some(_) => {}
        }
        state
    }

    fn reconnect(&self) {
        let Ok(store) = (self.connect)(&self.settings) else { return };
        let began = Instant::now();
        if store.get(&probe_name()).is_ok() && began.elapsed() < MAX_PROBE_TIME {
            tracing::info!("the shared cache at {} answers again", self.settings.place);
            lock(&self.state).store = Some(store.into());
        }
    }

    fn disconnect(&self, state: &mut State, error: &StoreError) {
        // Requests in flight fail too, with other messages. Only the first is reported.
        if state.store.take().is_some() || state.failed_at.is_none() {
            let place = &self.settings.place;
            state.warn(format!("cannot use the shared cache at {place}: {}", error.message), error.help);
        }
        state.failed_at = Some(Instant::now());
        state.drop_uploads();
        state.downloads.clear();
        state.wanted.values_mut().for_each(|download| *download = Download::Over);
        self.changed.notify_all();
    }

    fn start_threads(self: &Arc<Self>, state: &mut State, count: usize) {
        for _ in 0..count.min(REQUESTS_AT_ONCE - state.threads) {
            let shared = self.clone();
            match std::thread::Builder::new().name("shared cache".into()).spawn(move || shared.work()) {
                Ok(_) => state.threads += 1,
                Err(error) if state.threads == 0 => return self.disconnect(state, &StoreError::new(error.to_string())),
                Err(_) => return,
            }
        }
    }

    /// Uploads go first, since they hold memory.
    fn work(&self) {
        let mut state = lock(&self.state);
        while let Some(store) = state.store.clone() {
            if let Some((key, entry)) = state.uploads.pop_front() {
                drop(state);
                let size = entry.len();
                let sent = catch_store_panic(|| store.put(&name_of(key), entry));
                state = lock(&self.state);
                state.bytes_waiting -= size;
                match sent {
                    Ok(()) => state.traffic.uploaded += 1,
                    Err(error) => self.stop_uploads(&mut state, &error),
                }
            } else if let Some(key) = state.next_download() {
                drop(state);
                let fetched = catch_store_panic(|| self.download(&*store, key));
                state = lock(&self.state);
                state.wanted.entry(key).and_modify(|download| *download = Download::Over);
                fetched.unwrap_or_else(|error| self.disconnect(&mut state, &error));
            } else {
                break;
            }
            self.changed.notify_all();
        }
        state.threads -= 1;
    }

    fn download(&self, store: &dyn Store, key: Key) -> Result<(), StoreError> {
        let entry = if self.local.has(key) { None } else { store.get(&name_of(key))? };
        match entry.as_deref().map(|entry| unsealed(key, entry)) {
            None => {}
            Some(Some(result)) => {
                self.local.put(key, result.to_vec());
                lock(&self.state).traffic.downloaded += 1;
            }
            Some(None) => {
                let (fate, help) = match self.settings.write {
                    true => ("made again and replaced", None),
                    false => ("made again", Some("a build that may write to it replaces them")),
                };
                let place = &self.settings.place;
                lock(&self.state)
                    .warn(format!("the shared cache at {place} has damaged entries, which are {fate}"), help);
            }
        }
        Ok(())
    }

    fn stop_uploads(&self, state: &mut State, error: &StoreError) {
        if !error.is_refusal {
            return self.disconnect(state, error);
        }
        if state.refused_at.replace(Instant::now()).is_none() {
            let place = &self.settings.place;
            state.warn(format!("cannot write to the shared cache at {place}: {}", error.message), error.help);
        }
        state.drop_uploads();
    }

    fn wait_while<'a>(
        &self,
        state: MutexGuard<'a, State>,
        is: impl FnMut(&mut State) -> bool,
    ) -> MutexGuard<'a, State> {
        self.changed.wait_while(state, is).unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns whether the key is being shared, and so may have reached the local cache by now.
    pub(super) fn wait_for(&self, key: Key) -> bool {
        let mut state = lock(&self.state);
        if state.wanted.get(&key) == Some(&Download::Queued) {
            state.downloads.push_front(key);
        }
        let is_coming = |state: &mut State| state.wanted.get(&key).is_some_and(|download| *download != Download::Over);
        self.wait_while(state, is_coming).wanted.contains_key(&key)
    }

    pub fn upload(self: &Arc<Self>, key: Key, result: &[u8]) {
        let takes = |state: &State| {
            state.store.is_some()
                && state.wanted.contains_key(&key)
                && state.refused_at.is_none_or(|at| at.elapsed() > BACKOFF)
        };
        if !self.settings.write || size_of::<Key>() + result.len() > MAX_ENTRY || !takes(&lock(&self.state)) {
            return;
        }
        let entry = sealed(key, result);
        let is_full = |state: &mut State| takes(state) && state.bytes_waiting > MAX_BYTES_WAITING;
        let mut state = self.wait_while(lock(&self.state), is_full);
        if takes(&state) {
            state.bytes_waiting += entry.len();
            state.uploads.push_back((key, entry));
            self.start_threads(&mut state, 1);
        }
    }

    /// The `keys` that the store lacks, or `None` if it has failed.
    pub fn absent(self: &Arc<Self>, keys: &[Key]) -> Option<Vec<Key>> {
        let store = self.connected().store.clone()?;
        let absent_of = |keys: &[Key]| -> Result<Vec<Key>, StoreError> {
            keys.iter()
                .filter_map(|&key| store.has(&name_of(key)).map(|has| (!has).then_some(key)).transpose())
                .collect()
        };
        let found: Result<Vec<Vec<Key>>, StoreError> = std::thread::scope(|scope| {
            let parts = keys.chunks(keys.len().div_ceil(REQUESTS_AT_ONCE).max(1));
            let threads: Vec<_> = parts.map(|part| scope.spawn(|| catch_store_panic(|| absent_of(part)))).collect();
            threads.into_iter().flat_map(|thread| thread.join()).collect()
        });
        found.map(|found| found.concat()).map_err(|error| self.disconnect(&mut lock(&self.state), &error)).ok()
    }

    /// Writes an empty object, to learn whether that is allowed. A failure becomes a warning.
    pub fn try_writing(self: &Arc<Self>) {
        let store = self.connected().store.clone();
        if let Some(Err(error)) = store.map(|store| store.put(&probe_name(), Vec::new())) {
            self.stop_uploads(&mut lock(&self.state), &error);
        }
    }

    pub fn has_failed(&self) -> bool {
        !lock(&self.state).traffic.warnings.is_empty()
    }

    pub fn finish(&self) -> Traffic {
        self.wait_while(lock(&self.state), |state| state.store.is_some() && state.bytes_waiting > 0).traffic.clone()
    }

    pub(super) fn take_warnings(&self) -> Vec<Diagnostic> {
        let State { traffic, warnings_taken, .. } = &mut *lock(&self.state);
        traffic.warnings[std::mem::replace(warnings_taken, traffic.warnings.len())..].to_vec()
    }
}

fn probe_name() -> String {
    format!("{}/probe", release())
}

/// Turns a panic into an error, since a dead thread would leave a job waiting for ever.
fn catch_store_panic<T>(request: impl FnOnce() -> Result<T, StoreError>) -> Result<T, StoreError> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(request))
        .unwrap_or_else(|_| Err(StoreError::new("its client failed, which is a bug in rigcast")))
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicBool, Ordering};

    use rigcast_config::StorePlace;

    use super::*;

    static IS_UP: AtomicBool = AtomicBool::new(false);

    /// Has an entry for one key, while it is up.
    struct Fitful;

    impl Store for Fitful {
        fn has(&self, _: &str) -> Result<bool, StoreError> {
            Ok(true)
        }

        fn get(&self, _: &str) -> Result<Option<Vec<u8>>, StoreError> {
            let entry = Some(sealed(Key::default(), b"tracks"));
            IS_UP.load(Ordering::Relaxed).then_some(entry).ok_or_else(|| StoreError::new("down"))
        }

        fn put(&self, _: &str, _: Vec<u8>) -> Result<(), StoreError> {
            Ok(())
        }
    }

    #[test]
    fn a_store_that_failed_is_left_alone_and_then_taken_back() {
        let folder = tempfile::tempdir().unwrap();
        let settings = StoreSettings { place: StorePlace::Folder("store".into()), write: false, timeout: BACKOFF };
        let local = Arc::new(LocalCache::new(rigcast_files::StateFolder::at(folder.path())));
        let shared = Arc::new(SharedCacheClient::new(settings, |_| Ok(Box::new(Fitful)), local));
        let downloads = || {
            let _transfers = shared.share([Key::default()].into_iter(), false);
            shared.wait_for(Key::default());
            shared.finish().downloaded
        };
        assert_eq!(downloads(), 0);
        IS_UP.store(true, Ordering::Relaxed);
        assert_eq!(downloads(), 0);

        let is_back = (0..6000).any(|_| {
            lock(&shared.state).failed_at = Some(Instant::now() - BACKOFF);
            std::thread::sleep(Duration::from_millis(10));
            downloads() == 1
        });
        assert!(is_back);
        assert_eq!(shared.take_warnings().len(), 1);
    }
}
