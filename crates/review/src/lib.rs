//! Measures, diagnoses and draws retargeted motion. It never changes a result, and does no I/O.
//!
//! Internal to rigcast: no API is promised.

mod body;
mod built_in;
mod check;
mod diagnose;
pub mod draw;
mod fingerprint;
mod measure;
mod movement;
mod ops;
mod sampled;
mod skin;
mod trial;

pub use body::{model_world, world_at};
pub use built_in::{built_in_motions, built_in_rig};
pub use check::{Check, Layer, Limits};
pub use diagnose::{Cause, Diagnosis, Fix, Setup, UNMEASURED, diagnose};
pub use fingerprint::{Change, Channel, Fingerprint};
pub use measure::{ClipStarts, Contact, FootTrace, Measure, Measured, penetrating_points};
pub use movement::{CurveChange, JointMovement, Movement, NameChanges, movement};
pub use ops::{hand_set, op_type};
pub use sampled::Sampling;
pub use skin::Skin;
pub use trial::Trial;
