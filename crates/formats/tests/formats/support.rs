//! Small scenes and files, and comparisons in the world.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use base64::Engine;
use glam::{Quat, Vec2, Vec3};
use rigcast_anim::*;
use rigcast_formats::{Asset, Format, ReadOptions, WriteOptions, Written};
use serde_json::{Value, json};

pub fn read_with(name: &str, bytes: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Asset, String> {
    rigcast_formats::read_bytes(Path::new(name), bytes.as_ref(), options).map_err(|error| error.to_string())
}

#[track_caller]
pub fn read(name: &str, bytes: impl AsRef<[u8]>) -> Asset {
    read_with(name, bytes, &ReadOptions::default()).unwrap()
}

#[track_caller]
pub fn says(text: &str, words: &[&str]) {
    assert!(words.iter().all(|word| text.contains(word)), "{text:?} lacks one of {words:?}");
}

/// The file is refused by name, for a cause that has all the `words`.
#[track_caller]
pub fn refused(name: &str, bytes: impl AsRef<[u8]>, words: &[&str]) {
    says(&read_with(name, bytes, &ReadOptions::default()).unwrap_err(), &[&[name], words].concat());
}

#[track_caller]
pub fn write(format: Format, asset: &Asset, mesh: bool) -> Written {
    rigcast_formats::write(format, asset, &asset.scene.clips, &WriteOptions { mesh, ..WriteOptions::default() })
        .unwrap()
}

#[track_caller]
pub fn through(format: Format, asset: &Asset) -> Asset {
    read(&format!("walk.{}", format.extension()), write(format, asset, true).bytes)
}

/// The JSON of a GLB.
pub fn json_of(glb: &[u8]) -> Value {
    serde_json::from_slice(&glb[20..20 + u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize]).unwrap()
}

pub fn world_at(scene: &Scene, time: f64) -> Vec<glam::Affine3A> {
    scene
        .clips
        .first()
        .map_or_else(|| scene.skeleton.rest_world(), |clip| scene.skeleton.world(&clip.pose_at(&scene.skeleton, time)))
}

/// Where a joint is in the first clip.
#[track_caller]
pub fn place(asset: &Asset, joint: &str, time: f64) -> Vec3 {
    world_at(&asset.scene, time)[asset.scene.skeleton.find(joint).expect(joint)].translation.into()
}

#[track_caller]
pub fn near(found: Vec3, wanted: impl Into<Vec3>) {
    let wanted = wanted.into();
    assert!(found.distance(wanted) < 1e-4 * (1.0 + wanted.length()), "{found} is not {wanted}");
}

pub fn names(asset: &Asset) -> Vec<&str> {
    asset.scene.skeleton.joints().iter().map(|joint| joint.name.as_str()).collect()
}

pub fn curve(asset: &Asset, name: &str, time: f64) -> (CurveTarget, f32) {
    let curve = asset.scene.clips[0].curves.iter().find(|curve| curve.name == name).expect(name);
    (curve.target, (curve.track.sample(time) * 1e3).round() / 1e3)
}

pub fn corpus() -> PathBuf {
    std::env::var_os("RIGCAST_CORPUS").expect("RIGCAST_CORPUS names the folder of real files").into()
}

/// A skinned arm with awkward names and turned rests below a scaled, turned armature, and a second of motion.
pub fn arm() -> Asset {
    let mut skeleton = Skeleton::default();
    let mut add = |name: &str, parent, kind, translation: [f32; 3], rotation, scale| {
        let rest = Transform { translation: translation.into(), rotation, scale: Vec3::splat(scale) };
        skeleton.push(Joint { name: name.into(), parent, rest, kind })
    };
    add("Armature", None, JointKind::Other, [0.0; 3], Quat::from_rotation_x(1.0), 0.01);
    add("mixamorig:Hips", Some(0), JointKind::Bone, [0.0, 100.0, 0.0], Quat::from_rotation_z(0.5), 1.0);
    add("Upper \"Arm\".L", Some(1), JointKind::Bone, [30.0, 0.0, 0.0], Quat::from_rotation_y(-2.0), 1.0);
    add("2-hand", Some(2), JointKind::Bone, [0.0, 25.0, 5.0], Quat::IDENTITY, 1.0);
    add("Body", None, JointKind::Other, [0.0; 3], Quat::IDENTITY, 1.0);
    let world = skeleton.rest_world();
    let mesh = Mesh {
        name: "Body".into(),
        node: 4,
        positions: (1..4).map(|joint| Vec3::from(world[joint].translation) + 0.1).collect(),
        normals: vec![Vec3::Z; 3],
        uv_sets: vec![vec![Vec2::ZERO, Vec2::X, Vec2::new(0.5, 0.25)]],
        minor_weights: Vec::new(),
        triangles: vec![[0, 1, 2]],
        material: Some(0),
        skin: (1..4).map(|joint| SkinBinding { joint, mesh_to_joint: world[joint].inverse() }).collect(),
        influences: vec![[0, 0, 0, 0], [1, 0, 0, 0], [2, 1, 0, 0]],
        weights: vec![[1.0, 0.0, 0.0, 0.0], [0.5, 0.5, 0.0, 0.0], [0.75, 0.25, 0.0, 0.0]],
        morphs: vec![MorphTarget {
            name: "smile.L".into(),
            offsets: vec![Vec3::ZERO, Vec3::Y * 0.1, Vec3::ZERO],
            weight: 0.0,
        }],
    };
    let texture =
        Texture { name: "skin.png".into(), mime_type: "image/png".into(), bytes: Arc::from(*b"\x89PNG pixels") };
    let material = Material {
        name: "Skin".into(),
        maps: [(MapKind::BaseColor, TextureMap::new(texture))].into(),
        ..Material::default()
    };

    let times = Timeline::new(0.0, 1.0, 24.0).key_times();
    let shares = || times.iter().map(|&time| time as f32);
    let mut joints = vec![JointTracks::default(); 5];
    joints[1].translation =
        Some(Track::linear(times.clone(), shares().map(|t| Vec3::new(50.0 * t, 100.0, 0.0)).collect()));
    // Two whole turns, through the pole of any order of Euler angles.
    let spin = |t: f32| Quat::from_rotation_y(t * 2.0 * std::f32::consts::TAU);
    joints[1].rotation = Some(Track::linear(times.clone(), shares().map(spin).collect()));
    joints[2].rotation =
        Some(Track::linear(times.clone(), shares().map(|t| Quat::from_scaled_axis(Vec3::new(t, -2.0, t))).collect()));
    let curve = |name: &str, target| Curve {
        name: name.into(),
        target,
        track: Track::linear(times.clone(), shares().collect()),
    };
    let curves = vec![curve("smile.L", CurveTarget::Morph), curve("foot down", CurveTarget::Custom)];
    let clips = vec![Clip { name: "walk".into(), duration: 1.0, fps: 24.0, joints, curves }];
    let hints = Hints { up: Some(Axis::Y), unit: Some(1.0), ..Hints::default() };
    Asset::from_scene(Scene { skeleton, clips, meshes: vec![mesh], materials: vec![material], hints })
}

/// A glTF file in the making, with one buffer a piece of data.
pub struct Gltf(pub Value);

impl Gltf {
    pub fn new(nodes: Value) -> Self {
        Self(
            json!({ "asset": { "version": "2.0" }, "nodes": nodes, "buffers": [], "bufferViews": [], "accessors": [] }),
        )
    }

    pub fn push(&mut self, list: &str, item: Value) -> usize {
        let items = self.0.as_object_mut().unwrap().entry(list).or_insert(json!([])).as_array_mut().unwrap();
        items.push(item);
        items.len() - 1
    }

    pub fn view(&mut self, bytes: &[u8]) -> usize {
        let uri =
            format!("data:application/octet-stream;base64,{}", base64::engine::general_purpose::STANDARD.encode(bytes));
        let buffer = self.push("buffers", json!({ "byteLength": bytes.len(), "uri": uri }));
        self.push("bufferViews", json!({ "buffer": buffer, "byteLength": bytes.len() }))
    }

    pub fn floats(&mut self, width: usize, values: &[f32]) -> usize {
        let view = self.view(&values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>());
        let shape = ["SCALAR", "VEC2", "VEC3", "VEC4"][width - 1];
        self.push(
            "accessors",
            json!({ "bufferView": view, "componentType": 5126, "count": values.len() / width, "type": shape }),
        )
    }

    /// Adds a channel to the one animation, and returns its output accessor.
    pub fn keys(&mut self, node: usize, path: &str, how: &str, times: &[f32], values: &[f32]) -> usize {
        let width =
            [("rotation", 4), ("weights", 1)].into_iter().find(|(own, _)| *own == path).map_or(3, |(_, width)| width);
        let (input, output) = (self.floats(1, times), self.floats(width, values));
        if self.0["animations"].is_null() {
            self.push("animations", json!({ "channels": [], "samplers": [] }));
        }
        let animation = &mut self.0["animations"][0];
        let sampler = animation["samplers"].as_array().unwrap().len();
        animation["samplers"]
            .as_array_mut()
            .unwrap()
            .push(json!({ "input": input, "output": output, "interpolation": how }));
        animation["channels"]
            .as_array_mut()
            .unwrap()
            .push(json!({ "sampler": sampler, "target": { "node": node, "path": path } }));
        output
    }

    #[track_caller]
    pub fn read(&self) -> Asset {
        read("test.gltf", self.0.to_string())
    }

    #[track_caller]
    pub fn refused(&self, words: &[&str]) {
        refused("test.gltf", self.0.to_string(), words);
    }
}
