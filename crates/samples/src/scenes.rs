//! The sample scenes: a handshake, a box that is passed, a chair and a ramp.

use glam::{Affine3A, Vec3};
use rigcast_anim::{Mesh, Scene, Skeleton, Transform};
use rigcast_formats::WriteError;
use rigcast_puppet::{Motion, Pose, SceneMotion, clip_of};

use crate::{CLIP_FOLDER, Mannequin, glb, props, scene};

impl Mannequin {
    /// The skeleton with no skin, playing its part of a scene. The one who gives has the `Box`.
    pub fn playing(&self, name: &str, motion: SceneMotion, is_partner: bool) -> Scene {
        let (nodes, body) = (self.style.nodes(), self.proportions);
        let placed = if is_partner { SceneMotion::opposite(&body) } else { Affine3A::IDENTITY };
        let passed = |frame: usize| (motion == SceneMotion::Give).then(|| SceneMotion::passed_box(&body, frame));
        let skeleton = self.skeleton(passed(0).map(|place| ("Box", place)));
        let world = |(frame, pose): (usize, &Pose)| {
            self.style.world(&nodes, pose).into_iter().map(|matrix| placed * matrix).chain(passed(frame)).collect()
        };
        let clips = vec![clip_of(name, &skeleton, motion.poses(body).iter().enumerate().map(world))];
        let (meshes, materials) =
            passed(0).into_iter().map(|_| props::prop(Motion::Carry, &body, 0.0, nodes.len())).unzip();
        Scene { clips, meshes, materials, ..scene(skeleton) }
    }
}

/// A strip of ground, two metres wide, through points that are each metres forward and up.
pub fn ground(profile: &[[f32; 2]]) -> Scene {
    let mut ground = scene(Skeleton::default());
    let node = ground.add_node("Ground", None, Transform::IDENTITY);
    let positions =
        profile.iter().flat_map(|&[forward, up]| [-1.0, 1.0].map(|side| Vec3::new(side, up, forward))).collect();
    let quads = (0..2 * (profile.len() as u32 - 1)).step_by(2);
    let triangles =
        quads.flat_map(|first| [[first, first + 2, first + 1], [first + 1, first + 2, first + 3]]).collect();
    ground.meshes.push(Mesh { name: "Ground".into(), node, positions, triangles, ..Mesh::default() });
    ground
}

/// Level for half a metre, and then up at 10 degrees.
pub fn ramp() -> Scene {
    ground(&[[-1.0, 0.0], [0.5, 0.0], [4.5, 0.705]])
}

/// Each asset of the sample scenes but the characters, by its path in the workspace.
pub fn scene_files() -> Result<Vec<(String, Vec<u8>)>, WriteError> {
    let (actor, mut walk) = (Mannequin::ACTOR, Mannequin::ACTOR.performing(Motion::Walk));
    walk.clips[0].name = "ramp".into();
    let scenes = [
        (format!("{CLIP_FOLDER}/handshake.glb"), actor.playing("handshake", SceneMotion::Handshake, false)),
        (format!("{CLIP_FOLDER}/pass.glb"), actor.playing("pass", SceneMotion::Give, false)),
        (format!("{CLIP_FOLDER}/chair.glb"), actor.playing("chair", SceneMotion::Sit, false)),
        (format!("{CLIP_FOLDER}/ramp.glb"), walk),
        ("assets/partners/handshake.glb".into(), actor.playing("handshake", SceneMotion::Handshake, true)),
        ("assets/partners/pass.glb".into(), actor.playing("pass", SceneMotion::Take, true)),
        ("assets/ground/ramp.glb".into(), ramp()),
    ];
    scenes.into_iter().map(|(file, scene)| Ok((file, glb(scene)?))).collect()
}
