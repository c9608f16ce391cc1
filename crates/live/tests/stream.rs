//! Frames from datagrams, as senders and networks deliver them.

use std::net::UdpSocket;
use std::time::Duration;

use glam::{Quat, Vec3};
use rigcast_anim::CurveTarget;
use rigcast_live::{Assembler, Frame, Listener, Performer, Take};
use rosc::{OscBundle, OscMessage, OscPacket, OscType};

fn message(address: &str, name: Option<&str>, numbers: &[f32]) -> OscPacket {
    let args = name.map(OscType::from).into_iter().chain(numbers.iter().copied().map(OscType::Float)).collect();
    OscPacket::Message(OscMessage { addr: format!("/VMC/Ext/{address}"), args })
}

fn bone(name: &str, position: [f32; 3], rotation: Quat) -> OscPacket {
    message("Bone/Pos", Some(name), &[&position[..], &rotation.to_array()].concat())
}

fn bundle(content: Vec<OscPacket>) -> Vec<u8> {
    rosc::encoder::encode(&OscPacket::Bundle(OscBundle { timetag: (0, 1).into(), content })).unwrap()
}

/// The hips go forward by a centimetre a frame.
fn step(frame: usize) -> Vec<OscPacket> {
    let time = message("T", None, &[100.0 + frame as f32 / 30.0]);
    vec![time, bone("Hips", [0.0, 0.95, frame as f32 * 0.01], Quat::IDENTITY), bone("Head", [0.0; 3], Quat::IDENTITY)]
}

/// Each datagram comes with the frame at whose time it arrives.
fn assemble(datagrams: impl IntoIterator<Item = (f64, Vec<u8>)>) -> Vec<Frame> {
    let mut assembler = Assembler::default();
    let mut frames: Vec<Frame> =
        datagrams.into_iter().flat_map(|(at, bytes)| assembler.receive(&bytes, at / 30.0)).collect();
    frames.extend(assembler.flush());
    frames
}

fn place(frame: &Frame, role: &str) -> Vec3 {
    let performer = Performer::new(frame, frame);
    let world = performer.scene.skeleton.world(&performer.pose(frame).collect::<Vec<_>>());
    world[performer.scene.hints.roles[role]].translation.into()
}

/// Each frame's number by its time, and by where its hips are.
fn numbers(frames: &[Frame]) -> Vec<[i32; 2]> {
    frames
        .iter()
        .map(|frame| [(frame.time * 30.0).round() as i32, (place(frame, "hips").z * 100.0).round() as i32])
        .collect()
}

#[test]
fn a_frame_may_come_in_one_datagram_or_in_many() {
    let whole = assemble((0..4).map(|frame| (frame as f64, bundle(step(frame)))));
    let parts = (0..4).flat_map(|frame| step(frame).into_iter().map(move |part| (frame as f64, bundle(vec![part]))));
    let untimed = assemble((0..4).map(|frame| (frame as f64, bundle(step(frame)[1..].to_vec()))));
    for frames in [whole, assemble(parts), untimed] {
        assert_eq!(numbers(&frames), [[0, 0], [1, 1], [2, 2], [3, 3]]);
    }
}

#[test]
fn late_lost_and_reordered_frames_leave_the_others_on_time() {
    let arrivals = [(0.0, 0), (1.0, 1), (4.4, 3), (4.5, 2), (4.6, 4), (7.0, 7)];
    let frames = assemble(arrivals.map(|(at, frame)| (at, bundle(step(frame)))));
    assert_eq!(numbers(&frames), [[0, 0], [1, 1], [3, 3], [4, 4], [7, 7]]);
}

#[test]
fn a_sender_that_starts_again_goes_on_from_where_the_take_is() {
    let frames = assemble([(0.0, 50), (1.0, 51), (31.0, 0), (32.0, 1)].map(|(at, frame)| (at, bundle(step(frame)))));
    assert_eq!(numbers(&frames), [[0, 50], [1, 51], [31, 0], [32, 1]]);
}

