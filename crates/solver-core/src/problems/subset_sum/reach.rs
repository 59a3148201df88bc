//! Tables that say whether the amounts from some position on can reach a total.
//!
//! Such a table lets the tree skip its last levels, which is meeting in the middle (Horowitz and
//! Sahni, 1974). What a later position can reach, an earlier one can too. So one number for each
//! total is enough: the latest position from which it can be reached. Tables only prune, so the
//! plain twin is the tree without them.

use std::sync::Arc;

use super::amounts::{Interval, SortedAmounts};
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

#[derive(Clone, Copy)]
struct Bucket {
    /// Where its totals begin in the table's `entries`.
    start: u32,
    /// The latest of theirs. It answers most look-ups, without a second miss of the cache.
    latest: u32,
}

pub(super) struct ReachableSums {
    /// One for each total, ascending.
    entries: Vec<Sum>,
    /// For each total in turn, ascending: the positions that the first of its picks can have. The
    /// tree uses them only for an exact number of picks.
    first_picks: Vec<u32>,
    /// One for each `1 << shift` totals, and one to end the last. A look-up searches only one.
    buckets: Vec<Bucket>,
    shift: u32,
    /// The table can answer only for this position and later ones.
    pub start: usize,
    _reservation: Reservation,
}

impl ReachableSums {
    /// The table for no picks at all, whose only total is 0.
    pub fn nothing(sorted: &SortedAmounts, memory: &Memory) -> Arc<Self> {
        let start = sorted.len();
        let _reservation = memory.reserve_nothing();
        let entries = vec![Sum { total: 0, latest: start as u32, list_start: 0 }];
        let buckets =
            vec![Bucket { start: 0, latest: start as u32 }, Bucket { start: 1, latest: 0 }];
        Arc::new(Self { entries, first_picks: Vec::new(), buckets, shift: 0, start, _reservation })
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
            Some(&[Bucket { start, .. }, Bucket { start: end, .. }]) => {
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

    /// False only if no total in `window` can be reached from position `from` on.
    #[inline(always)]
    pub fn may_reach(&self, window: Interval, from: usize) -> bool {
        let bucket = self.bucket_of(window.low);
        if bucket == self.bucket_of(window.high)
            && self.buckets.get(bucket).is_none_or(|it| (it.latest as usize) < from)
        {
            return false;
        }
        let mut inside = self.within(window).enumerate();
        inside.any(|(tried, (it, _))| it.latest as usize >= from || tried == MOST_TRIED)
    }

    /// For an exact number of picks whose total is in `window`: a position from `from` on, before
    /// which the first of them cannot lie. `None` if there are no such picks.
    #[inline]
    pub fn skip_to_first_pick(&self, window: Interval, from: usize) -> Option<usize> {
        let mut earliest = None;
        for (tried, (entry, index)) in self.within(window).enumerate() {
            if tried == MOST_TRIED {
                return Some(from);
            }
            if entry.latest as usize >= from {
                let next_list = self.entries.get(index + 1).map(|next| next.list_start as usize);
                let list = &self.first_picks
                    [entry.list_start as usize..next_list.unwrap_or(self.first_picks.len())];
                let position = list[list.partition_point(|&it| (it as usize) < from)] as usize;
                earliest = Some(position.min(earliest.unwrap_or(position)));
            }
        }
        earliest
    }

    /// About how many steps `with_another_pick` takes.
    pub fn cost_of_another_pick(&self, sorted: &SortedAmounts, picks: usize) -> usize {
        8 * self.len().saturating_mul(sorted.len()) / (picks + 1)
    }

    /// Given the table for some exact number of picks, the one for a pick more.
    pub async fn with_another_pick(
        &self,
        sorted: &SortedAmounts,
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
        meter.sort_by(&mut entries, |a, b| (a.total, a.latest).cmp(&(b.total, b.latest))).await;
        Some(Self::index(entries, 0, reservation, meter).await)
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
        Some(Self::index(entries, start, reservation, meter).await)
    }

    fn reserve(entries: usize, memory: &Memory) -> Option<Reservation> {
        memory.reserve(entries * (size_of::<Sum>() + size_of::<Bucket>() + size_of::<u32>()))
    }

    /// Makes a table from entries, which must be sorted by total. It joins those with equal totals.
    async fn index(
        mut entries: Vec<Sum>,
        start: usize,
        reservation: Reservation,
        meter: &Meter,
    ) -> Self {
        let total = |entry: Option<&Sum>| entry.map_or(0, |entry| entry.total);
        let least = total(entries.first());
        let span = total(entries.last()) - total(entries.first());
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
                let empty = Bucket { start: kept as u32, latest: 0 };
                buckets.resize(((entry.total - least) >> shift) as usize + 1, empty);
                entries[kept] = Sum { list_start: read as u32, ..entry };
                kept += 1;
            }
            if let Some(bucket) = buckets.last_mut() {
                bucket.latest = bucket.latest.max(entry.latest);
            }
            if read % CHUNK == CHUNK - 1 {
                meter.spend(CHUNK).await;
            }
        }
        buckets.push(Bucket { start: kept as u32, latest: 0 });
        entries.truncate(kept);
        Self { entries, first_picks, buckets, shift, start, _reservation: reservation }
    }
}
