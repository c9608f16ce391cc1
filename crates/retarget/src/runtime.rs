//! The API that a game embeds: bind once, then pose in, pose out.

use std::sync::Arc;

use glam::{Quat, Vec3, Vec4};
use index_vec::index_vec;
use rigcast_anim::{Timeline, Transform};
use rigcast_collide::Surface;
use rigcast_math::simd::{LANES, SimdFloat, SimdVec3};
use rigcast_rig::{ByJoint, ClipSpec, FrameId, LocalTransform, Rig, ShearScratch, SourcePose};

use crate::analysis::{Analysis, Motion};
use crate::error::Error;
use crate::live::LiveSolver;
use crate::op::{ClipContext, Controls};
use crate::setup::{Loaded, load};

/// A joint's transform in its parent's space, in the axes and unit of the skeleton's own file.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct JointPose {
    pub translation: [f32; 3],
    /// A quaternion: x, y, z, w.
    pub rotation: [f32; 4],
    pub scale: [f32; 3],
}

impl JointPose {
    fn of(local: Transform) -> Self {
        Self { translation: local.translation.into(), rotation: local.rotation.into(), scale: local.scale.into() }
    }

    fn transform(&self) -> Transform {
        let rotation = Quat::from_array(self.rotation);
        Transform { translation: self.translation.into(), rotation, scale: self.scale.into() }
    }

    /// `rest` is the joint's scale at rest.
    #[inline]
    fn local(&self, rest: Vec3) -> LocalTransform<1> {
        let (mut rotation, scale) = (Vec4::from(self.rotation), Vec3::from(self.scale));
        if (rotation.length_squared() - 1.0).abs() > 1e-6 {
            rotation = rotation.try_normalize().unwrap_or(Vec4::W);
        }
        LocalTransform {
            translation: Vec3::from(self.translation).into(),
            rotation: Quat::from_vec4(rotation).into(),
            scale: (scale != rest).then_some(scale.into()),
        }
    }
}

/// One joint of a set-up's source or target. Parents come before their children.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Joint<'a> {
    pub name: &'a str,
    pub parent: Option<usize>,
    pub rest: JointPose,
}

/// The ground under one foot, in the axes and unit of the target's own file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FootGround {
    /// How far it is above the floor that the target stands on at rest.
    pub height: f32,
    /// It points up, out of the ground, and need not have a length of one.
    pub normal: [f32; 3],
}

/// A set-up, bound. It is immutable and cheap to clone, so all characters and threads can share one.
#[derive(Clone)]
pub struct Retargeter(Arc<Loaded>);

impl Retargeter {
    /// Loads the file that `rigcast setup` wrote.
    pub fn from_setup(bytes: &[u8]) -> Result<Self, Error> {
        load(bytes).map(|loaded| Self(Arc::new(loaded)))
    }

    /// The joints of a pose that goes in, in order.
    pub fn source_joints(&self) -> impl ExactSizeIterator<Item = Joint<'_>> {
        joints(&self.0.source.rig)
    }

    /// The joints of a pose that comes out, in order.
    pub fn target_joints(&self) -> impl ExactSizeIterator<Item = Joint<'_>> {
        joints(&self.0.plans[0].pair.target.rig)
    }

    /// The target's joint at the end of each leg. [`Instance::set_ground`] counts feet in this order.
    pub fn feet(&self) -> impl Iterator<Item = usize> {
        let target = &self.0.plans[0].pair.target;
        let legs =
            target.rig.chains.iter_enumerated().filter(|(index, chain)| chain.goal && target.legs.contains(index));
        legs.map(|(_, chain)| target.rig.last_file_joint(chain).index())
    }

    pub fn profiles(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.profiles.iter().map(String::as_str)
    }

    /// Makes the working memory for one character.
    pub fn instance(&self) -> Instance {
        let sizes = index_vec![SimdFloat::ONE; self.0.source.rig.tree.rest.len()];
        let (solvers, locals) =
            (self.0.plans.iter().map(LiveSolver::new).collect(), ByJoint::with_capacity(sizes.len()));
        let target = &self.0.plans[0].pair.target.rig.tree;
        let sheared = target.shear.as_ref().map_or(0, |_| target.file_joint_count);
        let unshearing = (Vec::with_capacity(sheared), ByJoint::with_capacity(sheared));
        Instance { loaded: self.0.clone(), solvers, locals, sizes, unshearing, plan: 0, lod: 0 }
    }
}

fn joints(rig: &Rig) -> impl ExactSizeIterator<Item = Joint<'_>> {
    let joints = rig.skeleton.joints().iter().zip(&rig.tree.rest_locals);
    joints.map(|(joint, &rest)| Joint { name: &joint.name, parent: joint.parent, rest: JointPose::of(rest) })
}

