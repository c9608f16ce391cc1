//! `rigcast watch` and its clients.

mod chaos;
pub mod running;
pub mod studio;

mod access;
mod calls;
mod directing;
mod editing;
mod lifetime;
mod live;
mod nothing_lost;
mod page;
mod scenes;
mod scheduling;
mod status;
mod subscribing;
mod uploads;
mod watching;
