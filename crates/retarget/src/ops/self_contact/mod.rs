//! The `self_contact` op.

mod body;
mod hands;

use std::sync::Arc;

use rigcast_math::simd::SimdFloat;
use rigcast_rig::ChainId;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::frame::Frame;
use crate::op::{Binder, Op, OpSettings, Stage};
use crate::whole_body::{Arm, ArmPair, BodyFrame, Rule, Site, gap_ratio};

/// Seconds over which a contact comes and goes.
const EASE: f32 = 0.25;
/// In leg lengths, the depth of the source's skin that counts as one contact.
const PATCH: f32 = 0.02;

/// Where the source's hands come near each other or the head, trunk and legs, keeps that relation on the target's own
/// skin. It fades with distance, so free motion stays as `fk` left it.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SelfContactSettings {
    /// The gap between hand and body at which the pull has faded out, in leg lengths.
    #[schemars(range(min = 0, max = 1))]
    body_range: f32,
    /// The same for the gap between the two hands.
    #[schemars(range(min = 0, max = 1))]
    hand_range: f32,
    /// The farthest that a hand is moved to its place on the body, in lengths of its arm.
    #[schemars(range(min = 0, max = 2))]
    body_limit: f32,
    /// Keeps hands that hold one thing, such as a box or a staff, at their distance however far apart.
    grip: bool,
}

impl Default for SelfContactSettings {
    fn default() -> Self {
        Self { body_range: 0.08, hand_range: 0.22, body_limit: 2.0, grip: true }
    }
}

struct SelfContactRule {
    settings: SelfContactSettings,
    /// The source's, then the target's.
    arms: Vec<[Arm; 2]>,
    sites: Vec<Site>,
    /// Of the source.
    leg_length: f32,
    is_measured: bool,
    gap_ratio: f32,
    is_limited: bool,
}

pub struct SelfContactOp {
    rule: usize,
}

impl OpSettings for SelfContactSettings {
    const NAME: &'static str = "self_contact";
    const STAGE: Stage = Stage::Goal(None);
    const EXAMPLE: &'static str = r#"[[op]]
type = "pelvis"

[[op]]
type = "fk"

# Claps close, and hands land on the hips; only a near touch counts.
[[op]]
type = "self_contact"
body_range = 0.08

[[op]]
type = "solve"
"#;
    type Op = SelfContactOp;

    fn bind(self, binder: &mut Binder) -> Option<SelfContactOp> {
        let chains: Vec<ChainId> = binder.driven_goals().into_iter().map(|(chain, _)| chain).collect();
        let (pair, both) = (binder.pair, |arm: ArmPair| Some([arm.source?, arm.target]));
        let arms: Vec<[Arm; 2]> = ArmPair::find(pair, &chains).into_iter().filter_map(both).collect();
        (!arms.is_empty()).then_some(())?;
        let rule = SelfContactRule {
            settings: self,
            sites: Site::find(pair, arms[0][1].length / arms[0][0].length),
            arms,
            leg_length: pair.source.leg_length,
            is_measured: pair.source.segmented().is_measured,
            gap_ratio: gap_ratio(pair),
            is_limited: binder.is_limited(),
        };
        Some(SelfContactOp { rule: binder.add_rule(Arc::new(rule)) })
    }
}

impl Rule for SelfContactRule {
    fn max_constraints(&self) -> usize {
        self.arms.len() * (self.sites.len() + 5) + 4
    }

    fn ease(&self) -> f32 {
        EASE
    }

    fn state(&self, frame: &mut BodyFrame) {
        let on_body = self.arms.iter().map(|arms| self.touch_body(arms, frame)).fold(0.0, f32::max);
        if let [left, right] = &self.arms[..] {
            self.relate_hands([left, right], on_body, frame);
        }
    }
}

impl Op for SelfContactOp {
    type LiveState = ();
    const NEEDS_CURRENT_FK: bool = false;

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, _: &[SimdFloat<N>]) {
        frame.state.rule_weights[self.rule] = SimdFloat::ONE;
    }
}
