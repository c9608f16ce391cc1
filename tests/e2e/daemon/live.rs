//! The two-way stream of poses.

use rigcast_proto::v1::retarget_live_request::Step;
use rigcast_proto::v1::retarget_live_response::Step as Answer;
use rigcast_proto::v1::*;
use tonic::{Code, Status};

use super::running::{Watch, block, call};
use super::studio::studio;

fn start(target: &str) -> Step {
    Step::Start(LiveStart { source: "actor".into(), target: target.into(), ..LiveStart::default() })
}

/// The answer to the last step.
fn ask(watch: &Watch, steps: Vec<Step>) -> Result<Answer, Status> {
    let requests: Vec<_> = steps.into_iter().map(|step| RetargetLiveRequest { step: Some(step) }).collect();
    let mut answers = call(watch.client().retarget_live(tonic::codegen::tokio_stream::iter(requests)))?;
    let mut last = None;
    while let Some(answer) = block(answers.message())? {
        last = answer.step;
    }
    Ok(last.unwrap())
}

#[test]
fn a_pose_comes_back_on_the_target_under_its_lod_and_profile() {
    let sandbox = studio();
    sandbox.append("configs/stacks/plain.toml", "max_lod = 1\n\n[profiles.half.op.fk]\nweight = 0.5\n");
    let watch = Watch::start(&sandbox);
    let Ok(Answer::Skeletons(LiveSkeletons { source: Some(source), target: Some(target) })) =
        ask(&watch, vec![start("giant")])
    else {
        panic!("no skeletons came")
    };
    let head = |skeleton: &Skeleton| 4 * skeleton.joints.iter().position(|joint| joint.ends_with("Head")).unwrap();
    let mut rotations = source.rest.clone().unwrap().rotations;
    let (sine, cosine) = 20_f32.to_radians().sin_cos();
    rotations[head(&source)..][..4].copy_from_slice(&[0.0, sine, 0.0, cosine]);
    let frame = |lod, profile: &str, rotations: &[f32]| {
        let pose = Some(Pose { rotations: rotations.into(), ..Pose::default() });
        Step::Frame(LiveFrame { pose, delta_seconds: 0.02, lod, profile: profile.into() })
    };
    for (lod, profile, degrees) in [(0, "", 40.0), (1, "half", 20.0), (2, "", 0.0)] {
        let Ok(Answer::Pose(pose)) = ask(&watch, vec![start("giant"), frame(lod, profile, &rotations)]) else {
            panic!("no pose came")
        };
        let turned = 2.0 * pose.rotations[head(&target) + 1].abs().asin().to_degrees();
        assert!((turned - degrees).abs() < 0.1, "{turned} at LOD {lod} with {profile:?}");
    }

    for (steps, code, says) in [
        (vec![frame(0, "", &rotations)], Code::InvalidArgument, "`start` first"),
        (vec![start("gaint")], Code::FailedPrecondition, "did you mean \"giant\""),
        (vec![start("giant"), frame(0, "third", &rotations)], Code::InvalidArgument, "no profile"),
        (vec![start("giant"), frame(0, "", &rotations[1..])], Code::InvalidArgument, "4 for each"),
        (vec![start("giant"), frame(0, "", &vec![f32::NAN; rotations.len()])], Code::InvalidArgument, "not finite"),
    ] {
        let refusal = ask(&watch, steps).unwrap_err();
        assert!(refusal.code() == code && refusal.message().contains(says), "{refusal:?}");
    }
}
