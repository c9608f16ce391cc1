//! `rigcast.v1.Rigcast`. Each call is checked and bounded here, and done in a module of its own.

mod actions;
mod characters;
mod describe;
mod documents;
mod editing;
mod lists;
mod live;
mod outputs;
mod poses;
mod scene;
mod subscribe;

use std::collections::HashMap;
use std::mem::take;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use prost::Message;
use rigcast_build::{Engine, Plan};
use rigcast_config::{Kind, Workspace};
use rigcast_proto::v1::rigcast_server::Rigcast;
use rigcast_proto::v1::*;
use rigcast_workspace::text_of;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot, watch};
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Request, Response, Status, Streaming};

use self::characters::Meshes;
use self::editing::Editing;
use self::subscribe::Subscriber;
use crate::filter::Filter;
use crate::scheduler::{Command, Shared};

/// Subscriptions, live streams and waiting calls, in all.
const MOST_OPEN: usize = 1024;
/// Previews, fetches and live streams, which each hold a clip or a solver.
const MOST_HEAVY: usize = 64;
/// Previews and set-ups being worked out at once. The others wait their turn.
const MOST_SOLVING: usize = 2;
/// Descriptions and drafts being worked out at once. They have their own turns, so no solve holds them up.
const MOST_EDITING: usize = 4;
/// As long as the watcher may hold a change back.
const LONGEST_WAIT_FOR_A_SAVE: Duration = Duration::from_secs(3);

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
}

impl Service {
    pub fn new(root: PathBuf, shared: Arc<Shared>, stopping: watch::Sender<bool>) -> Self {
        let [open, heavy, solving, editing] =
            [MOST_OPEN, MOST_HEAVY, MOST_SOLVING, MOST_EDITING].map(|count| Arc::new(Semaphore::new(count)));
        Self { root, shared, stopping, open, heavy, solving, editing, meshes: Arc::default() }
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
        let turn = self.solving.clone().acquire_owned().await;
        self.with_plan(move |engine, plan| (work(engine, plan), turn).0).await
    }

    async fn editing<T: Send + 'static>(
        &self,
        unsaved: HashMap<String, String>,
        work: impl FnOnce(Editing) -> Result<T, Status> + Send + 'static,
    ) -> Reply<T> {
        let (_place, engine) = (admit(&self.open)?, self.shared.engine.clone());
        let turn = self.editing.clone().acquire_owned().await;
        self.with_plan(move |_, _| (Editing::new(engine, unsaved).and_then(work), turn).0).await.map(Response::new)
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
        let state = self.shared.board.read();
        (Some(state.totals), Some(self.shared.board.cursor(state.log.latest())))
    }

    fn reorder(&self) {
        _ = self.shared.commands.try_send(Command::Reorder);
    }
}

