//! `rigcast lsp`: the language server.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context as _, anyhow};

use crate::context::{Context, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// Write the JSON Schema of each kind of document into DIR, and serve nothing
    #[arg(long, value_name = "DIR")]
    write_schemas: Option<PathBuf>,
    /// Some editors pass this; it is the only way that the server talks
    #[arg(long, hide = true)]
    stdio: bool,
}

pub fn run(args: Args, context: &Context) -> anyhow::Result<Outcome> {
    let Some(folder) = args.write_schemas else {
        return Ok(Outcome::failed_if(!rigcast_lsp::serve().map_err(|error| anyhow!(error))?));
    };
    let mut written = Vec::new();
    for (name, text) in rigcast_lsp::schema_files() {
        let path = folder.join(name);
        let write = fs::create_dir_all(&folder).and_then(|()| fs::write(&path, text));
        write.with_context(|| format!("cannot write {}", path.display()))?;
        context.say(format_args!("wrote {}", path.display()));
        written.push(path.to_string_lossy().into_owned());
    }
    context.emit(&serde_json::json!({ "written": written }));
    Ok(Outcome::Done)
}
