//! A job is one output file. A solve is one clip on one target.

use std::hash::Hash;
use std::sync::Arc;

use rigcast_config::{ClipDoc, Diagnostic, Document, ExportDoc, Location, MapDoc, RigDoc, Settings, Workspace};
use rigcast_formats::Format;
use rigcast_retarget::analysis::ClipEdit;
use rigcast_retarget::bake::SolveOptions;
use rigcast_retarget::stack::StackSpec;
use rigcast_rig::{ClipSpec, GroundSpec, MapSpec, Problem, PropSpec, SeatSpec};

use super::cast::{Cast, Member};
use super::pairing::Pairing;
use super::rigs::Rig;
use super::settings::ResolvedSettings;
use crate::asset_info::{AssetRef, Contents};
use crate::naming::distinct_names;
use crate::outputs::Origin;
use crate::{Input, Key, Keys};

#[derive(Clone)]
pub struct Job {
    pub output: String,
    pub rule: String,
    pub target: String,
    pub key: Key,
    pub keys: Keys,
    /// Empty for a character that is written without clips.
    pub solves: Vec<Arc<Solve>>,
    /// Why it cannot run, if it cannot.
    pub errors: Vec<Diagnostic>,
    /// The output in lower case.
    pub(crate) folded: String,
    /// The name and source file of each clip that could not be planned.
    pub(crate) unsolved: Vec<(String, String)>,
    pub(crate) origin: Origin,
    pub(crate) export: Arc<Export>,
}

#[derive(Clone, Copy, PartialEq, serde::Serialize)]
pub(crate) enum Holds {
    Character,
    Events,
    /// By its place among a clip's.
    Prop(usize),
}

/// How one of a rule's paths is written for one target.
#[derive(Clone)]
pub(crate) struct Export {
    pub workspace: Arc<Workspace>,
    pub rig: Option<Arc<Rig>>,
    pub format: Format,
    pub holds: Holds,
    pub mesh: bool,
    pub add_root: bool,
    /// Clips that come to the same path go into one file.
    pub gathers: bool,
    /// Where the rule gives the path.
    pub place: Option<Location>,
    /// The target's textures, where the output holds them: those that are there, and those looked for in vain.
    pub textures: Vec<String>,
    pub missing_textures: Vec<String>,
    /// Why nothing can be written this way, if nothing can.
    pub errors: Vec<Diagnostic>,
    pub key: Key,
}

impl Job {
    pub(crate) fn new(output: String, origin: Origin, export: &Arc<Export>, keys: Keys) -> Self {
        Self {
            folded: rigcast_config::folded(&output),
            output,
            rule: origin.rule().to_owned(),
            target: origin.target().to_owned(),
            key: keys.key(),
            keys,
            solves: Vec::new(),
            errors: export.errors.clone(),
            unsolved: Vec::new(),
            origin,
            export: export.clone(),
        }
    }

    /// The name and source file of each of its clips, also where it cannot run.
    pub fn clips(&self) -> impl Iterator<Item = (&str, &str)> {
        let solved = self.solves.iter().map(|solve| (solve.clip.as_str(), solve.source.as_str()));
        solved.chain(self.unsolved.iter().map(|(clip, source)| (clip.as_str(), source.as_str())))
    }

    /// The name in the output of each solve's clip.
    pub fn clip_names(&self) -> Vec<String> {
        distinct_names(&self.solves.iter().map(|solve| (solve.name.as_str(), solve.clip.as_str())).collect::<Vec<_>>())
    }

    /// The solves whose motion the file holds.
    pub(crate) fn motions(&self) -> &[Arc<Solve>] {
        if self.export.holds == Holds::Character { &self.solves } else { &[] }
    }
}

impl std::fmt::Debug for Job {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Job({}, {})", self.output, self.key)
    }
}

/// A source file as it was when it was planned.
pub(crate) struct SourceFile {
    pub workspace: Arc<Workspace>,
    pub asset_ref: AssetRef,
    pub contents: Arc<Contents>,
}

/// A file, and the index of one of its takes.
type FileTake = (Arc<SourceFile>, usize);

/// A clip's props, seat and ground.
#[derive(Clone, Default)]
pub(crate) struct Surroundings {
    /// Each with its node named, and its file and take if it has a file of its own.
    pub props: Vec<(PropSpec, Option<FileTake>)>,
    pub held_props: Option<bool>,
    pub seat: Option<SeatSpec>,
    pub ground: Option<(GroundSpec, Option<Arc<SourceFile>>)>,
}

