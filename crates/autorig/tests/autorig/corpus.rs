//! Real characters and captures, against the roles that the corpus lists for them.

use std::f32::consts::{FRAC_PI_2, PI};
use std::path::PathBuf;
use std::sync::LazyLock;

use glam::{Quat, Vec3};
use rigcast_anim::Scene;
use rigcast_formats::{ReadOptions, read};

use crate::disguise::{Case, assert_all};

fn folder() -> PathBuf {
    std::env::var_os("RIGCAST_CORPUS").expect("RIGCAST_CORPUS names the folder of real files").into()
}

pub fn scene(file: &str) -> Scene {
    read(&folder().join(file), &ReadOptions::default()).unwrap().scene
}

static HUMANOIDS: LazyLock<Vec<(String, Case)>> = LazyLock::new(|| {
    let lists = std::fs::read_dir(folder().join("roles")).unwrap();
    let case = |path: PathBuf| {
        let list: serde_json::Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
        let file = list["file"].as_str().unwrap();
        let scene = scene(file);
        let joint = |name: &serde_json::Value| scene.skeleton.find(name.as_str().unwrap()).unwrap();
        let roles = list["roles"].as_object().unwrap().iter().map(|(role, name)| (role.clone(), joint(name))).collect();
        (file.to_owned(), Case::new(scene, roles))
    };
    lists.map(|entry| case(entry.unwrap().path())).collect()
});

fn check(disguise: impl Fn(&Case) -> Case) {
    assert_all(HUMANOIDS.iter().map(|(file, case)| (file.clone(), disguise(case))));
}

#[test]
#[ignore = "needs RIGCAST_CORPUS"]
fn every_listed_role_is_found() {
    check(Case::clone);
    check(|case| case.clone().without_meshes());
    check(|case| case.clone().without_clips());
}

#[test]
#[ignore = "needs RIGCAST_CORPUS"]
fn names_and_order_do_not_matter() {
    check(|case| case.scrambled(1));
    check(|case| case.misnamed(2).limbs_and_head());
}

#[test]
#[ignore = "needs RIGCAST_CORPUS"]
fn shape_alone_is_enough() {
    check(|case| case.scrambled(3).without_meshes().limbs_and_head());
}

#[test]
#[ignore = "needs RIGCAST_CORPUS"]
fn axes_and_unit_do_not_matter() {
    for (turn, scale) in [(Quat::from_rotation_x(FRAC_PI_2), 100.0), (Quat::from_rotation_y(PI), 0.013)] {
        check(|case| case.scrambled(4).under(turn, Vec3::splat(scale)).limbs_and_head());
    }
}

#[test]
#[ignore = "needs RIGCAST_CORPUS"]
fn hair_skirts_wings_and_props_are_no_limbs() {
    check(|case| case.dressed().limbs_and_head());
    check(|case| case.dressed().scrambled(5).limbs_and_head());
    check(|case| case.dressed().scrambled(6).without_meshes().limbs_and_head());
}
