//! `rigcast convert`: the same skeleton and motion in another format.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, anyhow, bail};
use rigcast_anim::{Clip, Scene};
use rigcast_build::{distinct_names, inputs_around};
use rigcast_config::{Diagnostic, slashed};
use rigcast_files::Writer;
use rigcast_formats::{Format, Humanoid, WriteOptions};
use rigcast_rig::Character;
use serde_json::json;

use crate::context::{Context, Outcome, Usage, write};
use crate::read::ReadArgs;
use crate::render;

#[derive(clap::Args)]
pub struct Args {
    /// A glTF, GLB, VRM, VRMA, FBX, BVH or USD file
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The file to write; its extension picks the format: glb, gltf, fbx, bvh, vrma, usda or usdz
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Keep this clip alone
    #[arg(long, value_name = "NAME")]
    clip: Option<String>,
    /// Leave out meshes, materials and textures
    #[arg(long)]
    no_mesh: bool,
    #[command(flatten)]
    read: ReadArgs,
}

pub fn run(args: Args, context: &Context) -> anyhow::Result<Outcome> {
    let (input, output) = (args.input.display(), args.output.display());
    let format = Format::from_path(&args.output).ok_or_else(|| {
        let known = Format::ALL.map(Format::extension).join(", ");
        Usage(format!("{output} does not end in a format that rigcast writes: {known}"))
    })?;
    let mut asset = rigcast_formats::read(&args.input, &args.read.options())?;
    let names = distinct_names(&asset.scene.clips.iter().map(|clip| (&*clip.name, &*clip.name)).collect::<Vec<_>>());
    asset.scene.clips.iter_mut().zip(names).for_each(|(clip, name)| clip.name = name);
    let inputs = inputs_around(&args.output);
    inputs.add(asset.side_files.iter().chain([&args.input]));
    let clips = chosen(&asset.scene.clips, args.clip.as_deref(), format).with_context(|| input.to_string())?;
    let mut options = WriteOptions { mesh: !args.no_mesh, ..WriteOptions::default() };
    let mut diagnostics = Vec::new();
    if format == Format::Vrma && asset.scene.hints.roles.is_empty() {
        diagnostics = find_humanoid(&asset.scene, &mut options).with_context(|| input.to_string())?;
    }
    let written = rigcast_formats::write(format, &asset, clips, &options).with_context(|| output.to_string())?;
    write(Writer::protecting(&inputs).named_by_user(), &args.output, &written.bytes)?;

    let about = |file: &Path, warning: &dyn Display| Diagnostic::warning(warning.to_string()).in_file(slashed(file));
    diagnostics.extend(asset.warnings.iter().map(|warning| about(&args.input, warning)));
    diagnostics.extend(written.warnings.iter().map(|warning| about(&args.output, warning)));
    context.report(&diagnostics);
    context.say(format!("wrote {output}: {}", render::count(clips.len(), "clip")));
    let names: Vec<&str> = clips.iter().map(|clip| clip.name.as_str()).collect();
    let outputs = [json!({ "output": output.to_string(), "clips": names })];
    context.emit(&json!({ "outputs": outputs, "diagnostics": render::json(&diagnostics) }));
    Ok(Outcome::Done)
}

fn chosen<'a>(clips: &'a [Clip], wanted: Option<&str>, format: Format) -> anyhow::Result<&'a [Clip]> {
    let names = || clips.iter().map(|clip| format!("\"{}\"", clip.name)).collect::<Vec<_>>().join(", ");
    match wanted.map(|wanted| (wanted, clips.iter().find(|clip| clip.name == wanted))) {
        Some((_, Some(clip))) => Ok(std::slice::from_ref(clip)),
        Some((wanted, None)) if clips.is_empty() => bail!("no clip \"{wanted}\"; the file has none"),
        Some((wanted, None)) => bail!("no clip \"{wanted}\"; the file has {}", names()),
        None if clips.len() > 1 && !format.holds_several_clips() => {
            bail!("a .{} file holds one clip; choose it with --clip from {}", format.extension(), names())
        }
        None => Ok(clips),
    }
}

/// VRMA names its joints by role and rests in a T-pose, so the character needs a rig. Returns the doubts about it.
fn find_humanoid(scene: &Scene, options: &mut WriteOptions) -> anyhow::Result<Vec<Diagnostic>> {
    let found = rigcast_autorig::detect(scene)?;
    let character = Character::bind(&found.rig, &scene.skeleton, &scene.meshes).into_result().map_err(|problems| {
        anyhow!("{}", problems.iter().map(|problem| problem.message.as_str()).collect::<Vec<_>>().join("; "))
    })?;
    let t_pose = character.posed(&character.t_pose());
    options.humanoid = Some(Humanoid { roles: character.roles(), t_pose, floor: character.floor() });
    options.space = Some(found.rig.space());
    Ok(found.uncertainties.iter().map(|uncertainty| Diagnostic::warning(uncertainty.to_string())).collect())
}
