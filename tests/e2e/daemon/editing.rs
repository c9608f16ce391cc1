//! What an editor asks: descriptions, and actions as drafts.

use std::collections::HashMap;

use glam::Quat;
use rigcast_proto::v1::action::Action as Do;
use rigcast_proto::v1::patch::Change;
use rigcast_proto::v1::pose_action::{self, Action as OnPose};
use rigcast_proto::v1::*;
use serde_json::{Value, json};
use tonic::{Code, Status};

use super::running::{Watch, call, drain};
use super::scenes::{of_job, played, scene};
use super::studio::{JOBS, RULE, bvh, rig, studio};
use crate::harness::Sandbox;

const DWARF: &str = "rigs/dwarf.toml";

/// A client that keeps its drafts as unsaved texts.
pub struct Editor {
    pub watch: Watch,
    pub unsaved: HashMap<String, String>,
}

impl Editor {
    pub fn new(sandbox: &Sandbox) -> Self {
        Self { watch: Watch::start(sandbox), unsaved: HashMap::new() }
    }

    pub fn draft(&self, actions: impl IntoIterator<Item = Do>) -> Result<Vec<Draft>, Status> {
        let actions = actions.into_iter().map(|action| Action { action: Some(action) }).collect();
        Ok(call(self.watch.client().draft_edits(DraftEditsRequest { actions, unsaved: self.unsaved.clone() }))?.drafts)
    }

    #[track_caller]
    pub fn apply(&mut self, actions: impl IntoIterator<Item = Do>) {
        let drafts = self.draft(actions).unwrap();
        self.unsaved.extend(drafts.into_iter().map(|draft| (draft.path, draft.text)));
    }

    fn save(&self, Draft { path, text, version }: Draft) -> Result<(), Code> {
        let request = EditDocumentRequest { path, text, version: version.unwrap() };
        call(self.watch.client().edit_document(request)).map(drop).map_err(|status| status.code())
    }

    pub fn says(&self, path: &str) -> Value {
        let request = DescribeDocumentRequest { path: path.into(), unsaved: self.unsaved.clone() };
        serde_json::from_str(&call(self.watch.client().describe_document(request)).unwrap().json).unwrap()
    }

    fn rig(&self, name: &str) -> DescribeRigResponse {
        let request = DescribeRigRequest { rig: name.into(), unsaved: self.unsaved.clone(), ..Default::default() };
        call(self.watch.client().describe_rig(request)).unwrap()
    }

    fn map(&self, source: &str, target: &str) -> DescribeMapResponse {
        let (source, target, unsaved) = (source.into(), target.into(), self.unsaved.clone());
        call(self.watch.client().describe_map(DescribeMapRequest { source, target, unsaved, map: String::new() }))
            .unwrap()
    }
}

fn patch(path: &str, keys: &str, change: Change) -> Do {
    Do::Patch(Patch { path: path.into(), keys: keys.split('.').map(str::to_owned).collect(), change: Some(change) })
}

fn set(path: &str, keys: &str, value: Value) -> Do {
    patch(path, keys, Change::Set(value.to_string()))
}

fn pose(rig: &str, name: &str, action: OnPose) -> Do {
    Do::Pose(PoseAction { rig: rig.into(), pose: name.into(), asset: String::new(), action: Some(action) })
}

fn turn(joint: &str, rotation: Quat) -> OnPose {
    let pose = Some(Pose { rotations: rotation.to_array().into(), ..Default::default() });
    OnPose::Place(pose_action::Place { joints: vec![joint.into()], pose })
}

fn assign(rig: &str, role: &str, joint: &str) -> Do {
    Do::AssignRole(AssignRole { rig: rig.into(), role: role.into(), joint: joint.into(), asset: String::new() })
}

fn add_chain(rig: &str, joints: &[&str]) -> Do {
    Do::AddChain(AddChain {
        rig: rig.into(),
        joints: joints.iter().map(|&joint| joint.into()).collect(),
        ..Default::default()
    })
}

