//! What the system knows of a file beyond its size and the time that a tool may have set.

use std::fs::Metadata;
use std::io;
use std::path::Path;
use std::time::Duration;

pub struct Identity {
    pub metadata: Metadata,
    /// Since 1970. Unlike the time of modification, copying tools do not set it back.
    pub changed: Duration,
    /// The inode or file index, which differs after another file is renamed into this one's place.
    pub id: u64,
}

#[cfg(unix)]
pub fn identity(path: &Path) -> io::Result<Identity> {
    use std::os::unix::fs::MetadataExt;
    let metadata = path.metadata()?;
    let changed = Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
    Ok(Identity { changed, id: metadata.ino(), metadata })
}

#[cfg(windows)]
#[allow(unsafe_code)]
pub fn identity(path: &Path) -> io::Result<Identity> {
    use std::os::windows::{fs::OpenOptionsExt, io::AsRawHandle};
    use windows_sys::Win32::Storage::FileSystem as system;

    /// Windows counts in ticks of 100 ns from 1601.
    const TICKS_TO_1970: i64 = 116_444_736_000_000_000;
    const TICKS_PER_SECOND: u64 = 10_000_000;
    // Asking for attributes alone conflicts with no other program's use of the file.
    let file = std::fs::File::options().access_mode(system::FILE_READ_ATTRIBUTES).open(path)?;
    let (mut times, mut entry) = (system::FILE_BASIC_INFO::default(), system::BY_HANDLE_FILE_INFORMATION::default());
    // SAFETY: The handle is open, and each call is given the structure that it fills.
    let succeeded = unsafe {
        let (handle, size) = (file.as_raw_handle(), size_of_val(&times) as u32);
        system::GetFileInformationByHandleEx(handle, system::FileBasicInfo, (&raw mut times).cast(), size) != 0
            && system::GetFileInformationByHandle(handle, &mut entry) != 0
    };
    if !succeeded {
        return Err(io::Error::last_os_error());
    }
    // FAT keeps no time of change.
    let ticks = if times.ChangeTime == 0 { times.LastWriteTime } else { times.ChangeTime };
    let ticks = ticks.saturating_sub(TICKS_TO_1970).max(0) as u64;
    Ok(Identity {
        metadata: file.metadata()?,
        changed: Duration::new(ticks / TICKS_PER_SECOND, (ticks % TICKS_PER_SECOND) as u32 * 100),
        id: u64::from(entry.nFileIndexHigh) << 32 | u64::from(entry.nFileIndexLow),
    })
}
