//! What an op is: settings, a bind step, control tracks, and an `apply` that cannot fail.

mod binder;
mod clip_context;
mod controls;
mod op_type;
mod step;

use std::any::Any;

use rigcast_anim::Curve;
use rigcast_math::simd::{LANES, SimdFloat};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::debug::DebugDraw;
use crate::frame::{Frame, FrameView};
pub use binder::{Binder, RootLock};
pub use clip_context::ClipContext;
pub use controls::Controls;
pub use op_type::{OpType, TableSchema};
pub use step::Step;

/// What an op needs before it, which decides the orders that can work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Source,
    Base,
    Pelvis,
    Chains,
    /// Changes the pose, wherever it stands.
    Pose,
    /// Moves IK goals. Two ops with the same role cannot share a goal.
    Goal(Option<GoalRole>),
    Solve,
    /// Needs the finished pose.
    Finish,
    Curves,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GoalRole {
    Placement,
    Planting,
    Marker,
}

/// An op's table in a stack file, less the keys that all ops share. Every key has a default.
pub trait OpSettings: DeserializeOwned + JsonSchema + 'static {
    const NAME: &'static str;
    const STAGE: Stage;
    /// A whole stack in TOML, with comments.
    const EXAMPLE: &'static str;
    type Op: Op;

    /// `None` where there is nothing to do, or where a problem was reported.
    fn bind(self, binder: &mut Binder) -> Option<Self::Op>;
}

/// An op that is bound to a pair of rigs. Whatever depends on other frames is decided first, by `prepare_clip` or
/// `prepare_live`, and stored in control tracks. So `apply` is stateless, and the same for a baked clip and for live
/// input.
pub trait Op: Send + Sync + 'static {
    /// What `prepare_live` keeps from one frame to the next.
    type LiveState: Default + Send + 'static;

    /// False if `apply` does not read the target's model-space values, which may then be [stale](rigcast_rig::Stale).
    const NEEDS_CURRENT_FK: bool = true;

    /// Edits `N` frames at once. The ops of the built-in stacks do so in a [`vectorised!`](rigcast_math::vectorised)
    /// block.
    fn apply<const N: usize>(&self, frame: &mut Frame<N>, controls: &[SimdFloat<N>]);

    /// Control channels per frame.
    fn control_channels(&self) -> usize {
        0
    }

    /// Allocates all that `prepare_live` will need.
    fn new_live_state(&self) -> Self::LiveState {
        Self::LiveState::default()
    }

    /// One frame's controls from the past alone, without allocating. `delta_time` is the seconds since the last frame,
    /// and `None` on the first.
    fn prepare_live(
        &self,
        _view: FrameView<1>,
        _delta_time: Option<f32>,
        _live_state: &mut Self::LiveState,
        _controls: &mut [f32],
    ) {
    }

    /// The control tracks of a whole clip.
    fn prepare_clip(&self, context: &ClipContext) -> Controls {
        context.empty_controls(self.control_channels())
    }

    /// Whether it takes the clip's travel out.
    fn holds_in_place(&self) -> bool {
        false
    }

    /// `after` is the frame once the op has run.
    fn draw(&self, _after: FrameView<LANES>, _controls: &[f32], _debug_draw: &mut DebugDraw) {}

    /// The target's curves that one of the source's gives.
    fn curves(&self, _source: &Curve) -> Vec<Curve> {
        Vec::new()
    }
}

pub trait Apply<const N: usize> {
    fn run(&self, frame: &mut Frame<N>, controls: &[SimdFloat<N>]);
}

impl<T: Op, const N: usize> Apply<N> for T {
    fn run(&self, frame: &mut Frame<N>, controls: &[SimdFloat<N>]) {
        debug_assert!(controls.len() >= Op::control_channels(self), "the op has not been prepared");
        if T::NEEDS_CURRENT_FK {
            frame.state.pose.update_fk(&frame.pair.target.rig.tree);
        }
        self.apply(frame, controls);
    }
}

/// An [`Op`] of any type, behind a pointer.
pub trait AnyOp: Apply<1> + Apply<LANES> + Send + Sync {
    fn control_channels(&self) -> usize;
    fn new_live_state(&self) -> Box<dyn Any + Send>;
    fn prepare_live(&self, view: FrameView<1>, delta_time: Option<f32>, live_state: &mut dyn Any, controls: &mut [f32]);
    fn prepare_clip(&self, context: &ClipContext) -> Controls;
    fn draw(&self, after: FrameView<LANES>, controls: &[f32], debug_draw: &mut DebugDraw);
    fn curves(&self, source: &Curve) -> Vec<Curve>;
    fn holds_in_place(&self) -> bool;
}

impl<T: Op> AnyOp for T {
    fn control_channels(&self) -> usize {
        Op::control_channels(self)
    }

    fn new_live_state(&self) -> Box<dyn Any + Send> {
        Box::new(Op::new_live_state(self))
    }

    fn prepare_live(
        &self,
        view: FrameView<1>,
        delta_time: Option<f32>,
        live_state: &mut dyn Any,
        controls: &mut [f32],
    ) {
        if let Some(live_state) = live_state.downcast_mut() {
            Op::prepare_live(self, view, delta_time, live_state, controls);
        }
    }

    fn prepare_clip(&self, context: &ClipContext) -> Controls {
        Op::prepare_clip(self, context)
    }

    fn draw(&self, after: FrameView<LANES>, controls: &[f32], debug_draw: &mut DebugDraw) {
        Op::draw(self, after, controls, debug_draw);
    }

    fn curves(&self, source: &Curve) -> Vec<Curve> {
        Op::curves(self, source)
    }

    fn holds_in_place(&self) -> bool {
        Op::holds_in_place(self)
    }
}
