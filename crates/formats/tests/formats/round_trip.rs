use glam::Vec3;
use rigcast_anim::{Clip, CurveTarget, JointTracks};
use rigcast_formats::{Asset, Format};

use crate::support::*;

const WHOLE: [Format; 6] = [Format::Glb, Format::Gltf, Format::Fbx, Format::Bvh, Format::Usda, Format::Usdz];

#[track_caller]
fn plays_like_the_arm(back: &Asset) {
    let arm = arm();
    for time in [0.0, 0.125, 0.5, 1.0] {
        for joint in &names(&arm)[1..4] {
            // BVH writes underscores for spaces.
            let own = names(back).into_iter().find(|name| name.replace('_', " ") == *joint).expect(joint);
            near(place(back, own, time), place(&arm, joint, time));
        }
        for (own, wanted) in back.scene.meshes.iter().zip(&arm.scene.meshes) {
            let wanted = wanted.posed_positions(&world_at(&arm.scene, time));
            own.posed_positions(&world_at(&back.scene, time))
                .into_iter()
                .zip(wanted)
                .for_each(|(own, wanted)| near(own, wanted));
        }
    }
}

#[test]
fn any_format_goes_to_any_other_with_its_motion_and_skin() {
    for (first, second) in WHOLE.into_iter().flat_map(|first| WHOLE.map(|second| (first, second))) {
        let back = through(second, &through(first, &arm()));
        plays_like_the_arm(&back);
        let clip = &back.scene.clips[0];
        assert_eq!((&*clip.name, clip.fps, clip.timeline().frames), ("walk", 24.0, 25), "{first:?} {second:?}");
        assert_eq!(back.scene.meshes.len(), usize::from(first.holds_meshes() && second.holds_meshes()));
    }
}

#[test]
fn curves_morphs_and_textures_travel() {
    for format in [Format::Glb, Format::Gltf, Format::Fbx, Format::Usdz] {
        let (arm, back) = (arm().scene, through(format, &arm()));
        assert_eq!(curve(&back, "smile.L", 0.5), (CurveTarget::Morph, 0.5), "{format:?}");
        assert_eq!(curve(&back, "foot down", 0.25), (CurveTarget::Custom, 0.25), "{format:?}");
        let smiling = |scene: &rigcast_anim::Scene| {
            let mut mesh = scene.meshes[0].clone();
            mesh.positions[1] += mesh.morphs[0].offsets[1];
            mesh.posed_positions(&world_at(scene, 0.5))[1]
        };
        near(smiling(&back.scene), smiling(&arm));
        assert_eq!(back.scene.meshes[0].uv_sets, arm.meshes[0].uv_sets);
        assert_eq!(&*back.scene.materials[0].maps[&rigcast_anim::MapKind::BaseColor].texture.bytes, b"\x89PNG pixels");
        let alone = read(&format!("a.{}", format.extension()), write(format, &Asset::from_scene(arm), false).bytes);
        assert_eq!(curve(&alone, "smile.L", 0.5).1, 0.5, "{format:?}");
    }
}

#[test]
fn a_floor_root_is_added_in_every_format_and_moves_nothing() {
    for (from, to) in WHOLE.into_iter().flat_map(|from| [(from, from), (from, Format::Glb)]) {
        let target = through(from, &arm());
        let rooted =
            target.with_root(target.scene.skeleton.find("mixamorig:Hips").unwrap(), "root", Vec3::new(0.1, 0.0, 0.2));
        let back = through(to, &rooted);
        plays_like_the_arm(&back);
        let skeleton = &back.scene.skeleton;
        let root = skeleton.parent(skeleton.find("mixamorig:Hips").unwrap()).unwrap();
        assert_eq!((skeleton.name(root), skeleton.joints()[root].kind), ("root", rigcast_anim::JointKind::Bone));
        near(place(&back, "root", 0.0), [0.1, 0.0, 0.2]);
    }
}

#[test]
fn the_same_input_gives_the_same_bytes() {
    for format in WHOLE {
        let [first, second] = [(); 2].map(|()| write(format, &through(format, &arm()), true).bytes);
        assert!(first == second, "{format:?}");
    }
}

#[test]
fn still_clips_and_clips_of_one_name_all_survive() {
    let mut arm = arm();
    let still = Clip {
        joints: vec![JointTracks::default(); 5],
        curves: Vec::new(),
        duration: 0.5,
        ..arm.scene.clips[0].clone()
    };
    arm.scene.clips.push(still);
    for format in WHOLE.into_iter().filter(|format| format.holds_several_clips()) {
        let durations: Vec<f64> = through(format, &arm).scene.clips.iter().map(|clip| clip.duration).collect();
        assert_eq!(durations, [1.0, 0.5], "{format:?}");
    }
}
