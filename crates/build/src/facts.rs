//! What planning needs to know of an asset, so that it is read only when it has changed.

use std::sync::Arc;

use glam::{Affine3A, Vec3};
use rigcast_anim::{Joint, JointKind, Scene, Skeleton, Transform};
use rigcast_config::{Diagnostic, Diagnostics, Workspace};
use rigcast_formats::{Asset, BvhPositions, Pick, ReadOptions};
use serde::{Deserialize, Serialize};

use crate::disk::Stamp;
use crate::{Key, tracks};

/// A file, and the way in which it is read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Reading {
    pub file: String,
    /// A rig's asset, whose clips are of no interest.
    pub for_rig: bool,
    pub character: Option<String>,
    pub bvh_positions: BvhPositions,
    /// The bits of the rate.
    pub bvh_fps: Option<u64>,
}

impl Reading {
    pub fn options(&self, workspace: &Workspace) -> ReadOptions {
        ReadOptions {
            clips: !self.for_rig,
            folders: workspace.real_folders(),
            character: self.character.clone().map_or(Pick::Only, Pick::Named),
            bvh_positions: self.bvh_positions,
            bvh_fps: self.bvh_fps.map(f64::from_bits),
            ..ReadOptions::default()
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Facts {
    pub stamp: Option<Stamp>,
    /// Those that were looked for in vain, too.
    pub side_files: Vec<(String, Option<Stamp>)>,
    /// Whether equal stamps prove the files unchanged.
    pub settled: bool,
    pub contents: Result<Arc<Contents>, Vec<Diagnostic>>,
}

impl Facts {
    pub fn contents(&self) -> Result<&Arc<Contents>, Diagnostics> {
        self.contents.as_ref().map_err(|errors| Diagnostics(errors.clone()))
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Contents {
    /// Of the reading, and of every byte of the file and its side files.
    pub bytes: Key,
    /// Of the skeleton and the shape of its skin.
    pub body: Key,
    pub has_mesh: bool,
    /// Of the joints' names and parents.
    pub hierarchy: Key,
    /// The size of the box around the bones at rest, in the file's axes and unit.
    pub extent: Vec3,
    pub takes: Vec<Take>,
    pub warnings: Vec<String>,
    /// Why its mesh cannot be written, if it cannot.
    pub incomplete_textures: Vec<String>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Take {
    pub name: String,
    /// Of its keys, and of the body that plays them.
    pub key: Key,
    pub frames: usize,
    pub fps: f64,
}

/// What a look at a parsed file gives.
pub(crate) struct Survey {
    pub contents: Contents,
    /// With no rest pose.
    pub hierarchy: Skeleton,
    /// The skeleton under the body's key, and each take under its own.
    pub encoded: Vec<(Key, Vec<u8>)>,
}

impl Survey {
    pub fn of(Asset { scene, warnings, incomplete_textures, .. }: &Asset, bytes: Key) -> Self {
        let skeleton = tracks::bytes_of(&scene.skeleton);
        let body = Key::join([&skeleton[..], &skin_key(scene).0]);
        let (mut takes, mut encoded) = (Vec::new(), vec![(body, skeleton)]);
        for clip in &scene.clips {
            let mut bytes = Vec::new();
            tracks::encode(clip, &mut bytes);
            let key = Key::join([&body.0[..], &Key::of_bytes(&bytes).0]);
            takes.push(Take { name: clip.name.clone(), key, frames: clip.timeline().frames, fps: clip.fps });
            encoded.push((key, bytes));
        }
        let mut bare = Skeleton::default();
        for joint in scene.skeleton.joints() {
            bare.push(Joint { rest: Transform::IDENTITY, ..joint.clone() });
        }
        let contents = Contents {
            bytes,
            body,
            has_mesh: !scene.meshes.is_empty(),
            hierarchy: Key::of_bytes(&tracks::bytes_of(&bare)),
            extent: extent(&scene.skeleton),
            takes,
            warnings: warnings.clone(),
            incomplete_textures: incomplete_textures.clone(),
        };
        Self { contents, hierarchy: bare, encoded }
    }
}

fn skin_key(scene: &Scene) -> Key {
    let mut bytes = Vec::new();
    for mesh in &scene.meshes {
        let skin: Vec<(usize, Affine3A)> = mesh.skin.iter().map(|bind| (bind.joint, bind.mesh_to_joint)).collect();
        let shape = (&mesh.name, mesh.node, &mesh.positions, &mesh.triangles, skin, &mesh.influences, &mesh.weights);
        tracks::put(&shape, &mut bytes);
    }
    Key::of_bytes(&bytes)
}

fn extent(skeleton: &Skeleton) -> Vec3 {
    let bones =
        skeleton.rest_world().into_iter().zip(skeleton.joints()).filter(|(_, joint)| joint.kind != JointKind::Other);
    let places = bones.map(|(world, _)| Vec3::from(world.translation));
    let (low, high) = places.fold((Vec3::MAX, Vec3::MIN), |(low, high), place| (low.min(place), high.max(place)));
    (high - low).max(Vec3::ZERO)
}

/// About how many bytes a file takes in memory once it is read.
pub(crate) fn weight(scene: &Scene, file_size: u64) -> usize {
    // The document that it was read from stays too.
    const BYTES_A_NODE: usize = 2 << 10;
    let clips: usize = scene.clips.iter().map(tracks::weight).sum();
    let vertices: usize = scene.meshes.iter().map(|mesh| mesh.positions.len() * (6 + mesh.morphs.len())).sum();
    // Textures and the file's own bytes stay with a mesh, to be written back.
    let kept = if scene.meshes.is_empty() { clips / 2 } else { 2 * file_size as usize };
    clips + vertices * size_of::<Vec3>() + kept + scene.skeleton.len() * BYTES_A_NODE
}
