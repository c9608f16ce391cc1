//! Runs the TOML and the commands of the README and of `docs/`.
//!
//! A TOML block names its file in its first line. With a `format` it is that whole file, and without
//! one it is added to the file's end. In an `sh` block each line is a command; in a `console` block
//! each line after `$` is, and must print the lines below it. A comment with "fails" in it expects
//! status 1.

mod pages;
mod stand_ins;

use rayon::prelude::*;

use self::pages::{Page, Step, pages};
use crate::harness::{Reaped, Run, Sandbox};

const TUTORIAL: &str = "docs/tutorial.md";
const JOBS: &str = "docs/jobs.md";
const SCENES: &str = "docs/scenes.md";

/// Carries out a page from top to bottom.
fn follow(sandbox: &Sandbox, page: &str) {
    let mut folder = String::from(".");
    for step in Page::read(page).steps() {
        match step {
            Step::Save { file, text } => save(sandbox, &format!("{folder}/{file}"), &text),
            Step::Run { words, .. } if words[0] == "cd" => folder = format!("{folder}/{}", words[1]),
            Step::Run { words, .. } if words[0] == "git" => sandbox.git(&folder, &words[1..]),
            Step::Run { words, fails, prints } => rigcast(sandbox, &folder, &words, fails, &prints),
        }
    }
}

/// Those whose examples each stand alone, in the sample workspace.
fn reference_pages() -> Vec<Page> {
    pages().into_iter().filter(|page| ![TUTORIAL, JOBS].contains(&page.name.as_str())).collect()
}

#[test]
fn the_tutorial_works_from_an_empty_folder() {
    let sandbox = Sandbox::empty();
    follow(&sandbox, TUTORIAL);
    assert_eq!(sandbox.files("demo/out").len(), 21);
    let clap = sandbox.run(&["-C", "demo", "build", "--force", "--clip", "clap", "--target", "stout"]);
    assert!(!clap.stderr.contains("must keep its position"), "{}", clap.stderr);
}

#[test]
fn the_common_jobs_work_from_a_users_own_files() {
    let sandbox = stand_ins::own_files();
    follow(&sandbox, JOBS);
    for file in ["retargeted/walk.fbx", "game/duet/goblin.glb", "game/out/engine/A_Knight_wave.fbx"] {
        assert!(sandbox.exists(file), "{file}");
    }
}

#[test]
fn every_document_passes_the_check_in_the_sample_workspace() {
    let steps_of = |page: Page| page.steps().into_iter().map(move |step| (page.name == SCENES, step));
    let steps = reference_pages().into_iter().flat_map(steps_of);
    let documents: Vec<_> = steps.filter(|(_, step)| matches!(step, Step::Save { .. })).collect();
    assert!(documents.len() >= 10);
    documents.par_iter().for_each(|(is_scene, step)| {
        let Step::Save { file, text } = step else { return };
        let sandbox = if *is_scene { Sandbox::sample_scenes() } else { Sandbox::samples() };
        save(&sandbox, file, text);
        let run = sandbox.run(&["check"]);
        assert!(run.code == Some(0) && !run.stderr.contains("warning"), "{text}\n{}", run.stderr);
    });
}

#[test]
fn every_command_runs_in_the_sample_workspace() {
    let template = stand_ins::sample_workspace_with_stand_ins();
    reference_pages().par_iter().for_each(|page| {
        let Reaped(sandbox) = &Reaped(Sandbox::empty());
        sandbox.copy_in(template.root(), ".");
        for step in page.steps() {
            if let Step::Run { words, fails, prints } = step
                && words[0] == "rigcast"
            {
                rigcast(sandbox, ".", &words, fails, &prints);
            }
        }
    });
}

#[test]
fn every_link_leads_somewhere() {
    let broken: Vec<String> = pages().iter().flat_map(Page::broken_links).collect();
    assert_eq!(broken, [""; 0]);
}

fn save(sandbox: &Sandbox, file: &str, text: &str) {
    if text.contains("\nformat = ") { sandbox.write(file, text) } else { sandbox.append(file, text) }
}

/// A command that would not end, or would open a browser, only has its flags checked.
fn rigcast(sandbox: &Sandbox, folder: &str, words: &[String], fails: bool, prints: &[String]) {
    assert_eq!(words[0], "rigcast");
    let mut args: Vec<&str> = words[1..].iter().map(String::as_str).collect();
    let has = |word| args.contains(&word);
    if has("open") || has("live") || has("lsp") || has("--follow") || (has("watch") && !has("--detach")) {
        args.push("--help");
    }
    let Run { code, stdout, stderr } = Run::of(sandbox.command(&args).current_dir(sandbox.path(folder)));
    let said = stdout + &stderr;
    assert_eq!(code, Some(i32::from(fails)), "{}:\n{said}", words.join(" "));
    for line in prints {
        assert!(said.contains(line), "{} did not print {line:?}:\n{said}", words.join(" "));
    }
}
