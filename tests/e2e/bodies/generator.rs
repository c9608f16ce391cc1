//! Box characters of odd builds, with random proportions, names, joint axes, unit and up axis.

use std::f32::consts::FRAC_PI_2;

use fastrand::Rng;
use glam::{Affine3A, Quat, Vec3, vec3};
use rigcast_anim::{Joint, JointKind, Mesh, Scene, Skeleton, SkinBinding, Transform};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Oddity {
    None,
    OneBoneLimbs,
    TwoBoneLimbs,
    MissingHand,
    GunForearm,
    EndLeaves,
    Digitigrade,
    DeformLegs,
    FlatHierarchy,
    ArmsOnly,
    LegsOutsideSkin,
    BindPoseAtOtherScale,
    UnevenScale,
    SidewaysElbow,
    Coat,
    PropBesidePelvis,
}

/// A bone as it is designed: in metres, standing on +Y and facing +Z.
#[derive(Clone)]
struct Bone {
    /// Such as `shin.L`, whatever the file calls it.
    part: String,
    parent: Option<String>,
    head: Vec3,
    /// The far end of its box of skin.
    tail: Option<Vec3>,
}

pub struct Body {
    pub scene: Scene,
    /// From the file's world to that of the design.
    pub to_design: Affine3A,
    pub height: f32,
    bones: Vec<Bone>,
}

/// Each part as Mixamo, Unreal and Biped call it.
const NAMES: [[&str; 4]; 13] = [
    ["hips", "Hips", "pelvis", "Pelvis"],
    ["spine", "Spine", "spine_01", "Spine"],
    ["chest", "Spine1", "spine_02", "Spine1"],
    ["neck", "Neck", "neck_01", "Neck"],
    ["head", "Head", "head", "Head"],
    ["shoulder", "Shoulder", "clavicle", "Clavicle"],
    ["upper_arm", "Arm", "upperarm", "UpperArm"],
    ["forearm", "ForeArm", "lowerarm", "Forearm"],
    ["hand", "Hand", "hand", "Hand"],
    ["thigh", "UpLeg", "thigh", "Thigh"],
    ["shin", "Leg", "calf", "Calf"],
    ["foot", "Foot", "foot", "Foot"],
    ["toe", "ToeBase", "ball", "Toe0"],
];

fn name_in_style(part: &str, style: usize, index: usize) -> String {
    let (stem, side) = part.split_once('.').unwrap_or((part, ""));
    let (base, suffix) = stem.split_once('+').unwrap_or((stem, ""));
    let word = NAMES.iter().find(|names| names[0] == base).map_or(base, |names| names[style % 4]);
    match (style, side) {
        (0, "") => format!("{word}{suffix}"),
        (0, _) => format!("{word}.{side}{suffix}"),
        (1, _) => format!(
            "{}{word}{suffix}",
            if side == "L" {
                "Left"
            } else if side == "R" {
                "Right"
            } else {
                ""
            }
        ),
        (2, "") => format!("{word}{suffix}"),
        (2, _) => format!("{word}_{}{suffix}", side.to_lowercase()),
        (3, _) => format!("Bip01 {side} {word}{suffix}").replace("  ", " "),
        _ => format!("Bone.{index:03}"),
    }
}

struct Design(Vec<Bone>);

impl Design {
    /// A chain through `points`, with a box on each bone.
    fn chain(&mut self, parent: Option<&str>, parts: &[&str], side: &str, points: &[Vec3]) {
        let mut parent = parent.map(str::to_owned);
        for (part, ends) in parts.iter().zip(points.windows(2)) {
            let part = format!("{part}{side}");
            let parent = parent.replace(part.clone());
            self.0.push(Bone { part, parent, head: ends[0], tail: Some(ends[1]) });
        }
    }

    fn bare(&mut self, parent: Option<&str>, part: &str, head: Vec3) {
        self.0.push(Bone { part: part.into(), parent: parent.map(str::to_owned), head, tail: None });
    }

