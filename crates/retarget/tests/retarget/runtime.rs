//! The library as a game uses it.

use std::process::Command;

use rigcast_anim::Transform;
use rigcast_retarget::bake::SolveOptions;
use rigcast_retarget::setup::export_setup;
use rigcast_retarget::stack::{StackSpec, op_catalog};
use rigcast_retarget::{Error, FootGround, Instance, JointPose, Retargeter};
use rigcast_rig::MapSpec;
use serde_json::{Value, json};

use crate::kit::*;

fn setup(target: &Actor, stack: &StackSpec) -> Vec<u8> {
    export_setup(ACTOR.character(), None, target.character(), &MapSpec::default(), stack).into_result().unwrap()
}

fn load(target: &Actor, ops: &str) -> Retargeter {
    Retargeter::from_setup(&setup(target, &stack(ops))).unwrap()
}

fn poses(source: &Actor) -> Vec<Vec<JointPose>> {
    let plain = |local: Transform| JointPose {
        translation: local.translation.into(),
        rotation: local.rotation.into(),
        scale: local.scale.into(),
    };
    let pose = |time| source.clip.pose_at(&source.skeleton, time).into_iter().map(plain).collect();
    source.clip.timeline().sample_times().into_iter().map(pose).collect()
}

fn rest(retargeter: &Retargeter) -> Vec<JointPose> {
    retargeter.target_joints().map(|joint| joint.rest).collect()
}

/// The target playing what `fill` writes for each frame.
fn played(target: &Actor, frames: usize, mut fill: impl FnMut(usize, &mut [JointPose])) -> Actor {
    let local = |joint: &JointPose| Transform {
        translation: joint.translation.into(),
        rotation: Quat::from_array(joint.rotation),
        scale: joint.scale.into(),
    };
    let pose = |frame: usize| {
        let mut pose =
            vec![JointPose { translation: [0.0; 3], rotation: [0.0; 4], scale: [0.0; 3] }; target.skeleton.len()];
        fill(frame, &mut pose);
        pose.iter().map(local).collect()
    };
    target.in_poses(&(0..frames).map(pose).collect::<Vec<_>>())
}

fn walk_live(instance: &mut Instance, target: &Actor) -> Actor {
    let poses = poses(&WALK);
    played(target, poses.len(), |frame, out| instance.retarget(&poses[frame], 1.0 / 30.0, out).unwrap())
}

/// The default stack, and each op's example, on a target that has a style and all that they name.
fn stacks() -> (Actor, Vec<StackSpec>) {
    let style = "[{ chain = 'Spine', turn = [9, 0, 0] }, { chain = 'LeftArm', offset = [0, 0.03, 0] }]";
    let style = style.parse::<toml::Value>().unwrap().try_into().unwrap();
    (
        crate::reference::example_target().with_rig(|rig| rig.style = style),
        op_catalog().iter().map(|op| op.example).chain(["default"]).map(stack).collect(),
    )
}

#[test]
fn a_frame_allocates_nothing() {
    let ((target, stacks), poses) = (stacks(), [poses(&WALK), poses(&acting(Motion::Clap))].concat());
    assert!(allocation_counter::measure(|| drop(std::hint::black_box(vec![1]))).count_total > 0);
    for mut stack in stacks {
        stack.profiles.insert("other".into(), Default::default());
        let retargeter = Retargeter::from_setup(&setup(&target, &stack)).unwrap();
        let (mut instance, mut out) = (retargeter.instance(), rest(&retargeter));
        let controls = instance.prepare(&poses, 30.0).unwrap();
        let counted = allocation_counter::measure(|| {
            for (frame, pose) in poses.iter().enumerate() {
                instance.set_lod([0, 0, 0, 9, 0, 1][frame / 10 % 6]);
                instance.set_profile((frame % 50 > 40).then_some("other")).unwrap();
                instance.retarget(pose, 1.0 / 30.0, &mut out).unwrap();
            }
            instance.set_profile(None).unwrap();
            instance.retarget_prepared(&poses[30], &controls, 30, &mut out).unwrap();
            instance.reset();
        });
        assert_eq!(counted.count_total, 0, "{}", json!(stack));
    }
}

#[track_caller]
fn check_prepared(source: &Actor, target: &Actor, stack: StackSpec) {
    let (mut instance, poses) = (Retargeter::from_setup(&setup(target, &stack)).unwrap().instance(), poses(source));
    let controls = instance.prepare(&poses, 30.0).unwrap();
    let result = played(target, poses.len(), |frame, out| {
        // Frames can be asked for in any order.
        instance.retarget_prepared(&poses[0], &controls, 0, out).unwrap();
        instance.retarget_prepared(&poses[frame], &controls, frame, out).unwrap();
    });
    let baked = Job { stack: stack.clone(), ..Job::new(source, target, "fk") }.run();
    let (gap, joint, frame) = result.farthest_from(&baked);
    // The two round the source differently, which an iterative solve magnifies.
    assert!(gap <= 1e-3, "{joint} is {gap} m out on frame {frame} under {}", json!(stack));
}

