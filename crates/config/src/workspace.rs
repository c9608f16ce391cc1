//! Every document of a workspace, and the folders that it spans.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rigcast_retarget::stack::StackSpec;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::links::TrackedLinks;
use crate::paths::{resolved, slashed};
use crate::spelling::{as_on_disk, below};
use crate::{ClipDoc, Diagnostic, Document, ExportDoc, Kind, MANIFEST, Manifest, MapDoc, RigDoc, read_text};

/// Unsaved text, by file.
pub type Overlay = BTreeMap<String, String>;

/// The text that stands for a removed document in an overlay. No TOML holds this character.
pub const REMOVED: &str = "\0";

/// Documents of one kind, by name.
pub type Documents<T> = BTreeMap<String, Arc<Document<T>>>;

#[derive(Clone, Debug)]
pub struct Workspace {
    pub root: PathBuf,
    pub manifest: Arc<Document<Manifest>>,
    pub rigs: Documents<RigDoc>,
    pub maps: Documents<MapDoc>,
    pub stacks: Documents<StackSpec>,
    pub exports: Documents<ExportDoc>,
    pub clips: Documents<ClipDoc>,
    /// The manifest's folders: each as file names spell it, and its absolute path.
    outside: Vec<(String, PathBuf)>,
    pub(crate) tracked_links: TrackedLinks,
}

impl Workspace {
    /// A workspace with no folder and no documents, for a caller to fill. Its paths start at the current folder.
    pub fn in_memory() -> Self {
        Self {
            root: PathBuf::new(),
            manifest: Arc::new(Document::implied(MANIFEST, "", Manifest::default())),
            rigs: Documents::new(),
            maps: Documents::new(),
            stacks: Documents::new(),
            exports: Documents::new(),
            clips: Documents::new(),
            outside: Vec::new(),
            tracked_links: TrackedLinks::default(),
        }
    }

    /// `root` must be absolute. Never fails: a file that cannot be read is a document with an error.
    pub fn load(root: &Path, overlay: &Overlay) -> Self {
        let manifest = Arc::new(Document::unreadable(MANIFEST, &ErrorKind::NotFound.into()));
        let mut workspace = Self { root: root.to_owned(), manifest, ..Self::in_memory() };
        workspace.reread(MANIFEST);
        for kind in &Kind::ALL[1..] {
            workspace.read_folder(kind.folder());
        }
        workspace.overlaid(overlay)
    }

    /// A linked folder that leads outside is not listed. It stands as one document with an error, under its own name.
    fn read_folder(&mut self, folder: &str) {
        let mut walk = walkdir::WalkDir::new(self.path(folder)).follow_links(true).into_iter();
        while let Some(entry) = walk.next() {
            let Some((file, entry)) = entry.ok().and_then(|entry| Some((self.file_name(entry.path())?, entry))) else {
                continue;
            };
            if entry.file_type().is_file() {
                self.reread(&file);
            } else if let Err(refusal) = self.confine(&file) {
                self.set(&format!("{file}/*.toml"), || Err(io::Error::other(refusal)));
                walk.skip_current_dir();
            }
        }
    }

    pub fn overlaid(mut self, overlay: &Overlay) -> Self {
        for (file, text) in overlay {
            self.set(file, || if text == REMOVED { Err(ErrorKind::NotFound.into()) } else { Ok(text.clone()) });
        }
        self
    }

    /// Reads one file again, if it is a document, and tells whether it changed.
    pub fn reread(&mut self, file: &str) -> bool {
        let text = Kind::of(file).map(|_| self.read_text(file));
        text.is_some_and(|text| self.set(file, || text))
    }

    /// The text of one of its TOML files, unless a link leads that outside.
    pub fn read_text(&self, file: &str) -> io::Result<String> {
        let path = self.path(file);
        path.metadata()?;
        // What the manifest says of `folders` cannot vouch for the manifest.
        let bare = (file == MANIFEST).then(|| Self { outside: Vec::new(), ..self.clone() });
        read_text(&bare.as_ref().unwrap_or(self).confine(file).map_err(io::Error::other)?)
    }

    /// A TOML file of the workspace that no job reads, such as an approval. Nothing, if it is not there.
    pub fn optional_document<T: DeserializeOwned + JsonSchema>(&self, file: &str) -> Option<Document<T>> {
        match self.read_text(file) {
            Ok(text) => Some(Document::parse(file, &text)),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => None,
            Err(error) => Some(Document::unreadable(file, &error)),
        }
    }

    fn set(&mut self, file: &str, read: impl FnOnce() -> io::Result<String>) -> bool {
        let Some((kind, name)) = Kind::of(file) else { return false };
        let change = Change { kind, file, name, text: read() };
        match kind {
            Kind::Manifest => self.set_manifest(change),
            Kind::Rig => change.apply(&mut self.rigs),
            Kind::Map => change.apply(&mut self.maps),
            Kind::Stack => change.apply(&mut self.stacks),
            Kind::Export => change.apply(&mut self.exports),
            Kind::Clip => change.apply(&mut self.clips),
        }
    }

