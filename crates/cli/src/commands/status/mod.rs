//! `rigcast status`: a client of the daemon.

mod show;

use std::io::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::anyhow;
use rigcast_client::Client;
use rigcast_proto::v1::subscribe_response::Event;
use rigcast_proto::v1::{
    Job, JobState, ListOrphansRequest, Page, Selection, Snapshot, SubscribeRequest, SubscribeResponse,
    WaitSettledRequest,
};
use tonic::{Code, Status, Streaming};

use crate::context::{Context, Outcome};
use crate::select::SelectArgs;

/// Lets `rigcast watch & rigcast status --wait` work in a script.
const TIME_TO_START: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub struct Args {
    /// Go on printing each change; with --wait, until all is built
    #[arg(long)]
    follow: bool,
    /// Return once all changes made before this call are built
    #[arg(long)]
    wait: bool,
    /// With --wait: wait for the outputs' reviews too
    #[arg(long, requires = "wait")]
    reviews: bool,
    #[command(flatten)]
    select: SelectArgs,
}

pub fn run(args: Args, context: &Context) -> anyhow::Result<Outcome> {
    let root = context.root()?;
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let client = connect(&root, args.wait || args.follow).await?;
        ask(client, &args, context).await.map_err(|status| match status.code() {
            Code::InvalidArgument | Code::ResourceExhausted => anyhow!("{}", status.message()),
            _ if !rigcast_client::is_running(&root) || status.code() == Code::Unavailable => {
                anyhow!("the daemon has stopped")
            }
            _ => anyhow!("the daemon failed: {}", status.message()),
        })
    })
}

async fn connect(root: &Path, may_wait: bool) -> Result<Client, rigcast_client::Error> {
    let deadline = Instant::now() + if may_wait { TIME_TO_START } else { Duration::ZERO };
    loop {
        match rigcast_client::connect(root).await {
            Err(rigcast_client::Error::NotRunning(_)) if Instant::now() < deadline => {
                tokio::time::sleep(Duration::from_millis(20)).await
            }
            connected => return connected,
        }
    }
}

async fn ask(mut client: Client, args: &Args, context: &Context) -> Result<Outcome, Status> {
    let rigcast_build::Selection { clips, targets, rules, failed } = args.select.selection();
    let request = SubscribeRequest {
        selection: Some(Selection { clips, targets, rules, ..Selection::default() }),
        ..SubscribeRequest::default()
    };
    let keep = |jobs: &mut Vec<Job>| jobs.retain(|job| !failed || job.state() == JobState::Failed);
    // False once nobody reads, which is how `status --follow | head` ends.
    let print = |text: String| text.is_empty() || writeln!(anstream::stdout(), "{}", text.trim_end()).is_ok();
    let mut waiting = client.clone();
    let settled = waiting.wait_settled(WaitSettledRequest { reviews: args.reviews });

    if args.follow {
        let mut stream = client.subscribe(request.clone()).await?.into_inner();
        let follow = async {
            loop {
                let mut event = next(&mut stream).await?;
                match &mut event {
                    Event::Snapshot(snapshot) => keep(&mut snapshot.jobs),
                    Event::Jobs(change) => keep(&mut change.jobs),
                    _ => {}
                }
                if !print(if context.json { show::event_json(&event).to_string() } else { show::event(&event) }) {
                    return Ok::<(), Status>(());
                }
            }
        };
        tokio::select! {
            settled = settled, if args.wait => drop(settled?),
            ended = follow => return match ended {
                Err(stopped) if stopped.code() == Code::Unavailable && !args.wait => {
                    context.log("the daemon has stopped");
                    Ok(Outcome::Done)
                }
                ended => ended.map(|()| Outcome::Done),
            },
        }
    } else if args.wait {
        settled.await?;
    }

    // This call also waits until a daemon that is just starting has read the files.
    let orphans = orphans(&mut client).await?;
    let Event::Snapshot(mut state) = next(&mut client.subscribe(request).await?.into_inner()).await? else {
        return Err(Status::internal("its stream began with no snapshot"));
    };
    let is_narrowed = !rigcast_build::Selection { failed: false, ..args.select.selection() }.is_everything();
    if is_narrowed && state.jobs.is_empty() {
        return Err(Status::invalid_argument("no job matches the selection"));
    }
    keep(&mut state.jobs);
    print(if context.json { show::state_json(&state, &orphans).to_string() } else { show::state(&state, &orphans) });
    let has_errors = state.totals.is_some_and(|totals| totals.errors > 0) && !is_narrowed;
    Ok(Outcome::failed_if(has_errors || state.jobs.iter().any(|job| job.state() == JobState::Failed)))
}

/// The parts of a snapshot come as one event.
async fn next(stream: &mut Streaming<SubscribeResponse>) -> Result<Event, Status> {
    let mut whole = Snapshot::default();
    loop {
        match stream.message().await?.ok_or_else(|| Status::unavailable("the stream ended"))?.event {
            Some(Event::Snapshot(part)) => {
                whole.jobs.extend(part.jobs);
                whole.diagnostics.extend(part.diagnostics);
                if part.last {
                    return Ok(Event::Snapshot(Snapshot { totals: part.totals, last: true, ..whole }));
                }
            }
            Some(event) => return Ok(event),
            None => {}
        }
    }
}

async fn orphans(client: &mut Client) -> Result<Vec<String>, Status> {
    let (mut orphans, mut page) = (Vec::new(), Page::default());
    loop {
        let listed = client.list_orphans(ListOrphansRequest { page: Some(page.clone()) }).await?.into_inner();
        orphans.extend(listed.outputs);
        page.token = listed.next_page_token;
        if page.token.is_empty() {
            return Ok(orphans);
        }
    }
}
