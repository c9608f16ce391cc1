//! The workspace that an action runs in, if there is one, and the rigs that a user can name.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rigcast_anim::Scene;
use rigcast_autorig::{Detection, adapt, auto_map};
use rigcast_build::{Changes, Engine, Plan};
use rigcast_config::{Diagnostic, Diagnostics, Document, Kind, MapDoc, Overlay, RigDoc, Workspace, find_root, slashed};
use rigcast_formats::{Asset, Pick, ReadOptions, is_readable};
use rigcast_rig::{Character, MapSpec, RigSpec};

use crate::assets;
use crate::text::TomlFile;

/// Paths given to actions are taken from the current folder.
pub struct Project {
    workspace: Result<Workspace, Diagnostic>,
    /// A daemon's, which has the assets in memory and knows the clips.
    engine: Option<(Arc<Engine>, Arc<Plan>)>,
}

/// A rig's file.
pub(crate) struct RigFile {
    pub path: PathBuf,
    pub document: Arc<Document<RigDoc>>,
    /// Its name, if it is one of the workspace's rigs.
    pub name: Option<String>,
}

/// A rig on the skeleton that it describes.
pub(crate) struct LoadedRig {
    /// What messages call it.
    pub title: String,
    /// Its name, if it is one of the workspace's rigs.
    pub name: Option<String>,
    /// With the asset's own labels.
    pub spec: RigSpec,
    pub asset: Arc<Asset>,
    pub character: Character,
    /// Where no file states the rig.
    pub detection: Option<Detection>,
    pub diagnostics: Vec<Diagnostic>,
}

impl From<Workspace> for Project {
    fn from(workspace: Workspace) -> Self {
        Self { workspace: Ok(workspace), engine: None }
    }
}

impl Project {
    /// The workspace that `folder` is in. Actions that need one fail later if there is none.
    pub fn around(folder: &Path) -> Self {
        Self { workspace: find_root(folder).map(|root| Workspace::load(&root, &Overlay::new())), engine: None }
    }

    /// `workspace` may hold unsaved text that `plan` does not.
    pub fn served(workspace: Workspace, engine: Arc<Engine>, plan: Arc<Plan>) -> Self {
        Self { workspace: Ok(workspace), engine: Some((engine, plan)) }
    }

    pub fn workspace(&self) -> Result<&Workspace, Diagnostic> {
        self.workspace.as_ref().map_err(Clone::clone)
    }

    /// The jobs of the saved documents.
    pub(crate) fn plan(&self) -> Result<Arc<Plan>, Diagnostic> {
        match &self.engine {
            Some((_, plan)) => Ok(plan.clone()),
            None => Ok(Engine::open(&self.workspace()?.root).plan(Changes::Scan)),
        }
    }

    /// What the workspace calls a file, if it is one of its own.
    pub(crate) fn file_name(&self, path: &Path) -> Option<String> {
        self.workspace.as_ref().ok()?.file_name(&assets::absolute(path).ok()?)
    }

    pub(crate) fn read(&self, path: &Path, options: &ReadOptions) -> Result<Asset, Diagnostic> {
        self.read_by(rigcast_formats::read, path, options)
    }

    /// As [`Self::read`], but a clip that cannot be read does not make the character unusable.
    pub(crate) fn read_character(&self, path: &Path, options: &ReadOptions) -> Result<Asset, Diagnostic> {
        self.read_by(rigcast_formats::read_character, path, options)
    }

    fn read_by(&self, reader: assets::Reader, path: &Path, options: &ReadOptions) -> Result<Asset, Diagnostic> {
        let mut options = options.clone();
        options.folders.extend(self.workspace.iter().flat_map(Workspace::real_folders));
        assets::read(reader, path, &self.file_name(path).unwrap_or_else(|| slashed(path)), &options)
    }

    /// By its name in the workspace, or by its path.
    pub(crate) fn rig_file(&self, rig: &str) -> Result<RigFile, Diagnostic> {
        let named = |name: &str| {
            let workspace = self.workspace.as_ref().ok()?;
            let document = workspace.rigs.get(name)?.clone();
            Some(RigFile { path: workspace.path(&document.file), document, name: Some(name.to_owned()) })
        };
        let by_path = || named(Kind::of(&self.file_name(Path::new(rig))?).filter(|(kind, _)| *kind == Kind::Rig)?.1);
        match named(rig).or_else(by_path) {
            Some(file) => Ok(file),
            None if rig.to_lowercase().ends_with(".toml") => {
                let path = assets::absolute(Path::new(rig))?;
                Ok(RigFile { document: Arc::new(Document::load(&path, rig)), path, name: None })
            }
            None => Err(Diagnostic::unknown("rig", rig, self.workspace()?.rigs.keys().map(String::as_str))),
        }
    }

