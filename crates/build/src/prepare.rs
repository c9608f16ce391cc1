//! Reads, binds and analyses all that a solve starts from.

use std::borrow::Cow;
use std::sync::Arc;

use rigcast_anim::{Axis, Clip, Scene};
use rigcast_config::{Diagnostic, Diagnostics};
use rigcast_formats::Asset;
use rigcast_retarget::analysis::{Analysis, Performance, analyse, analyse_together};
use rigcast_retarget::bake::{Ground, Performer, SolveOptions};
use rigcast_rig::{Character, Checked, Document, Problem, Severity};

use crate::asset_info::memory_size;
use crate::budget::check_room;
use crate::memory::catch_panic;
use crate::plan::{Cast, Member, SourceFile};
use crate::prop_files::add_prop;
use crate::rest::{clip_on, rest_from_rig};
use crate::{BoundRig, Engine, Key, Solve};

/// About what an analysis takes for one joint in one frame.
const BYTES_A_SAMPLE: usize = 48;

/// All that a solve reads.
pub struct Resolved {
    pub source_asset: Arc<Asset>,
    /// The clip's index in that file.
    pub take: usize,

    pub source: Arc<Character>,
    pub analysis: Arc<Analysis>,
    pub options: SolveOptions<'static>,
    /// The source and the target of each of those options' partners.
    pub partner_assets: Vec<[Arc<Asset>; 2]>,
    pub target_asset: Arc<Asset>,
    pub target: Arc<Character>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Resolved {
    /// As it was analysed: on the skeleton of `source`, whose rest pose may be its rig's.
    pub fn clip(&self) -> Cow<'_, Clip> {
        Engine::clip_on(&self.source_asset, self.take, &self.source)
    }

    pub fn source_scene(&self) -> &Scene {
        &self.source_asset.scene
    }
}

/// A source file bound to its rig.
pub(crate) struct BoundSource {
    pub character: Arc<Character>,
    problems: Vec<Problem>,
}

/// What the solves of one clip share.
#[derive(Clone)]
pub(crate) struct Prepared {
    pub analysis: Arc<Analysis>,
    pub problems: Vec<Problem>,
}

pub(crate) fn failure(solve: &Solve, problems: &[Problem]) -> Diagnostics {
    Diagnostics(problems.iter().map(|problem| solve.diagnose(problem)).collect())
}

/// The problems of a rig that was bound as a source.
fn of_source(problems: Vec<Problem>) -> Vec<Problem> {
    problems.into_iter().map(|problem| Problem { document: Document::SourceRig, ..problem }).collect()
}

impl Engine {
    pub(crate) fn bound_source(&self, solve: &Solve) -> Result<(Arc<Asset>, Arc<BoundSource>), Diagnostics> {
        let asset = self.source_asset(solve)?;
        let bound_source = self.bind_source(&asset.scene, solve)?;
        Ok((asset, bound_source))
    }

    fn load(&self, file: &SourceFile) -> Result<Arc<Asset>, Diagnostics> {
        self.assets.load(&file.workspace, &file.asset_ref, &file.contents)
    }

    /// With the props that have files of their own among its nodes.
    pub(crate) fn source_asset(&self, solve: &Solve) -> Result<Arc<Asset>, Diagnostics> {
        let asset = self.load(&solve.file)?;
        if solve.scene.prop_files().next().is_none() {
            return Ok(asset);
        }
        let key = Key::of(&(solve.file.contents.bytes, solve.take, solve.scene.key(), solve.written_key(true)));
        self.assets.memory.get_or_make(key, || {
            let (merged, added) = asset.edited(|scene| {
                solve.scene.props.iter().enumerate().try_for_each(|(index, (spec, file))| {
                    let Some((file, take)) = file else { return Ok(()) };
                    let added = add_prop(
                        scene,
                        solve.take,
                        spec.node.as_deref().unwrap_or_default(),
                        &self.load(file)?.scene,
                        *take,
                    );
                    let path = ["prop".into(), index.into(), "file".into()];
                    added.map_err(|cause| Diagnostics::from(solve.resolved.place(Diagnostic::error(cause), &path)))
                })
            });
            let bytes = memory_size(&merged.scene, 0);
            added.map(|()| (Arc::new(merged), bytes))
        })
    }

