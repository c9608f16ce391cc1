//! `rigcast watch`: the watcher, the scheduler, the gRPC service and the page. The building is the engine's.
//!
//! Internal to rigcast: no API is promised.

mod board;
mod client;
mod connections;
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
mod web;
pub mod wire;

pub use client::{Client, connect};
pub use contact::{Contact, is_running};
pub use error::Error;
pub use server::{Daemon, Options, Remote};
pub use token::SendToken;
