//! What holds between the performers of a scene: their contacts, and that none passes through another.

mod rule;
mod spacing;
mod touches;

use rigcast_collide::SegmentSet;
use rigcast_rig::{CalibratedRig, SegmentKind};

use crate::pair::RigPair;
use crate::whole_body::{Arm, ArmPair, Site};
pub use rule::{PartnerOp, PartnerRule};
pub use spacing::{SharedGrip, approaches};

/// One performer, as contacts see it.
struct Figure {
    /// The source's, then the target's.
    arms: Vec<[Arm; 2]>,
    sites: Vec<Site>,
    /// Of the source.
    leg_length: f32,
    is_measured: bool,
    /// The target's height, and that over the source's.
    height: f32,
    size_ratio: f32,
    /// The trunk, head and legs of the source, and of the target.
    solid: [SegmentSet; 2],
}

fn solid(calibrated: &CalibratedRig) -> SegmentSet {
    let is_leg = |chain| calibrated.legs.contains(&chain);
    let segmented = calibrated.segmented();
    segmented.select(|role| match role.kind {
        SegmentKind::Trunk | SegmentKind::Head => true,
        SegmentKind::Upper | SegmentKind::Lower => role.chain.is_some_and(is_leg),
        _ => false,
    })
}

impl Figure {
    fn new(pair: &RigPair) -> Self {
        let chains: Vec<_> =
            pair.target.rig.chains.indices().filter(|&chain| pair.target.rig.chains[chain].goal).collect();
        let both = |arm: ArmPair| Some([arm.source?, arm.target]);
        let arms: Vec<[Arm; 2]> = ArmPair::find(pair, &chains).into_iter().filter_map(both).collect();
        let (source, target) = (pair.source.segmented(), pair.target.segmented());
        Self {
            sites: arms.first().map_or(Vec::new(), |[source, target]| Site::find(pair, target.length / source.length)),
            arms,
            leg_length: pair.source.leg_length,
            is_measured: source.is_measured,
            height: target.height,
            size_ratio: target.height / source.height,
            solid: [solid(&pair.source), solid(&pair.target)],
        }
    }
}
