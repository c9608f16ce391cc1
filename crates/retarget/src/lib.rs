//! Skeletal-animation retargeting.

mod names;
mod part;
mod problem;
mod spec;

/// What rigcast's own tools use. Internal: nothing here is promised to stay.
#[doc(hidden)]
pub mod tooling {
    pub use crate::names::{find_joint, joint_labels, nearest_name};
    pub use crate::part::{Digit, Part, Side};
    pub use crate::problem::{Checked, Document, Key, Problem, Severity};
    pub use crate::spec::*;
}
