//! Serves a stage its layers, so that each passes the checks on side files and is known by its content.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Cursor, Read};
use std::path::PathBuf;
use std::rc::Rc;

use openusd::ar::{Asset, ResolvedPath, Resolver};

use crate::error::{Fallible, excerpt};
use crate::side_files::Role;
use crate::source::Source;
use crate::{ReadOptions, limits, sniff};

/// Ends every resolved path: it is the one extension for which `openusd` looks at the content.
const ANY_FORMAT: &str = ".usd";

/// Files by their paths from the main file's folder. A package is a folder of its members.
pub struct Files {
    main: PathBuf,
    options: ReadOptions,
    contents: BTreeMap<String, Vec<u8>>,
    /// The first member of each package, which is the layer that it stands for.
    packages: BTreeMap<String, String>,
    checked: BTreeSet<String>,
    pub side_files: Vec<PathBuf>,
    pub faults: Vec<String>,
}

#[derive(Clone)]
pub struct Layers(pub Rc<RefCell<Files>>);

impl Layers {
    /// Also returns the name to open.
    pub fn new(bytes: &[u8], source: &Source) -> Fallible<(Self, String)> {
        let name = source.path.file_name().unwrap_or_default().to_string_lossy().replace(['[', ']', '\\'], "_");
        let mut files = Files {
            main: source.path.into(),
            options: source.options.clone(),
            contents: BTreeMap::new(),
            packages: BTreeMap::new(),
            checked: BTreeSet::new(),
            side_files: Vec::new(),
            faults: Vec::new(),
        };
        files.add(&name, bytes.to_vec())?;
        Ok((Self(Rc::new(RefCell::new(files))), name))
    }

    /// The first syntax error in a text layer. A stage reports one without its line.
    pub fn syntax_error(&self) -> Option<String> {
        let files = self.0.borrow();
        files
            .contents
            .iter()
            .filter(|(name, bytes)| files.checked.contains(*name) && !bytes.starts_with(b"PXR-USDC"))
            .find_map(|(name, bytes)| {
                let text = String::from_utf8_lossy(bytes);
                let mut parser = openusd::usda::parser::Parser::new(&text);
                let (error, line) = (parser.parse().err()?, parser.last_error_highlight()?.line);
                let advice = if text.trim_end().ends_with('}') { "" } else { "; the file may be truncated" };
                Some(format!(
                    "layer \"{}\", line {line}: {}{advice}",
                    excerpt(name),
                    excerpt(&error.root_cause().to_string())
                ))
            })
    }

    /// A texture, by its path from the main file's folder.
    pub fn take(&self, name: &str) -> Fallible<Vec<u8>> {
        let mut files = self.0.borrow_mut();
        files.contents.get(name).cloned().map_or_else(|| files.fetch(name, Role::Image), Ok)
    }
}

impl Files {
    fn fetch(&mut self, name: &str, role: Role) -> Fallible<Vec<u8>> {
        let mut source = Source::new(&self.main, &self.options);
        let bytes = source.side_file(name, role);
        self.side_files.extend(source.side_files);
        bytes
    }

    fn add(&mut self, name: &str, bytes: Vec<u8>) -> Fallible<()> {
        if !bytes.starts_with(b"PK") {
            self.contents.insert(name.into(), bytes);
            return Ok(());
        }
        let damaged = |error: &dyn std::fmt::Display| format!("the package is damaged or truncated: {error}");
        let mut archive = zip::ZipArchive::new(Cursor::new(&bytes)).map_err(|error| damaged(&error))?;
        // Members should be stored as they are; zipped ones are taken up to a sane ratio.
        let mut room = (bytes.len() as u64 * 100).min(limits::FILE_BYTES);
        for number in 0..archive.len() {
            let mut member = archive.by_index(number).map_err(|error| damaged(&error))?;
            room = room.checked_sub(member.size()).ok_or("the package unpacks to more than the limit")?;
            let (path, size, mut data) = (joined(name, member.name()), member.size(), Vec::new());
            member.by_ref().take(size + 1).read_to_end(&mut data).map_err(|error| damaged(&error))?;
            if [".usd", ".usda", ".usdc"].iter().any(|ending| path.ends_with(ending)) {
                self.packages.entry(name.into()).or_insert_with(|| path.clone());
            }
            self.contents.insert(path, data);
        }
        self.packages.contains_key(name).then_some(()).ok_or_else(|| "the package holds no USD layer".into())
    }

