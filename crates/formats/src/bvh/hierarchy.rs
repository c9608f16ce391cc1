//! The `HIERARCHY` section.

use glam::Vec3;
use rigcast_anim::{Joint, JointKind, Skeleton, Transform};

use super::text::Text;
use crate::error::Fallible;
use crate::limits;

/// One column of the motion, with its axis: 0 for X to 2 for Z.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Channel {
    Position(usize),
    Rotation(usize),
    Scale(usize),
}

#[derive(Default)]
pub struct Hierarchy {
    pub skeleton: Skeleton,
    /// Each `CHANNELS` line with its joint, in the order of the columns.
    pub channels: Vec<(usize, Vec<Channel>)>,
}

/// Reads up to and including `MOTION`, or to the end of a file that has no motion.
pub fn parse(text: &mut Text) -> Fallible<Hierarchy> {
    // Some programs put a comment or a title first.
    let mut first = *text;
    while !text.accept("HIERARCHY") {
        if text.word().is_empty() {
            return Err(first.unexpected("`HIERARCHY`, as a BVH file starts"));
        }
    }
    let Hierarchy { mut skeleton, mut channels } = Hierarchy::default();
    let mut open: Vec<usize> = Vec::new();
    loop {
        let parent = open.last().copied();
        let (name, kind) = match parent {
            _ if text.accept("ROOT") || text.accept("JOINT") => (text.name(), JointKind::Bone),
            None if skeleton.is_empty() => return Err(text.unexpected("`ROOT`")),
            None if text.accept("MOTION") || !text.advance() => return Ok(Hierarchy { skeleton, channels }),
            None => return Err(text.unexpected("`MOTION`")),
            Some(joint) if text.accept("End") || text.accept("EndSite") => {
                text.name();
                (format!("{}_end", skeleton.name(joint)), JointKind::EndSite)
            }
            Some(joint) => {
                if text.accept("OFFSET") {
                    let offset = Vec3::new(text.number()? as f32, text.number()? as f32, text.number()? as f32);
                    skeleton.set_rest(joint, Transform::from_translation(offset));
                } else if text.accept("CHANNELS") {
                    channels.push((joint, channel_list(text)?));
                } else if text.accept("}") {
                    open.pop();
                } else {
                    return Err(text.unexpected("`OFFSET`, `CHANNELS`, `JOINT`, `End Site` or `}`"));
                }
                continue;
            }
        };
        text.expect("{")?;
        limits::check("joints", skeleton.len() + 1, limits::JOINTS)
            .and(limits::check("levels of nested joints", open.len() + 1, limits::DEPTH))
            .and(limits::check("bytes in a name", name.len(), limits::NAME_BYTES))
            .map_err(|cause| text.fault(cause))?;
        let name = if name.is_empty() { format!("#{}", skeleton.len()) } else { name };
        open.push(skeleton.push(Joint { name, parent, rest: Transform::IDENTITY, kind }));
    }
}

fn channel_list(text: &mut Text) -> Fallible<Vec<Channel>> {
    let count = text.number()?;
    if count.fract() != 0.0 || !(0.0..=9.0).contains(&count) {
        return Err(text.fault(format!("a joint has 0 to 9 channels, not {count}")));
    }
    let channel = |text: &mut Text| {
        let mut before = *text;
        let word = text.word().to_ascii_lowercase();
        match word.split_first() {
            Some((letter @ b'x'..=b'z', b"position")) => Ok(Channel::Position(usize::from(letter - b'x'))),
            Some((letter @ b'x'..=b'z', b"rotation")) => Ok(Channel::Rotation(usize::from(letter - b'x'))),
            Some((letter @ b'x'..=b'z', b"scale")) => Ok(Channel::Scale(usize::from(letter - b'x'))),
            _ => Err(before.unexpected(&format!("one of {count} channels, such as `Xposition` or `Zrotation`"))),
        }
    };
    (0..count as usize).map(|_| channel(text)).collect()
}
