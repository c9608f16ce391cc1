use glam::{Affine3A, Vec3};

use super::run;
use crate::harness::Sandbox;

/// A character as a file's first clip stands it on one frame.
struct ApprovalStatus(rigcast_anim::Skeleton, Vec<Affine3A>);

impl ApprovalStatus {
    fn read(sandbox: &Sandbox, file: &str, time: f64) -> Self {
        let scene = rigcast_formats::read(&sandbox.path(file), &Default::default()).unwrap().scene;
        let world = scene.skeleton.world(&scene.clips[0].pose_at(&scene.skeleton, time));
        Self(scene.skeleton, world)
    }

    fn of(sandbox: &Sandbox, rig_and_pose: &str) -> Self {
        run(sandbox, &format!("pose export {rig_and_pose} -o still.glb --force")).ok();
        Self::read(sandbox, "still.glb", 0.0)
    }

    fn matrix(&self, joint: &str) -> Affine3A {
        self.1[self.0.find(joint).unwrap()]
    }

    fn at(&self, joint: &str) -> Vec3 {
        self.matrix(joint).translation.into()
    }

    fn bone(&self, from: &str, to: &str) -> Vec3 {
        (self.at(to) - self.at(from)).normalize()
    }
}

fn degrees(a: Vec3, b: Vec3) -> f32 {
    a.cross(b).length().atan2(a.dot(b)).to_degrees()
}

#[test]
fn poses_are_created_copied_renamed_and_deleted_and_comments_stay() {
    let sandbox = Sandbox::samples();
    let before = sandbox.read("rigs/stout.toml");
    run(&sandbox, "pose create stout blank").ok();
    run(&sandbox, "pose create stout blank").fails().says("already");
    run(&sandbox, "pose create stout auto").fails().says("meaning of its own");
    sandbox.run(&["pose", "duplicate", "stout", "t-pose", "a \"copy\".2"]).ok();
    let poses = run(&sandbox, "pose list stout --json").ok().json();
    assert_eq!((&poses["poses"][2]["joints"], &poses["poses"][0]["maps"][0]), (&4.into(), &"actor-to-stout".into()));

    run(&sandbox, "pose delete stout blnak").fails().says("did you mean \"blank\"");
    run(&sandbox, "pose delete stout blank").ok();
    sandbox.run(&["pose", "delete", "stout", "a \"copy\".2"]).ok();
    run(&sandbox, "pose rename stout t-pose level").ok();
    assert_eq!(sandbox.read("rigs/stout.toml"), before.replace("[poses.t-pose]", "[poses.level]"));
    assert!(sandbox.read("configs/maps/actor-to-stout.toml").contains("target_pose = \"level\" # from"));
    run(&sandbox, "check").ok();
}

#[test]
fn poses_written_inline_are_edited_too() {
    let sandbox = Sandbox::samples();
    sandbox.edit("rigs/tall.toml", "pelvis = ", "poses = { nod = { head = [20, 0, 0] } }\npelvis = ");
    sandbox.edit("rigs/slim.toml", "pelvis = ", "poses.nod.'mixamorig:Head' = [20, 0, 0]\npelvis = ");
    for rig in ["tall", "slim"] {
        for action in ["create RIG blank", "t-pose RIG", "blend RIG nod 0.5", "rename RIG nod bow", "reset RIG bow"] {
            run(&sandbox, &format!("pose {}", action.replace("RIG", rig))).ok();
        }
        let poses = run(&sandbox, &format!("pose list {rig} --json")).ok().json();
        assert_eq!(poses["poses"].as_array().unwrap().len(), 3, "{}", sandbox.read(&format!("rigs/{rig}.toml")));
    }
}

#[test]
fn blend_and_reset_go_back_toward_the_rest_pose() {
    let sandbox = Sandbox::samples();
    sandbox.edit("rigs/stout.toml", "lShldrBend = [0, 0, 30]", "lShldrBend = [0, 0, 30] # up");
    run(&sandbox, "pose blend stout t-pose 1.5").fails().says("0 to 1");
    run(&sandbox, "pose blend stout t-pose 0.5").ok();
    assert!(sandbox.read("rigs/stout.toml").contains("lShldrBend = [0, 0, 15] # up\nrShldrBend = [0, 0, -15]"));
    let left = |line: &str| {
        run(&sandbox, line).ok();
        run(&sandbox, "pose list stout --json").json()["poses"][0]["joints"].clone()
    };
    assert_eq!(left("pose blend stout t-pose 0 --as none"), 4);
    assert_eq!(left("pose reset stout t-pose --joints rShldrBend"), 3);
    assert_eq!(left("pose reset stout t-pose --joints lCollar --children"), 1);
    assert_eq!(left("pose reset stout t-pose"), 0);
    run(&sandbox, "pose reset stout t-pose --joints lColar").fails().says("did you mean \"lCollar\"");
}

#[test]
fn a_pose_file_carries_a_pose_between_rigs() {
    let sandbox = Sandbox::samples();
    run(&sandbox, "pose export stout t-pose -o level.toml").ok();
    run(&sandbox, "pose export stout t-pose -o level.toml").fails().says("--force");
    run(&sandbox, "pose import stout again level.toml").ok();
    run(&sandbox, "pose import stout again level.toml").fails().says("--force");
    run(&sandbox, "pose import stout again level.toml --force").ok();
    assert_eq!(sandbox.read("rigs/stout.toml").matches("rForearmBend = [0, -14, 0]").count(), 2);
    run(&sandbox, "pose import tall again level.toml").fails().says("has no joint \"lShldrBend\"");
}

