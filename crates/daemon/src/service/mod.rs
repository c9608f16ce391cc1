//! The gRPC service: its state, and the limits and threads that its calls run within.

mod actions;
mod bodies;
mod calls;
mod characters;
mod describe;
mod directing;
mod documents;
mod editing;
mod exports;
mod lists;
mod live;
mod outputs;
mod poses;
mod scene;
mod subscribe;
mod uploads;

pub(crate) use characters::plain_glb;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use rigcast_build::{Engine, Plan};
use rigcast_config::{Kind, REMOVED};
use rigcast_proto::v1::{Cursor, EditDocumentRequest, Totals};
use rigcast_workspace::text_of;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot, watch};
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Response, Status};

use self::bodies::Bodies;
use self::characters::Meshes;
use self::editing::Editing;
use self::uploads::Uploads;
use crate::scheduler::{Command, Shared};

/// Subscriptions, live streams and waiting calls, in all.
const MAX_OPEN: usize = 1024;
/// Previews, fetches and live streams, which each hold a clip or a solver.
const MAX_HEAVY: usize = 64;
/// Previews and set-ups being worked out at once. The others wait their turn.
const MAX_SOLVING: usize = 2;
/// Descriptions and drafts being worked out at once. They have their own turns, so no solve holds them up.
const MAX_EDITING: usize = 4;
/// As long as the watcher may hold a change back.
const MAX_WAIT_FOR_A_SAVE: Duration = Duration::from_secs(3);

type Reply<T> = Result<Response<T>, Status>;
type Stream<T> = ReceiverStream<Result<T, Status>>;
type Sender<T> = mpsc::Sender<Result<T, Status>>;

#[derive(Clone)]
pub struct Service {
    root: PathBuf,
    shared: Arc<Shared>,
    stopping: watch::Sender<bool>,
    open: Arc<Semaphore>,
    heavy: Arc<Semaphore>,
    solving: Arc<Semaphore>,
    editing: Arc<Semaphore>,
    meshes: Arc<Meshes>,
    bodies: Arc<Bodies>,
    uploads: Arc<Uploads>,
}

impl Service {
    pub fn new(root: PathBuf, shared: Arc<Shared>, stopping: watch::Sender<bool>) -> Self {
        let [open, heavy, solving, editing] =
            [MAX_OPEN, MAX_HEAVY, MAX_SOLVING, MAX_EDITING].map(|count| Arc::new(Semaphore::new(count)));
        let (meshes, bodies, uploads) = Default::default();
        Self { root, shared, stopping, open, heavy, solving, editing, meshes, bodies, uploads }
    }

    async fn stopped(&self) -> Status {
        _ = self.stopping.subscribe().wait_for(|stopping| *stopping).await;
        Status::unavailable("the daemon has stopped")
    }

    /// The newest plan, once there is one.
    async fn plan(&self) -> Result<Arc<Plan>, Status> {
        let mut plans = self.shared.plan.subscribe();
        let first = async { plans.wait_for(Option::is_some).await.ok()?.clone() };
        tokio::select! {
            Some(plan) = first => Ok(plan),
            stopped = self.stopped() => Err(stopped),
        }
    }

