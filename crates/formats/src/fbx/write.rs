//! A target and its clips as a binary FBX file: one model a joint, and none added.

use std::collections::BTreeMap;

use glam::{DQuat, DVec3};
use rigcast_anim::{Axis, Clip, Joint, JointKind};

use super::animation_write::{self, Targets, ticks};
use super::records::Field::{self, Double, Int, Long, Text};
use super::records::{self, Id, Records, SCENE_ROOT};
use super::{AXIS_SETTINGS, NodeDetails, ORDERS, blender, mesh_write};
use crate::asset::Original;
use crate::error::Fallible;
use crate::euler::{self, X_FIRST};
use crate::images::Layout;
use crate::{Asset, WriteOptions, Written, space_conversion};

const TIME: [&str; 3] = ["KTime", "Time", ""];
const CUSTOM_TIME_MODE: i32 = 14;
/// FBX's `TimeMode` numbers and their rates.
const TIME_MODES: [(i32, f64); 13] = [
    (1, 120.0),
    (2, 100.0),
    (3, 60.0),
    (4, 50.0),
    (5, 48.0),
    (6, 30.0),
    (9, 30.0 / 1.001),
    (10, 25.0),
    (11, 24.0),
    (13, 24.0 / 1.001),
    (15, 96.0),
    (16, 72.0),
    (17, 60.0 / 1.001),
];

pub fn write(target: &Asset, clips: &[Clip], options: &WriteOptions) -> Fallible<Written> {
    let (scene, mut warnings) = (&*blender::with_loose_bones(&target.scene, clips), Vec::new());
    let original = if let Original::Fbx(details) = &target.original { Some(details) } else { None };
    // Where anything is scaled, the keys suit plain inheritance alone.
    let is_scaled = clips
        .iter()
        .flat_map(|clip| &clip.joints)
        .any(|tracks| crate::keys::departs_from(&tracks.scale, glam::Vec3::ONE));
    let of_joint = |joint: usize| {
        let details = original?.nodes.get((*target.nodes.get(joint)?)?)?;
        Some(NodeDetails { inherit_type: details.inherit_type.filter(|_| !is_scaled), ..details.clone() })
    };
    let details: Vec<NodeDetails> =
        (0..scene.skeleton.len()).map(|joint| of_joint(joint).unwrap_or_default()).collect();
    let (up, unit) = space_conversion::stated(&scene.hints, options.space);
    let (axes, centimetres) =
        original.map_or_else(|| (axes(up), centimetres(unit)), |file| (file.axes, file.centimetres));

    let groups = if options.mesh { crate::geometry::by_node(&scene.meshes) } else { BTreeMap::new() };
    let morphs = groups.iter().flat_map(|(&(node, _), parts)| {
        crate::geometry::morph_names(parts).into_iter().map(move |morph| (scene.skeleton.name(node), morph))
    });
    let morphs: Vec<(&str, &str)> = morphs.collect();
    let custom = animation_write::custom_names(clips, &morphs);
    let joints = scene.skeleton.joints();
    // Unreal and Unity look for curves on the root bone.
    let holder = joints.iter().position(|joint| joint.kind == JointKind::Bone).unwrap_or_default();

    let (mut objects, mut models) = (Records::default(), Vec::<Id>::new());
    for (index, joint) in joints.iter().enumerate() {
        let class = match (joint.kind, details[index].class) {
            (JointKind::Other, _) if groups.contains_key(&(index, true)) || groups.contains_key(&(index, false)) => {
                "Mesh"
            }
            (JointKind::Other, _) => "Null",
            (_, class) => class.unwrap_or("LimbNode"),
        };
        let id = model(&mut objects, joint, &details[index], class, if index == holder { &custom } else { &[] });
        objects.connect(id, joint.parent.map_or(SCENE_ROOT, |parent| models[parent]));
        models.push(id);
    }
    let converted_materials = options.mesh.then(|| target.materials(Layout::Separate));
    warnings.extend(converted_materials.iter().flat_map(|converted_materials| converted_materials.warnings.clone()));
    let materials = converted_materials.map_or(&[][..], |converted_materials| &converted_materials.materials);
    let channels = mesh_write::write(&mut objects, scene, materials, &groups, &models);
    let targets = Targets { skeleton: &scene.skeleton, details: &details, models: &models, channels, holder };
    let names = crate::names::distinct(clips.iter().map(|clip| clip.name.clone()));
    clips.iter().zip(&names).for_each(|(clip, name)| animation_write::take(&mut objects, clip, name, &targets));
    if clips.iter().any(|clip| clip.fps != clips[0].fps) {
        warnings.push("an FBX file states one frame rate, the first clip's; each clip's keys keep their own".into());
    }

    let mut file = Records::file();
    header(&mut file, blender::creator(original.is_some_and(|file| file.is_from_blender)), &options.provenance);
    settings(&mut file, axes, centimetres, clips.first());
    body(&mut file, &objects, names.first().map_or("", String::as_str));
    file.block("Takes", &[], |takes| {
        takes.text("Current", names.first().map_or("", String::as_str));
        for (clip, name) in clips.iter().zip(&names) {
            takes.block("Take", &[Text(name)], |take| {
                take.text("FileName", &format!("{}.tak", crate::names::identifier(name)));
                ["LocalTime", "ReferenceTime"].iter().for_each(|span| take.leaf(span, &[Long(0), Long(ticks(clip))]));
            });
        }
    });
    Ok(Written { bytes: file.finish()?, warnings })
}

