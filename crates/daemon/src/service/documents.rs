//! Reads and saves TOML documents for clients, and nothing else on the disk.

use std::fs;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use rigcast_config::{APPROVALS_FOLDER, Diagnostic, Kind, Overlay, Workspace, encode_like, safe_name};
use rigcast_files::Writer;
use rigcast_proto::v1::{EditDocumentRequest, EditDocumentResponse, GetDocumentResponse};
use tonic::Status;

use crate::wire::truncated;

/// Leaves room in a message for all else.
const LARGEST: u64 = 3 << 20;

/// Makes the comparison and the write one step among our own clients.
static SAVING: Mutex<()> = Mutex::new(());

pub fn get(workspace: &Workspace, file: &str) -> Result<GetDocumentResponse, Status> {
    let bytes = read(&locate(workspace, file)?).map_err(|error| failure(file, &error))?;
    let (text, _, is_lossy) = encoding_rs::UTF_8.decode(&bytes);
    if is_lossy {
        return Err(garbled(file));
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
    let stale = || Status::aborted(format!("{file} has changed since that version was read; get it again"));
    let old = match read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        read => Some(read.map_err(|error| failure(file, &error))?),
    };
    if old.as_deref().map(version_of).unwrap_or_default() != *version {
        return Err(stale());
    }
    let bytes = encode_like(old.as_deref().unwrap_or_default(), text).ok_or_else(|| garbled(file))?;
    match Writer::without_inputs().if_unchanged(old.as_deref()).write(&path, &bytes) {
        Ok(()) => Ok(EditDocumentResponse { version: version_of(&bytes) }),
        Err(rigcast_files::Error::Changed) => Err(stale()),
        Err(rigcast_files::Error::Write(error)) => Err(failure(file, &error)),
        Err(refusal) => {
            Err(Status::failed_precondition(truncated(&Diagnostic::from(&refusal).in_file(file).to_string())))
        }
    }
}

fn garbled(file: &str) -> Status {
    Status::failed_precondition(format!("an edit would garble {file}; save it as UTF-8 first"))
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
    let allowed = workspace.real_folders();
    let is_allowed = |folder: &PathBuf| allowed.iter().any(|allowed| lies_in_view(allowed, folder));
    if changed.real_folders().iter().all(is_allowed) {
        Ok(())
    } else {
        Err(Status::permission_denied("no call may add outside folders to the workspace; edit rigcast.toml itself"))
    }
}

/// Listing a hidden folder would open it to links, so that counts as adding one.
fn lies_in_view(top: &Path, folder: &Path) -> bool {
    folder.strip_prefix(top).is_ok_and(|below| below.iter().all(|part| !part.as_encoded_bytes().starts_with(b".")))
}

/// The real path of a file that a call names, which need not exist yet.
pub fn confined(workspace: &Workspace, file: &str) -> Result<PathBuf, Status> {
    workspace.confine(file).map_err(|error| Status::permission_denied(truncated(&error.to_string())))
}

pub fn failure(file: &str, error: &io::Error) -> Status {
    let message = format!("{}: {error}", truncated(file));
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

fn locate(workspace: &Workspace, file: &str) -> Result<PathBuf, Status> {
    check_name(file)?;
    confined(workspace, file)
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    fs::File::open(path)?.take(LARGEST + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > LARGEST { Err(ErrorKind::FileTooLarge.into()) } else { Ok(bytes) }
}

fn version_of(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex().to_string()
}