    /// Runs `work` away from the threads that serve the network.
    async fn with_plan<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Engine, &Plan) -> Result<T, Status> + Send + 'static,
    ) -> Result<T, Status> {
        let (engine, plan) = (self.shared.engine.clone(), self.plan().await?);
        blocking(move || work(&engine, &plan)).await?
    }

    async fn solve<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Engine, &Plan) -> Result<T, Status> + Send + 'static,
    ) -> Result<T, Status> {
        let permit = self.solving.clone().acquire_owned().await;
        self.with_plan(move |engine, plan| (work(engine, plan), permit).0).await
    }

    async fn editing<T: Send + 'static>(
        &self,
        unsaved: HashMap<String, String>,
        work: impl FnOnce(Editing) -> Result<T, Status> + Send + 'static,
    ) -> Reply<T> {
        let engine = self.shared.engine.clone();
        self.for_editor(move || Editing::new(engine, unsaved).and_then(work)).await
    }

    /// Takes its turn among the calls of editors.
    async fn for_editor<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, Status> + Send + 'static,
    ) -> Reply<T> {
        let _place = admit(&self.open)?;
        let permit = self.editing.clone().acquire_owned().await;
        self.with_plan(move |_, _| (work(), permit).0).await.map(Response::new)
    }

    /// Returns the new versions once the daemon has read the texts, so that the client's next call sees them.
    async fn save(&self, edits: Vec<EditDocumentRequest>) -> Result<Vec<String>, Status> {
        let (edits, mut plans) = (Arc::new(edits), self.shared.plan.subscribe());
        let asked = edits.clone();
        let versions = self.with_plan(move |_, plan| documents::edit(&plan.workspace, &asked)).await?;
        let has_them = |plan: &Option<Arc<Plan>>| {
            edits.iter().filter(|edit| Kind::of(&edit.path).is_some()).all(
                |EditDocumentRequest { path, text, .. }| {
                    let read = plan.as_ref().map(|plan| text_of(&plan.workspace, path).unwrap_or(REMOVED));
                    read == Some(text.trim_start_matches('\u{feff}'))
                },
            )
        };
        _ = tokio::time::timeout(MAX_WAIT_FOR_A_SAVE, plans.wait_for(has_them)).await;
        Ok(versions)
    }

    /// Someone is looking at this output.
    async fn put_first(&self, output: &str) -> Result<(), Status> {
        if self.plan().await?.job(output).is_some() {
            self.shared.previews.add_call(output);
            self.reorder();
        }
        Ok(())
    }

    async fn ask<T>(&self, command: impl FnOnce(oneshot::Sender<Result<T, Status>>) -> Command) -> Result<T, Status> {
        let (_place, (reply, answer)) = (admit(&self.open)?, oneshot::channel());
        self.shared
            .commands
            .try_send(command(reply))
            .map_err(|_| Status::resource_exhausted("the daemon is busy; try again"))?;
        tokio::select! {
            Ok(answer) = answer => answer,
            stopped = self.stopped() => Err(stopped),
        }
    }

    /// A stream that `feed` fills no faster than the client reads, until either side has had enough.
    fn stream<T: Send + 'static, F: Future<Output = Result<(), Status>> + Send + 'static>(
        &self,
        place: OwnedSemaphorePermit,
        queue: usize,
        feed: impl FnOnce(Sender<T>) -> F,
    ) -> Reply<Stream<T>> {
        let (sender, receiver) = mpsc::channel(queue);
        let (service, fed) = (self.clone(), feed(sender.clone()));
        tokio::spawn(async move {
            let ended = tokio::select! {
                ended = fed => ended,
                stopped = service.stopped() => Err(stopped),
                () = sender.closed() => Ok(()),
            };
            if let Err(status) = ended {
                _ = sender.send(Err(status)).await;
            }
            drop(place);
        });
        Ok(Response::new(ReceiverStream::new(receiver)))
    }

    fn send_parts<T: Send + 'static>(
        &self,
        place: OwnedSemaphorePermit,
        mut parts: impl Iterator<Item = Result<T, Status>> + Send + 'static,
    ) -> Reply<Stream<T>> {
        self.stream(place, 1, |sender| async move {
            while let Some(part) = tokio::task::block_in_place(|| parts.next()) {
                _ = sender.send(Ok(part?)).await;
            }
            Ok(())
        })
    }

    fn totals(&self) -> (Option<Totals>, Option<Cursor>) {
        let state = self.shared.published.read();
        (Some(state.totals), Some(self.shared.published.cursor(state.log.latest())))
    }

    fn reorder(&self) {
        _ = self.shared.commands.try_send(Command::Reorder);
    }
}

/// Protobuf sends an absent string as an empty one.
fn non_empty(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

/// A file that a call names, as a document could. `None` if it is empty.
fn workspace_file(plan: &Plan, file: &str) -> Result<Option<String>, Status> {
    let workspace = &plan.workspace;
    let admitted = non_empty(file).map(|file| workspace.admit(file)).transpose();
    let file = admitted.map_err(|error| Status::permission_denied(crate::wire::truncated(&error.message)))?;
    // A clip that a build reads through the user's own link is part of the workspace.
    if let Some(file) =
        file.as_ref().filter(|file| !plan.inputs().contains(*file) || workspace.check_links(file).is_err())
    {
        documents::confined(workspace, file)?;
    }
    Ok(file)
}

fn admit(limit: &Arc<Semaphore>) -> Result<OwnedSemaphorePermit, Status> {
    limit
        .clone()
        .try_acquire_owned()
        .map_err(|_| Status::resource_exhausted("too many calls of this kind are open; end some"))
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Status> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(|_| Status::internal("rigcast failed on this call; its log has the details"))
}
