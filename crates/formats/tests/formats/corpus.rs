use std::path::{Path, PathBuf};

use glam::Vec3;
use rigcast_formats::{Asset, ReadOptions};

use crate::support::*;

fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

#[test]
#[ignore = "needs RIGCAST_CORPUS"]
fn every_file_is_read_as_one_character() {
    let corpus = corpus();
    let readable: Vec<PathBuf> = files(&corpus).into_iter().filter(|path| rigcast_formats::is_readable(path)).collect();
    assert!(!readable.is_empty());
    for path in readable {
        let scene = rigcast_formats::read(&path, &ReadOptions::default()).unwrap().scene;
        assert!(scene.skeleton.len() > 2, "{path:?}");
        let holds = |folder: &str| path.starts_with(corpus.join(folder));
        assert!(!holds("motion") || !scene.clips.is_empty(), "{path:?}");
        assert!(!holds("characters") || !scene.meshes.is_empty(), "{path:?}");
        assert!(
            scene.clips.iter().all(|clip| [24.0, 25.0, 30.0, 60.0, 100.0, 120.0].contains(&clip.fps)),
            "{path:?}: {:?}",
            scene.clips.iter().map(|clip| clip.fps).collect::<Vec<_>>()
        );
    }
}

#[test]
#[ignore = "needs RIGCAST_CORPUS"]
fn one_figure_has_one_skin_in_glb_draco_and_usdz() {
    let corpus = corpus();
    // Its area, since the three stand differently.
    let area = |file: &str| {
        let Asset { scene, .. } = rigcast_formats::read(&corpus.join(file), &ReadOptions::default()).unwrap();
        let points = scene.meshes[0].posed_positions(&world_at(&scene, 0.5));
        let area = |[a, b, c]: [Vec3; 3]| (b - a).cross(c - a).length();
        scene.meshes[0].triangles.iter().map(|corners| area(corners.map(|corner| points[corner as usize]))).sum::<f32>()
    };
    for file in ["formats/cesium_man_draco/CesiumMan.gltf", "formats/cesium_man.usdz"] {
        assert!((area(file) / area("characters/cesium_man.glb") - 1.0).abs() < 0.01, "{file}");
    }
}
