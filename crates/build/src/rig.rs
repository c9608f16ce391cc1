//! Binds a rig to its character.

use std::sync::Arc;

use rigcast_anim::{Scene, Skeleton};
use rigcast_autorig::{
    NameMatch, adapt, detect, match_joints, mentioned_joints, renamed_joints, unlisted_twist_joints,
};
use rigcast_config::Diagnostic;
use rigcast_formats::Asset;
use rigcast_rig::{Character, Checked, Document, MapSpec, Problem, RigSpec, Severity, joint_labels};

pub struct BoundRig {
    pub asset: Arc<Asset>,
    pub character: Arc<Character>,
}

/// The share of a rig's joint names that a skeleton has in just that spelling.
fn share_spelled_alike(spec: &RigSpec, skeleton: &Skeleton) -> f32 {
    let mentioned = mentioned_joints(spec);
    let exact =
        match_joints(&mentioned, skeleton).values().filter(|(_, likeness)| *likeness == NameMatch::Exact).count();
    exact as f32 / mentioned.len() as f32
}

/// Lists the target's chains that the source has nothing for. The note has no location; the caller adds it.
pub(crate) fn undriven_chains(map: &MapSpec, (name, source): (&str, &RigSpec), target: &RigSpec) -> Option<Diagnostic> {
    let is_undriven = |chain: &&String| map.source_of(chain).is_none_or(|from| !source.chains.contains_key(from));
    let chains: Vec<&str> = target.chains.keys().filter(is_undriven).map(String::as_str).collect();
    (!chains.is_empty()).then(|| {
        Diagnostic::note(format!("nothing in {name} drives these chains, which hold their pose: {}", chains.join(", ")))
    })
}

/// Suggests, for each joint that the skeleton lacks, the one that now has its place or role.
fn suggest_renamed_joints(problems: &mut [Problem], spec: &RigSpec, scene: &Scene) {
    let Ok(found) = detect(scene) else { return };
    for (old, new) in renamed_joints(spec, &[], &scene.skeleton, &found) {
        let missing = format!("no joint \"{old}\"");
        for problem in problems.iter_mut().filter(|problem| problem.message.starts_with(&missing)) {
            (problem.message, problem.suggestion) = (missing.clone(), Some(new.clone()));
        }
    }
}

impl BoundRig {
    /// A rig that was written for another mesh is matched by name, with warnings. In one that was
    /// written for this mesh, a name that is off is a mistake.
    pub(crate) fn new(asset: Arc<Asset>, spec: &RigSpec) -> Checked<Self> {
        let scene = &asset.scene;
        let is_foreign = share_spelled_alike(spec, &scene.skeleton) < 0.5;
        let adapted = is_foreign.then(|| adapt(spec, &scene.skeleton)).flatten();
        let (mut spec, mut warnings) =
            adapted.map_or_else(|| (spec.clone(), Vec::new()), |adapted| (adapted.rig, adapted.warnings));
        let twist = unlisted_twist_joints(&spec, scene);
        spec.twist.extend(twist.iter().cloned());
        let mut bound = Character::bind(&spec, &scene.skeleton, &scene.meshes);
        match &bound.value {
            None => suggest_renamed_joints(&mut bound.problems, &spec, scene),
            Some(character) if !scene.meshes.is_empty() && !character.moves_any_of(&scene.meshes) => warnings.push(
                "no joint of the rig moves the mesh, so it will stand still: export the character with its skin weights".into(),
            ),
            Some(_) => {}
        }
        let problem = |severity, key: &str, message| Problem {
            severity,
            document: Document::Rig,
            path: vec![key.into()],
            in_key: false,
            message,
            suggestion: None,
        };
        bound.problems.extend(warnings.into_iter().map(|message| problem(Severity::Warning, "asset", message)));
        bound.problems.extend(twist.first().map(|first| {
            let message = format!(
                "twist joints that the rig does not list, such as \"{first}\", are driven too; to hold one still, put \
                 it in its chain's `skip`"
            );
            problem(Severity::Note, "asset", message)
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
