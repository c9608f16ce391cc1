//! SMPL, SMPL-H and SMPL-X motion in NumPy's `.npz` archives, as AMASS and video capture tools write it.

mod archive;
mod array;
mod read;
mod skeleton;

pub use read::read;
