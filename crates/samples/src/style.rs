//! The naming families: which joints a skeleton has, their axes, and how the puppet moves them.

use glam::{Affine3A, Quat, Vec3};
use rigcast_anim::JointKind;
use rigcast_puppet::{Bone, Pose, Proportions, Side};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// `Hips`, `LeftUpperArm`: a T-pose with no joint rotated, as motion capture often has.
    Plain,
    /// A T-pose in centimetres under an armature scaled by 0.01, with Y along each bone.
    Mixamo,
    /// An A-pose with a root, IK joints, five spine joints, twist joints beside the limbs, and X
    /// along each bone.
    Unreal,
    /// A shallow A-pose, with twist joints inside the limbs and the legs on a joint of their own.
    Daz,
}

pub(crate) struct Node {
    pub name: String,
    pub parent: Option<usize>,
    pub kind: JointKind,
    /// The bone that it rides on, if it moves at all.
    pub bone: Option<Bone>,
    /// Its place on that bone, from 0 at the joint to 1 at the tip.
    pub along: f32,
    pub has_skin: bool,
}

impl Style {
    pub(crate) fn rest(self, body: Proportions) -> Pose {
        match self {
            Self::Plain | Self::Mixamo => Pose::t_pose(body),
            Self::Unreal => Pose::a_pose(body, 48.0),
            Self::Daz => Pose::a_pose(body, 30.0),
        }
    }

    pub(crate) fn nodes(self) -> Vec<Node> {
        let mut nodes: Vec<Node> = Vec::new();
        let fixed = |name: &str, parent, kind| Node {
            name: name.into(),
            parent,
            kind,
            bone: None,
            along: 0.0,
            has_skin: false,
        };
        match self {
            Self::Mixamo => nodes.push(fixed("Armature", None, JointKind::Other)),
            Self::Unreal => nodes.push(fixed("root", None, JointKind::Bone)),
            Self::Plain | Self::Daz => {}
        }
        let top = nodes.len().checked_sub(1);
        let rider = |name: String, parent, bone, along, has_skin| Node {
            name,
            parent,
            kind: JointKind::Bone,
            bone: Some(bone),
            along,
            has_skin,
        };
        let mut carriers: Vec<(Bone, usize)> = Vec::new();
        for bone in Bone::all() {
            let mut parent = carriers.iter().rfind(|(b, _)| Some(*b) == bone.parent()).map(|(_, node)| *node).or(top);
            if self == Self::Daz && matches!(bone, Bone::UpperLeg(_)) {
                if bone.side() == Some(Side::Left) {
                    nodes.push(rider("pelvis".into(), parent, Bone::Hips, -0.15, false));
                }
                parent = nodes.iter().position(|node| node.name == "pelvis");
            }
            let main = nodes.len();
            nodes.push(rider(self.name(bone), parent, bone, 0.0, true));
            carriers.push((bone, main));
            if let Some((name, along, in_chain)) = self.extra(bone) {
                nodes.push(rider(name, Some(main), bone, along, along < 1.0));
                carriers.extend(in_chain.then_some((bone, main + 1)));
            }
        }
        if self == Self::Unreal {
            let foot_root = nodes.len();
            nodes.push(fixed("ik_foot_root", top, JointKind::Bone));
            nodes.push(rider("ik_foot_l".into(), Some(foot_root), Bone::Foot(Side::Left), 0.0, false));
            nodes.push(rider("ik_foot_r".into(), Some(foot_root), Bone::Foot(Side::Right), 0.0, false));
            let hand_root = nodes.len();
            nodes.push(fixed("ik_hand_root", top, JointKind::Bone));
            nodes.push(rider("ik_hand_gun".into(), Some(hand_root), Bone::Hand(Side::Right), 0.0, false));
            nodes.push(rider("ik_hand_l".into(), Some(hand_root + 1), Bone::Hand(Side::Left), 0.0, false));
            nodes.push(rider("ik_hand_r".into(), Some(hand_root + 1), Bone::Hand(Side::Right), 0.0, false));
        }
        nodes
    }

