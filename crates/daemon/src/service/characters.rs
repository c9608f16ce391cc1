//! Characters on the wire, and their meshes, which are fetched apart.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use rigcast_anim::{JointKind, MapKind, Scene, Skeleton, Space, Transform};
use rigcast_formats::{Asset, Format, WriteOptions};
use rigcast_proto::v1 as wire;
use rigcast_rig::{Character, PoseSpec, joint_labels};
use tonic::Status;

use crate::wire::truncated;

const MAX_MESHES: usize = 32;
/// Small beside `memory_mb`, since a client fetches a mesh as soon as a scene names it.
const MAX_MESH_BYTES: usize = 32 << 20;
/// This many are kept whatever their size: a scene's two, its guests, and those of the rigs beside it.
const MIN_MESHES: usize = 8;
const MAX_TEXTURE_PROBLEMS: usize = 20;

/// The meshes that were last named to a client, newest first.
#[derive(Default)]
pub struct Meshes(Mutex<VecDeque<Mesh>>);

#[derive(Clone)]
struct Mesh {
    /// The engine hands out the same asset for as long as its file is unchanged.
    of: Weak<Asset>,
    version: String,
    glb: Arc<[u8]>,
}

impl Meshes {
    pub fn fetch(&self, version: &str) -> Result<Arc<[u8]>, Status> {
        let found = self.0.lock().iter().find(|mesh| mesh.version == version).map(|mesh| mesh.glb.clone());
        found.ok_or_else(|| Status::not_found("no recent scene has that mesh; ask for the scene again"))
    }

    /// Empty, where there is no mesh.
    fn version(&self, asset: &Arc<Asset>) -> Result<String, Status> {
        if asset.scene.meshes.is_empty() {
            return Ok(String::new());
        }
        let known = self.0.lock().iter().find(|mesh| mesh.of.as_ptr() == Arc::as_ptr(asset)).cloned();
        let mesh = known.map_or_else(|| Mesh::new(asset), Ok)?;
        let (mut meshes, version) = (self.0.lock(), mesh.version.clone());
        meshes.retain(|other| !other.of.ptr_eq(&mesh.of));
        meshes.push_front(mesh);
        meshes.truncate(MAX_MESHES);
        while meshes.len() > MIN_MESHES && meshes.iter().map(|mesh| mesh.glb.len()).sum::<usize>() > MAX_MESH_BYTES {
            meshes.pop_back();
        }
        Ok(version)
    }

    /// At rest and with no motion. `bound` is nothing for a rig with errors, which stands in `space`.
    pub fn character(
        &self,
        asset: &Arc<Asset>,
        bound: Option<&Character>,
        space: Space,
    ) -> Result<wire::Character, Status> {
        let skeleton = bound.map_or(&asset.scene.skeleton, Character::skeleton);
        let chains = bound
            .into_iter()
            .flat_map(|bound| bound.spec().chains.keys().flat_map(move |name| bound.chain_joints(name)));
        let in_chains: Vec<usize> = chains.flatten().chain(bound.map(Character::pelvis)).collect();
        let is_bone = |joint: &usize| skeleton.joints()[*joint].kind != JointKind::Other || in_chains.contains(joint);
        let foot = |leg: &str| Some(*bound?.chain_joints(leg)?.last()? as u32);
        let parent = |joint: usize| skeleton.parent(joint).map_or(-1, |parent| parent as i32);
        Ok(wire::Character {
            mesh_version: self.version(asset)?,
            skeleton: Some(wire::Skeleton {
                joints: joint_labels(skeleton),
                parents: (0..skeleton.len()).map(parent).collect(),
                rest: Some(pose(&rest_of(skeleton, bound))),
            }),
            bones: (0..skeleton.len()).filter(is_bone).map(|joint| joint as u32).collect(),
            to_model: glam::Mat4::from(space.file_to_model()).to_cols_array().to_vec(),
            floor: bound.map_or(0.0, Character::floor),
            pelvis: bound.map(|bound| bound.pelvis() as u32),
            feet: bound.into_iter().flat_map(Character::legs).filter_map(foot).collect(),
            missing_textures: asset.texture_problems().take(MAX_TEXTURE_PROBLEMS).map(truncated).collect(),
            ..wire::Character::default()
        })
    }
}

/// Written from the scene and not from the file, so that node N is joint N and no decoder is needed.
/// With no hints, axes and unit stay as they are.
pub(crate) fn plain_glb(
    Scene { skeleton, meshes, materials, .. }: &Scene,
) -> Result<Vec<u8>, rigcast_formats::WriteError> {
    let (skeleton, meshes, mut materials) = (skeleton.clone(), meshes.clone(), materials.clone());
    materials.iter_mut().for_each(|material| {
        material.maps.retain(|kind, _| matches!(kind, MapKind::BaseColor | MapKind::Opacity));
        material.emissive = [0.0; 3];
    });
    let plain = Asset::from_scene(Scene { skeleton, meshes, materials, ..Scene::default() });
    Ok(rigcast_formats::write(Format::Glb, &plain, &[], &WriteOptions { mesh: true, ..Default::default() })?.bytes)
}

impl Mesh {
    fn new(asset: &Arc<Asset>) -> Result<Self, Status> {
        let glb =
            plain_glb(&asset.scene).map_err(|error| Status::failed_precondition(truncated(&error.to_string())))?;
        Ok(Self { of: Arc::downgrade(asset), version: blake3::hash(&glb).to_hex().to_string(), glb: glb.into() })
    }
}

pub fn rest_of(skeleton: &Skeleton, bound: Option<&Character>) -> Vec<Transform> {
    bound.map_or_else(|| skeleton.rest_pose(), |bound| bound.posed(&PoseSpec::new()))
}

pub fn pose(locals: &[Transform]) -> wire::Pose {
    wire::Pose {
        translations: locals.iter().flat_map(|local| local.translation.to_array()).collect(),
        rotations: locals.iter().flat_map(|local| local.rotation.to_array()).collect(),
        scales: locals.iter().flat_map(|local| local.scale.to_array()).collect(),
    }
}
