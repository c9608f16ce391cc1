//! Which files a one-shot retarget reads, and which it writes.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use rigcast_config::{Diagnostic, Placeholder, Template, slashed};
use rigcast_formats::Format;

use super::Retarget;
use crate::memory::lock;
use crate::naming::{ClipName, last_part, without_extension};
use crate::write::format_of;

pub(super) struct SourceFile {
    pub path: PathBuf,
    /// Below the source folder, without its extension.
    pub name: String,
}

pub(super) struct Destination {
    pub format: Format,
    /// Nothing, where all clips go into one file.
    template: Option<(PathBuf, Template)>,
    target: String,
    /// The real paths of the inputs.
    inputs: Mutex<HashSet<PathBuf>>,
    /// The outputs so far, in lower case.
    claimed: Mutex<HashSet<String>>,
}

impl Destination {
    pub fn new(request: &Retarget) -> Result<Self, Diagnostic> {
        let output = slashed(&request.output);
        let is_folder = request.output.is_dir()
            || output.ends_with('/')
            || request.source.is_dir() && request.output.extension().is_none();
        let (format, template) = if let Some(brace) =
            ["{clip}", "{name}"].into_iter().filter_map(|name| output.find(name)).min()
        {
            let (folder, rest) =
                output.split_at(output[..output.find('{').unwrap_or(brace)].rfind('/').map_or(0, |slash| slash + 1));
            (format_of(&output), Some((folder.into(), Template::parse(rest)?)))
        } else if is_folder {
            let format = Format::from_path(&request.target).unwrap_or(Format::Glb);
            (Ok(format), Some((request.output.clone(), Template::parse(&format!("{{clip}}.{}", format.extension()))?)))
        } else {
            (format_of(&output), None)
        };
        let inputs = [&request.source, &request.target]
            .into_iter()
            .chain(&request.rest)
            .flat_map(|path| path.canonicalize())
            .collect();
        let target = request.target.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self {
            format: format.map_err(|error| error.in_file(output))?,
            template,
            target,
            inputs: Mutex::new(inputs),
            claimed: Mutex::default(),
        })
    }

    pub fn is_one_file(&self) -> bool {
        self.template.is_none()
    }

    pub fn path_for(&self, name: &ClipName) -> Option<PathBuf> {
        let (folder, template) = self.template.as_ref()?;
        Some(folder.join(template.fill(|placeholder| match placeholder {
            Placeholder::Clip | Placeholder::File => &name.path,
            Placeholder::Name => last_part(&name.path),
            Placeholder::Target | Placeholder::Rule => &self.target,
        })))
    }

    pub fn claim(&self, path: &Path) -> Result<(), Diagnostic> {
        if path.canonicalize().is_ok_and(|real| lock(&self.inputs).contains(&real)) {
            Err(Diagnostic::error("it is an input, and is never written over").with_help("choose another path for -o"))
        } else if !lock(&self.claimed).insert(slashed(path).to_lowercase()) {
            Err(Diagnostic::error("two clips would be written here, letter case aside, and one was left out")
                .with_help("rename one of them"))
        } else {
            Ok(())
        }
    }
}

/// A folder's files, less the target and what an earlier run wrote into a folder inside it.
pub(super) fn sources(request: &Retarget, destination: &Destination) -> Result<Vec<SourceFile>, Diagnostic> {
    let source = &request.source;
    if !source.is_dir() {
        let name = source.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        return Ok(vec![SourceFile { path: source.clone(), name }]);
    }
    let output = destination.template.as_ref().map_or(&request.output, |(folder, _)| folder);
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
                lock(&destination.inputs).extend(entry.path().canonicalize());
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
