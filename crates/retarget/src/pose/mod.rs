//! The poses that ops read and write, on `N` frames at once. Lists are by joint, with the world last.

mod edits;
mod source;

use glam::{Quat, Vec3};

pub use source::{Local, SourcePose};

use crate::figure::Stance;
use crate::lanes::{Turn, Vector, vectorised};
use crate::rig::tree::Tree;
use edits::Edits;

/// The joints of either pose, in model space.
#[derive(Clone, Copy)]
pub struct Joints<'a, const N: usize> {
    pub turn: &'a [Turn<N>],
    pub at: &'a [Vector<N>],
}

/// What of a pose is out of date. It is left so between ops that need only local turns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stale {
    Nothing,
    Positions,
    TurnsAndPositions,
}

/// The target's joints. `local` and `shift` are the pose; `turn` and `at` follow from them.
#[derive(Clone, Debug)]
pub struct Pose<const N: usize> {
    /// The turn from the parent.
    pub local: Edits<Turn<N>>,
    /// Added to the offset from the parent at rest.
    pub shift: Edits<Vector<N>>,
    /// Multiplies the local scale when the pose is written. Ops do not see its effect on children.
    pub growth: Edits<Vector<N>>,
    pub turn: Vec<Turn<N>>,
    pub at: Vec<Vector<N>>,
    pub stale: Stale,
}

#[inline(always)]
fn offset<const N: usize>(shift: &Edits<Vector<N>>, tree: &Tree, joint: usize) -> Vector<N> {
    let at_rest = Vector::from(tree.offset[joint]);
    if shift.is_touched(joint) { at_rest + shift[joint] } else { at_rest }
}

impl<const N: usize> Pose<N> {
    pub fn new(tree: &Tree, stance: &Stance) -> Self {
        let joints = 0..tree.world();
        // Rounding must not make a joint that is at rest look posed.
        let shift = |joint: usize| {
            let shift = stance.offset(tree, joint) - tree.offset[joint];
            if shift.length() > 2e-6 * (tree.at(joint).length() + 1e-3) { shift.into() } else { Vector::ZERO }
        };
        Self {
            local: Edits::new(joints.clone().map(|joint| stance.local(tree, joint).into()).collect(), Turn::NONE),
            shift: Edits::new(joints.map(shift).collect(), Vector::ZERO),
            growth: Edits::new(vec![Vector::ONE; tree.world()], Vector::ONE),
            turn: stance.turn.iter().map(|&turn| turn.into()).collect(),
            at: stance.at.iter().map(|&at| at.into()).collect(),
            stale: Stale::Nothing,
        }
    }

    /// Goes back to the pose that this one is a clone of.
    pub fn restore(&mut self, original: &Self) {
        self.local.restore(&original.local);
        self.shift.restore(&original.shift);
        self.growth.restore(&original.growth);
        self.stale = Stale::TurnsAndPositions;
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.local.copy_from(&other.local);
        self.shift.copy_from(&other.shift);
        self.growth.copy_from(&other.growth);
        self.turn.copy_from_slice(&other.turn);
        self.at.copy_from_slice(&other.at);
        self.stale = other.stale;
    }