#[test]
fn a_draft_writes_nothing_and_never_saves_over_another_change() {
    let sandbox = studio();
    let before = rig("dwarf", 5).replace("0.5]", "0.5] # lifted").replace('\n', "\r\n");
    sandbox.write(DWARF, &before);
    let editor = Editor::new(&sandbox);
    let lift = || editor.draft([pose("dwarf", "start", turn("dwarfLeftArm", Quat::from_rotation_z(0.5f32.asin())))]);
    let stale = lift().unwrap().remove(0);
    assert_eq!((&stale.text, &sandbox.read(DWARF)), (&before.replace("0.5]", "30]"), &before));

    // The next draft comes before the watcher can have heard of this.
    sandbox.append(DWARF, "# elsewhere\r\n");
    let current = lift().unwrap().remove(0);
    assert_eq!(editor.save(stale), Err(Code::Aborted));
    editor.save(current).unwrap();
    assert_eq!(editor.says(DWARF)["poses"]["start"]["dwarfLeftArm"], json!([0, 0, 30]));
    assert!(sandbox.read(DWARF).ends_with("30] # lifted\r\n# elsewhere\r\n"));
}

#[test]
fn documents_are_listed_described_and_made() {
    let sandbox = studio();
    let mut editor = Editor::new(&sandbox);
    let stacks = ListDocumentsRequest { kind: DocumentKind::Stack.into(), page: None };
    let stacks = call(editor.watch.client().list_documents(stacks)).unwrap().documents;
    let stacks: Vec<_> = stacks.iter().map(|stack| (&*stack.name, stack.built_in)).collect();
    assert_eq!(stacks, [("default", true), ("fk", true), ("plain", false)]);
    let schema = call(editor.watch.client().get_schema(GetSchemaRequest { kind: DocumentKind::Stack.into() })).unwrap();
    assert!(schema.json.contains("\"self_contact\""));

    let (fk, copy) = ("configs/stacks/fk.toml", Do::CopyStack(CopyStack { from: "fk".into(), to: "mine".into() }));
    assert_eq!(editor.says(fk)["op"][1], json!({ "type": "fk" }));
    editor.apply([set(fk, "op.1.weight", json!(0.5)), copy]);
    assert_eq!(editor.says("configs/stacks/mine.toml")["op"][1], json!({ "type": "fk", "weight": 0.5 }));

    editor.apply([set(RULE, "prefix", json!("A_"))]);
    let page = Some(Page { size: 3, token: String::new() });
    let named = PreviewJobsRequest { unsaved: editor.unsaved.clone(), page, selection: None };
    let named = call(editor.watch.client().preview_jobs(named)).unwrap();
    assert_eq!((named.total, named.jobs.len(), &*named.jobs[0].output), (4, 3, "out/dwarf/A_nod.glb"));

    let map = editor.map("giant", "dwarf");
    assert!(map.automatic && !map.chains.is_empty() && map.chains.iter().all(|pair| pair.source == pair.target));
    let auto = || Do::AutoMap(AutoMap { source: "giant".into(), target: "dwarf".into(), map: String::new() });
    editor.apply([auto(), set(&map.file, "chains.Head", json!(false))]);
    let edited = editor.map("giant", "dwarf");
    assert!(!edited.automatic && edited.chains[1].source.is_empty() && edited.chains[6].source == "Head");
    editor.apply([auto()]);
    assert_eq!(editor.map("giant", "dwarf").chains, map.chains);
    assert!(!sandbox.exists(fk) && !sandbox.exists(&map.file));
}

