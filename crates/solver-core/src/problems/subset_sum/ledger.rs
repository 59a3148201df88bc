//! One group's amounts in ascending order, and the bounds that follow from that order.

use std::ops::Range;

/// The totals from `low` to `high`, inclusive.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Window {
    pub low: i64,
    pub high: i64,
}

impl Window {
    #[inline]
    pub fn minus(self, amount: i64) -> Self {
        Self { low: self.low - amount, high: self.high - amount }
    }

    /// The totals that something in `others` can bring into this window.
    pub fn minus_any(self, others: Window) -> Self {
        Self { low: self.low - others.high, high: self.high - others.low }
    }

    #[inline]
    pub fn meet(self, other: Window) -> Option<Self> {
        let both = Self { low: self.low.max(other.low), high: self.high.min(other.high) };
        (both.low <= both.high).then_some(both)
    }

    #[inline]
    pub fn contains(self, total: i64) -> bool {
        self.low <= total && total <= self.high
    }

    pub fn width(self) -> usize {
        (self.high - self.low + 1) as usize
    }
}

#[derive(Debug)]
pub(super) struct Ledger {
    pub amounts: Vec<i64>,
    /// Each amount's index in the problem.
    pub indices: Vec<u32>,
    /// The total of the amounts before each position.
    before: Vec<i64>,
    negatives: usize,
}

impl Ledger {
    pub fn new(sorted: Vec<(i64, u32)>) -> Self {
        let (amounts, indices): (Vec<i64>, _) = sorted.into_iter().unzip();
        let mut before = vec![0];
        amounts.iter().for_each(|amount| before.push(before[before.len() - 1] + amount));
        Self { negatives: amounts.partition_point(|&amount| amount < 0), amounts, indices, before }
    }

    pub fn len(&self) -> usize {
        self.amounts.len()
    }

    /// The least and greatest totals of from `fewest` to `most` of the amounts `within`.
    #[inline]
    pub fn totals(&self, within: Range<usize>, fewest: usize, most: usize) -> Option<Window> {
        let Range { start, end } = within;
        if start + fewest > end {
            return None;
        }
        let zero = self.negatives.clamp(start, end);
        let count = |helpful: usize| helpful.min(most).max(fewest);
        let low = self.before[start + count(zero - start)] - self.before[start];
        Some(Window { low, high: self.before[end] - self.before[end - count(end - zero)] })
    }
}
