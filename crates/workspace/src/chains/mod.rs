//! Edits a rig's chains from joints that a user picked.

mod roles;

use std::collections::HashMap;
use std::path::Path;

use rigcast_anim::Skeleton;
use rigcast_autorig::{match_joints, mentioned_joints};
use rigcast_config::{Diagnostic, Diagnostics};
use rigcast_rig::{ChainSpec, RigSpec, joint_labels};
use serde_json::json;

pub(crate) use self::roles::HIPS;
pub use self::roles::assign_role;
use crate::patch::Patch;
use crate::project::RigFile;
use crate::text::TomlFile;
use crate::{Edits, Project, assets};

/// A rig under edit, on a skeleton that it need not fit yet.
struct ChainEditor<'a> {
    rig: &'a RigFile,
    spec: &'a RigSpec,
    toml: TomlFile,
    skeleton: &'a Skeleton,
    labels: Vec<String>,
    /// The joints that the rig mentions, by its own spelling.
    mentioned: HashMap<String, usize>,
    /// As the rig parents them.
    parents: Vec<Option<usize>>,
    summary: Vec<String>,
}

impl<'a> ChainEditor<'a> {
    fn new(rig: &'a RigFile, skeleton: &'a Skeleton) -> Result<Self, Diagnostics> {
        let document = &rig.document;
        let spec = &document.value.as_ref().ok_or_else(|| Diagnostics(document.diagnostics.clone()))?.spec;
        let found = match_joints(&mentioned_joints(spec), skeleton);
        let mentioned: HashMap<String, usize> = found.into_iter().map(|(name, (joint, _))| (name, joint)).collect();
        let mut parents: Vec<_> = skeleton.joints().iter().map(|joint| joint.parent).collect();
        for (&joint, &leader) in spec.follows.iter().filter_map(|(a, b)| mentioned.get(a).zip(mentioned.get(b))) {
            if std::iter::successors(Some(leader), |&above| parents[above]).all(|above| above != joint) {
                parents[joint] = Some(leader);
            }
        }
        let (toml, labels) = (rig.toml()?, joint_labels(skeleton));
        Ok(Self { rig, spec, toml, skeleton, labels, mentioned, parents, summary: Vec::new() })
    }

    fn find(&self, name: &str) -> Result<usize, Diagnostic> {
        assets::find_joint(self.skeleton, name)
    }

    /// A rig must call a joint by one name throughout.
    fn spell(&self, joint: usize) -> String {
        self.mentioned.iter().find(|(_, known)| **known == joint).map_or(&self.labels[joint], |(name, _)| name).clone()
    }

    /// The joint, then its parent, and so on up.
    fn ancestors_and_self(&self, joint: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(joint), |&joint| self.parents[joint])
    }

    fn is_twist(&self, joint: usize) -> bool {
        self.spec.twist.iter().any(|name| self.mentioned.get(name) == Some(&joint))
    }

    /// The joints from one down to another, without the twist joints between. `None` unless `to` is below `from`.
    fn path(&self, from: usize, to: usize) -> Option<Vec<usize>> {
        let steps = self.ancestors_and_self(to).position(|above| above == from)?;
        let mut path: Vec<usize> = self.ancestors_and_self(to).take(steps + 1).collect();
        path.retain(|&joint| joint == from || joint == to || !self.is_twist(joint));
        path.reverse();
        Some(path)
    }

    /// A chain's joints, without those that it skips. Empty if it does not fit the skeleton.
    fn joints_of(&self, chain: &ChainSpec) -> Vec<usize> {
        let ends = self.mentioned.get(&chain.from).zip(self.mentioned.get(&chain.to));
        let mut joints = ends.and_then(|(&from, &to)| self.path(from, to)).unwrap_or_default();
        joints.retain(|joint| chain.skip.iter().all(|name| self.mentioned.get(name) != Some(joint)));
        joints
    }

    /// Makes a chain of just these joints, first to last, and keeps what else still holds of it.
    fn write_chain(&mut self, name: &str, joints: &[usize], goal: bool) -> Result<(), Diagnostic> {
        let (Some(&from), Some(&to)) = (joints.first(), joints.last()) else {
            self.summary.push(format!("removed the chain {name}"));
            return self.toml.patch(&["chains", name], Patch::Remove);
        };
        let skipped = self.path(from, to).into_iter().flatten().filter(|joint| !joints.contains(joint));
        let mut chain = ChainSpec {
            tip: None,
            from: self.spell(from),
            to: self.spell(to),
            skip: skipped.map(|joint| self.spell(joint)).collect(),
            ..self.spec.chains.get(name).cloned().unwrap_or(ChainSpec { goal, ..ChainSpec::default() })
        };
        if joints.len() < 2 {
            (chain.goal, chain.solver) = Default::default();
        }
        if chain.limits.len() + 2 != joints.len() {
            chain.limits.clear();
        }
        self.summary.push(format!("the chain {name} runs from \"{}\" to \"{}\"", chain.from, chain.to));
        // Through text, since a 32-bit limit would gain digits as a JSON number.
        let stated = serde_json::to_string(&chain).and_then(|text| serde_json::from_str(&text));
        if !self.toml.document.contains_key("chains") {
            self.toml.patch(&["chains"], Patch::Set(json!({})))?;
        }
        self.toml.patch(&["chains", name], Patch::Set(stated.unwrap_or_default()))
    }

    fn finish(self) -> Result<Edits, Diagnostics> {
        let file = &self.rig.document.file;
        let mut edits = Edits::default();
        edits.summary.extend(self.summary.iter().map(|line| format!("{file}: {line}")));
        self.toml.save(&mut edits)?;
        Ok(edits)
    }
}