    fn layer(&mut self, name: &str) -> Fallible<String> {
        // `outer.usdz[inner.usd]` names a member of a package.
        let (file, member) = name.strip_suffix(']').and_then(|name| name.split_once('[')).unwrap_or((name, ""));
        if !self.contents.contains_key(file) && !self.packages.contains_key(file) {
            let bytes = self.fetch(file, Role::Layer)?;
            self.add(file, bytes)?;
        }
        let path =
            self.packages.get(file).filter(|_| member.is_empty()).cloned().unwrap_or_else(|| joined(file, member));
        let bytes = self
            .contents
            .get_mut(&path)
            .ok_or_else(|| format!("the layer \"{}\" is not in its package", excerpt(name)))?;
        if !self.checked.contains(&path) {
            if !bytes.starts_with(b"PXR-USDC") {
                *bytes = super::syntax::respelt(&String::from_utf8_lossy(sniff::without_bom(bytes))).into();
            }
            check_layer(bytes).map_err(|cause| format!("layer \"{}\": {cause}", excerpt(name)))?;
            self.checked.insert(path.clone());
        }
        Ok(path)
    }
}

/// `relative` from `folder`, with `.` and `..` worked out.
fn joined(folder: &str, relative: &str) -> String {
    let is_absolute = relative.starts_with('/') || relative.get(1..2) == Some(":");
    let all = if is_absolute || folder.is_empty() { relative.into() } else { format!("{folder}/{relative}") };
    let mut parts: Vec<&str> = Vec::new();
    for (at, part) in all.split(['/', '\\']).enumerate() {
        match part {
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            "." => {}
            "" if at > 0 => {}
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// `openusd` recurses on nesting and trusts the counts in a crate file, so those are checked first.
fn check_layer(bytes: &[u8]) -> Fallible<()> {
    if bytes.starts_with(b"PXR-USDC") {
        return super::crate_check::check(bytes);
    }
    let (mut depth, mut deepest) = (0usize, 0);
    let mut rest = bytes.iter();
    while let Some(&byte) = rest.next() {
        match byte {
            // Brackets in a comment or a string nest nothing.
            b'#' => drop(rest.find(|&&byte| byte == b'\n')),
            b'"' | b'\'' | b'@' => {
                while let Some(&inner) = rest.next().filter(|&&inner| inner != byte) {
                    if inner == b'\\' && byte != b'@' {
                        rest.next();
                    }
                }
            }
            b'{' | b'[' | b'(' => (depth, deepest) = (depth + 1, deepest.max(depth + 1)),
            b'}' | b']' | b')' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    limits::check("levels of nesting", deepest, limits::DEPTH)
}

impl Resolver for Layers {
    fn create_identifier(&self, asset_path: &str, anchor: Option<&ResolvedPath>) -> String {
        let anchor = anchor.map(ToString::to_string).unwrap_or_default();
        joined(anchor.rsplit_once('/').map_or("", |(folder, _)| folder), asset_path)
    }

    fn resolve(&self, asset_path: &str) -> Option<ResolvedPath> {
        // Textures are resolved too, whenever their attribute is read, but are fetched only if used.
        if !crate::format::extension(asset_path.trim_end_matches(']').as_ref()).starts_with("usd")
            && !self.0.borrow().contents.contains_key(asset_path)
        {
            return Some(ResolvedPath::new(asset_path));
        }
        let mut files = self.0.borrow_mut();
        if files.contents.get(asset_path).is_some_and(|bytes| sniff::image_type(bytes).is_some()) {
            return Some(ResolvedPath::new(asset_path));
        }
        let found = files.layer(asset_path).map_err(|fault| files.faults.push(fault));
        found.ok().map(|path| ResolvedPath::new(path + ANY_FORMAT))
    }

    fn resolve_for_new_asset(&self, _: &str) -> Option<ResolvedPath> {
        None
    }

    fn open_asset(&self, resolved: &ResolvedPath) -> io::Result<Box<dyn Asset>> {
        let (path, files) = (resolved.to_string(), self.0.borrow());
        let bytes =
            path.strip_suffix(ANY_FORMAT).and_then(|name| files.contents.get(name)).ok_or(io::ErrorKind::NotFound)?;
        Ok(Box::new(Cursor::new(bytes.clone())))
    }
}
