//! Changes made to a source before anything is read from it, so that contacts are found in the result.

use glam::{Quat, Vec3};
use rigcast_anim::Curve;

use super::Motion;
use crate::figure::Figure;
use crate::geometry::mirrored;
use crate::lanes::{Real, Turn, Vector, WIDE};
use crate::spec::ClipSpec;

/// The name of the other side's twin, or the name itself.
fn opposite(name: &str) -> String {
    let words = [("Left", "Right"), ("left", "right")].into_iter().flat_map(|(a, b)| [(a, b), (b, a)]);
    let endings =
        ["_", "."].into_iter().flat_map(|mark| ["LR", "RL", "lr", "rl"].map(|sides| (mark, sides.split_at(1))));
    let by_word = words.filter(|(from, _)| name.contains(from)).map(|(from, to)| name.replacen(from, to, 1));
    let by_ending = endings
        .filter_map(|(mark, (from, to))| Some(format!("{}{mark}{to}", name.strip_suffix(from)?.strip_suffix(mark)?)));
    by_word.chain(by_ending).next().unwrap_or_else(|| name.to_owned())
}

/// Each joint's twin: by its place in the opposite chain, or else by its name.
fn twins(figure: &Figure) -> Vec<usize> {
    let rig = &figure.rig;
    let by_name = |joint: usize| rig.labels.get(joint).and_then(|label| rig.joint(&opposite(label))).unwrap_or(joint);
    let mut twins: Vec<usize> = (0..=rig.tree.world()).map(by_name).collect();
    for chain in &rig.chains {
        let other = rig.chain_index(&opposite(&chain.name)).map_or(chain, |index| &rig.chains[index]);
        twins[rig.roll_carrier(chain)] = rig.roll_carrier(other);
        chain.joints.iter().zip(&other.joints).for_each(|(&joint, &twin)| twins[joint] = twin);
    }
    twins
}

/// Swaps left for right. Turns are reflected as seen from the T-pose, which is symmetric where the rest need not be.
pub fn mirror(figure: &Figure, motion: &mut Motion, curves: &mut [Curve], about: &mut ClipSpec) {
    let (twins, neutral) = (twins(figure), &figure.t_pose.turn);
    for pose in &mut motion.blocks {
        let original = pose.clone();
        for (joint, &twin) in twins.iter().enumerate() {
            let Turn { v, w } = original.turn[twin] * neutral[twin].inverse();
            pose.turn[joint] = Turn { v: v.scaled(-mirrored(Vec3::ONE)), w } * neutral[joint];
            pose.at[joint] = original.at[twin].scaled(mirrored(Vec3::ONE));
            if let Some(scale) = pose.scale.get_mut(joint) {
                *scale = original.scale[twin];
            }
        }
    }
    curves.iter_mut().for_each(|curve| curve.name = opposite(&curve.name));
    about.contacts = about.contacts.drain(..).map(|(chain, ranges)| (opposite(&chain), ranges)).collect();
    about.reach.iter_mut().for_each(|reach| reach.chain = opposite(&reach.chain));
    for marker in about.markers.values_mut() {
        let [x, y, z] = marker.rotation;
        (marker.position, marker.rotation) = (mirrored(marker.position.into()).into(), [x, -y, -z]);
        for name in [&mut marker.joint, &mut marker.source_joint].into_iter().flatten() {
            *name = opposite(name);
        }
    }
}

/// Makes the last frame the first again, travel aside, by spreading their difference over the clip.
pub fn close_loop(figure: &Figure, motion: &mut Motion, curves: &mut [Curve]) {
    let (rig, last, travel) = (&figure.rig, motion.frames - 1, motion.travel(figure));
    let share = |frame: usize| frame.min(last) as f32 / last.max(1) as f32;
    let gap = |&joint: &usize| {
        let ((first_turn, first_at), (last_turn, last_at)) = (motion.joint(0, joint), motion.joint(last, joint));
        (joint, last_turn.inverse() * first_turn, first_at + travel - last_at)
    };
    let gaps: Vec<(usize, Quat, Vec3)> = rig.tree.subtree(rig.pelvis).iter().map(gap).collect();
    for (block, pose) in motion.blocks.iter_mut().enumerate() {
        let shares = Real(std::array::from_fn::<_, WIDE, _>(|lane| share(block * WIDE + lane)));
        for &(joint, turn, shift) in &gaps {
            pose.turn[joint] = pose.turn[joint] * Turn::from(turn).scaled(shares);
            pose.at[joint] = pose.at[joint] + Vector::from(shift) * shares;
        }
    }
    for values in curves.iter_mut().map(|curve| &mut curve.track.values) {
        let gap = values[0] - values[last];
        values.iter_mut().enumerate().for_each(|(frame, value)| *value += gap * share(frame));
    }
}
