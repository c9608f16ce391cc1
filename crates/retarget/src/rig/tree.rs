//! A skeleton as the solver sees it: in model space, with the parents that the rig gives it.
//!
//! A joint's *turn* is its rotation in model space from its rest, so local axes drop out here and
//! come back only when a pose is written.

use std::ops::Range;

use glam::{Affine3A, Mat3, Mat4, Quat, Vec3, Vec4};
use rigcast_anim::{Skeleton, Space, Transform};

use super::shear::{Shear, evened, is_uneven};

/// Splits a scale into a signed uniform part and a half turn, which is all that a mirror needs.
pub fn fold_scale(scale: Vec3) -> (f32, Quat) {
    let uniform = if scale.x == scale.y && scale.y == scale.z { scale.x } else { libm::cbrtf(scale.element_product()) };
    let flip = match (scale * uniform.signum()).to_array().map(f32::is_sign_positive) {
        [true, false, false] => Quat::from_xyzw(1.0, 0.0, 0.0, 0.0),
        [false, true, false] => Quat::from_xyzw(0.0, 1.0, 0.0, 0.0),
        [false, false, true] => Quat::from_xyzw(0.0, 0.0, 1.0, 0.0),
        _ => Quat::IDENTITY,
    };
    (uniform, flip)
}

/// Where a joint is in model space.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    pub at: Vec3,
    pub axes: Quat,
    /// Metres in one unit of the joint's own space; negative under a mirror.
    pub size: f32,
}

impl Placement {
    /// `shear` is the part of this joint's axes that its size and rotation leave out.
    pub fn child(self, local: Transform, shear: Option<Mat3>) -> Self {
        let (size, flip) = fold_scale(local.scale);
        let translation = shear.map_or(local.translation, |shear| shear * local.translation);
        Self {
            at: self.at + self.axes * (translation * self.size),
            axes: (self.axes * local.rotation * flip).normalize(),
            size: self.size * size,
        }
    }
}

/// What a rig says of a skeleton's hierarchy.
pub struct Layout {
    /// Free of cycles.
    pub parents: Vec<Option<usize>>,
    /// Joints that the file lacks: each one's parent, and its offset along that parent's axes, in metres.
    pub tips: Vec<(usize, Vec3)>,
    pub pelvis: Option<usize>,
    /// The last stored joint of each chain.
    pub chain_ends: Vec<usize>,
}

/// What it takes to bring a joint's local transform into model space and back, worked out once.
#[derive(Clone, Copy, Debug)]
pub struct Conversion {
    /// The two parts of its scale at rest, as [`fold_scale`] gives them.
    pub size: f32,
    pub flip: Option<Quat>,
    /// For a joint below an uneven scale, as [`Placement::child`] takes it.
    pub parent_shear: Option<Mat3>,
    /// Undoes its axes at rest.
    pub undo: Quat,
    /// Both constants of [`Tree::to_local_rotation`] at once, as the rows of a matrix on a turn's four numbers.
    pub to_local: [[f32; 4]; 4],
}

/// Lists that are "by joint" have one more entry, the world, which is the parent of every root.
#[derive(Clone, Debug)]
pub struct Tree {
    /// How many joints the file has. Any after those are the tips of chains.
    pub stored: usize,
    /// The local transforms that count as the rest pose.
    pub locals: Vec<Transform>,
    pub rest: Vec<Placement>,
    pub file_parent: Vec<usize>,
    pub parent: Vec<usize>,
    /// From the parent to the joint, at rest.
    pub offset: Vec<Vec3>,
    pub conversions: Vec<Conversion>,
    /// Whether the rig gives any joint another parent than the file does.
    pub reparents: bool,
    pub shear: Option<Shear>,
    /// Each stored joint's matrix to model space at rest, for the skin.
    pub rest_matrices: Vec<Affine3A>,
    /// Depth first, so that the joints below one are a run.
    order: Vec<usize>,
    runs: Vec<Range<usize>>,
}

