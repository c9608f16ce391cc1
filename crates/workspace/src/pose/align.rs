//! Turns one character's joints to lie as another's do.

use glam::{Mat3, Quat, Vec3};
use rigcast_rig::{Digit, Part};

use super::posed::{Posed, rotation};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AlignBy {
    /// Each bone points as the other's does. Feet keep their soles as flat as the other's.
    #[default]
    Direction,
    /// Each joint's own axes point as the other's do.
    LocalAxes,
    /// Each joint is turned from its rest, about the world's axes, as the other's is from its own.
    GlobalAxes,
    /// The long axis of each joint's skin points as the other's does.
    Mesh,
}

/// A joint, and what it is aligned to.
struct Link {
    joint: usize,
    other: usize,
    /// Where each one's bone ends, if both have such a joint.
    ends: Option<(usize, usize)>,
    is_foot: bool,
}

/// Aligns the joints that `chosen` takes and that lie in one of the `chains`, each of which is a
/// name in `posed` and one in `other`. Returns how many it aligned.
pub(super) fn align(
    posed: &mut Posed<'_>,
    other: &Posed<'_>,
    chains: &[(String, String)],
    by: AlignBy,
    chosen: impl Fn(usize) -> bool,
) -> usize {
    let pelvises = (posed.loaded.character.pelvis(), other.loaded.character.pelvis());
    let mut links = vec![Link { joint: pelvises.0, other: pelvises.1, ends: None, is_foot: false }];
    links.extend(chains.iter().flat_map(|(own, others)| chain_links(posed, other, own, others)));
    links.retain(|link| chosen(link.joint));
    links.sort_by_cached_key(|link| posed.ancestors_and_self(link.joint).count());
    let skins = (by == AlignBy::Mesh).then(|| (long_axes(posed), long_axes(other)));

    let mut count = 0;
    for Link { joint, other: twin, ends, is_foot } in links {
        let bones = ends.map(|(end, twins)| (posed.at(end) - posed.at(joint), other.at(twins) - other.at(twin)));
        let arc =
            |(own, wanted): (Vec3, Vec3)| Some(Quat::from_rotation_arc(own.try_normalize()?, wanted.try_normalize()?));
        let as_turned = other.turn(twin) * posed.turn(joint).inverse();
        let turn = match (by, &skins) {
            (AlignBy::LocalAxes, _) => Some(rotation(other.world[twin]) * rotation(posed.world[joint]).inverse()),
            (AlignBy::GlobalAxes, _) => Some(as_turned),
            _ if is_foot => Some(as_turned),
            (_, Some((own, others))) => {
                // An axis has no sign, and a squat piece of skin may be longest across its bone.
                let along = |axis: Option<Vec3>, turn: Quat, bone: Option<Vec3>| {
                    let Some(axis) = axis.map(|axis| turn * axis) else { return bone };
                    let lean = bone.map_or(1.0, |bone| axis.dot(bone.normalize_or_zero()));
                    if lean.abs() > 0.7 { Some(axis * lean.signum()) } else { bone }
                };
                let own = along(own[joint], posed.turn(joint), bones.map(|bones| bones.0));
                own.zip(along(others[twin], other.turn(twin), bones.map(|bones| bones.1)))
                    .filter(|_| joint != pelvises.0)
                    .and_then(arc)
            }
            (_, None) => bones.and_then(arc),
        };
        if let Some(turn) = turn {
            posed.rotate(joint, turn);
            count += 1;
        }
    }
    count
}

/// The chains that may carry on from a chain's last joint, the likeliest first.
fn sequels(chain: &str) -> Vec<String> {
    let parts = match Part::from_chain_name(chain) {
        Some(Part::Spine) => vec![Part::Neck, Part::Head],
        Some(Part::Neck) => vec![Part::Head],
        Some(Part::Clavicle(side)) => vec![Part::Arm(side)],
        Some(Part::Arm(side)) => vec![Part::Finger(side, Digit::Middle), Part::Finger(side, Digit::Index)],
        Some(Part::Metacarpal(side, digit)) => vec![Part::Finger(side, digit)],
        _ => Vec::new(),
    };
    parts.into_iter().map(Part::chain_name).collect()
}

