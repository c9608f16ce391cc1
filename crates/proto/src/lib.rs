//! The gRPC interface of `rigcast watch`, generated from `proto/rigcast/v1`.
//!
//! The wire format is promised to stay compatible. These Rust types follow `tonic` and `prost`, and
//! are not.

pub mod v1 {
    tonic::include_proto!("rigcast.v1");

    /// The encoded `FileDescriptorSet`, for reflection.
    pub const DESCRIPTORS: &[u8] = tonic::include_file_descriptor_set!("descriptors");
}
