//! `rigcast open`: shows the workspace's page in the browser.

use rigcast_client::{DaemonInfo, Error};
use serde_json::json;

use super::watch;
use crate::context::{Context, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// Print the address, and open no browser
    #[arg(long)]
    print: bool,
}

pub fn run(args: Args, context: &Context) -> anyhow::Result<Outcome> {
    let root = context.root()?;
    let (info, started) = match DaemonInfo::find(&root) {
        Ok(info) => (info, false),
        // Another `open` may have been quicker.
        Err(Error::NotRunning(_)) => match watch::detach::start(&root, &watch::Args::default()) {
            Ok(info) => (info, true),
            Err(error) => (DaemonInfo::find(&root).map_err(|_| error)?, false),
        },
        Err(error) => return Err(error.into()),
    };
    if started {
        context.log(format_args!("watching in the background (pid {}); end it with `rigcast stop`", info.pid));
    }
    context.say(&info.page);
    context.emit(&json!({ "page": info.page, "pid": info.pid, "started": started }));
    if !args.print && webbrowser::open(&info.page).is_err() {
        context.log("no browser could be opened; paste the address into one");
    }
    Ok(Outcome::Done)
}
