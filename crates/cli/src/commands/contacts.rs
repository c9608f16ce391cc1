//! `rigcast contacts`: where the sources were found to touch the floor and themselves, and what the solve missed.

use rigcast_build::review::{ClipReview, Reviewer};
use rigcast_build::{Changes, Engine};
use rigcast_review::Contact;
use serde_json::json;

use super::review::{self, rounded};
use crate::context::{Context, Outcome};
use crate::render::{self, plain, table};
use crate::select::SelectArgs;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    select: SelectArgs,
}

/// A row for each kind of contact, with its frames as a clip's `contacts` takes them.
fn rows(contacts: &[Contact]) -> Vec<Vec<String>> {
    let mut kinds: Vec<[&String; 3]> = contacts.iter().map(|own| [&own.chain, &own.on, &own.part]).collect();
    kinds.sort();
    kinds.dedup();
    let row = |kind @ [chain, on, part]: [&String; 3]| {
        let same = contacts.iter().filter(|own| [&own.chain, &own.on, &own.part] == kind);
        let frames: Vec<[usize; 2]> = same.map(|contact| contact.source_frames).collect();
        vec![format!("  {chain}"), part.clone(), on.clone(), format!("{frames:?}")]
    };
    let heading = ["  chain", "part", "on", "frames of the source"].map(String::from).to_vec();
    [heading].into_iter().chain(kinds.into_iter().map(row)).collect()
}

fn show(output: &str, clip: &ClipReview, context: &Context) {
    let contacts = &clip.measured.contacts;
    context.say(plain(&format!("{output}, {}", clip.name)));
    context.say(if contacts.is_empty() { "  no contacts".to_owned() } else { table(&rows(contacts)) });
    for problem in clip.measured.misses.iter().filter_map(|miss| miss.to_problem()) {
        context.say(plain(&format!("  {}", problem.message)));
    }
}

pub fn run(args: Args, context: &Context) -> anyhow::Result<Outcome> {
    let engine = Engine::open(&context.root()?);
    let plan = engine.plan(Changes::Scan);
    let jobs = engine.select(&plan, &args.select.selection())?;
    review::build(&engine, &jobs);
    let reviews = Reviewer::new(&engine, &plan).all(&jobs);
    let mut clips = Vec::new();
    for (output, clip) in reviews.iter().flat_map(|review| review.clips.iter().map(|clip| (&review.output, clip))) {
        show(output, clip, context);
        let misses = clip.measured.misses.iter().map(|miss| {
            let winner = miss.gave_way_to.as_ref().map(|(constraint, op)| json!({ "constraint": constraint, "op": op }));
            let cm = rounded(100.0 * miss.distance);
            json!({ "op": miss.op, "constraint": miss.constraint, "frame": miss.frame, "cm": cm, "gave_way_to": winner })
        });
        let (contacts, misses) = (&clip.measured.contacts, misses.collect::<Vec<_>>());
        clips.push(json!({ "output": output, "clip": clip.name, "contacts": contacts, "misses": misses }));
    }
    let broken = reviews.iter().filter(|review| review.clips.is_empty()).flat_map(|review| &review.findings);
    let errors: Vec<_> =
        broken.map(|found| rigcast_config::Diagnostic::error(&found.message).at(found.location.clone())).collect();
    context.report(&errors);
    context.emit(&json!({ "clips": clips, "diagnostics": render::json(&errors) }));
    Ok(Outcome::failed_if(!errors.is_empty()))
}
