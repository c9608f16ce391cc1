//! Random edits to the studio, and the invariant that must hold after them.

use std::fs;

use fastrand::Rng;
use rigcast_proto::v1::JobState;

use super::running::Watch;
use super::studio::{RULE, clean_build, clip, outputs, rig, rule, save_by_rename};
use crate::harness::Sandbox;

/// Names come from a small stock, so that files come back, and the workspace stays one size.
pub fn edit_at_random(sandbox: &Sandbox, random: &mut Rng) {
    let folders = ["clips/a", "clips/b", "clips/b/deep"];
    let [folder, other_folder] = [(); 2].map(|()| random.choice(folders).unwrap());
    let [file, other_file] = [folder, other_folder].map(|folder| format!("{folder}/take{}.bvh", random.u8(..3)));
    let target = random.choice(["dwarf", "giant"]).unwrap();
    let rename = |from: &str, to: &str| _ = fs::rename(sandbox.path(from), sandbox.path(to));
    let (file, text) = match random.u8(..24) {
        0..=8 => (file, clip(random.u32(1..100_000))),
        9 => (file, clip(1)[..random.usize(..1500)].to_owned()),
        10..=13 => (format!("rigs/{target}.toml"), rig(target, random.u32(..400))),
        14 => (format!("rigs/{target}.toml"), rig(target, 0).replace("[chains]", "[chains")),
        15 => (RULE.to_owned(), rule(random.choice(["\"dwarf\"", "\"giant\", \"dwarf\""]).unwrap())),
        16 => (
            RULE.to_owned(),
            rule("\"dwarf\", \"giant\"") + random.choice(["fps = 24\n", "fps = 60\n", "fsp = 1\n"]).unwrap(),
        ),
        17 => return drop(fs::remove_file(sandbox.path(&file))),
        18 => return rename(&file, &other_file),
        19 => return rename(folder, other_folder),
        20 => return drop(fs::remove_dir_all(sandbox.path(folder))),
        21 => return drop(random.choice(sandbox.files("out")).map(|output| fs::remove_file(sandbox.path(&output)))),
        22 => {
            return drop(
                random.choice(sandbox.files(".rigcast/cache")).map(|entry| fs::write(sandbox.path(&entry), "damaged")),
            );
        }
        _ => (RULE.to_owned(), rule("\"dwarf\", \"giant\"")),
    };
    match random.u8(..3) {
        0 => sandbox.write(&file, text),
        1 => save_by_rename(sandbox, &file, text),
        _ => {
            _ = fs::remove_file(sandbox.path(&file));
            sandbox.write(&file, text);
        }
    }
}

/// Fixes the documents, so that there is much for a clean build to make.
pub fn fix(sandbox: &Sandbox) {
    sandbox.write(RULE, rule("\"dwarf\", \"giant\""));
    for target in ["dwarf", "giant"].map(|target| format!("rigs/{target}.toml")) {
        sandbox.write(&target, sandbox.read(&target).replace("[chains\n", "[chains]\n"));
    }
}

/// Every output of a clean build is there byte for byte, and any other is reported as stale or orphaned.
pub fn check_invariant(sandbox: &Sandbox, watch: &Watch) -> Result<usize, String> {
    compare(sandbox, watch, &clean_build(sandbox))
}

pub fn compare(
    sandbox: &Sandbox,
    watch: &Watch,
    expected: &std::collections::BTreeMap<String, Vec<u8>>,
) -> Result<usize, String> {
    let (found, jobs, orphans) = (outputs(sandbox), watch.jobs(), watch.orphans());
    for (output, bytes) in expected {
        if found.get(output) != Some(bytes) || jobs.get(output).is_none_or(|job| job.state() != JobState::Fresh) {
            return Err(format!("{output} is not what a clean build makes; its job: {:?}", jobs.get(output)));
        }
    }
    for output in found.keys().filter(|output| !expected.contains_key(*output)) {
        if !orphans.contains(output)
            && !jobs.get(output).is_some_and(|job| job.stale && job.state() == JobState::Failed)
        {
            return Err(format!("{output} is neither stale nor an orphan; its job: {:?}", jobs.get(output)));
        }
    }
    Ok(expected.len())
}

/// A GLB states its own length. Returns how many were read.
pub fn assert_none_torn(sandbox: &Sandbox) -> usize {
    let outputs = outputs(sandbox);
    for (output, bytes) in &outputs {
        let stated = bytes.get(8..12).map(|length| u32::from_le_bytes(length.try_into().unwrap()) as usize);
        assert_eq!(stated, Some(bytes.len()), "{output} is torn");
    }
    outputs.len()
}
