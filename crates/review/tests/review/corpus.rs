//! The default stack on real captures and characters. Each pair has its own thresholds, a little over what it reaches.

use rigcast_review::Check::{self, Float, Limb, Penetration, Pop, SelfContact, Sink, Slide, Step};

use crate::setup::Case;

const CHECKS: [Check; 8] = [Sink, Penetration, SelfContact, Float, Slide, Step, Limb, Pop];

/// A file, its clip if it has several, a character, and the most that each of [`CHECKS`] may be.
type Pair = (&'static str, &'static str, &'static str, [f32; 8]);

const LIBRARY: &str = "quaternius_ual.glb";
const MORE: &str = "m2m_addon_library.glb";

const PAIRS: [Pair; 16] = [
    ("cmu_12_01_walk.bvh", "", "m2m_female.glb", [1.0, 3.0, 1.0, 1.5, 2.0, 6.0, 7.5, 6.5]),
    ("cmu_01_01_jumps.bvh", "", "mannequiny.glb", [1.0, 1.5, 1.0, 1.5, 4.0, 4.0, 6.5, 6.0]),
    ("cmu_05_20_dance_daz.bvh", "", "m2m_bunny.glb", [1.0, 7.5, 1.0, 3.0, 9.5, 15.5, 17.0, 15.0]),
    ("cmu_jumping_jacks.bvh", "", "quaternius_robot.glb", [1.0, 9.0, 1.0, 1.5, 2.5, 6.0, 14.0, 14.5]),
    ("cmu_09_11_run.fbx", "", "rocketbox_male.fbx", [0.5, 3.0, 1.0, 1.5, 5.0, 4.0, 17.5, 5.5]),
    ("fair_zombie_walk.bvh", "", "kaykit_knight.glb", [1.0, 8.5, 1.0, 1.5, 4.0, 10.5, 16.0, 14.0]),
    ("rokoko_dance.bvh", "", "vrm1_human_male.vrm", [1.0, 4.0, 1.0, 2.5, 4.5, 5.0, 12.5, 6.0]),
    (LIBRARY, "Sword_Attack", "m2m_female.glb", [0.5, 1.0, 1.0, 1.5, 2.0, 2.5, 4.5, 3.0]),
    (LIBRARY, "Sprint_Loop", "rocketbox_male.fbx", [0.5, 1.5, 1.0, 1.0, 1.5, 3.0, 4.5, 3.0]),
    (LIBRARY, "Death01", "godette.vrm", [1.0, 3.5, 1.0, 3.5, 2.5, 11.5, 18.0, 10.5]),
    (LIBRARY, "Fixing_Kneeling", "quaternius_robot.glb", [6.0, 9.5, 1.0, 1.5, 2.5, 11.0, 48.5, 30.5]),
    (LIBRARY, "Pistol_Reload", "m2m_bunny.glb", [0.5, 5.5, 8.0, 2.0, 2.0, 2.0, 25.5, 8.5]),
    (LIBRARY, "Sitting_Idle_Loop", "cesium_man.glb", [0.5, 1.0, 2.5, 1.0, 1.5, 2.0, 19.5, 3.0]),
    (MORE, "Crawl RM", "m2m_female.glb", [1.0, 1.5, 1.0, 1.5, 1.5, 2.5, 8.5, 3.5]),
    (MORE, "Sleeping", "kaykit_knight.glb", [2.0, 4.5, 1.0, 6.0, 1.5, 2.5, 82.5, 3.5]),
    ("vircadia_basic.glb", "emote_clap01_all", "godette.vrm", [1.0, 4.0, 2.0, 1.0, 2.0, 2.5, 10.5, 5.5]),
];

#[test]
#[ignore = "needs RIGCAST_CORPUS"]
fn no_pair_is_worse_than_its_thresholds() {
    let mut worse = Vec::new();
    for (motion, clip, character, thresholds) in PAIRS {
        let measured = Case::real(motion, clip, character).trial(|trial| trial.measure_solved()).unwrap();
        let figures = CHECKS.map(|check| measured.worst(check).map_or(0.0, |worst| worst.value()));
        if figures.iter().zip(thresholds).any(|(figure, threshold)| *figure > threshold) {
            worse.push(format!("{motion} {clip} on {character}: {figures:.2?}"));
        }
    }
    assert!(worse.is_empty(), "in the order of {CHECKS:?}: {worse:#?}");
}
