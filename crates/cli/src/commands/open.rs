//! `rigcast open`: shows the workspace's page in the browser.

use rigcast_daemon::{Contact, Error};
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
    let (contact, started) = match Contact::find(&root) {
        Ok(contact) => (contact, false),
        // Another `open` may have been quicker.
        Err(Error::NotRunning(_)) => match watch::detach::start(&root, &watch::Args::default()) {
            Ok(contact) => (contact, true),
            Err(error) => (Contact::find(&root).map_err(|_| error)?, false),
        },
        Err(error) => return Err(error.into()),
    };
    if started {
        context.log(format_args!("watching in the background (pid {}); end it with `rigcast stop`", contact.pid));
    }
    context.say(&contact.page);
    context.emit(&json!({ "page": contact.page, "pid": contact.pid, "started": started }));
    if !args.print && webbrowser::open(&contact.page).is_err() {
        context.log("no browser could be opened; paste the address into one");
    }
    Ok(Outcome::Done)
}