/// What the ops decided from seeing a whole clip.
pub struct ControlTracks {
    loaded: Arc<Loaded>,
    plan: usize,
    frames: usize,
    tracks: Vec<Controls>,
    /// How far the clip's own floor is below the set-up's.
    lift: f32,
}

/// One character being retargeted. Only [`Self::prepare`] allocates.
pub struct Instance {
    loaded: Arc<Loaded>,
    solvers: Vec<LiveSolver>,
    locals: ByJoint<LocalTransform<1>>,
    sizes: ByJoint<SimdFloat<1>>,
    unshearing: (Vec<Transform>, ShearScratch),
    plan: usize,
    lod: u32,
}

impl Instance {
    /// Ops whose `max_lod` is lower are left out. 0, the finest, is the default.
    pub fn set_lod(&mut self, lod: u32) {
        self.lod = lod;
    }

    /// `None` is the stack as written. A change forgets the frames so far.
    pub fn set_profile(&mut self, profile: Option<&str>) -> Result<(), Error> {
        let find = |name: &str| {
            self.loaded
                .profiles
                .iter()
                .position(|known| known == name)
                .ok_or_else(|| Error::UnknownProfile(name.into()))
        };
        let plan = profile.map(find).transpose()?.map_or(0, |index| index + 1);
        if std::mem::replace(&mut self.plan, plan) != plan {
            self.reset();
        }
        Ok(())
    }

    /// Stands a foot on other ground than the level floor, from the next frame on. The pelvis follows the feet.
    pub fn set_ground(&mut self, foot: usize, ground: Option<FootGround>) -> Result<(), Error> {
        let space = self.loaded.plans[0].pair.target.rig.spec.space();
        let in_model = |FootGround { height, normal }| {
            let normal = (space.file_to_model_rotation() * Vec3::from(normal)).try_normalize();
            let normal = normal.filter(|normal| normal.y > 0.0 && height.abs() < 1e6).ok_or(Error::BadNumber)?;
            Ok(Surface { height: height * space.unit, normal })
        };
        let surface = ground.map(in_model).transpose()?;
        for solver in &mut self.solvers {
            solver.ground.surfaces.get_mut(foot).ok_or(Error::BadNumber)?.1 = surface;
        }
        Ok(())
    }

    /// Forgets the frames so far. Call it at a cut or a teleport.
    pub fn reset(&mut self) {
        self.solvers[self.plan].reset();
    }

    /// Retargets the pose that comes `seconds` after the last one.
    pub fn retarget(&mut self, source: &[JointPose], seconds: f32, target: &mut [JointPose]) -> Result<(), Error> {
        (0.0..1e6).contains(&seconds).then_some(()).ok_or(Error::BadNumber)?;
        self.run(source, seconds, None, target)
    }

    /// Looks at a whole clip, one pose a frame, as a bake does, under the current profile.
    pub fn prepare(&self, poses: &[impl AsRef<[JointPose]>], fps: f32) -> Result<ControlTracks, Error> {
        let (source, plan, fps) = (&self.loaded.source, &self.loaded.plans[self.plan], f64::from(fps));
        let last =
            poses.len().checked_sub(1).filter(|_| fps > 0.0 && fps <= rigcast_anim::MAX_FPS).ok_or(Error::BadNumber)?;
        poses.iter().try_for_each(|pose| check(pose.as_ref(), &source.rig))?;
        let motion = Motion::from_locals(&source.rig.tree, poses.len(), true, |block, locals| {
            for (joint, (local, rest)) in locals.iter_mut().zip(source.rig.tree.file_rest_pose()).enumerate() {
                let mut scale = SimdVec3::ONE;
                for lane in 0..LANES {
                    let own = poses[last.min(block * LANES + lane)].as_ref()[joint].local(rest.scale);
                    local.translation.set_lane(lane, own.translation.lane(0));
                    local.rotation.set_lane(lane, own.rotation.lane(0));
                    scale.set_lane(lane, own.scale.map_or(rest.scale, |scale| scale.lane(0)));
                }
                local.scale = Some(scale);
            }
        });
        motion.first_out_of_range().is_none().then_some(()).ok_or(Error::BadNumber)?;
        let (parts, timeline) =
            ((String::new(), source.clone(), plan.pair.source.clone()), Timeline::new(0.0, last as f64 / fps, fps));
        let mut analysis = Analysis::new(parts, ClipSpec::default(), timeline, [fps, 1.0], motion, Vec::new());
        let lift = plan.pair.source_floor - analysis.floor;
        analysis.floor = plan.pair.source_floor;
        analysis.motion.blocks.iter_mut().for_each(|block| raise(block, &source.rig, lift));
        let mut context = ClipContext::new(&analysis, &plan.pair, plan.rules, None);
        plan.steps.iter().for_each(|step| _ = context.prepare_step(step));
        Ok(ControlTracks {
            loaded: self.loaded.clone(),
            plan: self.plan,
            frames: poses.len(),
            tracks: context.into_control_tracks(),
            lift,
        })
    }

