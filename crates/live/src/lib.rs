//! Live capture by the Virtual Motion Capture protocol (VMC): OSC messages over UDP, in Unity's axes.
//!
//! All that leaves this crate is in model space: right-handed, +Y up, with the character's left at +X, in metres.
//!
//! Internal to rigcast: no API is promised.

mod assembler;
mod bones;
mod clock;
mod frame;
mod listener;
mod messages;
mod performer;
mod player;
mod sender;
mod take;

pub use assembler::Assembler;
pub use frame::Frame;
pub use listener::Listener;
pub use performer::Performer;
pub use player::Player;
pub use sender::Sender;
pub use take::Take;