/// A file that has no unit is given FBX's usual one.
fn centimetres(unit: Option<f32>) -> f64 {
    unit.map_or(1.0, |unit| (f64::from(unit) * 1e8).round() / 1e6)
}

/// Maya's axes for Y up and 3ds Max's for Z up: X to the right, and a right-handed front.
fn axes(up: Axis) -> [i32; 6] {
    let right = if matches!(up, Axis::X | Axis::NegX) { Axis::Y } else { Axis::X };
    let axes = [up, Axis::nearest(right.vector().cross(up.vector())), right].map(|axis| axis as i32);
    std::array::from_fn(|at| if at % 2 == 0 { axes[at / 2] / 2 } else { 1 - 2 * (axes[at / 2] % 2) })
}

impl NodeDetails {
    /// Takes a local rotation to the part that `Lcl Rotation` holds.
    pub(super) fn keyed_part(&self) -> impl Fn(glam::Quat) -> DQuat + use<> {
        let [pre, post] = [self.pre_rotation, self.post_rotation].map(|angles| euler::to_rotation(angles, X_FIRST));
        move |rotation| pre.inverse() * euler::wide(rotation) * post
    }

    pub(super) fn rest_angles(&self, joint: &Joint) -> DVec3 {
        euler::nearest(self.keyed_part()(joint.rest.rotation), ORDERS[self.order], self.rotation)
    }
}

pub(super) fn model(
    out: &mut Records,
    joint: &Joint,
    details: &NodeDetails,
    class: &'static str,
    custom: &[&str],
) -> Id {
    let id = out.object(["Model", "Model", class], &joint.name, |model| {
        model.int("Version", 232);
        model.properties(|list| {
            for (name, angles) in [("PreRotation", details.pre_rotation), ("PostRotation", details.post_rotation)] {
                if angles != DVec3::ZERO {
                    list.vector_property(name, ["Vector3D", "Vector", ""], angles);
                }
            }
            list.property("RotationOrder", ["enum", "", ""], &[Int(details.order as i32)]);
            list.property("RotationActive", ["bool", "", ""], &[Int(1)]);
            list.property("InheritType", ["enum", "", ""], &[Int(details.inherit_type.unwrap_or(1))]);
            list.property("DefaultAttributeIndex", ["int", "Integer", ""], &[Int(0)]);
            let parts = [joint.rest.translation.as_dvec3(), details.rest_angles(joint), joint.rest.scale.as_dvec3()];
            for (name, value) in ["Lcl Translation", "Lcl Rotation", "Lcl Scaling"].into_iter().zip(parts) {
                list.vector_property(name, [name, "", "A+"], value);
            }
            custom.iter().for_each(|name| list.property(name, ["Number", "", "A+U"], &[Double(0.0)]));
        });
        model.leaf("Shading", &[Field::Flag(true)]);
        model.text("Culling", "CullingOff");
    });
    if class != "Mesh" {
        let attribute = out.object(["NodeAttribute", "NodeAttribute", class], &joint.name, |attribute| match class {
            "Null" => attribute.text("TypeFlags", "Null"),
            "Root" => attribute.leaf("TypeFlags", &["Null", "Skeleton", "Root"].map(Text)),
            _ => attribute.text("TypeFlags", "Skeleton"),
        });
        out.connect(attribute, id);
    }
    id
}