#[test]
fn prepared_controls_give_the_baked_clip_to_a_millimetre() {
    let (target, stacks) = stacks();
    stacks.into_iter().for_each(|stack| check_prepared(&WALK, &target, stack));
    for source in [noisy_walk(3), jump(0.3), walk_in_place(), acting(Motion::Clap), acting(Motion::DeepCrouch)] {
        check_prepared(&source, &STOUT, stack("default"));
    }
}

#[test]
fn a_prepared_clip_on_a_floor_of_its_own_is_the_baked_clip_too() {
    check_prepared(&WALK.posed(|pose| pose.shift("hips", Vec3::Y * 0.5)), &STOUT, stack("default"));
}

#[test]
fn live_poses_are_planted_as_the_tools_preview_them() {
    let result = walk_live(&mut load(&STOUT, "default").instance(), &STOUT);
    let preview = Job::new(&WALK, &STOUT, "default").options(SolveOptions { live: true, ..Default::default() }).run();
    same_motion(&result, &preview, EXACT);
    assert!(Footwork::of_walk(&result, Vec3::ZERO).sink < 0.002);
}

#[test]
fn lod_and_profile_choose_the_ops() {
    let ops = "op = [{ type = 'pelvis', max_lod = 2 }, { type = 'fk', max_lod = 2 }, { type = 'plant', max_lod = 0 }]
        profiles.loose.op.plant.enabled = false";
    let retargeter = load(&STOUT, ops);
    assert_eq!(retargeter.profiles().collect::<Vec<_>>(), ["loose"]);
    let (mut instance, plain) = (retargeter.instance(), WALK.onto(&STOUT, "pelvis; fk"));
    let planted = walk_live(&mut instance, &STOUT);
    assert!(planted.farthest_from(&plain).0 > 0.01);

    instance.set_profile(Some("loose")).unwrap();
    same_motion(&walk_live(&mut instance, &STOUT), &plain, EXACT);
    assert_eq!(instance.set_profile(Some("tight")), Err(Error::UnknownProfile("tight".into())));
    instance.set_profile(None).unwrap();
    instance.set_lod(1);
    same_motion(&walk_live(&mut instance, &STOUT), &plain, EXACT);
    // An op that was left out remembers nothing.
    instance.set_lod(0);
    same_motion(&walk_live(&mut instance, &STOUT), &planted, 1e-6);
    instance.reset();
    same_motion(&walk_live(&mut instance, &STOUT), &planted, 1e-6);

    instance.set_lod(3);
    let mut out = rest(&retargeter);
    instance.retarget(&poses(&WALK)[9], 0.1, &mut out).unwrap();
    assert_eq!(out, rest(&retargeter));
}

#[test]
fn bad_calls_are_refused_and_do_no_harm() {
    let (retargeter, poses) = (load(&STOUT, "default"), poses(&WALK));
    let (mut instance, mut out, count) = (retargeter.instance(), rest(&retargeter), poses[0].len());
    assert_eq!(
        instance.retarget(&poses[0][1..], 0.1, &mut out),
        Err(Error::JointCount { found: count - 1, expected: count })
    );
    assert!(matches!(instance.retarget(&poses[0], 0.1, &mut out[1..]), Err(Error::JointCount { .. })));
    let mut broken = poses[0].clone();
    broken[3].rotation[0] = f32::NAN;
    assert_eq!(instance.retarget(&broken, 0.1, &mut out), Err(Error::BadNumber));
    for seconds in [-0.1, f32::NAN, f32::INFINITY] {
        assert_eq!(instance.retarget(&poses[0], seconds, &mut out), Err(Error::BadNumber));
    }
    assert!(instance.prepare(&poses[..0], 30.0).is_err() && instance.prepare(&poses, 0.0).is_err());
    let (own, foreign) =
        (instance.prepare(&poses, 30.0).unwrap(), load(&STOUT, "default").instance().prepare(&poses, 30.0).unwrap());
    assert_eq!(instance.retarget_prepared(&poses[0], &foreign, 0, &mut out), Err(Error::WrongControls));
    assert_eq!(instance.retarget_prepared(&poses[0], &own, poses.len(), &mut out), Err(Error::WrongControls));
    assert_eq!(out, rest(&retargeter));
    same_motion(&walk_live(&mut instance, &STOUT), &walk_live(&mut retargeter.instance(), &STOUT), 1e-6);
}

#[test]
fn pauses_hitches_and_absurd_poses_leave_no_nan_behind() {
    let (retargeter, poses) = (load(&TALL, "pelvis; fk; filter; plant; solve; twist; root; pin"), poses(&WALK));
    let (mut instance, mut out) = (retargeter.instance(), rest(&retargeter));
    let mut huge = poses[5].clone();
    huge.iter_mut().for_each(|joint| joint.scale = [1e8; 3]);
    assert_eq!(instance.retarget(&huge, 0.1, &mut out), Err(Error::BadNumber));
    assert!(instance.prepare(&[huge], 30.0).is_err());
    let result = played(&TALL, poses.len(), |frame, out| {
        instance.retarget(&poses[frame], [0.0, 1e-9, 0.03, 1e5][frame % 4], out).unwrap();
    });
    assert!(result.is_finite());
}

