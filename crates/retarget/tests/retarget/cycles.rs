//! From a stretch of capture to a cycle.

use rigcast_retarget::analysis::{ClipEdit, Start};

use crate::kit::*;

/// Ten strides after a second of standing, from a place off the origin and round a bend.
fn wandering(degrees_a_frame: f32) -> Actor {
    let poses: Vec<_> = (0..370_usize)
        .map(|frame| WALK.clip.pose_at(&WALK.skeleton, (frame.saturating_sub(30) % 34) as f64 / 30.0))
        .collect();
    let (step, mut place) = (WALK.travel("hips") / 68.0, vec3(2.0, 0.0, -3.0));
    WALK.in_poses(&poses).edited(|frame, pose| {
        let walked = frame.saturating_sub(30);
        let turn = about_y(50.0 + degrees_a_frame * walked as f32);
        pose.shift("hips", -step * (walked % 34) as f32);
        pose.turn_about("hips", Vec3::ZERO, turn);
        place += if frame > 30 { turn * step } else { Vec3::ZERO };
        pose.shift("hips", place);
    })
}

#[test]
fn a_bent_and_noisy_walk_becomes_one_straight_cycle_at_the_origin() {
    let edit = ClipEdit { find_loop: Some([0, 1000]), straighten: true, start: Start::Origin, ..ClipEdit::default() };
    let source = shaken(&wandering(0.4), 3);
    let job = Job::new(&source, &TALL, "default").cut(edit);
    let (cycle, last) = (job.run(), 34);
    assert!(cycle.last() == last && job.analysis().value.unwrap().loops(), "{}", cycle.last());
    near(cycle.hips(0).with_y(0.0), Vec3::ZERO, 0.03);
    near(cycle.travel("hips"), 0.5 * WALK.travel("hips") * TALL.size_over(&WALK), 0.02);
    about(cycle.travel("hips").x, 0.0, 0.001);
    for joint in ["head", "leftHand", "rightFoot"] {
        near(cycle.travel(joint), cycle.travel("hips"), 0.002);
        near(cycle.at(1, joint) - cycle.at(0, joint), cycle.at(last, joint) - cycle.at(last - 1, joint), 0.02);
    }
}

#[test]
fn a_long_course_is_straightened_and_keeps_its_start_and_its_sway() {
    let source = wandering(0.5);
    let [bent, straight] = [false, true].map(|straighten| {
        Job::new(&source, &SLIM, "pelvis; fk").cut(ClipEdit { straighten, ..ClipEdit::default() }).run()
    });
    near(straight.hips(0), bent.hips(0), EXACT);
    let ahead = straight.bone(0, "rightUpperLeg", "leftUpperLeg").cross(Vec3::Y);
    points(straight.travel("hips").with_y(0.0), ahead, 2.0);
    assert!(
        most(straight.frames().map(|frame| {
            (straight.hips(frame) - straight.hips(0)).with_y(0.0).reject_from(straight.travel("hips")).length()
        })) < 0.05
    );
    points(
        straight.bone(369, "rightUpperLeg", "leftUpperLeg").with_y(0.0),
        straight.bone(0, "rightUpperLeg", "leftUpperLeg").with_y(0.0),
        1.0,
    );
    about(straight.hips(200).y, bent.hips(200).y, EXACT);
}

#[test]
fn a_clip_starts_at_the_origin_and_still_turns() {
    let source = wandering(0.5);
    let result =
        Job::new(&source, &SLIM, "pelvis; fk").cut(ClipEdit { start: Start::Origin, ..ClipEdit::default() }).run();
    near(result.hips(0).with_y(0.0), Vec3::ZERO, 0.01);
    points(result.bone(0, "rightUpperLeg", "leftUpperLeg").with_y(0.0), Vec3::X, 1.0);
    about(result.travel("hips").length(), source.travel("hips").length(), 0.01);
}

#[test]
fn closing_a_loop_changes_only_its_end_and_keeps_the_travel() {
    let source = wandering(0.0).edited(|frame, pose| pose.turn("leftUpperArm", about_x(0.15 * frame as f32)));
    let [open, closed] = [false, true].map(|close_loop| {
        Job::new(&source, &SLIM, "pelvis; fk")
            .cut(ClipEdit { close_loop, frames: Some([40, 369]), ..ClipEdit::default() })
            .run()
    });
    near(closed.travel("hips").with_y(0.0), open.travel("hips").with_y(0.0), 0.001);
    near(closed.travel("leftHand"), closed.travel("hips"), EXACT);
    (0..closed.last() - 30).for_each(|frame| near(closed.at(frame, "leftHand"), open.at(frame, "leftHand"), EXACT));
    let step = |walk: &Actor, frame: usize| walk.at(frame + 1, "leftHand") - walk.at(frame, "leftHand");
    let kink = |walk: &Actor| step(walk, walk.last() - 1).distance(step(walk, 0));
    assert!(kink(&closed) < 0.5 * kink(&open), "{} from {}", kink(&closed), kink(&open));
}

#[test]
fn frames_that_hold_no_loop_are_refused() {
    let within = |frames| Job::new(&WALK, &SLIM, "fk").cut(ClipEdit { find_loop: Some(frames), ..ClipEdit::default() });
    within([10, 12]).is_refused("too few for a loop");
    assert!(within([0, 15]).remarks("nothing repeats") && !within([0, 50]).remarks("nothing repeats"));
    within([100, 400]).is_refused("not in the clip");
}
