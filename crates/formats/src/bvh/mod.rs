//! Biovision hierarchy files.

mod hierarchy;
mod read;
mod text;

pub use read::read;
