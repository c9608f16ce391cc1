//! `rigcast stop`: ends the workspace's daemon.

use std::time::{Duration, Instant};

use anyhow::ensure;
use rigcast_daemon::{Contact, Error, is_running};
use rigcast_proto::v1::StopRequest;
use serde_json::json;

use crate::context::{Context, Outcome};

const PATIENCE: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, context: &Context) -> anyhow::Result<Outcome> {
    let root = context.root()?;
    let pid = match Contact::find(&root) {
        Ok(contact) => contact.pid,
        Err(Error::NotRunning(_)) => {
            context.say("no daemon is running");
            context.emit(&json!({ "stopped": false }));
            return Ok(Outcome::Done);
        }
        Err(error) => return Err(error.into()),
    };
    let deadline = Instant::now() + PATIENCE;
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        // The answer may be lost as the daemon goes; its lock tells the outcome.
        _ = tokio::time::timeout(PATIENCE, rigcast_daemon::connect(&root).await?.stop(StopRequest {})).await;
        Ok::<(), Error>(())
    })?;
    while is_running(&root) && Contact::find(&root).ok().is_none_or(|contact| contact.pid == pid) {
        ensure!(Instant::now() < deadline, "the daemon (pid {pid}) does not stop; it is safe to kill");
        std::thread::sleep(Duration::from_millis(10));
    }
    context.say(format_args!("stopped the daemon (pid {pid})"));
    context.emit(&json!({ "stopped": true, "pid": pid }));
    Ok(Outcome::Done)
}
