//! What the links in a workspace can reach.

use std::os::unix::fs::symlink;

use super::workspace_in;
use crate::harness::{Run, Sandbox};
use crate::project::{NOTHING, RULE, SLIM, project_with};

fn link(sandbox: &Sandbox, name: &str, target: &str) {
    std::fs::create_dir_all(sandbox.path(name).parent().unwrap()).unwrap();
    symlink(target, sandbox.path(name)).unwrap();
}

fn in_work(outer: &Sandbox, args: &[&str]) -> Run {
    outer.run(&[&["-C", "work"], args].concat())
}

#[test]
fn an_input_is_not_written_through_a_linked_folder() {
    let sandbox = project_with("");
    link(&sandbox, "out", "assets/clips");
    sandbox.edit(RULE, "out/{target}/", "out/");
    let before = sandbox.stamps("assets");
    sandbox.build(&["--force"]).fails().says("it is an input");
    assert_eq!(sandbox.rewritten_since("assets", &before), NOTHING);
}

#[test]
fn nor_is_a_file_that_another_rule_reads_through_a_link() {
    let sandbox = project_with("");
    sandbox.copy_in(sandbox.path("assets/characters/stout.glb"), SLIM[0]);
    sandbox.remove("assets/characters/stout.glb");
    link(&sandbox, "assets/characters/stout.glb", &format!("../../{}", SLIM[0]));
    let before = sandbox.bytes(SLIM[0]);
    sandbox.build(&["--force"]).fails().says("it is an input");
    assert_eq!(sandbox.bytes(SLIM[0]), before);
}

#[test]
fn no_link_at_a_file_of_rigcasts_own_is_followed() {
    let files = ["lock", "index", "records", "cache/size", "daemon.lock", "daemon.json", "daemon.log", "page.json"];
    let mut planted: Vec<(String, &str)> = files.map(|name| (format!(".rigcast/{name}"), "home/old/precious")).into();
    planted.push(("out/.rigcast-outputs".into(), "home/old/precious"));
    for links in [planted, vec![(".rigcast".into(), "home")], vec![(".rigcast/cache".into(), "home")]] {
        let outer = Sandbox::empty();
        workspace_in(&outer, "work", "cache_mb = 0\n", &[]);
        outer.write("home/old/precious", "precious");
        for (name, target) in links {
            link(&outer, &format!("work/{name}"), outer.path(target).to_str().unwrap());
        }
        let ran = [&["watch", "--detach"][..], &["status", "--wait"], &["stop"], &["build", "--force"]];
        ran.map(|args| in_work(&outer, args)).into_iter().for_each(|run| _ = run.ok());
        assert_eq!(walkdir::WalkDir::new(outer.path("home")).into_iter().count(), 3);
        assert_eq!(outer.read("home/old/precious"), "precious");
    }
}

#[test]
fn a_document_is_not_read_through_a_link_out_of_the_workspace_or_into_a_hidden_folder() {
    for (name, target) in [
        ("rigs/link.toml", "../../home/secret.toml"),
        ("rigs/link.toml", "../.git/secret.toml"),
        ("rigs/link.toml", "../secret.env"),
        ("configs/maps", "../../home"),
        ("configs/review.toml", "../../home/secret.toml"),
        ("configs/approvals/out/slim/walk.glb.toml", "../../../../../home/secret.toml"),
    ] {
        let outer = Sandbox::empty();
        workspace_in(&outer, "work", "", &[]);
        for secret in ["home/secret.toml", "work/.git/secret.toml", "work/secret.env"] {
            outer.write(secret, "token = PRIVATE");
        }
        link(&outer, &format!("work/{name}"), target);
        let run = in_work(&outer, &["review", "--locked"]).fails().says("a link leads it");
        assert!(!run.stdout.contains("PRIVATE") && !run.stderr.contains("PRIVATE"), "{name}");
    }
}

#[test]
fn a_link_that_came_with_the_repository_leads_only_into_listed_folders() {
    let outer = Sandbox::empty();
    workspace_in(&outer, "work", "", &[]);
    outer.copy_in(outer.path("work/assets/clips/walk.glb"), "private/run.glb");
    link(&outer, "work/assets/clips/more", "../../../private");
    link(&outer, "work/assets/clips/one.glb", "../../../private/run.glb");
    std::fs::create_dir(outer.path("game")).unwrap();
    link(&outer, "work/out", "../game");
    assert_eq!(in_work(&outer, &["build", "-n", "--json"]).ok().json()["stale"], 4);

    outer.git("work", &["init", "-q"]);
    outer.git("work", &["add", "assets", "out"]);
    outer.remove("work/.rigcast");
    in_work(&outer, &["build"]).fails().says("came with the repository").says("folders = [\"assets/clips/more\"]");
    assert_eq!(std::fs::read_dir(outer.path("game")).unwrap().count(), 0);

    outer.append("work/rigcast.toml", "folders = [\"assets/clips/more\", \"../game\"]\n");
    let run = in_work(&outer, &["build", "--json"]).ok();
    assert_eq!((outer.files("game").len(), run.orphans()), (4, vec![]));
}

#[test]
fn a_link_that_leads_nowhere_makes_no_orphans() {
    let outer = Sandbox::empty();
    workspace_in(&outer, "work", "", &[]);
    outer.copy_in(outer.path("work/assets/clips/walk.glb"), "share/run.glb");
    link(&outer, "work/assets/clips/share", "../../../share");
    in_work(&outer, &["build"]).ok();
    outer.remove("share");
    let run = in_work(&outer, &["build", "--json"]).fails().says("the link assets/clips/share leads nowhere");
    assert_eq!(run.orphans(), NOTHING);
}

#[test]
fn a_report_is_written_through_a_link_or_a_pipe_that_the_user_names() {
    let sandbox = project_with("");
    link(&sandbox, "link.md", "reports/summary.md");
    let run = sandbox.run(&["review", "--markdown", "link.md", "--junit", "/dev/stdout"]).says("<testsuites");
    assert!(sandbox.path("link.md").is_symlink(), "{run:?}");
    assert!(sandbox.read("reports/summary.md").starts_with("### rigcast review"));
}