impl Tree {
    pub fn new(skeleton: &Skeleton, mut locals: Vec<Transform>, space: Space, layout: &Layout) -> Self {
        let (stored, world) = (skeleton.len(), skeleton.len() + layout.tips.len());
        let with_tips = |parents: &mut dyn Iterator<Item = Option<usize>>| -> Vec<usize> {
            parents.map(|parent| parent.unwrap_or(world)).chain(layout.tips.iter().map(|tip| tip.0)).collect()
        };
        let file_parent = with_tips(&mut skeleton.joints().iter().map(|joint| joint.parent));
        let parent = with_tips(&mut layout.parents.iter().copied());

        let (mut is_evened, mut carries_chain) = (vec![false; stored], vec![false; stored]);
        let above = |&joint: &usize| skeleton.lineage(joint).skip(1);
        layout.pelvis.iter().flat_map(above).for_each(|joint| is_evened[joint] = is_uneven(locals[joint].scale));
        layout.chain_ends.iter().flat_map(above).for_each(|joint| carries_chain[joint] = true);
        let solved = |(joint, &local): (usize, &Transform)| if is_evened[joint] { evened(local) } else { local };
        let in_file = skeleton.world(&locals.iter().enumerate().map(solved).collect::<Vec<_>>());
        let rest_matrices: Vec<Affine3A> = in_file.into_iter().map(|matrix| space.file_to_model() * matrix).collect();

        let origin = Placement { at: Vec3::ZERO, axes: space.file_to_model_rotation(), size: space.unit };
        let (mut rest, mut shears) = (vec![origin; world + 1], vec![None; world]);
        for joint in 0..stored {
            let (above, placed) = (file_parent[joint], rest[file_parent[joint]]);
            let shears_children = |above: usize| {
                shears[above].is_some() || carries_chain[above] && !is_evened[above] && is_uneven(locals[above].scale)
            };
            shears[joint] = (above != world && shears_children(above))
                .then(|| {
                    Mat3::from_quat(placed.axes.inverse()) * Mat3::from(rest_matrices[above].matrix3) / placed.size
                })
                .filter(Mat3::is_finite);
            rest[joint] = placed.child(locals[joint], shears[joint]);
        }
        for &(above, offset) in &layout.tips {
            let translation = offset / rest[above].size.abs();
            let local = Transform::from_translation(if translation.is_finite() { translation } else { Vec3::ZERO });
            rest[locals.len()] = rest[above].child(local, None);
            locals.push(local);
        }
        let offset = (0..world).map(|joint| rest[joint].at - rest[parent[joint]].at).collect();

        let mut children = vec![Vec::new(); world + 1];
        (0..world).rev().for_each(|joint| children[parent[joint]].push(joint));
        let (mut order, mut waiting) = (Vec::with_capacity(world), children[world].clone());
        while let Some(joint) = waiting.pop() {
            order.push(joint);
            waiting.extend(&children[joint]);
        }
        let mut counts = vec![1; world + 1];
        let mut runs = vec![0..world; world + 1];
        for (position, &joint) in order.iter().enumerate().rev() {
            counts[parent[joint]] += counts[joint];
            runs[joint] = position..position + counts[joint];
        }
        let conversion = |joint: usize| {
            let ((size, flip), axes) = (fold_scale(locals[joint].scale), rest[joint].axes);
            let (before, after) = (rest[file_parent[joint]].axes.inverse(), axes * flip.inverse());
            let columns = Vec4::AXES.map(|part| (before * Quat::from_vec4(part) * after).to_array());
            let to_local = Mat4::from_cols_array_2d(&columns).transpose().to_cols_array_2d();
            let flip = (flip != Quat::IDENTITY).then_some(flip);
            Conversion { size, flip, parent_shear: shears[joint], undo: axes.inverse(), to_local }
        };
        let (conversions, reparents) = ((0..world).map(conversion).collect(), parent != file_parent);
        let mut tree = Self {
            stored,
            locals,
            rest,
            file_parent,
            parent,
            offset,
            conversions,
            reparents,
            shear: None,
            rest_matrices,
            order,
            runs,
        };
        tree.shear = shears.iter().any(Option::is_some).then(|| Shear::new(&tree, &tree.rest_matrices, is_evened));
        tree
    }

    /// The index of the world, which is also the number of joints.
    #[inline]
    pub fn world(&self) -> usize {
        self.parent.len()
    }

    /// The joint and all below it, parents first.
    #[inline]
    pub fn subtree(&self, joint: usize) -> &[usize] {
        &self.order[self.runs[joint].clone()]
    }

    /// The subtree of `top` as the two runs either side of the joints under `end`, which must be in it.
    pub fn subtree_up_to(&self, top: usize, end: usize) -> [&[usize]; 2] {
        let (outer, inner) = (&self.runs[top], &self.runs[end]);
        [&self.order[outer.start..=inner.start], &self.order[inner.end..outer.end]]
    }

    #[inline]
    pub fn order(&self) -> &[usize] {
        &self.order
    }

    #[inline]
    pub fn holds(&self, top: usize, joint: usize) -> bool {
        joint != self.world() && self.runs[top].contains(&self.runs[joint].start)
    }

    pub fn children(&self, joint: usize) -> impl Iterator<Item = usize> + '_ {
        self.subtree(joint).iter().copied().filter(move |&child| self.parent[child] == joint)
    }

    /// The joint, then its parent, and so on up to a root.
    pub fn lineage(&self, joint: usize) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(Some(joint), |&joint| self.parent.get(joint).copied()).take_while(|&j| j != self.world())
    }

    #[inline]
    pub fn at(&self, joint: usize) -> Vec3 {
        self.rest[joint].at
    }

    /// `locals` are those of the stored joints.
    pub fn place(&self, locals: &[Transform]) -> Vec<Placement> {
        let mut placed = self.rest.clone();
        for (joint, &local) in locals[..self.stored].iter().chain(&self.locals[self.stored..]).enumerate() {
            placed[joint] = placed[self.file_parent[joint]].child(local, self.conversions[joint].parent_shear);
        }
        placed
    }

    pub fn is_tip(&self, joint: usize) -> bool {
        joint >= self.stored
    }

    /// The rest pose of the joints that the file has.
    pub fn stored_locals(&self) -> &[Transform] {
        &self.locals[..self.stored]
    }

    /// The constants either side of a turn from the file's parent that make it a local rotation.
    pub fn to_local_rotation(&self, joint: usize) -> [Quat; 2] {
        let flip = self.conversions[joint].flip.unwrap_or_default();
        [self.rest[self.file_parent[joint]].axes.inverse(), self.rest[joint].axes * flip.inverse()]
    }

    /// The rotation and factor that make an offset from the file's parent a local translation.
    #[inline]
    pub fn to_local_translation(&self, joint: usize) -> (Quat, f32) {
        let parent = self.rest[self.file_parent[joint]];
        (parent.axes.inverse(), if parent.size == 0.0 { 0.0 } else { 1.0 / parent.size })
    }
}
