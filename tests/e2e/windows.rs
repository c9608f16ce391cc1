//! What only Windows does: files that are held open, drive letters and long paths.

use std::fs::File;
use std::io::Write;
use std::os::windows::fs::OpenOptionsExt;
use std::time::Duration;

use crate::harness::{Reaped, Sandbox, wait_for};

const FILE_SHARE_READ: u32 = 1;
const CLIP: &str = "assets/clips/walk.glb";
const OUTPUT: &str = "out/slim/walk.glb";

fn built() -> Sandbox {
    let sandbox = Sandbox::samples();
    ["configs/exports", "configs/clips"].into_iter().for_each(|folder| sandbox.remove(folder));
    let rule = format!("format = 1\nclips = '{CLIP}'\ntargets = ['slim']\nto = '{OUTPUT}'\n");
    sandbox.write("configs/exports/own.toml", rule);
    sandbox.run(&["build"]).ok();
    sandbox
}

#[test]
fn an_output_that_an_engine_holds_open_is_kept_and_then_replaced() {
    let sandbox = built();
    let (before, held) =
        (sandbox.bytes(OUTPUT), File::options().read(true).share_mode(FILE_SHARE_READ).open(sandbox.path(OUTPUT)));
    sandbox.append("configs/exports/own.toml", "fps = 15\n");
    sandbox.run(&["build"]).fails().says("another program has it open");
    assert!(sandbox.bytes(OUTPUT) == before && std::fs::read_dir(sandbox.path("out/slim")).unwrap().count() == 1);

    let Reaped(sandbox) = &Reaped(sandbox);
    sandbox.run(&["watch", "--detach"]).ok();
    sandbox.run(&["status", "--wait"]).says("another program has it open");
    drop(held.unwrap());
    wait_for("the daemon to try again", || (sandbox.bytes(OUTPUT) != before).then_some(()));
}

#[test]
fn a_file_counts_as_being_written_until_it_is_closed() {
    let sandbox = Sandbox::empty();
    let mut file = File::create(sandbox.path("a.bvh")).unwrap();
    file.write_all(b"HIER").unwrap();
    assert!(rigcast_files::is_being_written(&sandbox.path("a.bvh")));
    drop(file);
    assert!(!rigcast_files::is_being_written(&sandbox.path("a.bvh")));
}

#[test]
fn another_file_with_the_same_size_and_time_is_noticed() {
    let sandbox = built();
    let mut other = sandbox.bytes(CLIP);
    let at = other.windows(6).position(|word| word == b"\"walk\"").unwrap();
    other[at + 1] = b't';
    let modified = sandbox.path(CLIP).metadata().unwrap().modified().unwrap();
    // A stamp is trusted only once it is old enough.
    std::thread::sleep(Duration::from_millis(2200));
    sandbox.run(&["build"]).ok().says("1 fresh");
    sandbox.write("other.glb", other);
    File::options().write(true).open(sandbox.path("other.glb")).unwrap().set_modified(modified).unwrap();
    std::fs::rename(sandbox.path("other.glb"), sandbox.path(CLIP)).unwrap();
    sandbox.run(&["build"]).ok().says("0 fresh");
}

#[test]
fn a_folder_with_a_drive_letter_in_any_case_takes_an_output_with_a_long_path() {
    let (sandbox, game) = (built(), Sandbox::empty());
    let (folder, deep) = (game.root().to_str().unwrap(), ["a folder with a long name"; 12].join("\\"));
    sandbox.write("rigcast.toml", format!("format = 1\nfolders = ['{folder}']\n"));
    sandbox.edit("configs/exports/own.toml", OUTPUT, &format!("{}\\{deep}\\walk.glb", folder.to_lowercase()));
    sandbox.run(&["build"]).ok();
    assert!(game.exists(&format!("{deep}\\walk.glb")));
    sandbox.run(&["build"]).ok().says("1 fresh");
}
