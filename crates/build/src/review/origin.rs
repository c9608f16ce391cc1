//! Where a reviewed clip comes from: the inputs that it is solved from, and the files to blame.

use std::cell::RefCell;
use std::sync::Arc;

use rigcast_config::{Diagnostic, Diagnostics, Document, Location, RigDoc, Stack};
use rigcast_formats::Asset;
use rigcast_retarget::analysis::{Analysis, ClipEdit};
use rigcast_retarget::bake::SolveOptions;
use rigcast_retarget::stack::StackSpec;
use rigcast_review::{Diagnosis, Fix, Measured, Setup, Skin, Trial};
use rigcast_rig::{Character, ClipSpec, Key, MapSpec, Problem, RigSpec, Severity};

use super::{Finding, Reviewer};
use crate::budget::Reservation;
use crate::memory::lock;
use crate::{BoundRig, Solve};

/// The skins that were used last are kept, since a library may have as many as it has files.
const MAX_SKINS: usize = 16;

#[derive(Clone)]
pub(super) enum Origin {
    Solve(Arc<Solve>),
    BuiltIn(Arc<BuiltIn>),
}

/// A built-in motion on one of the workspace's rigs.
pub(super) struct BuiltIn {
    pub motion: Arc<Asset>,
    pub source_rig: RigSpec,
    pub target_rig: Arc<Document<RigDoc>>,
    pub map: MapSpec,
    pub stack: Stack,
}

pub(super) struct Inputs<'a> {
    pub source_asset: Arc<Asset>,
    pub source: Arc<Character>,
    pub analysis: Arc<Analysis>,
    pub target: BoundRig,
    clip_spec: ClipSpec,
    source_skin: Arc<Skin>,
    skin: Arc<Skin>,
    partner_skins: Vec<[Arc<Skin>; 2]>,
    map: MapSpec,
    stack: StackSpec,
    options: SolveOptions<'static>,
    _reservation: Option<Reservation<'a>>,
}

impl Inputs<'_> {
    pub fn trial(&self) -> Trial<'_> {
        let Self { source, source_skin, analysis, clip_spec, skin, partner_skins, map, stack, options, .. } = self;
        Trial {
            source,
            source_skin,
            analysis,
            clip_spec,
            target: &self.target.character,
            skin,
            partner_skins,
            map,
            stack,
            options,
        }
    }
}

impl Reviewer<'_> {
    pub(super) fn inputs(&self, origin: &Origin) -> Result<Inputs<'_>, Diagnostics> {
        let _reservation = match origin {
            Origin::Solve(solve) => Some(self.engine.assets.budget.reserve_for_frames(solve.working_frames())),
            Origin::BuiltIn(_) => None,
        };
        let mut partner_skins = Vec::new();
        let (source_asset, source, analysis, target, clip_spec, options) = match origin {
            Origin::Solve(solve) => {
                let found = self.engine.resolve(solve)?;
                for (partner, [source, target]) in found.options.partners.iter().zip(&found.partner_assets) {
                    partner_skins
                        .push([self.skin(partner.analysis.source(), source), self.skin(&partner.target, target)]);
                }
                let target = BoundRig { asset: found.target_asset, character: found.target };
                (found.source_asset, found.source, found.analysis, target, solve.clip_spec().clone(), found.options)
            }
            Origin::BuiltIn(built_in) => {
                let (scene, clip_spec) = (&built_in.motion.scene, ClipSpec::default());
                let source = Character::bind(&built_in.source_rig, &scene.skeleton, &[]).into_result();
                let source = Arc::new(source.map_err(|problems| origin.failure(&problems))?);
                let analysis =
                    rigcast_retarget::analysis::analyse(&source, &scene.clips[0], &clip_spec, &ClipEdit::default())
                        .into_result();
                let BoundRig { asset, character } = &*self.engine.rig(self.plan, &built_in.target_rig.name)?;
                let target = BoundRig { asset: asset.clone(), character: character.clone() };
                (
                    built_in.motion.clone(),
                    source,
                    Arc::new(analysis.map_err(|problems| origin.failure(&problems))?),
                    target,
                    clip_spec,
                    SolveOptions::default(),
                )
            }
        };
        let (source_skin, skin) = (self.skin(&source, &source_asset), self.skin(&target.character, &target.asset));
        let (map, stack) = origin.map_and_stack();
        Ok(Inputs {
            source_asset,
            source,
            analysis,
            target,
            clip_spec,
            source_skin,
            skin,
            partner_skins,
            map: map.clone(),
            stack: stack.clone(),
            options,
            _reservation,
        })
    }

    fn skin(&self, character: &Arc<Character>, asset: &Asset) -> Arc<Skin> {
        if asset.scene.meshes.is_empty() {
            return Arc::default();
        }
        let mut skins = lock(&self.skins);
        let known =
            skins.iter().position(|(known, _)| Arc::ptr_eq(known, character)).map(|place| skins.remove(place).1);
        let skin = known.unwrap_or_else(|| Arc::new(Skin::new(character, &asset.scene.meshes)));
        skins.insert(0, (character.clone(), skin.clone()));
        skins.truncate(MAX_SKINS);
        skin
    }
}

