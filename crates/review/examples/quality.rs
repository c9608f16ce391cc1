//! Puts every clip of the corpus on every character, reviews each result, and prints the tables of `docs/quality.md`.
//!
//!     cargo run --release -p rigcast-review --example quality -- CORPUS [--stack NAME] [--only TEXT] [--rows]

use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use rigcast_anim::Scene;
use rigcast_retarget::analysis::{ClipEdit, analyse};
use rigcast_retarget::bake::SolveOptions;
use rigcast_retarget::stack::StackSpec;
use rigcast_review::{Check, ClipStarts, Measure, Measured, Skin, Trial};
use rigcast_rig::{Character, ClipSpec};

/// A character's file with at least this many clips is a library too.
const MIN_LIBRARY: usize = 50;

type Failure = Box<dyn Error + Send + Sync>;

struct Actor {
    name: String,
    scene: Scene,
    character: Arc<Character>,
    skin: Skin,
}

/// One clip on one character.
struct Row {
    name: String,
    target: String,
    is_capture: bool,
    /// The worst part for each check.
    worst: BTreeMap<Check, Measure>,
}

impl Row {
    fn failures(&self) -> impl Iterator<Item = &Measure> {
        self.worst.values().filter(|measure| measure.value() > measure.check.default_limit())
    }
}

fn load(path: &Path) -> Result<Actor, Failure> {
    let scene = rigcast_formats::read(path, &Default::default())?.scene;
    let bound = Character::bind(&rigcast_autorig::detect(&scene)?.rig, &scene.skeleton, &scene.meshes);
    let character = Arc::new(bound.into_result().map_err(|problems| format!("{problems:?}"))?);
    let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    Ok(Actor { name, skin: Skin::new(&character, &scene.meshes), character, scene })
}

fn load_all(folder: PathBuf) -> Result<Vec<Actor>, Failure> {
    let mut paths = std::fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, Failure>>()?;
    paths.sort();
    paths.par_iter().map(|path| load(path)).collect()
}

fn review(source: &Actor, target: &Actor, stack: &StackSpec, only: &str) -> Result<Vec<Row>, Failure> {
    let map =
        &rigcast_autorig::auto_map(source.character.spec(), target.character.spec()).map_err(|why| why.to_string())?;
    let name = |clip: &str| format!("{}.{clip} > {}", source.name, target.name);
    let measure = |clip: &rigcast_anim::Clip| {
        let (clip_spec, options) = (&ClipSpec::default(), &SolveOptions::default());
        let analysis = &analyse(&source.character, clip, clip_spec, &ClipEdit::default()).into_result()?;
        let (source_skin, skin, source, target) = (&source.skin, &target.skin, &*source.character, &*target.character);
        let trial =
            Trial { source, source_skin, analysis, clip_spec, target, skin, partner_skins: &[], map, stack, options };
        Ok((clip.name.clone(), trial.measure_solved()?))
    };
    let chosen =
        source.scene.clips.par_iter().filter(|clip| only.split(',').any(|text| name(&clip.name).contains(text)));
    let clips: Result<Vec<(String, Measured)>, Vec<_>> = chosen.map(measure).collect();
    let clips = clips.map_err(|problems| format!("{}: {problems:?}", name("*")))?;
    let starts = ClipStarts::new(clips.iter().map(|(name, measured)| (name.as_str(), measured)));
    let row = |(clip, measured): &(String, Measured)| {
        let mut measures: Vec<Measure> = measured.measures.iter().cloned().chain(starts.worst_join(measured)).collect();
        measures.sort_by(|a, b| a.value().total_cmp(&b.value()));
        let worst = measures.into_iter().map(|measure| (measure.check, measure)).collect();
        Row { name: name(clip), target: target.name.clone(), is_capture: source.scene.clips.len() == 1, worst }
    };
    Ok(clips.iter().map(row).collect())
}

fn passing<'a>(rows: impl Iterator<Item = &'a Row>) -> String {
    let (passed, all) =
        rows.fold((0, 0), |(passed, all), row| (passed + usize::from(row.failures().count() == 0), all + 1));
    format!("{passed} of {all}, {:.0}%", 100.0 * passed as f32 / all.max(1) as f32)
}

fn print_tables(rows: &[Row], targets: &[Actor]) {
    println!(
        "| check | limit | median | 90th percentile | worst | results over the limit |\n|---|---|---|---|---|---|"
    );
    for &check in Check::ALL {
        let mut values: Vec<f32> = rows.iter().filter_map(|row| Some(row.worst.get(&check)?.value())).collect();
        values.sort_by(f32::total_cmp);
        let Some(last) = values.len().checked_sub(1) else { continue };
        let [limit, median, high, worst] =
            [check.default_limit(), values[last / 2], values[last * 9 / 10], values[last]]
                .map(|value| check.show(value));
        let over = values.iter().filter(|value| **value > check.default_limit()).count();
        println!("| `{}` | {limit} | {median} | {high} | {worst} | {over} |", check.name());
    }
    println!("\n| character | captures that pass | library clips that pass |\n|---|---|---|");
    for target in targets.iter().map(|target| Some(&target.name)).chain([None]) {
        let own = || rows.iter().filter(|row| target.is_none_or(|name| row.target == *name));
        let [captures, clips] =
            [true, false].map(|is_capture| passing(own().filter(|row| row.is_capture == is_capture)));
        println!("| {} | {captures} | {clips} |", target.map_or("all", String::as_str));
    }
}

fn main() -> Result<(), Failure> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let value = |flag: &str| args.iter().skip_while(|arg| *arg != flag).nth(1).map(String::as_str);
    let corpus = Path::new(args.first().ok_or("give the corpus's folder")?);
    let stack = StackSpec::built_in(value("--stack").unwrap_or("default")).ok_or("the stack is `default` or `fk`")?;
    let (motions, targets) = (load_all(corpus.join("motion"))?, load_all(corpus.join("characters"))?);
    let sources = motions.iter().chain(targets.iter().filter(|target| target.scene.clips.len() >= MIN_LIBRARY));
    let pairs: Vec<_> = sources.flat_map(|source| targets.iter().map(move |target| (source, target))).collect();
    let others = pairs.into_par_iter().filter(|(source, target)| source.name != target.name);
    let rows = others.map(|(source, target)| review(source, target, &stack, value("--only").unwrap_or_default()));
    let rows: Vec<Row> = rows.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect();
    for row in rows.iter().filter(|_| args.iter().any(|arg| arg == "--rows")) {
        let failure = |measure: &Measure| {
            let sample = measure.series.iter().position(|value| *value == measure.worst).unwrap_or(0);
            format!("{} of {} is {:.1} in sample {sample}", measure.check.name(), measure.part, measure.value())
        };
        println!("{}: {}", row.name, row.failures().map(failure).collect::<Vec<_>>().join("; "));
    }
    print_tables(&rows, &targets);
    Ok(())
}
