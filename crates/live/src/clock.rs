//! Gives each frame its time: by the sender's clock where that is sent, since the network's delay varies.

/// A clock that has seemed to run backwards for this many seconds was started again.
const MAX_LATENESS: f64 = 0.25;
/// Seconds by which the sender's clock may jump ahead of ours, and still be the same clock.
const MAX_JUMP: f64 = 1.0;
/// A longer silence, in seconds, is cut down to this.
const MAX_PAUSE: f64 = 10.0;
/// Past this many seconds, the protocol's single floats are coarser than 2 ms.
const MAX_PRECISE: f64 = 32_768.0;

#[derive(Default)]
pub struct Clock {
    /// The sender's latest time, and when that arrived.
    latest: Option<(f64, f64)>,
    /// That time, if no frame has had it yet.
    unused: Option<f64>,
    /// The one that the frame under way has taken.
    taken: Option<f64>,
    /// From the sender's time to the take's.
    offset: Option<f64>,
    /// The last frame's time, and when it arrived.
    last_frame: Option<(f64, f64)>,
}

impl Clock {
    /// False for a packet that a later one has overtaken.
    pub fn admit(&mut self, sent: f64, arrival: f64) -> bool {
        match self.latest {
            Some((latest, heard)) if sent < latest && arrival - heard < MAX_LATENESS => return false,
            Some((latest, _)) if sent == latest => return true,
            _ => {}
        }
        (self.latest, self.unused) = (Some((sent, arrival)), Some(sent).filter(|sent| sent.abs() < MAX_PRECISE));
        true
    }

    /// A time goes with the bones that come with it or after it.
    pub fn note_bone(&mut self) {
        self.taken = self.unused.take().or(self.taken);
    }

    /// The time of a frame that is complete. It never runs backwards.
    pub fn stamp(&mut self, arrival: f64) -> f64 {
        let (last, last_arrival) = self.last_frame.unwrap_or((0.0, arrival));
        let mut time = last + (arrival - last_arrival).min(MAX_PAUSE);
        if let Some(sent) = self.taken.take() {
            let by_sender = self.offset.map(|offset| sent + offset);
            match by_sender.filter(|own| (last - MAX_LATENESS..time + MAX_JUMP).contains(own)) {
                Some(own) => time = own.max(last),
                None => self.offset = Some(time - sent),
            }
        }
        self.last_frame = Some((time, arrival));
        time
    }
}
