//! One clip on its source and its target, solved afresh for someone to look at. Nothing is kept.

mod files;
mod guests;
mod mesh_transfer;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use glam::Vec3;
use rigcast_anim::{Clip, Timeline, Transform};
use rigcast_autorig::auto_map;
use rigcast_config::{Diagnostic, Diagnostics, Document, RigDoc, Stack, stack_problems};
use rigcast_formats::Asset;
use rigcast_puppet::{Motion, Proportions};
use rigcast_retarget::analysis::{Analysis, ClipEdit};
use rigcast_retarget::bake::{RootLock, SolveOptions};
use rigcast_retarget::debug::{DebugShape, LimbHold};
use rigcast_retarget::footing::FootingTrack;
use rigcast_review::built_in_rig;
use rigcast_rig::{Character, ClipSpec, MapSpec, Problem};
use serde_json::{Map, Value};

pub use self::guests::Guest;
use crate::memory::catch_panic;
use crate::{BoundRig, Engine, Plan, Solve};

/// Frames times joints, of both characters: ten minutes at 120 Hz on 130 joints.
const MAX_SAMPLES: usize = 10_000_000;
const BUILT_IN: [Motion; 3] = [Motion::Idle, Motion::Wave, Motion::Walk];

/// A built-in motion that can be tried on a rig.
#[derive(Clone, Copy)]
pub struct BuiltInMotion(Motion);

impl BuiltInMotion {
    pub fn named(name: &str) -> Result<Self, Diagnostic> {
        let unknown = || Diagnostic::unknown("built-in motion", name, BUILT_IN.into_iter().map(Motion::name));
        BUILT_IN.into_iter().find(|motion| motion.name() == name).map(Self).ok_or_else(unknown)
    }
}

/// Overrides of the documents, and solve options.
#[derive(Clone, Debug, Default)]
pub struct SceneOptions {
    pub stack: Option<String>,
    pub lod: Option<u32>,
    pub profiles: Option<Vec<String>>,
    pub ignore_root_lock: bool,
    pub debug_shapes: bool,
    /// A file whose mesh is shown on the source.
    pub source_mesh: Option<String>,
    /// A file that stands in for the target rig's asset.
    pub target_mesh: Option<String>,
    /// Ends the solve early, as a failure.
    pub cancel: Arc<AtomicBool>,
}

pub struct Scene {
    pub timeline: Timeline,
    pub source: AnimatedCharacter,
    pub target: AnimatedCharacter,
    /// The target's partners and props.
    pub guests: Vec<Guest>,
    /// The faces of its ground, in the target's model space; none on a level floor.
    pub ground: Vec<[Vec3; 3]>,
    pub footings: Vec<FootingTrack>,
    pub analysis: Arc<Analysis>,
    pub holds: Vec<LimbHold>,
    pub op_costs: Vec<(String, Duration)>,
    pub debug_shapes: Vec<DebugShape>,
    pub stack: String,
    pub lod: u32,
    pub profiles: Vec<String>,
    pub diagnostics: Vec<Diagnostic>,
}

pub struct AnimatedCharacter {
    pub subject: SceneCharacter,
    pub clip: Clip,
    /// Local transforms.
    pub retarget_pose: Vec<Transform>,
    pub pose_name: String,
}

/// A character, and where it comes from.
pub struct SceneCharacter {
    /// Empty for the source of a built-in motion, as is `file`.
    pub rig: String,
    pub file: String,
    /// The meshes to draw, on the character's joints.
    pub asset: Arc<Asset>,
    pub character: Arc<Character>,
}

/// What the documents say of a scene.
struct Setup<'a> {
    source: SceneCharacter,
    analysis: Arc<Analysis>,
    target: SceneCharacter,
    target_rig: &'a Document<RigDoc>,
    map: &'a MapSpec,
    stack: &'a str,
    options: SolveOptions<'static>,
    /// The source and the target of each partner, and the source's own file with its props.
    partner_assets: Vec<[Arc<Asset>; 2]>,
    source_file: Arc<Asset>,
    diagnostics: Vec<Diagnostic>,
    place: &'a dyn Fn(&Problem) -> Diagnostic,
}

