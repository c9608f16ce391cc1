//! The `reach` op.

use glam::{Quat, Vec3};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Claim, Op, Settings, Stage};
use crate::bake::{Ahead, Controls};
use crate::debug::{Sketch, draw_goals};
use crate::frame::{Frame, Moment};
use crate::geometry::scaled_axis;
use crate::lanes::{Real, Turn, Vector, WIDE};
use crate::markers::{self, Mount};
use crate::signal::bridge;
use crate::stack::Binder;

/// Puts palms on the markers that a clip's settings or its export rule name under `[[reach]]`, easing
/// in and out. It does nothing on live input, which has no frames to name.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Reach {}

/// Where each number is among a chain's controls.
const SHIFT: usize = 0;
const TURN: usize = 3;
const HELD: usize = 6;
const PAIRED: usize = 7;
const PER_CHAIN: usize = 8;

pub struct Bound {
    chains: Vec<usize>,
    reaches: Vec<markers::Reach>,
}

impl Settings for Reach {
    const NAME: &'static str = "reach";
    const STAGE: Stage = Stage::Goal(Some(Claim::Marker));
    const EXAMPLE: &'static str = r#"[[op]]
type = "pelvis"

[[op]]
type = "fk"

[[op]]
type = "plant"

[[op]]
type = "reach"

# The body leans in where an arm is too short for its marker.
[[op]]
type = "solve"
full_body = true
"#;
    type Op = Bound;

    fn bind(self, binder: &mut Binder) -> Option<Bound> {
        let chains: Vec<usize> = binder.goals().into_iter().map(|(chain, _)| chain).collect();
        let mut reaches = binder.reaches.to_vec();
        reaches.retain(|reach| chains.contains(&reach.chain));
        (!reaches.is_empty()).then_some(Bound { chains, reaches })
    }
}

impl Op for Bound {
    type Memory = ();

    fn control_count(&self) -> usize {
        PER_CHAIN * self.chains.len()
    }

    fn prepare(&self, ahead: &Ahead) -> Controls {
        let (rig, laps) = (&ahead.pair.target.rig, ahead.analysis.laps());
        let mut controls = ahead.controls(self.control_count());
        let slot = |chain: usize| self.chains.iter().position(|&known| known == chain).unwrap_or(0) * PER_CHAIN;
        for reach in &self.reaches {
            let carries = |chain: &usize| matches!(reach.mount, Mount::Target(joint) if rig.tree.holds(rig.chains[*chain].end(), joint));
            let carrier = self.chains.iter().copied().find(carries);
            let mut changes = ahead.map(|frame, now| {
                let so_far = |chain: usize| {
                    let ((turn, at), own) = (now.goal(chain), &controls.frame(frame)[slot(chain)..]);
                    (
                        Quat::from_scaled_axis(Vec3::from_slice(&own[TURN..])) * turn,
                        at + Vec3::from_slice(&own[SHIFT..]),
                    )
                };
                reach.frames.contains(&frame).then(|| {
                    let joint = |joint| {
                        carrier.map_or(now.joint(joint), |chain| now.joint_at_goal(chain, so_far(chain), joint))
                    };
                    let ((turn, at), (marker_turn, marker)) = (so_far(reach.chain), reach.marker(now, joint));
                    let wanted = if reach.spec.orient { marker_turn } else { turn };
                    [marker - wanted * reach.point - at, scaled_axis(wanted * turn.inverse()), Vec3::ONE]
                })
            });
            // The change at either end of the range fades out, so the hand keeps its own way there and back.
            let eased = [0, 1, 2].map(|part| {
                let known: Vec<Option<Vec3>> = changes.iter().map(|change| change.map(|change| change[part])).collect();
                let fade =
                    |known: &[Option<Vec3>]| bridge(known, (reach.spec.ease * ahead.analysis.fps()).max(1.0), 0.0);
                if reach.frames.len() == known.len() { fade(&known) } else { laps.filter(&known, fade) }
            });
            for (frame, exact) in changes.drain(..).enumerate() {
                let [shift, turn, strength] = exact.unwrap_or([0, 1, 2].map(|part| eased[part][frame]));
                let own = &mut controls.frame_mut(frame)[slot(reach.chain)..];
                // An earlier reach of the same hand keeps its own frames.
                let room = if exact.is_some() { 1.0 } else { 1.0 - own[HELD] };
                (Vec3::from_slice(&own[SHIFT..]) + shift * room).write_to_slice(&mut own[SHIFT..]);
                let turn = Quat::from_scaled_axis(turn * room) * Quat::from_scaled_axis(Vec3::from_slice(&own[TURN..]));
                scaled_axis(turn).write_to_slice(&mut own[TURN..]);
                // A grip on the other hand may still move, as long as both do.
                let (grip, chains) = if carrier.is_some() {
                    (PAIRED, [Some(reach.chain), carrier])
                } else {
                    (HELD, [Some(reach.chain), None])
                };
                for chain in chains.into_iter().flatten() {
                    let firm = &mut controls.frame_mut(frame)[slot(chain) + grip];
                    *firm = firm.max(strength.x.min(1.0));
                }
            }
        }
        controls
    }

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, controls: &[Real<N>]) {
        for (&chain, controls) in self.chains.iter().zip(controls.chunks(PER_CHAIN)) {
            let goal = frame.goal(chain);
            goal.at = goal.at + Vector::read(&controls[SHIFT..]);
            goal.turn = Turn::from_scaled_axis(Vector::read(&controls[TURN..])) * goal.turn;
            goal.held = goal.held.max(controls[HELD]);
            goal.paired = (goal.paired * (-controls[HELD] + 1.0)).max(controls[PAIRED]);
        }
    }

    fn draw(&self, after: Moment<WIDE>, _: &[f32], sketch: &mut Sketch) {
        draw_goals(after, self.reaches.iter().map(|reach| reach.chain), sketch);
    }
}
