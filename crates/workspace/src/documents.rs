//! The workspace's documents, whatever their kind, and those that start as something built in.

use std::sync::Arc;

use rigcast_autorig::auto_map;
use rigcast_config::{Diagnostic, Diagnostics, Document, Documents, Kind, MapDoc, Workspace, stack_problems};
use rigcast_retarget::stack::StackSpec;
use rigcast_rig::{MapSpec, RigSpec};
use serde_json::{Value, json};

use crate::patch::{Patch, patch};
use crate::project::valid;
use crate::{Edits, Project, assets, compose};

/// `None` if there is no such document.
pub fn text_of<'a>(workspace: &'a Workspace, file: &str) -> Option<&'a str> {
    let (kind, name) = Kind::of(file)?;
    Some(match kind {
        Kind::Manifest => &workspace.manifest.text,
        Kind::Rig => &workspace.rigs.get(name)?.text,
        Kind::Map => &workspace.maps.get(name)?.text,
        Kind::Stack => &workspace.stacks.get(name)?.text,
        Kind::Export => &workspace.exports.get(name)?.text,
        Kind::Clip => &workspace.clips.get(name)?.text,
    })
}

/// With the built-in stacks, which may repeat a name.
pub fn names_of(workspace: &Workspace, kind: Kind) -> Vec<&str> {
    fn names<T>(documents: &Documents<T>) -> Vec<&str> {
        documents.keys().map(String::as_str).collect()
    }
    match kind {
        Kind::Manifest => vec![workspace.manifest.name.as_str()],
        Kind::Rig => names(&workspace.rigs),
        Kind::Map => names(&workspace.maps),
        Kind::Stack => [names(&workspace.stacks), StackSpec::BUILT_IN.to_vec()].concat(),
        Kind::Export => names(&workspace.exports),
        Kind::Clip => names(&workspace.clips),
    }
}

/// What a document or a built-in stack says, if it is TOML, and what is wrong with it.
pub fn describe_document(workspace: &Workspace, file: &str) -> Option<(Option<Value>, Vec<Diagnostic>)> {
    let (kind, name) = Kind::of(file)?;
    let Some(text) = text_of(workspace, file) else {
        let stack = StackSpec::built_in(name).filter(|_| kind == Kind::Stack)?;
        return Some((toml::from_str(&compose::stack(&stack)).ok(), Vec::new()));
    };
    let mut problems = match kind {
        Kind::Manifest => workspace.manifest.diagnostics.clone(),
        Kind::Rig => workspace.rig_problems(&workspace.rigs[name]),
        Kind::Map => workspace.map_problems(&workspace.maps[name]),
        Kind::Stack => stack_problems(&workspace.stacks[name]),
        Kind::Clip => workspace.clip_problems(&workspace.clips[name]),
        Kind::Export => workspace.diagnostics().into_iter().filter(|found| found.file() == Some(file)).collect(),
    };
    Diagnostic::tidy(&mut problems);
    Some((toml::from_str(text).ok(), problems))
}

/// A file is copied with its comments.
pub fn copy_stack(project: &Project, from: &str, to: &str) -> Result<Edits, Diagnostic> {
    let workspace = project.workspace()?;
    let (stack, file) = (workspace.stack(from)?, Kind::Stack.file(to));
    if workspace.stacks.contains_key(to) {
        return Err(Diagnostic::error(format!("there is a stack \"{to}\" already")).with_help("choose another name"));
    }
    let mut edits = Edits::default();
    let text = stack.document.map_or_else(|| compose::stack(&stack.spec), |document| document.text.clone());
    edits.write(workspace.path(&file), text);
    edits.summary.push(format!("{file}: a copy of the stack \"{from}\""));
    Ok(edits)
}

/// The map of two of the workspace's rigs. It needs no asset.
pub struct MapView {
    /// For the automatic map, a name that is free.
    pub file: String,
    pub automatic: bool,
    pub spec: MapSpec,
    /// Source and target: each of the target's chains, then the source's that drive none.
    pub chains: Vec<[Option<String>; 2]>,
    pub diagnostics: Vec<Diagnostic>,
}

fn specs<'a>(workspace: &'a Workspace, source: &str, target: &str) -> Result<[&'a RigSpec; 2], Diagnostics> {
    Ok([&valid(workspace.rig(source)?)?.spec, &valid(workspace.rig(target)?)?.spec])
}

/// Where the automatic map refuses the pair, chains of one name are paired, as in a file that says nothing.
fn automatic([source, target]: [&RigSpec; 2]) -> (MapSpec, Vec<Diagnostic>) {
    match auto_map(source, target) {
        Ok(spec) => (spec, Vec::new()),
        Err(mismatch) => (MapSpec::default(), vec![Diagnostic::warning(mismatch.to_string())]),
    }
}

/// `named` chooses among several; or else the first is taken.
pub fn describe_map(
    project: &Project,
    source: &str,
    target: &str,
    named: Option<&str>,
) -> Result<MapView, Diagnostics> {
    let workspace = project.workspace()?;
    let rigs = specs(workspace, source, target)?;
    let is_for_pair = |map: &&Arc<Document<MapDoc>>| {
        [("source", source), ("target", target)].iter().all(|(key, rig)| map.loose_string(key).as_deref() == Some(*rig))
    };
    let document = match named.map(|name| workspace.map(name)).transpose()? {
        Some(map) if !is_for_pair(&map) => return Err(map.error(&[], "this map is for another pair of rigs").into()),
        map => map.or_else(|| workspace.maps.values().find(is_for_pair)),
    };
    let (file, (spec, diagnostics)) = match document {
        Some(map) => {
            let stated = map.value.as_ref().ok_or_else(|| Diagnostics(map.diagnostics.clone()))?;
            (map.file.clone(), (stated.spec.clone(), workspace.map_problems(map)))
        }
        None => {
            let name = format!("{source}-to-{target}").replace('/', "-");
            let free = assets::numbered(&name).find(|name| !workspace.maps.contains_key(name));
            (Kind::Map.file(&free.unwrap_or_default()), automatic(rigs))
        }
    };
    let [from, onto] = rigs.map(|rig| &rig.chains);
    let driver = |chain: &str| spec.source_of(chain).filter(|name| from.contains_key(*name)).map(str::to_owned);
    let mut chains: Vec<_> = onto.keys().map(|chain| [driver(chain), Some(chain.clone())]).collect();
    let unused = from.keys().filter(|name| chains.iter().all(|[driver, _]| driver.as_ref() != Some(*name)));
    chains.extend(unused.map(|name| [Some(name.clone()), None]).collect::<Vec<_>>());
    Ok(MapView { file, automatic: document.is_none(), spec, chains, diagnostics })
}

/// Pairs the chains as the automatic map does, in the pair's file or a new one. Poses stay as they are.
pub fn write_auto_map(
    project: &Project,
    source: &str,
    target: &str,
    named: Option<&str>,
) -> Result<Edits, Diagnostics> {
    let (workspace, map) = (project.workspace()?, describe_map(project, source, target, named)?);
    let (spec, diagnostics) = automatic(specs(workspace, source, target)?);
    let mut edits = Edits::default();
    if map.automatic {
        edits.write(workspace.path(&map.file), compose::map(source, target, &spec));
    } else if map.spec.chains != spec.chains {
        edits = patch(project, &map.file, &["chains".into()], &Patch::Set(json!(spec.chains)))?;
    }
    Ok(Edits { summary: vec![format!("{}: paired the chains automatically", map.file)], diagnostics, ..edits })
}
