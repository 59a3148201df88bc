//! A coarse summary of a table of reachable sums, which rules out most picks with one byte's read.
//!
//! A look-up in the table itself misses the cache twice and takes several branches. A scan of the
//! sieve has no branch that depends on what it reads until it finds something, so the CPU overlaps
//! its reads. The sieve never rules out what the table allows.

use super::amounts::Interval;

/// The most bytes for each entry of the table.
pub(super) const SLOTS_PER_ENTRY: usize = 8;

pub(super) struct Sieve {
    /// A slot stands for the windows whose low ends lie in a run of `1 << total_shift` totals. It
    /// holds one more than the latest block of positions from which any of them can be reached, or 0.
    slots: Vec<u8>,
    /// Where the first slot's run begins.
    least: i64,
    total_shift: u32,
    /// A block is `1 << position_shift` positions.
    position_shift: u32,
    /// How far a window's high end lies above its low end.
    slack: i64,
}

impl Sieve {
    /// An empty sieve for so many `entries` within `totals`, and for windows as wide as `window`.
    pub fn new(totals: Interval, entries: usize, positions: usize, window: Interval) -> Self {
        let slack = (window.high - window.low).max(0);
        let least = totals.low - slack;
        let span = (totals.high - least) as u64;
        let run = (span / (SLOTS_PER_ENTRY * entries.max(1)) as u64).max(slack as u64) + 1;
        let total_shift = run.next_power_of_two().ilog2();
        let position_shift = (positions / usize::from(u8::MAX) + 1).next_power_of_two().ilog2();
        let slots = vec![0; (span >> total_shift) as usize + 1];
        Self { slots, least, total_shift, position_shift, slack }
    }

    /// Records that `total` can be reached from the position `latest`.
    #[inline]
    pub fn insert(&mut self, total: i64, latest: usize) {
        let mark = self.block(latest) + 1;
        // No window is wider than a run, so all that hold the total begin in these two slots.
        for low in [total - self.slack, total] {
            let slot = self.slot(low);
            self.slots[slot] = self.slots[slot].max(mark);
        }
    }

    /// False only if `window` cannot be reached from position `from` on. It must be no wider than
    /// the one that the sieve was made for.
    #[inline(always)]
    pub fn may_reach(&self, window: Interval, from: usize) -> bool {
        debug_assert!(window.high - window.low <= self.slack);
        self.slots.get(self.slot(window.low)).is_some_and(|&mark| mark > self.block(from))
    }

    /// A total below the least wraps around, and so lies past the last slot.
    #[inline(always)]
    fn slot(&self, total: i64) -> usize {
        usize::try_from((total - self.least) as u64 >> self.total_shift).unwrap_or(usize::MAX)
    }

    #[inline(always)]
    fn block(&self, position: usize) -> u8 {
        (position >> self.position_shift) as u8
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::harness::for_seeds;

    #[test]
    fn it_allows_every_window_that_holds_a_total_and_rules_out_those_beyond_them() {
        for_seeds(300, |random| {
            let positions = [1, 254, 255, 256, 509, 510, 70_000][random.usize(..7)];
            let totals = Interval { low: random.i64(-300..0), high: random.i64(0..300) };
            let slack = [0, 1, 7, 8, 1000][random.usize(..5)];
            let entries = Vec::from_iter((0..random.usize(1..60)).map(|_| {
                let latest = if random.bool() { positions } else { random.usize(..positions) };
                (random.i64(totals.low..=totals.high), latest)
            }));
            let window = Interval { low: 5, high: 5 + slack };
            let mut sieve = Sieve::new(totals, entries.len(), positions, window);
            assert!(sieve.slots.len() <= SLOTS_PER_ENTRY * entries.len());
            entries.iter().for_each(|&(total, latest)| sieve.insert(total, latest));
            let from = |low| Interval { low, high: low + slack };
            for (total, latest) in entries {
                assert!((total - slack..=total).all(|low| sieve.may_reach(from(low), latest)));
            }
            assert!(!sieve.may_reach(from(totals.low - slack - 1), 0));
            assert!(!sieve.may_reach(from(totals.high + 5000), 0));
        });
    }
}
