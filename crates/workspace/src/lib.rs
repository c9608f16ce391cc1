//! Each user action as a function that returns edits. It prints nothing and writes nothing until
//! the edits are applied; comments and order in the files that it changes are kept.
//!
//! Internal to rigcast: no API is promised.

mod approve;
mod assets;
mod chains;
mod compose;
mod diff;
mod direct;
mod documents;
mod edits;
mod fix;
mod init;
mod inspect;
mod merge;
mod new_rig;
mod pairing;
mod patch;
mod pose;
mod project;
mod rename;
mod review_fixes;
mod rig_view;
mod rules;
mod shapes;
mod text;

pub use approve::{ApprovalDraft, remove_moved_verdicts, waivable_checks};
pub use chains::{add_chain, assign_role};
pub use diff::{ClipChange, Diff, OutputChange, diff};
pub use direct::{BodyPart, Direction, adjustment_frames, direct};
pub use documents::{MapView, copy_stack, describe_document, describe_map, names_of, text_of, write_auto_map};
pub use edits::{Change, Edits};
pub use fix::fix_rig;
pub use init::{AddRequest, InitRequest, Uses, add, init, init_empty, init_sample, init_sample_scenes, uses_of};
pub use inspect::{ClipRow, InspectRequest, Inspection, JointFilter, JointRow, inspect};
pub use merge::{Clash, Merged, merge};
pub use new_rig::{NewRig, new_rig};
pub use pairing::{ChainView, Pairing, PairingRow, RigView, pairing};
pub use patch::{Patch, patch};
pub use pose::{AlignBy, Placement, PoseAction, Reference, Selection, edit_pose, export_pose, list_poses};
pub use project::Project;
pub use rename::{rename_chain, rename_profile};
pub use review_fixes::{AppliedFixes, apply_fixes};
pub use rig_view::{RigDescription, describe_rig};
pub use rules::{copy_rule, rename_rule};
pub use shapes::write_shapes;