    fn set_manifest(&mut self, change: Change) -> bool {
        let Some(manifest) = change.document(Some(&self.manifest)) else { return false };
        let named = |folder: &String| {
            let folder = folder.replace('\\', "/");
            (folder.trim_start_matches("./").trim_end_matches('/').to_owned(), resolved(&self.root.join(&folder)))
        };
        self.outside = manifest.value.iter().flat_map(|manifest| &manifest.folders).map(named).collect();
        self.manifest = manifest;
        true
    }

    pub fn document_files(&self) -> impl Iterator<Item = &str> {
        fn files<T>(documents: &Documents<T>) -> impl Iterator<Item = &str> {
            documents.values().map(|document| document.file.as_str())
        }
        let setup = files(&self.rigs).chain(files(&self.maps)).chain(files(&self.stacks));
        setup.chain(files(&self.exports)).chain(files(&self.clips)).chain([MANIFEST])
    }

    pub fn has_documents_in(&self, folder: &str) -> bool {
        self.document_files().any(|file| crate::path_below(folder, file).is_some())
    }

    pub fn path(&self, file: &str) -> PathBuf {
        if crate::is_outside(file) { resolved(&self.root.join(file)) } else { self.root.join(file) }
    }

    /// What the workspace calls an absolute path; nothing, if it lies in none of its folders.
    pub fn file_name(&self, path: &Path) -> Option<String> {
        let path = resolved(path);
        let in_outside = |(name, folder): &(String, PathBuf)| {
            Some(format!("{name}/{}", slashed(below(folder, &path)?)).trim_end_matches('/').to_owned())
        };
        below(&self.root, &path).map(slashed).or_else(|| self.outside.iter().find_map(in_outside))
    }

    /// The name of a path as a document writes it. The error has no place yet.
    pub fn admit(&self, written: &str) -> Result<String, Diagnostic> {
        if written.trim().contains(char::is_control) {
            let error = format!("{written:?} is no path: within double quotes, a backslash starts an escape");
            return Err(Diagnostic::error(error).with_help("write / between folders, or use 'single quotes'"));
        }
        self.file_name(&self.root.join(written.trim().replace('\\', "/"))).ok_or_else(|| {
            Diagnostic::error(format!("{written} lies outside the workspace"))
                .with_help(format!("name its folder in {MANIFEST}: folders = [\"…\"]"))
        })
    }

    /// The same for a path that is read. It is spelled as on the disk, so a document means one file on every system.
    pub fn admit_input(&self, written: &str) -> Result<String, Diagnostic> {
        let file = self.admit(written)?;
        let in_outside = |folder: &str| {
            Some(format!("{folder}/{}", as_on_disk(&self.path(folder), crate::path_below(folder, &file)?)))
        };
        if crate::is_outside(&file) {
            Ok(self.outside_folders().find_map(in_outside).unwrap_or(file))
        } else {
            Ok(as_on_disk(&self.root, &file))
        }
    }

    /// The manifest's folders, as file names spell them.
    pub fn outside_folders(&self) -> impl Iterator<Item = &str> {
        self.outside.iter().filter(|(_, path)| !path.starts_with(&self.root)).map(|(name, _)| name.as_str())
    }

    /// Every entry of `folders`, inside the root or not, as an absolute path.
    pub fn listed_folders(&self) -> impl Iterator<Item = &Path> {
        self.outside.iter().map(|(_, path)| path.as_path())
    }

    /// The root and the outside folders, as absolute paths.
    pub fn folders(&self) -> Vec<PathBuf> {
        [self.root.clone()].into_iter().chain(self.outside_folders().map(|folder| self.path(folder))).collect()
    }
}

struct Change<'a> {
    kind: Kind,
    file: &'a str,
    name: &'a str,
    text: io::Result<String>,
}

impl Change<'_> {
    /// Nothing, where the text is that of the `old` document.
    fn document<T: DeserializeOwned + JsonSchema>(&self, old: Option<&Arc<Document<T>>>) -> Option<Arc<Document<T>>> {
        match &self.text {
            Ok(text) if !text.is_empty() && old.is_some_and(|old| old.text == *text) => None,
            Ok(text) => Some(Arc::new(Document::parse_by(self.kind.schema(), self.file, text))),
            Err(error) => Some(Arc::new(Document::unreadable(self.file, error))),
        }
    }

    fn apply<T: DeserializeOwned + JsonSchema>(self, documents: &mut Documents<T>) -> bool {
        if self.text.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound) {
            return documents.remove(self.name).is_some();
        }
        self.document(documents.get(self.name)).map(|new| documents.insert(self.name.to_owned(), new)).is_some()
    }
}
