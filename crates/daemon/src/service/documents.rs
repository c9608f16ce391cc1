//! Reads and saves TOML documents for clients, and nothing else on the disk.

use std::fs;
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use rigcast_config::{APPROVALS_FOLDER, Kind, Overlay, Workspace, safe_name};
use rigcast_proto::v1::{EditDocumentRequest, EditDocumentResponse, GetDocumentResponse};
use tonic::Status;

use crate::wire::short;

/// Leaves room in a message for all else.
const LARGEST: u64 = 3 << 20;

/// Makes the comparison and the write one step among our own clients.
static SAVING: Mutex<()> = Mutex::new(());

pub fn get(workspace: &Workspace, file: &str) -> Result<GetDocumentResponse, Status> {
    let bytes = read(&locate(workspace, file)?).map_err(|error| failure(file, &error))?;
    let (text, _, is_lossy) = encoding_rs::UTF_8.decode(&bytes);
    if is_lossy {
        return Err(Status::failed_precondition(format!("an edit would garble {file}; save it as UTF-8 first")));
    }
    Ok(GetDocumentResponse { text: text.into_owned(), version: version_of(&bytes) })
}

pub fn edit(workspace: &Workspace, request: &EditDocumentRequest) -> Result<EditDocumentResponse, Status> {
    let EditDocumentRequest { path: file, version, text } = request;
    let path = locate(workspace, file)?;
    // A link may make any name stand for the manifest.
    let is_manifest = same_file::is_same_file(&path, workspace.path(&workspace.manifest.file)).unwrap_or(false);
    check_unsaved(
        workspace,
        &[(if is_manifest { &workspace.manifest.file } else { file }.clone(), text.clone())].into(),
    )?;
    let _alone = SAVING.lock();
    match save(&path, version, text).map_err(|error| failure(file, &error))? {
        true => Ok(EditDocumentResponse { version: version_of(text.as_bytes()) }),
        false => Err(Status::aborted(format!("{file} has changed since that version was read; get it again"))),
    }
}

pub fn check_unsaved(workspace: &Workspace, unsaved: &Overlay) -> Result<(), Status> {
    for (file, text) in unsaved {
        check_name(file)?;
        if text.len() as u64 > LARGEST {
            return Err(Status::invalid_argument(format!("a document may hold at most {} MiB", LARGEST >> 20)));
        }
    }
    let manifest = unsaved.iter().filter(|(file, _)| **file == workspace.manifest.file);
    let changed = workspace.clone().overlaid(&manifest.map(|(file, text)| (file.clone(), text.clone())).collect());
    if changed.shares_more_than(workspace) {
        return Err(Status::permission_denied(
            "no call may move the shared cache or let it be written; edit rigcast.toml itself",
        ));
    }
    if changed.folders().iter().all(|folder| workspace.file_name(folder).is_some()) {
        Ok(())
    } else {
        Err(Status::permission_denied("no call may add outside folders to the workspace; edit rigcast.toml itself"))
    }
}

/// Whether a path with no links in it lies in one of the workspace's folders.
pub fn is_inside(workspace: &Workspace, real: &Path) -> bool {
    workspace.folders().iter().flat_map(dunce::canonicalize).any(|folder| real.starts_with(folder))
}

pub fn failure(file: &str, error: &io::Error) -> Status {
    let message = format!("{}: {error}", short(file));
    match error.kind() {
        ErrorKind::NotFound => Status::not_found(message),
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => Status::resource_exhausted(message),
        _ => Status::failed_precondition(message),
    }
}

pub fn check_name(file: &str) -> Result<(), Status> {
    let is_approval = rigcast_config::path_below(APPROVALS_FOLDER, file).is_some() && file.ends_with(".toml");
    if (Kind::of(file).is_some() || is_approval)
        && file.len() < 1024
        && file.split('/').all(|part| safe_name(part) == part)
    {
        return Ok(());
    }
    let places = "rigcast.toml, or a .toml file below rigs/ or configs/{maps,stacks,exports,clips,approvals}/";
    Err(Status::invalid_argument(format!(
        "\"{}\" is no document: one is {places}",
        &file[..file.floor_char_boundary(200)]
    )))
}

/// The document's real path, which need not exist yet.
fn locate(workspace: &Workspace, file: &str) -> Result<PathBuf, Status> {
    check_name(file)?;
    let path = workspace.path(file);
    let existing = path.ancestors().find(|above| above.symlink_metadata().is_ok()).unwrap_or(&path);
    let real = dunce::canonicalize(existing).ok().filter(|real| is_inside(workspace, real));
    let real = real.ok_or_else(|| Status::permission_denied(format!("a link leads {file} out of the workspace")))?;
    Ok(real.iter().chain(path.strip_prefix(existing).into_iter().flatten()).collect())
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    fs::File::open(path)?.take(LARGEST + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > LARGEST { Err(ErrorKind::FileTooLarge.into()) } else { Ok(bytes) }
}

fn version_of(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex().to_string()
}

/// False if the file is not at `version`.
fn save(path: &Path, version: &str, text: &str) -> io::Result<bool> {
    let is_unchanged = || match read(path) {
        Ok(bytes) => Ok(version_of(&bytes) == version),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(version.is_empty()),
        Err(error) => Err(error),
    };
    if !is_unchanged()? {
        return Ok(false);
    }
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut new =
        tempfile::Builder::new().prefix(".rigcast-edit-").make_in(folder, |path| fs::File::create_new(path))?;
    if let Ok(old) = fs::metadata(path) {
        // A rename would get round this, which is how Perforce marks a file that is not checked out.
        if old.permissions().readonly() {
            return Err(io::Error::new(ErrorKind::PermissionDenied, "the file is read-only"));
        }
        new.as_file().set_permissions(old.permissions())?;
    }
    new.write_all(text.as_bytes())?;
    new.as_file().sync_all()?;
    // Again, since an editor may have saved while the disk was being flushed.
    let unchanged = is_unchanged()?;
    if unchanged {
        new.persist(path)?;
    }
    Ok(unchanged)
}
