//! Measures against known answers, and diagnosis against seeded mistakes.

mod draw;
mod measures;
mod seeded;
mod setup;
mod skin;
