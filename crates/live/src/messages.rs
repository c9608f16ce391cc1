//! The protocol's messages, to and from OSC. As it asks, unknown ones and surplus arguments are ignored.

use glam::{Quat, Vec3};
use rosc::{OscMessage, OscPacket, OscType};

use crate::bones::{self, BONES};

const AVAILABLE: &str = "/VMC/Ext/OK";
const TIME: &str = "/VMC/Ext/T";
const ROOT: &str = "/VMC/Ext/Root/Pos";
const BONE: &str = "/VMC/Ext/Bone/Pos";
const SHAPE: &str = "/VMC/Ext/Blend/Val";
const APPLY_SHAPES: &str = "/VMC/Ext/Blend/Apply";
/// Metres. A position past this is damage.
const MAX_DISTANCE: f32 = 10_000.0;

#[derive(Clone, Debug)]
pub enum Message {
    Available,
    /// Seconds on the sender's clock.
    Time(f32),
    Root(Vec3, Quat),
    /// A place among the bones, and its transform in its parent's space.
    Bone(usize, Vec3, Quat),
    Shape(String, f32),
    ApplyShapes,
}

/// Unity is left-handed, with the character's left at -X. The change is its own inverse.
fn mirrored(position: Vec3, rotation: Quat) -> (Vec3, Quat) {
    (position.with_x(-position.x), Quat::from_xyzw(rotation.x, -rotation.y, -rotation.z, rotation.w))
}

/// Senders in scripting languages write a whole number as an integer.
fn number(argument: &OscType) -> Option<f32> {
    let value = match *argument {
        OscType::Float(value) => value,
        OscType::Double(value) => value as f32,
        OscType::Int(value) => value as f32,
        _ => return None,
    };
    value.is_finite().then_some(value)
}

fn transform(arguments: &[OscType]) -> Option<(Vec3, Quat)> {
    let numbers: Vec<f32> = arguments.get(..7)?.iter().map(number).collect::<Option<_>>()?;
    let (position, rotation) = (Vec3::from_slice(&numbers), Quat::from_slice(&numbers[3..]));
    let is_sound = position.length() < MAX_DISTANCE && (0.5..2.0).contains(&rotation.length());
    is_sound.then(|| mirrored(position, rotation.normalize()))
}

impl Message {
    fn of(message: &OscMessage) -> Option<Self> {
        match (message.addr.as_str(), &message.args[..]) {
            (TIME, [time, ..]) => number(time).map(Self::Time),
            (ROOT, [OscType::String(_), rest @ ..]) => transform(rest).map(|(at, turn)| Self::Root(at, turn)),
            (BONE, [OscType::String(name), rest @ ..]) => {
                bones::find(name).zip(transform(rest)).map(|(bone, (at, turn))| Self::Bone(bone, at, turn))
            }
            (SHAPE, [OscType::String(name), value, ..]) => Some(Self::Shape(name.clone(), number(value)?)),
            _ => None,
        }
    }

    /// The messages of one datagram, in order. `None` if it is not OSC.
    pub fn decode(datagram: &[u8]) -> Option<Vec<Self>> {
        let (mut pending, mut messages) = (vec![rosc::decoder::decode_udp(datagram).ok()?.1], Vec::new());
        while let Some(packet) = pending.pop() {
            match packet {
                OscPacket::Message(message) => messages.extend(Self::of(&message)),
                OscPacket::Bundle(bundle) => pending.extend(bundle.content.into_iter().rev()),
            }
        }
        Some(messages)
    }

    pub fn packet(&self) -> OscPacket {
        let placed = |name: &str, position: Vec3, rotation: Quat| {
            let (position, rotation) = mirrored(position, rotation);
            let numbers = position.to_array().into_iter().chain(rotation.to_array()).map(OscType::Float);
            [OscType::from(name)].into_iter().chain(numbers).collect()
        };
        let (address, args) = match self {
            Self::Available => (AVAILABLE, vec![OscType::Int(1)]),
            Self::Time(time) => (TIME, vec![OscType::Float(*time)]),
            Self::Root(position, rotation) => (ROOT, placed("root", *position, *rotation)),
            Self::Bone(bone, position, rotation) => (BONE, placed(&BONES[*bone].name, *position, *rotation)),
            Self::Shape(name, value) => (SHAPE, vec![name.as_str().into(), OscType::Float(*value)]),
            Self::ApplyShapes => (APPLY_SHAPES, Vec::new()),
        };
        OscPacket::Message(OscMessage { addr: address.to_owned(), args })
    }
}