/// Chains of one count pair joint to joint, and others by their share of the length.
fn chain_links(posed: &Posed<'_>, other: &Posed<'_>, own_name: &str, other_name: &str) -> Vec<Link> {
    let (mut own, mut others) = (posed.loaded.chain(own_name), other.loaded.chain(other_name));
    let (count, last_twin) = (own.len(), others.last().copied());
    let starts = |name: &String| Some((*posed.loaded.chain(name).first()?, *other.loaded.chain(name).first()?));
    if let Some((end, others_end)) = sequels(own_name).iter().filter(|_| own_name == other_name).find_map(starts) {
        own.push(end);
        others.push(others_end);
    }
    let shares = |posed: &Posed<'_>, joints: &[usize]| {
        let lengths: Vec<f32> = joints.windows(2).map(|bone| posed.at(bone[0]).distance(posed.at(bone[1]))).collect();
        let total = lengths.iter().sum::<f32>().max(f32::MIN_POSITIVE);
        (0..=lengths.len()).map(|place| lengths[..place].iter().sum::<f32>() / total).collect::<Vec<f32>>()
    };
    let (own_shares, other_shares) = (shares(posed, &own), shares(other, &others));
    let is_leg = posed.loaded.character.legs().contains(&own_name);
    let link = |place: usize| {
        let is_foot = is_leg && place + 1 == count;
        let Some(&end) = own.get(place + 1).filter(|_| others.len() > 1) else {
            return Some(Link { joint: own[place], other: last_twin?, ends: None, is_foot });
        };
        let middle = own_shares[place].midpoint(own_shares[place + 1]);
        let by_share = other_shares[1..others.len() - 1].partition_point(|&share| share <= middle);
        let twin = if own.len() == others.len() { place } else { by_share };
        Some(Link { joint: own[place], other: others[twin], ends: Some((end, others[twin + 1])), is_foot })
    };
    (0..count).filter_map(link).collect()
}

/// For each joint, the direction at rest in which the skin that it mostly moves is longest,
/// pointing away from the joint.
fn long_axes(posed: &Posed<'_>) -> Vec<Option<Vec3>> {
    let rest = Posed::new(posed.loaded, Default::default());
    let mut skins: Vec<Vec<Vec3>> = vec![Vec::new(); rest.world.len()];
    for mesh in &posed.loaded.asset.scene.meshes {
        for (vertex, place) in mesh.posed_positions(&rest.world).into_iter().enumerate() {
            let heaviest = mesh.joints_of(vertex).max_by(|a, b| a.1.total_cmp(&b.1)).map(|(joint, _)| joint);
            let is_twist = |joint: &usize| posed.loaded.spec.twist.contains(&rest.labels[*joint]);
            let owner = heaviest.and_then(|joint| rest.ancestors_and_self(joint).find(|joint| !is_twist(joint)));
            owner.into_iter().for_each(|joint| skins[joint].push(place));
        }
    }
    let long_axis = |(joint, skin): (usize, &Vec<Vec3>)| {
        let centre = skin.iter().sum::<Vec3>() / skin.len() as f32;
        let outer = |offset: Vec3| Mat3::from_cols(offset * offset.x, offset * offset.y, offset * offset.z);
        let spread: Mat3 = skin.iter().map(|place| outer(*place - centre)).sum();
        let outward = (centre - rest.at(joint)).try_normalize()?;
        let axis = (0..64).try_fold(outward, |axis, _| (spread * axis).try_normalize())?;
        // The axis of a round piece, such as a head, is an accident of its modelling.
        let (along, all) = (axis.dot(spread * axis), spread.x_axis.x + spread.y_axis.y + spread.z_axis.z);
        (along > 0.65 * all).then(|| axis * axis.dot(outward).signum())
    };
    skins.iter().enumerate().map(long_axis).collect()
}