#[test]
fn unity_has_the_left_at_minus_x() {
    // In Unity, a quarter turn about +Z takes -X to -Y: the left arm hangs.
    let hanging = bone("LeftUpperArm", [0.0; 3], Quat::from_rotation_z(90_f32.to_radians()));
    let root = message("Root/Pos", Some("root"), &[-2.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]);
    let frame = &assemble([(0.0, bundle(vec![root, hanging]))])[0];
    assert!((place(frame, "leftUpperArm") - place(frame, "leftHand")).abs_diff_eq(Vec3::Y * 0.52, 1e-4));
    assert!(place(frame, "hips").x == 2.0 && (0.08..0.1).contains(&place(frame, "leftFoot").y));
}

#[test]
fn bones_with_axes_of_their_own_rest_in_the_first_frame() {
    let arm = |offset| bundle(vec![bone("LeftLowerArm", offset, Quat::IDENTITY)]);
    let rests_there = |offset| {
        let frame = &assemble([(0.0, arm(offset))])[0];
        Performer::new(frame, frame).rests_in_first_frame
    };
    assert!(rests_there([0.0, 0.3, 0.0]) && !rests_there([-0.3, 0.0, 0.0]));
}

#[test]
fn a_take_has_a_usual_rate_and_the_face() {
    let shapes =
        |frame: usize| ["Blink_L", "jawOpen"].map(|name| message("Blend/Val", Some(name), &[frame as f32 / 10.0]));
    let mut take = Take::default();
    let datagrams = (0..10).map(|frame| (frame as f64 * 1.03, bundle([&step(frame)[1..], &shapes(frame)].concat())));
    assemble(datagrams).into_iter().for_each(|frame| take.push(frame));
    let clip = take.into_scene("take").unwrap().clips.remove(0);
    let curves: Vec<_> = clip.curves.iter().map(|curve| (&*curve.name, curve.target, curve.track.values[5])).collect();
    assert_eq!(clip.fps, 30.0);
    assert_eq!(curves, [("blinkLeft", CurveTarget::Expression, 0.5), ("jawOpen", CurveTarget::Morph, 0.5)]);
}

#[test]
fn damaged_datagrams_give_finite_poses_and_rising_times() {
    let mut random = fastrand::Rng::with_seed(7);
    let damaged = |frame: usize| {
        let mut bytes = bundle(step(frame % 100));
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..bytes.len());
            bytes[at] = random.u8(..);
        }
        bytes.truncate(if random.u8(..4) == 0 { random.usize(..bytes.len()) } else { usize::MAX });
        (frame as f64, bytes)
    };
    let frames = assemble((0..5000).map(damaged));
    assert!(frames.len() > 500 && frames.is_sorted_by(|a, b| a.time <= b.time));
    assert!(frames.iter().step_by(10).all(|frame| place(frame, "head").is_finite()));
}

#[test]
fn the_deepest_nesting_that_a_datagram_can_hold_does_no_harm() {
    let listener = Listener::bind(([127, 0, 0, 1], 0).into()).unwrap();
    let wrap = |inner: Vec<u8>, _| [&b"#bundle\0"[..], &[0; 8], &(inner.len() as u32).to_be_bytes(), &inner].concat();
    // macOS sends no datagram over 9,216 bytes by default.
    let bytes = if cfg!(target_os = "macos") { 9000 } else { 64_000 };
    let arrays = [&b"/a\0\0,"[..], &vec![b'['; bytes / 2], &vec![b']'; bytes / 2], &[0; 3]].concat();
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    for datagram in [(0..bytes / 20).fold(bundle(Vec::new()), wrap), arrays, bundle(step(3))] {
        socket.send_to(&datagram, listener.address).unwrap();
    }
    assert_eq!(numbers(&listener.frames(Duration::from_secs(120))), [[0, 3]]);
}
