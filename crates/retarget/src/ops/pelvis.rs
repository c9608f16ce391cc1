//! The `pelvis` op.

use glam::{Quat, Vec3};
use rigcast_math::geometry::{centroid, from_degrees};
use rigcast_math::simd::{SimdFloat, SimdQuat, SimdVec3, vectorised};
use rigcast_rig::{Chain, JointId, Part, Stale};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::frame::Frame;
use crate::op::{Binder, Op, OpSettings, Stage};

/// Moves and turns the pelvis like the source's, in proportion to the legs.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PelvisSettings {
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
    /// The fraction of the above moves, over the floor, that goals take too.
    #[schemars(range(min = 0, max = 1))]
    goals_follow_horizontal: f32,
    /// The same for height. At 0, lowering the pelvis bends the knees.
    #[schemars(range(min = 0, max = 1))]
    goals_follow_vertical: f32,
}

impl Default for PelvisSettings {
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

pub struct PelvisOp {
    settings: PelvisSettings,
    source_hips: [JointId; 2],
    /// From the source's pelvis to its hips as at rest, where `fk` moves the hip joints as the source does.
    rigid_hips: Option<Vec3>,
    /// The source's joint that the pelvis rotates with.
    source_joint: JointId,
    /// Turns that joint's rotation into the target pelvis's.
    retarget_offset: Quat,
    rotation_offset: Quat,
    /// Added to the source's scaled hips, to put them in the target's world.
    world_offset: Vec3,
    /// Where the target's hips are when it stands tall.
    standing_hips: Vec3,
    /// From the pelvis joint to the hips, as at rest.
    pelvis_to_hips: Vec3,
    /// The joints above the pelvis, parents first.
    down_to_pelvis: Vec<JointId>,
}

impl OpSettings for PelvisSettings {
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
    type Op = PelvisOp;

    fn bind(self, binder: &mut Binder) -> Option<PelvisOp> {
        let (pair, pelvis) = (binder.pair, binder.target().pelvis);
        let (standing, target) = (&pair.target.standing, &pair.target);
        let hips = centroid(target.hips.map(|joint| standing.position[joint]));
        // Arms with no body hang from what stands for the chest.
        let is_arms_alone = target.humanoid.is_some_and(|humanoid| humanoid.shoulders == Some(target.hips));
        let chest = pair.source.rig.part(Part::Spine).filter(|_| is_arms_alone).map(Chain::end);
        let source_joint = chest.unwrap_or(pair.source.rig.pelvis);
        Some(PelvisOp {
            source_joint,
            source_hips: pair.source.hips,
            rigid_hips: pair.keeps_authored_moves().then(|| {
                let (standing, pelvis) = (&pair.source.standing, pair.source.rig.pelvis);
                standing.rotation[pelvis].inverse()
                    * (centroid(pair.source.hips.map(|joint| standing.position[joint])) - standing.position[pelvis])
            }),
            retarget_offset: pair.retarget_offset(source_joint, pelvis),
            rotation_offset: from_degrees(self.rotation_offset),
            world_offset: pair.world_offset() + Vec3::Y * pair.hip_height_offset,
            standing_hips: target.standing_origin().with_y(pair.target_floor + target.foot_height + target.leg_length),
            pelvis_to_hips: standing.rotation[pelvis].inverse() * (hips - standing.position[pelvis]),
            down_to_pelvis: target.rig.down_to_pelvis(),
            settings: self,
        })
    }
}

impl Op for PelvisOp {
    type LiveState = ();
    const NEEDS_CURRENT_FK: bool = false;

    fn apply<const N: usize>(&self, frame: &mut Frame<N>, _: &[SimdFloat<N>]) {
        vectorised!(N, {
            let (settings, pair) = (&self.settings, frame.pair);
            let (tree, pelvis) = (&pair.target.rig.tree, pair.target.rig.pelvis);
            let mut rotation = frame.source.rotation[self.source_joint] * self.retarget_offset;
            if settings.rotation_weight < 1.0 {
                rotation =
                    SimdQuat::from(pair.target.standing.rotation[pelvis]).slerp(rotation, settings.rotation_weight);
            }
            rotation = rotation * self.rotation_offset;

            let (source, [left, right], source_pelvis) = (frame.source, self.source_hips, pair.source.rig.pelvis);
            let hips = match self.rigid_hips {
                Some(offset) => source.position[source_pelvis] + source.rotation[source_pelvis].rotate(offset),
                None => (source.position[left] + source.position[right]) * 0.5,
            };
            // Midway between the source's hip joints: in proportion to the target's legs, and at the source's own size.
            let scaled = hips.mul_components(pair.world_scale()) + self.world_offset;
            let unscaled = hips * frame.state.source_scale + frame.state.source_shift;
            let factors = Vec3::new(settings.scale_horizontal, settings.scale_vertical, settings.scale_horizontal);
            let blended =
                scaled + (unscaled - scaled).mul_components(Vec3::from(settings.blend_axes) * settings.blend_to_source);
            // All that the settings add to the plain, scaled motion.
            let departure = blended - scaled
                + (blended - self.standing_hips).mul_components(factors * settings.translation_weight - 1.0)
                + SimdVec3::from(Vec3::from(settings.offset))
                + rotation.rotate(Vec3::from(settings.local_offset));
            let followed = Vec3::new(
                settings.goals_follow_horizontal,
                settings.goals_follow_vertical,
                settings.goals_follow_horizontal,
            );
            // IK goals are left behind by the part that they do not follow, which bends the knees.
            frame.state.goal_lag = departure.mul_components(1.0 - followed);

            let pose = &mut frame.state.pose;
            // The pelvis's parent must be current before the pelvis is placed in model space.
            pose.update_joints(tree, &self.down_to_pelvis);
            pose.set_position(tree, pelvis, scaled + departure - rotation.rotate(self.pelvis_to_hips));
            pose.set_rotation(tree, pelvis, rotation);
            pose.stale = Stale::RotationsAndPositions;
        })
    }
}
