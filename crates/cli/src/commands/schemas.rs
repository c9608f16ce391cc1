//! `rigcast schemas`: the JSON Schema of each kind of document.

use std::path::PathBuf;

use rigcast_build::inputs_around;
use rigcast_config::slashed;
use rigcast_files::Writer;

use crate::context::{Context, Outcome, write};

#[derive(clap::Args)]
pub struct Args {
    /// The folder to write them into
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub fn run(args: Args, context: &Context) -> anyhow::Result<Outcome> {
    let (inputs, mut files) = (inputs_around(&args.folder), Vec::new());
    for (name, text) in rigcast_lsp::schema_files() {
        let path = args.folder.join(name);
        write(Writer::protecting(&inputs), &path, text.as_bytes())?;
        context.say(format_args!("wrote {}", path.display()));
        files.push(slashed(&path));
    }
    context.emit(&serde_json::json!({ "files": files }));
    Ok(Outcome::Done)
}
