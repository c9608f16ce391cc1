//! Starts a daemon, serves it, and ends it in a set time.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rigcast_build::{Engine, Plan};
use rigcast_client::{DaemonInfo, page_url};
use rigcast_proto::v1::DESCRIPTORS;
use rigcast_proto::v1::rigcast_server::RigcastServer;
use tokio::sync::{oneshot, watch};
use tokio::task::JoinSet;
use tonic::service::Routes;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::server::TcpIncoming;
use tonic::transport::{Identity, Server, ServerTlsConfig};

use crate::lock::DaemonLock;
use crate::published::PublishedState;
use crate::scheduler::{Command, Scheduler, Shared};
use crate::service::Service;
use crate::token::{RequireToken, random_hex};
use crate::web::{self, PageEndpoint};
use crate::{Error, connections};

const MAX_MESSAGE: usize = 4 << 20;
const MAX_STREAMS_OF_A_CONNECTION: u32 = 256;
/// How long stopping waits for clients to take their last messages, and for jobs to give up.
const GRACE_FOR_CLIENTS: Duration = Duration::from_secs(1);
const GRACE_FOR_JOBS: Duration = Duration::from_secs(4);

pub struct Options {
    /// Canonical.
    pub root: PathBuf,
    /// On loopback; if zero, the last daemon's, or else any free one.
    pub port: u16,
    pub remote: Option<Remote>,
    /// Looks for changes this often, in place of asking the system for events.
    pub poll: Option<Duration>,
    pub threads: Option<usize>,
}

/// A second address, for other machines. There is no way to have it without TLS.
pub struct Remote {
    pub address: SocketAddr,
    pub certificate: PathBuf,
    pub key: PathBuf,
}

pub struct Daemon {
    pub info: DaemonInfo,
    shared: Arc<Shared>,
    stopping: watch::Sender<bool>,
    servers: JoinSet<Result<(), tonic::transport::Error>>,
    scheduler: oneshot::Receiver<Option<Error>>,
    daemon_lock: Arc<Mutex<DaemonLock>>,
}

impl Daemon {
    /// Returns once it is serving; it reads and builds from then on.
    pub async fn start(options: Options) -> Result<Self, Error> {
        let daemon_lock = DaemonLock::take(&options.root)?;
        let (on_loopback, endpoint) =
            (|port| listen((Ipv4Addr::LOCALHOST, port).into()), PageEndpoint::load(&options.root)?);
        let again = endpoint.last_port().filter(|_| options.port == 0).and_then(|port| on_loopback(port).ok());
        let (local, address) = again.map_or_else(|| on_loopback(options.port), Ok)?;
        let page_token = endpoint.token_for(address.port())?;
        let (token, page) = (random_hex::<32>()?, page_url(address, &page_token));
        let mut info = DaemonInfo { address, token, pid: std::process::id(), page, remote_address: None };
        let mut remote_listener = None;
        if let Some(remote) = &options.remote {
            let read = |path: &PathBuf| std::fs::read(path).map_err(Error::file(path));
            let tls =
                ServerTlsConfig::new().identity(Identity::from_pem(read(&remote.certificate)?, read(&remote.key)?));
            let server = builder().tls_config(tls.timeout(Duration::from_secs(10))).map_err(Error::Tls)?;
            let (incoming, address) = listen(remote.address)?;
            remote_listener = Some((server, incoming));
            info.remote_address = Some(address);
        }

        let engine = Engine::open(&options.root).sharing(rigcast_store::connect);
        let (scheduler, shared) = Scheduler::new(engine, PublishedState::new(random_hex::<8>()?), &options);
        let stopping = watch::Sender::new(false);
        let service = Service::new(options.root, shared.clone(), stopping.clone());
        let with_page = web::with_page(routes(service.clone(), &[&info.token, &page_token]).await);
        let mut listeners = vec![(builder().accept_http1(true), local, with_page)];
        if let Some((server, incoming)) = remote_listener {
            listeners.push((server, incoming, routes(service, &[&info.token]).await));
        }
        let mut servers = JoinSet::new();
        for (mut server, incoming, routes) in listeners {
            let mut stopping = stopping.subscribe();
            let stopped = async move { _ = stopping.wait_for(|stopping| *stopping).await };
            let incoming = connections::limited(incoming);
            servers.spawn(server.add_routes(routes).serve_with_incoming_shutdown(incoming, stopped));
        }
        daemon_lock.announce(&info)?;

        let (daemon_lock, (ended, scheduler_end)) = (Arc::new(Mutex::new(daemon_lock)), oneshot::channel());
        let (held, announced) = (daemon_lock.clone(), info.clone());
        std::thread::Builder::new().name("scheduler".into()).spawn(move || {
            let mut cause = None;
            scheduler.run(|| {
                cause = held.lock().renew(&announced).err();
                cause.is_none()
            });
            _ = ended.send(cause);
        })?;
        Ok(Self { info, shared, stopping, servers, scheduler: scheduler_end, daemon_lock })
    }

