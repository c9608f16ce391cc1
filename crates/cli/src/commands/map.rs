//! `rigcast map`

use std::path::Path;

use rigcast_config::Diagnostic;
use rigcast_workspace::{ChainView, Pairing, PairingRow, Project, pairing};

use crate::context::{Context, Outcome};
use crate::render::{self, table};

const LISTED_JOINTS: usize = 24;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Set two rigs' chains, end points and extra joints side by side
    Show {
        /// The source, as a rig or any file with a skeleton; or, alone, a map's name
        source: String,
        /// The target, as a rig or any file with a skeleton
        target: Option<String>,
    },
}

pub fn run(args: Args, context: &Context) -> anyhow::Result<Outcome> {
    let Action::Show { source, target } = args.action;
    let pairing = pairing(&Project::around(Path::new(".")), &source, target.as_deref())?;
    let mut json = serde_json::to_value(&pairing)?;
    json["diagnostics"] = render::json(&pairing.diagnostics);
    context.emit(&json);
    lines(&pairing).iter().for_each(|line| context.say(line));
    context.report(&pairing.diagnostics);
    Ok(Outcome::failed_if(pairing.diagnostics.iter().any(Diagnostic::is_error)))
}

fn lines(Pairing { map, source, target, chains, .. }: &Pairing) -> Vec<String> {
    let row = |cells: [&str; 5]| cells.map(str::to_owned).to_vec();
    let [source_root, target_root] = [source, target].map(|rig| rig.root.as_deref().unwrap_or("none"));
    let mut rows = vec![
        row(["SOURCE", &source.name, "", "TARGET", &target.name]),
        row(["pose", &source.pose, "", "pose", &target.pose]),
        row(["root", source_root, "", "root", target_root]),
        row(["pelvis", &source.pelvis, "->", "pelvis", &target.pelvis]),
    ];
    rows.extend(chains.iter().map(|PairingRow { source, target }| {
        let arrow = if source.is_some() && target.is_some() { "->" } else { "" };
        let ([from, from_joints], [to, to_joints]) =
            (cells(source, "(none: holds its pose)"), cells(target, "(unused)"));
        row([&from, &from_joints, arrow, &to, &to_joints])
    }));
    let mut lines = vec![map.clone().unwrap_or("the automatic map".into()), String::new()];
    lines.push(table(&rows));
    lines.push(String::new());
    let unmapped = chains.iter().filter(|row| row.source.is_none()).flat_map(|row| &row.target);
    let lists = [
        ("unmapped chains", unmapped.map(|chain| chain.name.clone()).collect()),
        ("source's twist joints", source.twist.clone()),
        ("target's twist joints", target.twist.clone()),
        ("source's extra joints", source.extra_joints.clone()),
        ("target's extra joints", target.extra_joints.clone()),
    ];
    let list = |(title, names): (&str, Vec<String>)| {
        let more =
            names.len().checked_sub(LISTED_JOINTS + 1).map_or(String::new(), |more| format!(" and {} more", more + 1));
        let shown = if names.is_empty() { "none".into() } else { names[..names.len().min(LISTED_JOINTS)].join(", ") };
        vec![format!("{title}:"), shown + &more]
    };
    lines.push(table(&lists.map(list)));
    lines
}

fn cells(chain: &Option<ChainView>, absent: &str) -> [String; 2] {
    let Some(chain) = chain else { return [String::new(), absent.to_owned()] };
    let ends = match &chain.joints[..] {
        [first, .., last] => format!("{first} .. {last} ({})", chain.joints.len()),
        joints => joints.concat(),
    };
    [chain.name.clone(), ends + if chain.goal { ", goal" } else { "" }]
}
