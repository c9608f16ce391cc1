//! How the time of one solve grows with its frames, with no start-up or files to hide behind.

use anyhow::Result;
use rigcast_anim::{Clip, JointTracks, Keyable, Timeline, Track};
use rigcast_retarget::analysis::{ClipEdit, analyse};
use rigcast_retarget::bake::{SolveOptions, solve};
use rigcast_retarget::stack::StackSpec;
use rigcast_rig::ClipSpec;

use crate::measure::{best_of, side_by_side};
use crate::pairs::{self, Cast, FPS, NO_CORPUS, sound};
use crate::report::Target;
use crate::{Bench, Report};

/// A hundred seconds, and over a quarter of an hour.
const FRAMES: [usize; 2] = [3_000, 30_000];

/// The clip played forwards and backwards for that many frames, so that it has no jump.
fn lengthened(clip: &Clip, frames: usize) -> Clip {
    fn played<T: Keyable>(track: &Option<Track<T>>, keys: &std::sync::Arc<[f64]>, period: f64) -> Option<Track<T>> {
        let value = |track: &Track<T>, time: f64| track.sample(period - (time % (2.0 * period) - period).abs());
        track.as_ref().map(|track| Track::linear(keys.clone(), keys.iter().map(|&time| value(track, time)).collect()))
    }
    let (duration, period) = ((frames - 1) as f64 / FPS, clip.duration);
    let keys = Timeline::new(0.0, duration, FPS).key_times();
    let tracks = |own: &JointTracks| JointTracks {
        translation: played(&own.translation, &keys, period),
        rotation: played(&own.rotation, &keys, period),
        scale: None,
    };
    Clip { duration, fps: FPS, joints: clip.joints.iter().map(tracks).collect(), ..clip.clone() }
}

pub fn measure(bench: &Bench, report: &mut Report) -> Result<()> {
    let Some(corpus) = &bench.corpus else {
        report.skip("frames", NO_CORPUS);
        return Ok(());
    };
    let [pair, ..] = pairs::compared(corpus);
    let cast = Cast::read(&pair.source, &pair.target)?;
    let clips = FRAMES.map(|frames| lengthened(&cast.source_asset.scene.clips[0], frames));
    let stack = StackSpec::built_in("default").unwrap_or_default();
    let solving = |index: usize| {
        best_of(1, || {
            let analysis = sound(analyse(&cast.source, &clips[index], &ClipSpec::default(), &ClipEdit::default()))?;
            sound(solve(&analysis, &cast.target, &cast.map, &stack, &SolveOptions::default()))
        })
    };
    let [short, long] = side_by_side(15, [&mut || solving(0), &mut || solving(1)])?;
    report.check("ten times the frames, analysis and `default` solve alone", Target::AtMost(11.0, "×"), long / short);
    report.figure("analysis and `default` solve of 30,000 frames", long * 1e3, " ms");
    Ok(())
}
