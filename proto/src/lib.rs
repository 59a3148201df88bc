//! Clew's gRPC schema, with its generated client and server.
//!
//! These types are promised on the wire only: a later release may add fields and variants to them.

mod data;
mod duration;

pub use data::{Struct, exact_double, value_of};

/// The `clew.v1` package. Its messages also speak protobuf JSON, through serde.
#[allow(missing_docs, clippy::all)]
pub mod v1 {
    tonic::include_proto!("clew.v1");
    include!(concat!(env!("OUT_DIR"), "/clew.v1.serde.rs"));
}

/// The schema as an encoded `FileDescriptorSet`, for reflection.
pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));

/// What `GOAL_UNSPECIFIED` stands for. It is shared by `clew` and `clew-server`, and is not promised.
#[doc(hidden)]
pub fn default_goal(has_objective: bool) -> v1::Goal {
    if has_objective { v1::Goal::Best } else { v1::Goal::All }
}
