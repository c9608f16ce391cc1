//! Makes frames of datagrams. The protocol marks no frame, and senders split one in any way.
//!
//! A frame ends once all the bones of the last two have come, when a bone comes again, or after a silence. What was lost
//! keeps its last value.

use std::sync::Arc;

use glam::Vec3;

use crate::Frame;
use crate::bones::HIPS;
use crate::clock::Clock;
use crate::messages::Message;

/// Further blend shapes, and those with longer names, are ignored.
const MAX_SHAPES: usize = 256;
const MAX_SHAPE_NAME: usize = 128;

#[derive(Default)]
pub struct Assembler {
    current: Frame,
    clock: Clock,
    /// A bit for each bone: of the frame under way, and of the two before it.
    received: u64,
    earlier: [u64; 2],
    last_arrival: f64,
}

impl Assembler {
    /// Returns the frames that a datagram completes. `arrival` is in seconds, on any steady clock.
    pub fn receive(&mut self, datagram: &[u8], arrival: f64) -> Vec<Frame> {
        let (messages, mut frames) = (Message::decode(datagram).unwrap_or_default(), Vec::new());
        let repeats =
            |received: u64, message: &Message| matches!(message, Message::Bone(bone, ..) if received >> bone & 1 == 1);
        // The frame under way ends before this datagram's time and root are taken for its own.
        if messages.iter().any(|message| repeats(self.received, message)) {
            frames.extend(self.flush());
        }
        let sent =
            messages.iter().find_map(|message| if let Message::Time(sent) = message { Some(*sent) } else { None });
        if sent.is_some_and(|sent| !self.clock.admit(sent.into(), arrival)) {
            return frames;
        }
        messages.into_iter().for_each(|message| self.apply(message, arrival));
        let expected = self.earlier[0] | self.earlier[1];
        if expected != 0 && self.received & expected == expected {
            frames.extend(self.flush());
        }
        frames
    }

    /// Ends the frame under way, if there is one.
    pub fn flush(&mut self) -> Option<Frame> {
        (self.received != 0).then(|| {
            self.earlier = [std::mem::take(&mut self.received), self.earlier[0]];
            Frame { time: self.clock.stamp(self.last_arrival), ..self.current.clone() }
        })
    }

    fn apply(&mut self, message: Message, arrival: f64) {
        let frame = &mut self.current;
        match message {
            Message::Root(position, rotation) => frame.root = (position, rotation),
            Message::Bone(bone, position, rotation) => {
                (frame.rotations[bone], self.last_arrival) = (rotation, arrival);
                self.received |= 1 << bone;
                self.clock.note_bone();
                if bone == HIPS {
                    frame.hips = position;
                }
                if frame.offsets[bone].is_none_or(|known| known == Vec3::ZERO && position != Vec3::ZERO) {
                    Arc::make_mut(&mut frame.offsets)[bone] = Some(position);
                }
            }
            Message::Shape(name, value) => match frame.shape_names.iter().position(|known| *known == name) {
                Some(shape) => frame.shapes[shape] = value,
                None if frame.shapes.len() < MAX_SHAPES && (1..=MAX_SHAPE_NAME).contains(&name.len()) => {
                    Arc::make_mut(&mut frame.shape_names).push(name);
                    frame.shapes.push(value);
                }
                None => {}
            },
            Message::Available | Message::Time(_) | Message::ApplyShapes => {}
        }
    }
}