    /// The file whose skeleton a rig describes, and how to read it: the one that is `given`, or else
    /// its asset, or else a clip that takes it.
    pub(crate) fn skeleton_file(
        &self,
        rig: &RigFile,
        given: Option<&Path>,
    ) -> Result<(PathBuf, ReadOptions), Diagnostic> {
        let document = &rig.document;
        let character = document.loose_string("character").map_or(Pick::Only, Pick::Named);
        let options = ReadOptions { character, ..ReadOptions::default() };
        let workspace = self.workspace.as_ref().ok().filter(|_| rig.name.is_some());
        if let Some(given) = given {
            let own = workspace.and_then(|workspace| workspace.asset_of(document)?.ok());
            let is_own = own.is_some() && own == self.file_name(given);
            return Ok((given.to_owned(), if is_own { options } else { ReadOptions::default() }));
        }
        let path = match (document.loose_string("asset"), workspace) {
            (Some(asset), Some(workspace)) => {
                let file = workspace
                    .admit_input(&asset)
                    .map_err(|error| error.at(document.locate(&["asset".into()], false)))?;
                workspace.check_links(&file)?;
                Some(workspace.path(&file))
            }
            // In no workspace, the path starts at the current folder.
            (Some(asset), None) => {
                Some(find_root(&rig.path.with_file_name("")).unwrap_or_default().join(asset.replace('\\', "/")))
            }
            (None, workspace) => workspace.and_then(|workspace| self.clip_on(workspace, &document.name)),
        };
        let unknown = || {
            Diagnostic::error("this rig has no `asset`, and no export rule has a clip that fits it")
                .in_file(&document.file)
                .with_help("name a file with its skeleton: `--asset FILE`")
        };
        Ok((path.ok_or_else(unknown)?, options))
    }

    /// That file, read. It may lack its clips.
    pub(crate) fn skeleton_of(
        &self,
        rig: &RigFile,
        given: Option<&Path>,
    ) -> Result<(PathBuf, Arc<Asset>), Diagnostics> {
        let (path, options) = self.skeleton_file(rig, given)?;
        let character = if let Pick::Named(name) = &options.character { Some(name.clone()) } else { None };
        let asset = match self.engine.as_ref().zip(self.file_name(&path)) {
            Some(((engine, plan), file)) => engine.asset(plan, &file, character)?.1,
            None => Arc::new(self.read_character(&path, &options)?),
        };
        Ok((path, asset))
    }

    /// As [`LoadedRig::bind`]. In a daemon, a clip's skeleton rests as it does in that clip's scene.
    pub(crate) fn bind(&self, rig: &RigFile, asset: Arc<Asset>) -> Result<LoadedRig, Diagnostics> {
        let loaded = LoadedRig::bind(rig, asset)?;
        let lent = self.engine.as_ref().zip(rig.name.as_ref());
        let rested = lent.and_then(|((engine, plan), name)| engine.rested(plan, name, &loaded.character));
        Ok(LoadedRig { character: rested.unwrap_or(loaded.character), ..loaded })
    }

    /// The first clip that takes a rig. Where a broken rule or stack leaves no solves to ask, the
    /// files are tried one by one.
    fn clip_on(&self, workspace: &Workspace, rig: &str) -> Option<PathBuf> {
        let plan = self.plan().ok()?;
        if let Some(solve) = plan.jobs.iter().flat_map(|job| &job.solves).find(|solve| solve.source_rig().name == rig) {
            return Some(workspace.path(&solve.source));
        }
        let options = ReadOptions { meshes: false, clips: false, ..ReadOptions::default() };
        let takes_it = |path: &PathBuf| {
            let taken = self.read(path, &options).ok().and_then(|asset| self.rig_for(path, &asset.scene));
            taken.is_some_and(|taken| taken.document.name == rig)
        };
        plan.inputs().iter().map(|file| workspace.path(file)).filter(|path| is_readable(path)).find(takes_it)
    }

    /// A rig by name or path, on `asset` if one is given; or any file with a skeleton.
    pub(crate) fn load_rig(&self, what: &str, asset: Option<&Path>) -> Result<LoadedRig, Diagnostics> {
        let is_rig = self.workspace.as_ref().is_ok_and(|workspace| workspace.rigs.contains_key(what));
        if !is_rig && is_readable(Path::new(what)) {
            return self
                .subject_of_file(Path::new(what), self.read_character(Path::new(what), &ReadOptions::default())?);
        }
        let rig = self.rig_file(what)?;
        self.bind(&rig, self.skeleton_of(&rig, asset)?.1)
    }

