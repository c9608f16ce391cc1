//! The contacts that were found in a source, for the user to see and correct.

use rigcast_retarget::analysis::ContactPoint;
use serde::{Deserialize, Serialize};

use super::Pairing;
use super::series::runs;

/// What a limb is on when `plant` holds it.
const GROUND: &str = "ground";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Contact {
    /// Of the source; empty for the trunk.
    pub chain: String,
    /// `heel`, `toe`, `hand`, `leg` or `trunk`.
    pub part: String,
    /// `ground` where it is planted, `floor` where it only lies, `body`, `head`, `other hand`, `seat`, or the name of a
    /// partner or a prop.
    pub on: String,
    /// The first and last, counted from zero in the output.
    pub frames: [usize; 2],
    /// The same in the source's file, as a clip's `contacts` takes them.
    pub source_frames: [usize; 2],
}

impl Contact {
    fn new(pair: &Pairing, [chain, part, on]: [&str; 3], frames: [usize; 2]) -> Self {
        let source_frames = frames.map(|frame| pair.case.trial.analysis.source_frame(frame));
        Self { chain: chain.to_owned(), part: part.to_owned(), on: on.to_owned(), frames, source_frames }
    }

    /// One for each run of samples.
    pub(super) fn over(pair: &Pairing, chain: &str, part: &str, on: &str, touching: &[bool]) -> Vec<Self> {
        let frames = runs(touching).into_iter().map(|run| pair.source.sampling.frames_of(run));
        frames.map(|frames| Self::new(pair, [chain, part, on], frames)).collect()
    }

    pub fn is_planted(&self) -> bool {
        self.on == GROUND
    }
}

/// The feet and hands that the solve took to be planted.
pub(super) fn planted(pair: &Pairing) -> Vec<Contact> {
    let contact = |span: rigcast_retarget::analysis::ContactSpan| {
        let part = match span.point {
            ContactPoint::Heel => "heel",
            ContactPoint::Toe => "toe",
            ContactPoint::Hand => "hand",
        };
        Contact::new(pair, [&span.chain, part, GROUND], [span.frames.start, span.frames.end - 1])
    };
    pair.case.trial.analysis.contacts().into_iter().map(contact).collect()
}
