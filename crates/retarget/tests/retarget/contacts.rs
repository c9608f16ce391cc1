//! Finding the floor, and when the source's feet are on it.

use rigcast_retarget::analysis::{Analysis, ClipEdit, ContactPoint};

use crate::kit::*;

fn analysed(job: Job) -> Analysis {
    job.analysis().into_result().unwrap()
}

fn is_down(analysis: &Analysis, chain: &str, frame: usize) -> bool {
    analysis.contacts().iter().any(|span| span.chain == chain && span.frames.contains(&frame))
}

#[track_caller]
fn check_stances(analysis: &Analysis, slack: f64) {
    assert_eq!(misjudged(analysis, slack), [], "at {} frames a second", analysis.timeline().fps);
}

/// Where a foot is not found as the walk has it, give or take `slack` frames of the walk at each end of a stance.
fn misjudged(analysis: &Analysis, slack: f64) -> Vec<(&'static str, usize)> {
    let (timeline, mut wrong) = (analysis.timeline(), Vec::new());
    for (chain, lands) in [("LeftLeg", 0.0), ("RightLeg", 17.0)] {
        for (frame, time) in timeline.sample_times().into_iter().enumerate() {
            let since = (time * 30.0 - lands).rem_euclid(34.0);
            let is_clear = since > slack && since < 34.0 - slack && (since - 20.4).abs() > slack;
            if is_clear && is_down(analysis, chain, frame) != (since < 20.4) {
                wrong.push((chain, frame));
            }
        }
    }
    wrong
}

#[test]
fn a_walks_contacts_are_found_at_any_frame_rate() {
    for fps in [15.0, 24.0, 30.0, 60.0, 120.0, 240.0] {
        let analysis = analysed(Job::new(&WALK, &SLIM, "fk").cut(ClipEdit { fps: Some(fps), ..ClipEdit::default() }));
        check_stances(&analysis, 2.0);
        assert!(analysis.loops() && analysis.ground_velocity() == Vec3::ZERO);
        about(analysis.floor(), 0.0, 1e-3);
    }
}

#[test]
fn the_heel_lands_first_and_the_toe_leaves_last() {
    let contacts = analysed(Job::new(&WALK, &SLIM, "fk")).contacts();
    let [heel, toe] = [ContactPoint::Heel, ContactPoint::Toe].map(|point| {
        let span =
            contacts.iter().find(|span| span.chain == "LeftLeg" && span.point == point && span.frames.contains(&41));
        span.unwrap().frames.clone()
    });
    assert!(heel.start < toe.start && heel.end + 3 < toe.end, "{heel:?} {toe:?}");
    assert!(!contacts.is_empty() && contacts.iter().all(|span| span.point != ContactPoint::Hand));
}

#[test]
fn noise_at_a_capture_rate_does_not_break_contacts_up() {
    let dense = (0..=4 * WALK.last()).map(|frame| WALK.clip.pose_at(&WALK.skeleton, frame as f64 / 120.0));
    for seed in 0..4 {
        let mut source = shaken(&WALK.in_poses(&dense.clone().collect::<Vec<_>>()), seed);
        (source.clip.fps, source.clip.duration) = (120.0, WALK.clip.duration);
        let times = source.clip.timeline().key_times();
        for tracks in &mut source.clip.joints {
            let translations = tracks.translation.iter_mut().map(|track| &mut track.times);
            let keyed = translations.chain(tracks.rotation.iter_mut().map(|track| &mut track.times));
            keyed.filter(|own| own.len() > 1).for_each(|own| *own = times.clone());
        }
        // A known fault: a clip's first and last frames keep their jitter, and can be missed.
        let wrong = misjudged(&analysed(Job::new(&source, &SLIM, "fk")), 2.5);
        assert!(wrong.iter().all(|(_, frame)| [0, source.last()].contains(frame)), "{wrong:?}");
    }
}

#[test]
fn noise_at_30_frames_a_second_does_not_break_contacts_up() {
    for seed in 0..4 {
        check_stances(&analysed(Job::new(&noisy_walk(seed), &SLIM, "fk")), 2.5);
    }
}

#[test]
fn a_clip_that_runs_in_place_has_a_moving_ground() {
    let analysis = analysed(Job::new(&walk_in_place(), &SLIM, "fk"));
    near(analysis.ground_velocity(), -WALK.travel("hips") / WALK.clip.duration as f32, 0.01);
    check_stances(&analysis, 2.5);
}

#[test]
fn a_floor_away_from_zero_is_found() {
    for height in [-0.9, 0.5] {
        let source = WALK.posed(|pose| pose.shift("hips", Vec3::Y * height));
        let analysis = analysed(Job::new(&source, &SLIM, "fk"));
        about(analysis.floor(), height, 0.005);
        check_stances(&analysis, 2.0);
        about(analysed(Job::new(&source, &SLIM, "fk").about("floor = 0.25")).floor(), 0.25, 1e-6);
    }
}

#[test]
fn feet_are_down_on_a_step_and_not_at_the_top_of_a_jump() {
    let analysis = analysed(Job::new(&jump(0.3), &SLIM, "fk"));
    about(analysis.floor(), 0.0, 1e-3);
    for (frame, down) in (0..19).chain(40..70).map(|frame| (frame, true)).chain((22..37).map(|frame| (frame, false))) {
        assert_eq!([is_down(&analysis, "LeftLeg", frame), is_down(&analysis, "RightLeg", frame)], [down; 2], "{frame}");
    }
}

#[test]
fn given_contacts_replace_one_chains_and_follow_the_cut() {
    let job = Job::new(&WALK, &SLIM, "fk").about("contacts.LeftLeg = [[12, 15], [40, 40]]");
    let down = |job: &Job, chain: &str| {
        let analysis = analysed(job.clone());
        (0..analysis.timeline().frames).filter(|&frame| is_down(&analysis, chain, frame)).collect::<Vec<_>>()
    };
    assert_eq!(down(&job, "LeftLeg"), [12, 13, 14, 15, 40]);
    assert_eq!(down(&job, "RightLeg"), down(&Job::new(&WALK, &SLIM, "fk"), "RightLeg"));
    let cut = job.clone().cut(ClipEdit { frames: Some([10, 30]), fps: Some(60.0), ..ClipEdit::default() });
    assert_eq!(down(&cut, "LeftLeg"), [4, 5, 6, 7, 8, 9, 10]);
    assert_eq!(
        down(&job.clone().cut(ClipEdit { mirror: true, ..ClipEdit::default() }), "RightLeg"),
        [12, 13, 14, 15, 40]
    );
    job.clone().about("contacts.LeftLag = [[0, 1]]").is_refused("did you mean \"LeftLeg\"");
    job.about("contacts.LeftLeg = [[5, 1]]").is_refused("[first, last]");
}