    /// A file with the rig that the workspace has for it, or else a detected one.
    pub(crate) fn subject_of_file(&self, path: &Path, asset: Asset) -> Result<LoadedRig, Diagnostics> {
        match self.rig_for(path, &asset.scene) {
            Some(rig) => LoadedRig::bind(&rig, Arc::new(asset)),
            None => LoadedRig::detect(slashed(path), asset),
        }
    }

    /// The rig whose asset a file of the workspace is, or else the one that fits it best.
    pub(crate) fn rig_for(&self, path: &Path, scene: &Scene) -> Option<RigFile> {
        let (workspace, file) = (self.workspace.as_ref().ok()?, self.file_name(path)?);
        let fit = |document: &Document<RigDoc>| {
            let rig = document.valid()?;
            let is_own =
                rig.asset.as_ref().is_some_and(|asset| workspace.admit_input(asset).is_ok_and(|own| own == file));
            Some((is_own, adapt(&rig.spec, &scene.skeleton)?.fit, rig.asset.is_none()))
        };
        let fits = workspace.rigs.iter().rev().filter_map(|(name, document)| Some((fit(document)?, name)));
        let (_, name) = fits.max_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal))?;
        self.rig_file(name).ok()
    }

    /// The workspace's maps from one rig to another.
    pub(crate) fn maps(&self, source: &LoadedRig, target: &LoadedRig) -> Vec<&Arc<Document<MapDoc>>> {
        let maps = self.workspace.iter().flat_map(|workspace| workspace.maps.values());
        let is_for = |key: &str, rig: &LoadedRig, map: &Document<MapDoc>| {
            rig.name.is_some() && map.loose_string(key) == rig.name
        };
        maps.filter(|map| is_for("source", source, map) && is_for("target", target, map)).collect()
    }

    /// The pair's first map and its file, or else the automatic one.
    pub(crate) fn map(&self, source: &LoadedRig, target: &LoadedRig) -> Result<(MapSpec, Option<String>), Diagnostics> {
        match self.maps(source, target).first() {
            Some(map) => Ok((valid(map)?.spec.clone(), Some(map.file.clone()))),
            None => Ok((auto_map(&source.spec, &target.spec).map_err(|why| Diagnostic::error(why.to_string()))?, None)),
        }
    }
}

pub(crate) fn valid<T>(document: &Document<T>) -> Result<&T, Diagnostics> {
    document.valid().ok_or_else(|| Diagnostics(document.diagnostics.clone()))
}

impl RigFile {
    pub fn toml(&self) -> Result<TomlFile, Diagnostics> {
        let document = &self.document;
        // A file that could not be read has no text either, and must not be written over.
        if document.text.is_empty() {
            return Err(Diagnostics(document.diagnostics.clone()));
        }
        Ok(TomlFile::parse(self.path.clone(), &document.file, &document.text)?)
    }
}

impl LoadedRig {
    pub fn bind(rig: &RigFile, asset: Arc<Asset>) -> Result<Self, Diagnostics> {
        let (document, scene) = (&rig.document, &asset.scene);
        let stated = &valid(document)?.spec;
        // A rig that does not fit is bound as it stands, for errors that point into its file.
        let adapted = adapt(stated, &scene.skeleton).map(|adapted| (adapted.rig, adapted.warnings));
        let (spec, warnings) = adapted.unwrap_or_else(|| (stated.clone(), Vec::new()));
        let bound = Character::bind(&spec, &scene.skeleton, &scene.meshes);
        let problems = bound.problems.iter().map(|problem| document.diagnose(problem));
        let warnings = warnings.into_iter().map(|warning| Diagnostic::warning(warning).in_file(&document.file));
        let diagnostics: Vec<Diagnostic> = warnings.chain(problems).collect();
        let Some(character) = bound.value else { return Err(Diagnostics(diagnostics)) };
        let (title, name) = (document.name.clone(), rig.name.clone());
        Ok(Self { title, name, spec, asset, character, detection: None, diagnostics })
    }

    pub fn detect(title: String, asset: Asset) -> Result<Self, Diagnostics> {
        let detection = assets::detect(&asset, &title)?;
        let bound = Character::bind(&detection.rig, &asset.scene.skeleton, &asset.scene.meshes);
        let mut diagnostics = assets::diagnostics_of(&detection, &title);
        diagnostics.extend(bound.problems.iter().map(|problem| Diagnostic::from(problem).in_file(&title)));
        let Some(character) = bound.value else { return Err(Diagnostics(diagnostics)) };
        let spec = detection.rig.clone();
        Ok(Self { title, name: None, spec, asset: Arc::new(asset), character, detection: Some(detection), diagnostics })
    }

    pub fn chain(&self, name: &str) -> Vec<usize> {
        self.character.chain_joints(name).unwrap_or_default()
    }
}
