//! Live poses in, retargeted poses out.

use rigcast_build::SetupRequest;
use rigcast_proto::v1::retarget_live_request::Step;
use rigcast_proto::v1::retarget_live_response::Step as Answer;
use rigcast_proto::v1::{
    LiveFrame, LiveSkeletons, LiveStart, Pose, RetargetLiveRequest, RetargetLiveResponse, Skeleton,
};
use rigcast_retarget::{Instance, Joint, JointPose, Retargeter};
use tonic::{Status, Streaming};

use super::{Sender, Service};
use crate::wire::truncated;

const MAX_NAME: usize = 1024;

pub async fn serve(
    service: Service,
    mut requests: Streaming<RetargetLiveRequest>,
    sender: Sender<RetargetLiveResponse>,
) -> Result<(), Status> {
    let mut session: Option<Session> = None;
    while let Some(request) = requests.message().await? {
        let answer = match (request.step, &mut session) {
            (Some(Step::Start(start)), _) => {
                let retargeter = bind(&service, start).await?;
                let [source, target] =
                    [skeleton(retargeter.source_joints()), skeleton(retargeter.target_joints())].map(Some);
                session = Some(Session::new(&retargeter));
                Answer::Skeletons(LiveSkeletons { source, target })
            }
            // A frame takes microseconds, so it needs no thread of its own.
            (Some(Step::Frame(frame)), Some(session)) => Answer::Pose(session.retarget(frame)?),
            _ => return Err(Status::invalid_argument("send `start` first, and then a `frame` for each pose")),
        };
        _ = sender.send(Ok(RetargetLiveResponse { step: Some(answer) })).await;
    }
    Ok(())
}

async fn bind(
    service: &Service,
    LiveStart { source, target, stack, map, clip }: LiveStart,
) -> Result<Retargeter, Status> {
    if [&source, &target, &stack, &map, &clip].iter().any(|name| name.len() > MAX_NAME) {
        return Err(Status::invalid_argument(format!("a name may hold at most {MAX_NAME} bytes")));
    }
    let [stack, map, clip] = [stack, map, clip].map(|name| Some(name).filter(|name| !name.is_empty()));
    let request = SetupRequest { source, target, stack, map, clip };
    let bound = service.solve(move |engine, plan| {
        let setup = engine
            .setup(plan, &request)
            .map_err(|errors| Status::failed_precondition(truncated(&errors.to_string())))?;
        Retargeter::from_setup(&setup).map_err(|error| Status::internal(truncated(&error.to_string())))
    });
    bound.await
}

struct Session {
    instance: Instance,
    rest: Vec<JointPose>,
    target: Vec<JointPose>,
}

impl Session {
    fn new(retargeter: &Retargeter) -> Self {
        let (rest, target) =
            (retargeter.source_joints().map(|joint| joint.rest), retargeter.target_joints().map(|joint| joint.rest));
        Self { instance: retargeter.instance(), rest: rest.collect(), target: target.collect() }
    }

    fn retarget(&mut self, frame: LiveFrame) -> Result<Pose, Status> {
        let (pose, mut source) = (frame.pose.unwrap_or_default(), self.rest.clone());
        fill(&mut source, "rotations", &pose.rotations, |joint| &mut joint.rotation)?;
        if !pose.translations.is_empty() {
            fill(&mut source, "translations", &pose.translations, |joint| &mut joint.translation)?;
        }
        if !pose.scales.is_empty() {
            fill(&mut source, "scales", &pose.scales, |joint| &mut joint.scale)?;
        }
        let refused = |error: rigcast_retarget::Error| Status::invalid_argument(truncated(&error.to_string()));
        self.instance.set_lod(frame.lod);
        self.instance.set_profile(Some(frame.profile.as_str()).filter(|name| !name.is_empty())).map_err(refused)?;
        self.instance.retarget(&source, frame.delta_seconds, &mut self.target).map_err(refused)?;
        Ok(flatten(&self.target))
    }
}

fn fill<const N: usize>(
    joints: &mut [JointPose],
    what: &str,
    numbers: &[f32],
    part: fn(&mut JointPose) -> &mut [f32; N],
) -> Result<(), Status> {
    if numbers.len() != N * joints.len() {
        let (found, joints) = (numbers.len(), joints.len());
        return Err(Status::invalid_argument(format!(
            "`{what}` has {found} numbers, and needs {N} for each of {joints} joints"
        )));
    }
    joints.iter_mut().zip(numbers.as_chunks().0).for_each(|(joint, value)| *part(joint) = *value);
    Ok(())
}

fn flatten(joints: &[JointPose]) -> Pose {
    Pose {
        translations: joints.iter().flat_map(|joint| joint.translation).collect(),
        rotations: joints.iter().flat_map(|joint| joint.rotation).collect(),
        scales: joints.iter().flat_map(|joint| joint.scale).collect(),
    }
}

fn skeleton<'a>(joints: impl Iterator<Item = Joint<'a>>) -> Skeleton {
    let parts =
        joints.map(|joint| (joint.name.to_owned(), joint.parent.map_or(-1, |parent| parent as i32), joint.rest));
    let (joints, parents, rest): (_, _, Vec<_>) = parts.collect();
    Skeleton { joints, parents, rest: Some(flatten(&rest)) }
}