#[test]
fn chains_and_roles_are_made_by_picking_joints() {
    let sandbox = studio();
    let mut editor = Editor::new(&sandbox);
    let whole = editor.rig("dwarf");
    let holder =
        |rig: &DescribeRigResponse, role: &str| rig.roles.iter().find(|r| r.name == role).unwrap().joint.clone();
    assert!(!whole.roles.is_empty() && whole.roles.iter().all(|role| role.required != role.joint.is_empty()));
    assert_eq!(editor.rig("actor").character.unwrap().asset, "clips/nod.bvh");

    for role in whole.roles.iter().filter(|role| role.required && role.name != "hips") {
        editor.apply([assign("dwarf", &role.name, "")]);
        assert_eq!(holder(&editor.rig("dwarf"), &role.name), "");
        editor.apply([assign("dwarf", &role.name, &role.joint)]);
        assert_eq!(editor.rig("dwarf").roles, whole.roles, "{}", role.name);
    }

    editor.unsaved.clear();
    editor.apply([assign("dwarf", "leftHand", "dwarfRightHand")]);
    let crossed = editor.rig("dwarf");
    assert_eq!([holder(&crossed, "leftUpperArm"), holder(&crossed, "rightHand")], ["dwarfRightArm", ""]);
    assert!(crossed.joints.iter().any(|joint| joint.name == "dwarfLeftElbow" && !joint.retargeted));
    let branching = editor.draft([add_chain("dwarf", &["dwarfLeftHand", "dwarfLeftKnee"])]).unwrap_err();
    assert!(branching.message().contains("no branches"));
    assert!(editor.draft([add_chain("dwarf", &["dwarfHead"])]).unwrap_err().message().contains("in the chain Head"));

    editor.unsaved.clear();
    editor.apply([patch(DWARF, "chains.LeftLeg", Change::Remove(true))]);
    editor.apply([add_chain("dwarf", &["dwarfLeftFoot", "dwarfLeftThigh"])]);
    let leg = json!({ "from": "dwarfLeftThigh", "to": "dwarfLeftFoot", "goal": true });
    assert_eq!(editor.says(DWARF)["chains"]["LeftLeg"], leg);

    editor.apply([set(DWARF, "chains.LeftLeg.to", json!("Gone"))]);
    let lame = editor.rig("dwarf");
    assert_eq!([holder(&lame, "leftFoot"), holder(&lame, "rightFoot")], ["", "dwarfRightFoot"]);
    editor.apply([assign("dwarf", "leftFoot", "dwarfLeftFoot")]);
    assert_eq!(editor.says(DWARF)["chains"]["LeftLeg"], leg);

    editor.apply([set(DWARF, "pelvis", json!("Gone"))]);
    let broken = editor.rig("dwarf");
    assert!(broken.joints.len() == whole.joints.len() && broken.diagnostics[0].message.contains("Gone"));
    for fix in [assign("dwarf", "hips", "dwarfHips"), Do::FixRig(FixRig { rig: "dwarf".into(), asset: String::new() })]
    {
        assert!(editor.draft([fix]).unwrap()[0].text.contains("pelvis = \"dwarfHips\""));
    }
}

#[test]
fn automatic_poses_can_be_frozen_and_the_motion_stays() {
    let sandbox = studio();
    let map = "configs/maps/dwarf.toml";
    sandbox.edit(map, "\"start\"", "\"auto\"");
    // Arms that hang, and a namespace that the source rig does not spell.
    sandbox.write("characters/dwarf.bvh", bvh("dwarf", 1.0, 0, 1).replace("0.28 0 0", "0.2 -0.2 0"));
    sandbox.write("clips/nod.bvh", bvh("take:", 1.0, 1, 6).replace("0.28 0 0", "0.26 -0.1 0"));
    let mut editor = Editor::new(&sandbox);
    let before = scene(&editor.watch, of_job(JOBS[0])).unwrap();
    for (side, key) in [(&before.source, "source_pose"), (&before.target, "target_pose")] {
        let Character { rig, asset, skeleton, pose, .. } = side.clone().unwrap();
        let action = Some(OnPose::Place(pose_action::Place { joints: skeleton.unwrap().joints, pose }));
        editor.apply([Do::Pose(PoseAction { rig, asset, pose: "mine".into(), action }), set(map, key, json!("mine"))]);
    }
    assert!(editor.says("rigs/actor.toml")["poses"]["mine"]["LeftArm"].is_array());
    let after =
        scene(&editor.watch, PreviewSceneRequest { unsaved: editor.unsaved.clone(), ..of_job(JOBS[0]) }).unwrap();
    let [before, after] = [before, after].map(|shown| played(&shown.target.unwrap(), 3));
    assert!(before.len() == after.len() && !before.is_empty());
    assert!(before.iter().zip(&after).all(|(a, b)| a.abs_diff_eq(*b, 0.005)), "{before:?}\n{after:?}");

    let (rig, unsaved) = ("dwarf".into(), editor.unsaved.clone());
    let export = ExportPoseRequest { rig, unsaved, pose: "mine".into(), format: "toml".into(), asset: String::new() };
    let text =
        String::from_utf8(drain(call(editor.watch.client().export_pose(export)).unwrap()).remove(0).data).unwrap();
    let import = pose_action::Import { from: Some(pose_action::import::From::Text(text)), ..Default::default() };
    editor.apply([pose("dwarf", "copy", OnPose::Import(import)), pose("dwarf", "mine", OnPose::Rename("ours".into()))]);
    assert_eq!(editor.says(DWARF)["poses"]["copy"], editor.says(DWARF)["poses"]["ours"]);
    assert_eq!(editor.map("actor", "dwarf").target_pose, "ours");
}

