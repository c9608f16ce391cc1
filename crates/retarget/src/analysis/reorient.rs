//! Rebuilds rotations that disagree with the joints' positions.
//!
//! Tools that fit a skeleton to tracked points get every joint into its place, but may roll a bone any way about
//! itself, turn the root and turn its children back, or move joints with no rotation at all. Retargeting copies
//! rotations, so each part of the body is checked, and one that fails is turned as its positions imply.

use glam::{Quat, Vec3};
use rigcast_math::geometry::{align_axes, angle_between, rotation_arc};
use rigcast_math::signal::{quantile, smooth, smoothstep};
use rigcast_math::simd::LANES;
use rigcast_rig::{CalibratedRig, Chain, FrameId, JointId, LimbBuild, Part, tip};

use super::Motion;

/// Frames on which a part is checked.
const SAMPLES: usize = 40;
/// Radians by which a bone may miss the joint at its end, in a quarter of the frames.
const MAX_AIM_ERROR: f32 = 0.35;
/// The same for a roll, which real shoulders and elbows leave far less sure.
const MAX_ROLL_ERROR: f32 = 1.05;
/// The sines of the bends between which a knee or elbow comes to show its hinge.
const VISIBLE_BEND: [f32; 2] = [0.15, 0.35];

struct RotationRebuilder<'a> {
    calibrated: &'a CalibratedRig,
    motion: &'a mut Motion,
}

/// Returns the parts that were rebuilt. A source with a skin was seen by whoever made it, and is left alone.
pub fn reorient(calibrated: &CalibratedRig, motion: &mut Motion, fps: f32) -> Vec<String> {
    let Some([hips, shoulders]) = calibrated.humanoid.and_then(|humanoid| humanoid.torso()) else { return Vec::new() };
    if calibrated.surface.measured {
        return Vec::new();
    }
    let (rig, mut body, mut rebuilt) = (&calibrated.rig, RotationRebuilder { calibrated, motion }, Vec::new());
    let spine = rig.part(Part::Spine).map_or(&[][..], |chain| &chain.joints);
    let trunk: Vec<JointId> = [Part::Spine, Part::Neck, Part::Head]
        .into_iter()
        .filter_map(|part| rig.part(part))
        .flat_map(|chain| chain.joints.iter().copied())
        .collect();
    if body.error(rig.pelvis, hips) > MAX_AIM_ERROR {
        body.rebuild_pelvis(hips, &trunk);
        rebuilt.push("pelvis".to_owned());
    }
    let is_twisted = spine.last().is_some_and(|&chest| body.error(chest, shoulders) > MAX_ROLL_ERROR);
    if is_twisted || body.misses_ends(&trunk) {
        body.rebuild_trunk(&trunk, spine.len(), [hips, shoulders]);
        rebuilt.push(Part::Spine.chain_name());
    }
    for chain in rig.limbs().filter(|chain| calibrated.build_of(chain) == LimbBuild::Hinged) {
        if body.misses_ends(&chain.joints) || body.hinge_error(chain) > MAX_ROLL_ERROR {
            body.rebuild_limb(chain, (0.1 * fps) as usize);
            rebuilt.push(chain.name.clone());
        }
    }
    rebuilt
}

