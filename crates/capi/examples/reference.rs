//! Writes what the Rust API makes of a clip, for the C, C# and JavaScript runtimes to be compared with.
//!
//!     cargo run -p rigcast-capi --example reference -- SETUP CLIP OUT
//!
//! For each frame at 30 a second, OUT has the source's pose and then the target's: ten little-endian floats a joint.

use std::error::Error;

use rigcast_retarget::{JointPose, Retargeter};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [setup, clip, out] = &arguments[..] else { return Err("give SETUP, CLIP and OUT".into()) };
    let retargeter = Retargeter::from_setup(&std::fs::read(setup)?)?;
    let scene = rigcast_formats::read(clip.as_ref(), &Default::default())?.scene;
    let (mut instance, mut bytes) = (retargeter.instance(), Vec::new());
    let mut target: Vec<JointPose> = retargeter.target_joints().map(|joint| joint.rest).collect();
    for frame in 0..=(scene.clips[0].duration * 30.0) as usize {
        let pose = scene.clips[0].pose_at(&scene.skeleton, frame as f64 / 30.0);
        let posed = |name: &str| {
            let local = pose[scene.skeleton.find(name)?];
            Some(JointPose {
                translation: local.translation.into(),
                rotation: local.rotation.into(),
                scale: local.scale.into(),
            })
        };
        let source: Vec<JointPose> =
            retargeter.source_joints().map(|joint| posed(joint.name).unwrap_or(joint.rest)).collect();
        instance.retarget(&source, 1.0 / 30.0, &mut target)?;
        let numbers =
            source.iter().chain(&target).flat_map(|own| [&own.translation[..], &own.rotation, &own.scale].concat());
        bytes.extend(numbers.flat_map(f32::to_le_bytes));
    }
    Ok(std::fs::write(out, bytes)?)
}
