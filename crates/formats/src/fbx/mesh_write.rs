//! Meshes with their skins, blend shapes and bind pose.

use std::collections::BTreeMap;

use glam::{Affine3A, Vec2, Vec3};
use rigcast_anim::{Joint, JointKind, Material, Mesh, Scene, Skeleton, Transform};

use super::animation_write::Channel;
use super::material_write::{self, Videos, uv_name};
use super::records::Field::{Double, Doubles, Int, Ints, Long};
use super::records::{Id, Records, SCENE_ROOT};
use super::{NodeDetails, write::model};
use crate::geometry::{self, Groups};

/// `materials` stand in for the scene's own.
pub fn write<'a>(
    out: &mut Records,
    scene: &Scene,
    materials: &[Material],
    groups: &Groups<'a>,
    models: &[Id],
) -> Vec<Channel<'a>> {
    let (world, joints) = (scene.skeleton.rest_world(), scene.skeleton.joints());
    let bound = geometry::bind_pose(&scene.skeleton, scene.meshes.iter());
    let mut pose: BTreeMap<Id, Affine3A> = models.iter().copied().zip(bound.iter().copied()).collect();
    let (mut channels, mut written, mut videos) = (Vec::new(), BTreeMap::new(), Videos::default());
    for (&(node, rigid), parts) in groups {
        let (mut holder, mut holder_world) = (models[node], world[node]);
        // A model has one attribute, so a mesh on a bone or beside another mesh needs a model of its own.
        if joints[node].kind != JointKind::Other || (!rigid && groups.contains_key(&(node, true))) {
            let name = format!("{}_mesh", parts[0].name);
            let joint = Joint { name, parent: None, rest: Transform::IDENTITY, kind: JointKind::Other };
            holder = model(out, &joint, &NodeDetails::default(), "Mesh", &[]);
            out.connect(holder, if rigid { models[node] } else { SCENE_ROOT });
            holder_world = if rigid { holder_world } else { Affine3A::IDENTITY };
        }
        let mut mesh = geometry::merged(parts);
        if !rigid {
            // FBX moves a skinned mesh by its model too, where a scene's skin ignores the node.
            geometry::rebind(&mut mesh, &bound, holder_world);
            pose.insert(holder, holder_world);
        }
        let id = surface(out, &mesh, parts);
        out.connect(id, holder);
        for index in distinct_materials(parts) {
            let item = index.and_then(|index| materials.get(index)).cloned().unwrap_or_default();
            let material = *written.entry(index).or_insert_with(|| material_write::write(out, &item, &mut videos));
            out.connect(material, holder);
        }
        if !rigid {
            skin(out, id, &mesh, &scene.skeleton, &bound, models);
        }
        let names = geometry::morph_names(parts);
        channels.extend(names.into_iter().zip(blend_shapes(out, id, &mesh)).map(|(morph, id)| Channel {
            node,
            morph,
            id,
        }));
    }
    if groups.keys().any(|(_, rigid)| !rigid) || joints.iter().any(|joint| joint.kind == JointKind::Bone) {
        bind_pose(out, &pose);
    }
    channels
}

fn distinct_materials(parts: &[&Mesh]) -> Vec<Option<usize>> {
    let mut materials: Vec<Option<usize>> = parts.iter().map(|part| part.material).collect();
    materials.sort();
    materials.dedup();
    materials
}

fn doubles(values: impl Iterator<Item = Vec3>) -> Vec<f64> {
    values.flat_map(|value| value.as_dvec3().to_array()).collect()
}

fn surface(out: &mut Records, mesh: &Mesh, parts: &[&Mesh]) -> Id {
    let corners: Vec<i32> = mesh.triangles.as_flattened().iter().map(|&corner| corner as i32).collect();
    let polygons: Vec<i32> =
        corners.iter().enumerate().map(|(at, &corner)| if at % 3 == 2 { !corner } else { corner }).collect();
    let materials = distinct_materials(parts);
    let slot = |part: &Mesh| materials.partition_point(|&material| material < part.material) as i32;
    let slots: Vec<i32> = parts.iter().flat_map(|part| std::iter::repeat_n(slot(part), part.triangles.len())).collect();
    out.object(["Geometry", "Geometry", "Mesh"], &mesh.name, |geometry| {
        geometry.int("GeometryVersion", 124);
        geometry.leaf("Vertices", &[Doubles(&doubles(mesh.positions.iter().copied()))]);
        geometry.leaf("PolygonVertexIndex", &[Ints(&polygons)]);
        let mut layers: Vec<(&str, i32)> = Vec::new();
        let mut layer = |kind: &'static str, name: &str, mapping: [&str; 2], data: &dyn Fn(&mut Records)| {
            let number = layers.iter().filter(|(known, _)| *known == kind).count() as i32;
            layers.push((kind, number));
            geometry.block(kind, &[Int(number)], |element| {
                element.int("Version", 101);
                element.text("Name", name);
                element.text("MappingInformationType", mapping[0]);
                element.text("ReferenceInformationType", mapping[1]);
                data(element);
            });
        };
        if !mesh.normals.is_empty() {
            let normals = doubles(corners.iter().map(|&corner| mesh.normals[corner as usize]));
            layer("LayerElementNormal", "", ["ByPolygonVertex", "Direct"], &|data| {
                data.leaf("Normals", &[Doubles(&normals)])
            });
        }
        for (number, set) in mesh.uv_sets.iter().enumerate() {
            let uvs: Vec<f64> = set.iter().flat_map(|uv| Vec2::new(uv.x, 1.0 - uv.y).as_dvec2().to_array()).collect();
            layer("LayerElementUV", &uv_name(number), ["ByPolygonVertex", "IndexToDirect"], &|data| {
                data.leaf("UV", &[Doubles(&uvs)]);
                data.leaf("UVIndex", &[Ints(&corners)]);
            });
        }
        layer("LayerElementMaterial", "", ["ByPolygon", "IndexToDirect"], &|data| {
            data.leaf("Materials", &[Ints(&slots)])
        });
        for number in 0..mesh.uv_sets.len().max(1) as i32 {
            geometry.block("Layer", &[Int(number)], |list| {
                list.int("Version", 100);
                for (kind, _) in layers.iter().filter(|layer| layer.1 == number) {
                    list.block("LayerElement", &[], |element| {
                        element.text("Type", kind);
                        element.int("TypedIndex", number);
                    });
                }
            });
        }
    })
}