fn header(file: &mut Records, creator: &str, provenance: &BTreeMap<String, String>) {
    file.block("FBXHeaderExtension", &[], |header| {
        header.int("FBXHeaderVersion", 1003);
        header.int("FBXVersion", records::VERSION);
        header.int("EncryptionType", 0);
        header.block("CreationTimeStamp", &[], |stamp| {
            let parts = ["Version", "Year", "Month", "Day", "Hour", "Minute", "Second", "Millisecond"];
            parts.into_iter().zip([1000, 1970, 1, 1, 10, 0, 0, 0]).for_each(|(name, value)| stamp.int(name, value));
        });
        header.text("Creator", creator);
        header.block("SceneInfo", &[Text("GlobalInfo\0\x01SceneInfo"), Text("UserData")], |info| {
            info.text("Type", "UserData");
            info.int("Version", 100);
            info.properties(|list| {
                for (key, value) in provenance {
                    list.property(&format!("rigcast_{key}"), ["KString", "", "U"], &[Text(value)]);
                }
            });
        });
    });
    file.leaf("FileId", &[Field::Raw(&records::FILE_ID)]);
    file.text("CreationTime", records::CREATED);
    file.text("Creator", creator);
}

fn settings(file: &mut Records, axes: [i32; 6], centimetres: f64, clip: Option<&Clip>) {
    let (integer, number) = (["int", "Integer", ""], ["double", "Number", ""]);
    let fps = clip.map_or(crate::rate::USUAL, |clip| clip.fps);
    let mode =
        TIME_MODES.into_iter().find(|(_, rate)| (rate - fps).abs() < 1e-4).map_or(CUSTOM_TIME_MODE, |(mode, _)| mode);
    file.block("GlobalSettings", &[], |settings| {
        settings.int("Version", 1000);
        settings.properties(|list| {
            let names = AXIS_SETTINGS.into_iter().chain(["OriginalUpAxis", "OriginalUpAxisSign"]);
            names.zip(axes.into_iter().cycle()).for_each(|(name, value)| list.property(name, integer, &[Int(value)]));
            list.property("UnitScaleFactor", number, &[Double(centimetres)]);
            list.property("OriginalUnitScaleFactor", number, &[Double(centimetres)]);
            list.property("TimeMode", ["enum", "", ""], &[Int(mode)]);
            list.property("TimeSpanStart", TIME, &[Long(0)]);
            list.property("TimeSpanStop", TIME, &[Long(clip.map_or(0, ticks))]);
            list.property("CustomFrameRate", number, &[Double(fps)]);
        });
    });
}

fn body(file: &mut Records, objects: &Records, take: &str) {
    file.block("Documents", &[], |documents| {
        documents.int("Count", 1);
        documents.block("Document", &[Long(1), Text("Scene"), Text("Scene")], |document| {
            document.properties(|list| list.property("ActiveAnimStackName", ["KString", "", ""], &[Text(take)]));
            document.leaf("RootNode", &[Long(SCENE_ROOT)]);
        });
    });
    file.block("References", &[], |_| {});
    let mut counts = BTreeMap::from([("GlobalSettings", 1)]);
    objects.objects.iter().for_each(|&kind| *counts.entry(kind).or_default() += 1);
    file.block("Definitions", &[], |definitions| {
        definitions.int("Version", 100);
        definitions.int("Count", counts.values().sum());
        for (kind, &count) in &counts {
            definitions.block("ObjectType", &[Text(kind)], |definition| definition.int("Count", count));
        }
    });
    file.block("Objects", &[], |list| list.append(objects));
    file.block("Connections", &[], |list| {
        for &(child, parent, ref property) in &objects.connections {
            match property {
                Some(property) => list.leaf("C", &[Text("OP"), Long(child), Long(parent), Text(property)]),
                None => list.leaf("C", &[Text("OO"), Long(child), Long(parent)]),
            }
        }
    });
}
