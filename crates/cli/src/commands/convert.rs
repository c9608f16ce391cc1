//! `rigcast convert`: the same skeleton and motion in another format.

use std::path::PathBuf;

use anyhow::{Context as _, anyhow, bail};
use rigcast_anim::{Clip, Scene};
use rigcast_config::Diagnostic;
use rigcast_formats::{BvhPositions, Format, Humanoid, Pick, ReadOptions, WriteOptions};
use rigcast_retarget::tooling::Character;
use serde_json::json;

use crate::context::{Context, Outcome, Usage};
use crate::render;

/// What a file may leave open.
#[derive(clap::Args)]
pub struct ReadArgs {
    /// The character to take from a file that holds several, by name or by number
    #[arg(long, value_name = "NAME")]
    character: Option<String>,
    /// Whether a BVH joint's position channels replace its OFFSET or add to it
    #[arg(long, value_name = "HOW", value_parser = ["replace", "add"])]
    bvh_positions: Option<String>,
    /// A BVH file's frame rate, in place of its Frame Time
    #[arg(long, value_name = "N")]
    bvh_fps: Option<f64>,
}

impl ReadArgs {
    pub fn options(&self) -> ReadOptions {
        let adds = self.bvh_positions.as_deref() == Some("add");
        ReadOptions {
            character: self.character.clone().map_or(Pick::Only, Pick::Named),
            bvh_positions: if adds { BvhPositions::Add } else { BvhPositions::Replace },
            bvh_fps: self.bvh_fps,
            ..ReadOptions::default()
        }
    }
}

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
    let asset = rigcast_formats::read(&args.input, &args.read.options())?;
    let is_output =
        |path: &PathBuf| path.canonicalize().is_ok_and(|real| args.output.canonicalize().ok() == Some(real));
    if asset.side_files.iter().chain([&args.input]).any(is_output) {
        bail!("{output} is an input, and inputs are never written; give another name");
    }
    let clips = chosen(&asset.scene.clips, args.clip.as_deref(), format).with_context(|| input.to_string())?;
    let mut options = WriteOptions { mesh: !args.no_mesh, ..WriteOptions::default() };
    if format == Format::Vrma && asset.scene.hints.roles.is_empty() {
        find_humanoid(&asset.scene, &mut options, context).with_context(|| input.to_string())?;
    }
    let written = rigcast_formats::write(format, &asset, clips, &options).with_context(|| output.to_string())?;
    rigcast_build::write_whole(&args.output, &written.bytes).with_context(|| format!("cannot write {output}"))?;

    let about_input = asset.warnings.iter().map(|warning| format!("{input}: {warning}"));
    let warnings: Vec<String> =
        about_input.chain(written.warnings.iter().map(|warning| format!("{output}: {warning}"))).collect();
    warnings.iter().for_each(|warning| context.report([&Diagnostic::warning(warning)]));
    context.say(format!("Wrote {output} with {}", render::count(clips.len(), "clip")));
    let names: Vec<&str> = clips.iter().map(|clip| clip.name.as_str()).collect();
    context.emit(&json!({ "output": output.to_string(), "clips": names, "warnings": warnings }));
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

/// VRMA names its joints by role and rests in a T-pose, so the character needs a rig.
fn find_humanoid(scene: &Scene, options: &mut WriteOptions, context: &Context) -> anyhow::Result<()> {
    let found = rigcast_autorig::detect(scene)?;
    found.doubts.iter().for_each(|doubt| context.report([&Diagnostic::warning(doubt.to_string())]));
    let character = Character::bind(&found.rig, &scene.skeleton, &scene.meshes).into_result().map_err(|problems| {
        anyhow!("{}", problems.iter().map(|problem| problem.message.as_str()).collect::<Vec<_>>().join("; "))
    })?;
    let t_pose = character.posed(&character.t_pose());
    options.humanoid = Some(Humanoid { roles: character.roles(), t_pose, floor: character.floor() });
    options.space = Some(found.rig.space());
    Ok(())
}
