//! An authenticated gRPC connection to a running daemon.

use std::path::Path;
use std::time::Duration;

use rigcast_proto::v1::rigcast_client::RigcastClient;
use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::{Channel, Endpoint};
use tonic::{Request, Status};

use crate::{DaemonInfo, Error};

pub type Client = RigcastClient<InterceptedService<Channel, SendToken>>;

pub async fn connect(root: &Path) -> Result<Client, Error> {
    let DaemonInfo { address, token, pid, .. } = DaemonInfo::find(root)?;
    let unreachable = |source| Error::Unreachable { pid, address, source };
    let endpoint = Endpoint::from_shared(format!("http://{address}")).map_err(unreachable)?;
    // Pings turn a daemon that is suspended or hung into an error rather than an endless wait.
    let endpoint = endpoint.http2_keep_alive_interval(Duration::from_secs(10)).connect_timeout(Duration::from_secs(10));
    Ok(RigcastClient::with_interceptor(endpoint.connect().await.map_err(unreachable)?, SendToken(token)))
}

/// Adds the daemon's token to each call.
#[derive(Clone)]
pub struct SendToken(pub String);

impl Interceptor for SendToken {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        let value = format!("Bearer {}", self.0).parse().map_err(|_| Status::invalid_argument("unreadable token"))?;
        request.metadata_mut().insert("authorization", value);
        Ok(request)
    }
}
