//! Adjustments of a clip, and the style of a character.

use rigcast_retarget::analysis::ClipEdit;
use rigcast_retarget::bake::SolveOptions;

use crate::kit::*;

const FEET: [&str; 2] = ["leftFoot", "rightFoot"];
const WITHIN: f32 = 0.003;

fn styled(target: &Actor, style: &str) -> Actor {
    target.with_rig(|rig| rig.style = style.parse::<toml::Value>().unwrap().try_into().unwrap())
}

#[test]
fn an_offset_is_met_on_top_of_the_result_and_nothing_moves_outside_its_ease() {
    let moves = [
        ("chain = 'LeftArm'", "leftHand", [0.0, 0.05, 0.0]),
        ("chain = 'LeftArm'", "leftHand", [0.1, -0.06, 0.1]),
        ("joint = 'rightElbow'", "rightLowerArm", [-0.06, 0.0, 0.0]),
        ("joint = 'pelvis'", "hips", [0.02, -0.08, 0.0]),
        ("chain = 'Head'", "head", [0.03, -0.02, 0.08]),
        ("joint = 'leftIndexDistal'", "leftIndexDistal", [0.0, 0.04, 0.0]),
    ];
    for (source, target) in [(&*WALK, &*TALL), (&acting(Motion::Wave), &*STOUT)] {
        let plain = source.onto(target, "default");
        for (subject, joint, offset) in moves {
            let keys = format!("{subject}, frames = [24, 40], offset = {offset:?}");
            let adjusted = Job::new(source, target, "default").adjusted(&[&keys]).run();
            for frame in plain.frames() {
                let moved = |joint| adjusted.at(frame, joint) - plain.at(frame, joint);
                if (24..=40).contains(&frame) {
                    assert!(moved(joint).distance(offset.into()) < WITHIN, "{keys}: {} at {frame}", moved(joint));
                } else if !(19..46).contains(&frame) {
                    [joint, "head", "rightHand"].into_iter().for_each(|joint| near(moved(joint), Vec3::ZERO, EXACT));
                }
                assert!(FEET.iter().all(|foot| moved(foot).length() < 0.001), "{keys}: a foot moves at {frame}");
            }
        }
    }
}

#[test]
fn the_root_does_not_follow_a_pelvis_outside_the_ease() {
    let job = Job::new(&WALK, &TALL, "default")
        .options(SolveOptions { root_lock: rigcast_retarget::bake::RootLock::Rest, ..Default::default() });
    let (plain, adjusted) =
        (job.run(), job.adjusted(&["joint = 'pelvis', frames = [30, 34], offset = [0.05, -0.05, 0]"]).run());
    near(adjusted.at(20, "hips"), plain.at(20, "hips"), EXACT);
    near(adjusted.at(32, "hips") - plain.at(32, "hips"), vec3(0.05, -0.05, 0.0), WITHIN);
}

#[test]
fn keys_are_met_and_not_overshot_and_seconds_are_frames() {
    let keys = "chain = 'RightArm', keys = [{ frame = 15, offset = [0, 0.02, 0] }, { seconds = 1, offset = [0, 0.1, 0] }, \
                { frame = 45, offset = [0, 0.1, 0], weight = 0.5 }]";
    let (plain, keyed) = (WALK.onto(&SLIM, "default"), Job::new(&WALK, &SLIM, "default").adjusted(&[keys]).run());
    let rise = |frame| (keyed.at(frame, "rightHand") - plain.at(frame, "rightHand")).y;
    [(15, 0.02), (30, 0.1), (45, 0.05), (60, 0.0)]
        .into_iter()
        .for_each(|(frame, wanted)| about(rise(frame), wanted, 0.001));
    assert!(most(plain.frames().map(rise)) < 0.101 && (15..30).all(|frame| rise(frame + 1) > rise(frame)));

    let ranged = |range| {
        Job::new(&WALK, &SLIM, "default").adjusted(&[&format!("chain = 'Spine', {range}, turn = [20, 0, 0]")]).run()
    };
    same_motion(&ranged("seconds = [0.5, 1]"), &ranged("frames = [15, 30]"), EXACT);
}