#[test]
fn a_set_up_lists_both_skeletons_and_is_shared_between_threads() {
    let retargeter = load(&TALL, "default");
    assert_eq!(retargeter.source_joints().len(), ACTOR.skeleton.len());
    let own = TALL.skeleton.joints().iter().map(|joint| (joint.name.as_str(), joint.parent));
    assert!(retargeter.target_joints().map(|joint| (joint.name, joint.parent)).eq(own));
    let mut moved = retargeter.instance();
    std::thread::scope(|scope| {
        let [a, b] = [
            scope.spawn(|| walk_live(&mut retargeter.instance(), &TALL)),
            scope.spawn(move || walk_live(&mut moved, &TALL)),
        ];
        assert_eq!(a.join().unwrap().clip, b.join().unwrap().clip);
    });
}

#[test]
fn a_newer_or_damaged_set_up_is_refused() {
    let bytes = setup(&STOUT, &stack("default"));
    let newer = Retargeter::from_setup(br#"{ "format": 2, "source": "laid out in some new way" }"#).err().unwrap();
    assert_eq!(newer, Error::NewerFormat { found: 2, newest: 1 });
    let edited = |pointer: &str, value: Value| {
        let mut document: Value = serde_json::from_slice(&bytes).unwrap();
        *document.pointer_mut(pointer).unwrap() = value;
        document.to_string().into_bytes()
    };
    for damaged in [
        Vec::new(),
        bytes[..bytes.len() / 2].to_vec(),
        edited("/target/rest", json!([])),
        edited("/target/rig/pelvis", json!("nowhere")),
        edited("/target/skeleton/0/parent", json!(5)),
        edited("/target/surface/shapes/0/joint", json!(9999)),
        edited("/stack/op/0/type", json!("teleport")),
    ] {
        assert!(matches!(Retargeter::from_setup(&damaged), Err(Error::Damaged(_))));
    }
}

#[test]
fn nothing_that_it_depends_on_is_for_async_or_io() {
    let tree = Command::new(env!("CARGO"))
        .args(["tree", "--offline", "--locked", "--package", "rigcast-retarget", "--edges", "normal,no-proc-macro"])
        .args(["--prefix", "none", "--format", "{lib}"])
        // That setting would list the whole workspace.
        .env_remove("CARGO_RESOLVER_FEATURE_UNIFICATION")
        .output()
        .unwrap();
    assert!(tree.status.success(), "{}", String::from_utf8_lossy(&tree.stderr));
    // Maths, collections and parsing. Check that a newcomer opens no file or socket and starts no thread.
    let known = "rigcast_retarget rigcast_rig rigcast_ik rigcast_collide rigcast_math rigcast_anim index_vec \
                 glam libm strsim indexmap hashbrown equivalent foldhash schemars dyn_clone \
                 ref_cast serde serde_core serde_json itoa memchr zmij ryu bytemuck fearless_simd";
    let text = String::from_utf8(tree.stdout).unwrap();
    let names: Vec<&str> = text.lines().filter_map(|line| line.split(' ').next()).collect();
    assert!(names.contains(&"glam"));
    for name in names {
        assert!(known.split(' ').any(|known| known == name), "the runtime now depends on {name}");
    }
}

#[test]
fn each_foot_stands_on_the_ground_that_the_game_gives() {
    let retargeter = Retargeter::from_setup(&setup(&SLIM, &StackSpec::built_in("default").unwrap())).unwrap();
    let (mut instance, source) = (retargeter.instance(), &poses(&acting(Motion::Idle))[0]);
    let names: Vec<&str> = retargeter.feet().map(|foot| SLIM.skeleton.name(foot)).collect();
    assert!(names.len() == 2 && names[0].ends_with("LeftFoot"));
    let stand =
        |instance: &mut Instance| played(&SLIM, 20, |_, out| instance.retarget(source, 1.0 / 30.0, out).unwrap());
    let level = stand(&mut instance);

    let tilt = about_x(-15.0);
    instance.set_ground(0, Some(FootGround { height: 0.15, normal: (tilt * Vec3::Y * 2.0).into() })).unwrap();
    instance.set_ground(1, Some(FootGround { height: -0.1, normal: [0.0, 1.0, 0.0] })).unwrap();
    let mut out = rest(&retargeter);
    assert_eq!(allocation_counter::measure(|| instance.retarget(source, 1.0 / 30.0, &mut out).unwrap()).count_total, 0);
    let uneven = stand(&mut instance);
    near(uneven.at(19, names[1]), level.at(19, names[1]) - Vec3::Y * 0.1, 0.001);
    about(uneven.at(19, names[0]).y - level.at(19, names[0]).y, 0.15, 0.005);
    turned(uneven.turn(19, names[0]), tilt * level.turn(19, names[0]), 0.1);

    let upside_down = FootGround { height: 0.0, normal: [0.0, -1.0, 0.0] };
    assert!(matches!(instance.set_ground(0, Some(upside_down)), Err(Error::BadNumber)));
    assert!(matches!(instance.set_ground(2, None), Err(Error::BadNumber)));
}
