//! Counts and gaps on the skinned mesh.

use rigcast_review::{Skin, world_at};
use rigcast_samples::{Mannequin, Motion};

use crate::setup::{Case, bind, rig_of};

#[test]
fn palms_touch_in_the_clap_and_stand_apart_between() {
    let (scene, clip) = (Mannequin::TALL.character(), Mannequin::TALL.clip(Motion::Clap));
    let who = bind(&rig_of(Mannequin::TALL), &scene);
    let skin = Skin::new(&who, &scene.meshes);
    let gap = |frame| skin.palm_gap(&world_at(&who, &clip, frame)).unwrap();
    assert!(gap(36).abs() < 0.002, "{}", gap(36));
    assert!((0.2..0.29).contains(&gap(30)), "{}", gap(30));
}

#[test]
fn plain_fk_puts_forearms_into_a_belly_but_not_into_a_slim_body() {
    let lower_arms_inside = |who: Mannequin| {
        let counted = Case::sample(Motion::Clap, who)
            .with_fk()
            .trial(|trial| Ok(trial.skin.arms_inside([world_at(trial.target, &trial.solve()?.clip, 36)])));
        counted.unwrap()[0].lower_arms
    };
    assert_eq!(lower_arms_inside(Mannequin::SLIM), 0);
    assert!(lower_arms_inside(Mannequin::STOUT) > 20);
}
