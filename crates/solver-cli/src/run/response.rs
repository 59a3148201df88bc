//! A response whose packed solutions are left encoded, to be read one by one into the same buffers.

use std::ops::Range;

use prost::bytes::{Buf, Bytes};
use prost::encoding::{DecodeContext, WireType, decode_key, skip_field};
use prost::{DecodeError, Message};
use solver_proto::v1::{SolveRequest, SolveResponse};
use tonic::Status;
use tonic::codec::{Codec, DecodeBuf, Decoder};
use tonic_prost::ProstEncoder;

/// The number of the field `packed`.
const PACKED: u32 = 6;

#[derive(Default)]
pub struct LazyResponse {
    /// All but `packed`.
    pub fields: SolveResponse,
    encoded: Bytes,
    /// Where each `PackedSolution` lies in `encoded`.
    packed: Vec<Range<usize>>,
}

impl LazyResponse {
    fn decode(encoded: Bytes) -> Result<Self, DecodeError> {
        let mut fields = SolveResponse::default();
        let mut packed = Vec::new();
        let mut rest = &encoded[..];
        while !rest.is_empty() {
            let start = encoded.len() - rest.len();
            let (number, wire_type) = decode_key(&mut rest)?;
            let mut value = rest;
            skip_field(wire_type, number, &mut rest, DecodeContext::default())?;
            let end = encoded.len() - rest.len();
            if (number, wire_type) == (PACKED, WireType::LengthDelimited) {
                packed.push(end - prost::decode_length_delimiter(&mut value)?..end);
            } else {
                fields.merge(&encoded[start..end])?;
            }
        }
        Ok(Self { fields, encoded, packed })
    }

    /// Each is an encoded `PackedSolution`.
    pub fn packed(&self) -> impl Iterator<Item = &[u8]> {
        self.packed.iter().map(|range| &self.encoded[range.clone()])
    }

    /// How many solutions it has, in either form.
    pub fn found(&self) -> usize {
        self.fields.solutions.len() + self.packed.len()
    }
}

impl From<SolveResponse> for LazyResponse {
    fn from(fields: SolveResponse) -> Self {
        Self { fields, ..Self::default() }
    }
}

/// The codec of `Solve`, with lazy responses.
pub struct LazyCodec;

impl Codec for LazyCodec {
    type Encode = SolveRequest;
    type Decode = LazyResponse;
    type Encoder = ProstEncoder<SolveRequest>;
    type Decoder = Self;

    fn encoder(&mut self) -> Self::Encoder {
        ProstEncoder::default()
    }

    fn decoder(&mut self) -> Self {
        Self
    }
}

impl Decoder for LazyCodec {
    type Item = LazyResponse;
    type Error = Status;

    fn decode(&mut self, message: &mut DecodeBuf) -> Result<Option<LazyResponse>, Status> {
        let response = LazyResponse::decode(message.copy_to_bytes(message.remaining()));
        response.map(Some).map_err(|error| Status::internal(error.to_string()))
    }
}

#[cfg(test)]
mod tests {
    use solver_proto::v1::{Legend, Outcome, PackedSolution, Progress, Solution};

    use super::*;

    #[test]
    fn it_reads_and_refuses_what_the_generated_code_does() {
        let packed = |length| PackedSolution { numbers: vec![7; length], texts: Vec::new() };
        let full = SolveResponse {
            solutions: vec![Solution::default(); 2],
            cursor: "cursor".into(),
            progress: Some(Progress::default()),
            outcome: Outcome::TimeLimit.into(),
            provisional: vec![Solution::default()],
            packed: [0, 3, 200].map(packed).into(),
            legend: Some(Legend::default()),
        };
        // Field 15 is from a later schema.
        let encoded = [full.encode_to_vec(), vec![15 << 3, 1], full.encode_to_vec()].concat();
        for end in 0..=encoded.len() {
            let lazy = LazyResponse::decode(Bytes::copy_from_slice(&encoded[..end]));
            let whole = lazy.map(|lazy| SolveResponse {
                packed: lazy.packed().map(|it| PackedSolution::decode(it).unwrap()).collect(),
                ..lazy.fields
            });
            assert_eq!(whole.ok(), SolveResponse::decode(&encoded[..end]).ok());
        }
    }
}
