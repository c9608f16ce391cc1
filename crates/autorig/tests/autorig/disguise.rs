//! Ways to make a scene look like another's, which must not change what is found in it.

use std::collections::BTreeMap;

use glam::{Quat, Vec3};
use rigcast_anim::{Hints, Joint, JointKind, JointTracks, Scene, Skeleton, Transform};
use rigcast_autorig::{Detection, detect};

use crate::sketch::skin;

/// A scene, and the joints that some of its roles must go to.
#[derive(Clone)]
pub struct Case {
    pub scene: Scene,
    pub roles: BTreeMap<String, usize>,
    /// What the joints were called before they were renamed.
    pub true_names: Vec<String>,
}

impl Case {
    pub fn new(scene: Scene, roles: BTreeMap<String, usize>) -> Self {
        Self { scene, roles, true_names: Vec::new() }
    }

    pub fn detect(&self) -> Detection {
        detect(&self.scene).unwrap()
    }

    /// One line for each role that went elsewhere.
    pub fn mistakes(&self) -> Vec<String> {
        let found = match detect(&self.scene) {
            Ok(found) => found.roles,
            Err(error) => return vec![error.to_string()],
        };
        let known_as = |&joint: &usize| self.true_names.get(joint).map_or(self.scene.skeleton.name(joint), |name| name);
        let name = |joint: Option<&usize>| joint.map_or("nothing", known_as);
        let wrong = self.roles.iter().filter(|(role, joint)| found.get(*role) != Some(joint));
        wrong.map(|(role, joint)| format!("{role}: {}, not {}", name(found.get(role)), name(Some(joint)))).collect()
    }

    pub fn only(mut self, keep: impl Fn(&str) -> bool) -> Self {
        self.roles.retain(|role, _| keep(role));
        self
    }

    pub fn limbs_and_head(self) -> Self {
        self.only(|role| ["Arm", "Leg", "Hand", "Foot", "head"].iter().any(|end| role.ends_with(end)))
    }

    /// The joints in a new order, which lists each one's old index, or a new joint.
    fn reordered(&self, order: Vec<Result<usize, Joint>>) -> Self {
        let old = &self.scene;
        let mut place = vec![0; old.skeleton.len()];
        order.iter().enumerate().for_each(|(new, entry)| entry.iter().for_each(|&old| place[old] = new));
        let added_top = order[0].is_err().then_some(0);
        let mut scene = Scene { skeleton: Skeleton::default(), ..old.clone() };
        for entry in &order {
            scene.skeleton.push(entry.clone().map_or_else(
                |new| new,
                |joint| {
                    let parent = old.skeleton.parent(joint).map(|parent| place[parent]).or(added_top);
                    Joint { parent, ..old.skeleton.joints()[joint].clone() }
                },
            ));
        }
        for clip in &mut scene.clips {
            let tracks = |entry: &Result<usize, Joint>| entry.as_ref().ok().map(|&joint| clip.joints[joint].clone());
            clip.joints = order.iter().map(|entry| tracks(entry).unwrap_or_default()).collect();
        }
        for mesh in &mut scene.meshes {
            mesh.node = place[mesh.node];
            mesh.skin.iter_mut().for_each(|binding| binding.joint = place[binding.joint]);
        }
        scene.hints.roles.values_mut().for_each(|joint| *joint = place[*joint]);
        Self::new(scene, self.roles.iter().map(|(role, &joint)| (role.clone(), place[joint])).collect())
    }

    /// Joints in a random order, called `bone_N`, and no table of roles.
    pub fn scrambled(&self, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let skeleton = &self.scene.skeleton;
        let children = skeleton.children();
        let mut ready: Vec<usize> = (0..skeleton.len()).filter(|&joint| skeleton.parent(joint).is_none()).collect();
        let mut order = Vec::new();
        while !ready.is_empty() {
            let joint = ready.swap_remove(random.usize(..ready.len()));
            ready.extend(&children[joint]);
            order.push(Ok(joint));
        }
        let mut case = self.reordered(order);
        case.true_names = case.scene.skeleton.joints().iter().map(|joint| joint.name.clone()).collect();
        (0..skeleton.len()).for_each(|joint| case.scene.skeleton.rename(joint, format!("bone_{joint}")));
        case.scene.hints.roles.clear();
        case
    }

