//! The characters, map and stack of a one-shot retarget.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rigcast_anim::{Clip, Scene, Skeleton, Transform};
use rigcast_autorig::{adapt, auto_map, detect};
use rigcast_config::{Diagnostic, Diagnostics, Document, MapDoc, RigDoc, find_root, slashed, stack_problems};
use rigcast_formats::{Asset, Pick, ReadOptions};
use rigcast_retarget::tooling::{self, Character, Checked, MapSpec, Problem, RigSpec, StackSpec, find_joint};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::Retarget;
use crate::BoundRig;
use crate::memory::contain;
use crate::rest::borrowed_rest;
use crate::rig::undriven_chains;
use crate::solve::of_source;

/// A value, with the warnings and notes that came with it.
type Noted<T> = Result<(T, Vec<Diagnostic>), Diagnostics>;

pub(super) struct Cast {
    pub target: BoundRig,
    pub stack: StackSpec,
    files: Files,
    /// The file that `--rest` names.
    rest: Option<Asset>,
}

struct Files {
    target: String,
    source_rig: Option<Document<RigDoc>>,
    target_rig: Option<Document<RigDoc>>,
    map: Option<Document<MapDoc>>,
    stack: Option<Document<StackSpec>>,
}

pub(super) struct Source {
    pub file: String,
    pub character: Arc<Character>,
    pub map: MapSpec,
}

/// A source file, with the rig that was found in it unless the request changes how that is done.
pub(super) struct Footage {
    pub asset: Asset,
    found: Option<Noted<RigSpec>>,
}

impl Footage {
    /// Does all that needs no target.
    pub fn read(path: &Path, request: &Retarget) -> Result<Self, Diagnostics> {
        let (asset, file) = (read(path, &request.read)?, slashed(path));
        let is_plain = request.source_rig.is_none() && request.rest.is_none() && request.rest_frame.is_none();
        let found = is_plain.then(|| contain(&file, || rig_for(&asset.scene, &file, None, "--source-rig")));
        Ok(Self { asset, found })
    }
}

fn read(path: &Path, options: &ReadOptions) -> Result<Asset, Diagnostics> {
    let file = slashed(path);
    contain(&file, || {
        Ok(rigcast_formats::read(path, options).map_err(|error| Diagnostic::error(error.message).in_file(&file))?)
    })
}

fn load<T: DeserializeOwned + JsonSchema>(path: Option<&PathBuf>) -> Result<Option<Document<T>>, Diagnostics> {
    match path.map(|path| Document::<T>::load(path, &slashed(path))) {
        Some(document) if document.valid().is_none() => Err(Diagnostics(document.diagnostics)),
        document => Ok(document),
    }
}

fn said<T>(document: &Option<Document<T>>) -> Option<&T> {
    document.as_ref()?.valid()
}

/// The rig that was given, or else one that is found, with what there is to say of that.
fn rig_for(scene: &Scene, file: &str, given: Option<&RigDoc>, flag: &str) -> Noted<RigSpec> {
    if let Some(rig) = given {
        return Ok((rig.spec.clone(), Vec::new()));
    }
    let help = format!("write a rig with `rigcast rig new`, mend it, and pass it with {flag}");
    let found = detect(scene).map_err(|error| Diagnostic::error(error.to_string()).in_file(file).with_help(&help))?;
    let mut said: Vec<Diagnostic> =
        found.doubts.iter().map(|doubt| Diagnostic::warning(doubt.to_string()).in_file(file)).collect();
    if let Some(last) = said.last_mut() {
        last.help = Some(format!("if that is wrong, {help}"));
    }
    said.extend(found.notes.iter().map(|note| Diagnostic::note(note).in_file(file)));
    Ok((found.rig, said))
}

fn warnings<'a>(texts: &'a [String], file: &'a str) -> impl Iterator<Item = Diagnostic> + 'a {
    texts.iter().map(move |text| Diagnostic::warning(text).in_file(file))
}

