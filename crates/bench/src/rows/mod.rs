//! The measurements, one file each. A new row is one file and one line here.

mod cold;
mod growth;
mod idle;
mod save;

use crate::{Bench, Report};

type Measure = fn(&Bench, &mut Report) -> anyhow::Result<()>;

/// By name, in the order of the table.
pub const ROWS: &[(&str, Measure)] = &[
    // The build system.
    ("cold", cold::measure),
    ("idle", idle::measure),
    ("save", save::measure),
    ("growth", growth::measure),
];
