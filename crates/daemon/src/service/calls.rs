//! Each call of `rigcast.v1.Rigcast`: the limits that it runs under, and the module that does the work.

use std::collections::{HashMap, HashSet};
use std::mem::take;
use std::sync::Arc;

use prost::Message;
use rigcast_build::{Engine, Plan};

use rigcast_proto::v1::rigcast_server::Rigcast;
use rigcast_proto::v1::*;

use tonic::{Request, Response, Status, Streaming};

use super::editing::{Editing, refused};
use super::subscribe::{self, Subscriber};
use super::{
    Reply, Service, Stream, actions, admit, blocking, describe, documents, exports, lists, live, outputs, poses, scene,
};
use crate::filter::Filter;
use crate::scheduler::Command;
use crate::wire::many_diagnostics;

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
            polling: self.shared.published.read().polling,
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
        let published = self.shared.published.clone();
        self.stream(place, subscribe::QUEUE, |sender| async move {
            _ = Subscriber { published, filter, topics, sender }.feed(request.resume_after).await;
            Ok(())
        })
    }

    async fn list_jobs(&self, request: Request<ListJobsRequest>) -> Reply<ListJobsResponse> {
        let ListJobsRequest { selection, page } = request.into_inner();
        let filter = Filter::new(selection)?;
        self.plan().await?;
        Ok(Response::new(lists::jobs(&self.shared.published.read(), &filter, page)))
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
        Ok(Response::new(lists::diagnostics(&self.shared.published.read(), request.into_inner())))
    }

    async fn list_orphans(&self, request: Request<ListOrphansRequest>) -> Reply<ListOrphansResponse> {
        self.plan().await?;
        Ok(Response::new(lists::orphans(&self.shared.published.read(), request.into_inner().page)))
    }

    async fn list_reviews(&self, request: Request<ListReviewsRequest>) -> Reply<ListReviewsResponse> {
        let ListReviewsRequest { selection, page } = request.into_inner();
        let filter = Filter::new(selection)?;
        Ok(Response::new(lists::reviews(&self.shared.published.read(), &filter, page)))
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
        let (published, output) = (self.shared.published.clone(), request.into_inner().output);
        self.with_plan(move |engine, plan| {
            let reported = outputs::explain(engine, plan, &output)?;
            Ok(Response::new(ExplainResponse {
                job: published.read().jobs.get(&output).map(|job| Job::clone(job)),
                ..reported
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
        let (place, request, service) = (admit(&self.heavy)?, request.into_inner(), self.clone());
        if let Some(preview_scene_request::Motion::Job(job)) = &request.motion {
            self.put_first(&job.output).await?;
        }
        let call = scene::CancelOnDrop::default();
        let cancel = call.0.clone();
        let bytes = self
            .solve(move |engine, plan| Ok(scene::preview(engine, plan, &service, request, cancel)?.encode_to_vec()));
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
        let version = self.save(vec![request.into_inner()]).await?.pop().unwrap_or_default();
        Ok(Response::new(EditDocumentResponse { version }))
    }

    async fn edit_documents(&self, request: Request<EditDocumentsRequest>) -> Reply<EditDocumentsResponse> {
        Ok(Response::new(EditDocumentsResponse { versions: self.save(request.into_inner().edits).await? }))
    }

    async fn merge_document(&self, request: Request<MergeDocumentRequest>) -> Reply<MergeDocumentResponse> {
        self.for_editor(move || documents::merge(request.get_ref())).await
    }

    async fn upload(&self, request: Request<UploadRequest>) -> Reply<UploadResponse> {
        let (_place, uploads) = (admit(&self.heavy)?, self.uploads.clone());
        blocking(move || uploads.receive(request.get_ref())).await?.map(|()| Response::new(UploadResponse {}))
    }

    async fn add_uploads(&self, request: Request<AddUploadsRequest>) -> Reply<AddUploadsResponse> {
        let uploads = self.uploads.clone();
        self.editing(HashMap::new(), move |editing| uploads.add(&editing, request.get_ref())).await
    }

    async fn preview_export(&self, request: Request<PreviewExportRequest>) -> Reply<PreviewExportResponse> {
        let PreviewExportRequest { outputs, unsaved } = request.into_inner();
        self.editing(unsaved, move |editing| Ok(exports::preview(&editing, &outputs))).await
    }

    async fn clean(&self, request: Request<CleanRequest>) -> Reply<CleanResponse> {
        let (_place, chosen) = (admit(&self.open)?, request.into_inner().outputs.into_iter().collect::<HashSet<_>>());
        let clean = move |engine: &Engine, plan: &Plan| {
            engine.clean(plan, false, |output| chosen.contains(output)).map_err(refused)
        };
        let (removed, errors) = self.with_plan(clean).await?;
        _ = self.shared.commands.try_send(Command::Cleaned);
        let removed = removed.into_iter().map(|orphan| orphan.output).collect();
        Ok(Response::new(CleanResponse { removed, diagnostics: many_diagnostics(&errors) }))
    }

    async fn find_penetration(&self, request: Request<FindPenetrationRequest>) -> Reply<FindPenetrationResponse> {
        let bodies = self.bodies.clone();
        self.for_editor(move || bodies.penetration(request.get_ref())).await
    }

    async fn retarget_live(&self, request: Request<Streaming<RetargetLiveRequest>>) -> Reply<Self::RetargetLiveStream> {
        let service = self.clone();
        self.stream(admit(&self.heavy)?, 1, |sender| live::serve(service, request.into_inner(), sender))
    }
}
