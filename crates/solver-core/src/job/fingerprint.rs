//! Telling problems apart.

use sha2::{Digest, Sha256};

/// A hash of a problem in a canonical form. A cursor is refused for a problem with another.
///
/// What a problem feeds it is part of the cursor format, and cannot change once released.
pub struct Fingerprint(Sha256);

impl Fingerprint {
    /// Starts the fingerprint of a problem of this kind.
    pub fn new(kind: &str) -> Self {
        let mut fingerprint = Self(Sha256::new());
        fingerprint.text(kind);
        fingerprint
    }

    /// Adds a number. Put a list's length before it, so that lists cannot run together.
    pub fn number(&mut self, number: i64) -> &mut Self {
        self.0.update(number.to_le_bytes());
        self
    }

    /// Adds each in turn. The hash takes whole blocks faster than single numbers.
    pub(crate) fn numbers(&mut self, numbers: &[i64]) -> &mut Self {
        let mut block = [[0; 8]; 64];
        for chunk in numbers.chunks(block.len()) {
            block.iter_mut().zip(chunk).for_each(|(bytes, number)| *bytes = number.to_le_bytes());
            self.0.update(block[..chunk.len()].as_flattened());
        }
        self
    }

    /// Adds a length or an index.
    pub fn size(&mut self, size: usize) -> &mut Self {
        self.number(size as i64)
    }

    /// Adds a text.
    pub fn text(&mut self, text: &str) -> &mut Self {
        self.size(text.len()).0.update(text);
        self
    }

    /// The hash of what was added.
    pub fn finish(&self) -> u64 {
        let digest = self.0.clone().finalize();
        digest[..8].iter().fold(0, |hash, &byte| hash << 8 | u64::from(byte))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_hash_alike_together_and_one_by_one() {
        for length in [0, 1, 64, 65, 200] {
            let numbers = Vec::from_iter((0..length).map(|it| (it - 7) << 20));
            let mut one_by_one = Fingerprint::new("kind");
            numbers.iter().for_each(|&number| _ = one_by_one.number(number));
            assert_eq!(Fingerprint::new("kind").numbers(&numbers).finish(), one_by_one.finish());
        }
    }
}
