//! The one way in which rigcast writes and removes files.
//!
//! Every command and the daemon go through [`Writer`], so these hold everywhere:
//!
//! - A file is replaced whole or not at all.
//! - A file among the [`Inputs`] is never replaced or removed, under any spelling or link.
//! - A read-only file is left alone, since that is how Perforce marks one that is not checked out.
//! - A link at a file's name is replaced and not followed, unless the user typed that name.
//!
//! Internal to rigcast: no API is promised.

mod error;
mod identity;
mod in_use;
mod inputs;
mod links;
mod state;
mod temporary;
mod writer;

pub use error::Error;
pub use identity::{Identity, identity};
pub use in_use::is_being_written;
pub use inputs::Inputs;
pub use links::real_path;
pub use state::{STATE_FOLDER, StateFolder};
pub use temporary::{is_temporary, remove_leftovers};
pub use writer::{Writer, remove_empty_folders};
