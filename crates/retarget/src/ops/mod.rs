//! The ops, one file each. A new one is a file and a line in [`OP_TYPES`].

mod additive;
pub mod adjust;
mod avoid;
mod base_pose;
mod curves;
pub mod displace;
mod filter;
mod fk;
mod floor;
mod goals;
pub mod ground;
mod pelvis;
mod pin;
mod plant;
mod pole;
mod reach;
mod root;
mod scale_source;
pub mod seat;
mod self_contact;
mod solve;
mod speed_plant;
mod stretch;
mod stride;
mod twist;

use crate::op::OpType;

/// In the order in which they usually run.
pub static OP_TYPES: [OpType; 21] = [
    OpType::of::<scale_source::ScaleSourceSettings>(),
    OpType::of::<base_pose::BasePoseSettings>(),
    OpType::of::<pelvis::PelvisSettings>(),
    OpType::of::<fk::FkSettings>(),
    OpType::of::<additive::AdditiveSettings>(),
    OpType::of::<filter::FilterSettings>(),
    OpType::of::<goals::GoalsSettings>(),
    OpType::of::<stride::StrideSettings>(),
    OpType::of::<plant::PlantSettings>(),
    OpType::of::<speed_plant::SpeedPlantSettings>(),
    OpType::of::<floor::FloorSettings>(),
    OpType::of::<pole::PoleSettings>(),
    OpType::of::<self_contact::SelfContactSettings>(),
    OpType::of::<reach::ReachSettings>(),
    OpType::of::<avoid::AvoidSettings>(),
    OpType::of::<stretch::StretchSettings>(),
    OpType::of::<solve::SolveSettings>(),
    OpType::of::<twist::TwistSettings>(),
    OpType::of::<root::RootSettings>(),
    OpType::of::<pin::PinSettings>(),
    OpType::of::<curves::CurvesSettings>(),
];
