use std::fs;

use rigcast_anim::Axis;
use rigcast_formats::{Format, ReadOptions};

use crate::support::*;

const SKELETON: &str = r#"#usda 1.0
def SkelRoot "Root" {
    double3 xformOp:translate = (0, 0, 100)
    uniform token[] xformOpOrder = ["xformOp:translate"]
    def Skeleton "Rig" {
        uniform token[] joints = ["base", "base/mid", "base/mid/tip"]
        uniform matrix4d[] bindTransforms = [AT(0, 0, 100), AT(2, 0, 100), AT(5, 0, 100)]
        uniform matrix4d[] restTransforms = [AT(0, 0, 0), AT(1, 0, 0), AT(1, 0, 0)]
    }
}
"#;
const ANIMATION: &str = r#"
def SkelAnimation "Wave" {
    uniform token[] joints = ["base/mid", "base"]
    float3[] translations = [(1, 0, 0), (0, 5, 0)]
    quatf[] rotations.timeSamples = { 12: [(1, 0, 0, 0), (1, 0, 0, 0)], 36: [(0, 0, 0, 1), (1, 0, 0, 0)] }
    half3[] scales = [(1, 1, 1), (1, 1, 1)]
}
"#;

fn skeleton() -> String {
    let rows = |part: &str| part.replacen(')', ", 1))", 1);
    let (head, tail) = SKELETON.split_once("AT(").unwrap();
    tail.split("AT(")
        .fold(head.to_owned(), |text, part| text + "((1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (" + &rows(part))
}

pub fn waving() -> String {
    skeleton() + ANIMATION
}

#[test]
fn a_bare_stage_is_y_up_in_centimetres_at_24_fps() {
    let scene = read("a.usd", waving()).scene;
    assert_eq!((scene.hints.up, scene.hints.unit), (Some(Axis::Y), Some(0.01)));
    assert_eq!((&*scene.clips[0].name, scene.clips[0].fps, scene.clips[0].duration), ("Wave", 24.0, 1.0));
}

#[test]
fn joints_match_by_path_and_the_real_part_comes_first() {
    let asset = read("a.usda", waving());
    near(place(&asset, "tip", 0.0), [2.0, 5.0, 100.0]);
    near(place(&asset, "tip", 1.0), [0.0, 5.0, 100.0]);
}

#[test]
fn a_reset_drops_the_ops_before_it() {
    let text = waving().replace(r#"["xformOp:translate"]"#, r#"["xformOp:translate", "!resetXformStack!"]"#);
    near(place(&read("a.usda", text), "tip", 0.0), [2.0, 5.0, 0.0]);
}

#[test]
fn a_missing_rest_comes_from_the_bind_pose() {
    let without =
        |text: String, word: &str| text.lines().filter(|line| !line.contains(word)).collect::<Vec<_>>().join("\n");
    let text = without(skeleton(), "restTransforms");
    near(place(&read("a.usda", &text), "tip", 0.0), [5.0, 0.0, 100.0]);
    refused("a.usda", without(text, "bindTransforms"), &["/Root/Rig", "restTransforms"]);
}

#[test]
fn a_written_layer_states_all_that_readers_need() {
    let text = String::from_utf8(write(Format::Usda, &arm(), false).bytes).unwrap();
    says(
        &text,
        &["metersPerUnit = 1", "upAxis = \"Y\"", "timeCodesPerSecond = 24", "def SkelRoot", "\"SkelBindingAPI\""],
    );
    says(&text, &["float3[] translations", "quatf[] rotations", "half3[] scales", "rel skel:animationSource"]);
    says(&text, &["\"mixamorig_Hips/Upper__Arm__L/_2_hand\""]);
}

#[test]
fn a_usd_target_keeps_its_prim_and_joint_paths() {
    let asset = read("a.usda", waving());
    assert_eq!(names(&through(Format::Usda, &asset)), names(&asset));
}

#[test]
fn a_clip_finds_its_skeleton_in_another_file() {
    let folder = tempfile::tempdir().unwrap();
    let (clip, rig) = (folder.path().join("clips/wave.usda"), folder.path().join("rig.usdz"));
    fs::create_dir(folder.path().join("clips")).unwrap();
    let options = ReadOptions { folders: vec![folder.path().into()], ..ReadOptions::default() };
    for arc in ["(subLayers = [@../rig.usdz@])", "def \"Hero\" (references = @../rig.usdz@</Root>) {}"] {
        fs::write(&clip, format!("#usda 1.0\n{arc}{ANIMATION}")).unwrap();
        let error = rigcast_formats::read(&clip, &options).unwrap_err();
        says(&error.message, &["rig.usdz", "no such file"]);
        assert_eq!(error.side_files.len(), 1);

        fs::write(&rig, write(Format::Usdz, &read("a.usda", skeleton()), false).bytes).unwrap();
        near(place(&rigcast_formats::read(&clip, &options).unwrap(), "tip", 1.0), [0.0, 5.0, 100.0]);
        says(&rigcast_formats::read(&clip, &ReadOptions::default()).unwrap_err().message, &["leaves the workspace"]);
        fs::remove_file(&rig).unwrap();
    }
}

#[test]
fn a_clip_with_no_skeleton_rests_in_its_first_frame() {
    let asset = read("a.usda", format!("#usda 1.0\n{ANIMATION}"));
    near(place(&asset, "mid", 0.0), [1.0, 5.0, 0.0]);
    says(&asset.warnings[0], &["no skeleton"]);
}

#[test]
fn a_clip_for_another_skeleton_is_left_out() {
    let asset = read("a.usda", skeleton() + &ANIMATION.replace("base", "wing"));
    says(&asset.warnings[0], &["/Wave", "none of its joints"]);
}

#[test]
fn a_syntax_error_has_its_line() {
    refused("a.usda", waving().replace("def Skeleton", "deff Skeleton ="), &["line 5"]);
}