impl RotationRebuilder<'_> {
    fn bone(&self, frame: FrameId, from: JointId, to: JointId) -> Vec3 {
        self.motion.position(frame, to) - self.motion.position(frame, from)
    }

    /// A joint's rotation from the T-pose.
    fn rotation_from_t_pose(&self, frame: FrameId, joint: JointId) -> Quat {
        self.motion.joint(frame, joint).0 * self.calibrated.t_pose.rotation[joint].inverse()
    }

    fn set_rotation(&mut self, frame: FrameId, joint: JointId, from_t_pose: Quat) {
        let rotation = (from_t_pose * self.calibrated.t_pose.rotation[joint]).normalize();
        // The last frame fills the rest of its block.
        let end = if frame == self.motion.last_frame() { LANES } else { frame.lane() + 1 };
        (frame.lane()..end).for_each(|lane| self.motion.blocks[frame.block()].rotation[joint].set_lane(lane, rotation));
    }

    fn sampled(&self, error: impl Fn(FrameId) -> Option<f32>) -> f32 {
        let errors: Vec<f32> =
            self.motion.frame_ids().step_by(self.motion.frames / SAMPLES + 1).filter_map(error).collect();
        quantile(errors.iter().copied(), 0.75).filter(|_| errors.len() >= 3).unwrap_or(0.0)
    }

    fn has_length(&self, from: JointId, to: JointId) -> bool {
        self.calibrated.t_pose.bone(from, to).length() > 0.02 * self.calibrated.leg_length
    }

    /// How far the line between two joints is from where the rotation of `carrier` puts it.
    fn error(&self, carrier: JointId, [from, to]: [JointId; 2]) -> f32 {
        let line = Some(self.calibrated.t_pose.bone(from, to)).filter(|_| self.has_length(from, to));
        self.sampled(|frame| {
            Some(angle_between(self.rotation_from_t_pose(frame, carrier) * line?, self.bone(frame, from, to)))
        })
    }

    fn misses_ends(&self, joints: &[JointId]) -> bool {
        joints.windows(2).any(|bone| self.error(bone[0], [bone[0], bone[1]]) > MAX_AIM_ERROR)
    }

    /// The axis that a limb is seen to bend about, as long as the sine of the bend.
    fn bend(&self, frame: FrameId, [base, middle, end]: [JointId; 3]) -> Vec3 {
        self.bone(frame, base, middle).normalize_or_zero().cross(self.bone(frame, middle, end).normalize_or_zero())
    }

    fn t_pose_hinge(&self, chain: &Chain) -> Option<Vec3> {
        let place = chain.middle?;
        Some(self.calibrated.t_pose.rotation[chain.joints[place - 1]] * self.calibrated.hinge_axis(chain, place))
    }

    fn hinge_error(&self, chain: &Chain) -> f32 {
        let (limb, hinge, carrier) = (chain.limb(), self.t_pose_hinge(chain), self.calibrated.rig.roll_carrier(chain));
        self.sampled(|frame| {
            let bend = Some(self.bend(frame, limb?)).filter(|bend| bend.length() > VISIBLE_BEND[1])?;
            Some(angle_between(self.rotation_from_t_pose(frame, carrier) * hinge?, bend))
        })
    }

    fn rebuild_pelvis(&mut self, [left, right]: [JointId; 2], trunk: &[JointId]) {
        let (t_pose, pelvis) = (&self.calibrated.t_pose, self.calibrated.rig.pelvis);
        // Where the pelvis joint lies well off the line of the hips, the three are one rigid piece.
        let off_line = t_pose.bone(left, pelvis).reject_from(t_pose.bone(right, left)).length();
        let above = trunk.iter().copied().find(|&joint| self.has_length(pelvis, joint));
        let third = above.filter(|_| off_line < 0.05 * self.calibrated.leg_length).unwrap_or(pelvis);
        let at_rest = [t_pose.bone(right, left), t_pose.bone(left, third)];
        for frame in self.motion.frame_ids() {
            self.set_rotation(
                frame,
                pelvis,
                align_axes(at_rest, [self.bone(frame, right, left), self.bone(frame, left, third)]),
            );
        }
    }

    /// The first `spine` joints twist from the line of the hips to that of the shoulders.
    fn rebuild_trunk(&mut self, trunk: &[JointId], spine: usize, girdles: [[JointId; 2]; 2]) {
        let t_pose = &self.calibrated.t_pose;
        for (place, &joint) in trunk.iter().enumerate() {
            let next = trunk[place..].iter().copied().find(|&next| self.has_length(joint, next));
            let fraction = ((place + 1) as f32 / spine.max(1) as f32).min(1.0);
            let across = |line: &dyn Fn(JointId, JointId) -> Vec3| {
                let [hips, shoulders] = girdles.map(|[left, right]| line(right, left).normalize_or_zero());
                hips.lerp(shoulders, fraction)
            };
            for frame in self.motion.frame_ids() {
                let rotation = match next {
                    Some(next) => align_axes(
                        [t_pose.bone(joint, next), across(&|from, to| t_pose.bone(from, to))],
                        [self.bone(frame, joint, next), across(&|from, to| self.bone(frame, from, to))],
                    ),
                    None => {
                        self.aimed(frame, joint, trunk[..place].last().copied().unwrap_or(self.calibrated.rig.pelvis))
                    }
                };
                self.set_rotation(frame, joint, rotation);
            }
        }
    }

    /// The rotation of `parent`, swung until the joint's own bone points where it does.
    fn aimed(&self, frame: FrameId, joint: JointId, parent: JointId) -> Quat {
        let (rig, t_pose, carried) =
            (&self.calibrated.rig, &self.calibrated.t_pose, self.rotation_from_t_pose(frame, parent));
        let Some(end) = tip(rig, t_pose, joint) else { return carried };
        let nearest =
            |a: &JointId, b: &JointId| t_pose.position[*a].distance(end).total_cmp(&t_pose.position[*b].distance(end));
        let child = rig.tree.subtree(joint)[1..].iter().copied().min_by(nearest).unwrap_or(joint);
        rotation_arc(carried * t_pose.bone(joint, child), self.bone(frame, joint, child)) * carried
    }

    fn rebuild_limb(&mut self, chain: &Chain, radius: usize) {
        let (Some(limb @ [base, middle, _]), Some(hinge)) = (chain.limb(), self.t_pose_hinge(chain)) else { return };
        let (rig, upper) = (&self.calibrated.rig, self.calibrated.t_pose.bone(base, middle));
        let on_trunk = |joint: &JointId| rig.part(Part::Spine).is_some_and(|spine| spine.joints.contains(joint));
        let trunk = rig.tree.ancestors_and_self(base).find(on_trunk).unwrap_or(rig.pelvis);
        // A straight limb shows no hinge, and takes the one that needs no roll from the trunk.
        let seen = |frame: FrameId| {
            let (carried, bend) = (self.rotation_from_t_pose(frame, trunk), self.bend(frame, limb));
            let unrolled = rotation_arc(carried * upper, self.bone(frame, base, middle)) * carried * hinge;
            let is_backwards = bend.dot(unrolled) < -0.5 * bend.length() && bend.length() < 2.0 * VISIBLE_BEND[1];
            let trust = if is_backwards { 0.0 } else { smoothstep(bend.length(), VISIBLE_BEND[0], VISIBLE_BEND[1]) };
            (bend.normalize_or_zero() * trust, unrolled * (1.0 - trust))
        };
        let (bent, straight): (Vec<Vec3>, Vec<Vec3>) = self.motion.frame_ids().map(seen).unzip();
        let nearby = smooth(
            &bent.iter().zip(&straight).map(|(bent, straight)| bent + straight * 0.2).collect::<Vec<_>>(),
            radius,
        );
        let clavicles: Vec<JointId> =
            rig.tree.ancestors_and_self(base).skip(1).take_while(|&joint| joint != trunk).collect();
        for frame in self.motion.frame_ids() {
            let axis =
                bent[frame.index()] + nearby[frame.index()].normalize_or_zero() * straight[frame.index()].length();
            for &joint in clavicles.iter().filter(|&&joint| rig.in_chain(joint) && joint != rig.pelvis) {
                self.set_rotation(frame, joint, self.aimed(frame, joint, trunk));
            }
            self.set_rotation(frame, base, align_axes([upper, hinge], [self.bone(frame, base, middle), axis]));
            for &joint in &rig.tree.subtree(base)[1..] {
                self.set_rotation(frame, joint, self.aimed(frame, joint, rig.tree.parent[joint]));
            }
        }
    }
}
