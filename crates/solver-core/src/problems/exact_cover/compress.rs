//! Drops the dead options' bits from masks of several words, which lie one after another.

/// Packs the bits that `keep` selects of each needed mask into `new_words`: an `extract` over many
/// words. It takes one word of all the masks at a time, as their bits all go to the same place.
#[inline(always)]
pub(super) fn compress(
    needed: &[usize],
    old: &[u64],
    keep: &[u64],
    new: &mut [u64],
    new_words: usize,
    extract: impl Fn(u64, u64) -> u64,
) {
    let old_words = keep.len();
    let mut filled = 0;
    for (source, &keep) in keep.iter().enumerate().filter(|it| *it.1 != 0) {
        let (target, shift) = (filled / 64, filled % 64);
        filled += keep.count_ones() as usize;
        let earlier_bits = !(u64::MAX << shift);
        let spills = filled > 64 * (target + 1);
        for &mask in needed {
            let bits = extract(old[mask * old_words + source], keep);
            let at = mask * new_words + target;
            new[at] = new[at] & earlier_bits | bits << shift;
            if spills {
                new[at + 1] = bits >> (64 - shift);
            }
        }
    }
}

/// The same for the commonest case, which is short enough to unroll.
#[inline(always)]
pub(super) fn compress_to_word<const OLD_WORDS: usize>(
    needed: &[usize],
    old: &[u64],
    keep: &[u64],
    new: &mut [u64],
    extract: impl Fn(u64, u64) -> u64,
) {
    let keep: [u64; OLD_WORDS] = std::array::from_fn(|word| keep[word]);
    let (old, _) = old.as_chunks::<OLD_WORDS>();
    for &mask in needed {
        let mut bits = 0u64;
        for word in (0..OLD_WORDS).rev() {
            bits =
                bits.wrapping_shl(keep[word].count_ones()) | extract(old[mask][word], keep[word]);
        }
        new[mask] = bits;
    }
}
