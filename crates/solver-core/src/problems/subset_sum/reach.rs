//! Tables that say whether the amounts from some position on can reach a total.
//!
//! Such a table lets the tree skip its last levels, which is meeting in the middle (Horowitz and
//! Sahni, 1974). What a later position can reach, an earlier one can too. So one number for each
//! total is enough: the latest position from which it can be reached. Tables only prune, so the
//! plain twin is the tree without them.

use std::ops::Range;
use std::sync::Arc;

use super::amounts::{Interval, SortedAmounts};
use super::sieve::{SLOTS_PER_ENTRY, Sieve};
use crate::engine::sliced::CHUNK;
use crate::{Memory, Meter, Reservation};

/// A larger table would not repay the time that it takes to sort.
const MAX_ENTRIES: usize = 1 << 23;
/// A wide window can hold many totals. After this many it is cheaper to allow anything, and perhaps
/// enter a dead end, than to read on.
const MOST_TRIED: usize = 32;

#[derive(Clone, Copy)]
struct Sum {
    total: i64,
    /// The latest position from which the amounts can make this total.
    latest: u32,
    /// Where its list begins in the table's `first_picks`.
    list_start: u32,
}

/// The earliest position at which some picks can begin.
pub(super) enum FirstPick {
    /// `is_last` means that they can begin at no later one.
    At {
        position: usize,
        is_last: bool,
    },
    Nowhere,
    /// There is no table, or the window holds too many of its totals to read.
    Unknown,
}

pub(super) struct ReachableSums {
    /// One for each total, ascending.
    entries: Vec<Sum>,
    /// For each total in turn, ascending: the positions that the first of its picks can have. The
    /// tree uses them only for an exact number of picks.
    first_picks: Vec<u32>,
    /// Where each bucket of `1 << shift` totals begins in `entries`, and where the last one ends. A
    /// look-up searches only one.
    buckets: Vec<u32>,
    shift: u32,
    sieve: Sieve,
    /// The table can answer only for this position and later ones.
    pub start: usize,
    _reservation: Reservation,
}

