//! Decodes a packed solution into the buffers of the one before. The plain twin is the generated code,
//! which takes a call for each number and an allocation for each text.

use solver_proto::v1::PackedSolution;

const NUMBERS_KEY: u8 = 1 << 3 | 2;
const TEXTS_KEY: u8 = 2 << 3 | 2;

/// `None` unless it is one list of numbers and then texts, as servers write it.
#[inline]
pub fn read_usual(mut encoded: &[u8], solution: &mut PackedSolution) -> Option<()> {
    let PackedSolution { numbers, texts } = solution;
    numbers.clear();
    if encoded.first() == Some(&NUMBERS_KEY) {
        let mut list = take_field(NUMBERS_KEY, &mut encoded)?;
        if list.is_ascii() {
            // Each takes one byte, so they are read in one sweep.
            numbers.extend(list.iter().map(|&byte| from_zigzag(byte.into())));
        } else {
            while !list.is_empty() {
                numbers.push(from_zigzag(take_varint(&mut list)?));
            }
        }
    }
    let mut count = 0;
    while !encoded.is_empty() {
        let text = str::from_utf8(take_field(TEXTS_KEY, &mut encoded)?).ok()?;
        match texts.get_mut(count) {
            Some(buffer) if buffer == text => {}
            Some(buffer) => text.clone_into(buffer),
            None => texts.push(text.into()),
        }
        count += 1;
    }
    texts.truncate(count);
    Some(())
}

#[inline(always)]
fn take_field<'a>(key: u8, encoded: &mut &'a [u8]) -> Option<&'a [u8]> {
    *encoded = encoded.strip_prefix(&[key])?;
    let length = take_varint(encoded)?.try_into().ok()?;
    encoded.split_off(..length)
}

/// `None` for one of more than 63 bits.
#[inline(always)]
fn take_varint(encoded: &mut &[u8]) -> Option<u64> {
    let mut number = 0;
    for shift in (0..63).step_by(7) {
        let byte = *encoded.split_off_first()?;
        number |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}

#[inline(always)]
fn from_zigzag(zigzag: u64) -> i64 {
    (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64)
}

#[cfg(test)]
mod tests {
    use prost::Message;

    use super::*;

    #[test]
    fn whatever_it_reads_is_what_the_generated_code_does() {
        let mut reused = PackedSolution::default();
        let cases: [(&[i64], &[&str]); 4] = [
            (&[0, -64, 63], &["1.5", "é"]),
            (&[64, -8193, (1 << 62) - 1], &["2"]),
            (&[], &["2", "", "longer than the others"]),
            (&[1; 200], &[]),
        ];
        for (numbers, texts) in cases {
            let texts = texts.iter().map(|&text| text.into()).collect();
            let solution = PackedSolution { numbers: numbers.into(), texts };
            let encoded = solution.encode_to_vec();
            read_usual(&encoded, &mut reused).unwrap();
            assert_eq!(reused, solution);
            for (at, flip) in (0..encoded.len()).flat_map(|at| [(at, 1), (at, 8), (at, 0x80)]) {
                let mut damaged = encoded.clone();
                damaged[at] ^= flip;
                if read_usual(&damaged, &mut reused).is_some() {
                    assert_eq!(PackedSolution::decode(&*damaged).as_ref(), Ok(&reused));
                }
            }
        }
    }
}
