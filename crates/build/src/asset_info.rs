//! What planning needs to know of an asset, so that it is read only when it has changed.

use std::sync::Arc;

use glam::{Affine3A, Vec3};
use rigcast_anim::{Clip, Joint, JointKind, Material, Scene, Skeleton, TextureMap, Transform};
use rigcast_config::{Diagnostic, Diagnostics, Workspace};
use rigcast_formats::{Asset, BvhPositions, Pick, ReadOptions};
use serde::{Deserialize, Serialize};

use crate::disk::Stamp;
use crate::{Key, tracks};

/// A file, and the way in which it is read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct AssetRef {
    pub file: String,
    /// A rig's asset, whose clips are of no interest.
    pub for_rig: bool,
    pub character: Option<String>,
    /// The nodes of its other characters that markers ride on.
    pub kept_nodes: Vec<String>,
    pub bvh_positions: BvhPositions,
    /// An `f64`'s bits, so that it can be hashed.
    pub bvh_fps: Option<u64>,
}

impl AssetRef {
    pub fn options(&self, workspace: &Workspace) -> ReadOptions {
        ReadOptions {
            clips: !self.for_rig,
            folders: workspace.real_folders(),
            character: self.character.clone().map_or(Pick::Only, Pick::Named),
            kept_nodes: self.kept_nodes.clone(),
            bvh_positions: self.bvh_positions,
            bvh_fps: self.bvh_fps.map(f64::from_bits),
            ..ReadOptions::default()
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct AssetInfo {
    pub stamp: Option<Stamp>,
    /// Includes side files that were looked for and not found.
    pub side_files: Vec<(String, Option<Stamp>)>,
    /// Whether equal stamps prove the files unchanged.
    pub is_stamp_reliable: bool,
    pub contents: Result<Arc<Contents>, Vec<Diagnostic>>,
}

impl AssetInfo {
    /// Describes a file that is already parsed and stays in memory. Nothing is hashed but `asset_ref`, so its keys
    /// tell files apart within one process only, and must not reach a cache.
    pub fn pinned(asset_ref: &AssetRef, asset: Asset) -> Self {
        let (key, scene) = (Key::of(asset_ref), &asset.scene);
        let take = |(index, clip): (usize, &Clip)| Take::new(clip, Key::of(&(key, index)));
        let contents = Contents {
            bytes: key,
            body: key,
            has_mesh: !scene.meshes.is_empty(),
            prop_looks: key,
            unit: scene.hints.unit,
            hierarchy: key,
            extent: extent(&scene.skeleton),
            takes: scene.clips.iter().enumerate().map(take).collect(),
            warnings: asset.warnings.clone(),
            incomplete_textures: asset.incomplete_textures.clone(),
            pinned: Some(Arc::new(asset)),
        };
        Self { stamp: None, side_files: Vec::new(), is_stamp_reliable: true, contents: Ok(Arc::new(contents)) }
    }

    /// The file that it describes, and its side files.
    pub fn files<'a>(&'a self, asset_ref: &'a AssetRef) -> impl Iterator<Item = &'a String> {
        self.side_files.iter().map(|(file, _)| file).chain([&asset_ref.file])
    }

    pub fn contents(&self) -> Result<&Arc<Contents>, Diagnostics> {
        self.contents.as_ref().map_err(|errors| Diagnostics(errors.clone()))
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Contents {
    /// A hash of the read options, and of every byte of the file and its side files.
    pub bytes: Key,
    /// A hash of the skeleton and of the skin's geometry.
    pub body: Key,
    pub has_mesh: bool,
    /// A hash of what else a prop of it would be written with.
    pub prop_looks: Key,
    /// The metres in a unit, if the file states them.
    pub unit: Option<f32>,
    /// A hash of the joints' names and parents.
    pub hierarchy: Key,
    /// The size of the box around the bones at rest, in the file's axes and unit.
    pub extent: Vec3,
    pub takes: Vec<Take>,
    pub warnings: Vec<String>,
    /// Why its mesh cannot be written, if it cannot.
    pub incomplete_textures: Vec<String>,
    /// The parsed file itself, in a plan that has no index to read it again by.
    #[serde(skip)]
    pub pinned: Option<Arc<Asset>>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Take {
    pub name: String,
    /// A hash of its keyframes and of [`Contents::body`].
    pub key: Key,
    pub frames: usize,
    pub fps: f64,
}

impl Take {
    fn new(clip: &Clip, key: Key) -> Self {
        Self { name: clip.name.clone(), key, frames: clip.timeline().frames, fps: clip.fps }
    }
}

/// What the index and the spill keep of a parsed file.
pub(crate) struct AssetDigest {
    pub contents: Contents,
    /// The skeleton without its rest pose.
    pub hierarchy: Skeleton,
    /// The skeleton under the body's key, and each take under its own.
    pub encoded: Vec<(Key, Vec<u8>)>,
}

impl AssetDigest {
    pub fn of(Asset { scene, warnings, incomplete_textures, .. }: &Asset, bytes: Key) -> Self {
        let skeleton = tracks::bytes_of(&scene.skeleton);
        let body = Key::join([&skeleton[..], &skin_key(scene).0]);
        let (mut takes, mut encoded) = (Vec::new(), vec![(body, skeleton)]);
        for clip in &scene.clips {
            let mut bytes = Vec::new();
            tracks::encode(clip, &mut bytes);
            let key = Key::join([&body.0[..], &Key::of_bytes(&bytes).0]);
            takes.push(Take::new(clip, key));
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
            prop_looks: prop_looks(scene),
            unit: scene.hints.unit,
            hierarchy: Key::of_bytes(&tracks::bytes_of(&bare)),
            extent: extent(&scene.skeleton),
            takes,
            warnings: warnings.clone(),
            incomplete_textures: incomplete_textures.clone(),
            pinned: None,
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

/// The mesh that has the most joints is the character's skin, and no prop.
fn prop_looks(scene: &Scene) -> Key {
    let (most, mut hasher) = (scene.meshes.iter().map(|mesh| mesh.skin.len()).max(), blake3::Hasher::new());
    for mesh in scene.meshes.iter().filter(|mesh| mesh.skin.is_empty() || Some(mesh.skin.len()) < most) {
        hasher.update(&tracks::bytes_of(&(&mesh.normals, &mesh.uv_sets)));
        let Some(material) = mesh.material.and_then(|material| scene.materials.get(material)) else { continue };
        hasher.update(format!("{:?}", Material { maps: Default::default(), ..material.clone() }).as_bytes());
        for (kind, TextureMap { texture, uv_set, channel }) in &material.maps {
            hasher.update(format!("{:?}", (kind, uv_set, channel, &texture.name)).as_bytes()).update(&texture.bytes);
        }
    }
    hasher.finalize().into()
}

fn extent(skeleton: &Skeleton) -> Vec3 {
    let bones =
        skeleton.rest_world().into_iter().zip(skeleton.joints()).filter(|(_, joint)| joint.kind != JointKind::Other);
    let places = bones.map(|(world, _)| Vec3::from(world.translation));
    let (low, high) = places.fold((Vec3::MAX, Vec3::MIN), |(low, high), place| (low.min(place), high.max(place)));
    (high - low).max(Vec3::ZERO)
}

/// About how many bytes a file takes in memory once it is read.
pub(crate) fn memory_size(scene: &Scene, file_size: u64) -> usize {
    // The document that it was read from stays too.
    const BYTES_A_NODE: usize = 2 << 10;
    let clips: usize = scene.clips.iter().map(tracks::memory_size).sum();
    let vertices: usize = scene.meshes.iter().map(|mesh| mesh.positions.len() * (6 + mesh.morphs.len())).sum();
    // Textures and the file's own bytes stay with a mesh, to be written back.
    let kept = if scene.meshes.is_empty() { clips / 2 } else { 2 * file_size as usize };
    clips + vertices * size_of::<Vec3>() + kept + scene.skeleton.len() * BYTES_A_NODE
}