    /// `scene` is the source file's, with or without its meshes.
    fn bind_source(&self, scene: &Scene, solve: &Solve) -> Result<Arc<BoundSource>, Diagnostics> {
        let (file, fit) = (&solve.file, &solve.pairing.source);
        let rest_donor = fit.rig.contents().ok().filter(|(_, contents)| contents.body != file.contents.body);
        let props = solve.scene.prop_files().next().and_then(|_| solve.scene.key());
        let key =
            Key::of(&(file.contents.body, fit.key, rest_donor.map(|(_, contents)| contents.body), solve.unit, props));
        self.assets.memory.get_or_make(key, || {
            let lacks_mesh = file.contents.has_mesh && scene.meshes.is_empty();
            let whole = lacks_mesh.then(|| self.source_asset(solve)).transpose()?;
            let scene = whole.as_ref().map_or(scene, |whole| &whole.scene);
            let spec = fit.spec.as_ref().expect("a clip is planned only on a rig that fits");
            let spec = &solve.unit.map_or(Cow::Borrowed(spec), |unit| Cow::Owned(spec.with_unit(unit)));
            let mut bound = Character::bind(spec, &scene.skeleton, &scene.meshes);
            if rest_donor.is_some() && !bound.value.as_ref().is_some_and(Character::has_neutral_rest) {
                let rested =
                    rest_from_rig(&fit.rig.bound(&file.workspace, &self.assets, false)?.character, &scene.skeleton);
                bound = rested.map_or(bound, |rested| Character::bind(spec, &rested, &[]));
            }
            let problems = of_source(bound.problems);
            let character = Arc::new(bound.value.ok_or_else(|| failure(solve, &problems))?);
            Ok((Arc::new(BoundSource { character, problems }), scene.skeleton.len() << 10))
        })
    }

