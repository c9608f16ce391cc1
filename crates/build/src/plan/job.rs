//! A job is one output file. A solve is one clip on one target.

use std::hash::Hash;
use std::sync::Arc;

use rigcast_config::{ClipDoc, Diagnostic, Document, ExportDoc, Location, MapDoc, RigDoc, Workspace};
use rigcast_formats::Format;
use rigcast_retarget::analysis::ClipEdit;
use rigcast_retarget::bake::SolveOptions;
use rigcast_retarget::stack::StackSpec;
use rigcast_rig::{ClipSpec, MapSpec, Problem};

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

/// How one of a rule's paths is written for one target.
pub(crate) struct Export {
    pub workspace: Arc<Workspace>,
    pub rig: Option<Arc<Rig>>,
    pub format: Format,
    /// Whether the file holds the clips' events, and no motion.
    pub holds_events: bool,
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
            folded: output.to_lowercase(),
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
        if self.export.holds_events { &[] } else { &self.solves }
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
        take.frames.max(resampled as usize)
    }

    /// Equal for solves that can share one analysis.
    pub(crate) fn analysis_key(&self) -> impl Eq + Hash + Send + use<> {
        let source = &self.pairing.source;
        let rest_donor = source.rig.contents().ok().map(|(_, contents)| contents.body);
        (self.keys.get(Input::Motion), source.key, rest_donor, self.resolved.key, self.frames)
    }

    pub fn options(&self) -> SolveOptions<'static> {
        let (adjustments, events) = (self.resolved.adjustments(&self.target_rig().name), self.resolved.has_events());
        SolveOptions { adjustments, events, ..self.pairing.resolved_stack.options() }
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
            rigcast_rig::Document::Stack => self
                .stack_document()
                .map_or_else(|| self.resolved.place(unplaced, &["stack".into()]), |stack| stack.diagnose(problem)),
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
