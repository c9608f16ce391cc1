//! The measurements, one file each. A new row is one file and one line here.

mod cold;
mod duet;
mod farm;
mod frames;
mod growth;
mod hour;
mod idle;
mod live;
mod momentum;
mod one_clip;
mod review;
mod runtime;
mod save;
mod solve;
mod wasm;

use crate::{Bench, Report};

type Measure = fn(&Bench, &mut Report) -> anyhow::Result<()>;

/// By name, in the order of the table.
pub const ROWS: &[(&str, Measure)] = &[
    ("solve", solve::measure),
    ("momentum", momentum::measure),
    ("clip", one_clip::measure),
    ("runtime", runtime::measure),
    ("wasm", wasm::measure),
    ("live", live::measure),
    ("frames", frames::measure),
    ("duet", duet::measure),
    // The build system.
    ("cold", cold::measure),
    ("idle", idle::measure),
    ("save", save::measure),
    ("growth", growth::measure),
    ("farm", farm::measure),
    ("review", review::measure),
    ("hour", hour::measure),
];
