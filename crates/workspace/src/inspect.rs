//! What a file holds, and what a rig makes of each joint.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use rigcast_anim::{JointKind, Skeleton, Space};
use rigcast_autorig::{BodyPlan, REQUIRED_ROLES};
use rigcast_config::{Diagnostic, Diagnostics, Severity, slashed};
use rigcast_formats::ReadOptions;
use rigcast_rig::joint_labels;
use serde::Serialize;

use crate::Project;
use crate::project::LoadedRig;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JointFilter {
    InNoChain,
    NotRetargeted,
    Retargeted,
}

#[derive(Clone, Debug, Default)]
pub struct InspectRequest {
    pub file: PathBuf,
    pub read: ReadOptions,
    /// Unless given, the workspace's rig for the file, or else a detected one.
    pub rig: Option<String>,
    /// A rig or file whose motion would play on it. A chain that it does not drive is not retargeted.
    pub source: Option<String>,
    /// Text that a joint's name, chain or role must hold, in any case.
    pub search: Option<String>,
    pub filter: Option<JointFilter>,
    /// Meshes, cameras and other nodes with no bone below them too.
    pub all_nodes: bool,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct JointRow {
    /// In the skeleton.
    #[serde(skip)]
    pub index: usize,
    pub name: String,
    pub parent: Option<String>,
    /// What a rig must call it.
    pub label: String,
    pub depth: usize,
    /// "bone", "end" or "node".
    pub kind: &'static str,
    pub chain: Option<String>,
    pub role: Option<String>,
    /// What else the rig says of it: "pelvis", "twist", "follows X".
    pub uses: Vec<String>,
    pub retargeted: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct ClipRow {
    pub name: String,
    pub seconds: f64,
    pub frames: usize,
    pub fps: f64,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Inspection {
    /// Depth first.
    pub joints: Vec<JointRow>,
    pub clips: Vec<ClipRow>,
    /// Joints' names by VRM 1.0 role.
    pub roles: BTreeMap<String, String>,
    /// The required roles that a humanoid lacks.
    pub missing_roles: Vec<&'static str>,
    pub meshes: usize,
    /// The rig's name, where it was not detected.
    pub rig: Option<String>,
    pub body: Option<String>,
    pub family: Option<&'static str>,
    #[serde(flatten)]
    pub space: Option<Space>,
    #[serde(skip)]
    pub diagnostics: Vec<Diagnostic>,
}

pub fn inspect(project: &Project, request: &InspectRequest) -> Result<Inspection, Diagnostics> {
    let asset = project.read(&request.file, &request.read)?;
    let (skeleton, shown) = (asset.scene.skeleton.clone(), slashed(&request.file));
    let clip = |clip: &rigcast_anim::Clip| ClipRow {
        name: clip.name.clone(),
        seconds: clip.duration,
        frames: clip.timeline().frames,
        fps: clip.fps,
    };
    let mut inspection = Inspection {
        clips: asset.scene.clips.iter().map(clip).collect(),
        meshes: asset.scene.meshes.len(),
        diagnostics: asset.warnings.iter().map(|warning| Diagnostic::warning(warning).in_file(&shown)).collect(),
        ..Inspection::default()
    };
    let mut rows = bare_rows(&skeleton);
    let is_keyed = |joint: usize| asset.scene.clips.iter().any(|clip| !clip.joints[joint].is_empty());
    let wanted: Vec<bool> = (0..skeleton.len()).map(|joint| request.all_nodes || is_keyed(joint)).collect();
    let loaded = match &request.rig {
        Some(rig) => Ok(LoadedRig::bind(&project.rig_file(rig)?, asset.into())?),
        None => project.subject_of_file(&request.file, asset),
    };
    match loaded {
        Ok(loaded) => describe(project, request, &loaded, &mut inspection, &mut rows)?,
        // A file with no body in it still has a hierarchy and clips to show.
        Err(why) => {
            let warning = |why: Diagnostic| Diagnostic { severity: Severity::Warning, ..why };
            inspection.diagnostics.extend(why.0.into_iter().map(warning));
        }
    }
    let search = request.search.as_ref().map(|text| text.to_lowercase());
    let is_wanted = |row: &JointRow| {
        let mut texts = [&row.label].into_iter().chain(&row.chain).chain(&row.role);
        search.as_ref().is_none_or(|search| texts.any(|text| text.to_lowercase().contains(search)))
            && request.filter.is_none_or(|filter| match filter {
                JointFilter::InNoChain => row.chain.is_none(),
                JointFilter::NotRetargeted => !row.retargeted,
                JointFilter::Retargeted => row.retargeted,
            })
    };
    let listed = listed(&skeleton, &rows, &wanted).into_iter().map(|joint| rows[joint].clone());
    inspection.joints = listed.filter(is_wanted).collect();
    Ok(inspection)
}

fn bare_rows(skeleton: &Skeleton) -> Vec<JointRow> {
    let mut rows: Vec<JointRow> = Vec::with_capacity(skeleton.len());
    for (joint, label) in skeleton.joints().iter().zip(joint_labels(skeleton)) {
        rows.push(JointRow {
            index: rows.len(),
            name: joint.name.clone(),
            parent: joint.parent.map(|parent| skeleton.name(parent).to_owned()),
            label,
            depth: joint.parent.map_or(0, |parent| rows[parent].depth + 1),
            kind: match joint.kind {
                JointKind::Bone => "bone",
                JointKind::EndSite => "end",
                JointKind::Other => "node",
            },
            ..JointRow::default()
        });
    }
    rows
}

/// The bones, the `wanted` nodes and what they hang from, depth first.
fn listed(skeleton: &Skeleton, rows: &[JointRow], wanted: &[bool]) -> Vec<usize> {
    let is_joint = |joint: usize| skeleton.joints()[joint].kind != JointKind::Other || rows[joint].retargeted;
    let has_none = !(0..skeleton.len()).any(is_joint);
    let mut shown: Vec<bool> = (0..skeleton.len()).map(|joint| has_none || wanted[joint] || is_joint(joint)).collect();
    for joint in (0..skeleton.len()).rev() {
        skeleton.parent(joint).into_iter().for_each(|parent| shown[parent] |= shown[joint]);
    }
    let children = skeleton.children();
    let mut pending: Vec<usize> = (0..skeleton.len()).rev().filter(|&joint| skeleton.parent(joint).is_none()).collect();
    let mut order = Vec::new();
    while let Some(joint) = pending.pop() {
        order.extend(shown[joint].then_some(joint));
        pending.extend(children[joint].iter().rev());
    }
    order
}

/// The joints that are worth listing, with what a rig makes of each.
pub(crate) fn rows_of(
    skeleton: &Skeleton,
    loaded: Option<&LoadedRig>,
    is_driven: &dyn Fn(&str) -> bool,
) -> Vec<JointRow> {
    let mut rows = bare_rows(skeleton);
    loaded.into_iter().for_each(|loaded| annotate(loaded, is_driven, &mut rows));
    listed(skeleton, &rows, &vec![false; rows.len()]).into_iter().map(|joint| rows[joint].clone()).collect()
}

fn describe(
    project: &Project,
    request: &InspectRequest,
    loaded: &LoadedRig,
    inspection: &mut Inspection,
    rows: &mut [JointRow],
) -> Result<(), Diagnostics> {
    let source = request.source.as_ref().map(|source| project.load_rig(source, None)).transpose()?;
    let driver = source.as_ref().map(|source| project.map(source, loaded).map(|(map, _)| (source, map))).transpose()?;
    let is_driven = |name: &str| {
        driver
            .as_ref()
            .is_none_or(|(source, map)| map.source_of(name).is_some_and(|chain| source.spec.chains.contains_key(chain)))
    };
    annotate(loaded, &is_driven, rows);
    inspection.roles = roles(loaded).into_iter().map(|(role, joint)| (role, rows[joint].name.clone())).collect();
    if !inspection.roles.is_empty() {
        let is_missing = |role: &&str| !inspection.roles.contains_key(*role);
        inspection.missing_roles = REQUIRED_ROLES.into_iter().filter(is_missing).collect();
    }
    inspection.rig = loaded.detection.is_none().then(|| loaded.title.clone());
    inspection.family = loaded.detection.as_ref().and_then(|detection| detection.family);
    (inspection.body, inspection.space) = (Some(BodyPlan::of(&loaded.spec).to_string()), Some(loaded.spec.space()));
    inspection.diagnostics.extend(loaded.diagnostics.iter().cloned());
    Ok(())
}

fn roles(loaded: &LoadedRig) -> BTreeMap<String, usize> {
    match (&loaded.detection, BodyPlan::of(&loaded.spec)) {
        (Some(detection), _) => detection.roles.clone(),
        (None, BodyPlan::Humanoid | BodyPlan::PartOfHumanoid | BodyPlan::Other) => loaded.character.roles(),
        (None, _) => BTreeMap::new(),
    }
}

fn annotate(loaded: &LoadedRig, is_driven: &dyn Fn(&str) -> bool, rows: &mut [JointRow]) {
    let rig = &loaded.spec;
    let index: HashMap<String, usize> = rows.iter().map(|row| (row.label.clone(), row.index)).collect();
    for name in rig.chains.keys() {
        for joint in loaded.chain(name) {
            (rows[joint].chain, rows[joint].retargeted) = (Some(name.clone()), is_driven(name));
        }
    }
    let goals = rig.chains.values().filter(|chain| chain.goal).map(|chain| (&chain.to, "goal".to_owned()));
    let uses = [(&rig.pelvis, "pelvis".to_owned())]
        .into_iter()
        .chain(rig.root.iter().map(|root| (root, "root".to_owned())))
        .chain(goals)
        .chain(rig.twist.iter().map(|joint| (joint, "twist".to_owned())))
        .chain(rig.chains.values().flat_map(|chain| &chain.skip).map(|joint| (joint, "skipped".to_owned())))
        .chain(rig.follows.iter().map(|(joint, other)| (joint, format!("follows {other}"))))
        .chain(rig.pins.iter().map(|(joint, other)| (joint, format!("pinned to {other}"))));
    uses.for_each(|(label, text)| rows[index[label]].uses.push(text));
    for joint in loaded.character.root().into_iter().chain([loaded.character.pelvis()]) {
        rows[joint].retargeted = true;
    }
    roles(loaded).into_iter().for_each(|(role, joint)| rows[joint].role = Some(role));
}
