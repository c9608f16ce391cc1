//! A set-up, and what it says of its two skeletons.

use std::ffi::{CString, c_char};

use rigcast_retarget::{Joint, Retargeter};

use crate::RigcastPose;
use crate::status::{Failure, NULL, RigcastStatus, guarded};

/// A set-up, bound. It never changes, so all characters and threads can share one.
pub struct RigcastRetargeter {
    pub(crate) inner: Retargeter,
    /// All that its description points into.
    source: Vec<RigcastJoint>,
    target: Vec<RigcastJoint>,
    feet: Vec<u32>,
    profiles: Vec<*const c_char>,
    _names: Vec<CString>,
}

/// One joint of a skeleton. Parents come before their children.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct RigcastJoint {
    /// In UTF-8.
    pub name: *const c_char,
    /// -1 at the top.
    pub parent: i32,
    pub rest: RigcastPose,
}

/// The lists of a retargeter. They last as long as it does.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct RigcastDescription {
    /// The joints of a pose that goes in.
    pub source_joints: *const RigcastJoint,
    pub source_count: usize,
    /// The joints of a pose that comes out.
    pub target_joints: *const RigcastJoint,
    pub target_count: usize,
    /// The target's joint at the end of each leg.
    pub feet: *const u32,
    pub foot_count: usize,
    pub profiles: *const *const c_char,
    pub profile_count: usize,
}

impl RigcastRetargeter {
    fn new(inner: Retargeter) -> Self {
        let mut names = Vec::new();
        let mut keep = |name: &str| {
            names.push(CString::new(name.replace('\0', "")).unwrap_or_default());
            names[names.len() - 1].as_ptr()
        };
        let profiles = inner.profiles().map(&mut keep).collect();
        let mut joint = |Joint { name, parent, rest, .. }: Joint| RigcastJoint {
            name: keep(name),
            parent: parent.map_or(-1, |parent| parent as i32),
            rest: rest.into(),
        };
        let (source, target) =
            (inner.source_joints().map(&mut joint).collect(), inner.target_joints().map(&mut joint).collect());
        let feet = inner.feet().map(|foot| foot as u32).collect();
        Self { inner, source, target, feet, profiles, _names: names }
    }
}

/// Makes a handle, or leaves `out` null.
pub(crate) unsafe fn create<T>(out: *mut *mut T, make: impl FnOnce() -> Result<T, Failure>) -> RigcastStatus {
    guarded(|| {
        (!out.is_null()).then_some(()).ok_or(NULL)?;
        // SAFETY: The caller vouches for `out`, which need not hold a value yet.
        unsafe {
            out.write(std::ptr::null_mut());
            out.write(Box::into_raw(Box::new(make()?)));
        }
        Ok(())
    })
}

pub(crate) unsafe fn destroy<T>(handle: *mut T) {
    if !handle.is_null() {
        // SAFETY: `create` made it, and the caller frees it once.
        drop(unsafe { Box::from_raw(handle) });
    }
}

/// Loads the file that `rigcast setup` wrote. The bytes are not kept.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rigcast_retargeter_load(
    bytes: *const u8,
    length: usize,
    out: *mut *mut RigcastRetargeter,
) -> RigcastStatus {
    let load = || {
        (!bytes.is_null()).then_some(()).ok_or(NULL)?;
        // SAFETY: The caller vouches for the length.
        Ok(RigcastRetargeter::new(Retargeter::from_setup(unsafe { std::slice::from_raw_parts(bytes, length) })?))
    };
    unsafe { create(out, load) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rigcast_retargeter_describe(
    retargeter: *const RigcastRetargeter,
    out: *mut RigcastDescription,
) -> RigcastStatus {
    guarded(|| {
        let RigcastRetargeter { source, target, feet, profiles, .. } = unsafe { retargeter.as_ref() }.ok_or(NULL)?;
        let description = RigcastDescription {
            source_joints: source.as_ptr(),
            source_count: source.len(),
            target_joints: target.as_ptr(),
            target_count: target.len(),
            feet: feet.as_ptr(),
            foot_count: feet.len(),
            profiles: profiles.as_ptr(),
            profile_count: profiles.len(),
        };
        (!out.is_null()).then(|| unsafe { out.write(description) }).ok_or(NULL)
    })
}

/// Its instances and control tracks may outlive it. Null is ignored, as by every function that frees.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rigcast_retargeter_free(retargeter: *mut RigcastRetargeter) {
    unsafe { destroy(retargeter) }
}
