//! `rigcast stop`: ends the workspace's daemon.

use std::time::{Duration, Instant};

use anyhow::ensure;
use rigcast_client::{DaemonInfo, Error, is_running};
use rigcast_proto::v1::StopRequest;
use serde_json::json;

use crate::context::{Context, Outcome};

const STOP_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, context: &Context) -> anyhow::Result<Outcome> {
    let root = context.root()?;
    let pid = match DaemonInfo::find(&root) {
        Ok(info) => info.pid,
        Err(Error::NotRunning(_)) => {
            context.say("no daemon is running");
            context.emit(&json!({ "stopped": false }));
            return Ok(Outcome::Done);
        }
        Err(error) => return Err(error.into()),
    };
    let deadline = Instant::now() + STOP_TIMEOUT;
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        // The answer may be lost as the daemon goes; its lock tells the outcome.
        _ = tokio::time::timeout(STOP_TIMEOUT, rigcast_client::connect(&root).await?.stop(StopRequest {})).await;
        Ok::<(), Error>(())
    })?;
    while is_running(&root) && DaemonInfo::find(&root).ok().is_none_or(|info| info.pid == pid) {
        ensure!(Instant::now() < deadline, "the daemon (pid {pid}) does not stop; it is safe to kill");
        std::thread::sleep(Duration::from_millis(10));
    }
    context.say(format_args!("stopped the daemon (pid {pid})"));
    context.emit(&json!({ "stopped": true, "pid": pid }));
    Ok(Outcome::Done)
}