impl ReachableSums {
    /// The table for no picks at all, whose only total is 0.
    pub fn nothing(sorted: &SortedAmounts, window: Interval, memory: &Memory) -> Arc<Self> {
        let start = sorted.len();
        let mut sieve = Sieve::new(Interval::default(), 1, start, window);
        sieve.insert(0, start);
        Arc::new(Self {
            entries: vec![Sum { total: 0, latest: start as u32, list_start: 0 }],
            first_picks: Vec::new(),
            buckets: vec![0, 1],
            shift: 0,
            sieve,
            start,
            _reservation: memory.reserve_nothing(),
        })
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    #[inline]
    fn bucket_of(&self, total: i64) -> usize {
        let least = self.entries.first().map_or(0, |first| first.total);
        ((total - least).max(0) >> self.shift) as usize
    }

    /// The entries whose totals lie in `window`, each with its index.
    #[inline]
    fn within(&self, window: Interval) -> impl Iterator<Item = (&Sum, usize)> {
        let bucket = self.bucket_of(window.low);
        let from_low = match self.buckets.get(bucket..bucket + 2) {
            Some(&[start, end]) => {
                let bucket = &self.entries[start as usize..end as usize];
                start as usize + bucket.partition_point(|entry| entry.total < window.low)
            }
            _ => self.entries.len(),
        };
        self.entries[from_low..]
            .iter()
            .take_while(move |entry| entry.total <= window.high)
            .zip(from_low..)
    }

    /// False only if no total in `window` can be reached from position `from` on. Every window of a
    /// search is as wide as the first, and the sieve relies on that.
    #[inline(always)]
    pub fn may_reach(&self, window: Interval, from: usize) -> bool {
        if !self.sieve.may_reach(window, from) {
            return false;
        }
        let mut inside = self.within(window).enumerate();
        inside.any(|(tried, (it, _))| it.latest as usize >= from || tried == MOST_TRIED)
    }

    /// The first of `picks` that the sieve lets through, or their end. A pick is a position plus one,
    /// and so also the position from which the rest of `window` must be reached.
    #[inline]
    pub fn sift(&self, sorted: &SortedAmounts, window: Interval, picks: Range<usize>) -> usize {
        if picks.start < self.start {
            return picks.start;
        }
        let amounts = &sorted.amounts[picks.start - 1..picks.end - 1];
        let mut candidates = amounts.iter().zip(picks.clone());
        let found =
            candidates.find(|&(&amount, pick)| self.sieve.may_reach(window.minus(amount), pick));
        found.map_or(picks.end, |(_, pick)| pick)
    }

    /// For an exact number of picks from position `from` on, whose total is in `window`.
    #[inline]
    pub fn first_pick(&self, window: Interval, from: usize) -> FirstPick {
        let mut earliest = u32::MAX;
        let mut latest = 0;
        for (tried, (entry, index)) in self.within(window).enumerate() {
            if tried == MOST_TRIED {
                return FirstPick::Unknown;
            }
            if entry.latest as usize >= from {
                let next_list = self.entries.get(index + 1).map(|next| next.list_start as usize);
                // A list ends with `latest`, so the usual list of one is not fetched from memory.
                let end = next_list.unwrap_or(self.first_picks.len()) - 1;
                let earlier = &self.first_picks[entry.list_start as usize..end];
                let position = earlier.get(earlier.partition_point(|&it| (it as usize) < from));
                earliest = earliest.min(*position.unwrap_or(&entry.latest));
                latest = latest.max(entry.latest);
            }
        }
        if earliest > latest {
            return FirstPick::Nowhere;
        }
        FirstPick::At { position: earliest as usize, is_last: earliest == latest }
    }

    /// About how many steps `with_another_pick` takes.
    pub fn cost_of_another_pick(&self, sorted: &SortedAmounts, picks: usize) -> usize {
        8 * self.len().saturating_mul(sorted.len()) / (picks + 1)
    }

    /// Given the table for some exact number of picks, the one for a pick more.
    pub async fn with_another_pick(
        &self,
        sorted: &SortedAmounts,
        window: Interval,
        memory: &Memory,
        meter: &Meter,
    ) -> Option<Self> {
        let size: usize = self.entries.iter().map(|entry| entry.latest as usize).sum();
        let _while_sorting =
            memory.reserve(size_of::<Sum>() * size).filter(|_| size <= MAX_ENTRIES)?;
        let reservation = Self::reserve(size, memory)?;
        let mut entries = Vec::with_capacity(size);
        for rest in &self.entries {
            let earlier = sorted.amounts[..rest.latest as usize].iter().zip(0..);
            entries.extend(earlier.map(|(amount, latest)| Sum {
                total: rest.total + amount,
                latest,
                list_start: 0,
            }));
            meter.spend(1 + rest.latest as usize).await;
        }
        // One wide number is compared without a branch.
        let key = |entry: &Sum| i128::from(entry.total) << 32 | i128::from(entry.latest);
        meter.sort_by(&mut entries, |a, b| key(a).cmp(&key(b))).await;
        Some(Self::index(entries, 0..sorted.len(), window, reservation, meter).await)
    }

    /// Given the table for any number of picks, the one that starts a position earlier. It adds only
    /// totals that the amounts before that can bring into `window`.
    pub async fn with_earlier_start(
        &self,
        sorted: &SortedAmounts,
        window: Interval,
        memory: &Memory,
        meter: &Meter,
    ) -> Option<Self> {
        let start = self.start.checked_sub(1).filter(|_| self.len() <= MAX_ENTRIES)?;
        let reservation = Self::reserve(2 * self.len(), memory)?;
        let useful = window.minus_any(sorted.totals(0..start, 0, start)?);
        let amount = sorted.amounts[start];
        let mut entries = Vec::with_capacity(2 * self.len());
        let mut without = self.entries.iter().copied().peekable();
        let extended = self.entries.iter().filter(|rest| useful.contains(rest.total + amount));
        meter.spend(self.len()).await;
        for (step, rest) in extended.enumerate() {
            let with = Sum { total: rest.total + amount, latest: start as u32, list_start: 0 };
            entries
                .extend(std::iter::from_fn(|| without.next_if(|entry| entry.total < with.total)));
            entries.push(with);
            if step % CHUNK == 0 {
                meter.spend(2 * CHUNK.min(self.len())).await;
            }
        }
        entries.extend(without);
        Some(Self::index(entries, start..sorted.len(), window, reservation, meter).await)
    }

    fn reserve(entries: usize, memory: &Memory) -> Option<Reservation> {
        memory.reserve(entries * (size_of::<Sum>() + 2 * size_of::<u32>() + SLOTS_PER_ENTRY))
    }

    /// Makes a table from entries, which must be sorted by total. It joins those with equal totals.
    async fn index(
        mut entries: Vec<Sum>,
        positions: Range<usize>,
        window: Interval,
        reservation: Reservation,
        meter: &Meter,
    ) -> Self {
        let total = |entry: Option<&Sum>| entry.map_or(0, |entry| entry.total);
        let totals = Interval { low: total(entries.first()), high: total(entries.last()) };
        let mut sieve = Sieve::new(totals, entries.len(), positions.end, window);
        let span = totals.high - totals.low;
        let shift = (span as u64 / entries.len().max(1) as u64 + 1).next_power_of_two().ilog2();
        let first_picks = Vec::from_iter(entries.iter().map(|entry| entry.latest));
        let mut buckets = Vec::new();
        let mut kept = 0;
        for read in 0..entries.len() {
            let entry = entries[read];
            if kept > 0 && entries[kept - 1].total == entry.total {
                let equal = &mut entries[kept - 1];
                equal.latest = equal.latest.max(entry.latest);
            } else {
                buckets.resize(((entry.total - totals.low) >> shift) as usize + 1, kept as u32);
                entries[kept] = Sum { list_start: read as u32, ..entry };
                kept += 1;
            }
            sieve.insert(entry.total, entry.latest as usize);
            if read % CHUNK == CHUNK - 1 {
                meter.spend(CHUNK).await;
            }
        }
        buckets.push(kept as u32);
        entries.truncate(kept);
        let start = positions.start;
        Self { entries, first_picks, buckets, shift, sieve, start, _reservation: reservation }
    }
}
