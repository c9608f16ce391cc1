//! Finds the least correction to a body's pose that meets a list of constraints.
//!
//! The unknowns are a rotation for each joint of a [`Body`](rigcast_collide::Body) and a translation for the whole.
//! [`Solver`] runs Levenberg–Marquardt on one frame, with analytic Jacobians and a fixed order of summation, and
//! allocates nothing. [`CorrectionTrack`] ties the frames of a clip together. Nothing here knows of ops or documents.
//!
//! Internal to rigcast: no API is promised.

mod constraint;
mod joint;
mod normal_equations;
mod rows;
mod solver;
mod track;

pub use constraint::{Constraint, Help, Point, Priority, Term};
pub use joint::{Freedom, Joint, JointFrame, correction_length, correction_rotation};
pub use solver::{GaveWayTo, Miss, Outcome, Prior, Problem, Solver};
pub use track::CorrectionTrack;
