//! Drops the dead options' bits from masks of several words, which lie one after another: an
//! `extract` over many words.
//!
//! Each new word takes its bits from a run of old words, in the same way for every mask. So the runs
//! are found once, and the loop over the masks is unrolled for the length of each.

/// The longest run that is read in one go. A longer one is read in parts.
const MOST_WORDS: usize = 8;

pub(super) struct Compression<'a> {
    /// The masks that will be read again.
    pub needed: &'a [usize],
    pub old: &'a [u64],
    /// The bits that stay. It is as long as an old mask.
    pub keep: &'a [u64],
    pub new: &'a mut [u64],
    pub new_words: usize,
}

/// Old words whose kept bits go, side by side, into one new word.
#[derive(Clone, Copy)]
struct Run {
    first_word: usize,
    /// How many of the first word's kept bits went into the new word before.
    spent_bits: u32,
    new_word: usize,
    /// How many bits of the new word earlier runs have filled.
    filled_bits: u32,
}

impl Compression<'_> {
    #[inline(always)]
    pub fn run(mut self, extract: impl Fn(u64, u64) -> u64) {
        let mut run = Run { first_word: 0, spent_bits: 0, new_word: 0, filled_bits: 0 };
        while run.new_word < self.new_words && run.first_word < self.keep.len() {
            let mut words = 0;
            let mut end = run.filled_bits;
            for keep in self.keep[run.first_word..].iter().take(MOST_WORDS) {
                end += keep.count_ones() - if words == 0 { run.spent_bits } else { 0 };
                words += 1;
                if end >= 64 {
                    break;
                }
            }
            match words {
                1 => self.copy::<1>(run, &extract),
                2 => self.copy::<2>(run, &extract),
                3 => self.copy::<3>(run, &extract),
                4 => self.copy::<4>(run, &extract),
                5 => self.copy::<5>(run, &extract),
                6 => self.copy::<6>(run, &extract),
                7 => self.copy::<7>(run, &extract),
                _ => self.copy::<MOST_WORDS>(run, &extract),
            }
            let next_word = run.first_word + words;
            let new_word = run.new_word + end as usize / 64;
            run = if end > 64 {
                // The last word has bits left over, with which the next run begins.
                let spent_bits = self.keep[next_word - 1].count_ones() - (end - 64);
                Run { first_word: next_word - 1, spent_bits, new_word, filled_bits: 0 }
            } else {
                Run { first_word: next_word, spent_bits: 0, new_word, filled_bits: end % 64 }
            };
        }
    }

    #[inline(always)]
    fn copy<const WORDS: usize>(&mut self, run: Run, extract: &impl Fn(u64, u64) -> u64) {
        let keep: [u64; WORDS] = std::array::from_fn(|word| self.keep[run.first_word + word]);
        let mut widths = keep.map(u64::count_ones);
        widths[0] -= run.spent_bits;
        let earlier_bits = !(u64::MAX << run.filled_bits);
        for &mask in self.needed {
            let old = &self.old[mask * self.keep.len() + run.first_word..][..WORDS];
            let mut bits = 0u64;
            // A word of 64 kept bits ends its run, so no shift that wraps around moves any bit.
            for word in (1..WORDS).rev() {
                bits = bits.wrapping_shl(widths[word]) | extract(old[word], keep[word]);
            }
            bits = bits.wrapping_shl(widths[0]) | extract(old[0], keep[0]) >> run.spent_bits;
            let new = &mut self.new[mask * self.new_words + run.new_word];
            *new = *new & earlier_bits | bits << run.filled_bits;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::harness::for_seeds;
    use crate::problems::exact_cover::cpu::extract;

    #[test]
    fn it_moves_the_bits_that_a_loop_over_them_does() {
        for_seeds(500, |random| {
            let old_words = random.usize(1..40);
            let thinning = random.usize(..7);
            let mut kept_bits = || match random.u8(..8) {
                0 => 0,
                1 if thinning < 3 => u64::MAX,
                _ => (0..thinning).fold(u64::MAX, |bits, _| bits & random.u64(..)),
            };
            let keep = Vec::from_iter((0..old_words).map(|_| kept_bits()));
            let old = Vec::from_iter((0..3 * old_words).map(|_| random.u64(..)));
            let bit = |words: &[u64], at: usize| words[at / 64] >> (at % 64) & 1;
            let kept = Vec::from_iter((0..64 * old_words).filter(|&at| bit(&keep, at) == 1));
            let new_words = kept.len().div_ceil(64);

            let mut new = vec![u64::MAX; 3 * new_words];
            let mut plain = new.clone();
            for mask in [0, 2] {
                let new_mask = &mut plain[mask * new_words..][..new_words];
                new_mask.fill(0);
                for (to, &from) in kept.iter().enumerate() {
                    new_mask[to / 64] |= bit(&old[mask * old_words..], from) << (to % 64);
                }
            }
            Compression { needed: &[0, 2], old: &old, keep: &keep, new: &mut new, new_words }
                .run(extract);
            assert_eq!(new, plain);
        });
    }
}
