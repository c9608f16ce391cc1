//! The language server for a workspace's TOML documents.
//!
//! Internal to rigcast: no API is promised.

mod complete;
mod daemon_link;
mod fixes;
mod hover;
mod names;
mod navigate;
mod problems;
mod project;
mod schema;
mod schema_files;
mod server;
mod text;
mod view;
mod words;

pub use schema_files::schema_files;
pub use server::serve;
