use std::f32::consts::FRAC_PI_2;
use std::io::{Cursor, Write};

use glam::Vec3;
use rigcast_formats::Asset;

use crate::support::*;

fn npy(kind: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{kind}', 'fortran_order': False, 'shape': ({shape}), }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

fn doubles(shape: &str, values: &[f32]) -> Vec<u8> {
    npy("<f8", shape, &values.iter().flat_map(|&value| f64::from(value).to_le_bytes()).collect::<Vec<_>>())
}

fn npz(arrays: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in arrays {
        zip.start_file(format!("{name}.npy"), zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// Two frames, in the second of which the left hip, joint 1, lifts its leg straight ahead.
fn kick(joints: usize, root: Vec3) -> Vec<f32> {
    let mut poses = vec![0.0; 2 * 3 * joints];
    poses.chunks_mut(3 * joints).for_each(|frame| root.write_to_slice(frame));
    poses[3 * joints + 3] = -FRAC_PI_2;
    poses
}

#[track_caller]
fn kicks_forward(asset: &Asset) {
    let leg = |time| (place(asset, "left_ankle", time) - place(asset, "left_hip", time)).normalize();
    assert!(leg(0.0).y < -0.99 && leg(0.02).z > 0.99, "{} then {}", leg(0.0), leg(0.02));
    near(place(asset, "pelvis", 0.02) - place(asset, "pelvis", 0.0), [0.0, 0.0, 0.5]);
}

#[test]
fn each_model_stands_on_y_whichever_way_is_up_in_the_file() {
    let worlds = [(Vec3::ZERO, Vec3::Z), (Vec3::X * FRAC_PI_2, Vec3::NEG_Y), (Vec3::X * 2.0 * FRAC_PI_2, Vec3::NEG_Z)];
    for (joints, (root, ahead)) in [24, 52, 55].into_iter().flat_map(|joints| worlds.map(|world| (joints, world))) {
        let file = npz(&[
            ("poses", doubles(&format!("2, {}", 3 * joints), &kick(joints, root))),
            ("trans", doubles("2, 3", &[[0.0; 3], (0.5 * ahead).to_array()].concat())),
            ("mocap_framerate", doubles("", &[50.0])),
            ("gender", npy("|O", "", b"\x80\x02not to be opened")),
        ]);
        let asset = read("kick.npz", file);
        assert_eq!((asset.scene.skeleton.len(), asset.scene.clips[0].fps, asset.warnings.len()), (joints, 50.0, 0));
        kicks_forward(&asset);
    }
}

#[test]
fn parts_in_arrays_of_their_own_are_put_together() {
    let poses = kick(22, Vec3::ZERO);
    let body: Vec<f32> = poses.chunks(66).flat_map(|frame| frame[3..].to_vec()).collect();
    kicks_forward(&read(
        "kick.npz",
        npz(&[
            ("global_orient", doubles("2, 1, 3", &[0.0; 6])),
            ("body_pose", doubles("2, 21, 3", &body)),
            ("transl", doubles("2, 3", &[0.0, 0.0, 0.0, 0.0, 0.0, 0.5])),
            ("fps", npy("<i8", "", &50i64.to_le_bytes())),
        ]),
    ));
}

#[test]
fn what_is_no_motion_is_refused_with_its_cause() {
    refused("a.npz", npz(&[("poses", npy("|O", "2,", b"\x80\x02"))]), &["`poses`", "pickled", "never opened"]);
    refused("a.npz", npz(&[("vertices", doubles("1,", &[0.0]))]), &["\"vertices\"", "no `poses`"]);
    refused("a.npz", npz(&[("poses", doubles("2, 5", &[0.0; 10]))]), &["[2, 5]", "72"]);
    refused("a.npz", npz(&[("poses", doubles("99999999, 72", &[0.0; 72]))]), &["truncated"]);
    says(&read("a.npz", npz(&[("poses", doubles("1, 72", &[0.0; 72]))])).warnings[0], &["no frame rate"]);
}
