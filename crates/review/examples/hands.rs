//! Compares the `fk` and `default` stacks on the real skinned mesh: the arm vertices that are inside
//! the body, summed over the clip, and how near the two palms and hands come.
//!
//!     cargo run --release -p rigcast-review --example hands -- SOURCE[:CLIP]... -- TARGET...
//!
//! `AVOID_LIMIT` in the environment replaces the `limit` of the `avoid` op.

use std::error::Error;
use std::path::Path;
use std::sync::Arc;

use rigcast_anim::Scene;
use rigcast_formats::ReadOptions;
use rigcast_retarget::analysis::{ClipEdit, analyse};
use rigcast_retarget::bake::{SolveOptions, solve};
use rigcast_retarget::stack::StackSpec;
use rigcast_review::{Skin, world_at};
use rigcast_rig::{Character, ClipSpec, Problem};

/// The most frames of a clip on which vertices are counted.
const SAMPLES: usize = 40;

fn first(problems: Vec<Problem>) -> String {
    problems.first().map(Problem::to_string).unwrap_or_default()
}

fn load(path: &str) -> Result<(Scene, Arc<Character>), Box<dyn Error>> {
    let scene = rigcast_formats::read(Path::new(path), &ReadOptions::default())?.scene;
    let rig = rigcast_autorig::detect(&scene)?.rig;
    let character = Character::bind(&rig, &scene.skeleton, &scene.meshes).into_result().map_err(first)?;
    Ok((scene, Arc::new(character)))
}

fn stem(path: &str) -> &str {
    Path::new(path).file_stem().and_then(|stem| stem.to_str()).unwrap_or(path)
}

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let split = args.iter().position(|arg| arg == "--").ok_or("usage: hands SOURCE[:CLIP]... -- TARGET...")?;
    let mut stacks: Vec<StackSpec> = ["fk", "default"].into_iter().filter_map(StackSpec::built_in).collect();
    if let Ok(limit) = std::env::var("AVOID_LIMIT") {
        let avoid = stacks[1].op.iter_mut().find(|op| op.0["type"] == "avoid").ok_or("the stack has no `avoid`")?;
        avoid.0.insert("limit".to_owned(), limit.parse::<f64>()?.into());
    }
    let mut analyses = Vec::new();
    for arg in &args[..split] {
        let (path, name) = arg
            .rsplit_once(':')
            .filter(|_| !Path::new(arg).exists())
            .map_or((&**arg, None), |(path, name)| (path, Some(name)));
        let (scene, source) = load(path)?;
        let clip = scene.clips.iter().find(|clip| name.is_none_or(|name| clip.name == name)).ok_or("no such clip")?;
        let analysis =
            analyse(&source, clip, &ClipSpec::default(), &ClipEdit::default()).into_result().map_err(first)?;
        analyses.push((name.unwrap_or(stem(path)), source, analysis));
    }
    println!(
        "{:40} {:>15} {:>15} {:>15} {:>15}",
        "fk, then default", "forearm, hand", "upper arm", "palms, mm", "hands, mm"
    );
    for path in &args[split + 1..] {
        let (scene, target) = load(path)?;
        let (skin, mut totals) = (Skin::new(&target, &scene.meshes), [[0; 2]; 2]);
        for (name, source, analysis) in &analyses {
            let (map, frames) = (rigcast_autorig::auto_map(source.spec(), target.spec())?, analysis.timeline().frames);
            let mut figures = Vec::new();
            for (stack, totals) in stacks.iter().zip(&mut totals) {
                let clip =
                    solve(analysis, &target, &map, stack, &SolveOptions::default()).into_result().map_err(first)?.clip;
                let poses = |most: usize| {
                    (0..frames).step_by(frames.div_ceil(most)).map(|frame| world_at(&target, &clip, frame))
                };
                let inside = skin.arms_inside(poses(SAMPLES));
                let inside = [
                    inside.iter().map(|frame| frame.lower_arms).sum::<usize>(),
                    inside.iter().map(|frame| frame.upper_arms).sum(),
                ];
                *totals = [totals[0] + inside[0], totals[1] + inside[1]];
                // As on an adult, whose arm is 55 cm long.
                let arm = target.chain_joints("LeftArm").ok_or("the target has no left arm")?;
                let rest = world_at(&target, &clip, 0);
                let scale = 550.0
                    / arm
                        .windows(2)
                        .map(|bone| rest[bone[0]].translation.distance(rest[bone[1]].translation))
                        .sum::<f32>();
                let nearest = [Skin::palm_gap, Skin::hand_gap]
                    .map(|gap| poses(200).filter_map(|pose| gap(&skin, &pose)).fold(f32::INFINITY, f32::min) * scale);
                figures.push([inside[0] as f32, inside[1] as f32, nearest[0], nearest[1]]);
            }
            let cells: Vec<String> =
                figures[0].iter().zip(figures[1]).map(|(fk, default)| format!("{fk:7.0} {default:7.0}")).collect();
            println!("{:40} {}", format!("{name} > {}", stem(path)), cells.join(" "));
        }
        let fall = |fk: usize, default: usize| 100.0 - 100.0 * default as f32 / fk.max(1) as f32;
        let [[lower, upper], [lower_left, upper_left]] = totals;
        println!(
            "{}: {:.0}% fewer forearm and hand vertices inside, {:.0}% with upper arms",
            stem(path),
            fall(lower, lower_left),
            fall(lower + upper, lower_left + upper_left)
        );
    }
    Ok(())
}