#[test]
fn axes_are_the_world_s_the_body_s_or_the_joint_s() {
    let source = acting(Motion::Wave).edited(|_, pose| pose.turn("hips", about_y(90.0)));
    let plain = source.onto(&TALL, "pelvis; fk");
    let turn_in = |axes: &str| {
        let keys = format!("chain = 'RightArm', axes = '{axes}', turn = [0, 0, 20]");
        Job::new(&source, &TALL, "pelvis; fk").adjusted(&[&keys]).run().turn(20, "rightHand")
            * plain.turn(20, "rightHand").inverse()
    };
    turned(turn_in("world"), about_z(20.0), 0.1);
    turned(turn_in("body"), about_x(20.0), 3.0);
    turned(turn_in("joint"), Quat::from_axis_angle(plain.axes(20, "rightHand") * Vec3::Z, 20_f32.to_radians()), 0.1);
}

#[test]
fn an_adjustment_is_mirrored_with_its_clip() {
    for axes in ["world", "body", "joint"] {
        let keys = format!("joint = 'leftHand', axes = '{axes}', offset = [0.03, 0.04, 0.02], turn = [10, 20, 30]");
        let job = Job::new(&WALK, &TALL, "pelvis; fk").adjusted(&[&keys]);
        let (plain, mirrored) = (job.run(), job.cut(ClipEdit { mirror: true, ..ClipEdit::default() }).run());
        near(mirrored.at(9, "rightThumbDistal"), plain.at(9, "leftThumbDistal") * vec3(-1.0, 1.0, 1.0), 0.001);
    }
}

#[test]
fn a_head_looks_at_a_marker_and_lets_it_go_behind() {
    let look = |position: Vec3| {
        let marker = format!("markers.bird.position = {:?}", position.to_array());
        Job::new(&WALK, &TALL, "default").about(&marker).adjusted(&["look_at = 'bird'"]).run()
    };
    let (bird, looking) = (vec3(3.0, 3.0, 6.0), look(vec3(3.0, 3.0, 6.0)));
    for frame in looking.frames() {
        points(looking.turn(frame, "head") * Vec3::Z, bird - looking.at(frame, "head"), 0.5);
    }
    turned(look(vec3(0.0, 1.7, -50.0)).turn(9, "head"), WALK.onto(&TALL, "default").turn(9, "head"), 2.0);
}

#[test]
fn a_loop_stays_one_when_an_ease_crosses_its_seam() {
    let adjusted = Job::new(&WALK, &SLIM, "default")
        .adjusted(&["chain = 'LeftArm', frames = [2, 12], offset = [0, 0.1, 0]"])
        .run();
    near(adjusted.travel("leftHand"), adjusted.travel("hips"), 0.001);
}

#[test]
fn an_op_is_faded_out_over_some_frames() {
    let ops = "pelvis; fk; pelvis name = 'lift', offset = [0, 0.1, 0]";
    let faded = Job::new(&WALK, &STOUT, ops).adjusted(&["op = 'lift', frames = [20, 40], weight = 0.25"]).run();
    let plain = WALK.onto(&STOUT, "pelvis; fk");
    for (frame, rise) in [(5, 0.1), (17, 0.0625), (30, 0.025), (60, 0.1)] {
        near(faded.hips(frame) - plain.hips(frame), Vec3::Y * rise, EXACT);
    }
}

#[test]
fn what_the_body_cannot_follow_is_told() {
    let job = |keys| Job::new(&WALK, &TALL, "default").adjusted(&[keys]);
    assert!(job("joint = 'pelvis', offset = [0, 0.2, 0]").remarks("planted hand or foot is pulled along"));
    assert!(job("joint = 'leftKnee', offset = [0, 0.2, 0]").remarks("this is missed by"));
    assert!(job("chain = 'Head', frames = [500, 600], turn = [9, 0, 0]").remarks("after the end"));
    assert!(!job("joint = 'pelvis', offset = [0, -0.1, 0]").remarks(" cm at frame"));
}

#[test]
fn mistakes_are_refused() {
    for (keys, words) in [
        ("chain = 'LeftAmr', offset = [0, 1, 0]", "no chain \"LeftAmr\""),
        ("joint = 'nose', offset = [0, 1, 0]", "no joint \"nose\""),
        ("chain = 'Head'", "changes nothing"),
        ("offset = [0, 1, 0]", "say what is to change"),
        ("chain = 'Head', joint = 'head', turn = [1, 0, 0]", "only one of"),
        ("look_at = 'bird'", "no marker \"bird\""),
        ("op = 'plnat', weight = 0", "no op \"plnat\""),
        ("op = 'plant'", "give the op a `weight`"),
        ("chain = 'Head', turn = [1, 0, 0], seconds = [2, 1]", "a range is"),
        ("chain = 'Head', keys = [{ turn = [1, 0, 0] }]", "a key needs"),
        ("chain = 'Head', turn = [1, 0, 0], keys = [{ frame = 3 }, { frame = 3 }]", "the same time"),
    ] {
        Job::new(&WALK, &TALL, "default").adjusted(&[keys]).is_refused(words);
    }
}

