//! The shape of an op: settings, a bind step, control tracks, and a run that cannot fail.

use std::any::Any;

use rigcast_anim::Curve;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::bake::{Ahead, Controls};
use crate::debug::Sketch;
use crate::frame::{Frame, Moment};
use crate::lanes::{Real, WIDE};
use crate::stack::Binder;

/// What an op needs before it, which decides the orders that can work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Source,
    Base,
    Pelvis,
    Chains,
    /// Changes the pose, wherever it stands.
    Pose,
    /// Moves goals. Two ops that claim the same thing cannot share one.
    Goal(Option<Claim>),
    Solve,
    /// Needs the finished pose.
    Finish,
    Curves,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    Placement,
    Planting,
    Marker,
}

/// An op's table, less the keys that all ops share. Every key has a default.
pub trait Settings: DeserializeOwned + JsonSchema + 'static {
    const NAME: &'static str;
    const STAGE: Stage;
    /// A whole stack in TOML, with comments.
    const EXAMPLE: &'static str;
    type Op: Op;

    /// `None` where there is nothing to do, or where a problem was reported.
    fn bind(self, binder: &mut Binder) -> Option<Self::Op>;
}

/// Whatever depends on other frames is decided first and stored in control tracks, so that `apply`
/// is stateless, and the same for a baked clip and for live input.
pub trait Op: Send + Sync + 'static {
    /// What `follow` keeps from one frame to the next.
    type Memory: Default + Send + 'static;

    /// False if `apply` can do with a pose whose turns and positions are [stale](crate::pose::Stale).
    const NEEDS_SETTLED: bool = true;

    /// The ops of the built-in stacks do their work in a [`vectorised!`](crate::lanes::vectorised) block.
    fn apply<const N: usize>(&self, frame: &mut Frame<N>, controls: &[Real<N>]);

    /// Numbers a frame.
    fn control_count(&self) -> usize {
        0
    }

    /// Holds all the room that `follow` will need.
    fn memory(&self) -> Self::Memory {
        Self::Memory::default()
    }

    /// One frame's controls from the past alone, without allocating. `step` is the seconds since
    /// the last frame, and `None` on the first.
    fn follow(&self, _now: Moment<1>, _step: Option<f32>, _memory: &mut Self::Memory, _controls: &mut [f32]) {}

    /// The control tracks of a whole clip.
    fn prepare(&self, ahead: &Ahead) -> Controls {
        ahead.controls(self.control_count())
    }

    /// Whether it takes the clip's travel out.
    fn holds_in_place(&self) -> bool {
        false
    }

    /// `after` is the frame once the op has run.
    fn draw(&self, _after: Moment<WIDE>, _controls: &[f32], _sketch: &mut Sketch) {}

    /// The target's curves that one of the source's gives.
    fn curves(&self, _source: &Curve) -> Vec<Curve> {
        Vec::new()
    }
}

pub trait Apply<const N: usize> {
    fn run(&self, frame: &mut Frame<N>, controls: &[Real<N>]);
}

impl<T: Op, const N: usize> Apply<N> for T {
    fn run(&self, frame: &mut Frame<N>, controls: &[Real<N>]) {
        if T::NEEDS_SETTLED {
            frame.state.pose.settle(&frame.pair.target.rig.tree);
        }
        self.apply(frame, controls);
    }
}

/// An [`Op`] of any type.
pub trait AnyOp: Apply<1> + Apply<WIDE> + Send + Sync {
    fn width(&self) -> usize;
    fn new_memory(&self) -> Box<dyn Any + Send>;
    fn follow_live(&self, now: Moment<1>, step: Option<f32>, memory: &mut dyn Any, controls: &mut [f32]);
    fn prepare_clip(&self, ahead: &Ahead) -> Controls;
    fn sketch(&self, after: Moment<WIDE>, controls: &[f32], sketch: &mut Sketch);
    fn map_curve(&self, source: &Curve) -> Vec<Curve>;
    fn in_place(&self) -> bool;
}

impl<T: Op> AnyOp for T {
    fn width(&self) -> usize {
        self.control_count()
    }

    fn new_memory(&self) -> Box<dyn Any + Send> {
        Box::new(self.memory())
    }

    fn follow_live(&self, now: Moment<1>, step: Option<f32>, memory: &mut dyn Any, controls: &mut [f32]) {
        if let Some(memory) = memory.downcast_mut() {
            self.follow(now, step, memory, controls);
        }
    }

    fn prepare_clip(&self, ahead: &Ahead) -> Controls {
        self.prepare(ahead)
    }

    fn sketch(&self, after: Moment<WIDE>, controls: &[f32], sketch: &mut Sketch) {
        self.draw(after, controls, sketch);
    }

    fn map_curve(&self, source: &Curve) -> Vec<Curve> {
        self.curves(source)
    }

    fn in_place(&self) -> bool {
        self.holds_in_place()
    }
}