impl Engine {
    pub fn scene(&self, plan: &Plan, solve: &Solve, asked: &SceneOptions) -> Result<Scene, Diagnostics> {
        catch_panic(&solve.source, || {
            let resolved = self.resolve(solve)?;
            let mut diagnostics = [resolved.diagnostics, solve.pairing.warnings.clone()].concat();
            let (rig, file) = (solve.source_rig().name.clone(), solve.source.clone());
            let mut source =
                SceneCharacter { rig, file, asset: resolved.source_asset.clone(), character: resolved.source };
            match self.source_mesh(plan, solve, &source, &resolved.analysis, asked.source_mesh.as_deref()) {
                Ok(transferred) => source.asset = transferred,
                Err(why) => diagnostics.extend(why.0.into_iter().map(as_warning)),
            }
            let own = BoundRig { asset: resolved.target_asset, character: resolved.target };
            let setup = Setup {
                source,
                analysis: resolved.analysis,
                target: self.target(plan, solve.target_rig(), &own, solve.pairing.add_root, asked)?,
                target_rig: solve.target_rig(),
                map: solve.map(),
                stack: stack_name(solve),
                options: resolved.options,
                partner_assets: resolved.partner_assets,
                source_file: resolved.source_asset,
                diagnostics,
                place: &|problem| solve.diagnose(problem),
            };
            setup.solve(plan, asked)
        })
    }

    pub fn built_in_scene(
        &self,
        plan: &Plan,
        motion: BuiltInMotion,
        target: &str,
        asked: &SceneOptions,
    ) -> Result<Scene, Diagnostics> {
        let (target_rig, own, spec) = (plan.workspace.rig(target)?, self.rig(plan, target)?, built_in_rig());
        let map = auto_map(&spec, own.character.spec()).map_err(|mismatch| {
            Diagnostic::error(format!("the built-in motions are a humanoid's: {mismatch}")).in_file(&target_rig.file)
        })?;
        let place = |problem: &Problem| match problem.document {
            rigcast_rig::Document::Rig => target_rig.diagnose(problem),
            _ => Diagnostic::from(problem).in_file(&target_rig.file),
        };
        let failure = |problems: Vec<Problem>| Diagnostics(problems.iter().map(place).collect());
        let in_use = plan.jobs.iter().filter(|job| job.target == target).find_map(|job| job.solves.first());
        catch_panic(&target_rig.file, || {
            let asset = Arc::new(Asset::from_scene(motion.0.scene(Proportions::ADULT)));
            let character =
                Arc::new(Character::bind(&spec, &asset.scene.skeleton, &[]).into_result().map_err(failure)?);
            let analysis = rigcast_retarget::analysis::analyse(
                &character,
                &asset.scene.clips[0],
                &ClipSpec::default(),
                &ClipEdit::default(),
            );
            let setup = Setup {
                partner_assets: Vec::new(),
                source_file: asset.clone(),
                source: SceneCharacter { rig: String::new(), file: String::new(), asset, character },
                analysis: Arc::new(analysis.into_result().map_err(failure)?),
                target: self.target(plan, target_rig, &own, false, asked)?,
                target_rig,
                map: &map,
                stack: in_use.map_or("default", |solve| stack_name(solve)),
                options: SolveOptions::default(),
                diagnostics: Vec::new(),
                place: &place,
            };
            setup.solve(plan, asked)
        })
    }

    fn target(
        &self,
        plan: &Plan,
        rig: &Document<RigDoc>,
        own: &BoundRig,
        add_root: bool,
        asked: &SceneOptions,
    ) -> Result<SceneCharacter, Diagnostics> {
        let own_file = plan.workspace.asset_of(rig).transpose()?.unwrap_or_default();
        let subject = |file: String, bound: &BoundRig| SceneCharacter {
            rig: rig.name.clone(),
            file,
            asset: bound.asset.clone(),
            character: bound.character.clone(),
        };
        Ok(match asked.target_mesh.as_ref().filter(|file| **file != own_file) {
            Some(file) => subject(file.clone(), &self.rig_on(plan, rig, file, add_root)?.1),
            None => subject(own_file, own),
        })
    }
}

