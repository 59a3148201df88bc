//! Solutions, written straight into protobuf's bytes on the thread that finds them.
//!
//! Filling in the generated messages first would copy every name for each solution, which takes
//! longer than finding it. Those messages are the plain twin.

mod digits;
mod ids;
mod inline;
pub mod legend;
mod list;
pub mod model;
#[cfg(test)]
mod tests;
mod writer;

use prost::Message;
use smallvec::SmallVec;
use solver_proto::v1::{Solution, SolveResponse, solution};

pub use ids::Ids;
pub use list::{ListEncoder, ListKind};

// The numbers of fields, by the message that has them.
const RESPONSE_SOLUTIONS: u32 = 1;
const RESPONSE_PACKED: u32 = 6;
const PACKED_NUMBERS: u32 = 1;
const PACKED_TEXTS: u32 = 2;

/// A `SolveResponse` that holds one solution and nothing else, encoded. Protobuf merges messages
/// that are joined end to end, so these need only be copied into a response.
///
/// Most are short enough to lie inline. A heap block is dear when another thread frees it.
pub type EncodedSolution = SmallVec<[u8; INLINE_BYTES]>;
const INLINE_BYTES: usize = 56;

/// How a call's solutions go on the wire.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// As `Solution`.
    Named,
    /// As `PackedSolution`, if the kind of problem has that form and needs no larger legend.
    Packed { most_legend_bytes: usize },
}

/// The solution that a named one is.
pub fn decode_message(encoded: &EncodedSolution) -> Option<Solution> {
    SolveResponse::decode(&encoded[..]).ok()?.solutions.pop()
}

/// For a kind whose solutions are mostly text of their own, and gain nothing from a faster way.
pub fn encode_message(solution: solution::Kind) -> EncodedSolution {
    let solutions = vec![Solution { kind: Some(solution) }];
    SolveResponse { solutions, ..SolveResponse::default() }.encode_to_vec().into()
}
