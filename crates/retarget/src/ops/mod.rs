//! The ops, one file each. A new one is a file and a line in [`KINDS`].

mod additive;
mod arms;
mod avoid;
mod base_pose;
mod curves;
mod filter;
mod fk;
mod floor;
mod goals;
mod op;
mod pelvis;
mod pin;
mod plant;
mod pole;
mod reach;
mod root;
mod scale_source;
mod self_contact;
mod solve;
mod speed_plant;
mod stretch;
mod stride;
mod twist;

pub use op::{AnyOp, Apply, Claim, Op, Settings, Stage};
pub use root::add_if_missing as add_missing_root;

use crate::stack::Kind;

/// In the order in which they usually run.
pub static KINDS: [Kind; 21] = [
    Kind::of::<scale_source::ScaleSource>(),
    Kind::of::<base_pose::BasePose>(),
    Kind::of::<pelvis::Pelvis>(),
    Kind::of::<fk::Fk>(),
    Kind::of::<additive::Additive>(),
    Kind::of::<filter::Filter>(),
    Kind::of::<goals::Goals>(),
    Kind::of::<stride::Stride>(),
    Kind::of::<plant::Plant>(),
    Kind::of::<speed_plant::SpeedPlant>(),
    Kind::of::<floor::Floor>(),
    Kind::of::<pole::Pole>(),
    Kind::of::<self_contact::SelfContact>(),
    Kind::of::<reach::Reach>(),
    Kind::of::<avoid::Avoid>(),
    Kind::of::<stretch::Stretch>(),
    Kind::of::<solve::Solve>(),
    Kind::of::<twist::Twist>(),
    Kind::of::<root::Root>(),
    Kind::of::<pin::Pin>(),
    Kind::of::<curves::Curves>(),
];
