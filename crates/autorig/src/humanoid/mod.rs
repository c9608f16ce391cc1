//! Finds a humanoid: two legs, two arms, and what lies between and beyond them.

mod axes;
mod body;
mod extras;
mod hands;
mod hocks;
pub(crate) mod irregular;
mod limbs;
mod table;
mod trunk;

use rigcast_rig::{Part, Side};

pub(crate) use self::axes::usual_forward;
use self::body::Body;
pub(crate) use self::extras::appendage;
use self::hands::Hand;
use self::limbs::Kind;
use self::trunk::Trunk;
use crate::draft::Draft;
use crate::roles::{ARM_ROLES, LEG_ROLES, REQUIRED_ROLES, finger_roles, sided};
use crate::tree::{Tree, best, cosine, mean};
use crate::{Detection, Uncertainty, creature, followers};

/// A second reading that scores within this of the first is reported to the user.
const AMBIGUITY_MARGIN: f32 = 0.5;

/// Every part of a humanoid, the left side first.
struct Anatomy {
    body: Body,
    trunk: Trunk,
    clavicles: [Option<usize>; 2],
    toes: [Option<usize>; 2],
    hands: [Hand; 2],
}

/// From the file's own table of roles, where it has a sound one.
pub(crate) fn stated(tree: &Tree<'_>) -> Option<Detection> {
    let mut detection = to_detection(tree, &table::read(tree)?, Vec::new());
    detection.roles.clone_from(&tree.evidence.hints.roles);
    detection.family = Some("VRM");
    Some(detection)
}

/// A humanoid with four whole limbs.
pub(crate) struct WholeBody {
    pub detection: Detection,
    pub score: f32,
    /// Whether no other reading need be tried.
    pub is_certain: bool,
    /// Whether joints had to be given other parents to make it whole.
    pub is_rejoined: bool,
}

