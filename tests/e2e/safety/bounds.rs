//! The caps and the limits hold, and a clip past one fails alone.

use rigcast_anim::{Clip, Timeline, Track};

use super::writes::cache_entries;
use crate::project::{RULE, SLIM, STOUT, built_project, frames, project, project_with};

#[test]
fn the_caps_on_cache_and_memory_change_no_result() {
    let (roomy, tight) = (built_project(), project());
    tight.append("rigcast.toml", "cache_mb = 0\nmemory_mb = 0\n");
    for copy in 0..6 {
        tight.write_named_takes(&format!("assets/clips/copy{copy}.glb"), &["a", "b"][..1 + copy % 2]);
    }
    tight.build(&[]).ok();
    assert_eq!(cache_entries(&roomy).len(), 4);
    assert!(SLIM.iter().chain(&STOUT).all(|file| roomy.bytes(file) == tight.bytes(file)));
    tight.edit(RULE, "{target}/{clip}", "{target}");
    for command in [&["build"][..], &["review"], &["accept", "--passed"], &["check"]] {
        tight.run(command);
        assert_eq!(cache_entries(&tight).len(), 0, "{command:?}");
    }
}

#[test]
fn the_cache_stays_under_its_cap_when_reviews_fill_it() {
    let sandbox = project_with("prefix = \"0\"\n");
    sandbox.append("rigcast.toml", "cache_mb = 1\n");
    sandbox.build(&[]).ok();
    // An old entry brings the cache to the brim, so that the reviews' few kilobytes overflow it.
    let size = || cache_entries(&sandbox).iter().map(|entry| entry.metadata().unwrap().len()).sum::<u64>();
    sandbox.write(&format!(".rigcast/cache/00/{}", "0".repeat(30)), vec![0; (1 << 20) - size() as usize]);
    sandbox.write(".rigcast/cache/00/notes.txt", "");
    sandbox.remove(".rigcast/cache/size");
    sandbox.run(&["review"]);
    assert!(size() <= 1 << 20 && sandbox.exists(".rigcast/cache/00/notes.txt"));
}

#[test]
fn a_take_with_a_stray_key_fails_alone_and_can_be_trimmed() {
    let sandbox = project_with("");
    sandbox.write_named_takes("assets/clips/library.glb", &["good", "stray"]);
    let mut glb = sandbox.bytes("assets/clips/library.glb");
    let last_key = (sandbox.scene("assets/clips/library.glb").clips[1].duration as f32).to_le_bytes();
    let at = glb.windows(4).rposition(|bytes| bytes == last_key).unwrap();
    glb[at..at + 4].copy_from_slice(&36_000f32.to_le_bytes());
    sandbox.write("assets/clips/library.glb", glb);
    let run =
        sandbox.build(&[]).fails().says("library.glb: take \"stray\": it has no key between 0:00:02").says("10:00:00");
    assert_eq!(run.counts(), [3, 0, 0, 1]);
    sandbox.run(&["convert", "assets/clips/library.glb", "-o", "library.fbx"]).fails().says("stray key");
    sandbox.write("configs/clips/trim.toml", "format = 1\nfile = \"assets/clips/library.glb\"\nframes = [0, 40]\n");
    sandbox.build(&[]).ok();
}

#[cfg(target_os = "linux")]
#[test]
fn a_clip_that_memory_cannot_hold_fails_alone() {
    let sandbox = project_with("");
    sandbox.write_takes("assets/clips/long.glb", |_, mut walk| {
        let times: Vec<f64> = (0..=200).map(|key| f64::from(key) * 500.0).collect();
        let track = walk.joints.iter_mut().find_map(|tracks| tracks.rotation.as_mut()).unwrap();
        *track = Track::linear(times.into(), vec![track.values[0]; 201]);
        vec![Clip { duration: 100_000.0, ..walk }]
    });
    let mut command = std::process::Command::new("sh");
    command.args(["-c", "ulimit -v 4000000; exec \"$0\" build -j1 --json", env!("CARGO_BIN_EXE_rigcast")]);
    let run = crate::harness::Run::of(command.current_dir(sandbox.root())).fails().says("this machine cannot give");
    assert_eq!(run.counts(), [2, 0, 0, 1]);
}

#[test]
fn the_highest_stated_frame_rate_is_retargeted() {
    let sandbox = project_with("");
    sandbox.edit(RULE, "\"plain\"", "\"default\"");
    sandbox.write_takes("assets/clips/walk.glb", |scene, walk| {
        let times = Timeline::new(0.0, 0.2, rigcast_formats::limits::FPS).key_times();
        let mut dense = Clip { duration: 0.2, fps: rigcast_formats::limits::FPS, ..walk.clone() };
        for (joint, tracks) in dense.joints.iter_mut().enumerate() {
            let key = |&time: &f64| walk.joints[joint].sample(scene.skeleton.joints()[joint].rest, time).rotation;
            tracks.rotation = Some(Track::linear(times.clone(), times.iter().map(key).collect()));
            tracks.translation = None;
        }
        vec![dense]
    });
    sandbox.build(&[]).ok();
    assert_eq!(frames(&sandbox.scene(SLIM[0])), 2001);
}
