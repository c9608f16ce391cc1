//! A running `rigcast watch`, and a blocking client of it.

use std::collections::BTreeMap;
use std::fs::File;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use ::rigcast_client::{Client, DaemonInfo};
use rigcast_proto::v1::subscribe_response::Event;
use rigcast_proto::v1::*;
use tokio::runtime::Runtime;
use tonic::{Response, Status, Streaming};

use crate::harness::{Sandbox, wait_for};

/// Shorter than the daemon's sweep, which would hide a watcher that is deaf.
const PATIENCE: Duration = Duration::from_secs(55);

pub static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

pub fn block<T>(future: impl Future<Output = T>) -> T {
    RUNTIME.block_on(async { tokio::time::timeout(PATIENCE, future).await.expect("the daemon kept us waiting") })
}

pub fn call<T>(future: impl Future<Output = Result<Response<T>, Status>>) -> Result<T, Status> {
    block(future).map(Response::into_inner)
}

pub fn drain<T>(mut stream: Streaming<T>) -> Vec<T> {
    std::iter::from_fn(|| block(stream.message()).unwrap()).collect()
}

/// Waits for what the daemon must bring about by itself.
#[track_caller]
pub fn soon(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn only(output: &str) -> Option<Selection> {
    Some(Selection { outputs: vec![output.into()], ..Selection::default() })
}

/// Takes the lock of a build, as another rigcast would: jobs stay queued until it is dropped.
pub fn hold_builds(sandbox: &Sandbox) -> File {
    std::fs::create_dir_all(sandbox.path(".rigcast")).unwrap();
    let lock = File::options().create(true).append(true).open(sandbox.path(".rigcast/lock")).unwrap();
    lock.lock().unwrap();
    lock
}

/// Killed when dropped.
pub struct Watch {
    pub child: Child,
    pub info: DaemonInfo,
    client: Client,
    log: tempfile::NamedTempFile,
}

impl Watch {
    /// Returns once the first build is done.
    pub fn start(sandbox: &Sandbox) -> Self {
        let watch = Self::launch(sandbox, &[]);
        watch.settle();
        watch
    }

    pub fn launch(sandbox: &Sandbox, flags: &[&str]) -> Self {
        Self::spawn(sandbox, sandbox.command(&[&["watch"], flags].concat()))
    }

    pub fn spawn(sandbox: &Sandbox, mut command: Command) -> Self {
        let log = tempfile::NamedTempFile::new().unwrap();
        let mut child = command.stdout(Stdio::null()).stderr(log.reopen().unwrap()).spawn().unwrap();
        let info = wait_for("the daemon to start", || {
            assert_eq!(child.try_wait().unwrap(), None, "{}", std::fs::read_to_string(&log).unwrap());
            DaemonInfo::find(sandbox.root()).ok().filter(|info| info.pid == child.id())
        });
        Self { child, info, client: block(::rigcast_client::connect(sandbox.root())).unwrap(), log }
    }

    pub fn client(&self) -> Client {
        self.client.clone()
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap()
    }

    pub fn settle(&self) -> Totals {
        call(self.client().wait_settled(WaitSettledRequest::default())).unwrap().totals.unwrap()
    }

    /// Unlike `settle`, this does not make the daemon look at the files.
    pub fn totals(&self) -> Totals {
        call(self.client().get_status(GetStatusRequest {})).unwrap().totals.unwrap()
    }

    pub fn jobs(&self) -> BTreeMap<String, Job> {
        self.subscribe(SubscribeRequest::default()).jobs
    }

    pub fn orphans(&self) -> Vec<String> {
        let page = Some(Page { size: 5000, ..Page::default() });
        call(self.client().list_orphans(ListOrphansRequest { page })).unwrap().outputs
    }

    /// Returns once the snapshot is in, if there is to be one.
    pub fn subscribe(&self, request: SubscribeRequest) -> Feed {
        let resumes = request.resume_after.is_some();
        let mut feed = Feed::new(call(self.client().subscribe(request)).unwrap());
        while !resumes && feed.cursor.is_none() {
            feed.next();
        }
        feed
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
        if std::thread::panicking() {
            eprintln!("the daemon's log:\n{}", self.log());
        }
    }
}

/// A subscriber, with the state that its events add up to.
pub struct Feed {
    pub stream: Streaming<SubscribeResponse>,
    pub jobs: BTreeMap<String, Job>,
    pub totals: Totals,
    pub cursor: Option<Cursor>,
    pub resyncs: usize,
}

impl Feed {
    pub fn new(stream: Streaming<SubscribeResponse>) -> Self {
        Self { stream, jobs: BTreeMap::new(), totals: Totals::default(), cursor: None, resyncs: 0 }
    }

    pub fn next(&mut self) -> Event {
        let message = block(self.stream.message()).unwrap().unwrap();
        self.apply(message)
    }

    pub fn apply(&mut self, SubscribeResponse { cursor, event }: SubscribeResponse) -> Event {
        if let (Some(last), Some(next)) = (&self.cursor, &cursor) {
            assert!(next.sequence > last.sequence, "{next:?} came after {last:?}");
        }
        self.cursor = cursor;
        let keyed = |job: &Job| (job.output.clone(), job.clone());
        match event.as_ref().unwrap() {
            Event::Snapshot(part) => {
                self.jobs.extend(part.jobs.iter().map(keyed));
                self.totals = part.totals.unwrap_or_default();
            }
            Event::Resync(_) => (self.jobs, self.resyncs) = (BTreeMap::new(), self.resyncs + 1),
            Event::Jobs(change) => {
                change.removed.iter().for_each(|job| _ = self.jobs.remove(&job.output));
                self.jobs.extend(change.jobs.iter().map(keyed));
            }
            Event::Totals(totals) => self.totals = *totals,
            Event::Diagnostics(_) | Event::Files(_) => {}
        }
        event.unwrap()
    }

    /// Each job's changes of state until a build has begun and settled.
    pub fn next_build(&mut self) -> Vec<(String, JobState)> {
        let mut seen = Vec::new();
        loop {
            let before = self.jobs.clone();
            if let Event::Jobs(change) = self.next() {
                let is_news = |job: &&Job| before.get(&job.output).is_none_or(|old| old.state != job.state);
                seen.extend(change.jobs.iter().filter(is_news).map(|job| (job.output.clone(), job.state())));
            } else if self.totals.settled && !seen.is_empty() {
                return seen;
            }
        }
    }
}

/// The outputs that reached `state`, in the order that they did.
pub fn reaching(state: JobState, changes: &[(String, JobState)]) -> Vec<&str> {
    changes.iter().filter(|(_, reached)| *reached == state).map(|(output, _)| output.as_str()).collect()
}
