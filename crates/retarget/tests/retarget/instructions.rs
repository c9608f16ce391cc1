//! The vector instructions that a processor has change the speed, and nothing else.

use rigcast_math::simd::InstructionSet;
use rigcast_retarget::analysis::ClipEdit;
use rigcast_retarget::stack::op_catalog;

use crate::kit::*;

#[test]
fn every_instruction_set_gives_the_same_bits() {
    let (target, sets) = (crate::reference::example_target(), InstructionSet::available());
    if sets.len() < 2 {
        return eprintln!("skipped: this processor has only {}", sets[0].name);
    }
    let sources = [noisy_walk(3), acting(Motion::Clap), acting(Motion::DeepCrouch)];
    let examples = op_catalog().into_iter().map(|op| Job::new(&WALK, &target, op.example));
    // Another rate has the source's keys blended too.
    let resampled =
        |source| Job::new(source, &STOUT, "default").cut(ClipEdit { fps: Some(24.0), ..ClipEdit::default() });
    for job in examples.chain(sources.iter().map(resampled)) {
        // As text, which tells 0 from -0.
        let results: Vec<String> = sets.iter().map(|set| format!("{:?}", set.run(|| job.solved().clip))).collect();
        for (set, result) in sets.iter().zip(&results) {
            assert!(*result == results[0], "{} differs from {} under {:?}", set.name, sets[0].name, job.stack);
        }
    }
}