    /// The same names, dealt out to other joints.
    pub fn misnamed(&self, seed: u64) -> Self {
        let mut case = self.clone();
        let mut names: Vec<String> = self.scene.skeleton.joints().iter().map(|joint| joint.name.clone()).collect();
        fastrand::Rng::with_seed(seed).shuffle(&mut names);
        names.into_iter().enumerate().for_each(|(joint, name)| case.scene.skeleton.rename(joint, name));
        case.scene.hints.roles.clear();
        case
    }

    /// Under a new node that turns and scales it, with nothing declared.
    pub fn under(&self, rotation: Quat, scale: Vec3) -> Self {
        let rest = Transform { rotation, scale, ..Transform::IDENTITY };
        let top = Joint { name: "stage".into(), parent: None, rest, kind: JointKind::Other };
        let mut case = self.reordered([Err(top)].into_iter().chain((0..self.scene.skeleton.len()).map(Ok)).collect());
        case.scene.hints = Hints::default();
        case
    }

    pub fn without_meshes(mut self) -> Self {
        self.scene.meshes.clear();
        self
    }

    pub fn without_clips(mut self) -> Self {
        self.scene.clips.clear();
        self
    }

    /// With hair, a skirt, wings, a tail, a sword, a face and IK markers, sized to the body.
    pub fn dressed(&self) -> Self {
        let space = self.detect().rig.space();
        let world = self.scene.skeleton.rest_world();
        let at = |role: &str| Vec3::from(world[self.roles[role]].translation);
        let leg = at("leftUpperLeg").distance(at("leftLowerLeg")) + at("leftLowerLeg").distance(at("leftFoot"));
        let to_file = |offset: Vec3| space.file_to_model_rotation().inverse() * offset * leg;
        let mut case = self.clone();
        let mut strand = |name: &str, parent: usize, start: Vec3, step: Vec3, count: usize| {
            let (mut parent, mut offset) = (parent, start);
            let to_local = world[parent].inverse();
            for link in 0..count {
                let rest = Transform::from_translation(to_local.transform_vector3(to_file(offset)));
                let joint = Joint { name: format!("{name}_{link}"), parent: Some(parent), rest, kind: JointKind::Bone };
                parent = case.scene.skeleton.push(joint);
                case.scene.clips.iter_mut().for_each(|clip| clip.joints.push(JointTracks::default()));
                offset = step;
            }
        };
        let (hips, head) = (self.roles["hips"], self.roles["head"]);
        let chest = self.roles.get("chest").copied().unwrap_or(self.roles["spine"]);
        for (side, x) in [("l", 1.0), ("r", -1.0)] {
            let v = |across: f32, up: f32, ahead: f32| Vec3::new(across * x, up, ahead);
            strand(&format!("hair_{side}"), head, v(0.12, 0.15, -0.05), v(0.04, -0.2, -0.02), 6);
            strand(&format!("eye_{side}"), head, v(0.04, 0.08, 0.09), Vec3::ZERO, 1);
            strand(&format!("brow_{side}"), head, v(0.03, 0.11, 0.1), v(0.02, 0.0, 0.0), 3);
            strand(&format!("wing_{side}"), chest, v(0.08, 0.15, -0.15), v(0.3, 0.12, -0.12), 4);
            for (panel, ahead) in [("front", 0.15), ("side", 0.0), ("back", -0.15)] {
                let across = 0.22 - 0.8 * f32::abs(ahead);
                strand(&format!("skirt_{panel}_{side}"), hips, v(across, 0.0, ahead), v(0.03, -0.2, ahead / 4.0), 4);
            }
            strand(&format!("ik_pole_{side}"), hips, v(0.1, -0.5, 0.6), Vec3::ZERO, 1);
        }
        strand("tail", hips, Vec3::new(0.0, 0.0, -0.12), Vec3::new(0.0, -0.08, -0.18), 6);
        strand("weapon", self.roles["rightHand"], Vec3::new(-0.08, 0.0, 0.0), Vec3::new(0.0, 0.0, 0.6), 3);
        if !case.scene.meshes.is_empty() {
            case.scene.meshes.push(skin(world.len()..case.scene.skeleton.len()));
        }
        case
    }
}

/// Fails with every mistake of every case, so that one run shows them all.
pub fn assert_all(cases: impl IntoIterator<Item = (String, Case)>) {
    let mut cases = cases.into_iter().peekable();
    assert!(cases.peek().is_some(), "there are no cases");
    let lines = cases.map(|(name, case)| (name, case.mistakes())).filter(|(_, wrong)| !wrong.is_empty());
    let lines: Vec<String> = lines.map(|(name, wrong)| format!("{name}: {}", wrong.join("; "))).collect();
    assert!(lines.is_empty(), "\n{}", lines.join("\n"));
}
