//! Generates the sample characters and clips. `rigcast init --sample` and the `write_assets` example
//! write them to files, and tests take them from here, with any proportions.
//!
//! Internal to rigcast: no API is promised.

mod anatomy;
mod loft;
mod looks;
mod props;
mod scenes;
mod skin;
mod style;

use glam::Affine3A;
use rigcast_anim::{Axis, Clip, Hints, JointKind, Scene, Skeleton};
use rigcast_formats::{Asset, Format, WriteError, WriteOptions};
use rigcast_puppet::{Pose, clip_of, skeleton_of};

pub use rigcast_puppet::{Motion, Proportions, SceneMotion};
pub use scenes::{ground, ramp, scene_files};
pub use style::Style;

use looks::Paint;

pub const CHARACTER_FOLDER: &str = "assets/characters";
pub const CLIP_FOLDER: &str = "assets/clips";

/// The motions that are sample clips.
pub const CLIPS: [Motion; 7] =
    [Motion::Idle, Motion::Wave, Motion::Walk, Motion::Reach, Motion::Clap, Motion::HandsOnHips, Motion::Carry];

/// Every scene is Y-up, faces +Z and measures its world in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mannequin {
    pub style: Style,
    pub proportions: Proportions,
}

impl Mannequin {
    /// Performs the sample clips.
    pub const ACTOR: Self = Self { style: Style::Plain, proportions: Proportions::ADULT };
    /// Has the actor's proportions.
    pub const SLIM: Self = Self { style: Style::Mixamo, proportions: Proportions::ADULT };
    /// Long in the shin and the arm, and broad in the shoulder.
    pub const TALL: Self = Self {
        style: Style::Unreal,
        proportions: Proportions {
            thigh: 0.46,
            shin: 0.51,
            foot: 0.295,
            hip_width: 0.185,
            torso: 0.58,
            shoulder_width: 0.44,
            upper_arm: 0.34,
            forearm: 0.315,
            hand: 0.205,
            neck: 0.115,
            head: 0.24,
            girth: 1.06,
            belly: 0.0,
        },
    };
    pub const STOUT: Self = Self {
        style: Style::Daz,
        proportions: Proportions {
            thigh: 0.31,
            shin: 0.28,
            foot: 0.26,
            hip_width: 0.225,
            torso: 0.52,
            shoulder_width: 0.45,
            upper_arm: 0.265,
            forearm: 0.24,
            hand: 0.18,
            neck: 0.07,
            head: 0.26,
            girth: 1.27,
            belly: 0.11,
        },
    };
    pub const CHARACTERS: [(&str, Self); 3] = [("slim", Self::SLIM), ("tall", Self::TALL), ("stout", Self::STOUT)];

    /// Skinned, with no clips.
    pub fn character(&self) -> Scene {
        let (nodes, rest) = (self.style.nodes(), self.style.rest(self.proportions));
        let meshes = skin::meshes(&nodes, &self.style.world(&nodes, &rest), &rest, nodes.len());
        let materials = Paint::ALL.map(|paint| paint.material(self.style)).into();
        Scene { meshes, materials, ..scene(self.skeleton(Some(("body", Affine3A::IDENTITY)))) }
    }

    /// A clip for the skeleton of [`Self::character`].
    pub fn clip(&self, motion: Motion) -> Clip {
        let skeleton = self.skeleton(Some(("body", Affine3A::IDENTITY)));
        self.keys(motion, &skeleton, |_| Some(Affine3A::IDENTITY))
    }

    /// The skeleton with no skin, playing one clip. A prop is a node with a mesh: `Button` or `Box`.
    pub fn performing(&self, motion: Motion) -> Scene {
        let prop = motion.prop(&self.style.rest(self.proportions)).map(|place| {
            let node = self.style.nodes().len();
            (props::prop(motion, &self.proportions, place.translation.y, node), place)
        });
        let skeleton = self.skeleton(prop.as_ref().map(|((mesh, _), place)| (mesh.name.as_str(), *place)));
        let clips = vec![self.keys(motion, &skeleton, |pose| motion.prop(pose))];
        let (meshes, materials) = prop.into_iter().map(|(prop, _)| prop).unzip();
        Scene { clips, meshes, materials, ..scene(skeleton) }
    }

    /// The style's rig from the repository, without the keys that only a rig's file has. For tests and examples.
    pub fn rig_toml(&self) -> String {
        let name = match self.style {
            Style::Plain => "actor",
            Style::Mixamo => "slim",
            Style::Unreal => "tall",
            Style::Daz => "stout",
        };
        let path = format!("{}/../../rigs/{name}.toml", env!("CARGO_MANIFEST_DIR"));
        let file = std::fs::read_to_string(path).expect("the repository has the sample rigs");
        let kept =
            file.lines().filter(|line| !["format ", "asset ", "leg_length "].iter().any(|key| line.starts_with(key)));
        kept.collect::<Vec<_>>().join("\n")
    }

    /// `extra` is one more node, at the top of the tree.
    fn skeleton(&self, extra: Option<(&str, Affine3A)>) -> Skeleton {
        let nodes = self.style.nodes();
        let mut world = self.style.world(&nodes, &self.style.rest(self.proportions));
        world.extend(extra.map(|(_, place)| place));
        let joints = nodes.into_iter().map(|node| (node.name, node.parent, node.kind));
        skeleton_of(joints.chain(extra.map(|(name, _)| (name.to_owned(), None, JointKind::Other))), &world)
    }

    fn keys(&self, motion: Motion, skeleton: &Skeleton, extra: impl Fn(&Pose) -> Option<Affine3A>) -> Clip {
        let nodes = self.style.nodes();
        let world = |pose: &Pose| self.style.world(&nodes, pose).into_iter().chain(extra(pose)).collect();
        clip_of(motion.name(), skeleton, motion.poses(self.proportions).iter().map(world))
    }
}

/// Each sample asset, by its path in the workspace.
pub fn files() -> Result<Vec<(String, Vec<u8>)>, WriteError> {
    let characters =
        Mannequin::CHARACTERS.map(|(name, who)| (format!("{CHARACTER_FOLDER}/{name}.glb"), who.character()));
    let clips =
        CLIPS.map(|motion| (format!("{CLIP_FOLDER}/{}.glb", motion.name()), Mannequin::ACTOR.performing(motion)));
    characters.into_iter().chain(clips).map(|(file, scene)| Ok((file, glb(scene)?))).collect()
}

/// A scene, with its meshes and clips, as a GLB file.
pub fn glb(scene: Scene) -> Result<Vec<u8>, WriteError> {
    let asset = Asset::from_scene(scene);
    let options = WriteOptions { mesh: true, ..WriteOptions::default() };
    Ok(rigcast_formats::write(Format::Glb, &asset, &asset.scene.clips, &options)?.bytes)
}

fn scene(skeleton: Skeleton) -> Scene {
    let hints = Hints { up: Some(Axis::Y), forward: Some(Axis::Z), unit: Some(1.0), ..Hints::default() };
    Scene { skeleton, hints, ..Scene::default() }
}