    fn new(oddity: Oddity, rng: &mut Rng) -> Self {
        let mut about = |usual: f32| usual * (0.75 + 0.5 * rng.f32());
        let (leg, torso, arm, head) = (about(0.88), about(0.52), about(0.55), about(0.25));
        let (hip_width, shoulder_width, droop) = (about(0.11), about(0.21), (about(1.0) - 0.75) * 1.8);
        let up = |share: f32| Vec3::Y * (leg + share * torso);
        let mut design = Self(Vec::new());
        design.bare(None, "root", Vec3::ZERO);
        if oddity == Oddity::ArmsOnly {
            design.bare(Some("root"), "chest", up(0.7));
        } else {
            let trunk = [up(0.05), up(0.3), up(0.6), up(1.05), up(1.2), up(1.2) + Vec3::Y * head];
            design.chain(Some("root"), &["hips", "spine", "chest", "neck", "head"], "", &trunk);
        }
        for (side, sign) in [(".L", 1.0), (".R", -1.0)] {
            let (shoulder, along) =
                (up(0.95) + Vec3::X * sign * shoulder_width, vec3(sign * droop.cos(), -droop.sin(), 0.0));
            let mut points = [0.0, 0.52, 1.0, 1.25].map(|share| shoulder + along * arm * share);
            points[1].z -= if oddity == Oddity::SidewaysElbow { 0.001 } else { 0.015 };
            if oddity == Oddity::SidewaysElbow {
                points[1] += vec3(sign * droop.sin(), droop.cos(), 0.0) * 0.03;
            }
            design.chain(Some("chest"), &["shoulder"], side, &[up(0.95) + Vec3::X * sign * 0.04, shoulder]);
            let clavicle = format!("shoulder{side}");
            let mut arm = |parts: &[&str], points: &[Vec3]| design.chain(Some(&clavicle), parts, side, points);
            match oddity {
                Oddity::OneBoneLimbs | Oddity::EndLeaves => arm(&["upper_arm"], &[shoulder, points[3]]),
                Oddity::TwoBoneLimbs => arm(&["upper_arm", "forearm"], &[shoulder, points[1], points[3]]),
                Oddity::MissingHand if sign > 0.0 => arm(&["upper_arm", "forearm"], &points),
                Oddity::GunForearm if sign < 0.0 => arm(&["upper_arm", "gun"], &[shoulder, points[1], points[3]]),
                _ => arm(&["upper_arm", "forearm", "hand"], &points),
            }
            let at = |height: f32, ahead: f32| vec3(sign * hip_width, height, ahead);
            let human = [at(leg, 0.0), at(0.53 * leg, 0.015), at(0.08, 0.0), at(HALF, 0.12), at(HALF, 0.18)];
            let mut legs = |parts: &[&str], points: &[Vec3]| design.chain(Some("hips"), parts, side, points);
            match oddity {
                Oddity::ArmsOnly => {}
                Oddity::OneBoneLimbs | Oddity::EndLeaves => legs(&["thigh"], &[human[0], at(HALF, 0.0)]),
                Oddity::TwoBoneLimbs => legs(&["thigh", "shin"], &[human[0], human[1], at(HALF, 0.0)]),
                Oddity::Digitigrade => {
                    let zigzag = [human[0], at(0.64 * leg, 0.17 * leg), at(0.34 * leg, -0.12 * leg), at(0.06, 0.0)];
                    legs(&["thigh", "shin", "foot", "toe"], &[&zigzag[..], &[at(HALF, 0.13)]].concat());
                }
                _ => legs(&["thigh", "shin", "foot", "toe"], &human),
            }
            if oddity == Oddity::DeformLegs {
                let controls = design.0.len() - 4..design.0.len();
                design.0[controls].iter_mut().for_each(|bone| bone.tail = None);
                design.chain(Some("hips"), &["thigh+D", "shin+D", "foot+D", "toe+D"], side, &human);
            } else if oddity == Oddity::EndLeaves {
                for (part, end, beyond) in
                    [("upper_arm", points[3], along * 0.6), ("thigh", at(HALF, 0.0), Vec3::NEG_Y * 0.7)]
                {
                    design.bare(Some(&format!("{part}{side}")), &format!("{part}+_end{side}"), end);
                    design.bare(Some(&format!("{part}+_end{side}")), &format!("{part}+_end_end{side}"), end + beyond);
                }
            } else if oddity == Oddity::PropBesidePelvis && sign < 0.0 {
                let grip = points[2].midpoint(points[3]);
                design.chain(Some("root"), &["Prop1"], "", &[grip, grip + Vec3::Z * 0.5]);
            }
        }
        match oddity {
            Oddity::FlatHierarchy => design.0[1..].iter_mut().for_each(|bone| bone.parent = Some("root".into())),
            Oddity::Coat => {
                let copy = |part: &String| {
                    part.split_once('.').map_or(format!("{part}+_coat"), |(stem, side)| format!("{stem}+_coat.{side}"))
                };
                let coat = design.0.iter().map(|bone| Bone {
                    part: copy(&bone.part),
                    parent: bone.parent.as_ref().map(copy),
                    head: bone.head,
                    tail: bone
                        .tail
                        .filter(|_| ["spine", "chest", "upper_arm"].iter().any(|part| bone.part.starts_with(part))),
                });
                design.0.extend(coat.collect::<Vec<_>>());
            }
            _ => {}
        }
        design
    }
}

