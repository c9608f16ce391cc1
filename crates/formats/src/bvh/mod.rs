//! Biovision hierarchy files.

mod hierarchy;
mod read;
mod text;
mod write;

pub use read::read;
pub use write::write;