fn skin(out: &mut Records, geometry: Id, mesh: &Mesh, skeleton: &Skeleton, bound: &[Affine3A], models: &[Id]) {
    let skin = out.object(["Deformer", "Deformer", "Skin"], &mesh.name, |skin| {
        skin.int("Version", 101);
        skin.leaf("Link_DeformAcuracy", &[Double(50.0)]);
    });
    out.connect(skin, geometry);
    let mut shares: Vec<(Vec<i32>, Vec<f64>)> = vec![Default::default(); mesh.skin.len()];
    for vertex in 0..mesh.weights.len() {
        for (slot, weight) in mesh.all_weights(vertex) {
            shares[usize::from(slot)].0.push(vertex as i32);
            shares[usize::from(slot)].1.push(weight.into());
        }
    }
    for (bind, (vertices, weights)) in mesh.skin.iter().zip(shares) {
        let cluster = out.object(["Deformer", "SubDeformer", "Cluster"], "", |cluster| {
            cluster.int("Version", 100);
            if !vertices.is_empty() {
                cluster.leaf("Indexes", &[Ints(&vertices)]);
                cluster.leaf("Weights", &[Doubles(&weights)]);
            }
            cluster.matrix("Transform", bind.mesh_to_joint);
            cluster.matrix("TransformLink", bound[bind.joint]);
            // Blender places the mesh by this, if the armature has a parent.
            let armature = skeleton
                .ancestors_and_self(bind.joint)
                .find(|&joint| skeleton.joints()[joint].kind == JointKind::Other);
            cluster.matrix("TransformAssociateModel", armature.map_or(Affine3A::IDENTITY, |node| bound[node]));
        });
        out.connect(cluster, skin);
        out.connect(models[bind.joint], cluster);
    }
}

fn bind_pose(out: &mut Records, pose: &BTreeMap<Id, Affine3A>) {
    out.object(["Pose", "Pose", "BindPose"], "BindPose", |list| {
        list.text("Type", "BindPose");
        list.int("Version", 100);
        list.int("NbPoseNodes", pose.len() as i32);
        for (&model, &matrix) in pose {
            list.block("PoseNode", &[], |node| {
                node.leaf("Node", &[Long(model)]);
                node.matrix("Matrix", matrix);
            });
        }
    });
}

fn blend_shapes(out: &mut Records, geometry: Id, mesh: &Mesh) -> Vec<Id> {
    if mesh.morphs.is_empty() {
        return Vec::new();
    }
    let name = format!("{}_shapes", mesh.name);
    let deformer = out.object(["Deformer", "Deformer", "BlendShape"], &name, |deformer| deformer.int("Version", 100));
    out.connect(deformer, geometry);
    let channel = |morph: &rigcast_anim::MorphTarget| {
        let moved = geometry::moved_vertices(morph);
        let shape = out.object(["Geometry", "Geometry", "Shape"], &morph.name, |shape| {
            shape.int("Version", 100);
            shape.leaf("Indexes", &[Ints(&moved.clone().map(|vertex| vertex as i32).collect::<Vec<_>>())]);
            shape.leaf("Vertices", &[Doubles(&doubles(moved.map(|vertex| morph.offsets[vertex])))]);
        });
        let channel = out.object(["Deformer", "SubDeformer", "BlendShapeChannel"], &morph.name, |channel| {
            channel.int("Version", 100);
            let percent = [Double(100.0 * f64::from(morph.weight))];
            channel.properties(|list| list.property("DeformPercent", ["Number", "", "A+"], &percent));
            channel.leaf("DeformPercent", &percent);
            channel.leaf("FullWeights", &[Doubles(&[100.0])]);
        });
        out.connect(channel, deformer);
        out.connect(shape, channel);
        channel
    };
    mesh.morphs.iter().map(channel).collect()
}
