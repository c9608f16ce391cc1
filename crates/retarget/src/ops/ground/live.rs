//! Stands each foot on the ground that a game gives for it.

use glam::Vec3;
use rigcast_collide::Surface;
use rigcast_math::geometry::centroid;
use rigcast_math::signal::DampedSpring;
use rigcast_math::simd::SimdFloat;
use rigcast_rig::ChainId;

use super::needed_drop;
use crate::footing::Footing;
use crate::frame::{Frame, FrameView};
use crate::op::Op;
use crate::ops::displace::DisplaceOp;
use crate::pair::RigPair;

/// The pelvis follows the feet's height within about this long.
const PELVIS_SECONDS: f32 = 0.2;

pub struct LiveGround {
    /// Under each of the target's legs, with its height from the floor.
    pub surfaces: Vec<(ChainId, Option<Surface>)>,
    displace: DisplaceOp,
    /// `None` until a frame has had ground.
    rise: Option<DampedSpring<f32>>,
    controls: Vec<f32>,
    lanes: Vec<SimdFloat<1>>,
}

impl LiveGround {
    pub fn new(pair: &RigPair) -> Self {
        let mut displace = DisplaceOp::new(pair);
        displace.limbs.retain(|(chain, _)| pair.target.legs.contains(chain));
        let (surfaces, channels) =
            (displace.limbs.iter().map(|(chain, _)| (*chain, None)).collect(), displace.control_channels());
        Self { surfaces, displace, rise: None, controls: vec![0.0; channels], lanes: vec![SimdFloat::ZERO; channels] }
    }

    pub fn reset(&mut self) {
        self.rise = None;
    }

    pub fn apply(&mut self, frame: &mut Frame<1>, seconds: f32) {
        if self.surfaces.iter().all(|(_, surface)| surface.is_none()) {
            return self.reset();
        }
        frame.state.pose.update_fk(&frame.pair.target.rig.tree);
        let view = FrameView { pair: frame.pair, source: frame.source, state: frame.state, lane: 0 };
        let feet = || {
            self.displace.limbs.iter().zip(&self.surfaces).map(|((_, limb), (_, surface))| {
                let (ankle, Surface { height, normal }) =
                    (view.position(limb.end), surface.unwrap_or(Surface { height: 0.0, normal: Vec3::Y }));
                let footing = Footing::new(ankle.with_y(view.pair.target_floor), height, normal);
                (limb, footing.placement().transform_point3(ankle) - ankle, footing.tilt)
            })
        };
        let reachable = |rise: f32| {
            rise - feet().map(|(limb, shift, _)| needed_drop(limb, view, shift - Vec3::Y * rise)).fold(0.0, f32::max)
        };
        let wanted = reachable(centroid(feet().map(|(_, shift, _)| shift)).y);
        let spring = self.rise.get_or_insert(DampedSpring { value: wanted, velocity: 0.0 });
        spring.value = reachable(spring.step_towards(wanted, PELVIS_SECONDS, seconds));
        DisplaceOp::move_pelvis(&mut self.controls, Vec3::Y * spring.value, Vec3::ZERO);
        for (place, (_, shift, tilt)) in feet().enumerate() {
            DisplaceOp::move_end(&mut self.controls, place, shift, tilt, 1.0);
        }
        self.lanes.iter_mut().zip(&self.controls).for_each(|(lane, &value)| *lane = value.into());
        self.displace.apply(frame, &self.lanes);
    }
}