#[test]
fn any_adjustment_of_any_joint_gives_a_sound_pose() {
    let mut random = fastrand::Rng::with_seed(20);
    let rope = bent(&links(&[0.3, 0.3, 0.3], "goal = true"), &[10.0, 20.0]);
    for (source, target) in [(&*WALK, &*STOUT), (&rope, &rope)].into_iter().cycle().take(60) {
        let (joint, size) =
            (target.skeleton.name(random.usize(..target.skeleton.len())), random.choice([0.05, 1.0, 900.0]).unwrap());
        let [offset, turn] = [size, 400.0].map(|size| (random_vector(&mut random) * size).to_array());
        let axes = random.choice(["world", "body", "joint"]).unwrap();
        let keys =
            format!("joint = '{joint}', axes = '{axes}', offset = {offset:?}, turn = {turn:?}, look_at = 'here'");
        let job = Job::new(source, target, "pelvis; fk").about("markers.here.position = [0, 0, 0]");
        assert!(job.adjusted(&[&keys]).run().is_finite(), "{keys}");
    }
}

#[test]
fn a_knee_goes_out_over_its_planted_foot() {
    let plain = WALK.onto(&TALL, "default");
    let adjusted = Job::new(&WALK, &TALL, "default").adjusted(&["joint = 'leftKnee', offset = [0.03, 0, 0]"]).run();
    for frame in 2..20 {
        near(adjusted.at(frame, "leftLowerLeg") - plain.at(frame, "leftLowerLeg"), Vec3::X * 0.03, WITHIN);
        near(adjusted.at(frame, "leftFoot"), plain.at(frame, "leftFoot"), 0.001);
    }
}

#[test]
fn a_style_is_in_every_clip_and_feet_still_hold() {
    let target = styled(
        &TALL,
        "[{ chain = 'Spine', turn = [15, 0, 0] }, { chain = 'LeftLeg', offset = [0.05, 0, 0] }, \
          { chain = 'RightLeg', offset = [-0.05, 0, 0] }, { chain = 'LeftArm', offset = [0, 0.08, 0] }]",
    );
    for live in [false, true] {
        let run =
            |target| Job::new(&WALK, target, "default").options(SolveOptions { live, ..Default::default() }).run();
        let (plain, styled) = (run(&TALL), run(&target));
        let width = |walk: &Actor| walk.bone(18, "rightFoot", "leftFoot").x;
        about(width(&styled) - width(&plain), 0.1, 0.015);
        turned(styled.turn(18, "head") * plain.turn(18, "head").inverse(), about_x(15.0), 2.5);
        let hand = |walk: &Actor| walk.turn(18, "head").inverse() * walk.bone(18, "leftUpperArm", "leftHand");
        about(hand(&styled).y - hand(&plain).y, 0.08, 0.015);
    }
    Footwork::of_walk(&WALK.onto(&target, "default"), Vec3::ZERO).is_within(0.004, 0.004);
    Job::new(&WALK, &styled(&TALL, "[{ chain = 'Spnie', turn = [1, 0, 0] }]"), "fk").is_refused("no chain \"Spnie\"");
}

#[test]
fn a_change_to_the_automatic_pose_moves_that_limb_alone() {
    let arm = STOUT.skeleton.name(STOUT.joint("leftUpperArm")).to_owned();
    let target = STOUT.with_rig(|rig| {
        _ = rig.poses.insert("auto".into(), [(arm, rigcast_rig::JointPose::Turn([0.0, 0.0, 10.0]))].into())
    });
    let (plain, changed) = (WALK.onto(&STOUT, "pelvis; fk; plant"), WALK.onto(&target, "pelvis; fk; plant"));
    for frame in plain.frames() {
        about(degrees(plain.turn(frame, "leftUpperArm").inverse() * changed.turn(frame, "leftUpperArm")), 10.0, 0.01);
        for joint in ["hips", "head", "rightHand", "leftFoot", "leftUpperArm"] {
            near(changed.at(frame, joint), plain.at(frame, joint), EXACT);
        }
    }
}