impl Files {
    fn diagnose(&self, problem: &Problem, source: &str, take: Option<&str>) -> Diagnostic {
        fn within<T>(document: &Option<Document<T>>, problem: &Problem, otherwise: &str) -> Diagnostic {
            document
                .as_ref()
                .map_or_else(|| Diagnostic::from(problem).in_file(otherwise), |document| document.diagnose(problem))
        }
        match (problem.document, take) {
            (tooling::Document::Rig, _) => within(&self.target_rig, problem, &self.target),
            (tooling::Document::SourceRig, _) => within(&self.source_rig, problem, source),
            (tooling::Document::Map, _) => within(&self.map, problem, &self.target),
            (tooling::Document::Stack, _) => within(&self.stack, problem, &self.target),
            (tooling::Document::Clip, Some(take)) => {
                Diagnostic { message: format!("take \"{take}\": {}", problem.message), ..problem.into() }
                    .in_file(source)
            }
            (tooling::Document::Clip, None) => Diagnostic::from(problem).in_file(source),
        }
    }

    fn settle<T>(&self, checked: Checked<T>, source: &str, said: &mut Vec<Diagnostic>) -> Result<T, Diagnostics> {
        said.extend(checked.problems.iter().map(|problem| self.diagnose(problem, source, None)));
        checked.value.ok_or_else(|| Diagnostics(std::mem::take(said)))
    }
}

impl Cast {
    pub fn new(request: &Retarget) -> Noted<Self> {
        let built_in = StackSpec::built_in(&request.stack);
        if built_in.is_none() && !Path::new(&request.stack).is_file() {
            let error = Diagnostic::unknown("stack", &request.stack, StackSpec::BUILT_IN.into_iter());
            return Err(error.with_help("give `default`, `fk`, or the path of a stack file").into());
        }
        let files = Files {
            target: slashed(&request.target),
            source_rig: load(request.source_rig.as_ref())?,
            target_rig: load(request.target_rig.as_ref())?,
            map: load(request.map.as_ref())?,
            stack: load(built_in.is_none().then(|| PathBuf::from(&request.stack)).as_ref())?,
        };
        let stack = built_in.or_else(|| said(&files.stack).cloned()).unwrap_or_default();
        let mut errors: Vec<Diagnostic> =
            files.stack.iter().flat_map(stack_problems).filter(Diagnostic::is_error).collect();
        let unknown = request.profiles.iter().filter(|name| !stack.profiles.contains_key(*name));
        errors.extend(
            unknown.map(|name| Diagnostic::unknown("profile", name, stack.profiles.keys().map(String::as_str))),
        );
        if !errors.is_empty() {
            return Err(Diagnostics(errors));
        }
        let of_rig = said(&files.target_rig)
            .and_then(|rig| rig.character.clone())
            .filter(|_| request.target_character == Pick::Only);
        let character = of_rig.map_or(request.target_character.clone(), Pick::Named);
        let options = ReadOptions { character, ..ReadOptions::default() };
        let (target, diagnostics) = contain(&files.target, || {
            let given = said(&files.target_rig);
            let mut asset = match given {
                Some(_) => read(&request.target, &ReadOptions { clips: false, ..options })?,
                None => rigcast_formats::read_character(&request.target, &options)
                    .map_err(|error| Diagnostic::error(error.message).in_file(&files.target))?,
            };
            let (spec, mut diagnostics) = rig_for(&asset.scene, &files.target, given, "--target-rig")?;
            asset.scene.clips = Vec::new();
            let asset = Arc::new(asset);
            diagnostics.extend(warnings(&asset.warnings, &files.target));
            let mut target = files.settle(BoundRig::new(asset, &spec), "", &mut diagnostics)?;
            if request.add_root {
                target = files.settle(target.with_root(), "", &mut diagnostics)?;
            }
            Ok((target, diagnostics))
        })?;
        let rest = request.rest.as_ref().map(|path| read(path, &request.read)).transpose()?;
        Ok((Self { target, stack, files, rest }, diagnostics))
    }

    /// Those that the request does not name itself.
    pub fn files_read(&self, request: &Retarget) -> Vec<PathBuf> {
        let assets = self.rest.iter().chain([&*self.target.asset]);
        assets.flat_map(|asset| asset.side_files.iter().cloned()).chain(self.lender_file(request)).collect()
    }

    pub fn diagnose(&self, problem: &Problem, source: &str, take: Option<&str>) -> Diagnostic {
        self.files.diagnose(problem, source, take)
    }

