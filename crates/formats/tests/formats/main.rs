//! Each format as it is really written, what we write read back, and bad files.

mod bad_files;
mod bvh;
mod corpus;
mod fbx;
mod gltf;
mod meshes;
mod mutation;
mod round_trip;
mod smpl;
mod support;
mod usd;
mod vrm;
