use rigcast_anim::JointKind;
use rigcast_formats::{BvhPositions, Format, Pick, ReadOptions};

use crate::support::*;

pub const WALK: &str = "HIERARCHY
ROOT Hips
{
  OFFSET 0 90 0
  CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
  JOINT Arm
  {
    OFFSET 10 0 0
    CHANNELS 3 Xrotation Yrotation Zrotation
    End Site
    {
      OFFSET 5 0 0
    }
  }
}
MOTION
Frames: 3
Frame Time: 0.0083333
0 90 0 0 0 0 0 0 0
0.5 90 0 90 90 0 0 0 0
1 90 0 0 0 0 90 90 0
";
const FRAME: f64 = 1.0 / 120.0;

fn changed(from: &str, to: &str) -> String {
    assert!(WALK.contains(from));
    WALK.replace(from, to)
}

#[test]
fn each_joint_turns_in_its_own_order_with_the_first_channel_outermost() {
    let walk = read("takes/walk.v2.bvh", WALK);
    near(place(&walk, "Arm", FRAME), [0.5, 100.0, 0.0]);
    near(place(&walk, "Arm_end", 2.0 * FRAME), [11.0, 95.0, 0.0]);
    let clip = &walk.scene.clips[0];
    assert_eq!((clip.name.as_str(), clip.fps, clip.duration), ("walk.v2", 120.0, 2.0 * FRAME));
    assert_eq!(walk.warnings, [""; 0]);
}

#[test]
fn a_dummy_root_has_no_channels() {
    let text =
        changed("ROOT Hips", "ROOT Reference\n{\nOFFSET 0 0 7\nCHANNELS 0\nJOINT Hips").replace("MOTION", "}\nMOTION");
    near(place(&read("a.bvh", text), "Arm", FRAME), [0.5, 100.0, 7.0]);
}

#[test]
fn positions_replace_the_offset_or_add_to_it_and_warn_off_the_floor() {
    let add = ReadOptions { bvh_positions: BvhPositions::Add, ..ReadOptions::default() };
    let lifted = read_with("a.bvh", WALK, &add).unwrap();
    near(place(&lifted, "Hips", 0.0), [0.0, 180.0, 0.0]);
    says(&lifted.warnings[0], &["Hips", "\"replace\""]);

    let relative = changed("\n0 90 0 0", "\n0 0 0 0");
    says(&read("a.bvh", &relative).warnings[0], &["Hips", "\"add\""]);
    let added = read_with("a.bvh", relative, &add).unwrap();
    near(place(&added, "Hips", 0.0), [0.0, 90.0, 0.0]);
    assert_eq!(added.warnings, [""; 0]);
}

#[test]
fn bone_lengths_are_found_in_offsets_or_in_position_channels() {
    let head = "HIERARCHY ROOT a { OFFSET 0 0 0 CHANNELS 0 JOINT b { OFFSET 0 @ 0 CHANNELS 3 Xposition Yposition Zposition } }";
    for (offset, key) in [("0", "12"), ("12", "0")] {
        let asset =
            read("a.bvh", format!("{} MOTION Frames: 1 Frame Time: 0.04\n0 {key} 0", head.replace('@', offset)));
        near(asset.scene.skeleton.joints()[1].rest.translation, [0.0, 12.0, 0.0]);
        near(place(&asset, "b", 0.0), [0.0, 12.0, 0.0]);
        says(&asset.warnings[0], &["\"b\"", "length"]);
    }
}

#[test]
fn a_miscount_is_reported_and_a_truncated_file_refused() {
    for stated in ["2", "4"] {
        let asset = read("a.bvh", changed("Frames: 3", &format!("Frames: {stated}")));
        says(&asset.warnings[0], &["line 17", &format!("says {stated}"), "3 rows"]);
        assert_eq!(asset.scene.clips[0].timeline().frames, 3);
    }
    refused("a.bvh", changed("Frames: 3", "Frames: 30"), &["line 17", "says 30", "3 rows", "truncated"]);
    refused("a.bvh", &WALK[..WALK.len() - 6], &["line 21", "row 3 of the 3", "7 of its 9", "truncated"]);
    refused("a.bvh", changed("0.5 90 0", "0.5 90"), &["line 20", "8 values", "9 channels"]);
    refused("a.bvh", &WALK[..150], &["line 9", "truncated"]);
}

#[test]
fn end_sites_are_marked_and_named_joints_kept() {
    let more = "End Site { OFFSET 0 1 0 } JOINT Hand_End { OFFSET 0 2 0 }\nEnd Site";
    let asset = read("a.bvh", changed("End Site", more));
    let kinds: Vec<_> = asset.scene.skeleton.joints()[2..].iter().map(|joint| joint.kind).collect();
    assert_eq!(kinds, [JointKind::EndSite, JointKind::Bone, JointKind::EndSite]);
    assert_eq!(names(&asset)[3], "Hand_End");
}

