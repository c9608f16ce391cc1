//! Files that another program has open.

use std::io;
use std::path::Path;
use std::time::Duration;

use crate::Error;

const ERROR_ACCESS_DENIED: i32 = 5;
const ERROR_SHARING_VIOLATION: i32 = 32;
/// In all, about as long as an engine takes to import a clip, or a virus scanner to look at it.
const WAITS_MS: [u64; 8] = [5, 15, 40, 90, 150, 300, 500, 900];

/// Windows refuses to replace or remove a file that is open, unless its holder has allowed that.
pub(crate) fn when_free(path: &Path, change: impl Fn() -> io::Result<()>) -> Result<io::Result<()>, Error> {
    let is_held = |error: &io::Error| {
        cfg!(windows)
            && matches!(error.raw_os_error(), Some(ERROR_ACCESS_DENIED | ERROR_SHARING_VIOLATION))
            && path.is_file()
    };
    let mut waits = WAITS_MS.into_iter().map(Duration::from_millis);
    loop {
        match change() {
            Err(error) if is_held(&error) => std::thread::sleep(waits.next().ok_or(Error::InUse)?),
            result => return Ok(result),
        }
    }
}

/// Whether a file may be incomplete. Windows tells, by refusing a reader who will not share it with a writer.
#[cfg(windows)]
pub fn is_being_written(path: &Path) -> bool {
    use std::os::windows::fs::OpenOptionsExt;
    use windows_sys::Win32::Storage::FileSystem::{FILE_SHARE_DELETE, FILE_SHARE_READ};
    let opened = std::fs::File::options().read(true).share_mode(FILE_SHARE_READ | FILE_SHARE_DELETE).open(path);
    opened.is_err_and(|error| error.raw_os_error() == Some(ERROR_SHARING_VIOLATION))
}

/// Whether a file may be incomplete. These systems do not tell, so it counts as that until it has been left alone a while.
#[cfg(not(windows))]
pub fn is_being_written(path: &Path) -> bool {
    const SETTLED: Duration = Duration::from_millis(300);
    let modified = path.metadata().ok().filter(|found| found.is_file()).and_then(|file| file.modified().ok());
    modified.and_then(|time| time.elapsed().ok()).is_some_and(|age| age < SETTLED)
}
