//! A count with no upper bound that is cheap while it is small.

use num_bigint::BigUint;

use crate::Shortcut;

/// A running count of solutions.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    // Overflowing this would take 2^64 additions.
    small: u128,
    large: BigUint,
}

impl Tally {
    /// Counts this many more.
    #[inline]
    pub fn add(&mut self, solutions: u64) {
        self.small += u128::from(solutions);
    }

    /// Counts this many more, however many that is.
    pub fn add_large(&mut self, solutions: BigUint) {
        self.large += solutions;
    }

    /// The count so far.
    pub fn total(&self) -> BigUint {
        &self.large + self.small
    }

    /// Adds the result of a sliced count, if it has one yet.
    pub(crate) fn add_when_ready(&mut self, solutions: Option<BigUint>) -> Shortcut {
        let Some(solutions) = solutions else { return Shortcut::Paused };
        self.add_large(solutions);
        Shortcut::Done
    }

    pub(crate) fn absorb(&mut self, other: Tally) {
        self.small += other.small;
        self.large += other.large;
    }

    /// The count, or `u64::MAX` if it is more.
    pub(crate) fn saturated(&self) -> u64 {
        let small = u64::try_from(self.small).unwrap_or(u64::MAX);
        small.saturating_add(u64::try_from(&self.large).unwrap_or(u64::MAX))
    }
}
