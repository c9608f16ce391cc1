//! A scene made ready to draw: its skin, or bones where it has none.

use std::borrow::Cow;
use std::collections::HashMap;
use std::f32::consts::TAU;

use glam::{Affine3A, Vec2, Vec3, Vec4};
use image::RgbaImage;
use rigcast_anim::{AlphaMode, Axis, Clip, JointKind, Material, Mesh, Scene, Space};

/// Textures are shrunk to this many pixels a side, about what a panel can show.
const TEXTURE_SIDE: u32 = 256;
const LEFT_BONES: Vec4 = Vec4::new(0.10, 0.32, 0.80, 1.0);
const RIGHT_BONES: Vec4 = Vec4::new(0.90, 0.32, 0.08, 1.0);
const MIDDLE_BONES: Vec4 = Vec4::new(0.50, 0.52, 0.56, 1.0);

pub struct Model<'a> {
    scene: &'a Scene,
    /// To model space, with the floor at height zero.
    file_to_stage: Affine3A,
    paints: Vec<Paint>,
    /// The joints that have a bone drawn from their parent, and its colour.
    bones: Vec<(usize, Paint)>,
    plain: Paint,
}

pub(super) struct Paint {
    color: Vec4,
    texture: Option<RgbaImage>,
    /// Anything less opaque is left out.
    cutoff: f32,
}

/// Posed triangles of one paint, on the stage.
pub(super) struct Surface<'a> {
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    pub uvs: &'a [Vec2],
    pub triangles: Cow<'a, [[u32; 3]]>,
    pub paint: &'a Paint,
}

impl Paint {
    fn flat(color: Vec4) -> Self {
        Self { color, texture: None, cutoff: 0.0 }
    }

    fn of(material: &Material, decoded: &mut HashMap<*const u8, Option<RgbaImage>>) -> Self {
        let texture = material.maps.get(&rigcast_anim::MapKind::BaseColor).and_then(|map| {
            let decode = || rigcast_formats::thumbnail(&map.texture, TEXTURE_SIDE);
            decoded.entry(map.texture.bytes.as_ptr()).or_insert_with(decode).clone()
        });
        let cutoff = match material.alpha {
            AlphaMode::Opaque => 0.0,
            AlphaMode::Mask(cutoff) => cutoff,
            AlphaMode::Blend => 0.5,
        };
        Self { color: material.base_color.into(), texture, cutoff }
    }

    /// Linear RGB, or nothing where the surface is see-through.
    pub fn at(&self, uv: Option<Vec2>) -> Option<Vec3> {
        let texel = self.texture.as_ref().zip(uv).map_or(Vec4::ONE, |(texture, uv)| {
            let at = (uv - uv.floor()) * Vec2::new(texture.width() as f32, texture.height() as f32);
            let pixel = texture.get_pixel_checked(at.x as u32, at.y as u32).map_or([255; 4], |pixel| pixel.0);
            let encoded = Vec4::from(pixel.map(f32::from)) / 255.0;
            encoded * encoded.with_w(1.0)
        });
        let color = self.color * texel;
        (color.w >= self.cutoff).then(|| color.truncate())
    }
}

impl<'a> Model<'a> {
    /// `floor` is a height in model space. With a `pelvis`, only the bones below it are drawn.
    pub fn new(scene: &'a Scene, space: Space, floor: f32, pelvis: Option<usize>) -> Self {
        let file_to_stage = Affine3A::from_translation(Vec3::NEG_Y * floor) * space.file_to_model();
        let mut decoded = HashMap::new();
        let paints = scene.materials.iter().map(|material| Paint::of(material, &mut decoded)).collect();
        let bones = if has_body(scene) { Vec::new() } else { bones_of(scene, file_to_stage, pelvis) };
        Self { scene, file_to_stage, paints, bones, plain: Paint::flat(Material::default().base_color.into()) }
    }

    /// For a file with no rig: its axes are the ones that it states or looks to have, and the floor
    /// is under its skin at rest, or else under the lowest joint of the clip.
    pub fn guessed(scene: &'a Scene, clip: Option<&Clip>) -> Self {
        let unturned = Self::new(scene, Space::MODEL, 0.0, None);
        let points = |model: &Self, seconds: f64| -> Vec<Vec3> {
            let world = model.world(clip.filter(|_| !has_body(scene)), seconds);
            model.surfaces(&world).into_iter().flat_map(|surface| surface.positions).collect()
        };
        let (low, high) = bounds(points(&unturned, 0.0));
        let lies_down = !has_body(scene) && high.z - low.z > 2.0 * (high.y - low.y);
        let up = if lies_down { Axis::Z } else { scene.hints.up.unwrap_or(Axis::Y) };
        let stated = scene.hints.forward.filter(|forward| forward.vector().dot(up.vector()) == 0.0);
        let forward = stated.unwrap_or(if up.vector().z == 0.0 { Axis::Z } else { Axis::NegY });
        let mut model = Self::new(scene, Space { up, forward, unit: 1.0 }, 0.0, None);
        let times = (1..=12).map(|step| clip.map_or(0.0, |clip| clip.duration * f64::from(step) / 12.0));
        let floor = times.map(|seconds| bounds(points(&model, seconds)).0.y).fold(f32::INFINITY, f32::min);
        model.file_to_stage = Affine3A::from_translation(Vec3::NEG_Y * floor) * model.file_to_stage;
        model
    }

