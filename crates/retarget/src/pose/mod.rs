//! The poses that ops read and write, on `N` frames at once. Lists are by joint, with the world last.

use glam::{Quat, Vec3};
use rigcast_anim::Transform;

use crate::figure::Stance;
use crate::lanes::{Real, Turn, Vector};
use crate::rig::tree::{Tree, fold_scale};

/// The source's joints in model space.
#[derive(Clone, Debug)]
pub struct SourcePose<const N: usize> {
    pub turn: Vec<Turn<N>>,
    pub at: Vec<Vector<N>>,
    /// Local scales; empty where none is animated.
    pub scale: Vec<Vector<N>>,
}

/// One joint's local transform in each lane.
#[derive(Clone, Copy)]
pub struct Local<const N: usize> {
    pub translation: Vector<N>,
    pub rotation: Turn<N>,
    /// `None` for the scale at rest.
    pub scale: Option<Vector<N>>,
}

impl<const N: usize> From<Transform> for Local<N> {
    fn from(local: Transform) -> Self {
        Self { translation: local.translation.into(), rotation: local.rotation.into(), scale: Some(local.scale.into()) }
    }
}

impl<const N: usize> SourcePose<N> {
    pub fn new(tree: &Tree, scaled: bool) -> Self {
        let count = tree.rest.len();
        let scale = vec![Vector::ONE; if scaled { count } else { 0 }];
        Self { turn: vec![Turn::NONE; count], at: vec![Vector::ZERO; count], scale }
    }

    /// Forward kinematics. `sizes` is scratch, one a joint.
    pub fn set(&mut self, tree: &Tree, sizes: &mut [Real<N>], mut local_of: impl FnMut(usize) -> Local<N>) {
        let world = tree.world();
        (self.turn[world], sizes[world]) = (tree.rest[world].axes.into(), tree.rest[world].size.into());
        for (joint, rest) in tree.locals.iter().enumerate() {
            let (local, parent) = (local_of(joint), tree.file_parent[joint]);
            let (size, flip) = fold_scale(rest.scale);
            let scale = local.scale.unwrap_or(rest.scale.into());
            let resized = scale != rest.scale.into();
            let size = if resized { (scale.x * scale.y * scale.z).map(libm::cbrtf) } else { size.into() };
            self.at[joint] = self.at[parent] + self.turn[parent].rotate(local.translation * sizes[parent]);
            let turn = self.turn[parent] * local.rotation;
            self.turn[joint] = if flip == Quat::IDENTITY { turn } else { turn * flip };
            sizes[joint] = sizes[parent] * size;
            if let Some(kept) = self.scale.get_mut(joint) {
                *kept = scale;
            }
        }
        for (turn, rest) in self.turn.iter_mut().zip(&tree.rest) {
            *turn = (*turn * rest.axes.inverse()).normalized();
        }
    }

    pub fn joint(&self, joint: usize, lane: usize) -> (Quat, Vec3) {
        (self.turn[joint].lane(lane), self.at[joint].lane(lane))
    }

    pub fn copy_lane<const M: usize>(&mut self, other: &SourcePose<M>, lane: usize) {
        self.turn.iter_mut().zip(&other.turn).for_each(|(own, other)| *own = other.lane(lane).into());
        self.at.iter_mut().zip(&other.at).for_each(|(own, other)| *own = other.lane(lane).into());
        self.scale.truncate(other.scale.len());
        self.scale.iter_mut().zip(&other.scale).for_each(|(own, other)| *own = other.lane(lane).into());
    }

    /// The turn from another joint, and the offset from it with its turn undone.
    pub fn relative(&self, parent: usize, joint: usize) -> (Turn<N>, Vector<N>) {
        let undo = self.turn[parent].inverse();
        (undo * self.turn[joint], undo.rotate(self.at[joint] - self.at[parent]))
    }

    /// A joint's scale over its scale at rest.
    pub fn growth(&self, tree: &Tree, joint: usize) -> Vector<N> {
        let rest = tree.locals[joint].scale;
        self.scale
            .get(joint)
            .filter(|_| rest.recip().is_finite())
            .map_or(Vector::ONE, |scale| scale.scaled(rest.recip()))
    }
}

