//! Results by key, on this disk and in a store that machines share. Losing any costs time and nothing else.

mod local;
mod shared;
mod store;

use std::sync::{Arc, RwLock};

use rigcast_config::{Diagnostic, StoreSettings, Workspace};
use rigcast_files::StateFolder;

use crate::Key;
use local::LocalCache;
pub use shared::Traffic;
pub(crate) use shared::{SharedCacheClient, TransferGuard};
pub use store::{Connect, MAX_ENTRY, Store, StoreError, release};

pub struct Cache {
    local: Arc<LocalCache>,
    /// False on a farm's worker, whose results only pass through on their way to the store.
    pub(crate) keeps: bool,
    /// With none, the shared cache is left alone whatever the settings say.
    pub(crate) connect: Option<Connect>,
    shared: RwLock<Option<Arc<SharedCacheClient>>>,
}

impl Cache {
    pub(crate) fn new(state: StateFolder) -> Self {
        Self { local: Arc::new(LocalCache::new(state)), keeps: true, connect: None, shared: RwLock::default() }
    }

    fn shared(&self) -> Option<Arc<SharedCacheClient>> {
        self.shared.read().ok()?.clone()
    }

    /// Waits for the shared cache, if the key is being [shared](Self::share).
    pub(crate) fn get(&self, key: Key) -> Option<Vec<u8>> {
        self.local.get(key).or_else(|| self.shared()?.wait_for(key).then(|| self.local.get(key))?)
    }

    pub(crate) fn has_locally(&self, key: Key) -> bool {
        self.local.has(key)
    }

    pub(crate) fn put(&self, key: Key, bytes: Vec<u8>) {
        let shared = self.shared();
        if let Some(shared) = &shared {
            shared.upload(key, &bytes);
        }
        if self.keeps {
            self.local.put(key, bytes);
            // Downloads run ahead of their use, and a trim would drop the very ones that are wanted next.
            if !shared.as_ref().is_some_and(|shared| shared.is_sharing()) {
                self.local.trim_if_due();
            }
        }
    }

    /// Until the guard is dropped, these keys are downloaded in the order given (unless `afresh`), and uploaded when
    /// they are put. Other keys, such as a preview's, never leave this machine.
    pub(crate) fn share(
        &self,
        workspace: &Workspace,
        keys: impl Iterator<Item = Key>,
        afresh: bool,
    ) -> Option<TransferGuard> {
        // The plan reports a mistake in the settings.
        let settings = self.connect.and_then(|_| workspace.shared_cache().ok()?)?;
        Some(self.client_for(settings)?.share(keys, afresh))
    }

    /// The connection, and the record of any failure, is reused until the settings change.
    pub(crate) fn client_for(&self, settings: StoreSettings) -> Option<Arc<SharedCacheClient>> {
        let (connect, mut shared) = (self.connect?, self.shared.write().ok()?);
        shared.take_if(|shared| shared.settings != settings);
        Some(
            shared
                .get_or_insert_with(|| Arc::new(SharedCacheClient::new(settings, connect, self.local.clone())))
                .clone(),
        )
    }

    /// Waits for the uploads, and returns the traffic so far. `None` if no shared cache was used.
    pub fn finish(&self) -> Option<Traffic> {
        self.shared().map(|shared| shared.finish())
    }

    pub(crate) fn take_warnings(&self) -> Vec<Diagnostic> {
        let mut warnings = self.local.take_warnings();
        warnings.extend(self.shared().into_iter().flat_map(|shared| shared.take_warnings()));
        warnings
    }

    pub(crate) fn set_cap(&self, bytes: u64) {
        self.local.set_cap(bytes);
    }

    /// Puts keep the cache under its cap. This is for a cap that has been lowered.
    pub(crate) fn trim(&self) {
        self.local.trim();
    }
}
