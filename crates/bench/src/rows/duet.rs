//! What it costs to solve two performers together, against solving each alone.

use std::sync::Arc;

use anyhow::Result;
use rigcast_retarget::analysis::{ClipEdit, Performance, analyse, analyse_together};
use rigcast_retarget::bake::{Performer, SolveOptions, solve};
use rigcast_retarget::stack::StackSpec;
use rigcast_rig::ClipSpec;

use crate::measure::{best_of, side_by_side};
use crate::pairs::{Cast, NO_CORPUS, sound};
use crate::report::Target;
use crate::{Bench, Report};

const DANCERS: [(&str, &str); 2] =
    [("cmu_60_10_salsa.bvh", "mannequiny.glb"), ("cmu_61_10_salsa.bvh", "m2m_female.glb")];

pub fn measure(bench: &Bench, report: &mut Report) -> Result<()> {
    let Some(corpus) = &bench.corpus else {
        report.skip("duet", NO_CORPUS);
        return Ok(());
    };
    let [lead, partner] = DANCERS.map(|(source, target)| {
        Cast::read(&corpus.join("duets").join(source), &corpus.join("characters").join(target))
    });
    let (casts, stack) = ([lead?, partner?], StackSpec::built_in("default").unwrap_or_default());
    let (clip_spec, cut, [lead, partner]) = (&ClipSpec::default(), &ClipEdit::default(), &casts);
    let performances = casts.each_ref().map(|cast| Performance {
        source: &cast.source,
        clip: &cast.source_asset.scene.clips[0],
        clip_spec,
        cut,
    });
    let apart = || {
        for (cast, Performance { source, clip, .. }) in casts.iter().zip(performances) {
            sound(solve(
                &sound(analyse(source, clip, clip_spec, cut))?,
                &cast.target,
                &cast.map,
                &stack,
                &SolveOptions::default(),
            ))?;
        }
        Ok(())
    };
    let target = Arc::new(partner.target.clone());
    let together = || {
        let mut analyses = analyse_together(&performances).into_iter().map(sound).collect::<Result<Vec<_>>>()?;
        let (analysis, map, options) = (Arc::new(analyses.remove(1)), partner.map.clone(), SolveOptions::default());
        let partners =
            vec![Arc::new(Performer { analysis, target: target.clone(), map, stack: stack.clone(), options })];
        sound(solve(
            &analyses[0],
            &lead.target,
            &lead.map,
            &stack,
            &SolveOptions { partners, ..SolveOptions::default() },
        ))
    };
    let [apart, together] = side_by_side(9, [&mut || best_of(1, apart), &mut || best_of(1, together)])?;
    report.check("a duet, against its two halves solved apart", Target::AtMost(3.0, "×"), together / apart);
    report.figure("a salsa of 1,197 frames on Mannequiny and the female, together", together * 1e3, " ms");
    Ok(())
}
