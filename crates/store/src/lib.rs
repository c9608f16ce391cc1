//! The folder or S3 bucket behind the shared cache, through `object_store`, with a limit on how long it may take.
//!
//! Internal to rigcast: no API is promised.

mod deadline;
mod failure;
#[cfg(feature = "s3")]
mod s3;

use std::path::Path as FilePath;

use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt};
use rigcast_build::{MAX_ENTRY, Store, StoreError};
use rigcast_config::{StorePlace, StoreSettings};

use crate::deadline::Deadline;
use crate::failure::{explain, is_absence};

/// Opens the store. Nothing is sent to a bucket before the first request.
pub fn connect(settings: &StoreSettings) -> Result<Box<dyn Store>, StoreError> {
    let deadline = Deadline::new(settings.timeout)?;
    let (objects, prefix) = match &settings.place {
        StorePlace::Folder(folder) => (open_folder(folder, &deadline)?, Path::default()),
        #[cfg(feature = "s3")]
        StorePlace::Bucket { name, prefix } => {
            let access = s3::Access::read(|name| std::env::var(name).ok())?;
            (s3::open(name, access)?, Path::from(prefix.as_str()))
        }
        #[cfg(not(feature = "s3"))]
        StorePlace::Bucket { .. } => return Err(StoreError::new("this rigcast was built without its `s3` feature")),
    };
    Ok(Box::new(Objects { objects, prefix, deadline }))
}

/// The folder is never made: it may be a share that is not mounted.
fn open_folder(folder: &FilePath, deadline: &Deadline) -> Result<Box<dyn ObjectStore>, StoreError> {
    let folder = folder.to_owned();
    let open = move || folder.is_dir().then(|| LocalFileSystem::new_with_prefix(&folder));
    // Even this may hang, on a share whose server has gone.
    match deadline.run(async |_| tokio::task::spawn_blocking(open).await)?.ok().flatten() {
        Some(opened) => Ok(Box::new(opened.map_err(explain)?)),
        None => Err(StoreError::new("there is no such folder").with_help("make it, or mount it if it is a share")),
    }
}

struct Objects {
    objects: Box<dyn ObjectStore>,
    prefix: Path,
    deadline: Deadline,
}

impl Objects {
    fn path(&self, name: &str) -> Path {
        self.prefix.parts().chain(Path::from(name).parts()).collect()
    }
}

fn if_present<T>(result: object_store::Result<T>) -> Result<Option<T>, StoreError> {
    result.map(Some).or_else(|error| if is_absence(&error) { Ok(None) } else { Err(explain(error)) })
}

impl Store for Objects {
    fn has(&self, name: &str) -> Result<bool, StoreError> {
        Ok(if_present(self.deadline.run(async |_| self.objects.head(&self.path(name)).await)?)?.is_some())
    }

    fn get(&self, name: &str) -> Result<Option<Vec<u8>>, StoreError> {
        if_present(self.deadline.run(async |request| {
            let found = self.objects.get(&self.path(name)).await?;
            if found.meta.size > MAX_ENTRY as u64 {
                return Ok(Vec::new());
            }
            request.add_bytes(found.meta.size);
            Ok(found.bytes().await?.into())
        })?)
    }

    fn put(&self, name: &str, bytes: Vec<u8>) -> Result<(), StoreError> {
        // Equal names hold equal bytes, so writing over is safe, and is what fixes a damaged entry.
        let written = self.deadline.run(async |request| {
            request.add_bytes(bytes.len() as u64);
            self.objects.put(&self.path(name), bytes.into()).await
        });
        written?.map(drop).map_err(explain)
    }
}
