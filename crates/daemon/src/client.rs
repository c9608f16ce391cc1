//! The way to a workspace's running daemon.

use std::path::Path;
use std::time::Duration;

use rigcast_proto::v1::rigcast_client::RigcastClient;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::{Channel, Endpoint};

use crate::token::SendToken;
use crate::{Contact, Error};

pub type Client = RigcastClient<InterceptedService<Channel, SendToken>>;

pub async fn connect(root: &Path) -> Result<Client, Error> {
    let Contact { address, token, pid, .. } = Contact::find(root)?;
    let unreachable = |source| Error::Unreachable { pid, address, source };
    let endpoint = Endpoint::from_shared(format!("http://{address}")).map_err(unreachable)?;
    // Pings turn a daemon that is suspended or hung into an error rather than an endless wait.
    let endpoint = endpoint.http2_keep_alive_interval(Duration::from_secs(10)).connect_timeout(Duration::from_secs(10));
    Ok(RigcastClient::with_interceptor(endpoint.connect().await.map_err(unreachable)?, SendToken(token)))
}
