//! What else a scene shows beside its target: partners, props and the ground.

use std::sync::Arc;

use glam::{Affine3A, Vec3};
use rigcast_anim::{Clip, Scene, Transform};
use rigcast_formats::Asset;
use rigcast_retarget::bake::{SolveOptions, Solved};
use rigcast_review::world_at;
use rigcast_rig::Character;

/// Leg lengths that a slope is drawn beyond the ends of the target's way.
const SLOPE_MARGIN: f32 = 3.0;

pub struct Guest {
    pub asset: Arc<Asset>,
    /// A partner's; a prop has none.
    pub character: Option<Arc<Character>>,
    /// From its file's world to the target's model space.
    pub to_model: Affine3A,
    pub clip: Clip,
}

/// The props of one performer, which come from its source file.
fn props(solved: &Solved, performer: &Character, file: &Asset, to_model: Affine3A) -> Vec<Guest> {
    let own = solved.props.iter().filter_map(|prop| Some((prop, prop.node?)));
    own.map(|(prop, node)| {
        let mut scene = Scene::default();
        let top = scene.add_node(&prop.name, None, Transform::IDENTITY);
        scene.add_rigid_part(file.scene.rigid_part(node), top);
        let joints = vec![prop.keys_in_world(&performer.rig, &solved.clip)];
        let Clip { duration, fps, .. } = solved.clip;
        let clip = Clip { name: prop.name.clone(), duration, fps, joints, curves: Vec::new() };
        Guest { asset: Arc::new(Asset::from_scene(scene)), character: None, to_model, clip }
    })
    .collect()
}

/// `files` are the target's source, and the source and target of each partner.
pub(super) fn of(
    solved: &Solved,
    options: &SolveOptions,
    target: &Character,
    (source, partner_files): (&Asset, &[[Arc<Asset>; 2]]),
) -> Vec<Guest> {
    let mut guests = props(solved, target, source, target.spec().space().file_to_model());
    for ((partner, result), [source, asset]) in options.partners.iter().zip(&solved.partners).zip(partner_files) {
        let Some(solved) = &result.value else { continue };
        let lift = Affine3A::from_translation(Vec3::Y * (target.floor() - partner.target.floor()));
        let to_model = lift * partner.target.spec().space().file_to_model();
        guests.extend(props(solved, &partner.target, source, to_model));
        let (asset, character) = (asset.clone(), Some(partner.target.clone()));
        guests.push(Guest { asset, character, to_model, clip: solved.clip.clone() });
    }
    guests
}

pub(super) fn ground(solved: &Solved, options: &SolveOptions, target: &Character) -> Vec<[Vec3; 3]> {
    let Some(ground) = &options.ground else { return Vec::new() };
    let [start, end] = [0, solved.clip.timeline().frames - 1]
        .map(|frame| Vec3::from(world_at(target, &solved.clip, frame)[target.pelvis()].translation));
    let faces = ground.triangles(start.midpoint(end), 0.5 * start.distance(end) + SLOPE_MARGIN * target.leg_length());
    faces.into_iter().map(|corners| corners.map(|corner| corner + Vec3::Y * target.floor())).collect()
}
