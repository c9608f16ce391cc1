//! Measures, diagnoses and draws retargeted motion. It never changes a result, and does no I/O.
//!
//! Internal to rigcast: no API is promised.

pub mod draw;
