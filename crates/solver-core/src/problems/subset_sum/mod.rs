//! Subset sum: choose entries whose amounts add up to a target.
//!
//! `tree` is a depth-first search over sorted amounts. It prunes with the bounds of `amounts` and
//! the tables of `reach`, and `counting` counts by dynamic programming.

mod amounts;
mod counting;
mod reach;
mod sieve;
#[cfg(test)]
mod tests;
mod tree;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::{Scale, common_divisor};
use crate::engine::trace::{Trace, Tracer};
use crate::{
    Decimal, Error, Fingerprint, Goal, InvalidProblem, Memory, Meter, Searchable, Setup, Tree,
};
use amounts::{Interval, SortedAmounts};

/// The most entries in a problem.
pub const MAX_ENTRIES: usize = 200_000;
/// About what an entry and a group take while the entries are grouped and sorted.
const BYTES_PER_ENTRY: usize = 80;
const BYTES_PER_GROUP: usize = 384;

/// What a match must add up to, and how many entries it may have.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Target {
    /// The total that is wanted.
    pub total: Decimal,
    /// How far from it a match may be, inclusive.
    pub tolerance: Decimal,
    /// Choosing nothing is never a match, so 0 means 1.
    pub min_size: usize,
    /// With a bound, smaller matches come first.
    pub max_size: Option<usize>,
}

impl Target {
    /// Exactly this total, from any number of entries.
    pub fn new(total: Decimal) -> Self {
        Self { total, tolerance: Decimal::ZERO, min_size: 1, max_size: None }
    }
}

/// Entries that add up to the target.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Subset {
    /// The chosen entries, ascending.
    pub indices: Vec<u32>,
    /// Their total.
    pub total: Decimal,
    /// The total less the target.
    pub difference: Decimal,
}

/// The problem.
#[derive(Clone, Debug)]
pub struct SubsetSum(Arc<Instance>);

/// Amounts are divided by their greatest common divisor, `unit`, which keeps tables small.
#[derive(Debug)]
struct Instance {
    groups: Vec<SortedAmounts>,
    /// The totals that count as a match, in multiples of `unit`.
    window: Interval,
    sizes: Range<usize>,
    /// Whether matches are found one size after another, the smallest first.
    is_by_size: bool,
    unit: i64,
    target: i64,
    scale: Scale,
    fingerprint: u64,
}

impl SubsetSum {
    /// Takes entries as (amount, group). A match never mixes groups.
    pub fn new(entries: &[(Decimal, &str)], target: Target) -> Result<Self, InvalidProblem> {
        Meter::run(async |meter| Self::prepare(entries, target, meter).await)
    }

    /// [`SubsetSum::new`], in slices.
    pub async fn prepare(
        entries: &[(Decimal, &str)],
        Target { total, tolerance, min_size, max_size }: Target,
        meter: &Meter,
    ) -> Result<Self, InvalidProblem> {
        InvalidProblem::check_size("entries", entries.len(), MAX_ENTRIES)?;
        meter.hold(entries.len() * BYTES_PER_ENTRY).await;
        let min_size = min_size.max(1);
        InvalidProblem::check_size_bounds(min_size, max_size)?;
        if tolerance < Decimal::ZERO {
            return Err(InvalidProblem::new("tolerance", format!("{tolerance} is negative")));
        }
        let numbers = [total, tolerance].into_iter().chain(entries.iter().map(|entry| entry.0));
        let (scale, units) = Scale::fit(numbers, &[], |position| match position {
            0 => "target".into(),
            1 => "tolerance".into(),
            _ => format!("entries[{}].amount", position - 2),
        })?;
        meter.spend(4 * entries.len()).await;
        let target = units[0];
        let tolerance = units[1];
        let amounts = &units[2..];
        let unit = amounts.iter().fold(0, |unit, amount| common_divisor(amount.abs(), unit)).max(1);
        let end = max_size.unwrap_or(usize::MAX).min(entries.len()) + 1;
        let sizes = min_size.min(end)..end;
        let is_by_size = max_size.is_some();

        let mut fingerprint = Fingerprint::new("subset_sum");
        fingerprint.number(target).number(tolerance).number(scale.places().into());
        fingerprint.size(sizes.start).size(sizes.end).number(is_by_size.into());
        let mut numbers = HashMap::new();
        let mut members = Vec::new();
        for ((&amount, (_, group)), index) in amounts.iter().zip(entries).zip(0..) {
            let group = *numbers.entry(group).or_insert_with(|| {
                members.push(Vec::new());
                members.len() - 1
            });
            members[group].push((amount / unit, index));
            fingerprint.number(amount).size(group);
            meter.spend(16).await;
        }
        meter.hold(members.len() * BYTES_PER_GROUP).await;
        let mut groups = Vec::new();
        for mut entries in members {
            meter.sort_by(&mut entries, Ord::cmp).await;
            groups.push(SortedAmounts::new(entries));
        }
        // Both ends round inwards, to totals that multiples of `unit` can make.
        let low = -(tolerance - target).div_euclid(unit);
        let window = Interval { low, high: (target + tolerance).div_euclid(unit) };
        let fingerprint = fingerprint.finish();
        let instance =
            Instance { groups, window, sizes, is_by_size, unit, target, scale, fingerprint };
        Ok(Self(Arc::new(instance)))
    }
}

impl Searchable for SubsetSum {
    type Solution = Subset;

    fn fingerprint(&self) -> u64 {
        self.0.fingerprint
    }

    fn tree(&self, setup: &Setup) -> Result<Tree<Subset>, Error> {
        Ok(setup.tree("ascending", tree::Picking::new(self.0.clone(), setup.memory.clone())))
    }

    fn trace(&self, goal: Goal, memory: &Memory) -> Result<Trace<Subset>, Error> {
        let without_tables = tree::Picking::new(self.0.clone(), Memory::new(0));
        Tracer::new(without_tables, goal, memory, tree::Picking::latest_choice).into_trace()
    }
}
