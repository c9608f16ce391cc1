//! Roles are not stored, so a role is given to a joint by reshaping the chain that it follows from.

use std::path::Path;

use rigcast_anim::JointKind;
use rigcast_autorig::roles_of;
use rigcast_config::{Diagnostic, Diagnostics};
use rigcast_rig::Part;
use serde_json::json;

use super::ChainEditor;
use crate::patch::Patch;
use crate::{Edits, Project};

pub(crate) const HIPS: &str = "hips";

/// With no joint, the role is taken away. Other chains give up the joints that its chain needs.
pub fn assign_role(
    project: &Project,
    rig: &str,
    asset: Option<&Path>,
    role: &str,
    joint: Option<&str>,
) -> Result<Edits, Diagnostics> {
    let rig = project.rig_file(rig)?;
    let (_, asset) = project.skeleton_of(&rig, asset)?;
    let mut editor = ChainEditor::new(&rig, &asset.scene.skeleton)?;
    let (spec, joint) = (editor.spec, joint.map(|name| editor.find(name)).transpose()?);
    if role == HIPS {
        let pelvis = editor.spell(joint.ok_or_else(|| Diagnostic::error("a rig cannot do without its pelvis"))?);
        if spec.root.as_ref() == Some(&pelvis) {
            editor.toml.patch(&["root"], Patch::Remove)?;
        }
        editor.toml.patch(&["pelvis"], Patch::Set(json!(pelvis)))?;
        editor.summary.push(format!("the pelvis is \"{pelvis}\""));
        return editor.finish();
    }
    let slots = Part::all().flat_map(|part| roles_of(part).into_iter().enumerate().map(move |slot| (part, slot)));
    let slots: Vec<(Part, (usize, String))> = slots.collect();
    let unknown = || Diagnostic::unknown("role", role, slots.iter().map(|(_, (_, name))| name.as_str()));
    let &(part, (slot, _)) = slots.iter().find(|(_, (_, name))| name == role).ok_or_else(unknown)?;
    let (name, is_limb) = (part.chain_name(), matches!(part, Part::Arm(_) | Part::Leg(_)));
    let old = spec.chains.get(&name).map(|chain| editor.joints_of(chain)).unwrap_or_default();

    let joints = match joint {
        Some(joint) => editor.reshaped(&old, part, slot, joint).ok_or_else(|| {
            let label = &editor.labels[joint];
            Diagnostic::error(format!("\"{label}\" has too few joints above or below it to be the {role}"))
        })?,
        None if spec.chains.contains_key(&name) => old[..if is_limb { 0 } else { slot.min(old.len()) }].to_vec(),
        None => return editor.finish(),
    };
    for (other, chain) in spec.chains.iter().filter(|(other, _)| **other != name) {
        let own = editor.joints_of(chain);
        if own.iter().any(|joint| joints.contains(joint)) {
            let left = own.split(|joint| joints.contains(joint)).find(|run| !run.is_empty());
            editor.write_chain(other, left.unwrap_or_default(), false)?;
        }
    }
    editor.write_chain(&name, &joints, is_limb)?;
    editor.finish()
}

impl ChainEditor<'_> {
    /// The joints of a chain that has `joint` in the place of its part's role number `slot`. As many
    /// of the `old` ones stay as can, and the hierarchy fills the gaps.
    fn reshaped(&self, old: &[usize], part: Part, slot: usize, joint: usize) -> Option<Vec<usize>> {
        let is_limb = matches!(part, Part::Arm(_) | Part::Leg(_));
        let is_above = |upper: usize, lower: usize| upper != lower && self.path(upper, lower).is_some();
        let mut above: Vec<usize> = old.iter().copied().filter(|&other| is_above(other, joint)).collect();
        let mut below: Vec<usize> = old.iter().copied().filter(|&other| is_above(joint, other)).collect();

        // The last role of a limb or a spine is its end, however many joints lead there.
        let is_end = slot == 2 && (is_limb || part == Part::Spine);
        if slot == 2 {
            below.clear();
        }
        if above.len() < slot || is_end {
            let between = above.first().and_then(|&first| self.path(first, joint)).unwrap_or_default();
            let is_new = |other: &usize| old.last().is_some_and(|&last| is_above(last, *other)) && *other != joint;
            above.extend(between.into_iter().filter(is_new));
        }
        if above.len() < slot {
            let pelvis = self.mentioned.get(&self.spec.pelvis).copied();
            let ancestors = self.ancestors_and_self(joint).skip(1).take_while(|&other| Some(other) != pelvis);
            above = ancestors.filter(|&other| !self.is_twist(other)).take(slot).collect();
            above.reverse();
        }
        if !is_end {
            above.truncate(slot);
        }
        while is_limb && below.len() < 2 - slot {
            below.push(self.next_down(below.last().copied().unwrap_or(joint))?);
        }
        if is_limb && slot == 1 {
            below.drain(..below.len() - 1);
        }
        (above.len() >= slot).then(|| [above, vec![joint], below].concat())
    }

    /// The next bone on the way to the deepest one below, twist joints aside.
    fn next_down(&self, joint: usize) -> Option<usize> {
        let is_bone = |&other: &usize| self.skeleton.joints()[other].kind == JointKind::Bone && !self.is_twist(other);
        let paths = (0..self.parents.len()).rev().filter(is_bone).filter_map(|other| self.path(joint, other));
        paths.max_by_key(Vec::len)?.get(1).copied()
    }
}
