//! `rigcast diff`: which clips have moved since a git revision, and for better or worse.

use rigcast_build::{Changes, Engine};
use rigcast_review::{CurveChange, NameChanges};
use rigcast_workspace::{ClipChange, OutputChange, diff};
use serde_json::{Value, json};

use super::review::rounded;
use super::review::text::frames;
use crate::context::{Context, Outcome};
use crate::render::{self, count, plain};
use crate::select::SelectArgs;

const NAMES_SHOWN: usize = 3;

#[derive(clap::Args)]
pub struct Args {
    /// A branch, tag or commit, to compare with the files as they are now
    #[arg(value_name = "REV")]
    revision: String,
    #[command(flatten)]
    select: SelectArgs,
}

pub fn run(args: Args, context: &Context) -> anyhow::Result<Outcome> {
    let engine = Engine::open(&context.root()?);
    let (plan, selection) = (engine.plan(Changes::Scan), args.select.selection());
    let found = diff(&engine, &plan, &engine.select(&plan, &selection)?, &selection, &args.revision)?;
    let notes: Vec<_> = plan.diagnostics.iter().filter(|found| found.is_error()).chain(&found.notes).collect();
    context.report(notes.iter().copied());
    found
        .outputs
        .iter()
        .flat_map(|(output, change)| lines(output, change, &args.revision))
        .for_each(|line| context.say(plain(&line)));
    context.say(plain(&format!(
        "{} changed since {}, {} did not",
        count(found.outputs.len(), "output"),
        args.revision,
        found.unchanged
    )));
    let outputs: Vec<Value> = found.outputs.iter().map(|(output, change)| output_json(output, change)).collect();
    context.emit(&json!({ "outputs": outputs, "unchanged": found.unchanged, "diagnostics": render::json(notes) }));
    Ok(Outcome::Done)
}

fn lines(output: &str, change: &OutputChange, revision: &str) -> Vec<String> {
    match change {
        OutputChange::Added => vec![format!("{output} is new")],
        OutputChange::Removed => vec![format!("{output} is no longer made")],
        OutputChange::Broken { then, now } => {
            let then = then.iter().map(|why| format!("{output} does not build at {revision}: {why}"));
            then.chain(now.iter().map(|why| format!("{output} does not build now: {why}"))).collect()
        }
        OutputChange::Moved { inputs, clips } => {
            let inputs: Vec<String> = inputs.iter().map(ToString::to_string).collect();
            [format!("{output}: {} changed", inputs.join(" and "))]
                .into_iter()
                .chain(clips.iter().flat_map(clip_lines))
                .collect()
        }
    }
}

fn clip_lines(change: &ClipChange) -> Vec<String> {
    let ClipChange { clip, frames: [then, now], movement, figures } = change;
    let mut lines = Vec::from_iter((then != now).then(|| format!("  {clip} had {then} frames, and has {now}")));
    if !movement.joints.is_empty() {
        let joints = movement
            .joints
            .iter()
            .take(NAMES_SHOWN)
            .map(|one| format!("{} {:.0} mm at frame {}", one.joint, one.millimetres, one.frame));
        lines.push(format!(
            "  {clip} moved {} on frames {}",
            count(movement.joints.len(), "joint"),
            frames(&movement.frames)
        ));
        lines.push(format!("    most: {}", joints.collect::<Vec<_>>().join(", ")));
    }
    let curves =
        movement.curves.iter().take(NAMES_SHOWN).map(|CurveChange { curve, frame, then, now }| {
            format!("{curve} from {then:.2} to {now:.2} at frame {frame}")
        });
    if !movement.curves.is_empty() {
        let listed = curves.collect::<Vec<_>>().join(", ");
        lines.push(format!("  {clip} changed {}: {listed}", count(movement.curves.len(), "curve")));
    }
    for (what, NameChanges { removed, added }) in [("joint", &movement.joint_names), ("curve", &movement.curve_names)] {
        for (verb, names) in [("lost", removed), ("gained", added)].into_iter().filter(|(_, names)| !names.is_empty()) {
            let listed = names[..names.len().min(NAMES_SHOWN)].join(", ");
            let more = if names.len() > NAMES_SHOWN { " and more" } else { "" };
            lines.push(format!("  {clip} {verb} {}: {listed}{more}", count(names.len(), what)));
        }
    }
    for (word, is_better) in [("better", true), ("worse", false)] {
        let listed = figures.iter().filter(|(_, [then, now])| (now < then) == is_better);
        let listed: Vec<String> = listed
            .map(|(check, [then, now])| format!("{} {} to {}", check.name(), check.show(*then), check.show(*now)))
            .collect();
        lines.extend((!listed.is_empty()).then(|| format!("    {word}: {}", listed.join(", "))));
    }
    lines
}

fn output_json(output: &str, change: &OutputChange) -> Value {
    let clip = |change: &ClipChange| {
        let joints = change
            .movement
            .joints
            .iter()
            .map(|one| json!({ "joint": one.joint, "mm": rounded(one.millimetres), "frame": one.frame }));
        let measures = change.figures.iter().map(|(check, [then, now])| {
            json!({ "check": check.name(), "then": rounded(*then), "now": rounded(*now), "better": now < then })
        });
        json!({
            "name": change.clip,
            "length": { "then": change.frames[0], "now": change.frames[1] },
            "frames": change.movement.frames,
            "joints": joints.collect::<Vec<_>>(),
            "curves": change.movement.curves,
            "joint_names": change.movement.joint_names,
            "curve_names": change.movement.curve_names,
            "measures": measures.collect::<Vec<_>>(),
        })
    };
    match change {
        OutputChange::Added => json!({ "output": output, "change": "added" }),
        OutputChange::Removed => json!({ "output": output, "change": "removed" }),
        OutputChange::Broken { then, now } => json!({ "output": output, "change": "broken", "then": then, "now": now }),
        OutputChange::Moved { inputs, clips } => {
            let inputs: Vec<String> = inputs.iter().map(ToString::to_string).collect();
            json!({ "output": output, "change": "moved", "inputs": inputs, "clips": clips.iter().map(clip).collect::<Vec<_>>() })
        }
    }
}