/// The best one in any of the readings of a hierarchy.
pub(crate) fn find(trees: &[&Tree<'_>]) -> Option<WholeBody> {
    let searched = trees.iter().map(|&tree| (tree, body::search(tree))).filter(|(_, bodies)| !bodies.is_empty());
    let (tree, bodies) = best(searched, |(_, bodies)| bodies[0].0)?;
    let (score, body) = bodies[0];
    let is_certain = [(Kind::Arm, body.arms), (Kind::Leg, body.legs)]
        .into_iter()
        .all(|(kind, pair)| pair.into_iter().all(|limb| limbs::is_certain(tree, kind, limb)));
    Some(WholeBody { detection: describe_best(tree, &bodies)?, score, is_certain, is_rejoined: !tree.moved.is_empty() })
}

/// `bodies` have their scores, and the best comes first.
fn describe_best(tree: &Tree<'_>, bodies: &[(f32, Body)]) -> Option<Detection> {
    let rivals = bodies[1..].iter().take_while(|rival| bodies[0].0 - rival.0 < AMBIGUITY_MARGIN);
    describe(tree, bodies[0].1, &rivals.map(|rival| rival.1).collect::<Vec<_>>())
}

/// `None` if the limbs turn out to be an animal's.
fn describe(tree: &Tree<'_>, mut body: Body, rivals: &[Body]) -> Option<Detection> {
    hocks::find(tree, &mut body);
    body.arms = body.arms.map(|arm| [arm[0], arm[1], hands::wrist(tree, arm)]);
    let rest = tree.evidence.rest();
    let has_more_legs = || {
        body.uprightness(rest) > -0.5
            && std::ptr::eq(body.upright_pose(tree), rest)
            && creature::has_more_legs(tree, body.torso(rest), body.arms[0][1])
    };
    if !is_humanoid(tree, &body) || has_more_legs() {
        return None;
    }
    let mut uncertainties: Vec<Uncertainty> = axes::put_left_first(tree, &mut body).into_iter().collect();
    uncertainties.extend(rivals.iter().filter_map(|rival| ambiguity(tree, &body, rival)).take(1));
    let anatomy = Anatomy {
        trunk: trunk::find(tree, &body)?,
        clavicles: body.arms.map(|arm| trunk::clavicle(tree, &body, arm)),
        toes: body.legs.map(|leg| trunk::toe(tree, &body, leg)),
        hands: body.arms.map(|arm| hands::find(tree, arm)),
        body,
    };
    Some(to_detection(tree, &anatomy, uncertainties))
}

/// Animals have four limbs too, but do not stand upright on two of them alone.
fn is_humanoid(tree: &Tree<'_>, body: &Body) -> bool {
    let (evidence, rest) = (tree.evidence, tree.evidence.rest());
    let Some(hips) = tree.junction(body.legs[0][0], body.legs[1][0]) else { return false };
    let leg = body.leg_length(tree);
    let is_limb = |joint: usize| body.arms.iter().chain(&body.legs).any(|limb| tree.related(joint, limb[0]));
    let mut around_hips = tree.ancestors_and_self(hips).take(2).flat_map(|joint| &tree.children[joint]);
    let has_tail = around_hips.any(|&child| !is_limb(child) && tree.height[child] >= 3 && !tree.is_bare(child));
    let has_hands = body.arms.iter().all(|&arm| hands::find(tree, arm).fingers.len() >= 4);
    let hang = |limb: limbs::Limb| rest[limb[2]] - rest[limb[0]];
    let is_on_all_fours = body.uprightness(rest).abs() < 0.5
        && (0..2).all(|side| cosine(hang(body.arms[side]), hang(body.legs[side])) > 0.85);
    let is_vouched_for = evidence.family.is_some() || (has_hands && !is_on_all_fours);
    let in_motion = mean(evidence.frames().iter().map(|pose| body.uprightness(pose)));
    let at_rest = body.uprightness(rest);
    // With every bone along one axis, even the legs point the same way.
    let is_no_pose = at_rest < -0.5 || cosine(body.side(rest), body.torso(rest)).abs() > 0.7;
    let apart = |joint: usize| rest[body.legs[0][joint]].distance(rest[body.legs[1][joint]]);
    let stride = (apart(2) - apart(0)) / leg;
    let is_sprawled = stride > 0.9 && !is_vouched_for;
    // Birds and kangaroos lean forward, against their tails.
    let least = if has_tail && !is_vouched_for { 0.8 } else { 0.6 };
    let has_wings = body.arms[0].iter().any(|&joint| evidence.names[joint].has(&["wing"]));
    let stands = (at_rest > least && !is_sprawled) || in_motion > least + 0.1;
    (stands && !(has_wings && has_tail)) || (!has_tail && (is_vouched_for || is_no_pose))
}

/// The first role that a rival reading puts in another place.
fn ambiguity(tree: &Tree<'_>, body: &Body, rival: &Body) -> Option<Uncertainty> {
    let near = 0.03 * body.leg_length(tree);
    let limbs =
        [(ARM_ROLES, body.arms, rival.arms), (LEG_ROLES, body.legs, body.hocks.map_or(rival.legs, |_| body.legs))];
    let mut places = limbs.into_iter().flat_map(|limbs| (0..6).map(move |place| (limbs, place / 3, place % 3)));
    places.find_map(|((roles, own, others), side, place)| {
        let joint = own[side][place];
        let other = best(others.map(|limb| limb[place]), |&other| -tree.at(other).distance(tree.at(joint)))?;
        let are_own = !tree.evidence.is_added(joint) && !tree.evidence.is_added(other);
        (are_own && tree.at(other).distance(tree.at(joint)) > near).then(|| Uncertainty {
            subject: sided(Side::BOTH[side], roles[place]),
            reason: format!("chose \"{}\", but \"{}\" fits nearly as well", tree.label(joint), tree.label(other)),
        })
    })
}

fn to_detection(tree: &Tree<'_>, anatomy: &Anatomy, uncertainties: Vec<Uncertainty>) -> Detection {
    let Anatomy { body, trunk, .. } = anatomy;
    let mut draft = Draft::new(tree, trunk.pelvis);
    draft.uncertainties = uncertainties;
    add_trunk(&mut draft, trunk);
    for side in Side::BOTH {
        add_side(&mut draft, anatomy, side);
    }
    extras::tail_and_wings(&mut draft, body, trunk);
    extras::pin_markers(&mut draft, body);
    followers::copies(&mut draft, body.leg_length(tree));
    let arms = body.arms.into_iter().filter(|arm| !tree.evidence.is_added(arm[0]));
    followers::props(&mut draft, &arms.map(|arm| (arm[1], arm[2], limbs::length(tree, arm))).collect::<Vec<_>>());
    trunk.head.into_iter().for_each(|head| extras::face_roles(&mut draft, body, head));
    // A body that is built simply, or is only part of one, has no use for the roles that it lacks.
    let is_whole = body.limbs().all(|limb| !limbs::is_short(tree, limb));
    for role in REQUIRED_ROLES {
        if is_whole && !draft.roles.contains_key(role) {
            draft.uncertainty(role, "no joint was found there, so that part only follows its parent");
        }
    }
    let space = axes::space(&mut draft, body);
    let up = space.up.vector();
    for pose in [body.upright_pose(tree)].into_iter().chain(tree.evidence.frames().first()) {
        if draft.root.is_none() && cosine(body.torso(pose), up) > 0.7 {
            draft.find_root(pose, up, axes::floor(tree, body, pose, up), body.leg_length(tree));
        }
    }
    draft.finish(space)
}

fn add_trunk(draft: &mut Draft<'_>, trunk: &Trunk) {
    let (tree, spine) = (draft.tree, &trunk.spine);
    draft.chain(Part::Spine.chain_name(), spine.iter().copied(), false);
    draft.chain(Part::Neck.chain_name(), trunk.neck.iter().copied(), false);
    draft.chain(Part::Head.chain_name(), trunk.head, false);
    let roles = [
        ("hips", Some(&trunk.pelvis)),
        ("spine", spine.first()),
        ("chest", spine.get(1)),
        ("upperChest", spine.last().filter(|_| spine.len() > 2)),
        ("neck", trunk.neck.first()),
        ("head", trunk.head.as_ref()),
    ];
    draft.roles.extend(roles.into_iter().filter_map(|(role, joint)| Some((role.to_owned(), *joint?))));
    if let Some(&first) = spine.first().filter(|&&first| !tree.is_ancestor_or_self(trunk.pelvis, first)) {
        draft.follows.insert(first, trunk.pelvis);
    }
    if let Some((head, other)) = trunk.head.zip(trunk.other_head) {
        draft.uncertainty(
            "head",
            format!("chose \"{}\", but \"{}\" fits nearly as well", tree.label(head), tree.label(other)),
        );
    }
}

fn add_side(draft: &mut Draft<'_>, anatomy: &Anatomy, side: Side) {
    let (tree, trunk, at) = (draft.tree, &anatomy.trunk, side as usize);
    let (arm, leg, hand) = (anatomy.body.arms[at], anatomy.body.legs[at], &anatomy.hands[at]);
    let mut add = |part: Part, joints: &[usize], roles: &[Option<String>]| {
        draft.chain(part.chain_name(), joints.iter().copied(), matches!(part, Part::Arm(_) | Part::Leg(_)));
        draft.roles.extend(roles.iter().zip(joints).filter_map(|(role, &joint)| Some((role.clone()?, joint))));
    };
    add(Part::Clavicle(side), anatomy.clavicles[at].as_slice(), &[Some(sided(side, "Shoulder"))]);
    let hock = anatomy.body.hocks.map(|hocks| hocks[at]);
    for (part, [top, middle, end], roles, hock) in
        [(Part::Arm(side), arm, ARM_ROLES, None), (Part::Leg(side), leg, LEG_ROLES, hock)]
    {
        let joints = [Some(top), Some(middle).filter(|_| middle != top), hock, Some(end)];
        let roles =
            [Some(roles[0]), Some(roles[1]), None, Some(roles[2])].map(|role| role.map(|role| sided(side, role)));
        let (joints, roles): (Vec<usize>, Vec<_>) =
            joints.into_iter().zip(roles).filter_map(|(joint, role)| Some((joint?, role))).unzip();
        add(part, &joints, &roles);
    }
    add(Part::Toe(side), anatomy.toes[at].as_slice(), &[Some(sided(side, "Toes"))]);
    for finger in &hand.fingers {
        add(Part::Metacarpal(side, finger.digit), finger.metacarpal.as_slice(), &[]);
        add(Part::Finger(side, finger.digit), &finger.joints, &finger_roles(side, finger.digit).map(Some));
    }
    draft.twist.extend(
        [arm, [leg[0], leg[1], hock.unwrap_or(leg[2])]].into_iter().flat_map(|limb| extras::twist_joints(tree, limb)),
    );
    draft.follows.extend(hand.beside.iter().map(|&palm| (palm, arm[2])));

    // Thighs that hang from the spine, and clavicles from the neck, belong one joint lower.
    for (limb, wrong, right) in [(leg, &trunk.spine, Some(&trunk.pelvis)), (arm, &trunk.neck, trunk.spine.last())] {
        let first =
            tree.ancestors_and_self(limb[0]).find(|&joint| tree.parent[joint].is_some_and(|up| wrong.contains(&up)));
        draft.follows.extend(first.filter(|&first| !tree.evidence.is_added(first)).zip(right.copied()));
    }
}