    /// Each node's matrix to the world.
    pub(crate) fn world(self, nodes: &[Node], pose: &Pose) -> Vec<Affine3A> {
        let scale = Vec3::splat(if self == Self::Mixamo { 0.01 } else { 1.0 });
        let place = |node: &Node| {
            let Some(bone) = node.bone else { return Affine3A::from_scale(scale) };
            let (joint, tip) = (pose.body.joint(bone), pose.body.tip(bone));
            let axis = (tip - joint).normalize();
            let roll = match bone {
                Bone::LowerArm(side) if self == Self::Unreal => node.along * pose.roll(Bone::Hand(side)),
                _ => 0.0,
            };
            let axes = match self {
                Self::Plain | Self::Daz => Quat::IDENTITY,
                Self::Mixamo => Quat::from_rotation_arc(Vec3::Y, axis),
                Self::Unreal => Quat::from_rotation_arc(Vec3::X, axis * bone.side().map_or(1.0, Side::sign)),
            };
            let rotation = Quat::from_axis_angle(axis, roll) * axes;
            pose.carry(bone) * Affine3A::from_scale_rotation_translation(scale, rotation, joint.lerp(tip, node.along))
        };
        nodes.iter().map(place).collect()
    }

    fn name(self, bone: Bone) -> String {
        let [mixamo, unreal, daz] = match bone {
            Bone::Hips => ["Hips", "pelvis", "hip"],
            Bone::Spine => ["Spine", "spine_01", "abdomenLower"],
            Bone::Chest => ["Spine1", "spine_03", "abdomenUpper"],
            Bone::UpperChest => ["Spine2", "spine_04", "chestLower"],
            Bone::Neck => ["Neck", "neck_01", "neckLower"],
            Bone::Head => ["Head", "head", "head"],
            Bone::Shoulder(_) => ["Shoulder", "clavicle", "Collar"],
            Bone::UpperArm(_) => ["Arm", "upperarm", "ShldrBend"],
            Bone::LowerArm(_) => ["ForeArm", "lowerarm", "ForearmBend"],
            Bone::Hand(_) => ["Hand", "hand", "Hand"],
            Bone::UpperLeg(_) => ["UpLeg", "thigh", "ThighBend"],
            Bone::LowerLeg(_) => ["Leg", "calf", "Shin"],
            Bone::Foot(_) => ["Foot", "foot", "Foot"],
            Bone::Toes(_) => ["ToeBase", "ball", "Toe"],
            Bone::Finger(_, digit, link) => {
                let (digit, link) = (Bone::DIGITS[digit], link + 1);
                let names = [
                    format!("Hand{digit}{link}"),
                    format!("{}_0{link}", digit.to_lowercase()),
                    format!("{}{link}", digit.replace("Middle", "Mid")),
                ];
                return self.sided(bone, names.each_ref().map(String::as_str));
            }
        };
        self.sided(bone, [mixamo, unreal, daz])
    }

    fn sided(self, bone: Bone, [mixamo, unreal, daz]: [&str; 3]) -> String {
        let [word, suffix, letter] = match bone.side() {
            Some(Side::Left) => ["Left", "_l", "l"],
            Some(Side::Right) => ["Right", "_r", "r"],
            None => [""; 3],
        };
        match self {
            Self::Plain => bone.name(),
            Self::Mixamo => format!("mixamorig:{word}{mixamo}"),
            Self::Unreal => format!("{unreal}{suffix}"),
            Self::Daz => format!("{letter}{daz}"),
        }
    }

    /// A second joint on a bone: its name, its place, and whether the next bone hangs from it.
    fn extra(self, bone: Bone) -> Option<(String, f32, bool)> {
        let tip;
        let (name, along, in_chain) = match (self, bone) {
            (Self::Mixamo, Bone::Head) => ("HeadTop_End", 1.0, false),
            (Self::Mixamo, Bone::Toes(_)) => ("Toe_End", 1.0, false),
            (Self::Mixamo, Bone::Finger(_, digit, 2)) => {
                tip = format!("Hand{}4", Bone::DIGITS[digit]);
                (tip.as_str(), 1.0, false)
            }
            (Self::Unreal, Bone::Spine) => ("spine_02", 0.5, true),
            (Self::Unreal, Bone::UpperChest) => ("spine_05", 0.45, true),
            (Self::Unreal, Bone::UpperArm(_)) => ("upperarm_twist_01", 0.35, false),
            (Self::Unreal, Bone::LowerArm(_)) => ("lowerarm_twist_01", 0.6, false),
            (Self::Unreal, Bone::UpperLeg(_)) => ("thigh_twist_01", 0.35, false),
            (Self::Daz, Bone::UpperChest) => ("chestUpper", 0.4, true),
            (Self::Daz, Bone::Neck) => ("neckUpper", 0.6, true),
            (Self::Daz, Bone::UpperArm(_)) => ("ShldrTwist", 0.5, true),
            (Self::Daz, Bone::LowerArm(_)) => ("ForearmTwist", 0.5, true),
            (Self::Daz, Bone::UpperLeg(_)) => ("ThighTwist", 0.5, true),
            _ => return None,
        };
        Some((self.sided(bone, [name; 3]), along, in_chain))
    }
}
