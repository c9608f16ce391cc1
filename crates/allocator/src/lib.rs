//! The allocator of rigcast's programs. It has a crate of its own so that it is optimised, which the command line's
//! is not.
//!
//! Internal to rigcast: no API is promised.

/// Plans and parsed files are many small pieces, which the system's allocator is slow with.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
