//! Tables that say whether the amounts from some position on can reach a total.
//!
//! What a later position can reach, an earlier one can too. So one number for each total is enough:
//! the latest position from which it can be reached. Such a table lets the tree skip its last levels,
//! which is meeting in the middle. Tables only prune, so the plain twin is the tree without them.

use std::sync::Arc;

use super::ledger::{Ledger, Window};
use crate::engine::sliced::CHUNK;
use crate::{Memory, Meter, Reservation};

/// A larger table would not repay the time that it takes to sort.
const MAX_ENTRIES: usize = 1 << 23;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    total: i64,
    latest: u32,
}

pub(super) struct Reach {
    /// One for each total, ascending.
    entries: Vec<Entry>,
    /// Where each stretch of `1 << shift` totals begins in `entries`. It saves most of a search.
    directory: Vec<u32>,
    shift: u32,
    /// The table knows nothing of earlier positions.
    pub start: usize,
    _reservation: Reservation,
}

impl Reach {
    /// What choosing nothing reaches.
    pub fn nothing(ledger: &Ledger, memory: &Memory) -> Arc<Self> {
        let (start, _reservation) = (ledger.len(), memory.reserve_nothing());
        let entries = vec![Entry { total: 0, latest: start as u32 }];
        Arc::new(Self { entries, directory: vec![0, 1], shift: 0, start, _reservation })
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// False only if no total in `window` can be reached from position `from` on.
    #[inline]
    pub fn may_reach(&self, window: Window, from: usize) -> bool {
        /// In a wide window, giving up the search costs less than a false hope does.
        const MOST_TRIED: usize = 32;
        let Some(first) = self.entries.first() else { return false };
        let stretch = ((window.low - first.total).max(0) >> self.shift) as usize;
        let Some(&[start, end]) = self.directory.get(stretch..stretch + 2) else { return false };
        let (start, end) = (start as usize, end as usize);
        let skipped = self.entries[start..end].partition_point(|entry| entry.total < window.low);
        let inside =
            self.entries[start + skipped..].iter().take_while(|it| it.total <= window.high);
        inside.enumerate().any(|(tried, it)| it.latest as usize >= from || tried == MOST_TRIED)
    }

    /// About how many steps `with_another_pick` takes.
    pub fn cost_of_another_pick(&self, ledger: &Ledger, picks: usize) -> usize {
        8 * self.len().saturating_mul(ledger.len()) / (picks + 1)
    }

    /// Given the table for some exact number of picks, the one for a pick more.
    pub async fn with_another_pick(
        &self,
        ledger: &Ledger,
        memory: &Memory,
        meter: &Meter,
    ) -> Option<Self> {
        let size: usize = self.entries.iter().map(|entry| entry.latest as usize).sum();
        let _while_sorting =
            memory.reserve(size_of::<Entry>() * size).filter(|_| size <= MAX_ENTRIES)?;
        let reservation = Self::reserve(size, memory)?;
        let mut entries = Vec::with_capacity(size);
        for rest in &self.entries {
            let earlier = ledger.amounts[..rest.latest as usize].iter().zip(0..);
            entries.extend(
                earlier.map(|(amount, latest)| Entry { total: rest.total + amount, latest }),
            );
            meter.spend(1 + rest.latest as usize).await;
        }
        meter.sort_by(&mut entries, |a, b| a.total.cmp(&b.total)).await;
        Some(Self::index(entries, 0, reservation, meter).await)
    }

    /// Given the table for any number of picks, the one that starts a position earlier. It adds only
    /// totals that the amounts before that can bring into `window`.
    pub async fn with_earlier_start(
        &self,
        ledger: &Ledger,
        window: Window,
        memory: &Memory,
        meter: &Meter,
    ) -> Option<Self> {
        let start = self.start.checked_sub(1).filter(|_| self.len() <= MAX_ENTRIES)?;
        let reservation = Self::reserve(2 * self.len(), memory)?;
        let useful = window.minus_any(ledger.totals(0..start, 0, start)?);
        let (amount, mut entries) = (ledger.amounts[start], Vec::with_capacity(2 * self.len()));
        let mut without = self.entries.iter().copied().peekable();
        let extended = self.entries.iter().filter(|rest| useful.contains(rest.total + amount));
        meter.spend(self.len()).await;
        for (step, rest) in extended.enumerate() {
            let with = Entry { total: rest.total + amount, latest: start as u32 };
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
        memory.reserve(entries * (size_of::<Entry>() + size_of::<u32>()))
    }

    /// Takes entries in order of their totals, and keeps the latest of each.
    async fn index(
        mut entries: Vec<Entry>,
        start: usize,
        reservation: Reservation,
        meter: &Meter,
    ) -> Self {
        let total = |entry: Option<&Entry>| entry.map_or(0, |entry| entry.total);
        let (least, span) =
            (total(entries.first()), total(entries.last()) - total(entries.first()));
        let shift = (span as u64 / entries.len().max(1) as u64 + 1).next_power_of_two().ilog2();
        let (mut directory, mut kept) = (Vec::new(), 0);
        for read in 0..entries.len() {
            let entry = entries[read];
            if kept > 0 && entries[kept - 1].total == entry.total {
                entries[kept - 1] = entries[kept - 1].max(entry);
            } else {
                directory.resize(((entry.total - least) >> shift) as usize + 1, kept as u32);
                entries[kept] = entry;
                kept += 1;
            }
            if read % CHUNK == CHUNK - 1 {
                meter.spend(CHUNK).await;
            }
        }
        directory.push(kept as u32);
        entries.truncate(kept);
        Self { entries, directory, shift, start, _reservation: reservation }
    }
}
