//! How a joint's offset from its parent follows the source's.

use glam::{Quat, Vec3};

use super::Translation;
use super::pairing::Link;
use crate::geometry::swing;
use crate::lanes::{Real, Turn, Vector};
use crate::pose::SourcePose;

enum Rule {
    /// The offset of a source joint from its parent, turned and scaled, plus a constant.
    Offset { parent: usize, joint: usize, turn: Quat, scale: f32, plus: Vec3 },
    /// The offset at rest, stretched as a run of source joints is from its `length`.
    Stretch { run: Vec<usize>, length: f32, offset: Vec3 },
}

pub struct Mover {
    rule: Rule,
    weight: f32,
}

impl Mover {
    pub fn new(link: &Link, place: usize, mode: Translation, weight: f32) -> Option<Self> {
        let (pair, own) = (link.pair, link.onto.joints[place]);
        let (source, tree, joint) = (&pair.source, &pair.target.rig.tree, link.counterpart(place));
        let parent = source.rig.tree.parent[joint];
        let (offset, model) = (tree.offset[own], source.standing.offset(&source.rig.tree, joint));
        let copied = |scale| Rule::Offset {
            parent,
            joint,
            turn: pair.transfer(parent, tree.parent[own]).inverse(),
            scale,
            plus: -offset,
        };
        let stretch = |run: Vec<usize>| {
            Some(source.standing.length(&run)).filter(|length| *length > 1e-9).map(|length| Rule::Stretch {
                run,
                length,
                offset,
            })
        };
        let rule = match mode {
            Translation::None => return None,
            Translation::GloballyScaled => copied(pair.ratio),
            Translation::Absolute => copied(1.0),
            Translation::StretchUniformly if place == 0 => return None,
            Translation::StretchUniformly => stretch(link.from.joints.clone())?,
            Translation::StretchPerBone => stretch(vec![parent, joint])?,
            Translation::OrientAndScale => {
                let turn = swing(model, offset);
                let scale = if model.length() > 1e-9 { offset.length() / model.length() } else { pair.ratio };
                Rule::Offset { parent, joint, turn, scale, plus: turn * model * -scale }
            }
        };
        Some(Self { rule, weight })
    }

    pub fn shift<const N: usize>(&self, source: &SourcePose<N>, before: Vector<N>) -> Vector<N> {
        let shift = match self.rule {
            Rule::Offset { parent, joint, turn, scale, plus } => {
                Turn::from(turn).rotate(source.relative(parent, joint).1) * scale + plus
            }
            Rule::Stretch { ref run, length, offset } => {
                let now = run
                    .windows(2)
                    .fold(Real::ZERO, |sum, bone| sum + (source.at[bone[1]] - source.at[bone[0]]).length());
                Vector::from(offset) * (now / length - 1.0)
            }
        };
        before.lerp(shift, self.weight)
    }
}