/// The target's joints. `local` and `shift` are the pose; `turn` and `at` follow from them.
#[derive(Clone, Debug)]
pub struct Pose<const N: usize> {
    /// The turn from the parent.
    pub local: Vec<Turn<N>>,
    /// Added to the offset from the parent at rest.
    pub shift: Vec<Vector<N>>,
    /// Multiplies the local scale when the pose is written. Ops do not see its effect on children.
    pub growth: Vec<Vector<N>>,
    pub turn: Vec<Turn<N>>,
    pub at: Vec<Vector<N>>,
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
            local: joints.clone().map(|joint| stance.local(tree, joint).into()).collect(),
            shift: joints.map(shift).collect(),
            growth: vec![Vector::ONE; tree.world()],
            turn: stance.turn.iter().map(|&turn| turn.into()).collect(),
            at: stance.at.iter().map(|&at| at.into()).collect(),
        }
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.local.copy_from_slice(&other.local);
        self.shift.copy_from_slice(&other.shift);
        self.growth.copy_from_slice(&other.growth);
        self.turn.copy_from_slice(&other.turn);
        self.at.copy_from_slice(&other.at);
    }

    pub fn joint(&self, joint: usize, lane: usize) -> (Quat, Vec3) {
        (self.turn[joint].lane(lane), self.at[joint].lane(lane))
    }

    pub fn bone(&self, from: usize, to: usize) -> Vector<N> {
        self.at[to] - self.at[from]
    }

    /// Brings one joint's `turn` and `at` up to date with its parent.
    #[inline]
    pub fn place(&mut self, tree: &Tree, joint: usize) {
        let parent = tree.parent[joint];
        self.turn[joint] = self.turn[parent] * self.local[joint];
        self.at[joint] = self.at[parent] + self.turn[parent].rotate(self.shift[joint] + tree.offset[joint]);
    }

    /// Brings a joint and all below it up to date.
    pub fn refresh(&mut self, tree: &Tree, joint: usize) {
        tree.subtree(joint).iter().for_each(|&below| self.place(tree, below));
    }

    /// Sets a joint's turn, and leaves the joints below it out of date.
    #[inline]
    pub fn aim(&mut self, tree: &Tree, joint: usize, turn: Turn<N>) {
        self.local[joint] = (self.turn[tree.parent[joint]].inverse() * turn).normalized();
        self.turn[joint] = turn;
    }

    /// Sets a joint's position, and leaves the joints below it out of date.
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

    /// Turns a joint, and all below it, in model space.
    pub fn rotate(&mut self, tree: &Tree, joint: usize, by: Turn<N>) {
        self.aim(tree, joint, by * self.turn[joint]);
        self.refresh(tree, joint);
    }

    /// Moves a joint, and all below it, in model space.
    pub fn translate(&mut self, tree: &Tree, joint: usize, by: Vector<N>) {
        self.shift[joint] = self.shift[joint] + self.turn[tree.parent[joint]].inverse().rotate(by);
        tree.subtree(joint).iter().for_each(|&below| self.at[below] = self.at[below] + by);
    }

    /// Whether a joint's local transform is its rest in every lane.
    pub fn rests(&self, tree: &Tree, joint: usize) -> bool {
        let still = self.local[joint].v == Vector::ZERO && self.shift[joint] == Vector::ZERO;
        still && self.growth[joint] == Vector::ONE && tree.parent[joint] == tree.file_parent[joint]
    }

    /// A joint's local transform in the file's own hierarchy, axes and unit.
    pub fn to_local(&self, tree: &Tree, joint: usize) -> Local<N> {
        let (rest, parent) = (tree.locals[joint], tree.file_parent[joint]);
        let (turn, shift) = if parent == tree.parent[joint] {
            (self.local[joint], self.shift[joint])
        } else {
            let undo = self.turn[parent].inverse();
            (undo * self.turn[joint], undo.rotate(self.bone(parent, joint)) - (tree.at(joint) - tree.at(parent)))
        };
        let ([before, after], (to_parent, factor)) = (tree.to_local_rotation(joint), tree.to_local_translation(joint));
        Local {
            translation: Turn::from(to_parent).rotate(shift) * factor + rest.translation,
            rotation: (Turn::from(before) * turn * after).normalized(),
            scale: (self.growth[joint] != Vector::ONE).then(|| self.growth[joint].scaled(rest.scale)),
        }
    }
}