/// Half the thickness of a box, in metres.
const HALF: f32 = 0.04;

impl Body {
    pub fn new(oddity: Oddity, seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let bones = Design::new(oddity, &mut rng).0;
        // Nothing but names says what hangs from what in a flat hierarchy, or which limbs are the only two.
        let needs_names = matches!(oddity, Oddity::FlatHierarchy | Oddity::ArmsOnly | Oddity::EndLeaves);
        let (style, has_turned_axes) = (rng.usize(..if needs_names { 4 } else { 5 }), rng.bool());
        let tilt = if rng.u8(..3) == 0 { Quat::from_rotation_x(FRAC_PI_2) } else { Quat::IDENTITY };
        let (unit, armature_scale) = *rng.choice(&[(1.0, 1.0), (1.0, 0.01), (0.01, 1.0)]).unwrap();
        let stretch = if oddity == Oddity::UnevenScale { vec3(1.25, 1.0, 0.8) } else { Vec3::ONE };
        let armature = Transform { rotation: tilt.inverse(), scale: stretch * armature_scale, ..Transform::IDENTITY };
        let to_file = Affine3A::from_scale(Vec3::splat(1.0 / unit));

        let mut skeleton = Skeleton::default();
        skeleton.push(Joint { name: "Armature".into(), parent: None, rest: armature, kind: JointKind::Other });
        let mut below_armature = vec![Affine3A::IDENTITY];
        for (index, bone) in bones.iter().enumerate() {
            let axes = vec3(rng.f32(), rng.f32(), rng.f32()) * if has_turned_axes { 3.0 } else { 0.0 };
            let head = armature.to_affine().inverse().transform_point3(bone.head / unit);
            below_armature.push(Affine3A::from_rotation_translation(tilt * Quat::from_scaled_axis(axes), head));
            let parent =
                bones.iter().position(|other| Some(&other.part) == bone.parent.as_ref()).map_or(0, |at| at + 1);
            let rest = Transform::from_affine(below_armature[parent].inverse() * below_armature[index + 1]);
            skeleton.push(Joint {
                name: name_in_style(&bone.part, style, index),
                parent: Some(parent),
                rest,
                kind: JointKind::Bone,
            });
        }
        let world = skeleton.rest_world();
        let bind_scale =
            Affine3A::from_scale(Vec3::splat(if oddity == Oddity::BindPoseAtOtherScale { 100.0 } else { 1.0 }));
        let mut meshes = Vec::new();
        for is_coat in [false, true] {
            let is_in_skin = |bone: &Bone| {
                bone.part.contains("_coat") == is_coat && !(oddity == Oddity::LegsOutsideSkin && is_leg(bone))
            };
            let mut mesh = Mesh { name: if is_coat { "Coat" } else { "Body" }.into(), ..Mesh::default() };
            for (joint, bone) in (1..).zip(&bones).filter(|(_, bone)| is_in_skin(bone)) {
                if let Some(tail) = bone.tail {
                    add_box(&mut mesh, bone.head, tail, bind_scale * to_file);
                }
                mesh.skin.push(SkinBinding { joint, mesh_to_joint: (bind_scale * world[joint]).inverse() });
            }
            if !mesh.skin.is_empty() {
                mesh.node = skeleton.push(Joint {
                    name: mesh.name.clone(),
                    parent: None,
                    rest: Transform::IDENTITY,
                    kind: JointKind::Other,
                });
                meshes.push(mesh);
            }
        }
        if oddity == Oddity::BindPoseAtOtherScale {
            // The nodes stand mid-stride, so that only the bind pose can be the rest pose.
            for (part, turn) in [
                ("thigh.L", Vec3::NEG_X),
                ("shin.L", Vec3::X * 1.2),
                ("spine", vec3(0.45, 0.35, 0.0)),
                ("upper_arm.L", Vec3::NEG_Y),
            ] {
                let joint = 1 + bones.iter().position(|bone| bone.part == part).unwrap();
                let (axes, rest) = (Transform::from_affine(world[joint]).rotation, skeleton.joints()[joint].rest);
                skeleton.set_rest(
                    joint,
                    Transform { rotation: rest.rotation * Quat::from_scaled_axis(axes.inverse() * turn), ..rest },
                );
            }
        }
        let height = bones.iter().filter_map(|bone| bone.tail).map(|tail| tail.y).fold(0.0, f32::max) + HALF;
        Self { scene: Scene { skeleton, meshes, ..Scene::default() }, to_design: to_file.inverse(), height, bones }
    }

