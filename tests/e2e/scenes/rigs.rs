//! What a rig attaches to its character, and hides of it.

use rigcast_samples::{glb, ground};

use super::*;
use crate::harness::corpus;

const ATTACH: &str =
    "\n[[attach]]\nasset = \"assets/tray.glb\"\njoint = \"mixamorig:RightHand\"\nposition = [0, 0.1, 0]\nscale = 0.1\n";

#[test]
fn an_attached_asset_rides_on_its_socket_and_its_change_rebuilds() {
    let sandbox = scenes("chair", "[\"slim\", \"stout\"]");
    sandbox.write("assets/tray.glb", glb(ground(&[[0.0, 0.0], [1.0, 0.0]])).unwrap());
    sandbox.append("rigs/slim.toml", ATTACH);
    sandbox.build(&[]).ok();
    let scene = sandbox.scene("out/slim/chair.glb");
    let tray = skin(&scene, "tray", 60);
    assert!((at(&scene, "tray", 60).distance(at(&scene, "mixamorig:RightHand", 60)) - 0.1).abs() < 1e-4);
    assert!((tray[0].distance(tray[1]) - 0.2).abs() < 1e-4);
    sandbox.write("assets/tray.glb", glb(ground(&[[0.0, 0.0], [2.0, 0.0]])).unwrap());
    assert_eq!(sandbox.rebuilt(&[]), ["out/slim/chair.glb"]);
    sandbox
        .run(&[
            "retarget",
            "assets/clips/chair.glb",
            "assets/characters/slim.glb",
            "-o",
            "a.fbx",
            "--target-rig",
            "rigs/slim.toml",
        ])
        .ok();
    assert_eq!(skin(&sandbox.scene("a.fbx"), "tray", 0).len(), 4);
    sandbox.edit("rigs/slim.toml", "RightHand\"\nposition", "RihgtHand\"\nposition");
    sandbox.run(&["check"]).fails().says("did you mean \"mixamorig:RightHand\"");
    sandbox.remove("assets/tray.glb");
    sandbox.run(&["check"]).fails().says("there is no assets/tray.glb");
}

#[test]
fn a_mesh_to_hide_must_be_there() {
    let sandbox = scenes("chair", "[\"slim\"]");
    sandbox.edit("rigs/slim.toml", "format = 1\n", "format = 1\nhide = [\"bodu\"]\n");
    sandbox.run(&["check"]).fails().says("did you mean \"body\"");
}

#[test]
#[ignore = "needs the corpus"]
fn the_knight_shows_only_the_weapons_that_its_rig_keeps() {
    let (sandbox, knight) = (Sandbox::empty(), corpus().join("characters/kaykit_knight.glb"));
    sandbox
        .write("walk.glb", glb(rigcast_samples::Mannequin::ACTOR.performing(rigcast_samples::Motion::Walk)).unwrap());
    sandbox.run(&["init", "--source", "walk.glb", "--target", knight.to_str().unwrap()]).ok();
    sandbox.edit(RULE, "mesh = false", "mesh = true");
    sandbox.edit(
        "rigs/kaykit_knight.toml",
        "format = 1\n",
        "format = 1\nhide = [\"*Sword*\", \"*Shield\", \"!1H_Sword\"]\n",
    );
    sandbox.build(&[]).ok();
    let scene = sandbox.scene("out/kaykit_knight/walk.glb");
    let names = scene.meshes.iter().map(|mesh| scene.skeleton.name(mesh.node));
    assert_eq!(names.filter(|name| !name.starts_with("Knight")).collect::<Vec<_>>(), ["1H_Sword"]);
}
