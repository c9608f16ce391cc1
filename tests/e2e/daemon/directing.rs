//! One clip, changed by hand as the page does it.

use glam::Vec3;
use rigcast_proto::v1::action::Action as Do;
use rigcast_proto::v1::direct::{self, Change};
use rigcast_proto::v1::*;
use serde_json::json;

use super::editing::Editor;
use super::running::call;
use super::scenes::{of_job, played, scene};
use crate::harness::Sandbox;

const RULE: &str = "configs/exports/samples.toml";
const CLIP: &str = "configs/clips/walk.toml";
const WALK: &str = "out/tall/walk.glb";

fn walking(settings: &str) -> Sandbox {
    let sandbox = Sandbox::samples();
    sandbox.edit(RULE, "*.glb", "walk.glb");
    sandbox.edit(RULE, "\"slim\", \"tall\", \"stout\"", "\"tall\"");
    sandbox.append(RULE, settings);
    sandbox
}

fn range(first: u32, last: u32) -> FrameRange {
    FrameRange { first, last }
}

fn on(output: &str, change: Change) -> [Do; 1] {
    [Do::Direct(Direct { output: output.into(), clip: String::new(), change: Some(change) })]
}

fn move_left_hand(frame: u32, offset: Vec3) -> Change {
    let part = Some(direct::r#move::Part::Chain("LeftArm".into()));
    Change::Move(direct::Move { part, frame, frames: Some(range(20, 40)), offset: offset.to_array().into() })
}

fn shown(editor: &Editor, output: &str) -> Scene {
    scene(&editor.watch, PreviewSceneRequest { unsaved: editor.unsaved.clone(), debug_shapes: true, ..of_job(output) })
        .unwrap()
}

fn left_hand(editor: &Editor, frame: usize) -> Vec3 {
    let scene = shown(editor, WALK);
    let is_it = |handle: &&Handle| handle.part == Some(handle::Part::Chain("LeftArm".into()));
    let joint = scene.directing.as_ref().unwrap().handles.iter().find(is_it).unwrap().index;
    played(scene.target.as_ref().unwrap(), frame)[joint as usize].translation.into()
}

#[test]
fn a_hand_goes_where_it_is_moved_in_a_mirrored_clip_too_and_keys_keep_the_motion() {
    for settings in ["", "mirror = true\n"] {
        let sandbox = walking(settings);
        let (mut editor, step) = (Editor::new(&sandbox), Vec3::new(0.03, 0.04, 0.0));
        let before = [20, 30].map(|frame| left_hand(&editor, frame));
        let is_moved_by = |editor: &Editor, times: [f32; 2]| {
            let off = |at: usize| left_hand(editor, [20, 30][at]).distance(before[at] + times[at] * step);
            off(0).max(off(1)) < 0.003
        };
        editor.apply(on(WALK, move_left_hand(30, step)));
        editor.apply(on(WALK, move_left_hand(25, step)));
        assert!(is_moved_by(&editor, [2.0, 2.0]) && editor.says(CLIP)["adjust"].as_array().unwrap().len() == 1);
        editor.apply(on(WALK, Change::AddKey(direct::AddKey { adjustment: 0, frame: 30 })));
        assert!(is_moved_by(&editor, [2.0, 2.0]));
        editor.apply(on(WALK, move_left_hand(30, step)));
        assert!(is_moved_by(&editor, [2.0, 3.0]));
        assert_eq!(shown(&editor, WALK).directing.unwrap().adjustments[0].key_frames, [20, 30, 40]);
    }
}

#[test]
fn contacts_and_trims_of_one_part_of_a_take_leave_its_other_parts_alone() {
    let sandbox = walking("[ranges]\nearly = [0, 30]\nlate = [31, 67]\n");
    let (mut editor, [early, late]) = (Editor::new(&sandbox), ["out/tall/walk/early.glb", "out/tall/walk/late.glb"]);
    let planted = |editor: &Editor, output| {
        let contacts = shown(editor, output).contacts.into_iter().filter(|contact| contact.chain == "LeftLeg");
        let frames = contacts.flat_map(|contact| contact.frames).flat_map(|frames| frames.first..=frames.last);
        frames.collect::<std::collections::BTreeSet<_>>()
    };
    let before = planted(&editor, late);
    let contacts = direct::Contacts { chain: "LeftLeg".into(), window: Some(range(0, 30)), ranges: vec![range(4, 6)] };
    editor.apply(on(early, Change::Contacts(contacts)));
    assert_eq!(planted(&editor, early), [4, 5, 6].into());
    assert!(before.len() > 10 && planted(&editor, late).symmetric_difference(&before).count() <= 4);

    editor.apply(on(late, Change::Cut(direct::Cut { key: "frames".into(), value: "[40, 60]".into() })));
    assert_eq!(editor.says(RULE)["ranges"], json!({ "early": [0, 30], "late": [40, 60] }));
    assert_eq!(shown(&editor, late).directing.unwrap().first_frame.round(), 40.0);
    let refusal = editor.draft(on(late, Change::Cut(direct::Cut { key: "frames".into(), value: String::new() })));
    assert!(refusal.unwrap_err().message().contains(RULE));
}

#[test]
fn a_viewer_is_told_what_holds_a_limb_and_which_skin_is_under_the_floor() {
    let sandbox = walking("");
    let mut editor = Editor::new(&sandbox);
    let lowest = |editor: &Editor| {
        let request = FindPenetrationRequest { body: shown(editor, WALK).body, frame: 30 };
        let points = call(editor.watch.client().find_penetration(request)).unwrap().points;
        points.as_chunks().0.iter().skip(1).step_by(3).map(|&height| f32::from_le_bytes(height)).fold(0.0, f32::min)
    };
    let holds = shown(&editor, WALK).holds;
    let is_planted = |chain| holds.iter().any(|hold| hold.op == "plant" && hold.chain == chain);
    assert!(is_planted("LeftLeg") && !is_planted("LeftArm"));
    assert_eq!(lowest(&editor), 0.0);
    let sunk = "format = 1\n[[op]]\ntype = \"pelvis\"\noffset = [0, -0.2, 0]\n[[op]]\ntype = \"fk\"\n";
    editor.unsaved.insert("configs/stacks/grounded.toml".into(), sunk.into());
    assert!(lowest(&editor) < -0.1 && shown(&editor, WALK).holds.is_empty());
}

#[test]
fn a_copied_rule_keeps_its_tuning_and_a_renamed_one_is_saved_whole_or_not_at_all() {
    let sandbox = Sandbox::samples();
    sandbox.edit(RULE, "*.glb", "w*.glb");
    sandbox.append(RULE, "speed = 2\n[[override]]\ntargets = [\"slim\"]\nfps = 15\n");
    let mut editor = Editor::new(&sandbox);
    editor.watch.settle();
    editor.apply([Do::CopyRule(CopyRule { from: "samples".into(), to: "few".into(), outputs: vec![WALK.into()] })]);
    let copy = editor.says("configs/exports/few.toml");
    assert_eq!((&copy["speed"], &copy["stack"]), (&json!(2), &json!("grounded")));
    let request = PreviewExportRequest { outputs: Vec::new(), unsaved: std::mem::take(&mut editor.unsaved) };
    let others = call(editor.watch.client().preview_export(request)).unwrap().others;
    assert_eq!(others, [ExportedFile { output: "out/few/tall/walk.glb".into(), change: "new".into() }]);

    let drafts =
        editor.draft([Do::RenameRule(Rename { name: "samples".into(), to: "all".into(), ..Rename::default() })]);
    let edit = |Draft { path, text, version }| EditDocumentRequest { path, text, version: version.unwrap() };
    let (edits, text): (Vec<_>, _) = (drafts.unwrap().into_iter().map(edit).collect(), sandbox.read(RULE));
    let save = || call(editor.watch.client().edit_documents(EditDocumentsRequest { edits: edits.clone() }));
    sandbox.append(RULE, "# Changed elsewhere.\n");
    assert!(save().unwrap_err().code() == tonic::Code::Aborted && !sandbox.exists("configs/exports/all.toml"));
    sandbox.write(RULE, &text);
    save().unwrap();
    assert!(sandbox.read("configs/exports/all.toml") == text && !sandbox.exists(RULE));
}
