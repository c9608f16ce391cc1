//! Shows a limb the frames as they would be, were the ground under it the level floor.

use std::array::from_fn;

use glam::{Quat, Vec3};
use rigcast_math::simd::{LANES, SimdQuat, SimdVec3, load_block};
use rigcast_rig::SourcePose;

use crate::footing::Footing;
use crate::frame::{BlockView, FrameState};

/// The inverse of a block's footings.
struct Levelling {
    pivot: SimdVec3<LANES>,
    raised_pivot: SimdVec3<LANES>,
    turn: SimdQuat<LANES>,
}

impl Levelling {
    fn new(footings: [Footing; LANES]) -> Self {
        Self {
            pivot: load_block(&footings.map(|footing| footing.pivot), 0),
            raised_pivot: load_block(&footings.map(|footing| footing.pivot + Vec3::Y * footing.rise), 0),
            turn: load_block::<SimdQuat<LANES>>(&footings.map(Footing::rotation) as &[Quat], 0).inverse(),
        }
    }

    fn apply(&self, rotation: &mut SimdQuat<LANES>, position: &mut SimdVec3<LANES>) {
        (*rotation, *position) = (self.turn * *rotation, self.pivot + self.turn.rotate(*position - self.raised_pivot));
    }
}

/// `footings` are the source's, by frame, and may be empty.
pub fn levelled<T>(
    footings: &[Footing],
    block: usize,
    view: BlockView<LANES>,
    measure: impl FnOnce(BlockView<LANES>) -> T,
) -> T {
    let Some(last) = footings.len().checked_sub(1) else { return measure(view) };
    let footings: [Footing; LANES] = from_fn(|lane| footings[last.min(block * LANES + lane)]);
    let [of_source, of_target] =
        [footings, footings.map(|footing| view.pair.scaled_footing(footing))].map(Levelling::new);
    let (mut source, mut state): (SourcePose<LANES>, FrameState<LANES>) = (view.source.clone(), view.state.clone());
    for (rotation, position) in source.rotation.iter_mut().zip(&mut source.position) {
        of_source.apply(rotation, position);
    }
    for (rotation, position) in state.pose.rotation.iter_mut().zip(&mut state.pose.position) {
        of_target.apply(rotation, position);
    }
    state.goals.iter_mut().flatten().for_each(|goal| of_target.apply(&mut goal.rotation, &mut goal.position));
    measure(BlockView { pair: view.pair, source: &source, state: &state })
}

/// Turns corrections that were worked out on the level onto the ground.
pub fn onto_ground(mut vectors: Vec<Vec3>, footings: &[Footing]) -> Vec<Vec3> {
    vectors.iter_mut().zip(footings).for_each(|(vector, footing)| *vector = footing.rotation() * *vector);
    vectors
}
