//! Reads and saves TOML documents for clients, and nothing else on the disk.

use std::fs;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use rigcast_config::{APPROVALS_FOLDER, Diagnostic, Kind, Overlay, REMOVED, Workspace, encode_like, safe_name};
use rigcast_files::Writer;
use rigcast_proto::v1::{Clash, EditDocumentRequest, GetDocumentResponse, MergeDocumentRequest, MergeDocumentResponse};
use tonic::Status;

use super::editing::refused;
use crate::wire::truncated;

/// Leaves room in a message for all else.
const LARGEST: u64 = 3 << 20;
const MAX_SAVED: usize = 1000;
const MAX_CLASHES: usize = 100;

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

/// One document, found as its client last saw it.
struct Save<'a> {
    file: &'a str,
    path: PathBuf,
    old: Option<Vec<u8>>,
    /// `None` to remove it.
    new: Option<Vec<u8>>,
}

fn stale(file: &str) -> Status {
    Status::aborted(format!("{file} has changed since that version was read; get it again"))
}

impl<'a> Save<'a> {
    fn new(workspace: &Workspace, request: &'a EditDocumentRequest) -> Result<Self, Status> {
        let EditDocumentRequest { path: file, version, text } = request;
        let path = locate(workspace, file)?;
        // A link may make any name stand for the manifest.
        let is_manifest = same_file::is_same_file(&path, workspace.path(&workspace.manifest.file)).unwrap_or(false);
        check_unsaved(
            workspace,
            &[(if is_manifest { &workspace.manifest.file } else { file }.clone(), text.clone())].into(),
        )?;
        let old = match read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            read => Some(read.map_err(|error| failure(file, &error))?),
        };
        if old.as_deref().map(version_of).unwrap_or_default() != *version {
            return Err(stale(file));
        }
        let encode = || encode_like(old.as_deref().unwrap_or_default(), text).ok_or_else(|| garbled(file));
        let save = Self { file, path, new: (text != REMOVED).then(encode).transpose()?, old };
        save.writer()
            .check(&save.path, save.new.as_deref().unwrap_or_default())
            .map_err(|error| save.refusal(error))?;
        Ok(save)
    }

    fn writer(&self) -> Writer<'_> {
        Writer::without_inputs().if_unchanged(self.old.as_deref())
    }

    fn refusal(&self, error: rigcast_files::Error) -> Status {
        match error {
            rigcast_files::Error::Changed => stale(self.file),
            rigcast_files::Error::Write(error) => failure(self.file, &error),
            refusal => {
                Status::failed_precondition(truncated(&Diagnostic::from(&refusal).in_file(self.file).to_string()))
            }
        }
    }

    /// Returns the new version.
    fn write(&self) -> Result<String, Status> {
        let written = match &self.new {
            Some(bytes) => self.writer().write(&self.path, bytes),
            None => self.writer().remove(&self.path),
        };
        written.map(|()| self.new.as_deref().map(version_of).unwrap_or_default()).map_err(|error| self.refusal(error))
    }
}

/// Writes none unless all may be written, and returns their new versions.
pub fn edit(workspace: &Workspace, requests: &[EditDocumentRequest]) -> Result<Vec<String>, Status> {
    if requests.len() > MAX_SAVED {
        return Err(Status::invalid_argument(format!("a call saves at most {MAX_SAVED} documents")));
    }
    let _alone = SAVING.lock();
    let saves: Vec<Save> = requests.iter().map(|request| Save::new(workspace, request)).collect::<Result<_, _>>()?;
    // Removals come last, so that a failure in the middle of a renaming loses nothing.
    let mut versions = vec![String::new(); saves.len()];
    for is_removal in [false, true] {
        for (save, version) in saves.iter().zip(&mut versions).filter(|(save, _)| save.new.is_none() == is_removal) {
            *version = save.write()?;
        }
    }
    Ok(versions)
}

pub fn merge(request: &MergeDocumentRequest) -> Result<MergeDocumentResponse, Status> {
    let texts = [&request.base, &request.ours, &request.theirs].map(String::as_str);
    let merged = rigcast_workspace::merge(&request.path, texts, request.ours_wins).map_err(refused)?;
    let shown = |value: Option<serde_json::Value>| value.map(|value| truncated(&value.to_string())).unwrap_or_default();
    let clash = |clash: rigcast_workspace::Clash| Clash {
        key: truncated(&clash.key),
        ours: shown(clash.ours),
        theirs: shown(clash.theirs),
    };
    Ok(MergeDocumentResponse {
        text: merged.text,
        clashes: merged.clashes.into_iter().take(MAX_CLASHES).map(clash).collect(),
    })
}

fn garbled(file: &str) -> Status {
    Status::failed_precondition(format!("an edit would garble {file}; save it as UTF-8 first"))
}

pub fn check_unsaved(workspace: &Workspace, unsaved: &Overlay) -> Result<(), Status> {
    for (file, text) in unsaved {
        check_name(file)?;
        if text == REMOVED && *file == workspace.manifest.file {
            return Err(Status::permission_denied("no call may remove rigcast.toml"));
        } else if text.len() as u64 > LARGEST {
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
