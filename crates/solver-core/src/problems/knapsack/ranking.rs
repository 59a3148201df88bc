//! Items in order of efficiency, which is value for weight, and Dantzig's bound, which follows from
//! that order.
//!
//! The greedy solution takes items until one, the split item, does not fit. Good solutions differ
//! from it mostly in the core: the items that rank near the split (Balas and Zemel, 1980).

use std::cmp::Ordering;
use std::ops::{Add, Range, Sub};

use crate::Meter;

/// The weight and value of an item, or of several.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Load {
    pub weight: i64,
    pub value: i64,
}

impl Add for Load {
    type Output = Load;

    #[inline]
    fn add(self, other: Load) -> Load {
        Load { weight: self.weight + other.weight, value: self.value + other.value }
    }
}

impl Sub for Load {
    type Output = Load;

    #[inline]
    fn sub(self, other: Load) -> Load {
        Load { weight: self.weight - other.weight, value: self.value - other.value }
    }
}

#[inline]
pub(super) fn product(a: i64, b: i64) -> i128 {
    i128::from(a) * i128::from(b)
}

/// Efficient items first and worthless ones last, with equal items together.
fn by_efficiency(a: Load, b: Load) -> Ordering {
    match (a.value > 0, b.value > 0) {
        (true, true) => product(b.value, a.weight).cmp(&product(a.value, b.weight)).then(b.cmp(&a)),
        (a_is_useful, b_is_useful) => b_is_useful.cmp(&a_is_useful),
    }
}

/// The items that fit, each with its index, sorted stably [by efficiency](by_efficiency).
///
/// An exact comparison takes two wide products and a branch. So integers that hold a rounded
/// efficiency are sorted first, and only their ties exactly. The order never rests on the rounding:
/// it is checked, and the plain sort mends it if need be.
async fn ranked(items: &[Load], capacity: i64, meter: &Meter) -> Vec<(Load, u32)> {
    let exactly = |a: &(Load, u32), b: &(Load, u32)| by_efficiency(a.0, b.0);
    let key = |(item, index): (&Load, u32)| {
        let efficiency = if item.value > 0 { item.value as f64 / item.weight as f64 } else { 0.0 };
        u64::from(!(efficiency as f32).to_bits()) << 32 | u64::from(index)
    };
    let fitting = items.iter().zip(0..).filter(|(item, _)| item.weight <= capacity);
    let mut keys = Vec::with_capacity(items.len());
    keys.extend(fitting.map(key));
    keys.sort_unstable();
    meter.spend(8 * keys.len()).await;
    let item = |&key: &u64| (items[key as u32 as usize], key as u32);
    let mut ranked = Vec::with_capacity(keys.len());
    let mut ties = Vec::new();
    for run in keys.chunk_by(|a, b| a >> 32 == b >> 32) {
        if let [only] = run {
            ranked.push(item(only));
        } else {
            ties.extend(run.iter().map(item));
            meter.sort_by(&mut ties, exactly).await;
            ranked.append(&mut ties);
        }
    }
    if !ranked.is_sorted_by(|a, b| exactly(a, b).is_le()) {
        meter.sort_by(&mut ranked, exactly).await;
    }
    ranked
}

#[derive(Debug)]
pub(super) struct Ranking {
    /// The items that fit at all, by rank.
    pub items: Vec<Load>,
    /// Each of those items' index in the problem.
    pub indices: Vec<u32>,
    /// The totals of the items before each rank.
    pub prefix_sums: Vec<Load>,
    /// How many items have a positive value.
    pub useful: usize,
    /// The rank of the first item that the greedy solution leaves out.
    pub split: usize,
    pub capacity: i64,
}

impl Ranking {
    pub async fn new(items: Vec<Load>, capacity: i64, meter: &Meter) -> Self {
        let (items, indices): (Vec<Load>, _) =
            ranked(&items, capacity, meter).await.into_iter().unzip();
        let mut total = Load::default();
        let totals = items.iter().map(|&item| {
            total = total + item;
            total
        });
        let prefix_sums = Vec::from_iter([Load::default()].into_iter().chain(totals));
        let useful = items.partition_point(|item| item.value > 0);
        let split = prefix_sums[1..=useful].partition_point(|total| total.weight <= capacity);
        Self { items, indices, prefix_sums, useful, split, capacity }
    }

    pub fn total_value(&self) -> i64 {
        self.prefix_sums[self.useful].value
    }

    /// The ranks of the `size` items nearest the split, among the first `end`.
    pub fn core(&self, size: usize, end: usize) -> Range<usize> {
        let above = (size / 2).max(size.saturating_sub(end - self.split)).min(self.split);
        self.split - above..self.split - above + size
    }

    /// The item that a core of `size + 1` has, and one of `size` has not.
    pub fn next_in_core(&self, size: usize, end: usize) -> usize {
        let (smaller, larger) = (self.core(size, end), self.core(size + 1, end));
        if larger.start < smaller.start { larger.start } else { smaller.end }
    }

    /// Dantzig's bound: the most value that the items in `ranks` can add within `room`, if a
    /// fraction of one may be taken.
    pub fn bound(&self, ranks: Range<usize>, room: i64) -> i64 {
        let (start, end) = (ranks.start.min(self.useful), ranks.end.min(self.useful));
        let base = self.prefix_sums[start];
        let fits = |total: &Load| total.weight - base.weight <= room;
        let cut = start + self.prefix_sums[start + 1..end + 1].partition_point(fits);
        let whole = self.prefix_sums[cut] - base;
        let Some(item) = self.items[..end].get(cut) else { return whole.value };
        whole.value + (product(room - whole.weight, item.value) / i128::from(item.weight)) as i64
    }

    /// The same bound, for the items outside `decided`.
    pub fn bound_around(&self, decided: Range<usize>, room: i64) -> i64 {
        let left = room - self.prefix_sums[decided.start.min(self.useful)].weight;
        let later = if left >= 0 { self.bound(decided.end..self.useful, left) } else { 0 };
        self.bound(0..decided.start, room) + later
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::harness::for_seeds;

    #[test]
    fn sorting_by_rounded_keys_first_gives_the_plain_order() {
        for_seeds(200, |random| {
            // Beyond 2^53, rounding can put two efficiencies in the wrong order.
            let base = [0, 1 << 20, 1 << 55][random.usize(..3)];
            let mut number = |least| base * random.i64(0..3) + random.i64(least..20);
            let items =
                Vec::from_iter((0..60).map(|_| Load { weight: number(0), value: number(-4) }));
            let mut plain = Vec::from_iter(items.iter().copied().zip(0..));
            plain.retain(|(item, _)| item.weight <= 2 * base + 15);
            plain.sort_by(|a, b| by_efficiency(a.0, b.0));
            assert_eq!(Meter::run(async |meter| ranked(&items, 2 * base + 15, meter).await), plain);
        });
    }
}
