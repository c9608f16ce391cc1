//! A clip as BVH, which has no rest rotations and no scale: both are baked into the offsets, so
//! that zero rotation is the target's rest pose.

use std::fmt::Write;

use glam::{Affine3A, DVec3, Quat, Vec3};
use rigcast_anim::{Clip, JointKind, Skeleton};

use crate::error::Fallible;
use crate::euler::{self, X_FIRST};
use crate::rigid::{Rigid, world_frames};
use crate::{Asset, Written, names};

struct Bone {
    joint: usize,
    /// Among the bones.
    parent: Option<usize>,
    depth: usize,
    offset: Vec3,
    is_end: bool,
    translates: bool,
}

pub fn write(target: &Asset, clips: &[Clip]) -> Fallible<Written> {
    let skeleton = &target.scene.skeleton;
    let still = Clip {
        name: String::new(),
        duration: 0.0,
        fps: crate::rate::USUAL,
        joints: vec![Default::default(); skeleton.len()],
        curves: Vec::new(),
    };
    let clip = match clips {
        [] => &still,
        [clip] => clip,
        _ => {
            return Err(format!(
                "a BVH file holds one clip, not {}; choose one, or write a file for each",
                clips.len()
            ));
        }
    };
    let rest = skeleton.rest_world();
    let mut bones = bones(skeleton, clip, &rest);
    if bones.is_empty() {
        return Err("the target has no joints to write as BVH".into());
    }
    let pairs: Vec<_> = bones.iter().map(|bone| (bone.joint, bone.parent)).collect();
    let rigid = Rigid::new(&pairs, &rest);
    let size = bones.iter().filter(|bone| bone.parent.is_some()).map(|bone| bone.offset.length()).fold(0.0, f32::max);
    let mut frames: Vec<Vec<(Vec3, Quat)>> = Vec::new();
    for world in world_frames(skeleton, clip) {
        let locals = rigid.locals(&world);
        for (bone, (position, _)) in bones.iter_mut().zip(&locals) {
            // Far from the origin, 32-bit positions alone differ by this much.
            let noise = 1e-4 * size + 1e-6 * world[bone.joint].translation.length();
            bone.translates |= !bone.is_end && position.distance(bone.offset) > noise;
        }
        frames.push(locals);
    }

    let mut text = hierarchy(skeleton, &bones);
    let _ = writeln!(text, "MOTION\nFrames: {}\nFrame Time: {:.9}", frames.len(), 1.0 / clip.fps);
    let (mut text, mut last) = (text.into_bytes(), vec![(Quat::IDENTITY, DVec3::ZERO); bones.len()]);
    for locals in frames {
        for ((bone, (position, rotation)), (last_rotation, angles)) in
            bones.iter().zip(locals).zip(&mut last).filter(|(pair, _)| !pair.0.is_end)
        {
            // A joint that is only carried along differs from frame to frame by rounding alone.
            if !rotation.abs_diff_eq(*last_rotation, 2e-7) {
                (*last_rotation, *angles) = (rotation, euler::nearest(rotation.as_dquat(), X_FIRST, *angles));
            }
            if bone.translates {
                position.as_dvec3().to_array().into_iter().for_each(|value| push_number(&mut text, value));
            }
            X_FIRST.into_iter().for_each(|axis| push_number(&mut text, angles[axis]));
        }
        text.pop();
        text.push(b'\n');
    }
    let lost = (!clip.curves.is_empty()).then(|| format!("BVH holds no curves, so {} are left out", clip.curves.len()));
    Ok(Written { bytes: text, warnings: lost.into_iter().collect() })
}

