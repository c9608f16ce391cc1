//! Why a daemon cannot start or go on.

use std::net::SocketAddr;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "a daemon is already watching this workspace{0}; see it with `rigcast status`, or end it with `rigcast stop`"
    )]
    AlreadyRunning(String),
    #[error("the workspace at {} has been gone for a minute, so its daemon has ended", .0.display())]
    WorkspaceRemoved(PathBuf),
    #[error("cannot listen on {address}")]
    Listen { address: SocketAddr, source: std::io::Error },
    #[error("cannot use {}", path.display())]
    File { path: PathBuf, source: std::io::Error },
    #[error("cannot use the TLS certificate and key, which must be PEM files that belong together")]
    Tls(#[source] tonic::transport::Error),
    #[error("the server failed")]
    Serve(#[source] tonic::transport::Error),
    #[error(transparent)]
    System(#[from] std::io::Error),
    #[error("the daemon failed, as the lines above tell; the outputs are whole, and it can be started again")]
    Crashed,
}

impl Error {
    pub(crate) fn file(path: impl Into<PathBuf>) -> impl FnOnce(std::io::Error) -> Self {
        move |source| Self::File { path: path.into(), source }
    }

    pub(crate) fn state_file(name: &str) -> impl FnOnce(std::io::Error) -> Self {
        Self::file(format!("{}/{name}", rigcast_files::STATE_FOLDER))
    }
}
