//! The `pelvis` op.

use glam::{Quat, Vec3};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Op, Settings, Stage};
use crate::frame::Frame;
use crate::geometry::{centroid, from_degrees};
use crate::lanes::{Real, Turn, Vector, vectorised};
use crate::part::Part;
use crate::pose::Stale;
use crate::rig::Chain;
use crate::stack::Binder;

/// Moves and turns the pelvis like the source's, in proportion to the legs.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Pelvis {
    /// How much of the source's rotation is taken.
    #[schemars(range(min = 0, max = 1))]
    rotation_weight: f32,
    /// How much of the source's motion is taken.
    #[schemars(range(min = 0, max = 1))]
    translation_weight: f32,
    /// Multiplies travel over the floor.
    scale_horizontal: f32,
    /// Multiplies the rise and fall from standing height.
    scale_vertical: f32,
    /// At 1 the hips are where the source's are, unscaled.
    #[schemars(range(min = 0, max = 1))]
    blend_to_source: f32,
    /// Multiplies `blend_to_source` for left, up and forward.
    blend_axes: [f32; 3],
    /// Metres left, up and forward in the world.
    offset: [f32; 3],
    /// Metres left, up and forward, turning with the pelvis.
    local_offset: [f32; 3],
    /// Degrees about the pelvis's own left, up and forward.
    rotation_offset: [f32; 3],
    /// The share of the above moves, over the floor, that goals take too.
    #[schemars(range(min = 0, max = 1))]
    goals_follow_horizontal: f32,
    /// The same for height. At 0, lowering the pelvis bends the knees.
    #[schemars(range(min = 0, max = 1))]
    goals_follow_vertical: f32,
}

impl Default for Pelvis {
    fn default() -> Self {
        Self {
            rotation_weight: 1.0,
            translation_weight: 1.0,
            scale_horizontal: 1.0,
            scale_vertical: 1.0,
            blend_to_source: 0.0,
            blend_axes: [1.0; 3],
            offset: [0.0; 3],
            local_offset: [0.0; 3],
            rotation_offset: [0.0; 3],
            goals_follow_horizontal: 1.0,
            goals_follow_vertical: 0.0,
        }
    }
}

pub struct Bound {
    settings: Pelvis,
    source_hips: [usize; 2],
    /// The source's joint that the pelvis turns with.
    leader: usize,
    transfer: Quat,
    nudge: Quat,
    /// Added to the scaled source's hips.
    origin: Vec3,
    /// Where the target's hips are when it stands tall.
    home: Vec3,
    /// From the pelvis joint to the hips, as at rest.
    to_hips: Vec3,
    down_to_pelvis: Vec<usize>,
}

impl Settings for Pelvis {
    const NAME: &'static str = "pelvis";
    const STAGE: Stage = Stage::Pelvis;
    const EXAMPLE: &'static str = r#"# A heavier gait: 4 cm lower, with half the bounce. `plant` keeps the feet on the floor.
[[op]]
type = "pelvis"
offset = [0, -0.04, 0]
scale_vertical = 0.5

[[op]]
type = "fk"

[[op]]
type = "plant"
"#;
    type Op = Bound;

    fn bind(self, binder: &mut Binder) -> Option<Bound> {
        let (pair, pelvis) = (binder.pair, binder.target().pelvis);
        let (standing, target) = (&pair.target.standing, &pair.target);
        let hips = centroid(target.hips.map(|joint| standing.at[joint]));
        // Arms with no body hang from what stands for the chest.
        let is_arms_alone = target.humanoid.is_some_and(|humanoid| humanoid.shoulders == Some(target.hips));
        let chest = pair.source.rig.part(Part::Spine).filter(|_| is_arms_alone).map(Chain::end);
        let leader = chest.unwrap_or(pair.source.rig.pelvis);
        Some(Bound {
            leader,
            source_hips: pair.source.hips,
            transfer: pair.transfer(leader, pelvis),
            nudge: from_degrees(self.rotation_offset),
            origin: pair.origin() + Vec3::Y * pair.hip_lift,
            home: target.home().with_y(pair.target_floor + target.lift + target.leg),
            to_hips: standing.turn[pelvis].inverse() * (hips - standing.at[pelvis]),
            down_to_pelvis: target.rig.down_to_pelvis(),
            settings: self,
        })
    }
}

impl Op for Bound {
    type Memory = ();
    const NEEDS_SETTLED: bool = false;

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, _: &[Real<N>]) {
        vectorised!(N, {
            let (settings, pair) = (&self.settings, frame.pair);
            let (tree, pelvis) = (&pair.target.rig.tree, pair.target.rig.pelvis);
            let mut turn = frame.source.turn[self.leader] * self.transfer;
            if settings.rotation_weight < 1.0 {
                turn = Turn::from(pair.target.standing.turn[pelvis]).slerp(turn, settings.rotation_weight);
            }
            turn = turn * self.nudge;

            let [left, right] = self.source_hips;
            let scaled = (frame.source.at[left] + frame.source.at[right]) * (0.5 * pair.ratio) + self.origin;
            let unscaled = (frame.source_at(left) + frame.source_at(right)) * 0.5;
            let factors = Vec3::new(settings.scale_horizontal, settings.scale_vertical, settings.scale_horizontal);
            let blended =
                scaled + (unscaled - scaled).scaled(Vec3::from(settings.blend_axes) * settings.blend_to_source);
            let edit = blended - scaled
                + (blended - self.home).scaled(factors * settings.translation_weight - 1.0)
                + Vector::from(Vec3::from(settings.offset))
                + turn.rotate(Vec3::from(settings.local_offset));
            let follow = Vec3::new(
                settings.goals_follow_horizontal,
                settings.goals_follow_vertical,
                settings.goals_follow_horizontal,
            );
            frame.state.goal_lag = edit.scaled(1.0 - follow);

            let pose = &mut frame.state.pose;
            pose.place(tree, &self.down_to_pelvis);
            pose.put(tree, pelvis, scaled + edit - turn.rotate(self.to_hips));
            pose.aim(tree, pelvis, turn);
            pose.stale = Stale::TurnsAndPositions;
        })
    }
}
