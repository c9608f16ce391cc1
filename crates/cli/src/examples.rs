//! The examples that end each command's `--help`.

use clap::Command;

/// For `rigcast --help` itself.
const FIRST_STEPS: &[(&str, &str)] = &[
    ("retarget walk.bvh knight.glb -o out.glb", "One clip, with nothing to set up"),
    ("init demo --sample", "A workspace to try things in"),
    ("-C demo build", "Export its clips"),
    ("-C demo review", "Measure them"),
];

/// Each is shown by the command that its first words name, and by that command's parent.
const EXAMPLES: &[(&str, &str)] = &[
    ("retarget walk.bvh knight.glb -o out.glb", "One clip, with the character's mesh"),
    ("retarget mocap/ knight.fbx -o out/ --no-mesh", "A folder, one file per clip"),
    ("retarget library.glb knight.glb -o run.fbx --clip Run", "One clip of many, in another format"),
    ("live knight.glb --open", "Watch a stream that is sent to port 39539"),
    ("live knight.fbx --listen 0.0.0.0 --record take1.fbx", "Record from a phone, until Ctrl+C"),
    ("live knight.glb --send 127.0.0.1:39540", "Pass the result to an engine"),
    ("init demo --sample", "Generated clips and characters"),
    ("init game --source mocap/ --target knight.fbx goblin.glb", "Your own"),
    ("add --target goblin.glb", "Every clip is then built for it too"),
    ("add --source downloads/", "A folder of clips"),
    ("inspect knight.fbx", "All joints and clips"),
    ("inspect knight.fbx --only no-chain", "The joints that nothing will move"),
    ("rig new goblin.glb", "Add a character"),
    ("rig new walk.bvh -o mocap.toml", "A rig to fix, for `retarget --source-rig`"),
    ("rig shapes knight", "Collide with ellipsoids, not its mesh"),
    ("rig fix knight", "After the skeleton has changed"),
    ("map show mocap knight", "Two rigs of the workspace"),
    ("map show walk.bvh knight.glb", "Any two files"),
    ("pose list knight", "Its poses"),
    ("pose create knight relaxed", "An empty pose"),
    ("pose duplicate knight relaxed slouch", "A copy to work on"),
    ("pose rename knight slouch tired", "Maps follow the new name"),
    ("pose delete knight tired", "Remove it"),
    ("pose import knight ready idle.glb --frame 10", "From a frame of a clip"),
    ("pose export knight ready -o ready.fbx", "The posed character"),
    ("pose blend knight ready 0.5 --as half", "Half way, under a new name"),
    ("pose reset knight ready --joints hand_l --children", "One hand and its fingers"),
    ("pose t-pose knight", "A pose named t-pose"),
    ("pose match knight lined-up --to mocap", "Write down what \"auto\" does"),
    ("pose align knight ready --to mocap --joints upperarm_l", "One bone"),
    ("pose snap knight ready", "Back onto the floor"),
    ("chain rename fox Chain1 Tail", "Maps and adjustments follow"),
    ("chain delete fox Tail", "Its joints are no longer retargeted"),
    ("profile rename grounded sneak crouch", "Export rules follow"),
    ("profile delete grounded crouch", "Remove it"),
    ("check", "Exits with 1 on any error"),
    ("build", "All that is out of date"),
    ("build --dry-run", "What would be built, and why"),
    ("build --target knight --clip 'walk*'", "Some jobs"),
    ("upload", "From the local cache, or else by solving"),
    ("watch", "Until Ctrl-C"),
    ("watch --detach --poll", "In the background, on a network drive"),
    ("open", "Prints the address too"),
    ("status --wait", "Once all that you have saved is built"),
    ("status --follow --json", "A line for each change"),
    ("stop", "The daemon of this workspace"),
    ("clean --dry-run", "See first what would go"),
    ("lsp", "As an editor starts it"),
    ("review", "Every output: causes, then the worst"),
    ("review --clip walk --html report.html", "With plots and pictures"),
    ("review --locked --junit review.xml", "In CI"),
    ("contacts --clip walk --target knight", "Foot plants and touches, by frame"),
    ("accept --passed", "All that pass"),
    ("accept skate --waive slide --reason 'It is meant to glide'", "One that fails a check on purpose"),
    ("reject out/knight/jump.glb --frames 40..52 --reason 'The elbow flips'", "Fails `review --locked`"),
    ("diff main", "What this branch does to the motion"),
    ("explain out/knight/walk.glb", "Its inputs and their hashes"),
    ("setup mocap knight -o mocap-to-knight.json", "For the Rust, C, Unity or web runtime"),
    ("convert walk.fbx -o walk.glb", "The whole file"),
    ("convert library.glb -o jog.bvh --clip Jog", "One clip"),
    ("schemas .schemas", "For an editor's TOML support"),
    ("completions bash", "Source it from ~/.bashrc"),
];

pub fn attach(rigcast: Command) -> Command {
    rigcast.after_help(section(FIRST_STEPS.iter())).mut_subcommands(|command| with_examples(command, ""))
}

fn with_examples(command: Command, parents: &str) -> Command {
    let words = format!("{parents}{} ", command.get_name());
    let own = EXAMPLES.iter().filter(|(line, _)| format!("{line} ").starts_with(&words));
    command.after_help(section(own)).mut_subcommands(|below| with_examples(below, &words))
}

fn section<'a>(examples: impl Iterator<Item = &'a (&'a str, &'a str)>) -> String {
    let heading = *clap::builder::Styles::default().get_header();
    let rows: Vec<_> = examples.map(|(line, what)| vec![format!("  rigcast {line}"), format!("# {what}")]).collect();
    format!("{heading}Examples:{heading:#}\n{}", crate::render::table(&rows))
}

#[cfg(test)]
mod tests {
    use clap::{CommandFactory, Parser};

    use super::*;
    use crate::Cli;

    #[test]
    fn every_example_is_a_valid_command_line() {
        for (line, _) in FIRST_STEPS.iter().chain(EXAMPLES) {
            let parsed = Cli::try_parse_from(shlex::split(&format!("rigcast {line}")).unwrap());
            assert!(parsed.is_ok(), "{line}: {}", parsed.err().unwrap());
        }
    }

    #[test]
    fn every_command_has_an_example_and_every_argument_its_help() {
        let mut commands = vec![attach(Cli::command())];
        while let Some(command) = commands.pop() {
            let name = command.get_name();
            assert!(command.get_after_help().unwrap().to_string().contains("  rigcast "), "{name} has no example");
            for argument in command.get_arguments() {
                assert!(argument.get_help().is_some(), "{name}: {} has no help", argument.get_id());
            }
            commands.extend(command.get_subcommands().filter(|below| !below.is_hide_set()).cloned());
        }
    }
}
