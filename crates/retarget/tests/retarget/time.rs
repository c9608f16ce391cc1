//! Frame rates, cuts and keys.

use std::sync::Arc;

use rigcast_anim::Track;
use rigcast_retarget::analysis::ClipEdit;

use crate::kit::*;

fn raising() -> Actor {
    tail(&[0.2]).animated(31, |frame, pose| pose.turn("j0", about_z(3.0 * frame as f32)))
}

fn cut(source: &Actor, cut: ClipEdit) -> Actor {
    Job::new(source, source, "pelvis; fk").cut(cut).run()
}

#[test]
fn a_second_stays_a_second_with_both_ends_at_any_rate() {
    for (fps, frames) in [(None, 31), (Some(24.0), 25), (Some(60.0), 61), (Some(1.0), 2)] {
        let result = cut(&raising(), ClipEdit { fps, ..ClipEdit::default() });
        assert_eq!((result.frames().len(), result.clip.duration), (frames, 1.0));
        for frame in result.frames() {
            turned(result.turn(frame, "j0"), about_z(90.0 * frame as f32 / result.last() as f32), 0.02);
        }
    }
}

#[test]
fn a_cut_includes_both_its_frames_and_starts_at_zero() {
    let result = cut(&raising(), ClipEdit { frames: Some([10, 20]), ..ClipEdit::default() });
    assert_eq!(result.frames().len(), 11);
    turned(result.turn(0, "j0"), about_z(30.0), 0.01);
    turned(result.turn(10, "j0"), about_z(60.0), 0.01);
    for frames in [[20, 10], [0, 31]] {
        let wrong = ClipEdit { frames: Some(frames), ..ClipEdit::default() };
        Job::new(&raising(), &raising(), "fk").cut(wrong).is_refused("which has 0 to 30");
    }
}

#[test]
fn a_channel_holds_its_ends_outside_its_keys() {
    let mut source = raising();
    source.clip.joints[1].rotation = Some(Track::linear(Arc::from([0.2, 0.6]), vec![about_z(10.0), about_z(50.0)]));
    let result = cut(&source, ClipEdit::default());
    for (frame, degrees) in [(0, 10.0), (6, 10.0), (12, 30.0), (18, 50.0), (30, 50.0)] {
        turned(result.turn(frame, "j0"), about_z(degrees), 0.01);
    }
}

#[test]
fn signs_of_keys_do_not_matter_and_none_jumps_in_the_result() {
    let spin = WALK.edited(|frame, pose| pose.turn("hips", about_y(11.0 * frame as f32)));
    let mut flipped = spin.clone();
    for track in flipped.clip.joints.iter_mut().flat_map(|tracks| &mut tracks.rotation) {
        track.values.iter_mut().step_by(2).for_each(|key| *key = -*key);
    }
    let [plain, result] = [&spin, &flipped].map(|source| {
        Job::new(source, &TALL, "default").cut(ClipEdit { fps: Some(60.0), ..ClipEdit::default() }).run()
    });
    same_motion(&result, &plain, EXACT);
    for track in result.clip.joints.iter().flat_map(|tracks| &tracks.rotation) {
        assert!(track.values.iter().all(|key| (key.length() - 1.0).abs() < 1e-5));
        assert!(track.values.windows(2).all(|keys| keys[0].dot(keys[1]) > 0.0));
    }
}

#[test]
fn what_has_no_channel_comes_from_the_rest() {
    let mut source = TALL.posed(|pose| pose.turn("leftLowerLeg", about_x(30.0)));
    let knee = source.joint("leftLowerLeg");
    source
        .clip
        .joints
        .iter_mut()
        .enumerate()
        .filter(|(joint, _)| *joint != knee)
        .for_each(|(_, tracks)| *tracks = Default::default());
    let result = source.onto(&SLIM, "pelvis; fk");
    near(result.at(0, "hips"), SLIM.rest_at("hips"), 5.0 * EXACT);
    points(result.bone(0, "leftLowerLeg", "leftFoot"), about_x(30.0) * Vec3::NEG_Y, 0.05);
}

#[test]
fn the_shortest_clips_are_poses() {
    for frames in 1..=4 {
        let result = ACTOR.animated(frames, |_, _| {}).onto(&STOUT, "default");
        assert_eq!(result.frames().len(), frames);
        result.lowest("hips").into_iter().for_each(|lowest| about(lowest, 0.0, 1e-3));
    }
}

#[test]
fn a_mirrored_clip_swaps_sides() {
    let wave = acting(Motion::Wave).edited(|frame, pose| pose.shift("hips", Vec3::X * 0.01 * frame as f32));
    let mirrored = Job::new(&wave, &TALL, "pelvis; fk").cut(ClipEdit { mirror: true, ..ClipEdit::default() }).run();
    let plain = wave.onto(&TALL, "pelvis; fk");
    for (joint, twin) in [("head", "head"), ("leftThumbDistal", "rightThumbDistal"), ("rightToes", "leftToes")] {
        near(mirrored.at(30, joint), plain.at(30, twin) * vec3(-1.0, 1.0, 1.0), EXACT);
    }
}

#[test]
fn a_retimed_clip_has_the_same_poses_at_other_times() {
    let plain = WALK.onto(&STOUT, "default");
    let edits = [
        ClipEdit { speed: Some(0.5), ..ClipEdit::default() },
        ClipEdit { duration: Some(2.0 * WALK.clip.duration), ..ClipEdit::default() },
    ];
    for edit in edits {
        let slow = Job::new(&WALK, &STOUT, "default").cut(edit).run();
        assert_eq!((slow.last(), slow.clip.fps), (2 * plain.last(), plain.clip.fps));
        for frame in plain.frames() {
            near(slow.at(2 * frame, "leftFoot"), plain.at(frame, "leftFoot"), 0.015);
        }
    }
    Job::new(&WALK, &STOUT, "fk").cut(ClipEdit { duration: Some(600.0), ..ClipEdit::default() }).is_refused("20 times");
}
