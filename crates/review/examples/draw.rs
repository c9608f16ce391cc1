//! Draws any files that rigcast reads, with no workspace: a contact sheet, or a GIF.

use std::error::Error;
use std::path::Path;

use rigcast_anim::{Clip, Scene};
use rigcast_review::draw::{AnimatedModel, Model, SheetFrame, Shot, contact_sheet, film};

const USAGE: &str = "usage: draw OUT.png|OUT.gif FILE[:CLIP|:rest]... [--frames A,B,C|A..B] \
[--view front|side|back|three-quarter] [--closeup JOINT[,JOINT...]] [--size WIDTHxHEIGHT]";

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let (mut files, mut frames, mut closeup, mut shot) = (Vec::new(), None, String::new(), Shot::default());
    let mut arguments = std::env::args().skip(1);
    let out = arguments.next().ok_or(USAGE)?;
    while let Some(argument) = arguments.next() {
        let mut value = || arguments.next().ok_or(USAGE);
        match argument.as_str() {
            "--frames" => frames = Some(value()?),
            "--view" => shot.view = value()?.parse()?,
            "--closeup" => closeup = value()?,
            "--size" => {
                let size = value()?;
                let (width, height) = size.split_once('x').ok_or(USAGE)?;
                (shot.width, shot.height) = (width.parse()?, height.parse()?);
            }
            _ => files.push(argument),
        }
    }
    let loaded = files.iter().map(|file| load(file)).collect::<Result<Vec<_>>>()?;
    let figures: Vec<Model> = loaded.iter().map(|(scene, clip)| Model::guessed(scene, clip.as_ref())).collect();
    let mut actors = Vec::new();
    for ((file, (scene, clip)), figure) in files.iter().zip(&loaded).zip(&figures) {
        let named = |wanted: &str| scene.skeleton.joints().iter().position(|joint| joint.name.ends_with(wanted));
        let closeup = closeup.split(',').filter(|name| !name.is_empty()).find_map(named);
        let label = file.rsplit('/').next().unwrap_or(file).to_owned();
        actors.push(AnimatedModel { model: figure, clip: clip.as_ref(), label, closeup });
    }
    let is_film = out.ends_with(".gif");
    let sheet_frames = sheet_frames(actors.iter().find_map(|actor| actor.clip), frames.as_deref(), is_film)?;
    let bytes = if is_film {
        film(&actors, &sheet_frames, shot)?
    } else {
        contact_sheet(&actors, &sheet_frames, shot).png()?
    };
    Ok(std::fs::write(out, bytes)?)
}

fn load(file: &str) -> Result<(Scene, Option<Clip>)> {
    let (path, name) = file.split_once(':').filter(|_| !Path::new(file).exists()).unwrap_or((file, ""));
    let scene = rigcast_formats::read(Path::new(path), &rigcast_formats::ReadOptions::default())?.scene;
    let names: Vec<&str> = scene.clips.iter().map(|clip| clip.name.as_str()).collect();
    let clip = match name {
        "" => scene.clips.first(),
        "rest" => None,
        _ => Some(scene.clips.iter().find(|clip| clip.name == name).ok_or(format!("{path} has {names:?}"))?),
    };
    let clip = clip.cloned();
    Ok((scene, clip))
}

/// Frames are counted at the rate of the first clip.
fn sheet_frames(clip: Option<&Clip>, frames: Option<&str>, is_film: bool) -> Result<Vec<SheetFrame>> {
    let (fps, last) = clip.map_or((30.0, 0), |clip| (clip.fps, clip.timeline().frames - 1));
    let spread = |first: usize, last: usize| -> Vec<usize> {
        if is_film {
            (first..=last).step_by((fps / 20.0).ceil() as usize).collect()
        } else {
            (0..8).map(|step| first + last.saturating_sub(first) * step / 7).collect()
        }
    };
    let mut frames = match frames.map(|text| (text, text.split_once(".."))) {
        None => spread(0, last),
        Some((_, Some((first, last)))) => spread(first.parse()?, last.parse()?),
        Some((list, None)) => list.split(',').map(str::parse).collect::<std::result::Result<_, _>>()?,
    };
    frames.dedup();
    Ok(frames.into_iter().map(|frame| SheetFrame { frame, seconds: frame as f64 / fps }).collect())
}
