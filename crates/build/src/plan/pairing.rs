//! A source rig, a target, the map between them and a stack: all that clips of one kind share.

use std::sync::Arc;

use rigcast_autorig::auto_map;
use rigcast_config::{Diagnostic, Document, MapDoc, Rule, Workspace};
use rigcast_rig::{ChainSource, MapSpec, RigSpec};

use super::planner::PlanningState;
use super::rig_match::RigMatch;
use super::rigs::Rig;
use super::settings::ResolvedStack;
use crate::rig::undriven_chains;
use crate::{Input, Key, Keys};

pub(crate) struct Pairing {
    pub source: Arc<RigMatch>,
    pub target: Arc<Rig>,
    pub add_root: bool,
    pub map: Map,
    pub resolved_stack: Arc<ResolvedStack>,
    pub keys: Keys,
    pub warnings: Vec<Diagnostic>,
}

impl Pairing {
    pub fn new(
        workspace: &Workspace,
        source: &Arc<RigMatch>,
        target: &Arc<Rig>,
        resolved_stack: &Arc<ResolvedStack>,
        rule: &Rule,
        state: &mut PlanningState,
    ) -> Result<Self, Vec<Diagnostic>> {
        let (Some(source_spec), Some(target_spec)) = (&source.spec, target.spec()) else { return Err(target.errors()) };
        let named = rule.spec().maps.iter().enumerate().map(|(index, name)| {
            workspace
                .map(name)
                .map_err(|error| vec![error.at(rule.document.locate(&["maps".into(), index.into()], false))])
        });
        let named: Vec<_> = named.collect::<Result<_, _>>()?;
        let map = Map::between(
            workspace,
            (&source.rig.document.name, source_spec),
            (&target.document.name, target_spec),
            &named,
        )
        .map_err(|errors| {
            let place = |error: Diagnostic| {
                if error.location.is_some() {
                    error
                } else {
                    error.at(rule.document.locate_text(&target.document.name))
                }
            };
            errors.into_iter().map(place).collect::<Vec<_>>()
        })?;
        let in_use = |spec: &RigSpec, pose: &str| {
            let mut spec = spec.clone();
            spec.poses.retain(|name, _| name == pose || resolved_stack.mentions(name));
            spec.from_auto.retain(|name| name == pose);
            spec.markers.retain(|name, _| resolved_stack.mentions(name));
            spec
        };
        let rest_donor = source.rig.contents().ok().map(|(_, contents)| contents.body);
        let add_root = rule.spec().add_root && target_spec.root.is_none();
        let problems =
            target.check_stack(&resolved_stack.stack, &resolved_stack.options().profiles, add_root, workspace, state);
        let (errors, mut warnings): (Vec<_>, Vec<_>) = problems.into_iter().partition(Diagnostic::is_error);
        if !errors.is_empty() {
            return Err(errors);
        }
        warnings.extend(source.diagnostics.iter().cloned());
        let undriven = undriven_chains(&map.spec, (&source.label, source_spec), target_spec);
        warnings.extend(undriven.map(|note| note.in_file(&target.document.file)));
        let unstyled_source = RigSpec { style: Vec::new(), ..in_use(source_spec, &map.spec.source_pose) };
        let keys = Keys::new([
            (Input::SourceRig, Key::of(&(unstyled_source, rest_donor))),
            (Input::Target, Key::of(&(in_use(target_spec, &map.spec.target_pose), target.surface, add_root))),
            (Input::Map, map.key(source_spec, target_spec)),
            (Input::Stack, resolved_stack.key),
        ]);
        Ok(Self {
            source: source.clone(),
            target: target.clone(),
            add_root,
            map,
            resolved_stack: resolved_stack.clone(),
            keys,
            warnings,
        })
    }
}

pub(crate) struct Map {
    pub spec: MapSpec,
    /// `None` for an automatic map.
    pub document: Option<Arc<Document<MapDoc>>>,
}

impl Map {
    /// The pair's one map, or the one of several that is `named`, or else the automatic one.
    pub fn between(
        workspace: &Workspace,
        (source, source_spec): (&str, &RigSpec),
        (target, target_spec): (&str, &RigSpec),
        named: &[&Arc<Document<MapDoc>>],
    ) -> Result<Self, Vec<Diagnostic>> {
        // A map with one of its rigs mistyped may be this pair's; its jobs must not go on without it.
        let is_for_pair = |map: &&Arc<Document<MapDoc>>| {
            let rigs = map.value.as_ref().map(|map| [map.source.clone(), map.target.clone()].map(Some));
            let rigs = rigs.unwrap_or_else(|| ["source", "target"].map(|key| map.loose_string(key)));
            match rigs.map(|name| name.filter(|name| workspace.rigs.contains_key(name))) {
                [None, None] => false,
                [from, to] => from.is_none_or(|from| from == source) && to.is_none_or(|to| to == target),
            }
        };
        let mut maps: Vec<_> = named.iter().copied().filter(is_for_pair).collect();
        if maps.is_empty() {
            maps = workspace.maps.values().filter(is_for_pair).collect();
        }
        let errors: Vec<_> =
            maps.iter().flat_map(|map| workspace.map_problems(map)).filter(Diagnostic::is_error).collect();
        match maps[..] {
            _ if !errors.is_empty() => Err(errors),
            [] => auto_map(source_spec, target_spec).map(|spec| Self { spec, document: None }).map_err(|mismatch| {
                vec![Diagnostic::error(format!("clips of \"{source}\" cannot go onto \"{target}\": {mismatch}"))]
            }),
            [document] => {
                let mut spec = document.value.as_ref().map(|map| map.spec.clone()).unwrap_or_default();
                // This clip's skeleton may lack a chain that its rig has.
                let is_absent = |from: &&mut ChainSource| matches!(from, ChainSource::Chain(name) if !source_spec.chains.contains_key(name));
                spec.chains.values_mut().filter(is_absent).for_each(|from| *from = ChainSource::SameName(false));
                Ok(Self { spec, document: Some(document.clone()) })
            }
            _ => {
                let names: Vec<&str> = maps.iter().map(|map| map.name.as_str()).collect();
                let error = Diagnostic::error(format!(
                    "several maps go from \"{source}\" to \"{target}\": {}",
                    names.join(", ")
                ));
                Err(vec![error.with_help(format!("choose one: maps = [\"{}\"]", names[0]))])
            }
        }
    }

    /// A hash of the pairs and poses that it resolves to, however they are written.
    fn key(&self, source: &RigSpec, target: &RigSpec) -> Key {
        let driver = |chain| self.spec.source_of(chain).filter(|from| source.chains.contains_key(*from));
        let mut pairs: Vec<_> = target.chains.keys().filter_map(|chain| Some((chain, driver(chain)?))).collect();
        pairs.sort();
        Key::of(&(&self.spec.source_pose, &self.spec.target_pose, pairs))
    }
}
