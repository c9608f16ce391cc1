//! An FBX file as a scene.

use std::sync::Arc;

use glam::{DVec3, Vec3};
use rigcast_anim::{Axis, Hints, Joint, JointKind, Scene, Skeleton, Transform};
use ufbx::{ElementType, ErrorType, InheritMode, WarningType};

use super::{AXIS_SETTINGS, Details, NodeDetails, animation_read, inherit, mesh_read, transform, wide};
use crate::asset::{Loaded, Original};
use crate::characters::Skin;
use crate::error::{Fallible, excerpt};
use crate::source::Source;
use crate::{incomplete, limits, sniff, tree};

/// The file's nodes in the skeleton's order, without the root that ufbx puts above them.
pub struct Nodes<'a> {
    pub nodes: Vec<&'a ufbx::Node>,
    pub modes: Vec<InheritMode>,
    joints: Vec<Option<usize>>,
}

impl Nodes<'_> {
    pub fn joint_of(&self, node: &ufbx::Node) -> Option<usize> {
        self.joints[node.element.typed_id as usize]
    }
}

pub fn read(bytes: &[u8], source: &mut Source) -> Fallible<Loaded> {
    let file = load(sniff::without_bom(bytes), source)?;
    let (nodes, mut skeleton) = skeleton(&file)?;
    let mut rest = skeleton.rest_pose();
    inherit::flatten(&skeleton, &nodes.modes, &mut rest);
    let unscaled = rest.iter().all(|rest| rest.scale.abs_diff_eq(Vec3::ONE, 1e-5));
    rest.into_iter().enumerate().for_each(|(joint, rest)| skeleton.set_rest(joint, rest));

    let settings = &file.settings;
    let axis = |axis: ufbx::CoordinateAxis| Axis::ALL.get(axis as usize).copied();
    let unit = Some(settings.unit_meters).filter(|unit| (1e-9..1e9).contains(unit)).unwrap_or(0.01);
    let hints = Hints {
        up: axis(settings.axes.up),
        forward: axis(settings.axes.front),
        unit: Some(unit as f32),
        ..Hints::default()
    };
    let mut scene = Scene { skeleton, hints, ..Scene::default() };
    if source.options.clips {
        scene.clips = animation_read::clips(&file, &nodes, &scene.skeleton, source)?;
    }
    if source.options.meshes {
        (scene.meshes, scene.materials) = mesh_read::meshes(&file, &nodes, source)?;
    }
    let skin = |mesh: &ufbx::Mesh| {
        let clusters = mesh.skin_deformers.iter().flat_map(|skin| &skin.clusters);
        let joints = clusters.filter_map(|cluster| nodes.joint_of(cluster.bone_node.as_ref()?)).collect();
        Skin { joints, meshes: mesh.element.instances.iter().filter_map(|node| nodes.joint_of(node)).collect() }
    };
    let setting = |at: usize| ufbx::find_prop(&settings.props, AXIS_SETTINGS[at]).map(|prop| prop.value_int as i32);
    let details = Details {
        axes: std::array::from_fn(|at| setting(at).unwrap_or([1, 1, 2, 1, 0, 1][at])),
        centimetres: unit * 100.0,
        is_from_blender: file.metadata.creator.starts_with("Blender"),
        nodes: nodes.nodes.iter().map(|node| details(node, unscaled)).collect(),
    };
    let skins = file.meshes.iter().map(|mesh| skin(mesh)).collect();
    Ok(Loaded { scene, skins, original: Original::Fbx(Arc::new(details)), nodes: None })
}