    pub fn source(&self, request: &Retarget, file: &str, footage: &Footage, first: &Clip) -> Noted<Source> {
        let (asset, given) = (&footage.asset, said(&self.files.source_rig));
        let rested = self.stated_rest(request, file, &asset.scene, first)?.map(|skeleton| {
            let clips = asset
                .scene
                .clips
                .iter()
                .map(|clip| crate::rest::rekeyed(clip, &asset.scene.skeleton, &skeleton))
                .collect();
            Scene { skeleton, clips, hints: asset.scene.hints.clone(), ..Scene::default() }
        });
        let scene = rested.as_ref().unwrap_or(&asset.scene);
        let (mut spec, mut diagnostics) =
            footage.found.clone().unwrap_or_else(|| rig_for(scene, file, given, "--source-rig"))?;
        diagnostics.extend(warnings(&asset.warnings, file));
        if let Some(adapted) = given.and_then(|_| adapt(&spec, &scene.skeleton)) {
            diagnostics.extend(warnings(&adapted.warnings, file));
            spec = adapted.rig;
        }
        let mut bound = Character::bind(&spec, &scene.skeleton, &scene.meshes);
        if rested.is_none() && !bound.value.as_ref().is_some_and(Character::has_neutral_rest) {
            let lent = self.lender(request).and_then(|lender| crate::rest::lent_by(&lender.character, &scene.skeleton));
            bound = lent.map_or(bound, |skeleton| Character::bind(&spec, &skeleton, &[]));
        }
        let bound = Checked { value: bound.value, problems: of_source(bound.problems) };
        let character = Arc::new(self.files.settle(bound, file, &mut diagnostics)?);
        let target = self.target.character.spec();
        let map = said(&self.files.map).map_or_else(|| auto_map(&spec, target), |map| Ok(map.spec.clone())).map_err(
            |why| {
                let error = Diagnostic::error(format!("it cannot go onto {}: {why}", self.files.target));
                error.in_file(file).with_help("pass a map file with --map")
            },
        )?;
        diagnostics
            .extend(undriven_chains(&map, ("the source", &spec), target).map(|note| note.in_file(&self.files.target)));
        Ok((Source { file: file.to_owned(), character, map }, diagnostics))
    }

    /// The asset of the source's rig file, whose path starts at that file's workspace or else its folder.
    fn lender_file(&self, request: &Retarget) -> Option<PathBuf> {
        let asset = said(&self.files.source_rig)?.asset.as_ref()?;
        let folder = std::path::absolute(request.source_rig.as_ref()?).ok()?.with_file_name("");
        Some(find_root(&folder).unwrap_or(folder).join(asset))
    }

    fn lender(&self, request: &Retarget) -> Option<BoundRig> {
        let rig = said(&self.files.source_rig)?;
        let options = ReadOptions {
            clips: false,
            character: rig.character.clone().map_or(Pick::Only, Pick::Named),
            ..ReadOptions::default()
        };
        BoundRig::new(Arc::new(read(&self.lender_file(request)?, &options).ok()?), &rig.spec).value
    }

    /// The source's skeleton in the pose that `--rest` and `--rest-frame` give.
    fn stated_rest(
        &self,
        request: &Retarget,
        file: &str,
        scene: &Scene,
        first: &Clip,
    ) -> Result<Option<Skeleton>, Diagnostics> {
        let label = request.rest.as_deref().map_or(file.to_owned(), slashed);
        let error = |message: String| Diagnostics::from(Diagnostic::error(message).in_file(&label));
        let (donor, clip) =
            self.rest.as_ref().map_or((scene, Some(first)), |rest| (&rest.scene, rest.scene.clips.first()));
        let pose: Vec<Transform> = match (request.rest_frame, clip) {
            (None, _) if self.rest.is_none() => return Ok(None),
            (None, _) => donor.skeleton.rest_pose(),
            (Some(frame), Some(clip)) if frame < clip.timeline().frames => {
                clip.pose_at(&donor.skeleton, clip.timeline().sample_times()[frame])
            }
            (Some(frame), Some(clip)) => {
                return Err(error(format!(
                    "it has no frame {frame}: its frames are 0 to {}",
                    clip.timeline().frames - 1
                )));
            }
            (Some(_), None) => return Err(error("it holds no clip to take a frame from".into())),
        };
        let (spec, _) = rig_for(donor, &label, said(&self.files.source_rig), "--source-rig")?;
        let pelvis = find_joint(
            &donor.skeleton,
            &adapt(&spec, &donor.skeleton).map_or(spec.pelvis, |adapted| adapted.rig.pelvis),
        );
        let rested = pelvis.and_then(|pelvis| borrowed_rest(&scene.skeleton, &donor.skeleton, &pose, pelvis));
        rested.map(Some).ok_or_else(|| {
            error(format!(
                "its joints differ from those of {file}, in their names or their axes, so it cannot lend its pose"
            ))
        })
    }
}