    pub(crate) fn clip_on<'a>(asset: &'a Asset, take: usize, bound_source: &Character) -> Cow<'a, Clip> {
        clip_on(&asset.scene.skeleton, &asset.scene.clips[take], bound_source.skeleton())
    }

    /// A source's take on its bound skeleton.
    fn performance(&self, solve: &Solve) -> Result<(Arc<Asset>, usize, Arc<BoundSource>), Diagnostics> {
        let is_whole = solve.scene.prop_files().next().is_none();
        let (asset, take) = match is_whole.then(|| self.assets.spilled(&solve.file.contents, solve.take)).flatten() {
            Some(scene) => (Arc::new(Asset::from_scene(scene)), 0),
            None => (self.source_asset(solve)?, solve.take),
        };
        let bound_source = self.bind_source(&asset.scene, solve)?;
        let frames = solve.edit().frames_of(&asset.scene.clips[take]).unwrap_or_default();
        check_room(&solve.clip, frames).map_err(|error| error.in_file(&solve.source))?;
        tracing::debug!("analysing {}", solve.clip);
        Ok((asset, take, bound_source))
    }

    fn prepared(bound_source: &BoundSource, Checked { value, problems }: Checked<Analysis>) -> Checked<Prepared> {
        let problems = [&bound_source.problems[..], &problems].concat();
        Checked {
            value: value.map(|analysis| Prepared { analysis: Arc::new(analysis), problems: problems.clone() }),
            problems,
        }
    }

    /// One for each member. An error of any is an error of all.
    fn prepare_cast(&self, cast: &Cast) -> Result<Arc<Vec<Prepared>>, Diagnostics> {
        self.assets.memory.get_or_make(cast.key, || {
            let solves: Vec<&Solve> = cast.members.iter().map(|member| &member.solve).collect();
            let sources = solves.iter().map(|solve| self.performance(solve)).collect::<Result<Vec<_>, _>>()?;
            let clips: Vec<_> =
                sources.iter().map(|(asset, take, bound)| Self::clip_on(asset, *take, &bound.character)).collect();
            let cut = &solves[0].edit();
            let performance = |own: usize| Performance {
                source: &sources[own].2.character,
                clip: &clips[own],
                clip_spec: solves[own].clip_spec(),
                cut,
            };
            let analyses = analyse_together(&(0..solves.len()).map(performance).collect::<Vec<_>>());
            let all: Vec<_> = analyses
                .into_iter()
                .zip(&sources)
                .map(|(analysis, (.., bound))| Self::prepared(bound, analysis))
                .collect();
            let told = solves.iter().zip(&all).flat_map(|(solve, own)| {
                own.problems
                    .iter()
                    .filter(|problem| problem.severity == Severity::Error)
                    .map(|problem| solve.diagnose(problem))
            });
            let errors = Diagnostics(told.collect());
            let all: Vec<Prepared> = all.into_iter().map(|own| own.value).collect::<Option<_>>().ok_or(errors)?;
            let samples = all.iter().map(|own| own.analysis.timeline().frames * own.analysis.source().skeleton().len());
            let bytes = samples.sum::<usize>() * BYTES_A_SAMPLE;
            Ok((Arc::new(all), bytes))
        })
    }

    /// Binds and analyses the source. The problems have no locations yet, since solves that share an analysis may each
    /// have their own documents.
    pub(crate) fn prepare(&self, solve: &Solve) -> Result<Checked<Prepared>, Diagnostics> {
        catch_panic(&solve.source, || {
            if let Some((cast, place)) = &solve.cast {
                let own = self.prepare_cast(cast)?[*place].clone();
                return Ok(Checked { problems: own.problems.clone(), value: Some(own) });
            }
            let (asset, take, bound_source) = self.performance(solve)?;
            let clip = Self::clip_on(&asset, take, &bound_source.character);
            Ok(Self::prepared(&bound_source, analyse(&bound_source.character, &clip, solve.clip_spec(), &solve.edit())))
        })
    }

    fn ground(&self, solve: &Solve) -> Result<Option<Ground>, Diagnostics> {
        let Some((spec, file)) = &solve.scene.ground else { return Ok(None) };
        let Some(file) = file else { return Ok(spec.slope.map(|slope| Ground::slope(slope, spec.heading))) };
        let ground = self.assets.memory.get_or_make(file.contents.bytes, || {
            let scene = &self.load(file)?.scene;
            let turn = glam::Quat::from_rotation_arc(scene.hints.up.unwrap_or(Axis::Y).vector(), glam::Vec3::Y);
            let (world, unit, mut triangles) =
                (scene.skeleton.rest_world(), scene.hints.unit.unwrap_or(1.0), Vec::new());
            for mesh in &scene.meshes {
                let points = mesh.posed_positions(&world);
                triangles.extend(
                    mesh.triangles.iter().map(|corners| corners.map(|corner| turn * points[corner as usize] * unit)),
                );
            }
            let (bytes, error) =
                (2 * size_of_val(&triangles[..]), Diagnostic::error("this file has no faces that can be stood on"));
            let ground = Ground::mesh(triangles)
                .ok_or_else(|| solve.resolved.place(error, &["ground".into(), "mesh".into()]))?;
            Ok((Arc::new(ground), bytes))
        })?;
        Ok(Some(Ground::clone(&ground)))
    }

    /// A solve's options, with its ground and its partners.
    pub(crate) fn options(&self, solve: &Solve) -> Result<SolveOptions<'static>, Diagnostics> {
        let alone =
            |solve: &Solve| Ok::<_, Diagnostics>(SolveOptions { ground: self.ground(solve)?, ..solve.options() });
        let Some((cast, place)) = &solve.cast else { return alone(solve) };
        let performer = |(Member { name, solve, .. }, prepared): (&Member, &Prepared)| {
            let (target, options) =
                (self.target_of(solve)?.character.clone(), SolveOptions { name: name.clone(), ..alone(solve)? });
            let (analysis, map, stack) = (prepared.analysis.clone(), solve.map().clone(), solve.stack().clone());
            Ok(Arc::new(Performer { analysis, target, map, stack, options }))
        };
        let prepared = self.prepare_cast(cast)?;
        let mut partners =
            cast.members.iter().zip(&*prepared).map(performer).collect::<Result<Vec<_>, Diagnostics>>()?;
        let own = partners.remove(*place);
        Ok(SolveOptions { partners, place: *place, ..own.options.clone() })
    }

    pub(crate) fn target_of(&self, solve: &Solve) -> Result<Arc<BoundRig>, Diagnostics> {
        solve.pairing.target.bound(&solve.file.workspace, &self.assets, solve.pairing.add_root)
    }

    pub fn resolve(&self, solve: &Solve) -> Result<Resolved, Diagnostics> {
        let (prepared, target) = (self.prepare(solve)?, self.target_of(solve)?);
        let Prepared { analysis, problems } = prepared.into_result().map_err(|problems| failure(solve, &problems))?;
        let (source_asset, bound_source) = self.bound_source(solve)?;
        let members = solve
            .cast
            .iter()
            .flat_map(|(cast, place)| cast.members.iter().enumerate().filter(move |(own, _)| own != place));
        let assets = |(_, member): (usize, &Member)| {
            Ok([self.source_asset(&member.solve)?, self.target_of(&member.solve)?.asset.clone()])
        };
        Ok(Resolved {
            options: self.options(solve)?,
            partner_assets: members.map(assets).collect::<Result<_, Diagnostics>>()?,

            source_asset,
            take: solve.take,
            source: bound_source.character.clone(),
            analysis,
            target_asset: target.asset.clone(),
            target: target.character.clone(),
            diagnostics: failure(solve, &problems).0,
        })
    }
}