impl Surroundings {
    /// A partner's, whose lead has the scene's ground and listed props, and any others of a file that the two share.
    pub fn beside(&self, lead: &Self, shares_file: bool) -> Self {
        let held_props = if shares_file { Some(false) } else { self.held_props };
        Self { props: Vec::new(), held_props, seat: self.seat.clone(), ground: lead.ground.clone() }
    }

    /// `None` where there is nothing.
    pub fn key(&self) -> Option<Key> {
        let prop = |(spec, file): &(PropSpec, Option<(Arc<SourceFile>, usize)>)| {
            let take = file.as_ref().map(|(file, take)| (file.contents.takes[*take].key, file.contents.unit));
            (spec.node.clone(), spec.joint.clone(), spec.size, take)
        };
        let props: Vec<_> = self.props.iter().map(prop).collect();
        let ground = self
            .ground
            .as_ref()
            .map(|(spec, file)| (spec.slope, spec.heading, file.as_ref().map(|file| file.contents.bytes)));
        let is_bare = props.is_empty() && self.held_props.is_none() && self.seat.is_none() && ground.is_none();
        (!is_bare).then(|| Key::of(&(props, self.held_props, &self.seat, ground)))
    }

    pub fn prop_files(&self) -> impl Iterator<Item = &(Arc<SourceFile>, usize)> {
        self.props.iter().flat_map(|(_, file)| file)
    }
}

#[derive(Clone)]
pub struct Solve {
    /// What `{clip}` stands for.
    pub clip: String,
    /// The take's name in the output.
    pub name: String,
    pub source: String,
    pub key: Key,
    pub keys: Keys,
    pub(crate) file: Arc<SourceFile>,
    pub(crate) take: usize,
    pub(crate) frames: Option<[usize; 2]>,
    pub(crate) resolved: Arc<ResolvedSettings>,
    pub(crate) pairing: Arc<Pairing>,
    pub(crate) scene: Arc<Surroundings>,
    /// The scene that it is a part of, with its place there.
    pub(crate) cast: Option<(Arc<Cast>, usize)>,
    /// The source's unit, where that is its lead's and not its rig's.
    pub(crate) unit: Option<f32>,
}

impl Solve {
    pub fn source_rig(&self) -> &Arc<Document<RigDoc>> {
        &self.pairing.source.rig.document
    }

    pub fn target_rig(&self) -> &Arc<Document<RigDoc>> {
        &self.pairing.target.document
    }

    /// `None` for an automatic map.
    pub fn map_document(&self) -> Option<&Arc<Document<MapDoc>>> {
        self.pairing.map.document.as_ref()
    }

    /// `None` for a built-in stack.
    pub fn stack_document(&self) -> Option<&Arc<Document<StackSpec>>> {
        self.pairing.resolved_stack.stack.document.as_ref()
    }

    /// The most specific one, where the clip has several.
    pub fn clip_document(&self) -> Option<&Arc<Document<ClipDoc>>> {
        self.resolved.documents.last()
    }

    pub fn take_name(&self) -> &str {
        &self.file.contents.takes[self.take].name
    }

    /// Its file and take, which stay the same whatever the clip is called.
    pub fn motion(&self) -> (&str, &str) {
        (&self.source, self.take_name())
    }

    pub fn has_other_takes(&self) -> bool {
        self.file.contents.takes.len() > 1
    }

    /// The whole take's last frame, and its frames a second.
    pub fn take_length(&self) -> (usize, f64) {
        let take = &self.file.contents.takes[self.take];
        (take.frames.saturating_sub(1), take.fps)
    }

    /// Which one of its file's characters it is, where there are several.
    pub fn character(&self) -> Option<&str> {
        self.file.asset_ref.character.as_deref()
    }

    /// Whether it follows the clip of another performer, which has its trim.
    pub fn is_partner(&self) -> bool {
        self.cast.as_ref().is_some_and(|(_, place)| *place > 0)
    }

    /// Those of its rule, its clip files and the rule's overrides together.
    pub fn settings(&self) -> &Settings {
        &self.resolved.settings
    }

    /// The file that states one of those, and the way to it there.
    pub fn written_at(&self, path: &[rigcast_rig::Key]) -> Option<(&str, Vec<rigcast_rig::Key>)> {
        self.resolved.written_at(path)
    }

    pub fn rule(&self) -> &Arc<Document<ExportDoc>> {
        &self.resolved.rule.document
    }

    pub fn map(&self) -> &MapSpec {
        &self.pairing.map.spec
    }

    pub fn stack(&self) -> &StackSpec {
        &self.pairing.resolved_stack.stack.spec
    }

    pub fn clip_spec(&self) -> &ClipSpec {
        &self.resolved.clip_spec
    }

    pub fn edit(&self) -> ClipEdit {
        ClipEdit { frames: self.frames, ..self.resolved.edit() }
    }