    /// Retargets one frame of a prepared clip, in any order, with the result that a bake gives.
    pub fn retarget_prepared(
        &mut self,
        source: &[JointPose],
        controls: &ControlTracks,
        frame: usize,
        target: &mut [JointPose],
    ) -> Result<(), Error> {
        let fits = Arc::ptr_eq(&controls.loaded, &self.loaded) && controls.plan == self.plan && frame < controls.frames;
        fits.then_some(()).ok_or(Error::WrongControls)?;
        self.solvers[self.plan].ground.reset();
        self.run(source, 0.0, Some((controls, frame)), target)
    }

    fn run(
        &mut self,
        source: &[JointPose],
        seconds: f32,
        prepared: Option<(&ControlTracks, usize)>,
        target: &mut [JointPose],
    ) -> Result<(), Error> {
        let (plan, live) = (&self.loaded.plans[self.plan], &mut self.solvers[self.plan]);
        let tree = &plan.pair.target.rig.tree;
        check(source, &plan.pair.source.rig)?;
        count(target.len(), tree.file_joint_count)?;
        let source_tree = &plan.pair.source.rig.tree;
        self.locals.clear();
        self.locals.extend(source.iter().zip(&source_tree.rest_locals).map(|(joint, rest)| joint.local(rest.scale)));
        let tips = &source_tree.rest_locals.raw[source_tree.file_joint_count..];
        self.locals.extend(tips.iter().map(|&tip| JointPose::of(tip).local(tip.scale)));
        live.source.set(source_tree, &mut self.sizes, &self.locals);
        // Scales multiply down a chain, and one infinity would stay in the ops' memory for good.
        live.source
            .position
            .iter()
            .all(|position| position.lane(0).length_squared() <= 1e14)
            .then_some(())
            .ok_or(Error::BadNumber)?;
        prepared.inspect(|(controls, _)| raise(&mut live.source, &plan.pair.source.rig, controls.lift));
        let pose = live.run(
            plan,
            seconds,
            self.lod,
            prepared.map(|(controls, frame)| (&controls.tracks[..], FrameId::new(frame))),
        );
        for (out, (joint, &rest)) in target.iter_mut().zip(tree.rest_locals.iter_enumerated()) {
            *out = JointPose::of(Transform {
                translation: pose.file_translation(tree, joint).map_or(rest.translation, |position| position.lane(0)),
                rotation: pose.file_rotation(tree, joint).map_or(rest.rotation, |rotation| rotation.lane(0)),
                scale: pose.file_scale(tree, joint).map_or(rest.scale, |scale| scale.lane(0)),
            });
        }
        if let Some(shear) = &tree.shear {
            let (locals, scratch) = &mut self.unshearing;
            locals.clear();
            locals.extend(target.iter().map(JointPose::transform));
            shear.correct(tree, locals, scratch);
            target.iter_mut().zip(locals).for_each(|(out, local)| *out = JointPose::of(*local));
        }
        Ok(())
    }
}

/// Moves a clip onto the floor that the ops were bound to. A root's height counts from its rest, so it stays.
fn raise<const N: usize>(pose: &mut SourcePose<N>, rig: &Rig, lift: f32) {
    let joints = pose.position.iter_mut_enumerated().take(rig.tree.joint_count());
    joints.filter(|(joint, _)| Some(*joint) != rig.root).for_each(|(_, position)| position.y = position.y + lift);
}

fn count(found: usize, expected: usize) -> Result<(), Error> {
    (found == expected).then_some(()).ok_or(Error::JointCount { found, expected })
}

fn check(pose: &[JointPose], rig: &Rig) -> Result<(), Error> {
    count(pose.len(), rig.tree.file_joint_count)?;
    let is_in_range = |joint: &JointPose| {
        (Vec3::from(joint.translation).abs() + Vec3::from(joint.scale).abs()).element_sum() < 1e9
            && Vec4::from(joint.rotation).is_finite()
    };
    pose.iter().all(is_in_range).then_some(()).ok_or(Error::BadNumber)
}
