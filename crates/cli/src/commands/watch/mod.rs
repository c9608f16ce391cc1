//! `rigcast watch`: the daemon.

pub(super) mod detach;
mod hint;

use std::io::IsTerminal;
use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use rigcast_client::DaemonInfo;
use rigcast_daemon::{Daemon, Options, Remote};
use tracing_subscriber::EnvFilter;

use crate::context::{Context, Outcome};
use crate::signals::{Hangup, stop_signal};

#[derive(clap::Args, Default)]
pub struct Args {
    /// Run in the background, with the log in .rigcast/daemon.log
    #[arg(long)]
    detach: bool,
    /// This is the background process of `--detach`
    #[arg(long, hide = true, conflicts_with = "detach")]
    detached: bool,
    /// Look for changes every SECONDS, for network drives and mounts that send no events
    #[arg(long, value_name = "SECONDS", num_args = 0..=1, default_missing_value = "1", value_parser = interval)]
    poll: Option<Duration>,
    /// Build with N threads [default: one a core]
    #[arg(short = 'j', long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Serve on this port of 127.0.0.1 [default: the same as last time, or else any free one]
    #[arg(long)]
    port: Option<u16>,
    /// Also serve other machines at IP:PORT, over TLS
    #[arg(long, value_name = "IP:PORT", requires_all = ["tls_cert", "tls_key"])]
    remote: Option<SocketAddr>,
    /// The certificate chain for --remote, in PEM
    #[arg(long, value_name = "FILE", requires = "remote")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, in PEM
    #[arg(long, value_name = "FILE", requires = "remote")]
    tls_key: Option<PathBuf>,
}

pub(super) fn interval(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().filter(|seconds| (0.01..=86_400.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or_else(|| "give a number of seconds from 0.01 to 86400".into())
}

pub fn run(args: Args, context: &Context) -> anyhow::Result<Outcome> {
    let root = context.root()?;
    if args.detach {
        let info = detach::start(&root, &args)?;
        context.say(format_args!("watching in the background (pid {}); end it with `rigcast stop`", info.pid));
        announce(&info, context);
        return Ok(Outcome::Done);
    }
    // Lines are dropped, rather than builds held up, when nobody reads them.
    let (log, _flush) = tracing_appender::non_blocking::NonBlockingBuilder::default()
        .buffered_lines_limit(10_000)
        .finish(std::io::stderr());
    let filter = EnvFilter::try_from_env("RIGCAST_LOG").unwrap_or_else(|_| "warn,rigcast=info".into());
    let colours = std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    tracing_subscriber::fmt().with_env_filter(filter).with_writer(log).with_ansi(colours).with_target(false).init();

    let remote = args.remote.zip(args.tls_cert.zip(args.tls_key)).map(|(address, (certificate, key))| Remote {
        address,
        certificate,
        key,
    });
    let options = Options {
        root: root.clone(),
        port: args.port.unwrap_or(0),
        remote,
        poll: args.poll,
        threads: args.threads.map(usize::from),
    };
    // The network needs few threads; solving has its own.
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
    let served = runtime.block_on(async {
        let signal = stop_signal(if args.detached { Hangup::Ignored } else { Hangup::Inherited })?;
        let daemon = Daemon::start(options).await?;
        tracing::info!("watching {}; gRPC at {}", root.display(), daemon.info.address);
        daemon.info.remote_address.iter().for_each(|address| tracing::info!("other machines are served at {address}"));
        announce(&daemon.info, context);
        if args.detached {
            tokio::spawn(detach::keep_log_small(root.clone()));
        }
        let settled = daemon.first_settled();
        tokio::spawn(async {
            settled.await.iter().flat_map(|plan| hint::next_steps(plan)).for_each(|step| tracing::info!("{step}"))
        });
        daemon.run_until(signal).await
    });
    runtime.shutdown_background();
    Ok(served.map(|()| Outcome::Done)?)
}

/// On standard output, so that the page's token stays out of the log. That of other clients stays in its file.
fn announce(info: &DaemonInfo, context: &Context) {
    context.say(format_args!("see and edit it at {}", info.page));
    context.emit(&serde_json::json!({ "address": info.address, "pid": info.pid, "page": info.page }));
}