fn load(bytes: &[u8], source: &mut Source) -> Fallible<ufbx::SceneRoot> {
    incomplete::check_fbx(bytes)?;
    // Deflate packs at most about a thousand to one, and real key data nowhere near it.
    let memory_limit = bytes.len().saturating_mul(300).saturating_add(64 << 20);
    let allocator = || ufbx::AllocatorOpts { memory_limit, ..Default::default() };
    let options = ufbx::LoadOpts {
        temp_allocator: allocator(),
        result_allocator: allocator(),
        file_format: ufbx::FileFormat::Fbx,
        ignore_geometry: !source.options.meshes,
        ignore_embedded: !source.options.meshes,
        ignore_animation: !source.options.clips,
        index_error_handling: ufbx::IndexErrorHandling::NoIndex,
        generate_missing_normals: true,
        use_blender_pbr_material: true,
        node_depth_limit: limits::DEPTH as u32,
        ..Default::default()
    };
    let file = ufbx::load_memory(bytes, options).map_err(|error| match error.type_ {
        ErrorType::TruncatedFile => "the file is truncated; export or copy it again".to_owned(),
        ErrorType::MemoryLimit => {
            "it claims far more data than a file of this size can hold, which is over the limit".into()
        }
        ErrorType::NodeDepthLimit => {
            format!("its nodes nest deeper than the limit of {}, or form a cycle", limits::DEPTH)
        }
        _ => format!(
            "this FBX is damaged or truncated ({} {}); export it again",
            error.description,
            excerpt(error.info())
        )
        .replace(" );", ");"),
    })?;
    // Text that is cut short may still parse.
    let links = || bytes.windows(12).rposition(|word| word == b"Connections:").map(|at| &bytes[at..]);
    if file.metadata.ascii && !links().is_some_and(|links| links.contains(&b'}')) {
        return Err("the file ends before its `Connections` do; it is truncated, so export or copy it again".into());
    }
    if let Some(mesh) =
        file.meshes.iter().find(|mesh| mesh.vertex_indices.iter().any(|&at| at as usize >= mesh.num_vertices))
    {
        return Err(format!(
            "the mesh \"{}\" has a vertex index out of range; export it again",
            excerpt(&mesh.element.name)
        ));
    }
    for warning in &file.metadata.warnings {
        if matches!(warning.type_, WarningType::TruncatedArray | WarningType::UnsupportedVersion) {
            source.warn(excerpt(&warning.description));
        }
    }
    Ok(file)
}

fn skeleton(file: &ufbx::Scene) -> Fallible<(Nodes<'_>, Skeleton)> {
    let id = |node: &ufbx::Node| node.element.typed_id as usize;
    let name = |node: usize| match &*file.nodes[node].element.name {
        "" => format!("#{}", node.saturating_sub(1)),
        name => name.to_owned(),
    };
    let below = |node: &ufbx::Node| node.children.iter().filter(|_| !node.is_root).map(|child| id(child)).collect();
    let order = tree::depth_first(&file.nodes.iter().map(|node| below(node)).collect::<Vec<_>>(), name)?;
    let mut bones: Vec<bool> = file.nodes.iter().map(|node| node.bone.is_some()).collect();
    file.skin_clusters.iter().filter_map(|cluster| cluster.bone_node.as_ref()).for_each(|node| bones[id(node)] = true);
    let kinds = tree::kinds(&order, bones, |node| {
        matches!(file.nodes[node].attrib_type, ElementType::Unknown | ElementType::Empty)
    });

    let mut nodes = Nodes { nodes: Vec::new(), modes: Vec::new(), joints: vec![None; order.len()] };
    let mut skeleton = Skeleton::default();
    for &(number, parent) in order.iter().filter(|(number, _)| !file.nodes[*number].is_root) {
        let (node, parent) = (&file.nodes[number], parent.and_then(|parent| nodes.joints[order[parent].0]));
        let (rest, kind): (Transform, JointKind) = (transform(node.local_transform), kinds[number]);
        nodes.joints[number] = Some(skeleton.push(Joint { name: name(number), parent, rest, kind }));
        nodes.nodes.push(node);
        nodes.modes.push(node.inherit_mode);
    }
    Ok((nodes, skeleton))
}

fn details(node: &ufbx::Node, unscaled: bool) -> NodeDetails {
    let find = |name| ufbx::find_prop(&node.element.props, name);
    let angles = |name| {
        let value = find(name).filter(|_| node.use_rotation_space).map(|prop| prop.value_vec4);
        value.map_or(DVec3::ZERO, |value| DVec3::new(value.x, value.y, value.z))
    };
    NodeDetails {
        class: Some(node.bone.as_ref().map_or("Null", |bone| if bone.is_root { "Root" } else { "LimbNode" })),
        pre_rotation: angles("PreRotation"),
        post_rotation: angles("PostRotation"),
        rotation: wide(node.euler_rotation),
        order: if node.use_rotation_space { node.rotation_order as usize % 6 } else { 0 },
        // Where something is scaled, the transforms now suit plain inheritance alone.
        inherit_type: find("InheritType").filter(|_| unscaled).map(|prop| prop.value_int as i32),
    }
}
