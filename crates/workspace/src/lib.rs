//! Each user action as a function that returns edits. It prints nothing and writes nothing until
//! the edits are applied; comments and order in the files that it changes are kept.
//!
//! Internal to rigcast: no API is promised.

mod approve;
mod assets;
mod compose;
mod cure;
mod diff;
mod edits;
mod fix;
mod init;
mod inspect;
mod mentions;
mod new_rig;
mod pairing;
mod pose;
mod project;
mod shapes;
mod text;

pub use approve::{Reviewed, waivable_checks};
pub use cure::{Cured, cure};
pub use diff::{ClipChange, Diff, OutputChange, diff};
pub use edits::{Change, Edits};
pub use fix::fix_rig;
pub use init::{InitRequest, init, init_sample};
pub use inspect::{ClipRow, InspectRequest, Inspection, JointFilter, JointRow, inspect};
pub use new_rig::{NewRig, new_rig};
pub use pairing::{ChainView, Pairing, PairingRow, RigView, pairing};
pub use pose::{AlignBy, PoseAction, Reference, Selection, edit_pose, export_pose, list_poses};
pub use project::Project;
pub use shapes::write_shapes;
