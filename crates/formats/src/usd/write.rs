//! A target and its clips as a usda layer, or as a usdz package that holds its textures too.

use std::collections::BTreeMap;
use std::io::Cursor;

use glam::Affine3A;
use rigcast_anim::{Axis, Clip, JointKind, Scene, Skeleton};

use super::text::{Text, list, matrix, quoted};
use super::{animation_write, mesh_write};
use crate::asset::Original;
use crate::error::Fallible;
use crate::space_conversion::{self, SpaceConversion};
use crate::{Asset, WriteOptions, Written, geometry, images, names};

/// How a node tree becomes prims and one `Skeleton`.
pub struct Layout {
    /// The prims from the `SkelRoot` down to the `Skeleton`: legal name, own name and transform.
    prims: Vec<(String, String, Affine3A)>,
    /// The nodes that are joints of the `Skeleton`, and their paths in it.
    pub joints: Vec<usize>,
    pub paths: Vec<String>,
}

impl Layout {
    fn new(target: &Asset, skeleton: &Skeleton, clips: &[&Clip]) -> Self {
        let own_paths = if let Original::Usd(paths) = &target.original { Some(paths) } else { None };
        let nodes = skeleton.joints();
        let moves = |node: usize| clips.iter().any(|clip| !clip.joints[node].is_empty());
        let mut needed: Vec<bool> =
            (0..nodes.len()).map(|node| nodes[node].kind != JointKind::Other || moves(node)).collect();
        (0..nodes.len())
            .rev()
            .for_each(|node| nodes[node].parent.into_iter().for_each(|parent| needed[parent] |= needed[node]));
        // Still nodes that lie above all joints stay prims.
        let (children, mut prims) = (skeleton.children(), Vec::new());
        let mut level: Vec<usize> =
            (0..nodes.len()).filter(|&node| nodes[node].parent.is_none() && needed[node]).collect();
        while let [node] = level[..]
            && nodes[node].kind == JointKind::Other
            && !moves(node)
        {
            prims.push((names::identifier(&nodes[node].name), nodes[node].name.clone(), nodes[node].rest.to_affine()));
            needed[node] = false;
            level = children[node].iter().copied().filter(|&child| needed[child]).collect();
        }
        let made = |name: &str| (name.to_owned(), name.to_owned(), Affine3A::IDENTITY);
        if own_paths.is_none() || prims.len() < 2 {
            prims.insert(0, made("Character"));
            prims.push(made("Skeleton"));
        }

        let mut paths = vec![String::new(); nodes.len()];
        let joints: Vec<usize> = (0..nodes.len()).filter(|&node| needed[node]).collect();
        let families =
            std::iter::once((None, &level)).chain(joints.iter().map(|&joint| (Some(joint), &children[joint])));
        for (parent, siblings) in families {
            let legal = names::distinct(siblings.iter().map(|&node| names::identifier(&nodes[node].name)));
            for (&node, name) in siblings.iter().zip(legal) {
                paths[node] = parent.map_or(name.clone(), |parent: usize| format!("{}/{name}", paths[parent]));
            }
        }
        // A clip drives a skeleton by equal paths, so a USD target gets its own back.
        let own_path = |&joint: &usize| own_paths?.get(&(*target.nodes.get(joint)?)?).cloned();
        let kept: Option<Vec<String>> = joints.iter().map(own_path).collect();
        Self {
            prims,
            paths: kept.unwrap_or_else(|| joints.iter().map(|&joint| std::mem::take(&mut paths[joint])).collect()),
            joints,
        }
    }

    fn path(&self, depth: usize) -> String {
        self.prims[..depth].iter().flat_map(|(name, ..)| ["/", name]).collect()
    }

    fn matrix(&self, depth: usize) -> Affine3A {
        self.prims[..depth].iter().fold(Affine3A::IDENTITY, |world, (.., local)| world * *local)
    }

    /// The prim that holds the `Skeleton` and the meshes, and its matrix to the world.
    pub fn holder(&self) -> (String, Affine3A) {
        (self.path(self.prims.len() - 1), self.matrix(self.prims.len() - 1))
    }

    pub fn skeleton_path(&self) -> String {
        self.path(self.prims.len())
    }

    pub fn skeleton_name(&self) -> &str {
        &self.prims[self.prims.len() - 1].0
    }

    /// Meshes are bound in the skeleton's own space. USD allows any, but Blender assumes this one.
    pub fn bind_space(&self) -> Affine3A {
        self.matrix(self.prims.len())
    }
}

