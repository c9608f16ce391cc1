//! The `fk` op.

mod folding;
mod pairing;
mod translation;

use glam::Quat;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Op, Settings, Stage};
use crate::frame::Frame;
use crate::lanes::{Real, Turn, vectorised};
use crate::pose::{SourcePose, Stale};
use crate::stack::Binder;
use folding::Fold;
pub use pairing::local_copy;
use pairing::{Drive, Link};
use translation::Mover;

/// Turns each chain's joints as the source's turn from their retarget pose.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Fk {
    /// How the joints of two chains pair up.
    rotation: Rotation,
    /// 0 keeps the pose so far, and above 1 exaggerates.
    rotation_weight: f32,
    /// How joints' offsets from their parents are carried over.
    translation: Translation,
    /// How much of that is taken.
    translation_weight: f32,
    /// Carries animated joint scale over too. Later ops do not see its effect on children.
    scale: bool,
}

impl Default for Fk {
    fn default() -> Self {
        Self {
            rotation: Rotation::Auto,
            rotation_weight: 1.0,
            translation: Translation::None,
            translation_weight: 1.0,
            scale: false,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Rotation {
    /// Limbs and fingers joint to joint, a limb of another build by where it ends, and other chains `interpolated`.
    Auto,
    /// By position along the chain's length. The last joints always pair.
    Interpolated,
    /// In order from the start; joints left over keep their pose.
    OneToOne,
    /// In order from the end.
    OneToOneReversed,
    /// Lays the joints along the source chain's shape, at its own size.
    MatchChain,
    /// Lays the joints along the source chain's shape, resized to the target's length.
    MatchScaledChain,
    /// Copies local rotations as they are, for rigs with the same joint axes.
    CopyLocal,
    /// Leaves rotations alone.
    None,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Translation {
    /// Bones keep their length.
    None,
    /// The source's offsets, times the ratio of the two characters' sizes.
    GloballyScaled,
    /// The source's offsets as they are.
    Absolute,
    /// Every bone stretches as the whole source chain does.
    StretchUniformly,
    /// Each bone stretches as its source bone does.
    StretchPerBone,
    /// The source's change of offset, turned onto the target's bone and scaled to its length.
    OrientAndScale,
}

/// A joint that is not only turned.
struct Moved {
    joint: usize,
    mover: Option<Mover>,
    /// The source joint whose scale it takes.
    grows_like: Option<usize>,
}

pub struct Bound {
    /// By joint.
    drives: Vec<Option<Drive>>,
    moved: Vec<Moved>,
    folds: Vec<Fold>,
    rotation_weight: f32,
}

impl Settings for Fk {
    const NAME: &'static str = "fk";
    const STAGE: Stage = Stage::Chains;
    const EXAMPLE: &'static str = r#"[[op]]
type = "pelvis"

[[op]]
type = "fk"

# A second pass lets the arms stretch as the source's do.
[[op]]
type = "fk"
name = "stretchy-arms"
chains = ["LeftArm", "RightArm"]
translation = "stretch_per_bone"
"#;
    type Op = Bound;

    fn bind(self, binder: &mut Binder) -> Option<Bound> {
        let (pair, tree) = (binder.pair, &binder.target().tree);
        let (mut drives, mut moved): (Vec<_>, _) = ((0..tree.world()).map(|_| None).collect(), Vec::new());
        let mut folds = Vec::new();
        for (index, onto) in binder.chains() {
            let Some(from) = pair.source_chain(index) else { continue };
            let link = Link::new(pair, from, onto);
            folds.extend(Fold::new(&link).filter(|_| self.rotation == Rotation::Auto));
            for (place, (&joint, drive)) in onto.joints.iter().zip(link.drives(self.rotation)).enumerate() {
                let mover = Mover::new(&link, place, self.translation, self.translation_weight);
                let grows_like = self.scale.then(|| link.counterpart(place));
                moved.retain(|earlier: &Moved| earlier.joint != joint);
                moved.extend((mover.is_some() || self.scale).then_some(Moved { joint, mover, grows_like }));
                drives[joint] = drive;
            }
        }
        Some(Bound { drives, moved, folds, rotation_weight: self.rotation_weight })
    }
}

#[inline(always)]
fn carried<const N: usize>(source: &SourcePose<N>, (joint, transfer): (usize, Quat)) -> Turn<N> {
    source.turn[joint] * transfer
}

impl Op for Bound {
    type Memory = ();
    const NEEDS_SETTLED: bool = false;

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, _: &[Real<N>]) {
        let (source, pose) = (frame.source, &mut frame.state.pose);
        let (source_tree, tree) = (&frame.pair.source.rig.tree, &frame.pair.target.rig.tree);
        for &Moved { joint, ref mover, grows_like } in &self.moved {
            if let Some(mover) = mover {
                pose.shift[joint] = mover.shift(source, pose.shift[joint]);
            }
            if let Some(model) = grows_like {
                pose.growth[joint] = source.growth(source_tree, model);
            }
        }
        let weighted = self.rotation_weight != 1.0;
        let (turns, locals) = (&mut pose.turn[..], &mut pose.local);
        vectorised!(N, {
            for &joint in tree.order() {
                let parent = tree.parent[joint];
                let Some(drive) = &self.drives[joint] else {
                    turns[joint] = if locals.is_touched(joint) { turns[parent] * locals[joint] } else { turns[parent] };
                    continue;
                };
                drive.turn(source, turns, (parent, joint));
                let local = (turns[parent].inverse() * turns[joint]).renormalized();
                if weighted {
                    // Children are aimed from the full turn, so that each joint is weighted alone.
                    blend(&mut locals[joint], local, self.rotation_weight);
                } else {
                    locals[joint] = local;
                }
            }
        });
        pose.stale = if weighted { Stale::TurnsAndPositions } else { Stale::Positions };
        for fold in &self.folds {
            pose.settle(tree);
            fold.apply(tree, source, pose, self.rotation_weight);
        }
    }
}

#[inline(never)]
fn blend<const N: usize>(turn: &mut Turn<N>, toward: Turn<N>, weight: f32) {
    *turn = turn.slerp(toward, weight);
}
