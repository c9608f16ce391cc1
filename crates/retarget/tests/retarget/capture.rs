//! The faults of raw capture that are taken out unasked, and the real motion that looks like them.

use rigcast_retarget::analysis::ClipEdit;

use crate::kit::*;

/// Six seconds of hops on the spot, on a floor of this height by frame.
fn hopping(floor: impl Fn(f32) -> f32) -> Actor {
    acting(Motion::Idle).animated(181, |frame, pose| {
        let flight = ((frame % 20) as f32 - 6.0).max(0.0) / 14.0;
        pose.shift("hips", Vec3::Y * (0.6 * flight * (1.0 - flight) + floor(frame as f32)));
    })
}

#[test]
fn a_performer_whose_floor_drifts_still_lands() {
    for floor in
        [|frame: f32| 0.0015 * frame, |frame: f32| -0.0012 * frame, |frame: f32| 0.07 * (1.0 - (frame / 30.0).cos())]
    {
        let source = hopping(floor);
        let job = Job::new(&source, &TALL, "default");
        let lowest = job.run().lowest("leftFoot");
        for hop in 1..8 {
            about(lowest[20 * hop + 3], 0.0, 0.005);
            assert!(lowest[20 * hop + 13] > 0.1, "hop {hop} is lost");
        }
        assert!(job.remarks("the floor drifts"));
        assert!(!job.cut(ClipEdit { stays_raw: true, ..ClipEdit::default() }).remarks("the floor drifts"));
    }
}

#[test]
fn stairs_and_a_steep_slope_are_no_drift() {
    let stairs = hopping(|frame| 0.17 * ((frame / 20.0).floor() + ((frame % 20.0 - 6.0) / 14.0).max(0.0)));
    let slope = WALK.edited(|frame, pose| pose.shift("hips", Vec3::Y * 0.008 * frame as f32));
    for source in [stairs, slope, jump(0.3), WALK.clone()] {
        assert!(!Job::new(&source, &TALL, "fk").remarks("the floor drifts"));
    }
}

#[test]
fn spikes_are_taken_out_at_any_rate_and_reported() {
    let spiked = WALK.edited(|frame, pose| match frame {
        20 => pose.turn("leftUpperArm", about_z(50.0)),
        33 | 34 => pose.turn("head", about_y(40.0)),
        50 => pose.shift("hips", vec3(0.3, 0.1, 0.0)),
        _ => {}
    });
    for fps in [None, Some(60.0)] {
        let job = |source| Job::new(source, &TALL, "pelvis; fk").cut(ClipEdit { fps, ..ClipEdit::default() });
        same_motion(&job(&spiked).run(), &job(&WALK).run(), 0.01);
        assert!(["frame 20 (", "frame 33 (", "frame 50 ("].iter().all(|place| job(&spiked).remarks(place)));
    }
}

#[test]
fn a_calibration_pose_that_a_filter_smeared_into_the_motion_is_taken_out() {
    let lowering = |shares: &[f32]| {
        ACTOR.animated(30, |frame, pose| {
            let share = shares.get(frame).unwrap_or(&1.0);
            pose.turn("leftUpperArm", about_z(-70.0 * share));
            pose.turn("rightUpperArm", about_z(70.0 * share));
        })
    };
    same_motion(&lowering(&[0.0, 0.6]).onto(&TALL, "fk"), &lowering(&[]).onto(&TALL, "fk"), EXACT);
    assert!(!Job::new(&lowering(&[0.0, 0.1, 0.3, 0.5, 0.7, 0.9]), &TALL, "fk").remarks("spikes"));
}

#[test]
fn a_snap_that_stays_and_an_animator_s_flick_are_no_spikes() {
    let snap = WALK.edited(|frame, pose| pose.turn("leftUpperArm", about_z(if frame > 20 { 50.0 } else { 0.0 })));
    let flick =
        SLIM.animated(30, |frame, pose| pose.turn("leftUpperArm", about_z(if frame == 20 { 50.0 } else { 0.0 })));
    for source in [snap, flick, noisy_walk(1), acting(Motion::Clap)] {
        assert!(!Job::new(&source, &TALL, "fk").remarks("spikes"));
    }
}

#[test]
fn the_filter_steadies_the_hips_and_keeps_their_bounce() {
    let mut random = fastrand::Rng::with_seed(2);
    let source = WALK.edited(|_, pose| pose.shift("hips", random_vector(&mut random) * 0.008));
    let clean = WALK.onto(&SLIM, "pelvis; fk");
    for live in [false, true] {
        let shake = |ops| {
            let options = rigcast_retarget::bake::SolveOptions { live, ..Default::default() };
            let result = Job::new(&source, &SLIM, ops).options(options).run();
            let error = |frame: usize| result.hips(frame) - clean.hips(frame);
            assert!(most((10..60).map(|frame| error(frame).length())) < 0.02);
            (10..60).map(|frame| (error(frame - 1) + error(frame + 1) - 2.0 * error(frame)).length()).sum::<f32>()
        };
        assert!(shake("pelvis; fk; filter") < if live { 0.75 } else { 0.3 } * shake("pelvis; fk"));
    }
}
