//! The incremental build engine: jobs, keys, cache, outputs and events.
//!
//! An [`Engine`] makes a [`Plan`] of a workspace, and runs those of its jobs that are not fresh.
//!
//! Internal to rigcast: no API is promised.

mod asset_info;
mod assets;
mod budget;
mod cache;
mod check;
mod compose;
mod disk;
mod dress;
mod engine;
mod events;
mod farm;
mod index;
mod inputs;
mod key;
mod memory;
mod naming;
mod oneshot;
mod outputs;
mod plan;
mod prepare;
mod prop_files;
mod render;
mod rest;
pub mod review;
mod rig;
mod run;
pub mod scene;
mod selection;
mod setup;
mod solve;
mod spill;
mod tracks;
mod write;

pub use cache::{Cache, Connect, MAX_ENTRY, Store, StoreError, Traffic};
pub use engine::{Changes, Engine};
pub use events::{Admit, Event, Outcome, Report, RunOptions, Summary};
pub use farm::{Batch, Uploaded};
pub use inputs::inputs_around;
pub use key::{Input, Key, Keys};
pub use naming::distinct_names;
pub use oneshot::{LiveTarget, Partner, Retarget, Retargeted};
pub use outputs::{LastBuild, Orphan, Reason, State};
pub use plan::{Job, Plan, Solve};
pub use prepare::Resolved;
pub use rig::BoundRig;
pub use selection::{Matcher, Selection};
pub use setup::SetupRequest;
