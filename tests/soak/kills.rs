//! Kills the daemon at random moments of a build, and checks what it leaves and what the next one makes.

use std::time::{Duration, Instant};

use crate::chaos::{assert_none_torn, compare, edit_at_random, fix};
use crate::running::Watch;
use crate::studio::{bvh, clean_build, outputs, rig, studio};

pub fn run(kills: usize) {
    let (sandbox, mut random) = (studio(), fastrand::Rng::with_seed(2));
    (1..=8).for_each(|n| sandbox.write(&format!("clips/long{n}.bvh"), bvh("", 1.0, n, 60)));
    let mut daemon = Watch::start(&sandbox);
    let mut edit_both_rigs = {
        let mut angles = 1000..;
        move |sandbox: &crate::harness::Sandbox| {
            ["dwarf", "giant"]
                .map(|name| sandbox.write(&format!("rigs/{name}.toml"), rig(name, angles.next().unwrap())))
        }
    };
    let (mut midway, mut compared) = (0, 0);
    for kill in 0..kills {
        // A build is timed afresh each round, so that the kills land within one on any machine.
        edit_both_rigs(&sandbox);
        let began = Instant::now();
        daemon.settle();
        let build = began.elapsed() + Duration::from_millis(5);

        let before = outputs(&sandbox);
        (0..3).for_each(|_| edit_at_random(&sandbox, &mut random));
        fix(&sandbox);
        edit_both_rigs(&sandbox);
        std::thread::sleep(build.mul_f64(random.f64() * 1.2));
        drop(daemon);
        assert_none_torn(&sandbox);
        let (left, expected) = (outputs(&sandbox), clean_build(&sandbox));
        let new = expected
            .iter()
            .filter(|(output, bytes)| left.get(*output) == Some(bytes) && before.get(*output) != Some(bytes))
            .count();
        midway += usize::from(0 < new && new < expected.len());

        daemon = Watch::start(&sandbox);
        compared += compare(&sandbox, &daemon, &expected).unwrap_or_else(|fault| panic!("after kill {kill}: {fault}"));
    }
    let files = walkdir::WalkDir::new(sandbox.path("out")).into_iter().flatten();
    let litter = files.filter(|file| file.file_name().to_string_lossy().starts_with(".rigcast-tmp")).count();
    println!("{kills} kills, {midway} of them with some outputs written and others not");
    println!(
        "no torn output; all {compared} outputs equalled a clean build's after the restarts; {litter} temporary files left"
    );
}
