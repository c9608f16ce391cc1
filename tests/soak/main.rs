//! The daemon's endurance, as a benchmark: `cargo bench --bench soak [-- EDITS KILLS]`.
//!
//! It talks only to the daemon that it starts, on loopback, and ends by itself.

#[allow(dead_code)]
#[path = "../e2e/daemon/chaos.rs"]
mod chaos;
#[allow(dead_code, clippy::explicit_write)]
#[path = "../e2e/harness.rs"]
mod harness;
#[allow(dead_code)]
#[path = "../e2e/daemon/running.rs"]
mod running;
#[allow(dead_code)]
#[path = "../e2e/daemon/studio.rs"]
mod studio;

mod edits;
mod kills;

fn main() {
    let counts: Vec<usize> = std::env::args().filter_map(|argument| argument.parse().ok()).collect();
    let [edits, kills] = counts.try_into().unwrap_or([5000, 100]);
    if edits > 0 {
        edits::run(edits);
    }
    if kills > 0 {
        kills::run(kills);
    }
}
