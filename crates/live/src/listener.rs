//! Receives a stream on a thread of its own, so that a slow solve loses no packet and skews no time.

use std::io;
use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::Receiver;

use crate::{Assembler, Frame};

/// After this long, the rest of a frame counts as lost.
const SILENCE: Duration = Duration::from_millis(10);
const MAX_DATAGRAM: usize = 65_536;
/// Past this many frames that nobody has taken, new ones are dropped.
const MAX_WAITING: usize = 8192;
/// OSC is decoded recursively, and one datagram can nest tens of thousands of arrays.
const STACK_BYTES: usize = 64 << 20;

pub struct Listener {
    pub address: SocketAddr,
    frames: Receiver<Frame>,
    /// The thread ends when this is dropped.
    _alive: Arc<()>,
}

impl Listener {
    pub fn bind(address: SocketAddr) -> io::Result<Self> {
        let (socket, (sender, frames)) = (UdpSocket::bind(address)?, crossbeam_channel::bounded(MAX_WAITING));
        socket.set_read_timeout(Some(SILENCE))?;
        let listener = Arc::new(());
        let (address, alive) = (socket.local_addr()?, Arc::downgrade(&listener));
        std::thread::Builder::new().name("vmc".into()).stack_size(STACK_BYTES).spawn(move || {
            let (mut assembler, mut datagram, began) = (Assembler::default(), vec![0; MAX_DATAGRAM], Instant::now());
            while alive.strong_count() > 0 {
                let completed = match socket.recv(&mut datagram) {
                    Ok(length) => assembler.receive(&datagram[..length], began.elapsed().as_secs_f64()),
                    Err(_) => Vec::from_iter(assembler.flush()),
                };
                completed.into_iter().for_each(|frame| _ = sender.try_send(frame));
            }
        })?;
        Ok(Self { address, frames, _alive: listener })
    }

    /// All the frames that have come, once there is one. Empty if none comes in time.
    pub fn frames(&self, timeout: Duration) -> Vec<Frame> {
        let first = self.frames.recv_timeout(timeout);
        first.into_iter().chain(self.frames.try_iter().take(MAX_WAITING)).collect()
    }
}
