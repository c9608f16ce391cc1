//! Moves a whole body, while the ends of some limbs are moved in a way of their own. No stack names it: it is how a body
//! is put on its ground, on a seat, and at its distance from a partner.

use glam::Vec3;
use rigcast_math::simd::{SimdFloat, SimdQuat, SimdVec3};
use rigcast_rig::ChainId;

use crate::frame::Frame;
use crate::limb_ik::ChainSolver;
use crate::op::Op;
use crate::pair::RigPair;

/// The pelvis has a translation and a rotation about itself, as a scaled axis. Each limb's end has the same, and how
/// firmly it takes them in place of going with the body.
const ROTATION: usize = 3;
const HOLD: usize = 6;
const CHANNELS: usize = 7;

pub struct DisplaceOp {
    pub limbs: Vec<(ChainId, ChainSolver)>,
}

impl DisplaceOp {
    pub fn new(pair: &RigPair) -> Self {
        let chains = pair.target.rig.chains.iter_enumerated().filter(|(_, chain)| chain.goal);
        Self { limbs: chains.map(|(index, chain)| (index, ChainSolver::new(&pair.target, chain))).collect() }
    }

    /// `controls` are one frame's.
    pub fn move_pelvis(controls: &mut [f32], translation: Vec3, rotation: Vec3) {
        translation.write_to_slice(controls);
        rotation.write_to_slice(&mut controls[ROTATION..]);
    }

    /// `limb` is a place among its `limbs`.
    pub fn move_end(controls: &mut [f32], limb: usize, translation: Vec3, rotation: Vec3, hold: f32) {
        let controls = &mut controls[CHANNELS * (limb + 1)..];
        Self::move_pelvis(controls, translation, rotation);
        controls[HOLD] = hold;
    }
}

impl Op for DisplaceOp {
    type LiveState = ();

    fn control_channels(&self) -> usize {
        CHANNELS * (self.limbs.len() + 1)
    }

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, controls: &[SimdFloat<N>]) {
        let (rig, pose) = (&frame.pair.target.rig, &mut frame.state.pose);
        let moves = |place: usize| {
            let controls = &controls[CHANNELS * place..];
            let rotation = SimdQuat::from_scaled_axis(SimdVec3::from_slice(&controls[ROTATION..]));
            (SimdVec3::from_slice(controls), rotation, controls[HOLD])
        };
        let ((shift, turn, _), pivot) = (moves(0), pose.position[rig.pelvis]);
        pose.set_position(&rig.tree, rig.pelvis, pivot + shift);
        pose.set_rotation(&rig.tree, rig.pelvis, turn * pose.rotation[rig.pelvis]);
        pose.update_subtree(&rig.tree, rig.pelvis);
        for (place, (_, limb)) in self.limbs.iter().enumerate() {
            let (translation, rotation, hold) = moves(place + 1);
            if hold.any_positive() {
                let carried = (pose.rotation[limb.end], pose.position[limb.end]);
                let before = (turn.inverse() * carried.0, pivot + turn.inverse().rotate(carried.1 - pivot - shift));
                limb.solve(&rig.tree, pose, carried.1.lerp(before.1 + translation, hold), SimdFloat::ZERO, 0.0);
                pose.set_rotation(&rig.tree, limb.end, carried.0.slerp(rotation * before.0, hold).renormalized());
                pose.update_subtree(&rig.tree, limb.end);
            }
        }
    }
}
