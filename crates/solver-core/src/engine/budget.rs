//! A measure of work that does not depend on the clock.

/// How much work is left in a slice. A step is about what a cheap node costs: a few nanoseconds.
#[derive(Clone, Debug)]
pub struct Budget {
    pub(crate) left: i64,
}

impl Budget {
    /// A budget of this many steps.
    pub fn new(steps: usize) -> Self {
        Self { left: i64::try_from(steps).unwrap_or(i64::MAX) }
    }

    /// A budget that outlasts any search.
    pub fn unlimited() -> Self {
        Self { left: i64::MAX }
    }

    /// Records work done. It may overdraw the budget.
    #[inline]
    pub fn spend(&mut self, steps: usize) {
        self.left = self.left.wrapping_sub(steps as i64);
    }

    /// Whether it is time to pause.
    #[inline]
    pub fn is_spent(&self) -> bool {
        self.left <= 0
    }
}
