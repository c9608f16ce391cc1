//! `rigcast retarget --with`: several performers of one take, each planned as it would be alone and then solved as one.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rigcast_config::{Diagnostic, Diagnostics, LEAD, MAX_IN_SCENE, slashed};
use rigcast_files::real_path;
use rigcast_formats::{Pick, ReadOptions};

use super::documents::read;
use super::{OneShot, Retarget, Retargeted};
use crate::Solve;
use crate::memory::lock;
use crate::plan::{Cast, Member, matching_take};

#[derive(Clone, Debug)]
pub struct Partner {
    pub source: PathBuf,
    pub target: PathBuf,
    /// If it is the first performer's, the two go into one file.
    pub output: PathBuf,
}

fn is_same(a: &Path, b: &Path) -> bool {
    a == b || real_path(a).is_ok_and(|a| real_path(b).is_ok_and(|b| a == b))
}

/// One request for each performer. Those who share a file take its characters in turn.
fn requests(lead: &Retarget) -> Result<Vec<Retarget>, Diagnostics> {
    let partner = |own: &Partner| Retarget {
        source: own.source.clone(),
        target: own.target.clone(),
        output: own.output.clone(),
        read: ReadOptions { character: Pick::Only, ..lead.read.clone() },
        stack: lead.stack.clone(),
        profiles: lead.profiles.clone(),
        props: lead.props && !is_same(&own.output, &lead.output),
        fps: lead.fps,
        mesh: lead.mesh,
        add_root: lead.add_root,
        time_ops: lead.time_ops,
        ..Retarget::default()
    };
    let mut all: Vec<Retarget> = std::iter::once(lead.clone()).chain(lead.partners.iter().map(partner)).collect();
    for own in 0..all.len() {
        let (source, output) = (all[own].source.clone(), &all[own].output);
        if source.is_dir() {
            return Err(Diagnostic::error("a scene is one take, so each source is a file")
                .in_file(slashed(&source))
                .into());
        } else if all[1..own.max(1)]
            .iter()
            .any(|other| is_same(&other.output, output) && !is_same(output, &lead.output))
        {
            let error = Diagnostic::error("two partners would be written here").in_file(slashed(output));
            return Err(error.with_help("give each its own output, or all that of -o").into());
        }
        let sharing: Vec<usize> = (0..all.len()).filter(|&other| is_same(&all[other].source, &source)).collect();
        if sharing.len() > 1 && sharing[0] == own {
            let names =
                read(&source, &ReadOptions { character: Pick::All, clips: false, meshes: false, ..lead.read.clone() })?
                    .asset
                    .characters;
            if names.len() < sharing.len() {
                let message =
                    format!("it is the source of {} performers, and holds {}", sharing.len(), names.len().max(1));
                return Err(Diagnostic::error(message)
                    .in_file(slashed(&source))
                    .with_help("give each partner's own file")
                    .into());
            }
            let picked = all[own].read.character.clone();
            let is_free =
                |number: &usize| ![number.to_string(), names[number - 1].clone()].map(Pick::Named).contains(&picked);
            let unpicked = sharing.into_iter().filter(|&other| other != own || picked == Pick::Only);
            for (other, number) in unpicked.zip((1..=names.len()).filter(is_free)) {
                all[other].read.character = Pick::Named(number.to_string());
            }
        }
    }
    Ok(all)
}

pub(super) fn run(lead: &Retarget) -> Result<Retargeted, Diagnostics> {
    if lead.partners.len() > MAX_IN_SCENE {
        return Err(Diagnostic::error(format!("a scene has at most {MAX_IN_SCENE} partners")).into());
    }
    let requests = requests(lead)?;
    let plan = |request| {
        let (shot, files, source) = OneShot::open(request)?;
        let (chosen, jobs) = shot.plan(&files[0], source.expect("its source is a file"))?;
        if chosen.is_empty() {
            Err(shot.close().expect_err("it has written nothing"))
        } else {
            Ok((shot, chosen, jobs))
        }
    };
    let planned = requests
        .par_iter()
        .map(plan)
        .collect::<Vec<Result<_, Diagnostics>>>()
        .into_iter()
        .collect::<Result<Vec<_>, _>>()?;
    for (shot, ..) in &planned {
        planned.iter().for_each(|(other, ..)| shot.destination.inputs.include(&other.destination.inputs));
    }
    let is_together = |own: usize| own > 0 && is_same(&requests[own].output, &lead.output);
    let (lead_shot, chosen, lead_jobs) = &planned[0];
    let mut gathered: Vec<Vec<_>> = planned.iter().map(|_| Vec::new()).collect();
    for &take in chosen {
        let name = &lead_jobs[take].solves[0].file.contents.takes[take].name;
        let job_of = |own: usize| {
            let jobs = &planned[own].2;
            Ok(&jobs[if own == 0 { take } else { matching_take(&jobs[0].solves[0].file, None, name)? }])
        };
        let Some(jobs) = lead_shot.or_report((0..planned.len()).map(job_of).collect::<Result<Vec<_>, Diagnostics>>())
        else {
            continue;
        };
        let member = |own: usize| {
            let stem = requests[own].target.file_stem().unwrap_or_default().to_string_lossy();
            let name = if own == 0 { LEAD.to_owned() } else { format!("{stem}_{own}") };
            Member { name, solve: Solve::clone(&jobs[own].solves[0]), is_together: is_together(own) }
        };
        for (own, solve) in
            Cast::solves((0..jobs.len()).map(member).collect()).iter().enumerate().filter(|(own, _)| !is_together(*own))
        {
            let Some(solution) = lead_shot.or_report(lead_shot.solve(solve)) else { break };
            gathered[own].extend(planned[own].0.deliver(jobs[own], solve, solution));
        }
    }
    for ((shot, ..), gathered) in planned.iter().zip(gathered) {
        shot.write_gathered(gathered);
    }
    let mut shots = planned.into_iter().map(|(shot, ..)| shot);
    let lead_shot = shots.next().expect("a scene has its lead");
    for shot in shots {
        let (mut all, own) = (lock(&lead_shot.done), std::mem::take(&mut *lock(&shot.done)));
        all.outputs.extend(own.outputs);
        all.diagnostics.extend(own.diagnostics);
    }
    lead_shot.close()
}
