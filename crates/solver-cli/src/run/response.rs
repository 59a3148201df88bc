//! A response whose packed solutions are left encoded, to be read one by one into the same buffers.

use prost::bytes::Bytes;
use solver_proto::v1::{Legend, Outcome, Progress, Solution};

/// On the wire this is a `clew.v1.SolveResponse`.
#[derive(prost::Message)]
pub struct LazyResponse {
    #[prost(message, repeated, tag = "1")]
    pub solutions: Vec<Solution>,
    #[prost(string, tag = "2")]
    pub cursor: String,
    #[prost(message, optional, tag = "3")]
    pub progress: Option<Progress>,
    #[prost(enumeration = "Outcome", tag = "4")]
    pub outcome: i32,
    #[prost(message, repeated, tag = "5")]
    pub provisional: Vec<Solution>,
    /// Each is a `clew.v1.PackedSolution`.
    #[prost(bytes = "bytes", repeated, tag = "6")]
    pub packed: Vec<Bytes>,
    #[prost(message, optional, tag = "7")]
    pub legend: Option<Legend>,
}

impl LazyResponse {
    /// How many solutions it has, in either form.
    pub fn found(&self) -> usize {
        self.solutions.len() + self.packed.len()
    }
}

#[cfg(test)]
mod tests {
    use prost::Message;
    use solver_proto::v1::{PackedSolution, SolveResponse};

    use super::*;

    #[test]
    fn it_has_every_field_of_the_schema() {
        // No field is left to its default, so a new one has to be added here.
        let full = SolveResponse {
            solutions: vec![Solution::default(); 2],
            cursor: "cursor".into(),
            progress: Some(Progress::default()),
            outcome: Outcome::TimeLimit.into(),
            provisional: vec![Solution::default()],
            packed: vec![PackedSolution::default()],
            legend: Some(Legend::default()),
        };
        let encoded = full.encode_to_vec();
        assert_eq!(LazyResponse::decode(&*encoded).unwrap().encode_to_vec(), encoded);
    }
}
