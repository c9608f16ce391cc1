//! `rigcast open`: shows the workspace's page in the browser.

use std::ffi::OsStr;
use std::path::Path;

use rigcast_client::{DaemonInfo, Error};
use rigcast_workspace::init_empty;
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
    let is_empty =
        std::fs::read_dir(".").is_ok_and(|entries| entries.flatten().all(|entry| is_clutter(&entry.file_name())));
    if is_empty && context.root().is_err() {
        init_empty(Path::new("."))?.apply(None)?;
        context.log("this folder is now a workspace; drop a character and some clips onto the page");
    }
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

/// What version control or a file browser leaves in a folder that its user takes for empty.
fn is_clutter(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
        || ["desktop.ini", "Thumbs.db"].iter().any(|own| name.eq_ignore_ascii_case(own))
}