/// A chain from the highest of `joints` to the lowest. Unless it is named, it takes the name of the
/// part of the body that detection finds there, or else that of its first joint.
pub fn add_chain(
    project: &Project,
    rig: &str,
    asset: Option<&Path>,
    joints: &[String],
    name: Option<&str>,
) -> Result<Edits, Diagnostics> {
    let rig = project.rig_file(rig)?;
    let (path, options) = project.skeleton_file(&rig, asset)?;
    let asset = project.read(&path, &options)?;
    let mut editor = ChainEditor::new(&rig, &asset.scene.skeleton)?;
    let mut picked: Vec<usize> = joints.iter().map(|name| editor.find(name)).collect::<Result<_, _>>()?;
    picked.sort_by_cached_key(|&joint| editor.ancestors_and_self(joint).count());
    let (&from, &to) = picked.first().zip(picked.last()).ok_or_else(|| Diagnostic::error("pick a joint first"))?;
    if let Some(&stray) = picked.iter().find(|&&joint| editor.path(joint, to).is_none()) {
        let message = format!("\"{}\" is not above \"{}\"", editor.labels[stray], editor.labels[to]);
        return Err(Diagnostic::error(message)
            .with_help("a chain has no branches; pick its first and last joint")
            .into());
    }
    let (path, chains) = (editor.path(from, to).unwrap_or_default(), &editor.spec.chains);
    for (other, chain) in chains {
        if let Some(&shared) = editor.joints_of(chain).iter().find(|joint| path.contains(joint)) {
            let message = format!("\"{}\" is in the chain {other}, and a joint has one chain", editor.labels[shared]);
            return Err(Diagnostic::error(message).into());
        }
    }

    let detected = rigcast_autorig::detect(&asset.scene).map(|found| found.rig.chains).unwrap_or_default();
    let is_on_path = |label: &&String| path.iter().any(|&joint| editor.labels[joint] == **label);
    let match_quality = |chain: &ChainSpec| [&chain.from, &chain.to].into_iter().filter(is_on_path).count();
    let free = detected.iter().filter(|(name, chain)| !chains.contains_key(*name) && match_quality(chain) > 0);
    let part = free.max_by_key(|(_, chain)| (match_quality(chain), chain.goal));
    let name = match name.map(str::trim) {
        Some(name) if chains.contains_key(name) => {
            return Err(Diagnostic::error(format!("there is a chain {name} already")).into());
        }
        Some(name) if !name.is_empty() => name.to_owned(),
        _ => {
            let own = editor.labels[from].rsplit([':', '|']).next().filter(|name| !name.is_empty()).unwrap_or("Chain");
            let stem = part.map_or(own, |(name, _)| name);
            assets::numbered(stem).find(|name| !chains.contains_key(name)).unwrap_or_default()
        }
    };
    editor.write_chain(&name, &path, part.is_some_and(|(_, chain)| chain.goal))?;
    editor.finish()
}