/// The bones in depth-first order, with the other nodes that are needed to join them into one tree.
fn bones(skeleton: &Skeleton, clip: &Clip, rest: &[Affine3A]) -> Vec<Bone> {
    let (children, joints) = (skeleton.children(), skeleton.joints());
    let has_bones = joints.iter().any(|joint| joint.kind == JointKind::Bone);
    let mut kept: Vec<bool> = (joints.iter().zip(&clip.joints))
        .map(|(joint, tracks)| if has_bones { joint.kind != JointKind::Other } else { !tracks.is_empty() })
        .collect();
    let mut leads_to_bones = kept.clone();
    for joint in (0..joints.len()).rev() {
        let branches = children[joint].iter().filter(|&&child| leads_to_bones[child]).count();
        leads_to_bones[joint] |= branches > 0;
        kept[joint] |= branches > 1;
    }
    let mut bones: Vec<Bone> = Vec::new();
    let mut pending: Vec<_> =
        (0..joints.len()).rev().filter(|&j| joints[j].parent.is_none()).map(|j| (j, None::<usize>)).collect();
    while let Some((joint, mut parent)) = pending.pop() {
        if kept[joint] {
            let origin = parent.map_or(Vec3::ZERO, |parent| rest[bones[parent].joint].translation.into());
            bones.push(Bone {
                joint,
                parent,
                depth: parent.map_or(0, |parent| bones[parent].depth + 1),
                offset: Vec3::from(rest[joint].translation) - origin,
                is_end: joints[joint].kind == JointKind::EndSite && children[joint].is_empty(),
                translates: parent.is_none(),
            });
            parent = Some(bones.len() - 1);
        }
        pending.extend(children[joint].iter().rev().map(|&child| (child, parent)));
    }
    bones
}

fn hierarchy(skeleton: &Skeleton, bones: &[Bone]) -> String {
    let legal = |bone: &Bone| {
        skeleton.name(bone.joint).replace(|c: char| c.is_control() || c.is_whitespace() || c == '{' || c == '}', "_")
    };
    let mut text = String::from("HIERARCHY\n");
    let offset = |offset: Vec3| format!("OFFSET {:.6} {:.6} {:.6}", offset.x, offset.y, offset.z);
    for (index, (bone, name)) in bones.iter().zip(names::distinct(bones.iter().map(legal))).enumerate() {
        let tabs = "\t".repeat(bone.depth);
        let title = if bone.is_end {
            "End Site".into()
        } else {
            format!("{} {name}", if bone.depth == 0 { "ROOT" } else { "JOINT" })
        };
        // Some readers add position channels to the offset and others replace it, so they agree only where it is
        // zero. That suits a root or hips, but a limb that stretches would lose its length at rest.
        let below = || bones[index + 1..].iter().take_while(|other| other.depth > bone.depth).count();
        let stated = if bone.translates && (bone.depth == 0 || 4 * below() > 3 * bones.len()) {
            Vec3::ZERO
        } else {
            bone.offset
        };
        let _ = writeln!(text, "{tabs}{title}\n{tabs}{{\n{tabs}\t{}", offset(stated));
        let next = bones.get(index + 1).map_or(0, |next| next.depth);
        if !bone.is_end {
            let positions = if bone.translates { "6 Xposition Yposition Zposition" } else { "3" };
            let _ = writeln!(text, "{tabs}\tCHANNELS {positions} Zrotation Yrotation Xrotation");
            // Some readers insist that every branch ends in one.
            if next <= bone.depth {
                let _ =
                    writeln!(text, "{tabs}\tEnd Site\n{tabs}\t{{\n{tabs}\t\t{}\n{tabs}\t}}", offset(0.5 * bone.offset));
            }
        }
        (next..=bone.depth).rev().for_each(|depth| text.extend(std::iter::repeat_n("\t", depth).chain(["}\n"])));
    }
    text
}

/// To six decimals and a space, by way of an integer: formatting floats would take most of the time.
fn push_number(text: &mut Vec<u8>, value: f64) {
    let millionths = (value.abs() * 1e6 + 0.5) as u64;
    if value < 0.0 && millionths > 0 {
        text.push(b'-');
    }
    let mut digits = itoa::Buffer::new();
    text.extend_from_slice(digits.format(millionths / 1_000_000).as_bytes());
    // The leading 1 keeps the fraction's zeros, and its place goes to the point.
    let point = text.len();
    text.extend_from_slice(digits.format(1_000_000 + millionths % 1_000_000).as_bytes());
    text[point] = b'.';
    text.push(b' ');
}
