//! Which files a one-shot retarget reads, and which it writes.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use memchr::memmem;
use rigcast_config::{Diagnostic, Template, slashed};
use rigcast_files::{Inputs, Writer, real_path};
use rigcast_formats::Format;

use super::Retarget;
use crate::memory::lock;
use crate::naming::without_extension;
use crate::write::format_of;
use crate::{Job, inputs_around};

/// Every result carries this in its provenance, by which a later run tells it from a source clip.
pub(super) const MADE_BY: &str = "rigcast retarget";

pub(super) struct SourceFile {
    pub path: PathBuf,
    /// Below the source folder, without its extension.
    pub name: String,
}

pub(super) struct Destination {
    pub format: Format,
    /// Where each clip gets a file of its own, the folder that `template` starts from.
    folder: Option<PathBuf>,
    pub template: Template,
    /// The real path of the source, a file or a folder.
    source: PathBuf,
    pub inputs: Inputs,
    /// The outputs so far, in lower case.
    claimed: Mutex<HashSet<String>>,
}

impl Destination {
    pub fn new(request: &Retarget) -> Result<Self, Diagnostic> {
        let output = slashed(&request.output);
        let is_folder = request.output.is_dir()
            || output.ends_with('/')
            || request.source.is_dir() && request.output.extension().is_none();
        let per_clip = ["{clip}", "{name}"].into_iter().any(|name| output.contains(name));
        let (format, folder, template) = if let Some(brace) = output.find('{').filter(|_| per_clip) {
            let (folder, rest) = output.split_at(output[..brace].rfind('/').map_or(0, |slash| slash + 1));
            (format_of(&output), Some(PathBuf::from(folder)), Template::parse(rest)?)
        } else if is_folder {
            let format = Format::from_path(&request.target).unwrap_or(Format::Glb);
            (Ok(format), Some(request.output.clone()), Template::parse(&format!("{{clip}}.{}", format.extension()))?)
        } else {
            (format_of(&output), None, Template::parse("")?)
        };
        let source = real_path(&request.source).unwrap_or_else(|_| request.source.clone());
        if real_path(&request.output).is_ok_and(|output| output == source && source.is_dir()) {
            let error = Diagnostic::error("the results would be mixed with the clips that they are made from");
            return Err(error.in_file(output).with_help("give -o another folder"));
        }
        let inputs =
            inputs_around(&folder.as_ref().map_or(request.output.clone(), |folder| Path::new(".").join(folder)));
        let documents = [&request.source_rig, &request.target_rig, &request.map, &request.rest].into_iter().flatten();
        inputs.add(documents.chain([&request.source, &request.target, &request.stack.clone().into()]));
        Ok(Self {
            format: format.map_err(|error| error.in_file(output))?,
            template,
            folder,
            source,
            inputs,
            claimed: Mutex::default(),
        })
    }

    pub fn is_one_file(&self) -> bool {
        self.folder.is_none()
    }

    /// `None` where all clips go into one file.
    pub fn path_of(&self, job: &Job) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(&job.output))
    }

    /// The error has no location; the caller adds it.
    pub fn write(&self, path: &Path, bytes: &[u8]) -> Result<(), Diagnostic> {
        let writer = Writer::protecting(&self.inputs);
        let writer = if self.is_one_file() { writer.named_by_user() } else { writer };
        writer.check(path, bytes).map_err(|error| Diagnostic::from(&error))?;
        if self.lies_among_sources(path) && std::fs::read(path).is_ok_and(|old| !self.is_result(&old, bytes)) {
            let error =
                Diagnostic::error("it lies among the source clips and is no earlier result, so it is left as it is");
            return Err(error.with_help("give -o a folder of its own, or move this file away"));
        }
        if !lock(&self.claimed).insert(rigcast_config::folded(&slashed(path))) {
            let error = Diagnostic::error("two clips would be written here, letter case aside, and one was left out");
            return Err(error.with_help("rename one of them"));
        }
        writer.write(path, bytes).map_err(|error| Diagnostic::from(&error))
    }

    /// In the source folder; or beside the source file, under a name that the user did not type.
    fn lies_among_sources(&self, path: &Path) -> bool {
        let Some(real) = real_path(path).ok().filter(|real| real.is_file()) else { return false };
        let is_beside = self.source.is_file() && !self.is_one_file() && real.parent() == self.source.parent();
        is_beside || real.starts_with(&self.source)
    }

    /// BVH has no room for provenance, so there a result is known by having the very hierarchy of the `new` one.
    fn is_result(&self, old: &[u8], new: &[u8]) -> bool {
        match self.format {
            Format::Bvh => memmem::find(new, b"\nMOTION").is_some_and(|end| old.starts_with(&new[..end])),
            _ => memmem::find(old, MADE_BY.as_bytes()).is_some(),
        }
    }
}

/// The source as typed, without any doubled or final slash, so that the path of each of its files starts with it.
pub(super) fn source_path(request: &Retarget) -> PathBuf {
    request.source.components().collect()
}

/// A folder's files, without the target and what an earlier run wrote into a folder inside it.
pub(super) fn sources(request: &Retarget, destination: &Destination) -> Result<Vec<SourceFile>, Diagnostic> {
    let source = &source_path(request);
    if !source.is_dir() {
        let name = source.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        return Ok(vec![SourceFile { path: source.clone(), name }]);
    }
    let output = destination.folder.as_ref().unwrap_or(&request.output);
    let left_out: Vec<PathBuf> =
        [&request.target, output].into_iter().chain(&request.rest).flat_map(|path| path.canonicalize()).collect();
    let is_wanted = |entry: &walkdir::DirEntry| {
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        entry.depth() == 0 || !is_hidden && !entry.path().canonicalize().is_ok_and(|real| left_out.contains(&real))
    };
    let mut files = Vec::new();
    for entry in
        walkdir::WalkDir::new(source).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_wanted)
    {
        match entry {
            Ok(entry) if entry.file_type().is_file() && rigcast_formats::is_readable(entry.path()) => {
                let name =
                    without_extension(&slashed(entry.path().strip_prefix(source).unwrap_or(entry.path()))).to_owned();
                destination.inputs.add([entry.path()]);
                files.push(SourceFile { path: entry.into_path(), name });
            }
            Err(error)
                if error.io_error().is_some_and(|cause| cause.kind() == std::io::ErrorKind::PermissionDenied) =>
            {
                return Err(Diagnostic::error(error.to_string()));
            }
            _ => {}
        }
    }
    Ok(files)
}
