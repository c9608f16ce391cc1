//! The TOML documents of a workspace: loading, checking with spans, and schemas.
//!
//! Internal to rigcast: no API is promised.

mod approval;
mod diagnostic;
mod document;
mod edits;
mod export;
mod kind;
mod layout;
mod links;
mod paths;
mod pattern;
mod references;
mod review;
mod rewrite;
mod root;
mod rule;
mod scene;
mod shared_cache;
mod spelling;
mod syntax;
mod template;
mod tree;
mod validate;
mod workspace;

pub use approval::{APPROVALS_FOLDER, ApprovalDoc, ClipRecord, Decision, Rejection, Verdict, Waiver, approval_file};
pub use diagnostic::{Diagnostic, Diagnostics, Location, Position, Severity, Span};
pub use document::{Document, FORMAT, read_bytes, read_text, schema_of};
pub use edits::{Additive, ClipEdits};
pub use export::{ExportDoc, Override, Settings};
pub use kind::Kind;
pub use layout::{Attachment, BvhPositions, ClipDoc, Manifest, MapDoc, RigDoc};
pub use paths::{is_outside, safe_name, slashed};
pub use pattern::{FilePattern, NameFilter, path_below};
pub use references::{Stack, stack_problems};
pub use review::{LimitOverride, REVIEW_FILE, ReviewDoc};
pub use rewrite::{decode, encode_like, replay_edit};
pub use root::{MANIFEST, find_root};
pub use rule::Rule;
pub use scene::{LEAD, MAX_IN_SCENE, PartnerSpec, SceneSettings};
pub use shared_cache::{SharedCache, StorePlace, StoreSettings};
pub use spelling::folded;
pub use template::{Placeholder, Template};
pub use workspace::{Documents, Overlay, REMOVED, Workspace};
