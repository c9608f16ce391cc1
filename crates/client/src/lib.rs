//! Finds a workspace's running daemon and connects to it.
//!
//! Internal to rigcast: no API is promised.

mod connection;
mod discovery;

use std::net::SocketAddr;
use std::path::PathBuf;

pub use connection::{Client, SendToken, connect};
pub use discovery::{DaemonInfo, INFO_FILE, LOCK_FILE, is_running, page_url};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no daemon is watching {}; start one with `rigcast watch`", .0.display())]
    NotRunning(PathBuf),
    #[error("cannot use {}/{INFO_FILE}", rigcast_files::STATE_FOLDER)]
    Unreadable(#[source] std::io::Error),
    #[error("cannot reach the daemon (pid {pid}) at {address}")]
    Unreachable { pid: u32, address: SocketAddr, source: tonic::transport::Error },
}
