//! `rigcast watch`: the watcher, the scheduler, the gRPC service and the page. The building is the engine's.
//!
//! Internal to rigcast: no API is promised.

mod connections;
mod error;
mod events;
mod filter;
mod lock;
mod paging;
mod previews;
mod published;
mod scheduler;
mod server;
mod service;
mod token;
mod watch;
mod web;
pub mod wire;

pub use error::Error;
pub use server::{Daemon, Options, Remote};
pub use web::LiveView;
