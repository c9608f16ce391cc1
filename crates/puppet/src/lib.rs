//! A humanoid made of numbers, and motions worked out for its proportions. Review plays them on any
//! rig, and the sample assets are made from them.
//!
//! All is in model space and comes out the same, bit for bit, on every platform.
//!
//! Internal to rigcast: no API is promised.

mod body;
mod gait;
mod keys;
mod motion;
mod pose;
mod scenes;

pub use body::{Bone, Proportions};
pub use keys::{clip_of, skeleton_of};
pub use motion::Motion;
pub use pose::Pose;
pub use rigcast_rig::Side;
pub use scenes::SceneMotion;

/// Cosine and sine of a share of a whole turn. The standard library's differ between platforms.
pub fn circle(turns: f32) -> glam::Vec2 {
    glam::Vec2::from_angle(turns * std::f32::consts::TAU)
}

/// Rises smoothly from 0 at `from` to 1 at `to`.
pub fn ease(from: f32, to: f32, value: f32) -> f32 {
    let share = ((value - from) / (to - from)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}
