//! One group's amounts in ascending order. Prefix sums then bound the total of any number of them
//! in constant time.

use std::ops::Range;

/// The totals from `low` to `high`, inclusive.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Interval {
    pub low: i64,
    pub high: i64,
}

impl Interval {
    #[inline]
    pub fn minus(self, amount: i64) -> Self {
        Self { low: self.low - amount, high: self.high - amount }
    }

    /// The totals that land in this interval when some total in `others` is added to them.
    pub fn minus_any(self, others: Interval) -> Self {
        Self { low: self.low - others.high, high: self.high - others.low }
    }

    #[inline]
    pub fn intersect(self, other: Interval) -> Option<Self> {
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
pub(super) struct SortedAmounts {
    pub amounts: Vec<i64>,
    /// Each amount's index in the problem.
    pub indices: Vec<u32>,
    /// The total of the amounts before each position.
    prefix_sums: Vec<i64>,
    /// How many of the amounts are negative.
    negatives: usize,
}

impl SortedAmounts {
    /// Takes each amount with its index in the problem, in ascending order.
    pub fn new(entries: Vec<(i64, u32)>) -> Self {
        let (amounts, indices): (Vec<i64>, _) = entries.into_iter().unzip();
        let mut prefix_sums = vec![0];
        amounts
            .iter()
            .for_each(|amount| prefix_sums.push(prefix_sums[prefix_sums.len() - 1] + amount));
        Self {
            negatives: amounts.partition_point(|&amount| amount < 0),
            amounts,
            indices,
            prefix_sums,
        }
    }

    pub fn len(&self) -> usize {
        self.amounts.len()
    }

    /// The least and greatest totals of at least `fewest` and at most `most` of the amounts at the
    /// positions `within`. `None` if there are too few of them.
    #[inline(always)]
    pub fn totals(&self, within: Range<usize>, fewest: usize, most: usize) -> Option<Interval> {
        let Range { start, end } = within;
        if start + fewest > end {
            return None;
        }
        let zero = self.negatives.clamp(start, end);
        // The least total takes as many negative amounts as it may, and the greatest as many of the
        // others.
        let count = |helpful: usize| helpful.min(most).max(fewest);
        let low = self.prefix_sums[start + count(zero - start)] - self.prefix_sums[start];
        let high = self.prefix_sums[end] - self.prefix_sums[end - count(end - zero)];
        Some(Interval { low, high })
    }
}
