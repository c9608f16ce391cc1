//! Retargeting, against answers that are known beforehand.

mod adjustments;
mod alignment;
mod authored;
mod basics;
mod capture;
mod contacts;
mod cycles;
mod events;
mod fk;
mod goal_ops;
mod hands;
mod hierarchy;
mod instructions;
mod kit;
mod nonsense;
mod pin;
mod planting;
mod pose_ops;
mod reference;
mod root;
mod runtime;
mod solvers;
mod stack;
mod time;
mod whole_body;
