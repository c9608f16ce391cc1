//! Puts one file's mesh on another's skeleton, as a clip without a skin needs in order to be seen.

use std::sync::Arc;

use glam::{Affine3A, Vec3};
use rigcast_anim::{Mesh, Scene, SkinBinding, Transform};
use rigcast_autorig::match_joints;
use rigcast_config::Diagnostics;
use rigcast_formats::Asset;
use rigcast_retarget::analysis::Analysis;
use rigcast_rig::{Character, joint_labels};

use super::SceneCharacter;
use crate::asset_info::memory_size;
use crate::{BoundRig, Engine, Key, Plan, Solve};

impl Engine {
    /// The mesh of the file that is asked for; or else the clip's own, or that of its rig's asset.
    pub(super) fn source_mesh(
        &self,
        plan: &Plan,
        solve: &Solve,
        source: &SceneCharacter,
        analysis: &Analysis,
        asked: Option<&str>,
    ) -> Result<Arc<Asset>, Diagnostics> {
        let rig = solve.source_rig();
        let of_rig = plan.workspace.asset_of(rig).and_then(Result::ok).filter(|_| source.asset.scene.meshes.is_empty());
        let Some(file) = asked.or(of_rig.as_deref()).filter(|file| *file != source.file) else {
            return Ok(source.asset.clone());
        };
        let (key, donor) = self.rig_on(plan, rig, file, false)?;
        let t_pose = analysis.t_pose();
        self.assets.memory.get_or_make(Key::of(&(key, source.character.skeleton(), &t_pose)), || {
            let scene = transferred(&donor, &source.character, &t_pose);
            let bytes = memory_size(&scene, 0);
            Ok((Arc::new(Asset::from_scene(scene)), bytes))
        })
    }
}

fn in_model_space(character: &Character, pose: &[Transform]) -> Vec<Affine3A> {
    let to_model = character.spec().space().file_to_model();
    character.skeleton().world(pose).into_iter().map(|matrix| to_model * matrix).collect()
}

/// Binds the donor's meshes to another skeleton. Both stand in a T-pose, so neither their joint axes nor their units
/// need agree.
fn transferred(donor: &BoundRig, receiver: &Character, t_pose: &[Transform]) -> Scene {
    let (theirs, meshes) = (&donor.character, &donor.asset.scene.meshes);
    let (from, onto) = (in_model_space(theirs, &theirs.posed(&theirs.t_pose())), in_model_space(receiver, t_pose));
    let size = Some(receiver.leg_length() / theirs.leg_length()).filter(|size| size.is_normal()).unwrap_or(1.0);
    let labels = joint_labels(theirs.skeleton());
    let counterparts = match_joints(&labels.iter().cloned().collect(), receiver.skeleton());
    let binding = |joint: usize| {
        let paired = theirs
            .skeleton()
            .ancestors_and_self(joint)
            .find_map(|joint| Some((joint, counterparts.get(&labels[joint])?.0)));
        let (joint, counterpart) = paired.unwrap_or((theirs.pelvis(), receiver.pelvis()));
        let shift = Vec3::from(onto[counterpart].translation - from[joint].translation * size);
        SkinBinding {
            joint: counterpart,
            mesh_to_joint: onto[counterpart].inverse() * Affine3A::from_translation(shift),
        }
    };
    let refitted = |mesh: &Mesh| {
        let (vertices, is_rigid) = (mesh.positions.len(), mesh.skin.is_empty());
        let joints = mesh.skin.iter().map(|bind| bind.joint).chain(is_rigid.then_some(mesh.node));
        Mesh {
            node: receiver.pelvis(),
            positions: mesh.posed_positions(&from).into_iter().map(|point| point * size).collect(),
            normals: mesh.posed_normals(&from),
            skin: joints.map(binding).collect(),
            influences: if is_rigid { vec![[0; 4]; vertices] } else { mesh.influences.clone() },
            weights: if is_rigid { vec![[1.0, 0.0, 0.0, 0.0]; vertices] } else { mesh.weights.clone() },
            morphs: Vec::new(),
            ..mesh.clone()
        }
    };
    Scene {
        skeleton: receiver.skeleton().clone(),
        meshes: meshes.iter().map(refitted).collect(),
        materials: donor.asset.scene.materials.clone(),
        ..Scene::default()
    }
}