    /// Each joint's matrix to the stage.
    pub(super) fn world(&self, clip: Option<&Clip>, seconds: f64) -> Vec<Affine3A> {
        let skeleton = &self.scene.skeleton;
        let pose = clip.map_or_else(|| skeleton.rest_pose(), |clip| clip.pose_at(skeleton, seconds));
        skeleton.world(&pose).into_iter().map(|matrix| self.file_to_stage * matrix).collect()
    }

    pub(super) fn surfaces(&self, world: &[Affine3A]) -> Vec<Surface<'_>> {
        let skin = |mesh: &'a Mesh| Surface {
            positions: mesh.posed_positions(world),
            normals: mesh.posed_normals(world),
            uvs: mesh.uv_sets.first().map_or(&[], Vec::as_slice),
            triangles: Cow::Borrowed(&mesh.triangles),
            paint: mesh.material.and_then(|material| self.paints.get(material)).unwrap_or(&self.plain),
        };
        let ends = |joint: usize| {
            [self.scene.skeleton.parent(joint).unwrap_or(joint), joint].map(|end| Vec3::from(world[end].translation))
        };
        let longest = self.bones.iter().map(|(joint, _)| ends(*joint)).map(|[a, b]| a.distance(b)).fold(0.0, f32::max);
        let bones = self.bones.iter().map(|(joint, paint)| spindle(ends(*joint), longest * 0.075, paint));
        self.scene.meshes.iter().map(skin).chain(bones).collect()
    }
}

pub(super) fn bounds(points: impl IntoIterator<Item = Vec3>) -> (Vec3, Vec3) {
    let finite = points.into_iter().filter(|point| point.is_finite());
    finite.map(|point| (point, point)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default()
}

/// Whether any mesh is more than a prop.
fn has_body(scene: &Scene) -> bool {
    let is_bone = |joint: usize| scene.skeleton.joints()[joint].kind == JointKind::Bone;
    scene
        .meshes
        .iter()
        .any(|mesh| !mesh.skin.is_empty() || scene.skeleton.ancestors_and_self(mesh.node).skip(1).any(is_bone))
}

/// Left bones are blue and right ones orange, so that a swap of sides shows.
fn bones_of(scene: &Scene, file_to_stage: Affine3A, pelvis: Option<usize>) -> Vec<(usize, Paint)> {
    let skeleton = &scene.skeleton;
    let is_bone = |joint: usize| skeleton.joints()[joint].kind != JointKind::Other;
    let children = skeleton.children();
    let forks = |joint: &usize| is_bone(*joint) && children[*joint].iter().filter(|&&child| is_bone(child)).count() > 1;
    let top = pelvis.or_else(|| (0..skeleton.len()).find(forks));
    let mut drawn = vec![false; skeleton.len()];
    for joint in 0..skeleton.len() {
        let hangs = |parent: usize| top.is_none_or(|top| top == parent) || drawn[parent];
        drawn[joint] = skeleton.parent(joint).is_some_and(hangs);
    }
    let across: Vec<f32> = skeleton.rest_world().iter().map(|rest| (file_to_stage * *rest).translation.x).collect();
    let middle = top.map_or(0.0, |top| across[top]);
    let bones = || (0..skeleton.len()).filter(|&joint| drawn[joint] && is_bone(joint));
    let margin = bones().map(|joint| (across[joint] - middle).abs()).fold(0.0, f32::max) * 0.05;
    let color = |joint: usize| match across[joint] - middle {
        x if x > margin => LEFT_BONES,
        x if x < -margin => RIGHT_BONES,
        _ => MIDDLE_BONES,
    };
    bones().map(|joint| (joint, Paint::flat(color(joint)))).collect()
}

fn spindle([from, to]: [Vec3; 2], thickest: f32, paint: &Paint) -> Surface<'_> {
    const SIDES: u32 = 8;
    let along = (to - from).normalize_or(Vec3::Y);
    let (across, over) = along.any_orthonormal_pair();
    let radius = (from.distance(to) * 0.18).min(thickest);
    let (mut positions, mut normals) = (Vec::new(), Vec::new());
    for (share, girth, lean) in [(0.0, 0.35, -1.0), (0.18, 1.0, 0.0), (1.0, 0.35, 0.2)] {
        for side in 0..SIDES {
            let rotation = Vec2::from_angle(side as f32 * TAU / SIDES as f32);
            let out = across * rotation.x + over * rotation.y;
            positions.push(from.lerp(to, share) + out * radius * girth);
            normals.push((out + along * lean).normalize());
        }
    }
    let quads = (0..2 * SIDES).map(|a| (a, a - a % SIDES + (a + 1) % SIDES));
    let triangles = quads.flat_map(|(a, b)| [[a, b, b + SIDES], [a, b + SIDES, a + SIDES]]).collect();
    Surface { positions, normals, uvs: &[], triangles, paint }
}