    /// Gives the plan when there is first nothing left to build.
    pub fn first_settled(&self) -> impl Future<Output = Option<Arc<Plan>>> + use<> {
        let shared = self.shared.clone();
        async move {
            let mut changes = shared.published.changes();
            while !shared.published.read().totals.settled {
                changes.changed().await.ok()?;
            }
            shared.plan.borrow().clone()
        }
    }

    /// Serves until `signal` comes or a client calls `Stop`.
    pub async fn run_until(mut self, signal: impl Future<Output = ()>) -> Result<(), Error> {
        let mut stopping = self.stopping.subscribe();
        let (mut failure, mut scheduler_ended) = (None, false);
        tokio::select! {
            () = signal => {}
            _ = stopping.wait_for(|stopping| *stopping) => {}
            Some(Ok(Err(error))) = self.servers.join_next() => failure = Some(Error::Serve(error)),
            ended = &mut self.scheduler => (failure, scheduler_ended) = (ended.unwrap_or(Some(Error::Crashed)), true),
        }
        tracing::info!("stopping");
        self.daemon_lock.lock().withdraw();
        self.stopping.send_replace(true);
        _ = self.shared.commands.try_send(Command::Stop);
        _ = tokio::time::timeout(GRACE_FOR_CLIENTS, async { while self.servers.join_next().await.is_some() {} }).await;
        if !scheduler_ended {
            _ = tokio::time::timeout(GRACE_FOR_JOBS, self.scheduler).await;
        }
        self.daemon_lock.lock().withdraw();
        failure.map_or(Ok(()), Err)
    }
}

pub(crate) fn listen(address: SocketAddr) -> Result<(TcpIncoming, SocketAddr), Error> {
    let bind = || {
        let incoming =
            TcpIncoming::bind(address)?.with_nodelay(Some(true)).with_keepalive(Some(Duration::from_secs(60)));
        incoming.local_addr().map(|bound| (incoming, bound))
    };
    bind().map_err(|source| Error::Listen { address, source })
}

pub(crate) fn builder() -> Server {
    Server::builder().max_concurrent_streams(MAX_STREAMS_OF_A_CONNECTION)
}

async fn routes(service: Service, tokens: &[&str]) -> Routes {
    let (reporter, health) = tonic_health::server::health_reporter();
    reporter.set_serving::<RigcastServer<Service>>().await;
    let reflection = || {
        let builder = tonic_reflection::server::Builder::configure().register_encoded_file_descriptor_set(DESCRIPTORS);
        builder.register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let (guard, valid) = (RequireToken::one_of(tokens), "the descriptors were compiled with the program");
    let rigcast = RigcastServer::new(service).max_decoding_message_size(MAX_MESSAGE);
    Routes::new(health)
        .add_service(InterceptedService::new(reflection().build_v1().expect(valid), guard.clone()))
        .add_service(InterceptedService::new(reflection().build_v1alpha().expect(valid), guard.clone()))
        .add_service(InterceptedService::new(rigcast, guard))
}
