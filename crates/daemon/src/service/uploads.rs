//! Files from a browser, which knows no paths: they wait in a temporary folder until they are added.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::fs::{self, File};
use std::io::Write;
use std::sync::Arc;

use parking_lot::Mutex;
use rigcast_config::{Diagnostic, safe_name, slashed};
use rigcast_formats::{is_readable, limits};
use rigcast_proto::v1::{AddUploadsRequest, AddUploadsResponse, UploadRequest, Use};
use rigcast_workspace::{AddRequest, Uses, uses_of};
use tempfile::TempDir;
use tonic::Status;

use super::documents::failure;
use super::editing::{Editing, refused};
use super::non_empty;
use crate::wire::{many_diagnostics, truncated};

const MAX_BATCHES: usize = 4;
const MAX_FILES: usize = 10_000;
const MAX_PATH_BYTES: usize = 1024;
const MAX_SUMMARY_LINES: usize = 200;

/// Newest first, by name.
#[derive(Default)]
pub struct Uploads(Mutex<VecDeque<(String, Arc<Mutex<Batch>>)>>);

struct Batch {
    folder: TempDir,
    /// The length of each file so far, by its path.
    files: BTreeMap<String, u64>,
    bytes: u64,
}

impl Uploads {
    fn find(&self, name: &str) -> Option<Arc<Mutex<Batch>>> {
        self.0.lock().iter().find(|(own, _)| own == name).map(|(_, batch)| batch.clone())
    }

    fn begin(&self, name: &str) -> Result<Arc<Mutex<Batch>>, Status> {
        let folder =
            TempDir::with_prefix("rigcast-upload-").map_err(|error| failure("the temporary folder", &error))?;
        let (batch, mut batches) =
            (Arc::new(Mutex::new(Batch { folder, files: BTreeMap::new(), bytes: 0 })), self.0.lock());
        batches.push_front((truncated(name), batch.clone()));
        batches.truncate(MAX_BATCHES);
        Ok(batch)
    }

    pub fn receive(&self, UploadRequest { batch, path, offset, data }: &UploadRequest) -> Result<(), Status> {
        if path.len() > MAX_PATH_BYTES || path.split('/').any(|part| part.is_empty() || part.starts_with('.')) {
            return Err(Status::invalid_argument("a file's path must be relative, short, and not hidden"));
        }
        let path = path.split('/').map(safe_name).collect::<Vec<_>>().join("/");
        let batch = self.find(batch).map_or_else(|| self.begin(batch), Ok)?;
        let mut batch = batch.lock();
        if batch.files.len() >= MAX_FILES && *offset == 0 || batch.bytes + data.len() as u64 > limits::FILE_BYTES {
            return Err(Status::resource_exhausted(
                "that is more than can be added at once; add fewer files, or use `rigcast add`",
            ));
        } else if batch.files.get(&path).copied().unwrap_or(0) != *offset {
            return Err(Status::aborted(format!("{path} has come twice, or a part of it is missing; add it again")));
        }
        let place = batch.folder.path().join(&path);
        let append = || {
            place.parent().map(fs::create_dir_all).transpose()?;
            File::options().create(true).append(true).open(&place)?.write_all(data)
        };
        append().map_err(|error| failure(&path, &error))?;
        batch.bytes += data.len() as u64;
        batch.files.insert(path, offset + data.len() as u64);
        Ok(())
    }

    pub fn add(&self, editing: &Editing, request: &AddUploadsRequest) -> Result<AddUploadsResponse, Status> {
        let batch = self.find(&request.batch).ok_or_else(|| Status::not_found("no file has come; add them again"))?;
        let batch = batch.lock();
        let (folder, mut diagnostics) = (batch.folder.path(), Vec::new());
        let mut found = Vec::new();
        for file in batch.files.keys().filter(|file| is_readable(file.as_ref())) {
            match uses_of(&folder.join(file), file, folder) {
                Ok(uses) => found.push((file, uses)),
                Err(error) => diagnostics.push(error),
            }
        }
        if found.is_empty() {
            let none = Diagnostic::error("none of these files is a character or a clip")
                .with_help("rigcast reads glTF, GLB, VRM, VRMA, FBX, BVH, USD and SMPL files; unpack an archive first");
            return Err(refused(diagnostics.first().unwrap_or(&none)));
        }
        let undecided = undecided(editing, &found, &request.uses);
        if !undecided.is_empty() {
            return Ok(AddUploadsResponse { undecided, ..AddUploadsResponse::default() });
        }

        let taken_as = |wanted: Use, is_so: fn(&Uses) -> bool| {
            let is_wanted = |(file, uses): &&(&String, Uses)| match request.uses.get(*file) {
                Some(&given) => given == wanted as i32 || given == Use::Both as i32,
                None => is_so(uses),
            };
            found.iter().filter(is_wanted).map(|(file, _)| folder.join(file)).collect()
        };
        let asked = AddRequest {
            targets: taken_as(Use::Character, |uses| uses.is_character),
            sources: taken_as(Use::Clips, |uses| !uses.is_character),
            rule: non_empty(&request.rule).map(str::to_owned),
            base: Some(folder.to_owned()),
        };
        // The user knows the files by their own names.
        let prefixes =
            [dunce::canonicalize(folder).unwrap_or_default(), folder.to_owned()].map(|own| slashed(&own) + "/");
        let plain = |text: String| prefixes.iter().fold(text, |text, prefix| text.replace(prefix, ""));
        let edits =
            rigcast_workspace::add(&editing.project(), &asked).map_err(|errors| refused(plain(errors.to_string())))?;
        edits.apply(Some(&editing.workspace)).map_err(refused)?;
        self.0.lock().retain(|(name, _)| *name != request.batch);
        diagnostics.extend(edits.diagnostics);
        Ok(AddUploadsResponse {
            undecided,
            summary: edits.summary.iter().take(MAX_SUMMARY_LINES).map(|line| truncated(line)).collect(),
            diagnostics: many_diagnostics(&diagnostics),
        })
    }
}

/// A file with a mesh and motion is likely the character where there is none yet, and else a clip that came with its skin.
fn undecided(editing: &Editing, found: &[(&String, Uses)], given: &HashMap<String, i32>) -> HashMap<String, i32> {
    let workspace = &editing.workspace;
    let has_character = found.iter().any(|(_, uses)| uses.is_character && !uses.has_clips)
        || workspace.rigs.values().any(|rig| workspace.asset_of(rig).is_some());
    let open = found.iter().filter(|(file, uses)| uses.is_character && uses.has_clips && !given.contains_key(*file));
    let likely = |place: usize| if has_character || place > 0 { Use::Clips } else { Use::Character };
    open.enumerate().map(|(place, (file, _))| (String::clone(file), likely(place) as i32)).collect()
}