    #[inline(always)]
    pub fn joints(&self) -> Joints<'_, N> {
        Joints { turn: &self.turn, at: &self.at }
    }

    pub fn joint(&self, joint: usize, lane: usize) -> (Quat, Vec3) {
        (self.turn[joint].lane(lane), self.at[joint].lane(lane))
    }

    #[inline(always)]
    pub fn bone(&self, from: usize, to: usize) -> Vector<N> {
        self.at[to] - self.at[from]
    }

    /// Brings the `turn` and `at` of some joints, parents first, up to date with their parents.
    pub fn place(&mut self, tree: &Tree, joints: &[usize]) {
        let (turn, at, local, shift) = (&mut self.turn[..], &mut self.at[..], &self.local, &self.shift);
        vectorised!(N, {
            for &joint in joints {
                let (parent, above) = (tree.parent[joint], turn[tree.parent[joint]]);
                at[joint] = at[parent] + above.rotate(offset(shift, tree, joint));
                turn[joint] = if local.is_touched(joint) { above * local[joint] } else { above };
            }
        });
    }

    /// Brings a joint and all below it up to date.
    pub fn refresh(&mut self, tree: &Tree, joint: usize) {
        self.place(tree, tree.subtree(joint));
    }

    /// As `refresh`, but leaves the joints under `end` out of date.
    pub fn refresh_up_to(&mut self, tree: &Tree, joint: usize, end: usize) {
        tree.subtree_up_to(joint, end).into_iter().for_each(|run| self.place(tree, run));
    }

    /// Brings all that is stale up to date.
    pub fn settle(&mut self, tree: &Tree) {
        match std::mem::replace(&mut self.stale, Stale::Nothing) {
            Stale::Nothing => {}
            Stale::TurnsAndPositions => self.place(tree, tree.order()),
            Stale::Positions => {
                let (turn, at, shift) = (&self.turn[..], &mut self.at[..], &self.shift);
                vectorised!(N, {
                    for &joint in tree.order() {
                        let parent = tree.parent[joint];
                        at[joint] = at[parent] + turn[parent].rotate(offset(shift, tree, joint));
                    }
                });
            }
        }
    }

    /// Sets a joint's turn, and leaves the joints below it out of date.
    #[inline(always)]
    pub fn aim(&mut self, tree: &Tree, joint: usize, turn: Turn<N>) {
        self.local[joint] = (self.turn[tree.parent[joint]].inverse() * turn).renormalized();
        self.turn[joint] = turn;
    }

    /// Sets a joint's position, and leaves the joints below it out of date.
    #[inline(always)]
    pub fn put(&mut self, tree: &Tree, joint: usize, at: Vector<N>) {
        let parent = tree.parent[joint];
        self.shift[joint] = self.turn[parent].inverse().rotate(at - self.at[parent]) - tree.offset[joint];
        self.at[joint] = at;
    }

    /// After a joint was aimed or put, leaves its children where they were.
    pub fn keep_children(&mut self, tree: &Tree, joint: usize) {
        for child in tree.children(joint) {
            self.put(tree, child, self.at[child]);
            self.aim(tree, child, self.turn[child]);
        }
    }

    /// Moves a joint, and all below it, in model space.
    #[inline(always)]
    pub fn translate(&mut self, tree: &Tree, joint: usize, by: Vector<N>) {
        self.shift[joint] = self.shift[joint] + self.turn[tree.parent[joint]].inverse().rotate(by);
        self.carry(tree.subtree(joint), by);
    }

    /// Brings positions up to date after a move that turned nothing.
    #[inline(always)]
    pub fn carry(&mut self, joints: &[usize], by: Vector<N>) {
        for &joint in joints {
            self.at[joint] = self.at[joint] + by;
        }
    }

    /// A joint's local translation in the file's own hierarchy, axes and unit; `None` if it is at rest in every lane.
    /// This and the local rotation need a settled pose only where the tree [reparents](Tree::reparents).
    #[inline(always)]
    pub fn local_translation(&self, tree: &Tree, joint: usize) -> Option<Vector<N>> {
        let parent = tree.file_parent[joint];
        let shift = if parent != tree.parent[joint] {
            self.turn[parent].inverse().rotate(self.bone(parent, joint)) - (tree.at(joint) - tree.at(parent))
        } else if !self.shift.is_touched(joint) || self.shift[joint].is_zero() {
            return None;
        } else {
            self.shift[joint]
        };
        let (to_parent, factor) = tree.to_local_translation(joint);
        Some(Turn::from(to_parent).rotate(shift) * factor + tree.locals[joint].translation)
    }

    #[inline(always)]
    pub fn local_rotation(&self, tree: &Tree, joint: usize) -> Option<Turn<N>> {
        let (parent, [x, y, z, w]) = (tree.file_parent[joint], &tree.conversions[joint].to_local);
        let turn = if parent != tree.parent[joint] {
            (self.turn[parent].inverse() * self.turn[joint]).renormalized()
        } else if !self.local.is_touched(joint) || self.local[joint].v.is_zero() {
            return None;
        } else {
            self.local[joint]
        };
        Some(Turn { v: Vector { x: turn.weighed(x), y: turn.weighed(y), z: turn.weighed(z) }, w: turn.weighed(w) })
    }

    #[inline(always)]
    pub fn local_scale(&self, tree: &Tree, joint: usize) -> Option<Vector<N>> {
        if !self.growth.is_touched(joint) || (self.growth[joint] - Vector::ONE).is_zero() {
            return None;
        }
        Some(self.growth[joint].scaled(tree.locals[joint].scale))
    }
}
