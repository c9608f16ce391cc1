//! Measures against known answers, and diagnosis against seeded mistakes.

mod advice;
mod corpus;
mod damage;
mod draw;
mod measures;
mod seeded;
mod setup;
mod spoil;
