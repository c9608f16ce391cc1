//! Exports the set-up file that a game loads, to retarget at runtime.

use rigcast_config::{Diagnostic, Diagnostics, stack_problems};
use rigcast_retarget::setup::export_setup;
use rigcast_rig::{Document, Problem};

use crate::memory::catch_panic;
use crate::plan::Map;
use crate::{Engine, Plan};

#[derive(Clone, Debug, Default)]
pub struct SetupRequest {
    /// The rig that the game's poses are on.
    pub source: String,
    pub target: String,
    /// That of the pair's export rule unless given, or else `default`.
    pub stack: Option<String>,
    /// Needed only where the pair has several.
    pub map: Option<String>,
    /// A clip, by its name or its file, whose skeleton the poses are on. Unless it is given, they
    /// are on the source rig's asset or, where that has none, on its first clip's.
    pub clip: Option<String>,
}

impl Engine {
    pub fn setup(&self, plan: &Plan, request: &SetupRequest) -> Result<Vec<u8>, Diagnostics> {
        let workspace = &plan.workspace;
        let (source_rig, target_rig) = (workspace.rig(&request.source)?, workspace.rig(&request.target)?);
        let of_source =
            || plan.jobs.iter().flat_map(|job| &job.solves).filter(|solve| solve.source_rig().name == request.source);
        let exported = of_source().find(|solve| solve.target_rig().name == request.target);
        let is_asked_for = |solve: &&std::sync::Arc<crate::Solve>| {
            request.clip.as_ref().is_none_or(|clip| [&solve.clip, &solve.source].contains(&clip))
        };

        let target = match exported {
            Some(solve) => solve.pairing.target.bound(workspace, &self.assets, solve.pairing.add_root)?,
            None => self.rig(plan, &request.target)?,
        };
        let (source, calibration) = match (of_source().find(is_asked_for), &request.clip) {
            (_, None) if plan.rigs[&request.source].asset.is_some() => {
                (self.rig(plan, &request.source)?.character.clone(), None)
            }
            (Some(solve), _) => {
                let (asset, bound_source) = self.bound_source(solve)?;
                (
                    bound_source.character.clone(),
                    Some(Self::clip_on(&asset, solve.take, &bound_source.character).into_owned()),
                )
            }
            (None, Some(clip)) => {
                return Err(Diagnostic::unknown("clip of that rig", clip, of_source().map(|solve| &*solve.clip)).into());
            }
            (None, None) => {
                let error =
                    source_rig.error(&[], "this rig has no asset and no clip that builds, so its skeleton is unknown");
                return Err(Diagnostics([error].into_iter().chain(plan.rigs[&request.source].errors()).collect()));
            }
        };
        let named = request
            .map
            .as_deref()
            .map(|name| workspace.map(name))
            .transpose()?
            .or(exported.and_then(|solve| solve.map_document()));
        let map = Map::between(
            workspace,
            (&request.source, source.spec()),
            (&request.target, target.character.spec()),
            named.as_slice(),
        )
        .map_err(Diagnostics)?;
        if let Some(name) =
            request.map.as_ref().filter(|name| map.document.as_ref().is_none_or(|map| map.name != **name))
        {
            return Err(Diagnostic::error(format!("the map \"{name}\" is for another pair of rigs")).into());
        }
        let of_rule = exported.and_then(|solve| solve.rule().value.as_ref()?.settings.stack.as_deref());
        let stack = workspace.stack(request.stack.as_deref().or(of_rule).unwrap_or("default"))?;
        let errors: Vec<_> =
            stack.document.iter().flat_map(|file| stack_problems(file)).filter(Diagnostic::is_error).collect();
        if !errors.is_empty() {
            return Err(Diagnostics(errors));
        }
        let place = |problem: &Problem| match (problem.document, &map.document, &stack.document) {
            (Document::Rig, ..) => target_rig.diagnose(problem),
            (Document::SourceRig, ..) => source_rig.diagnose(problem),
            (Document::Map, Some(map), _) => map.diagnose(problem),
            (Document::Stack, _, Some(stack)) => stack.diagnose(problem),
            _ => problem.into(),
        };
        catch_panic(&target_rig.file, || {
            let exported = export_setup(&source, calibration.as_ref(), &target.character, &map.spec, &stack.spec);
            exported.into_result().map_err(|problems| Diagnostics(problems.iter().map(place).collect()))
        })
    }
}
