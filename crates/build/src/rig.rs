//! Binds a rig to its character.

use std::sync::Arc;

use rigcast_anim::Skeleton;
use rigcast_autorig::{Likeness, adapt, match_joints, mentioned_joints};
use rigcast_config::Diagnostic;
use rigcast_formats::Asset;
use rigcast_retarget::tooling::{Character, Checked, Document, MapSpec, Problem, RigSpec, Severity, joint_labels};

pub struct BoundRig {
    pub asset: Arc<Asset>,
    pub character: Arc<Character>,
}

/// The share of a rig's joint names that a skeleton has in just that spelling.
fn share_spelled_alike(spec: &RigSpec, skeleton: &Skeleton) -> f32 {
    let mentioned = mentioned_joints(spec);
    let exact =
        match_joints(&mentioned, skeleton).values().filter(|(_, likeness)| *likeness == Likeness::Exact).count();
    exact as f32 / mentioned.len() as f32
}

/// Lists the target's chains that the source has nothing for. The note has no place yet.
pub(crate) fn undriven_chains(map: &MapSpec, (name, source): (&str, &RigSpec), target: &RigSpec) -> Option<Diagnostic> {
    let is_undriven = |chain: &&String| map.source_of(chain).is_none_or(|from| !source.chains.contains_key(from));
    let chains: Vec<&str> = target.chains.keys().filter(is_undriven).map(String::as_str).collect();
    (!chains.is_empty()).then(|| {
        Diagnostic::note(format!("nothing in {name} drives these chains, which hold their pose: {}", chains.join(", ")))
    })
}

impl BoundRig {
    /// A rig that was written for another mesh is matched by name, with warnings. In one that was
    /// written for this mesh, a name that is off is a mistake.
    pub(crate) fn new(asset: Arc<Asset>, spec: &RigSpec) -> Checked<Self> {
        let scene = &asset.scene;
        let is_foreign = share_spelled_alike(spec, &scene.skeleton) < 0.5;
        let adapted = is_foreign.then(|| adapt(spec, &scene.skeleton)).flatten();
        let mut bound =
            Character::bind(adapted.as_ref().map_or(spec, |adapted| &adapted.rig), &scene.skeleton, &scene.meshes);
        bound.problems.extend(adapted.into_iter().flat_map(|adapted| adapted.warnings).map(|message| Problem {
            severity: Severity::Warning,
            document: Document::Rig,
            path: vec!["asset".into()],
            in_key: false,
            message,
            suggestion: None,
        }));
        Checked {
            value: bound.value.map(|character| Self { asset, character: Arc::new(character) }),
            problems: bound.problems,
        }
    }

    /// The same character with a root joint on its floor, unless it has one.
    pub(crate) fn with_root(&self) -> Checked<Self> {
        let (character, skeleton) = (&self.character, &self.asset.scene.skeleton);
        if character.root().is_some() {
            return Checked {
                value: Some(Self { asset: self.asset.clone(), character: character.clone() }),
                problems: Vec::new(),
            };
        }
        let labels = joint_labels(skeleton);
        let is_free = |name: &String| labels.iter().all(|label| !label.eq_ignore_ascii_case(name));
        let numbered = (1..).map(|number| format!("root_{number}"));
        let name = ["root".to_owned()].into_iter().chain(numbered).find(is_free).unwrap_or_default();
        // Engines expect a root at the origin; only its height is the character's.
        let to_file = character.spec().space().file_to_model().inverse();
        let place = to_file.transform_point3(glam::Vec3::Y * character.floor());
        let asset = self.asset.with_root(character.pelvis(), &name, place);
        Self::new(Arc::new(asset), &RigSpec { root: Some(name), ..character.spec().clone() })
    }
}
