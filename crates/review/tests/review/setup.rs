//! A good set-up in memory, for tests to spoil.

use std::path::PathBuf;
use std::sync::Arc;

use rigcast_anim::{Clip, Scene};
use rigcast_retarget::analysis::{ClipEdit, analyse};
use rigcast_retarget::bake::SolveOptions;
use rigcast_retarget::stack::StackSpec;
use rigcast_review::{Diagnosis, Limits, Measured, Setup, Skin, Trial, diagnose, op_type};
use rigcast_rig::{Character, ClipSpec, MapSpec, Problem, RigSpec};
use rigcast_samples::{Mannequin, Motion};

#[derive(Clone)]
pub struct Case {
    pub source: Scene,
    pub source_rig: RigSpec,
    pub target: Scene,
    pub rig: RigSpec,
    pub map: MapSpec,
    pub stack: StackSpec,
    pub profiles: Vec<String>,
    pub clip_spec: ClipSpec,
    pub edit: ClipEdit,
}

pub fn rig_of(who: Mannequin) -> RigSpec {
    toml::from_str(&who.rig_toml()).unwrap()
}

pub fn bind(rig: &RigSpec, scene: &Scene) -> Character {
    Character::bind(rig, &scene.skeleton, &scene.meshes).into_result().unwrap()
}

/// A file of the corpus with the rig that is found in it.
pub fn from_corpus(file: &str) -> (Scene, RigSpec) {
    let folder: PathBuf =
        std::env::var_os("RIGCAST_CORPUS").expect("RIGCAST_CORPUS names the folder of real files").into();
    let scene = rigcast_formats::read(&folder.join(file), &Default::default()).unwrap().scene;
    let rig = rigcast_autorig::detect(&scene).unwrap().rig;
    (scene, rig)
}

impl Case {
    /// A file of the corpus's `motion` folder, or one clip of it, on one of its `characters`.
    pub fn real(motion: &str, clip: &str, character: &str) -> Self {
        let mut source = from_corpus(&format!("motion/{motion}"));
        source.0.clips.retain(|own| clip.is_empty() || own.name == clip);
        Self::new(source, from_corpus(&format!("characters/{character}")))
    }

    pub fn new((source, source_rig): (Scene, RigSpec), (target, rig): (Scene, RigSpec)) -> Self {
        let (map, stack) =
            (rigcast_autorig::auto_map(&source_rig, &rig).unwrap(), StackSpec::built_in("default").unwrap());
        Self {
            source,
            source_rig,
            target,
            rig,
            map,
            stack,
            profiles: Vec::new(),
            clip_spec: ClipSpec::default(),
            edit: ClipEdit::default(),
        }
    }

    pub fn sample(motion: Motion, who: Mannequin) -> Self {
        Self::new((Mannequin::ACTOR.performing(motion), rig_of(Mannequin::ACTOR)), (who.character(), rig_of(who)))
    }

    pub fn with_fk(self) -> Self {
        Self { stack: StackSpec::built_in("fk").unwrap(), ..self }
    }

    pub fn set(&mut self, kind: &str, key: &str, value: serde_json::Value) {
        self.stack.op.iter_mut().find(|op| op_type(&op.0) == kind).unwrap().0.insert(key.into(), value);
    }

    pub fn trial<T>(&self, work: impl FnOnce(&Trial) -> Result<T, Vec<Problem>>) -> Result<T, Vec<Problem>> {
        let source =
            Arc::new(Character::bind(&self.source_rig, &self.source.skeleton, &self.source.meshes).into_result()?);
        let analysis = analyse(&source, &self.source.clips[0], &self.clip_spec, &self.edit).into_result()?;
        let target = Character::bind(&self.rig, &self.target.skeleton, &self.target.meshes).into_result()?;
        let skin = &Skin::new(&target, &self.target.meshes);
        let options = &SolveOptions { profiles: self.profiles.clone(), ..SolveOptions::default() };
        let Self { clip_spec, map, stack, .. } = self;
        work(&Trial {
            source: &source,
            source_skin: &Skin::new(&source, &self.source.meshes),
            analysis: &analysis,
            clip_spec,
            target: &target,
            skin,
            partner_skins: &[],
            map,
            stack,
            options,
        })
    }

    /// The figures of the result once `spoil` has been at it.
    pub fn measure(&self, spoil: impl FnOnce(&mut Clip, &Character)) -> Measured {
        let measure = |trial: &Trial| {
            let mut clip = trial.solve()?.clip;
            spoil(&mut clip, trial.target);
            trial.measure(&clip)
        };
        self.trial(measure).unwrap()
    }

    pub fn diagnoses(&self) -> Result<Vec<Diagnosis>, Vec<Problem>> {
        let measured = self.trial(|trial| trial.measure_solved())?;
        let measure_with =
            &|stack: &StackSpec| self.trial(|trial| Trial { stack, ..*trial }.measure_solved()).ok().map(Arc::new);
        let Self { source_rig: source, rig: target, map, stack, profiles, .. } = self;
        let setup = Setup { source, target, map, stack, profiles, lod: 0, measure_with };
        Ok(diagnose(&measured, &[], &Limits::default(), &setup))
    }
}