#[test]
fn a_rejection_is_a_draft_of_an_approval() {
    let sandbox = studio();
    let editor = Editor::new(&sandbox);
    let reject = |last: u32, reason: &str| {
        Do::Reject(Reject {
            clip: String::new(),
            output: JOBS[0].into(),
            frames: Some(FrameRange { first: 1, last }),
            reason: reason.into(),
        })
    };
    let review = || {
        call(editor.watch.client().wait_settled(WaitSettledRequest { reviews: true })).unwrap();
        call(editor.watch.client().list_reviews(ListReviewsRequest::default())).unwrap().reviews.remove(0)
    };
    editor.save(editor.draft([reject(3, "stiff")]).unwrap().remove(0)).unwrap();
    assert_eq!((&*review().standing, &*review().standing_reason), ("rejected", "frames 1..3: stiff"));
    for refused in [reject(99, "stiff"), reject(0, "stiff"), reject(3, " ")] {
        assert_eq!(editor.draft([refused]).unwrap_err().code(), Code::FailedPrecondition);
    }
    let waive = review().findings.into_iter().map(|finding| finding.check).collect();
    let accept = Do::Accept(Accept { output: JOBS[0].into(), waive, reason: "will do".into(), clip: String::new() });
    editor.save(editor.draft([accept]).unwrap().remove(0)).unwrap();
    assert_eq!(review().standing, "accepted");
}

#[test]
fn bad_actions_are_refused_and_none_names_a_file_outside() {
    let (sandbox, outside) = (studio(), Sandbox::empty());
    outside.write("other.toml", rig("dwarf", 5));
    outside.write("other.bvh", bvh("dwarf", 1.0, 0, 1));
    let [other_rig, other_file] = ["other.toml", "other.bvh"].map(|file| outside.path(file).display().to_string());
    let editor = Editor::new(&sandbox);
    let import =
        pose_action::Import { from: Some(pose_action::import::From::File(other_file.clone())), ..Default::default() };
    let like_other = OnPose::Match(pose_action::Other { rig: other_file.clone(), pose: String::new() });
    let refusals = [
        (set(&other_rig, "unit", json!(1)), Code::InvalidArgument),
        (set("rigcast.toml", "folders", json!([outside.root()])), Code::PermissionDenied),
        (Do::CopyStack(CopyStack { from: "fk".into(), to: "../../../up".into() }), Code::InvalidArgument),
        (pose(&other_rig, "new", OnPose::Create(Default::default())), Code::NotFound),
        (pose("dwarf", "new", like_other), Code::NotFound),
        (pose("dwarf", "new", OnPose::Import(import)), Code::PermissionDenied),
        (Do::FixRig(FixRig { rig: "dwarf".into(), asset: other_file }), Code::PermissionDenied),
        (patch(DWARF, "unit", Change::Set("{".into())), Code::InvalidArgument),
        (patch(DWARF, "unit", Change::Set("[".repeat(100) + &"]".repeat(100))), Code::FailedPrecondition),
        (patch(DWARF, &"a.".repeat(1000), Change::Set("1".into())), Code::FailedPrecondition),
        (Do::Patch(Patch { path: DWARF.into(), ..Default::default() }), Code::InvalidArgument),
        (pose("dwarf", "start", turn("dwarfHead", Quat::NAN)), Code::InvalidArgument),
        (pose("dwarf", "start", turn("nowhere", Quat::IDENTITY)), Code::FailedPrecondition),
        (pose("dwarf", "rest", turn("dwarfHead", Quat::IDENTITY)), Code::FailedPrecondition),
        (pose("dwarf", "rest", OnPose::Delete(Default::default())), Code::FailedPrecondition),
        (assign("dwarf", "tail", "dwarfHead"), Code::FailedPrecondition),
        (assign("dwarf", "leftUpperArm", "dwarfHead"), Code::FailedPrecondition),
        (add_chain("dwarf", &[]), Code::FailedPrecondition),
    ];
    for (action, code) in refusals {
        assert_eq!(editor.draft([action.clone()]).map_err(|status| status.code()), Err(code), "{action:?}");
    }
    assert_eq!(editor.draft(vec![set(DWARF, "unit", json!(1)); 101]).unwrap_err().code(), Code::InvalidArgument);
}
