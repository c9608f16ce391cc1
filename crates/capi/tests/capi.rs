//! The C API as a caller sees it, mistakes included. `tests/interop/runtime` calls it from other languages.

use std::ffi::CStr;
use std::mem::MaybeUninit;
use std::ptr::{null, null_mut};

use rigcast_runtime::RigcastStatus::{
    self, BadArgument, BadNumber, Damaged, JointCount, NewerFormat, UnknownProfile, WrongControls,
};
use rigcast_runtime::*;

const OK: RigcastStatus = RigcastStatus::Ok;
const SETUP: &[u8] = include_bytes!("../../../tests/compat/format-1/stored/default.json");

fn load(bytes: &[u8]) -> (RigcastStatus, *mut RigcastRetargeter) {
    let mut retargeter = std::ptr::dangling_mut();
    (unsafe { rigcast_retargeter_load(bytes.as_ptr(), bytes.len(), &mut retargeter) }, retargeter)
}

fn last_error() -> String {
    unsafe { CStr::from_ptr(rigcast_last_error()) }.to_str().unwrap().to_owned()
}

/// An instance whose retargeter is freed already, and the two rest poses.
fn instance() -> (*mut RigcastInstance, Vec<RigcastPose>, Vec<RigcastPose>) {
    let (retargeter, mut description, mut instance) = (load(SETUP).1, MaybeUninit::uninit(), null_mut());
    unsafe {
        assert_eq!(rigcast_retargeter_describe(retargeter, description.as_mut_ptr()), OK);
        assert_eq!(rigcast_instance_new(retargeter, &mut instance), OK);
        let RigcastDescription { source_joints, source_count, target_joints, target_count, .. } =
            description.assume_init();
        let rest = |first: *const RigcastJoint, count| (0..count).map(|joint| (*first.add(joint)).rest).collect();
        let poses = (rest(source_joints, source_count), rest(target_joints, target_count));
        rigcast_retargeter_free(retargeter);
        (instance, poses.0, poses.1)
    }
}

#[test]
fn a_bad_set_up_has_a_code_and_a_text_and_gives_no_handle() {
    assert_eq!(load(&SETUP[..SETUP.len() / 2]), (Damaged, null_mut()));
    assert!(last_error().contains("rigcast setup"));
    assert_eq!(load(br#"{"format": 99}"#).0, NewerFormat);
    assert_eq!(unsafe { rigcast_retargeter_load(null(), 9, &mut null_mut()) }, BadArgument);
}

#[test]
fn a_frame_allocates_nothing_and_neither_does_a_mistake_in_one() {
    let (instance, source, mut target) = instance();
    let (from, to, mut broken) = (source.len(), target.len(), source.clone());
    broken[1].rotation[0] = f32::NAN;
    let out = target.as_mut_ptr();
    let counted = allocation_counter::measure(|| unsafe {
        let ground = RigcastGround { height: 0.1, normal: [0.0, 1.0, 0.0] };
        assert_eq!(rigcast_instance_set_ground(instance, 0, &ground), OK);
        assert_eq!(rigcast_instance_retarget(instance, source.as_ptr(), from, 0.1, out, to), OK);
        assert_eq!(rigcast_instance_retarget(instance, broken.as_ptr(), from, 0.1, out, to), BadNumber);
        assert_eq!(rigcast_instance_retarget(null_mut(), source.as_ptr(), from, 0.1, out, to), BadArgument);
        assert_eq!(rigcast_instance_retarget(instance, out, to, 0.1, out, to), BadArgument);
        assert_eq!(rigcast_instance_retarget(instance, source.as_ptr(), 3, 0.1, out, to), JointCount);
    });
    assert_eq!((counted.count_total, last_error()), (0, format!("the pose has 3 joints, and the skeleton {from}")));
    unsafe {
        assert_eq!(rigcast_instance_set_profile(instance, c"none such".as_ptr()), UnknownProfile);
        assert_eq!(rigcast_instance_set_profile(instance, null()), OK);
        rigcast_instance_free(instance);
        rigcast_instance_free(null_mut());
    }
}

#[test]
fn a_prepared_clip_plays_its_own_frames_alone() {
    let (instance, source, mut target) = instance();
    let (clip, mut controls, (from, to)) = (source.repeat(5), null_mut(), (source.len(), target.len()));
    unsafe {
        assert_eq!(rigcast_instance_prepare(instance, clip.as_ptr(), from, 0, 30.0, &mut controls), BadNumber);
        assert_eq!(rigcast_instance_prepare(instance, clip.as_ptr(), from, 5, 30.0, &mut controls), OK);
        let play = |frame| {
            rigcast_instance_retarget_prepared(
                instance,
                source.as_ptr(),
                from,
                controls,
                frame,
                target.as_mut_ptr(),
                to,
            )
        };
        assert_eq!([4, 5].map(play), [OK, WrongControls]);
        rigcast_controls_free(controls);
        rigcast_instance_free(instance);
    }
}

#[test]
fn the_header_is_current() {
    let (folder, mut generated) = (std::path::Path::new(env!("CARGO_MANIFEST_DIR")), Vec::new());
    let config = cbindgen::Config::from_file(folder.join("cbindgen.toml")).unwrap();
    cbindgen::Builder::new()
        .with_config(config)
        .with_src(folder.join("src/lib.rs"))
        .generate()
        .unwrap()
        .write(&mut generated);
    let header = folder.join("../../runtime/c/rigcast.h");
    if std::env::var_os("RIGCAST_BLESS").is_some() {
        std::fs::write(&header, &generated).unwrap();
    }
    assert!(std::fs::read(header).unwrap() == generated, "run `just generate`");
}
