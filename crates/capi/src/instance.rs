//! One character being retargeted.

use std::ffi::{CStr, c_char};

use rigcast_retarget::{ControlTracks, FootGround, Instance};

use crate::pose::{in_and_out, poses};
use crate::retargeter::{create, destroy};
use crate::status::{Failure, NULL, RigcastStatus, guarded};
use crate::{RigcastPose, RigcastRetargeter};

/// One character's working memory. It can move between threads, and is used by one at a time.
pub struct RigcastInstance(Instance);

/// What the ops decided from seeing a whole clip. It serves every instance of one retargeter.
pub struct RigcastControls(ControlTracks);

/// The ground under one foot, in the axes and unit of the target's own file.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct RigcastGround {
    /// How far it is above the floor that the target stands on at rest.
    pub height: f32,
    pub normal: [f32; 3],
}

unsafe fn with(
    instance: *mut RigcastInstance,
    call: impl FnOnce(&mut Instance) -> Result<(), Failure>,
) -> RigcastStatus {
    guarded(|| call(&mut unsafe { instance.as_mut() }.ok_or(NULL)?.0))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rigcast_instance_new(
    retargeter: *const RigcastRetargeter,
    out: *mut *mut RigcastInstance,
) -> RigcastStatus {
    unsafe { create(out, || Ok(RigcastInstance(retargeter.as_ref().ok_or(NULL)?.inner.instance()))) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rigcast_instance_free(instance: *mut RigcastInstance) {
    unsafe { destroy(instance) }
}

/// Retargets the pose that comes `seconds` after the last one. It allocates nothing, and a bad pose changes nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rigcast_instance_retarget(
    instance: *mut RigcastInstance,
    source: *const RigcastPose,
    source_count: usize,
    seconds: f32,
    target: *mut RigcastPose,
    target_count: usize,
) -> RigcastStatus {
    unsafe {
        with(instance, |instance| {
            let (source, target) = in_and_out((source, source_count), (target, target_count))?;
            Ok(instance.retarget(source, seconds, target)?)
        })
    }
}

/// Forgets the frames so far. Call it at a cut or a teleport.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rigcast_instance_reset(instance: *mut RigcastInstance) -> RigcastStatus {
    let reset = |instance: &mut Instance| {
        instance.reset();
        Ok(())
    };
    unsafe { with(instance, reset) }
}

/// Leaves out the ops whose `max_lod` is lower. 0, the finest, is the default.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rigcast_instance_set_lod(instance: *mut RigcastInstance, lod: u32) -> RigcastStatus {
    let set = |instance: &mut Instance| {
        instance.set_lod(lod);
        Ok(())
    };
    unsafe { with(instance, set) }
}

/// `name` is in UTF-8; null is the stack as written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rigcast_instance_set_profile(
    instance: *mut RigcastInstance,
    name: *const c_char,
) -> RigcastStatus {
    unsafe {
        with(instance, |instance| {
            let name = (!name.is_null()).then(|| CStr::from_ptr(name).to_string_lossy());
            Ok(instance.set_profile(name.as_deref())?)
        })
    }
}

/// `foot` is a place among the description's `feet`. A null ground is the level floor.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rigcast_instance_set_ground(
    instance: *mut RigcastInstance,
    foot: usize,
    ground: *const RigcastGround,
) -> RigcastStatus {
    let ground = unsafe { ground.as_ref() }.map(|&RigcastGround { height, normal }| FootGround { height, normal });
    unsafe { with(instance, |instance| Ok(instance.set_ground(foot, ground)?)) }
}

/// Looks at a whole clip as a build does. `clip` holds `frames` poses of `source_count` joints each. It allocates.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rigcast_instance_prepare(
    instance: *const RigcastInstance,
    clip: *const RigcastPose,
    source_count: usize,
    frames: usize,
    fps: f32,
    out: *mut *mut RigcastControls,
) -> RigcastStatus {
    let prepare = || {
        let (instance, all) =
            unsafe { (instance.as_ref().ok_or(NULL)?, poses(clip, source_count.saturating_mul(frames))?) };
        Ok(RigcastControls(instance.0.prepare(&all.chunks(source_count.max(1)).collect::<Vec<_>>(), fps)?))
    };
    unsafe { create(out, prepare) }
}

/// Retargets one frame of a prepared clip, in any order, with the result that a build gives. It allocates nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rigcast_instance_retarget_prepared(
    instance: *mut RigcastInstance,
    source: *const RigcastPose,
    source_count: usize,
    controls: *const RigcastControls,
    frame: usize,
    target: *mut RigcastPose,
    target_count: usize,
) -> RigcastStatus {
    unsafe {
        with(instance, |instance| {
            let (source, target) = in_and_out((source, source_count), (target, target_count))?;
            Ok(instance.retarget_prepared(source, &controls.as_ref().ok_or(NULL)?.0, frame, target)?)
        })
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rigcast_controls_free(controls: *mut RigcastControls) {
    unsafe { destroy(controls) }
}
