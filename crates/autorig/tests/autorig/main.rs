//! Detection, adaptation and maps, on skeletons sketched here and on the corpus.

mod adapting;
mod corpus;
mod creatures;
mod disguise;
mod families;
mod oddities;
mod sketch;
