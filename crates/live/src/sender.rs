//! Sends a character's poses as a stream. Its bones are normalised: each has no rotation in the T-pose.

use std::collections::BTreeMap;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};

use glam::{Affine3A, Quat, Vec3};
use rigcast_anim::{Skeleton, Transform};
use rosc::{OscBundle, OscPacket, OscTime};

use crate::Frame;
use crate::bones::{self, BONES};
use crate::messages::Message;

/// So many bones fit into an Ethernet frame, and a datagram that is split is lost more often.
const MESSAGES_PER_DATAGRAM: usize = 14;
/// OSC's time tag for "at once".
const IMMEDIATELY: OscTime = OscTime { seconds: 0, fractional: 1 };

struct SentBone {
    bone: usize,
    joint: usize,
    /// A place among the sent bones.
    parent: Option<usize>,
    t_pose: Transform,
}

pub struct Sender {
    socket: UdpSocket,
    to: SocketAddr,
    skeleton: Skeleton,
    to_model: Affine3A,
    bones: Vec<SentBone>,
}

impl Sender {
    /// `roles` has joints by their VRM 1.0 names. `to_model` takes the file's world to model space, with the floor at zero.
    pub fn new(
        to: SocketAddr,
        (skeleton, roles): (&Skeleton, &BTreeMap<String, usize>),
        t_pose: &[Transform],
        to_model: Affine3A,
    ) -> io::Result<Self> {
        let own: IpAddr = match to.ip() {
            address if address.is_loopback() => address,
            IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
            IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
        };
        let (world, mut sent) = (skeleton.world(t_pose), Vec::<SentBone>::new());
        for (bone, &joint) in BONES.iter().enumerate().filter_map(|(bone, own)| Some((bone, roles.get(&own.role)?))) {
            let parent = bones::ancestors(bone).find_map(|above| sent.iter().position(|own| own.bone == above));
            sent.push(SentBone { bone, joint, parent, t_pose: Transform::from_affine(to_model * world[joint]) });
        }
        Ok(Self { socket: UdpSocket::bind((own, 0))?, to, skeleton: skeleton.clone(), to_model, bones: sent })
    }

    /// The datagrams of one pose, which has a local transform for each joint. The blend shapes are the frame's own.
    pub fn datagrams(&self, pose: &[Transform], frame: &Frame) -> Vec<Vec<u8>> {
        let world = self.skeleton.world(pose);
        let placed = |own: &SentBone| {
            let posed = Transform::from_affine(self.to_model * world[own.joint]);
            (posed.translation, posed.rotation * own.t_pose.rotation.inverse())
        };
        let placed: Vec<(Vec3, Quat)> = self.bones.iter().map(placed).collect();
        let bones = self.bones.iter().zip(&placed).map(|(own, &(position, turn))| match own.parent {
            Some(parent) => {
                let offset = own.t_pose.translation - self.bones[parent].t_pose.translation;
                Message::Bone(own.bone, offset, placed[parent].1.inverse() * turn)
            }
            None => Message::Bone(own.bone, position, turn),
        });
        let shapes =
            frame.shape_names.iter().zip(&frame.shapes).map(|(name, value)| Message::Shape(name.clone(), *value));
        let mut messages = vec![Message::Available, Message::Root(Vec3::ZERO, Quat::IDENTITY)];
        messages.extend(shapes.chain((!frame.shapes.is_empty()).then_some(Message::ApplyShapes)).chain(bones));
        // Each datagram has the time, so that a receiver can tell one that is late.
        let datagram = |messages: &[Message]| {
            let content = [Message::Time(frame.time as f32)].iter().chain(messages).map(Message::packet).collect();
            rosc::encoder::encode(&OscPacket::Bundle(OscBundle { timetag: IMMEDIATELY, content })).ok()
        };
        messages.chunks(MESSAGES_PER_DATAGRAM).filter_map(datagram).collect()
    }

    pub fn send(&self, pose: &[Transform], frame: &Frame) -> io::Result<()> {
        self.datagrams(pose, frame).iter().try_for_each(|datagram| self.socket.send_to(datagram, self.to).map(drop))
    }
}
