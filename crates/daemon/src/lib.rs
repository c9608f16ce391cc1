//! `rigcast watch`: the watcher, the scheduler and the gRPC service. The building is the engine's.
//!
//! Internal to rigcast: no API is promised.

mod board;
mod client;
mod contact;
mod error;
mod events;
mod filter;
mod paging;
mod previews;
mod scheduler;
mod server;
mod service;
mod token;
mod watch;
pub mod wire;

pub use client::{Client, connect};
pub use contact::{Contact, is_running};
pub use error::Error;
pub use server::{Daemon, Options, Remote};
pub use token::SendToken;
