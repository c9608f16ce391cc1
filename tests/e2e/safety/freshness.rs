//! Fresh means equal to a clean build, and a plan that is kept up to date equals one that is made anew.

use std::collections::BTreeMap;
use std::fs;

use rigcast_build::{Changes, Engine, RunOptions, State};

use crate::harness::Sandbox;
use crate::project::{RULE, STACK, project_with};

const MAP: &str = "configs/maps/posed.toml";
const CLIP: &str = "configs/clips/walk.toml";

/// A document, with `$0`, `$1` and so on where each of its settings goes, and the choices for each.
struct Editable {
    file: &'static str,
    text: String,
    choices: &'static [&'static [&'static str]],
}

/// Some settings of every kind of document. A draw goes on from the one before, so builds meet old cache entries.
fn editables(sandbox: &Sandbox) -> Vec<Editable> {
    let rig = |file: &str| sandbox.read(file).replace("format = 1\n", "format = 1\n$0\n") + "\n$1\n$2\n$3\n";
    let editable = |file, text: &str, choices| Editable { file, text: text.to_owned(), choices };
    vec![
        editable("rigcast.toml", "format = 1\n$0\n", &[&["", "memory_mb = 0", "folders = [\"../share\"]"]]),
        editable(
            "rigs/slim.toml",
            &rig("rigs/slim.toml"),
            &[
                &["", "unit = 1.1", "rest = \"nodes\""],
                &[
                    "[poses.lean]\n\"mixamorig:Head\" = [10, 0, 0]\n[poses.nod]\n\"mixamorig:Neck\" = [5, 0, 0]",
                    "[poses.lean]\n\"mixamorig:Head\" = [20, 0, 0]\n[poses.nod]\n\"mixamorig:Neck\" = [5, 0, 0]",
                    "[poses.lean]\n\"mixamorig:Head\" = [10, 0, 0]\n[poses.nod]\n\"mixamorig:Neck\" = [9, 0, 0]",
                ],
                &["[markers.knob]\nposition = [0.2, 1, 0.3]", "[markers.knob]\nposition = [0.3, 1.2, 0.3]"],
                &["", "[[style]]\nchain = \"Spine\"\nturn = [9, 0, 0]", "[poses.auto]\n\"mixamorig:Head\" = [7, 0, 0]"],
            ],
        ),
        editable(
            "rigs/actor.toml",
            &rig("rigs/actor.toml"),
            &[
                &["", "unit = 0.9"],
                &["[poses.bow]\nHead = [10, 0, 0]", "[poses.bow]\nHead = [25, 0, 0]"],
                &["", "[markers.unused]\nposition = [0, 1, 0]"],
                &["", "[poses.auto]\nHead = [0, 7, 0]"],
            ],
        ),
        editable(
            MAP,
            "format = 1\nsource = \"actor\"\ntarget = \"slim\"\n$0\n$1\n[chains]\n$2\n",
            &[
                &["", "target_pose = \"lean\"", "target_pose = \"rest\""],
                &["", "source_pose = \"bow\""],
                &["", "Head = false", "Head = \"Neck\"\nNeck = \"Head\"", "Neck = \"Head\"\nHead = \"Neck\""],
            ],
        ),
        editable(
            CLIP,
            "format = 1\nfile = \"assets/clips/walk.glb\"\n$0\n$1\n$3\n$2\n$4\n",
            &[
                &["frames = [0, 20]", "frames = [5, 25]", "ranges = { a = [0, 20], b = [5, 25] }"],
                &["", "close_loop = true", "floor = 0.05", "contacts = { LeftLeg = [[0, 15]] }"],
                &["", "[[reach]]\nchain = \"LeftArm\"\nmarker = \"knob\"\nframes = [6, 18]"],
                &["", "speed = 2", "start = \"origin\"", "find_loop = [0, 30]", "additive = { pose = \"nod\" }"],
                &[
                    "",
                    "[[adjust]]\nlook_at = \"knob\"",
                    "[[events]]\nname = \"hit\"\nframe = 9",
                    "[[adjust]]\nop = \"fk\"\nweight = 0.5",
                ],
            ],
        ),
        editable(
            STACK,
            "format = 1\n[[op]]\ntype = \"pelvis\"\n$0\n[[op]]\ntype = \"fk\"\n$1\n[[op]]\ntype = \"plant\"\nmax_lod = 0\n\
             [[op]]\ntype = \"reach\"\n[profiles.low]\nop.pelvis.offset = [0, -0.1, 0]\n\
             [profiles.high]\n$2\nop.pelvis.offset = [0, -0.02, 0]\n",
            &[
                &["", "weight = 0.5", "scale_horizontal = 0.8"],
                &["", "chains = [\"Head\"]", "[[op]]\ntype = \"additive\"\npose = \"nod\""],
                &["", "extends = \"low\""],
            ],
        ),
        editable(
            RULE,
            "format = 1\nclips = \"assets/clips/*\"\ntargets = \"slim\"\nstack = \"plain\"\n\
             character_to = \"out/character.vrma\"\n$0\n$1\n$2\n$3\n$4\n",
            &[
                &["to = \"out/{clip}.glb\"", "to = \"out/all.glb\"", "to = [\"out/{clip}.glb\", \"out/{clip}.bvh\"]"],
                &["fps = 6", "fps = 8", "fps = 6\nmirror = true", "fps = 6\nlod = 1", "fps = 6\nroot_lock = \"zero\""],
                &["profiles = [\"high\"]", "profiles = [\"high\", \"low\"]", "profiles = [\"low\", \"high\"]", ""],
                &[
                    "",
                    "add_root = true",
                    "max_error_mm = 5",
                    "mesh = true",
                    "events_to = \"out/{clip}.json\"",
                    "replace = { walk = \"go\" }",
                ],
                &["", "[[override]]\nclips = \"walk*\"\nprofiles = [\"low\"]", "[[override]]\nclips = \"*\"\nlod = 1"],
            ],
        ),
    ]
}

/// The bytes of each output that a build from this state makes, or nothing for one that fails.
fn build(engine: &Engine, changes: Changes) -> BTreeMap<String, Option<Vec<u8>>> {
    let plan = engine.plan(changes);
    engine.run(&plan.jobs, &RunOptions::default(), &|_| {});
    let bytes = |job: &rigcast_build::Job| {
        (engine.state(job) == State::Fresh).then(|| fs::read(plan.workspace.path(&job.output)).unwrap())
    };
    plan.jobs.iter().map(|job| (job.output.clone(), bytes(job))).collect()
}

#[test]
fn after_any_edit_of_any_document_the_outputs_are_those_of_a_clean_build() {
    let (sandbox, mut random) = (project_with(""), fastrand::Rng::with_seed(15));
    sandbox.remove("rigs/stout.toml");
    sandbox.remove("assets/clips/wave.glb");
    let (documents, root) = (editables(&sandbox), rigcast_config::find_root(sandbox.root()).unwrap());
    let mut drawn: Vec<Vec<usize>> = documents.iter().map(|document| vec![0; document.choices.len()]).collect();
    let engine = Engine::open(&root);
    // The first two states resolve the same profiles in opposite orders. Every later one is drawn.
    let profile_orders = [vec![(5, 2, 1)], vec![(5, 2, 0), (6, 2, 1)]];
    let mut settings: Vec<(usize, usize)> =
        (0..documents.len()).flat_map(|at| (0..documents[at].choices.len()).map(move |slot| (at, slot))).collect();
    for step in 0..110 {
        if step % settings.len() == 2 {
            random.shuffle(&mut settings);
        }
        let (at, slot) = settings[step % settings.len()];
        let count = documents[at].choices[slot].len();
        let draw = || vec![(at, slot, (drawn[at][slot] + random.usize(1..count)) % count)];
        for (at, slot, choice) in profile_orders.get(step).cloned().unwrap_or_else(draw) {
            drawn[at][slot] = choice;
        }
        for (document, drawn) in documents.iter().zip(&drawn) {
            let fill = |text: String, (slot, &choice): (usize, &usize)| {
                text.replace(&format!("${slot}"), document.choices[slot][choice])
            };
            sandbox.write(document.file, drawn.iter().enumerate().fold(document.text.clone(), fill));
        }
        let paths: Vec<_> = documents.iter().map(|document| root.join(document.file)).collect();
        let incremental = build(&engine, Changes::Paths(&paths));

        let copy = Sandbox::empty();
        ["rigcast.toml", "assets", "rigs", "configs"].iter().for_each(|part| copy.copy_in(sandbox.path(part), part));
        let clean = build(&Engine::open(rigcast_config::find_root(copy.root()).unwrap()), Changes::Scan);
        assert!(clean.len() > 1 && clean.values().all(Option::is_some), "step {step}: {}", copy.run(&["build"]).stderr);
        assert!(incremental == clean, "step {step}: {drawn:?}");
    }
}

/// Makes one change, and gives the paths that a watcher would tell of.
fn change(sandbox: &Sandbox, random: &mut fastrand::Rng) -> Vec<String> {
    let folder = format!("assets/clips/{}", random.choice(["a", "b"]).unwrap());
    let clip = format!("{folder}/{}.glb", random.u8(..2));
    let toggle = |file: &str, text: &str| {
        let old = sandbox.read(file);
        sandbox.write(file, old.strip_suffix(text).map_or(format!("{old}{text}"), str::to_owned));
        file.to_owned()
    };
    let removed = |file: &str| sandbox.exists(file).then(|| sandbox.remove(file)).map(|()| file.to_owned());
    match random.u8(..12) {
        0..4 => sandbox.write_named_takes(&clip, &[["x", "y"], ["y", "z"]][random.usize(..2)][..random.usize(1..3)]),
        4 => sandbox.write(&clip, "half a file"),
        5 => return removed(&clip).into_iter().collect(),
        6 => {
            return removed(&format!("out/slim/{}", random.choice(["a", "b/0.glb", "walk.glb"]).unwrap()))
                .into_iter()
                .collect();
        }
        7 => {
            let other = if folder.ends_with('a') { "assets/clips/b" } else { "assets/clips/a" };
            removed(other);
            _ = fs::rename(sandbox.path(&folder), sandbox.path(other));
            return vec![folder, other.to_owned()];
        }
        8 => return vec![toggle(STACK, "weight = 0.5\n")],
        9 => return vec![toggle(RULE, "= broken\n")],
        _ => {
            let file = "configs/clips/trim.toml";
            if removed(file).is_none() {
                sandbox.write(
                    file,
                    format!("format = 1\nfile = \"{clip}\"\nranges = {{ start = [0, 4], end = [5, 9] }}\n"),
                );
            }
            return vec![file.to_owned()];
        }
    }
    vec![clip]
}

#[test]
fn an_engine_that_is_told_of_changes_agrees_with_one_that_scans() {
    let (sandbox, mut random) = (project_with("fps = 5\n"), fastrand::Rng::with_seed(7));
    let root = rigcast_config::find_root(sandbox.root()).unwrap();
    let engine = Engine::open(&root);
    engine.plan(Changes::Scan);
    for step in 0..60 {
        let files: Vec<String> = (0..random.usize(1..3)).flat_map(|_| change(&sandbox, &mut random)).collect();
        let plan = engine.plan(Changes::Paths(&files.iter().map(|file| root.join(file)).collect::<Vec<_>>()));
        let stale: Vec<_> =
            plan.jobs.iter().filter(|job| matches!(engine.state(job), State::Stale(_))).cloned().collect();
        assert_eq!(engine.run(&stale, &RunOptions::default(), &|_| {}).failed, 0);
        if step % 7 == 0 {
            engine.save();
        }
        let outline = |engine: &Engine, plan: &rigcast_build::Plan| {
            let jobs: Vec<_> = plan.jobs.iter().map(|job| (job.output.clone(), job.key, engine.state(job))).collect();
            (jobs, plan.diagnostics.clone(), engine.orphans(plan))
        };
        let other = Engine::open(&root);
        assert_eq!(outline(&engine, &plan), outline(&other, &other.plan(Changes::Reread)), "step {step}: {files:?}");
    }
}
