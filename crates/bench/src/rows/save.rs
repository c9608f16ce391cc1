//! From the save of one clip until a subscriber of the daemon hears that its output is fresh.

use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use rigcast_proto::v1::subscribe_response::Event;
use rigcast_proto::v1::{Job, JobState, Outcome, SubscribeRequest, WaitSettledRequest};
use rigcast_puppet::Motion;
use rigcast_samples::Mannequin;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio::time::{sleep, timeout};

use crate::library::{Library, Take, write};
use crate::measure::percentile;
use crate::report::Target::AtMost;
use crate::{Bench, Report};

const SAVES: usize = 150;
/// Long enough for some saves to fall into the daemon's housekeeping, which follows half a second of rest.
const MAX_PAUSE: Duration = Duration::from_millis(700);
const PATIENCE: Duration = Duration::from_secs(600);

pub fn measure(bench: &Bench, report: &mut Report) -> Result<()> {
    let runtime = tokio::runtime::Runtime::new()?;
    // One daemon at a time: the large one's reviews must not slow the small one.
    let delays_in = |library: Library| -> Result<[f64; 2]> {
        let delays = runtime.block_on(async { timeout(PATIENCE, delays(&library)).await })??;
        Ok([50, 99].map(|percent| percentile(&delays, percent) * 1e3))
    };
    let stout = Library::with(bench, "stout", (0..10).map(Take::of_library).collect())?;
    stout.set_target(Mannequin::STOUT)?;
    let [stout_median, _] = delays_in(stout)?;
    let [small_median, small_p99] = delays_in(Library::of(bench, 10)?)?;
    let [median, p99] = delays_in(Library::of(bench, bench.clips)?)?;

    report.check("save to subscriber told, median", AtMost(20.0, " ms"), median);
    report.check("the same on the stout sample, in a workspace of ten", AtMost(100.0, " ms"), stout_median);
    report.check("save to subscriber told, p99", AtMost(100.0, " ms"), p99);
    report.check("that median, against a workspace of ten", AtMost(1.5, "×"), median / small_median);
    report.figure("save to subscriber told in a workspace of ten, median", small_median, " ms");
    report.figure("save to subscriber told in a workspace of ten, p99", small_p99, " ms");
    Ok(())
}

/// The daemon, and the clip that is being edited. It ends the one and restores the other.
struct Editing {
    daemon: Child,
    path: PathBuf,
    original: Vec<u8>,
}

impl Drop for Editing {
    fn drop(&mut self) {
        _ = self.daemon.kill().and_then(|()| self.daemon.wait());
        _ = write(&self.path, &self.original);
    }
}

async fn delays(library: &Library<'_>) -> Result<Vec<f64>> {
    library.build(2, "fresh")?;
    let (path, output) = (library.source(0), format!("out/{}.glb", library.name(0)));
    let original = std::fs::read(&path)?;
    let mut editing = Editing {
        daemon: library.rigcast(["watch"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?,
        path,
        original,
    };
    let mut client = loop {
        match rigcast_client::connect(&library.root).await {
            Ok(client) => break client,
            Err(error) if editing.daemon.try_wait()?.is_some() => bail!("the daemon ended: {error}"),
            Err(_) => sleep(Duration::from_millis(20)).await,
        }
    };
    client.wait_settled(WaitSettledRequest::default()).await?;
    let mut stream = client.subscribe(SubscribeRequest::default()).await?.into_inner();
    let (sender, mut news) = unbounded_channel();
    tokio::spawn(async move {
        while let Ok(Some(message)) = stream.message().await {
            if let Some(Event::Jobs(change)) = message.event {
                let heard = Instant::now();
                change
                    .jobs
                    .into_iter()
                    .filter(|job| job.output == output)
                    .for_each(|job| _ = sender.send((job, heard)));
            }
        }
    });
    let (mut delays, mut pauses, mut key) = (Vec::new(), fastrand::Rng::with_seed(1), None);
    for _ in 0..SAVES {
        // The tempo is unseeded, so that no earlier run has left this clip in the cache.
        let tempo = 0.9 + 0.2 * fastrand::f64();
        let bytes = Take { performer: 0, motion: Motion::Walk, tempo, frames: 301 }.glb()?;
        sleep(MAX_PAUSE.mul_f64(pauses.f64())).await;
        let saved = Instant::now();
        write(&editing.path, &bytes)?;
        let (job, heard) = rebuilt(&mut news, key.as_ref()).await?;
        ensure!(job.outcome() == Outcome::Built, "a save was not solved: {job:?}");
        delays.push((heard - saved).as_secs_f64());
        key = Some(job.key);
    }
    Ok(delays)
}

/// Passes over news of the output as it was, such as its review.
async fn rebuilt(news: &mut UnboundedReceiver<(Job, Instant)>, old_key: Option<&String>) -> Result<(Job, Instant)> {
    loop {
        let (job, heard) = news.recv().await.context("the daemon ended the stream")?;
        let is_new = job.outcome() != Outcome::Untouched && Some(&job.key) != old_key;
        if job.state() == JobState::Failed || job.state() == JobState::Fresh && is_new {
            return Ok((job, heard));
        }
    }
}
