//! What a mesh keeps when it changes format.

use std::io::Cursor;

use glam::{Affine3A, Vec2, Vec3};
use image::{ImageFormat, Rgb, RgbImage};
use rigcast_anim::{Joint, JointKind, MapKind, SkinBinding, Texture, TextureMap, Transform};
use rigcast_formats::{Asset, Format};

use crate::support::*;

const WITH_MESHES: [Format; 3] = [Format::Glb, Format::Fbx, Format::Usdz];

fn via_each_pair(asset: &Asset, check: impl Fn(&Asset, &str)) {
    for (first, second) in WITH_MESHES.into_iter().flat_map(|first| WITH_MESHES.map(|second| (first, second))) {
        check(&through(second, &through(first, asset)), &format!("{first:?} then {second:?}"));
    }
}

fn flat(name: &str, color: [u8; 3], format: ImageFormat) -> TextureMap {
    let mut bytes = Cursor::new(Vec::new());
    RgbImage::from_pixel(2, 2, Rgb(color)).write_to(&mut bytes, format).unwrap();
    TextureMap::new(Texture {
        name: name.into(),
        mime_type: format.to_mime_type().into(),
        bytes: bytes.into_inner().into(),
    })
}

#[test]
fn every_weight_and_uv_set_and_a_morphs_rest_weight_stay() {
    let mut scene = arm().scene;
    scene.clips.clear();
    for number in 0..4 {
        let helper = Joint {
            name: format!("helper{number}"),
            parent: Some(1),
            rest: Transform::IDENTITY,
            kind: JointKind::Bone,
        };
        let joint = scene.skeleton.push(helper);
        let mesh_to_joint: Affine3A = scene.skeleton.rest_world()[joint].inverse();
        scene.meshes[0].skin.push(SkinBinding { joint, mesh_to_joint });
    }
    let mesh = &mut scene.meshes[0];
    (mesh.influences[0], mesh.weights[0]) = ([0, 1, 2, 3], [0.4, 0.3, 0.2, 0.1]);
    mesh.minor_weights = vec![vec![(4, 0.08), (5, 0.06), (6, 0.04)], Vec::new(), Vec::new()];
    mesh.uv_sets.push(vec![Vec2::splat(0.25), Vec2::splat(0.5), Vec2::Y]);
    mesh.morphs[0].weight = 0.5;
    let asset = Asset::from_scene(scene);
    let weights = |asset: &Asset| {
        let (mesh, skeleton) = (&asset.scene.meshes[0], &asset.scene.skeleton);
        let named = |(slot, weight): (u16, f32)| {
            (skeleton.name(mesh.skin[slot as usize].joint).to_owned(), (weight * 1e3).round() as u32)
        };
        mesh.all_weights(0).map(named).collect::<std::collections::BTreeMap<_, _>>()
    };
    via_each_pair(&asset, |back, route| {
        assert_eq!(weights(back), weights(&asset), "{route}");
        assert_eq!(back.scene.meshes[0].uv_sets, asset.scene.meshes[0].uv_sets, "{route}");
        // USD holds a weight only in a clip.
        let in_clip = (!back.scene.clips.is_empty()).then(|| curve(back, "smile.L", 0.0).1);
        assert_eq!(in_clip.unwrap_or(back.scene.meshes[0].morphs[0].weight), 0.5, "{route}");
    });
}

#[test]
fn every_pbr_texture_stays_and_tga_becomes_png() {
    let maps = [
        (MapKind::BaseColor, flat("color.tga", [200, 10, 20], ImageFormat::Tga)),
        (MapKind::Normal, flat("normal.png", [128, 127, 255], ImageFormat::Png)),
        (MapKind::Metallic, flat("metal.png", [30; 3], ImageFormat::Png)),
        (MapKind::Roughness, flat("rough.tga", [90; 3], ImageFormat::Tga)),
        (MapKind::Occlusion, flat("ao.png", [240; 3], ImageFormat::Png)),
        (MapKind::Emissive, flat("glow.png", [5, 6, 7], ImageFormat::Png)),
    ];
    let pixel = |map: &TextureMap, format| {
        image::load_from_memory_with_format(&map.texture.bytes, format).unwrap().into_rgba8()[(0, 0)]
    };
    let mut scene = arm().scene;
    scene.materials[0].maps = maps.clone().into();
    scene.materials[0].emissive = Vec3::ONE.into();
    via_each_pair(&Asset::from_scene(scene), |back, route| {
        for (kind, map) in &maps {
            let own = back.scene.materials[0].maps.get(kind).unwrap_or_else(|| panic!("{route}: no {kind:?}"));
            let (found, wanted) = (
                pixel(own, ImageFormat::Png),
                pixel(map, ImageFormat::from_mime_type(&map.texture.mime_type).unwrap()),
            );
            assert!(own.channel.map_or(found == wanted, |channel| found[channel] == wanted[0]), "{route}: {kind:?}");
        }
    });
}
