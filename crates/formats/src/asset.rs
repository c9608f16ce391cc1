//! A file once read.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use glam::Vec3;
use rigcast_anim::{Hints, Scene};

use crate::characters::{Characters, Skin};
use crate::error::Fallible;
use crate::images::{self, ConvertedMaterials, Layout};
use crate::source::Source;
use crate::{bad_numbers, gltf, tree};

/// What only a file's own format can say, kept so that writing that format again loses nothing.
#[derive(Clone, Default)]
pub(crate) enum Original {
    #[default]
    None,
    Gltf(Arc<gltf::Document>),
    Fbx(Arc<crate::fbx::Details>),
    /// Each joint's path. The nodes above the joints are the `SkelRoot` and the `Skeleton` already.
    Usd(Arc<HashMap<usize, String>>),
}

/// What each format's reader returns.
#[derive(Default)]
pub(crate) struct Loaded {
    pub scene: Scene,
    pub skins: Vec<Skin>,
    pub original: Original,
    /// Each joint's index in `original`, if that differs from its own.
    pub nodes: Option<Vec<usize>>,
}

/// A file's scene, with all that is needed to write it back with other clips.
///
/// Writing keeps what it prepares from the skeleton and meshes, so change those before the first write.
#[derive(Clone, Default)]
pub struct Asset {
    pub scene: Scene,
    pub warnings: Vec<String>,
    /// The other files that were asked for, found or not: buffers, textures and layers.
    pub side_files: Vec<PathBuf>,
    /// What is wrong with each texture that was not fetched or only partly copied. The mesh is not written meanwhile.
    pub incomplete_textures: Vec<String>,
    /// Why each texture that is left out could not be had.
    pub(crate) missing_textures: Vec<String>,
    /// The names of all the file's characters, picked or not.
    pub characters: Vec<String>,
    pub(crate) original: Original,
    /// Each joint's index in `original`; `None` for a joint that was added.
    pub(crate) nodes: Vec<Option<usize>>,
    /// The nodes of `original` whose meshes were taken out.
    pub(crate) hidden_nodes: Vec<usize>,
    pub(crate) gltf_templates: gltf::Templates,
    /// By [`Layout`].
    converted_materials: [OnceLock<ConvertedMaterials>; 3],
}

impl Asset {
    pub fn from_scene(scene: Scene) -> Self {
        Self { scene, ..Self::default() }
    }

    /// Why each texture that its materials name and do not have is missing.
    pub fn texture_problems(&self) -> impl Iterator<Item = &str> {
        self.missing_textures.iter().chain(&self.incomplete_textures).map(String::as_str)
    }

    pub(crate) fn from_loaded(loaded: Loaded, source: &mut Source) -> Fallible<Self> {
        let Loaded { mut scene, skins, original, nodes } = loaded;
        bad_numbers::repair(&mut scene, source)?;
        let nodes = nodes.unwrap_or_else(|| (0..scene.skeleton.len()).collect());
        let mut characters = Characters::find(&scene.skeleton, &skins);
        // Whoever names a character has more than one in mind.
        if !matches!(source.options.character, crate::Pick::Named(_)) {
            characters.join_garments(&scene, &skins);
        }
        let nodes = match characters.unpicked(&source.options.character)? {
            None => nodes.into_iter().map(Some).collect(),
            Some(mut dropped) => {
                tree::spare(&mut scene, &mut dropped, &source.options.kept_nodes);
                let kept = tree::prune(&mut scene, &dropped);
                scene.clips.retain(|clip| clip.joints.iter().any(|tracks| !tracks.is_empty()));
                kept.into_iter().map(|old| Some(nodes[old?])).collect()
            }
        };
        let (warnings, side_files) = (std::mem::take(&mut source.warnings), std::mem::take(&mut source.side_files));
        let (incomplete_textures, characters) = (std::mem::take(&mut source.incomplete_textures), characters.names());
        let missing_textures = std::mem::take(&mut source.missing_textures).into_iter().collect();
        Ok(Self {
            scene,
            warnings,
            side_files,
            incomplete_textures,
            missing_textures,
            characters,
            original,
            nodes,
            ..Self::default()
        })
    }

    /// Its materials as a format needs them. Images are slow to convert, and a build writes each target many times.
    pub(crate) fn materials(&self, layout: Layout) -> &ConvertedMaterials {
        self.converted_materials[layout as usize]
            .get_or_init(|| images::convert_materials(&self.scene.materials, layout))
    }

    /// A copy to which `change` has added nodes or meshes, or from which it has taken all the meshes of some nodes.
    pub fn edited<T>(&self, change: impl FnOnce(&mut Scene) -> T) -> (Self, T) {
        let mut edited = Self { converted_materials: Default::default(), ..self.clone() };
        let outcome = change(&mut edited.scene);
        edited.nodes.resize(edited.scene.skeleton.len(), None);
        let shown: HashSet<usize> = edited.scene.meshes.iter().map(|mesh| mesh.node).collect();
        let emptied = self.scene.meshes.iter().map(|mesh| mesh.node).filter(|node| !shown.contains(node));
        edited.hidden_nodes.extend(emptied.filter_map(|node| *self.nodes.get(node)?));
        (edited, outcome)
    }

    /// A file with nothing in it, which is written with the axes and unit that this one would be.
    pub fn emptied(&self) -> Self {
        let Hints { up, forward, unit, .. } = self.scene.hints;
        let forward = forward.filter(|_| !matches!(self.original, Original::Gltf(_)));
        Self::from_scene(Scene { hints: Hints { up, forward, unit, ..Hints::default() }, ..Scene::default() })
    }

    /// The same character under a new root bone, for an engine that wants root motion.
    ///
    /// The root lies at `at` in the file's world, above the topmost bone over `pelvis`, and has
    /// its parent's axes. Nothing moves, but joint indices do.
    pub fn with_root(&self, pelvis: usize, name: &str, at: Vec3) -> Self {
        let mut rooted = Self { gltf_templates: gltf::Templates::default(), ..self.clone() };
        let order = tree::insert_root(&mut rooted.scene, pelvis, name, at);
        rooted.nodes = order.into_iter().map(|old| *self.nodes.get(old?)?).collect();
        rooted
    }
}

impl std::fmt::Debug for Asset {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Scene { skeleton, clips, meshes, .. } = &self.scene;
        write!(f, "Asset({} joints, {} clips, {} meshes)", skeleton.len(), clips.len(), meshes.len())
    }
}