/// An empty field was not given.
fn given(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

/// A file that a call names, as a document could. Nothing, if it is empty.
fn workspace_file(workspace: &Workspace, file: &str) -> Result<Option<String>, Status> {
    let admitted = given(file).map(|file| workspace.admit(file)).transpose();
    admitted.map_err(|error| Status::permission_denied(crate::wire::short(&error.message)))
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

#[tonic::async_trait]
impl Rigcast for Service {
    type SubscribeStream = Stream<SubscribeResponse>;
    type FetchOutputStream = Stream<FetchOutputResponse>;
    type PreviewStream = Stream<PreviewResponse>;
    type PreviewSceneStream = Stream<PreviewSceneResponse>;
    type FetchMeshStream = Stream<FetchMeshResponse>;
    type ExportPoseStream = Stream<ExportPoseResponse>;
    type RetargetLiveStream = Stream<RetargetLiveResponse>;

    async fn get_status(&self, _: Request<GetStatusRequest>) -> Reply<GetStatusResponse> {
        let (totals, cursor) = self.totals();
        Ok(Response::new(GetStatusResponse {
            workspace: self.root.to_string_lossy().into_owned(),
            version: env!("CARGO_PKG_VERSION").into(),
            pid: std::process::id(),
            polling: self.shared.board.read().polling,
            totals,
            cursor,
        }))
    }

    async fn subscribe(&self, request: Request<SubscribeRequest>) -> Reply<Self::SubscribeStream> {
        let (place, request) = (admit(&self.open)?, request.into_inner());
        let mut topics: Vec<Topic> = request.topics.iter().map(|&topic| topic.try_into().unwrap_or_default()).collect();
        topics.sort();
        topics.dedup();
        let filter = Arc::new(Filter::new(request.selection)?);
        if filter.only_failed {
            return Err(Status::invalid_argument("a subscription cannot select by failure; look at each job's state"));
        }
        if request.previewing {
            self.shared.previews.add_stream(&filter);
            self.reorder();
        }
        let board = self.shared.board.clone();
        self.stream(place, subscribe::QUEUE, |sender| async move {
            _ = Subscriber { board, filter, topics, sender }.feed(request.resume_after).await;
            Ok(())
        })
    }

    async fn list_jobs(&self, request: Request<ListJobsRequest>) -> Reply<ListJobsResponse> {
        let ListJobsRequest { selection, page } = request.into_inner();
        let filter = Filter::new(selection)?;
        self.plan().await?;
        Ok(Response::new(lists::jobs(&self.shared.board.read(), &filter, page)))
    }

    async fn list_rigs(&self, request: Request<ListRigsRequest>) -> Reply<ListRigsResponse> {
        self.with_plan(|_, plan| Ok(Response::new(lists::rigs(plan, request.into_inner().page)))).await
    }

    async fn list_maps(&self, request: Request<ListMapsRequest>) -> Reply<ListMapsResponse> {
        self.with_plan(|_, plan| Ok(Response::new(lists::maps(plan, request.into_inner().page)))).await
    }

    async fn list_clips(&self, request: Request<ListClipsRequest>) -> Reply<ListClipsResponse> {
        self.with_plan(|_, plan| Ok(Response::new(lists::clips(plan, request.into_inner().page)))).await
    }

    async fn list_diagnostics(&self, request: Request<ListDiagnosticsRequest>) -> Reply<ListDiagnosticsResponse> {
        self.plan().await?;
        Ok(Response::new(lists::diagnostics(&self.shared.board.read(), request.into_inner())))
    }

    async fn list_orphans(&self, request: Request<ListOrphansRequest>) -> Reply<ListOrphansResponse> {
        self.plan().await?;
        Ok(Response::new(lists::orphans(&self.shared.board.read(), request.into_inner().page)))
    }

    async fn list_reviews(&self, request: Request<ListReviewsRequest>) -> Reply<ListReviewsResponse> {
        let ListReviewsRequest { selection, page } = request.into_inner();
        let filter = Filter::new(selection)?;
        Ok(Response::new(lists::reviews(&self.shared.board.read(), &filter, page)))
    }

    async fn build(&self, request: Request<BuildRequest>) -> Reply<BuildResponse> {
        let BuildRequest { selection, force } = request.into_inner();
        let filter = Filter::new(selection)?;
        self.ask(|reply| Command::Build { filter, force, reply }).await.map(Response::new)
    }

    async fn cancel(&self, request: Request<CancelRequest>) -> Reply<CancelResponse> {
        let filter = Filter::new(request.into_inner().selection)?;
        Ok(Response::new(CancelResponse { cancelled: self.ask(|reply| Command::Cancel { filter, reply }).await? }))
    }

    async fn wait_settled(&self, request: Request<WaitSettledRequest>) -> Reply<WaitSettledResponse> {
        self.ask(|reply| Command::Wait { reviews: request.get_ref().reviews, reply }).await?;
        let (totals, cursor) = self.totals();
        Ok(Response::new(WaitSettledResponse { totals, cursor }))
    }

    async fn stop(&self, _: Request<StopRequest>) -> Reply<StopResponse> {
        self.stopping.send_replace(true);
        Ok(Response::new(StopResponse {}))
    }

    async fn explain(&self, request: Request<ExplainRequest>) -> Reply<ExplainResponse> {
        let (board, output) = (self.shared.board.clone(), request.into_inner().output);
        self.with_plan(move |engine, plan| {
            let told = outputs::explain(engine, plan, &output)?;
            Ok(Response::new(ExplainResponse {
                job: board.read().jobs.get(&output).map(|job| Job::clone(job)),
                ..told
            }))
        })
        .await
    }

    async fn fetch_output(&self, request: Request<FetchOutputRequest>) -> Reply<Self::FetchOutputStream> {
        let place = admit(&self.heavy)?;
        let parts = self.with_plan(move |engine, plan| outputs::fetch(engine, plan, &request.get_ref().output)).await?;
        self.send_parts(place, parts)
    }

    async fn preview(&self, request: Request<PreviewRequest>) -> Reply<Self::PreviewStream> {
        let (place, PreviewRequest { output, unsaved }) = (admit(&self.heavy)?, request.into_inner());
        self.put_first(&output).await?;
        let render = move |engine: &Engine, plan: &Plan| {
            let unsaved = unsaved.into_iter().collect();
            documents::check_unsaved(&plan.workspace, &unsaved)?;
            outputs::preview(engine, plan, &output, &unsaved)
        };
        self.send_parts(place, self.solve(render).await?)
    }

    async fn preview_jobs(&self, request: Request<PreviewJobsRequest>) -> Reply<PreviewJobsResponse> {
        let PreviewJobsRequest { selection, unsaved, page } = request.into_inner();
        let filter = Filter::new(selection)?;
        self.editing(unsaved, move |Editing { engine, unsaved, .. }| {
            Ok(outputs::preview_jobs(&engine.plan_with(&unsaved), &filter, &unsaved, page))
        })
        .await
    }

    async fn preview_scene(&self, request: Request<PreviewSceneRequest>) -> Reply<Self::PreviewSceneStream> {
        let (place, request, meshes) = (admit(&self.heavy)?, request.into_inner(), self.meshes.clone());
        if let Some(preview_scene_request::Motion::Job(job)) = &request.motion {
            self.put_first(&job.output).await?;
        }
        let bytes = self.solve(move |engine, plan| Ok(scene::preview(engine, plan, &meshes, request)?.encode_to_vec()));
        self.send_parts(place, outputs::parts(bytes.await?, |data, size| PreviewSceneResponse { data, size }))
    }

    async fn fetch_mesh(&self, request: Request<FetchMeshRequest>) -> Reply<Self::FetchMeshStream> {
        let (place, glb) = (admit(&self.heavy)?, self.meshes.fetch(&request.get_ref().version)?);
        self.send_parts(place, outputs::parts(glb, |data, size| FetchMeshResponse { data, size }))
    }

    async fn list_documents(&self, request: Request<ListDocumentsRequest>) -> Reply<ListDocumentsResponse> {
        self.editing(HashMap::new(), |editing| Ok(describe::documents(&editing.workspace, request.into_inner()))).await
    }

    async fn get_schema(&self, request: Request<GetSchemaRequest>) -> Reply<GetSchemaResponse> {
        blocking(move || describe::schema(request.get_ref().kind())).await?.map(Response::new)
    }

    async fn describe_document(&self, request: Request<DescribeDocumentRequest>) -> Reply<DescribeDocumentResponse> {
        let DescribeDocumentRequest { path, unsaved } = request.into_inner();
        self.editing(unsaved, move |editing| describe::document(&editing, &path)).await
    }

    async fn describe_rig(&self, request: Request<DescribeRigRequest>) -> Reply<DescribeRigResponse> {
        let (mut request, meshes) = (request.into_inner(), self.meshes.clone());
        self.editing(take(&mut request.unsaved), move |editing| describe::rig(&editing, &meshes, &request)).await
    }

    async fn describe_map(&self, request: Request<DescribeMapRequest>) -> Reply<DescribeMapResponse> {
        let mut request = request.into_inner();
        self.editing(take(&mut request.unsaved), move |editing| describe::map(&editing, &request)).await
    }

    async fn export_pose(&self, request: Request<ExportPoseRequest>) -> Reply<Self::ExportPoseStream> {
        let (place, mut request) = (admit(&self.heavy)?, request.into_inner());
        let bytes = self.editing(take(&mut request.unsaved), move |editing| poses::export(&editing, &request)).await?;
        self.send_parts(place, outputs::parts(bytes.into_inner(), |data, size| ExportPoseResponse { data, size }))
    }

    async fn draft_edits(&self, request: Request<DraftEditsRequest>) -> Reply<DraftEditsResponse> {
        let DraftEditsRequest { actions, unsaved } = request.into_inner();
        self.editing(unsaved, move |editing| actions::draft(editing, &actions)).await
    }

    async fn get_document(&self, request: Request<GetDocumentRequest>) -> Reply<GetDocumentResponse> {
        self.with_plan(move |_, plan| documents::get(&plan.workspace, &request.get_ref().path)).await.map(Response::new)
    }

    async fn edit_document(&self, request: Request<EditDocumentRequest>) -> Reply<EditDocumentResponse> {
        let (request, mut plans) = (Arc::new(request.into_inner()), self.shared.plan.subscribe());
        let asked = request.clone();
        let saved = self.with_plan(move |_, plan| documents::edit(&plan.workspace, &asked)).await?;
        // So that the client's next call sees what it has saved.
        let (file, text) = (&request.path, request.text.trim_start_matches('\u{feff}'));
        let has_it = |plan: &Option<Arc<Plan>>| {
            Kind::of(file).is_none() || plan.as_ref().is_some_and(|plan| text_of(&plan.workspace, file) == Some(text))
        };
        _ = tokio::time::timeout(LONGEST_WAIT_FOR_A_SAVE, plans.wait_for(has_it)).await;
        Ok(Response::new(saved))
    }

    async fn retarget_live(&self, request: Request<Streaming<RetargetLiveRequest>>) -> Reply<Self::RetargetLiveStream> {
        let service = self.clone();
        self.stream(admit(&self.heavy)?, 1, |sender| live::serve(service, request.into_inner(), sender))
    }
}
