//! The bones that a stream can name, which are Unity's `HumanBodyBones`. Parents come first.

use std::collections::HashMap;
use std::sync::LazyLock;

use glam::Vec3;

pub const COUNT: usize = 55;
pub const HIPS: usize = 0;

pub struct Bone {
    pub name: String,
    /// Its name in VRM 1.0.
    pub role: String,
    pub parent: Option<usize>,
    /// From its parent in an adult's T-pose, for a sender that gives rotations alone.
    pub usual_offset: Vec3,
    pub is_required: bool,
}

/// A name, its parent's, the usual offset in centimetres, and whether a humanoid needs it.
type Row = (&'static str, &'static str, [f32; 3], bool);

const MIDDLE: [Row; 7] = [
    ("Hips", "", [0.0, 96.0, 0.0], true),
    ("Spine", "Hips", [0.0, 8.0, 0.0], true),
    ("Chest", "Spine", [0.0, 12.0, 0.0], false),
    ("UpperChest", "Chest", [0.0, 12.0, 0.0], false),
    ("Neck", "UpperChest", [0.0, 16.0, -1.0], false),
    ("Head", "Neck", [0.0, 10.0, 1.0], true),
    ("Jaw", "Head", [0.0, 1.0, 3.0], false),
];
const LEFT: [Row; 9] = [
    ("Eye", "Head", [3.0, 7.0, 8.0], false),
    ("UpperLeg", "Hips", [9.0, -4.0, 0.0], true),
    ("LowerLeg", "UpperLeg", [0.0, -42.0, 0.0], true),
    ("Foot", "LowerLeg", [0.0, -41.0, 0.0], true),
    ("Toes", "Foot", [0.0, -7.0, 13.0], false),
    ("Shoulder", "UpperChest", [3.0, 12.0, 0.0], false),
    ("UpperArm", "Shoulder", [14.0, 0.0, -1.0], true),
    ("LowerArm", "UpperArm", [27.0, 0.0, 0.0], true),
    ("Hand", "LowerArm", [25.0, 0.0, 0.0], true),
];
/// Each finger of the left hand, with the offset of its first joint and of the two others.
const FINGERS: [(&str, [[f32; 3]; 2]); 5] = [
    ("Thumb", [[2.5, -1.0, 2.5], [2.5, 0.0, 2.5]]),
    ("Index", [[9.0, 0.0, 2.5], [3.0, 0.0, 0.0]]),
    ("Middle", [[9.2, 0.0, 0.5], [3.3, 0.0, 0.0]]),
    ("Ring", [[8.8, 0.0, -1.4], [3.0, 0.0, 0.0]]),
    ("Little", [[8.0, 0.0, -3.2], [2.4, 0.0, 0.0]]),
];
const PHALANGES: [&str; 3] = ["Proximal", "Intermediate", "Distal"];

pub static BONES: LazyLock<Vec<Bone>> = LazyLock::new(|| {
    let mut bones: Vec<Bone> = Vec::with_capacity(COUNT);
    let mut add = |side: &str, name: &str, parent: &str, offset: [f32; 3], is_required: bool| {
        let (name, parents) = (format!("{side}{name}"), [format!("{side}{parent}"), parent.to_owned()]);
        let role = name[..1].to_lowercase() + &name[1..];
        bones.push(Bone {
            role: role.replace("ThumbProximal", "ThumbMetacarpal").replace("ThumbIntermediate", "ThumbProximal"),
            name,
            parent: bones.iter().position(|bone| parents.contains(&bone.name)),
            usual_offset: Vec3::from(offset) * Vec3::new(if side == "Right" { -0.01 } else { 0.01 }, 0.01, 0.01),
            is_required,
        });
    };
    MIDDLE.into_iter().for_each(|(name, parent, offset, is_required)| add("", name, parent, offset, is_required));
    for side in ["Left", "Right"] {
        LEFT.into_iter().for_each(|(name, parent, offset, is_required)| add(side, name, parent, offset, is_required));
        for (finger, offsets) in FINGERS {
            let mut parent = "Hand".to_owned();
            for (place, name) in PHALANGES.map(|phalanx| format!("{finger}{phalanx}")).into_iter().enumerate() {
                add(side, &name, &parent, offsets[place.min(1)], false);
                parent = name;
            }
        }
    }
    bones
});

/// Senders differ in the case of the first letter.
pub fn find(name: &str) -> Option<usize> {
    static BY_NAME: LazyLock<HashMap<String, usize>> =
        LazyLock::new(|| BONES.iter().map(|bone| bone.name.to_ascii_lowercase()).zip(0..).collect());
    BY_NAME.get(&name.to_ascii_lowercase()).copied()
}

/// The bones above one, nearest first.
pub fn ancestors(bone: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(BONES[bone].parent, |&above| BONES[above].parent)
}