    /// The first of `parts` that has skin, or else that exists: its joint, and the two ends of its bone at rest.
    pub fn bone(&self, parts: &[&str]) -> Option<(usize, [Vec3; 2])> {
        let find = |part: &&str| (1..).zip(&self.bones).find(|(_, bone)| bone.part == *part && bone.tail.is_some());
        parts.iter().find_map(find).map(|(joint, bone)| (joint, [bone.head, bone.tail.unwrap()]))
    }
}

fn is_leg(bone: &Bone) -> bool {
    ["thigh", "shin", "foot", "toe"].iter().any(|part| bone.part.starts_with(part))
}

/// Bound to the entry of the skin that comes next.
fn add_box(mesh: &mut Mesh, head: Vec3, tail: Vec3, to_mesh: Affine3A) {
    let along = (tail - head).normalize();
    let across = along.cross(if along.z.abs() > 0.8 { Vec3::Y } else { Vec3::Z }).normalize();
    let first = mesh.positions.len() as u32;
    for corner in 0..8 {
        let sign = |bit: u32| if corner & bit == 0 { -HALF } else { HALF };
        let end = if corner & 4 == 0 { head } else { tail + along * HALF };
        let point = end + across * sign(1) + along.cross(across) * sign(2);
        mesh.positions.push(to_mesh.transform_point3(point.with_y(point.y.max(0.0))));
        mesh.influences.push([mesh.skin.len() as u16, 0, 0, 0]);
        mesh.weights.push([1.0, 0.0, 0.0, 0.0]);
    }
    for [a, b, c, d] in [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]] {
        mesh.triangles.extend([[a, b, c], [a, c, d]].map(|corners| corners.map(|corner: u32| first + corner)));
    }
}