fn stack_name(solve: &Solve) -> &str {
    solve.resolved.settings.stack.as_deref().unwrap_or("default")
}

fn as_warning(diagnostic: Diagnostic) -> Diagnostic {
    Diagnostic { severity: rigcast_config::Severity::Warning, ..diagnostic }
}

impl Setup<'_> {
    fn solve(self, plan: &Plan, asked: &SceneOptions) -> Result<Scene, Diagnostics> {
        let Self { source, analysis, target, map, mut diagnostics, .. } = self;
        let timeline = analysis.timeline();
        let joints = source.character.skeleton().len() + target.character.skeleton().len();
        if timeline.frames.saturating_mul(joints) > MAX_SAMPLES {
            let message = format!("{} frames of {joints} joints are too many to preview", timeline.frames);
            let help = format!("keep to {} with `frames`, `ranges` or `fps`", MAX_SAMPLES / joints);
            return Err(Diagnostic::error(message).in_file(&source.file).with_help(help).into());
        }

        let stack_name = asked.stack.as_deref().unwrap_or(self.stack);
        let Stack { spec: mut stack, document } = plan.workspace.stack(stack_name)?;
        let mistakes: Vec<_> = document.iter().flat_map(|file| stack_problems(file)).collect();
        if mistakes.iter().any(Diagnostic::is_error) {
            return Err(Diagnostics(mistakes));
        }
        let cancel = Some(&*asked.cancel);
        let mut options = SolveOptions { cancel, debug_shapes: asked.debug_shapes, time_ops: true, ..self.options };
        options.lod = asked.lod.unwrap_or(options.lod);
        if stack_name != self.stack {
            // The rule's profiles are its own stack's.
            options.profiles.retain(|name| stack.profiles.contains_key(name));
        }
        options.profiles = asked.profiles.clone().unwrap_or(options.profiles);
        if asked.ignore_root_lock {
            options.root_lock = RootLock::None;
            let overrides = stack.profiles.values_mut().flat_map(|profile| profile.op.values_mut());
            stack.op.iter_mut().map(|op| &mut op.0).chain(overrides).for_each(unlock);
        }

        let solved = rigcast_retarget::bake::solve(&analysis, &target.character, map, &stack, &options);
        diagnostics.extend(solved.problems.iter().map(|problem| match (problem.document, &document) {
            (rigcast_rig::Document::Stack, Some(file)) => file.diagnose(problem),
            (rigcast_rig::Document::Stack, None) => Diagnostic::from(problem).in_file(&self.target_rig.file),
            _ => (self.place)(problem),
        }));
        let Some((solved, [source_pose, target_pose])) =
            solved.value.zip(analysis.retarget_poses(&target.character, map))
        else {
            return Err(Diagnostics(diagnostics));
        };
        let guests = guests::of(&solved, &options, &target.character, (&self.source_file, &self.partner_assets));
        let ground = guests::ground(&solved, &options, &target.character);
        let animated = |subject, clip, retarget_pose, name: &String| AnimatedCharacter {
            subject,
            clip,
            retarget_pose,
            pose_name: name.clone(),
        };
        Ok(Scene {
            timeline,
            source: animated(source, analysis.clip(), source_pose, &map.source_pose),
            target: animated(target, solved.clip, target_pose, &map.target_pose),
            guests,
            ground,
            footings: solved.footings,
            analysis,
            holds: solved.holds,
            op_costs: solved.op_costs,
            debug_shapes: solved.debug,
            stack: stack_name.to_owned(),
            lod: options.lod,
            profiles: options.profiles,
            diagnostics,
        })
    }
}

/// Only the `root` op has a `lock`.
fn unlock(op: &mut Map<String, Value>) {
    op.remove("lock");
    let inner = op.get_mut("op").and_then(Value::as_array_mut).into_iter().flatten();
    inner.filter_map(Value::as_object_mut).for_each(unlock);
}