#[test]
fn spelling_and_white_space_change_nothing() {
    let variants = [
        format!("\u{feff}{WALK}"),
        changed("\n", "\r\n"),
        changed("\n", "\r"),
        changed("\n", " \n\n"),
        changed(" ", "\t"),
        changed("End Site", "End site"),
        changed("Hips\n{", "Hips {"),
        changed("Frames: 3", "FRAMES : 3"),
        changed("0.5 90", ".5 +9e+01"),
        changed("0.0083333", "8.33333e-03"),
        format!("# take 4\n{WALK}\x1a"),
    ];
    for text in variants {
        assert_eq!(read("a.bvh", &text).scene, read("a.bvh", WALK).scene, "{text}");
    }
    let latin: Vec<u8> = changed("Arm", "Arm@").bytes().map(|byte| if byte == b'@' { 0xe9 } else { byte }).collect();
    assert_eq!(names(&read("a.bvh", latin))[1], "Arm\u{fffd}");
}

#[test]
fn a_bad_number_is_named_with_its_line() {
    refused("a.bvh", changed("0.5", "0,5"), &["line 20", "`0,5`", "decimal point"]);
}

#[test]
fn a_key_that_the_tracker_lost_is_bridged() {
    for word in ["1.#QNAN", "nan", "-inf"] {
        let asset = read("a.bvh", changed("0.5", word).replace('\n', "\r"));
        says(&asset.warnings[0], &["NaN", "left out"]);
        assert!(world_at(&asset.scene, 0.0083333).iter().all(|joint| joint.is_finite()), "{word}");
    }
}

#[test]
fn a_frame_time_of_zero_needs_a_rate() {
    let text = changed("0.0083333", "0");
    refused("a.bvh", &text, &["line 18", "bvh_fps"]);
    let options = ReadOptions { bvh_fps: Some(50.0), ..ReadOptions::default() };
    assert_eq!(read_with("a.bvh", text, &options).unwrap().scene.clips[0].duration, 0.04);
}

#[test]
fn a_second_root_must_be_chosen() {
    let actor = |name: &str| format!("ROOT {name} {{ CHANNELS 1 Xposition JOINT {name}Arm {{ OFFSET 0 1 0 }} }}\n");
    let text = format!("HIERARCHY\n{}{}MOTION\nFrames: 1\nFrame Time: 0.04\n3 4\n", actor("Ann"), actor("Bo"));
    refused("a.bvh", &text, &["2 characters", "\"Ann\", \"Bo\"", "character"]);
    let pick = |name: &str| {
        read_with("a.bvh", &text, &ReadOptions { character: Pick::Named(name.into()), ..Default::default() })
    };
    for asset in [pick("Bo").unwrap(), pick("2").unwrap()] {
        assert_eq!(names(&asset), ["Bo", "BoArm"]);
        near(place(&asset, "BoArm", 0.0), [4.0, 1.0, 0.0]);
    }
    says(&pick("Cy").unwrap_err(), &["\"Cy\"", "\"Ann\""]);
}

#[test]
fn whole_names_are_read_and_written_as_one_word() {
    for name in ["Bip01 L Thigh", "mixamorig:Arm", "thigh.L"] {
        let asset = read("a.bvh", changed("Arm", name));
        assert_eq!(names(&asset)[1], name);
        assert_eq!(names(&through(Format::Bvh, &asset))[1], name.replace(' ', "_"));
    }
}

#[test]
fn turned_rests_are_baked_into_offsets_and_angles_never_jump() {
    let (arm, text) = (arm(), String::from_utf8(write(Format::Bvh, &arm(), false).bytes).unwrap());
    let back = read("a.bvh", &text).scene.skeleton;
    near(
        back.rest_world()[back.find("2-hand").unwrap()].translation.into(),
        arm.scene.skeleton.rest_world()[3].translation - arm.scene.skeleton.rest_world()[1].translation,
    );
    let rows = text.lines().skip_while(|line| !line.starts_with("Frame Time")).skip(1);
    let rows: Vec<Vec<f32>> = rows.map(|row| row.split(' ').map(|value| value.parse().unwrap()).collect()).collect();
    assert_eq!(rows.len(), 25);
    assert!(
        rows.len() > 1 && rows.windows(2).all(|pair| pair[0].iter().zip(&pair[1]).all(|(a, b)| (a - b).abs() < 120.0))
    );
}