#[test]
fn a_frame_is_imported_on_the_spot() {
    let sandbox = Sandbox::samples();
    run(&sandbox, "pose import actor hello assets/clips/wave.glb --frame 30").ok();
    let (posed, frame) =
        (ApprovalStatus::of(&sandbox, "actor hello"), ApprovalStatus::read(&sandbox, "assets/clips/wave.glb", 1.0));
    for (from, to) in [("RightLowerArm", "RightHand"), ("LeftLowerArm", "LeftHand"), ("Spine", "Head")] {
        assert!((posed.bone(from, to).y - frame.bone(from, to).y).abs() < 0.002, "{from}");
    }
    run(&sandbox, "pose import actor stride assets/clips/walk.glb --frame 25").ok();
    assert!(ApprovalStatus::of(&sandbox, "actor stride").at("Hips").z.abs() < 0.05);
    run(&sandbox, "pose import actor x assets/clips/wave.glb --frame 9999").fails().says("has no frame 9999");
    run(&sandbox, "pose import stout x assets/clips/wave.glb").fails().says("other names or axes");
}

#[test]
fn t_pose_match_and_align_level_the_arms() {
    let sandbox = Sandbox::samples();
    assert!(degrees(ApprovalStatus::of(&sandbox, "tall rest").bone("upperarm_l", "lowerarm_l"), Vec3::X) > 25.0);
    let ways = [
        ("t-pose tall a", 1.0),
        ("match tall b --to slim", 1.0),
        ("align tall c --to actor", 1.0),
        ("align tall d --to slim --by mesh", 8.0),
    ];
    for (line, limit) in ways {
        run(&sandbox, &format!("pose {line}")).ok();
        let posed = ApprovalStatus::of(&sandbox, &format!("tall {}", line.split(' ').nth(2).unwrap()));
        for (from, to, way) in [("upperarm_l", "lowerarm_l", Vec3::X), ("lowerarm_r", "hand_r", Vec3::NEG_X)] {
            assert!(degrees(posed.bone(from, to), way) < limit, "{line}: {from} points {}", posed.bone(from, to));
        }
    }
    run(&sandbox, "check").ok();
}

#[test]
fn a_source_is_aligned_to_a_target_in_chosen_joints_alone() {
    let sandbox = Sandbox::samples();
    let stout = ApprovalStatus::of(&sandbox, "stout rest");
    let off = |posed: &ApprovalStatus| {
        [
            ("LeftUpperArm", "LeftLowerArm", "lShldrBend", "lForearmBend"),
            ("LeftLowerArm", "LeftHand", "lForearmBend", "lHand"),
            ("RightUpperArm", "RightLowerArm", "rShldrBend", "rForearmBend"),
        ]
        .map(|(from, to, others_from, others_to)| {
            degrees(posed.bone(from, to), stout.bone(others_from, others_to)) > 0.1
        })
    };
    run(&sandbox, "pose align actor down --to stout --joints LeftUpperArm").ok();
    assert_eq!(off(&ApprovalStatus::of(&sandbox, "actor down")), [false, true, true]);
    run(&sandbox, "pose align actor down --to stout --joints LeftUpperArm --children").ok();
    assert_eq!(off(&ApprovalStatus::of(&sandbox, "actor down")), [false, false, true]);
}

#[test]
fn joints_are_aligned_by_their_own_axes_or_the_worlds() {
    let sandbox = Sandbox::samples();
    let (rest, stout) = (ApprovalStatus::of(&sandbox, "tall rest"), ApprovalStatus::of(&sandbox, "stout t-pose"));
    run(&sandbox, "pose align tall local --to stout --to-pose t-pose --by local-axes --joints hand_l").ok();
    let hand = ApprovalStatus::of(&sandbox, "tall local").matrix("hand_l");
    for axis in Vec3::AXES {
        assert!(degrees(hand.transform_vector3(axis), stout.matrix("lHand").transform_vector3(axis)) < 0.1);
    }
    run(&sandbox, "pose align tall global --to stout --to-pose t-pose --by global-axes").ok();
    let raised = ApprovalStatus::of(&sandbox, "tall global").bone("upperarm_l", "lowerarm_l");
    assert!(
        degrees(raised, glam::Quat::from_rotation_z(30_f32.to_radians()) * rest.bone("upperarm_l", "lowerarm_l")) < 0.1
    );
}

#[test]
fn a_crouch_is_snapped_to_the_ground() {
    let sandbox = Sandbox::samples();
    let crouch = "[poses.low]\nlThighBend = [-60, 0, 0]\nlShin = [90, 0, 0]\nlFoot = [-30, 0, 0]\nrThighBend = [-100, 0, 0]\nrShin = [100, 0, 0]\n";
    sandbox.append("rigs/stout.toml", crouch);
    let rest = ApprovalStatus::of(&sandbox, "stout rest");
    assert!(ApprovalStatus::of(&sandbox, "stout low").at("lToe").y > rest.at("lToe").y + 0.1);
    for (flags, joint) in [("", "lToe"), (" --joint rFoot", "rFoot")] {
        run(&sandbox, &format!("pose snap stout low{flags}")).ok();
        assert!((ApprovalStatus::of(&sandbox, "stout low").at(joint).y - rest.at(joint).y).abs() < 0.001, "{joint}");
    }
    assert!(sandbox.read("rigs/stout.toml").contains(crouch));
}
