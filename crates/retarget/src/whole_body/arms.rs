//! A humanoid's arms, as the rules for hands see them.

use glam::Vec3;
use rigcast_collide::{PosedBody, SegmentSet};
use rigcast_ik::Help;
use rigcast_math::geometry::angle_between;
use rigcast_math::signal::smoothstep;
use rigcast_rig::{CalibratedRig, ChainId, Part, SegmentKind, Side};

use crate::pair::RigPair;

/// Radians between which an elbow comes to be bent with some purpose.
const BENT: [f32; 2] = [0.45, 0.95];

#[derive(Clone)]
pub struct Arm {
    pub chain: ChainId,

    /// The segments of its base, of its elbow (or its base again, if it has none), and of its hand.
    pub shoulder: usize,
    pub elbow: usize,
    pub hand: usize,
    /// The segments that carry it.
    pub carriers: SegmentSet,
    /// In model space at rest: the middle of the palm, the way that it faces, and the way that the thumb lies.
    pub palm: Vec3,
    pub palm_normal: Vec3,
    pub grip_axis: Vec3,
    pub length: f32,
    /// From the wrist to the middle of the palm.
    pub hand_length: f32,
}

impl Arm {
    pub fn new(calibrated: &CalibratedRig, chain: ChainId) -> Option<Self> {
        let (segmented, joints) = (calibrated.segmented(), &calibrated.rig.chains[chain]);
        let first = |kinds: &[SegmentKind]| segmented.in_chain(chain, kinds).iter().next();
        let (shoulder, hand) = (first(&[SegmentKind::Upper, SegmentKind::Lower])?, segmented.end_of(chain)?);
        let (palm, undo) = (calibrated.limb_skin(chain)?.palm, calibrated.t_pose.rotation[joints.end()].inverse());
        let length = calibrated.standing.length(&joints.joints).max(1e-6);
        Some(Self {
            chain,
            shoulder,
            elbow: first(&[SegmentKind::Lower])?,
            hand,
            carriers: segmented.body.path(shoulder) - SegmentSet::of(shoulder),
            palm: calibrated.rig.tree.rest_position(joints.end()) + palm,
            palm_normal: undo * Vec3::NEG_Y,
            grip_axis: undo * Vec3::Z,
            length,
            hand_length: palm.length().max(0.05 * length),
        })
    }

    /// From 0 for an arm that hangs straight, to 1.
    pub fn bend(&self, body: &PosedBody) -> f32 {
        let [shoulder, elbow, wrist] = [self.shoulder, self.elbow, self.hand].map(|segment| body.pivot(segment));
        smoothstep(angle_between(elbow - shoulder, wrist - elbow), BENT[0], BENT[1])
    }

    /// Unless the op is limited to some chains, spine, neck and clavicle help.
    pub fn help(&self, is_limited: bool) -> Help {
        Help { body: self.carriers, share: if is_limited { 0.0 } else { 1.0 }, from_other: !is_limited }
    }
}

#[derive(Clone)]
pub struct ArmPair {
    /// `None` unless the source's arm of the same side drives it. Another chain's contacts are not this one's.
    pub source: Option<Arm>,
    pub target: Arm,
}

impl ArmPair {
    /// Those among `chains`, left first.
    pub fn find(pair: &RigPair, chains: &[ChainId]) -> Vec<Self> {
        let arm = |side| {
            let chain = pair.target.rig.part_index(Part::Arm(side)).filter(|chain| chains.contains(chain))?;
            let from = pair.source_chains[chain]?;
            let source =
                Arm::new(&pair.source, from).filter(|_| pair.source.rig.chains[from].part == Some(Part::Arm(side)));
            Some(Self { source, target: Arm::new(&pair.target, chain)? })
        };
        Side::BOTH.into_iter().filter(|_| pair.joins_humanoids()).filter_map(arm).collect()
    }
}
