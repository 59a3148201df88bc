//! Packs a short list of positions straight into an [`EncodedSolution`]'s own room.
//!
//! A buffer that can grow reads its length back from memory for every byte. Here the length stays in
//! a register. The plain twin is the [`Writer`](super::writer::Writer), which takes what does not fit.

use prost::encoding::WireType;
use solver_core::Decimal;

use super::digits::write_decimal;
use super::writer::key;
use super::{EncodedSolution, INLINE_BYTES, PACKED_NUMBERS, PACKED_TEXTS, RESPONSE_PACKED};

/// A key and a length. Whatever fits is short enough for its length to take one byte.
const HEADER: usize = 2;
const _: () = assert!(INLINE_BYTES - HEADER < 0x80);

#[inline]
pub fn pack(positions: &[u32], totals: &[Decimal]) -> Option<EncodedSolution> {
    let mut bytes = [0; INLINE_BYTES];
    let mut end = HEADER;
    if !positions.is_empty() {
        end += HEADER;
        for &position in positions {
            let mut zigzag = u64::from(position) << 1;
            while zigzag >= 0x80 {
                *bytes.get_mut(end)? = zigzag as u8 | 0x80;
                zigzag >>= 7;
                end += 1;
            }
            *bytes.get_mut(end)? = zigzag as u8;
            end += 1;
        }
        write_header(PACKED_NUMBERS, &mut bytes[HEADER..end]);
    }
    for &total in totals {
        let start = end;
        end += HEADER + write_decimal(total, bytes.get_mut(start + HEADER..)?)?;
        write_header(PACKED_TEXTS, &mut bytes[start..end]);
    }
    write_header(RESPONSE_PACKED, &mut bytes[..end]);
    Some(EncodedSolution::from_buf_and_len(bytes, end))
}

/// `field` is the whole of it, with its contents in place.
#[inline]
fn write_header(number: u32, field: &mut [u8]) {
    field[0] = key(number, WireType::LengthDelimited);
    field[1] = (field.len() - HEADER) as u8;
}
