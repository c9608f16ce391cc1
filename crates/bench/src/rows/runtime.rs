//! One frame through the API that a game embeds, against the forward kinematics that it does anyway.

use std::hint::black_box;

use anyhow::{Context, Result};
use glam::{Affine3A, Quat};
use rigcast_anim::Transform;
use rigcast_retarget::analysis::{ClipEdit, analyse};
use rigcast_retarget::bake::{SolveOptions, solve};
use rigcast_retarget::setup::export_setup;
use rigcast_retarget::{JointPose, Retargeter};
use rigcast_rig::ClipSpec;

use crate::measure::best_of;
use crate::pairs::{Cast, FPS, NO_CORPUS, sound};
use crate::report::Target;
use crate::{Bench, Report};

const TURNS: usize = 1000;
const LAPS: usize = 5;
const FK: &str = "op = [{ type = 'pelvis' }, { type = 'fk' }]";
const PLANTED: &str = "op = [{ type = 'pelvis' }, { type = 'fk' }, { type = 'plant', chains = ['LeftLeg', 'RightLeg'] }, \
                       { type = 'solve' }]";

/// A matrix for each joint from its local transform and its parent's matrix, with nothing checked or allocated.
fn forward_kinematics(parents: &[Option<usize>], pose: &[JointPose], world: &mut [Affine3A]) {
    for (joint, (parent, local)) in parents.iter().zip(pose).enumerate() {
        let rotation = Quat::from_array(local.rotation);
        let local = Affine3A::from_scale_rotation_translation(local.scale.into(), rotation, local.translation.into());
        world[joint] = parent.map_or(local, |parent| world[parent] * local);
    }
    black_box(world);
}

pub fn measure(bench: &Bench, report: &mut Report) -> Result<()> {
    let Some(corpus) = &bench.corpus else {
        report.skip("runtime", NO_CORPUS);
        return Ok(());
    };
    // The library's own skeleton is smaller, so its walk is first put on one that has every finger.
    let (female, bunny) = (corpus.join("characters/m2m_female.glb"), corpus.join("characters/m2m_bunny.glb"));
    let (library, cast) =
        (Cast::read(&corpus.join("motion/quaternius_ual.glb"), &female)?, Cast::read(&female, &bunny)?);
    let walk = library.source_asset.scene.clips.iter().find(|clip| clip.name == "Walk_Loop");
    let walk = walk.context("the library has no Walk_Loop")?;
    let walk = sound(analyse(&library.source, walk, &ClipSpec::default(), &ClipEdit::default()))?;
    let walk =
        sound(solve(&walk, &library.target, &library.map, &toml::from_str(PLANTED)?, &SolveOptions::default()))?.clip;
    let plain = |local: Transform| JointPose {
        translation: local.translation.into(),
        rotation: local.rotation.into(),
        scale: local.scale.into(),
    };
    let pose = |time| walk.pose_at(cast.source.skeleton(), time).into_iter().map(plain).collect();
    let poses: Vec<Vec<JointPose>> = walk.timeline().sample_times().into_iter().map(pose).collect();
    let microseconds = |seconds: f64| seconds * 1e6 / poses.len() as f64;

    let stacks = [("`fk`", toml::from_str(FK)?, 3.0), ("pelvis, FK and planted feet", toml::from_str(PLANTED)?, 10.0)];
    for (name, stack, target) in stacks {
        let retargeter =
            Retargeter::from_setup(&sound(export_setup(&cast.source, None, &cast.target, &cast.map, &stack))?)?;
        let from: Vec<_> = retargeter.source_joints().map(|joint| joint.parent).collect();
        let (onto, mut out): (Vec<_>, Vec<_>) =
            retargeter.target_joints().map(|joint| (joint.parent, joint.rest)).unzip();
        let (mut instance, mut world) = (retargeter.instance(), vec![Affine3A::IDENTITY; from.len().max(onto.len())]);
        // In turns, so that both meet the machine's quietest moments.
        let (mut ours, mut both) = (f64::MAX, f64::MAX);
        for _ in 0..TURNS {
            ours = ours.min(best_of(LAPS, || {
                Ok(poses.iter().try_for_each(|pose| instance.retarget(black_box(pose), 1.0 / FPS as f32, &mut out))?)
            })?);
            both = both.min(best_of(LAPS, || {
                for pose in &poses {
                    forward_kinematics(&from, black_box(pose), &mut world);
                    forward_kinematics(&onto, black_box(&out), &mut world);
                }
                Ok(())
            })?);
        }
        report.check(
            &format!("runtime, one frame, {name}, over plain forward kinematics"),
            Target::AtMost(target, "×"),
            ours / both,
        );
        report.figure(
            &format!("runtime, {name}, {} joints onto {}", from.len(), onto.len()),
            microseconds(ours),
            " µs",
        );
        report.figure(&format!("runtime, plain forward kinematics on both, beside {name}"), microseconds(both), " µs");
    }
    Ok(())
}
