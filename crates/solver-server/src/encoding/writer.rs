//! Writes protobuf's fields in one pass. Every field's number must be below 16.

use prost::encoding::{WireType, encode_varint};
use solver_core::Decimal;

use super::EncodedSolution;
use super::digits::write_decimal;

#[inline]
pub fn key(field: u32, wire_type: WireType) -> u8 {
    (field << 3) as u8 | wire_type as u8
}

#[derive(Default)]
pub struct Writer(pub EncodedSolution);

impl Writer {
    pub fn with_capacity(bytes: usize) -> Self {
        Self(EncodedSolution::with_capacity(bytes))
    }

    /// A message or a packed list, whose length is known only once it is written.
    #[inline]
    pub fn nested(&mut self, field: u32, write_contents: impl FnOnce(&mut Self)) {
        self.0.push(key(field, WireType::LengthDelimited));
        self.0.push(0);
        let start = self.0.len();
        write_contents(self);
        match self.0.len() - start {
            length @ ..0x80 => self.0[start - 1] = length as u8,
            length => self.widen_length(start, length),
        }
    }

    /// The one byte before `start` was kept for the length, and is too little.
    fn widen_length(&mut self, start: usize, length: usize) {
        let mut bytes = [0; 10];
        encode_varint(length as u64, &mut &mut bytes[..]);
        self.0[start - 1] = bytes[0];
        self.0.insert_from_slice(start, &bytes[1..prost::length_delimiter_len(length)]);
    }

    #[inline]
    pub fn text(&mut self, field: u32, text: &str) {
        self.0.push(key(field, WireType::LengthDelimited));
        self.varint(text.len() as u64);
        self.0.extend_from_slice(text.as_bytes());
    }

    /// As a string.
    pub fn decimal(&mut self, field: u32, number: Decimal) {
        let mut room = [0; 32];
        match write_decimal(number, &mut room) {
            Some(length) => self.nested(field, |text| text.0.extend_from_slice(&room[..length])),
            None => self.text(field, &number.to_string()),
        }
    }

    #[inline]
    pub fn number(&mut self, field: u32, number: u64) {
        self.0.push(key(field, WireType::Varint));
        self.varint(number);
    }

    /// A packed list of `uint32` or `uint64`.
    #[inline]
    pub fn numbers(&mut self, field: u32, numbers: impl ExactSizeIterator<Item = u64> + Clone) {
        if numbers.len() == 0 {
            return;
        }
        // Usually each takes one byte, and then they are written in one sweep.
        let are_short = numbers.clone().fold(0, |bits, number| bits | number) < 0x80;
        self.nested(field, |list| match are_short {
            true => list.0.extend(numbers.map(|number| number as u8)),
            false => numbers.for_each(|number| list.varint(number)),
        });
    }

    /// A packed list of `sint64`.
    #[inline]
    pub fn signed_numbers(
        &mut self,
        field: u32,
        numbers: impl ExactSizeIterator<Item = i64> + Clone,
    ) {
        self.numbers(field, numbers.map(|number| ((number << 1) ^ (number >> 63)) as u64));
    }

    #[inline(always)]
    fn varint(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
    }
}
