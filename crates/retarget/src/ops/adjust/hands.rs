//! Adjustments of the hands that no document states: those that put them on a prop.

use glam::Vec3;
use rigcast_rig::{AdjustSpec, ChainId, Document, DocumentPath, Part, Side};

use super::{AdjustOp, Adjustment, CHANNELS, OFFSET, TURN};
use crate::markers::MarkerReach;
use crate::op::{ClipContext, Controls, Op};
use crate::pair::RigPair;

/// What one hand does in one frame, in model space.
#[derive(Clone, Copy, Default)]
pub struct HandMove {
    pub offset: Vec3,
    /// A scaled axis.
    pub turn: Vec3,
    /// How firmly, from 0 to 1, it then stays while the body leans for the other.
    pub hold: f32,
}

impl AdjustOp {
    /// `None` for a body with no arms.
    pub fn of_hands(pair: &RigPair, reaches: &[MarkerReach]) -> Option<Self> {
        let hand = |side: Side| {
            let fields = serde_json::json!({ "chain": Part::Arm(side).chain_name(), "offset": [0, 0, 0] });
            let spec: AdjustSpec = serde_json::from_value(fields).ok()?;
            Adjustment::bind(pair, None, &spec, DocumentPath::root(Document::Clip), &mut Vec::new())
        };
        Self::new(pair, Side::BOTH.into_iter().filter_map(hand).collect(), Some(reaches))
    }

    /// The controls of [`Self::of_hands`] for some arms' moves, by frame. Those of one arm add up.
    pub fn hand_controls(&self, context: &ClipContext, moves: &[(ChainId, Vec<HandMove>)]) -> Controls {
        let (mut controls, first_hold) =
            (context.empty_controls(self.control_channels()), CHANNELS * self.adjustments.len());
        self.set_holds(context, &mut controls);
        for (arm, moves) in moves {
            let end = context.pair.target.rig.chains[*arm].end();
            let Some(place) = self.adjustments.iter().position(|own| own.joint() == end) else { continue };
            let hold = self.limbs.iter().position(|limb| limb.chain == *arm);
            for (frame, own) in context.frame_ids().zip(moves) {
                let controls = controls.frame_mut(frame);
                for (first, vector) in [(OFFSET, own.offset), (TURN, own.turn)] {
                    let channels = &mut controls[CHANNELS * place + first..];
                    (Vec3::from_slice(channels) + vector).write_to_slice(channels);
                }
                hold.inspect(|limb| controls[first_hold + limb] = controls[first_hold + limb].max(own.hold));
            }
        }
        controls
    }
}