    /// The larger of its frame counts before and after resampling, from which its memory is estimated.
    pub(crate) fn working_frames(&self) -> usize {
        let take = &self.file.contents.takes[self.take];
        let ClipEdit { fps, speed, duration, .. } = self.resolved.edit();
        let seconds = duration.unwrap_or(take.frames as f64 / take.fps / speed.unwrap_or(1.0));
        let resampled = seconds * fps.unwrap_or(take.fps);
        take.frames.max(resampled as usize) * self.cast.as_ref().map_or(1, |(cast, _)| cast.members.len())
    }

    /// A hash of what its output takes from other files than the target's: the meshes of props, and partners.
    pub(crate) fn written_key(&self, mesh: bool) -> Key {
        let has_props = mesh && (self.scene.held_props == Some(true) || !self.scene.props.is_empty());
        let files = [&self.file].into_iter().chain(self.scene.prop_files().map(|(file, _)| file)).filter(|_| has_props);
        let partners = self.partners_within().filter_map(|member| {
            let target = &member.solve.pairing.target;
            Some([target.contents().ok()?.1.bytes, target.dress_key()])
        });
        let keys: Vec<Key> = files.map(|file| file.contents.prop_looks).chain(partners.flatten()).collect();
        let apart: Vec<u8> = self.scene.props.iter().map(|(spec, _)| u8::from(spec.to.is_some())).collect();
        Key::join(keys.iter().map(|key| &key.0[..]).chain([&apart[..]]))
    }

    /// The partners that are written into its file.
    pub(crate) fn partners_within(&self) -> impl Iterator<Item = &Member> {
        let members = self.cast.iter().filter(|(_, place)| *place == 0).flat_map(|(cast, _)| &cast.members);
        members.filter(|member| member.is_together)
    }

    /// The file that planning comes to it by.
    pub(crate) fn planned_from(&self) -> &str {
        self.cast.as_ref().map_or(&self.source, |(cast, _)| &cast.members[0].solve.source)
    }

    /// Equal for solves that can share one analysis.
    pub(crate) fn analysis_key(&self) -> impl Eq + Hash + Send + use<> {
        let source = &self.pairing.source;
        let rest_donor = source.rig.contents().ok().map(|(_, contents)| contents.body);
        let has_files = self.cast.is_some() || self.scene.prop_files().next().is_some();
        (
            self.keys.get(Input::Motion),
            source.key,
            rest_donor,
            self.resolved.key,
            self.frames,
            has_files.then_some(self.key),
        )
    }

    /// Less its partners and its ground, which the engine adds from their files.
    pub fn options(&self) -> SolveOptions<'static> {
        let (adjustments, events) = (self.resolved.adjustments(&self.target_rig().name), self.resolved.has_events());
        let Surroundings { props, held_props, seat, .. } = &*self.scene;
        let props = props.iter().map(|(spec, _)| spec.clone()).collect();
        SolveOptions {
            adjustments,
            events,
            props,
            held_props: *held_props,
            seat: seat.clone(),
            ..self.pairing.resolved_stack.options()
        }
    }

    /// The problem at its file and line. One in an automatic map is put on the target's rig, and
    /// one in a built-in stack on the rule.
    pub fn diagnose(&self, problem: &Problem) -> Diagnostic {
        let unplaced = Diagnostic::from(problem);
        match problem.document {
            rigcast_rig::Document::Rig => self.target_rig().diagnose(problem),
            rigcast_rig::Document::SourceRig => self.source_rig().diagnose(problem),
            rigcast_rig::Document::Map => self
                .map_document()
                .map_or_else(|| unplaced.in_file(&self.target_rig().file), |map| map.diagnose(problem)),
            rigcast_rig::Document::Stack => {
                let placed = self
                    .stack_document()
                    .map_or_else(|| self.resolved.place(unplaced, &["stack".into()]), |stack| stack.diagnose(problem));
                // A note on an op says how it fared with one result, and many results share the stack.
                if problem.severity == rigcast_rig::Severity::Note {
                    Diagnostic {
                        message: format!("{} on {}: {}", self.clip, self.target_rig().name, placed.message),
                        ..placed
                    }
                } else {
                    placed
                }
            }
            rigcast_rig::Document::Clip => match self.resolved.locate(&problem.path, problem.in_key) {
                Some(place) => unplaced.at(place),
                None if self.file.contents.takes.len() == 1 => unplaced.in_file(&self.source),
                None => {
                    let message = format!("take \"{}\": {}", self.file.contents.takes[self.take].name, problem.message);
                    Diagnostic { message, ..unplaced.in_file(&self.source) }
                }
            },
        }
    }
}