pub fn write(target: &Asset, clips: &[Clip], options: &WriteOptions, package: bool) -> Fallible<Written> {
    let (up, unit) = space_conversion::stated(&target.scene.hints, options.space);
    let conversion = if up == Axis::Z { SpaceConversion::NONE } else { SpaceConversion::to_y_up(up, 1.0) };
    let scene = conversion.scene(&target.scene);
    let clips: Vec<_> = clips.iter().map(|clip| conversion.clip(&scene.skeleton, clip)).collect();
    let clips = if options.mesh { animation_write::with_rest_weights(&scene, clips) } else { clips };
    let clips: Vec<&Clip> = clips.iter().map(AsRef::as_ref).collect();
    let layout = Layout::new(target, &scene.skeleton, &clips);
    let fps = clips.first().map_or(crate::rate::USUAL, |clip| clip.fps);

    let mut text = Text::default();
    text.line("#usda 1.0");
    text.enter("(");
    provenance(&mut text, &options.provenance);
    text.line(format_args!("defaultPrim = \"{}\"", layout.prims[0].0));
    text.line(format_args!("metersPerUnit = {}", unit.unwrap_or(0.01)));
    text.line(format_args!("upAxis = \"{}\"", if up == Axis::Z { "Z" } else { "Y" }));
    text.line(format_args!("timeCodesPerSecond = {fps}"));
    text.line(format_args!("framesPerSecond = {fps}"));
    text.line("startTimeCode = 0");
    text.line(format_args!("endTimeCode = {}", clips.first().map_or(0, |clip| clip.timeline().frames - 1)));
    text.leave(")\n");

    let bound = geometry::bind_pose(&scene.skeleton, scene.meshes.iter());
    let last = layout.prims.len() - 1;
    for (depth, (name, label, transform)) in layout.prims.iter().enumerate() {
        match depth {
            0 => text.prim("SkelRoot", name, label, &[]),
            _ if depth == last => text.prim("Skeleton", name, label, &["SkelBindingAPI"]),
            _ => text.prim("Xform", name, label, &[]),
        }
        place(&mut text, *transform);
    }
    skeleton(&mut text, &scene, &layout, &bound, &clips, fps);
    text.end();
    let (mut warnings, mut textures) = (Vec::new(), Vec::new());
    if options.mesh {
        let converted_materials = package.then(|| target.materials(images::Layout::ByChannel));
        let materials =
            converted_materials.map_or(&scene.materials, |converted_materials| &converted_materials.materials);
        textures = mesh_write::write(&mut text, &scene, materials, &clips, &layout, &bound, package);
        warnings
            .extend(converted_materials.iter().flat_map(|converted_materials| converted_materials.warnings.clone()));
        if !package && materials.iter().any(|material| !material.maps.is_empty()) {
            warnings.push("a usda file holds no textures; write usdz to keep them".into());
        }
    }
    (0..last).for_each(|_| text.end());
    if clips.len() > 1 {
        warnings.push(format!(
            "the skeleton plays the first of {} clips; point skel:animationSource at another",
            clips.len()
        ));
    }
    let bytes = if package { zipped(text.out.as_bytes(), &textures)? } else { text.out.into_bytes() };
    Ok(Written { bytes, warnings })
}

pub fn place(text: &mut Text, transform: Affine3A) {
    if transform != Affine3A::IDENTITY {
        text.line(format_args!("matrix4d xformOp:transform = {}", matrix(transform)));
        text.line("uniform token[] xformOpOrder = [\"xformOp:transform\"]");
    }
}

fn provenance(text: &mut Text, entries: &BTreeMap<String, String>) {
    if !entries.is_empty() {
        text.enter("customLayerData = {");
        text.enter("dictionary rigcast = {");
        entries.iter().for_each(|(key, value)| text.line(format_args!("string {} = {}", quoted(key), quoted(value))));
        text.end();
        text.end();
    }
}

fn skeleton(text: &mut Text, scene: &Scene, layout: &Layout, bound: &[Affine3A], clips: &[&Clip], fps: f64) {
    let from_world = geometry::inverse_or_identity(layout.bind_space());
    let nodes = || layout.joints.iter().map(|&joint| &scene.skeleton.joints()[joint]);
    text.line(format_args!("uniform token[] joints = {}", list(layout.paths.iter().map(|path| quoted(path)))));
    text.line(format_args!("uniform token[] jointNames = {}", list(nodes().map(|joint| quoted(&joint.name)))));
    text.line(format_args!(
        "uniform matrix4d[] bindTransforms = {}",
        list(layout.joints.iter().map(|&joint| matrix(from_world * bound[joint])))
    ));
    text.line(format_args!(
        "uniform matrix4d[] restTransforms = {}",
        list(nodes().map(|joint| matrix(joint.rest.to_affine())))
    ));
    let names = names::distinct(clips.iter().map(|clip| names::identifier(&clip.name)));
    if let Some(first) = names.first() {
        text.line(format_args!("rel skel:animationSource = <{}/{first}>", layout.skeleton_path()));
    }
    for (clip, name) in clips.iter().zip(&names) {
        animation_write::write(text, &scene.skeleton, layout, clip, name, fps);
    }
}

/// The layer comes first, and every member is stored as it is on a 64-byte boundary.
fn zipped(layer: &[u8], textures: &[(String, std::sync::Arc<[u8]>)]) -> Fallible<Vec<u8>> {
    let mut package = openusd::usdz::ArchiveWriter::new(Cursor::new(Vec::new()));
    let members = std::iter::once(("character.usda", layer))
        .chain(textures.iter().map(|(name, bytes)| (name.as_str(), &bytes[..])));
    let failed = |error| format!("the package cannot be made: {error}");
    members.into_iter().try_for_each(|(name, bytes)| package.add_layer(name, bytes)).map_err(failed)?;
    Ok(package.finish().map_err(failed)?.into_inner())
}