impl Origin {
    pub fn map_and_stack(&self) -> (&MapSpec, &StackSpec) {
        match self {
            Self::Solve(solve) => (solve.map(), solve.stack()),
            Self::BuiltIn(built_in) => (&built_in.map, &built_in.stack.spec),
        }
    }

    pub fn with_setup<T>(&self, reviewer: &Reviewer, work: impl FnOnce(&Setup) -> T) -> Option<T> {
        fn spec(rig: &Document<RigDoc>) -> Option<&RigSpec> {
            rig.value.as_ref().map(|rig| &rig.spec)
        }
        let (source, target, SolveOptions { profiles, lod, .. }) = match self {
            Self::Solve(solve) => (spec(solve.source_rig())?, spec(solve.target_rig())?, solve.options()),
            Self::BuiltIn(built_in) => (&built_in.source_rig, spec(&built_in.target_rig)?, SolveOptions::default()),
        };
        let (map, stack) = self.map_and_stack();
        let tried = RefCell::new(Vec::<(StackSpec, Option<Arc<Measured>>)>::new());
        let measure_with = &|stack: &StackSpec| {
            let known = tried.borrow().iter().find(|(known, _)| known == stack).map(|(_, measured)| measured.clone());
            known.unwrap_or_else(|| {
                let measured = reviewer.solved_with(self, map, stack).map(Arc::new);
                tried.borrow_mut().push((stack.clone(), measured.clone()));
                measured
            })
        };
        Some(work(&Setup { source, target, map, stack, profiles: &profiles, lod, measure_with }))
    }

    fn diagnose(&self, problem: &Problem) -> Diagnostic {
        match (self, problem.document) {
            (Self::Solve(solve), _) => solve.diagnose(problem),
            (Self::BuiltIn(built_in), rigcast_rig::Document::Rig) => built_in.target_rig.diagnose(problem),
            (Self::BuiltIn(built_in), document) => {
                match built_in.stack.document.as_ref().filter(|_| document == rigcast_rig::Document::Stack) {
                    Some(stack) => stack.diagnose(problem),
                    None => Diagnostic::from(problem).in_file(&built_in.target_rig.file),
                }
            }
        }
    }

    pub fn failure(&self, problems: &[Problem]) -> Diagnostics {
        Diagnostics(problems.iter().map(|problem| self.diagnose(problem)).collect())
    }

    pub fn locate(&self, document: rigcast_rig::Document, path: &[Key]) -> Location {
        if let (Self::Solve(solve), rigcast_rig::Document::Clip, []) = (self, document, path) {
            return Location::whole(&solve.source);
        }
        let problem = Problem {
            severity: Severity::Error,
            document,
            path: path.to_vec(),
            in_key: true,
            message: String::new(),
            suggestion: None,
        };
        self.diagnose(&problem).location.unwrap_or_else(|| Location::whole(rigcast_config::MANIFEST))
    }

    /// The file that a fix edits. An automatic map or a built-in stack has none.
    fn file_of(&self, fix: &Fix) -> Option<String> {
        let Self::Solve(solve) = self else { return None };
        let document = match fix {
            Fix::Set { document, .. } | Fix::SwapChains { document, .. } => *document,
            Fix::Unmap { .. } => rigcast_rig::Document::Map,
            Fix::AddOp { .. } => rigcast_rig::Document::Stack,
        };
        Some(match document {
            rigcast_rig::Document::Rig => solve.target_rig().file.clone(),
            rigcast_rig::Document::SourceRig => solve.source_rig().file.clone(),
            rigcast_rig::Document::Map => solve.map_document()?.file.clone(),
            rigcast_rig::Document::Stack => solve.stack_document()?.file.clone(),
            rigcast_rig::Document::Clip => return None,
        })
    }

    pub fn finding(&self, clip: &str, diagnosis: Diagnosis) -> Finding {
        let Diagnosis { check, part, frames, figure, message, cause } = diagnosis;
        let fixes = cause.fixes.into_iter().map(|fix| Some((self.file_of(&fix)?, fix)));
        Finding {
            check: check.to_owned(),
            layer: cause.layer,
            clip: clip.to_owned(),
            part,
            frames,
            worst: figure.map(|[worst, _]| worst),
            limit: figure.map(|[_, limit]| limit),
            message,
            location: self.locate(cause.document, &cause.path),
            cause: cause.description,
            advice: cause.advice,
            waived: None,
            fixes: fixes.collect::<Option<_>>().unwrap_or_default(),
        }
    }
}
