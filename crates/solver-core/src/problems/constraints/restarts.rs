//! When a search that learns from conflicts starts over, and how far ahead it then aims.

use super::terms::MAX_VALUE;

#[derive(Clone)]
pub(super) struct Restarts {
    pub conflicts: u64,
    pub has_improved: bool,
    patience: u64,
    /// How far past the best solution to aim. It doubles while that works, so that an objective with
    /// a wide range is not climbed one step at a time.
    ambition: i64,
    is_probe_due: bool,
}

impl Restarts {
    pub fn new() -> Self {
        Self { conflicts: 0, has_improved: false, patience: 100, ambition: 0, is_probe_due: false }
    }

    /// Whether to start over now: after each solution, and after ever more conflicts.
    pub fn take_if_due(&mut self) -> bool {
        if std::mem::take(&mut self.has_improved) {
            self.ambition = (2 * self.ambition + 1).min(MAX_VALUE);
        } else if self.conflicts > self.patience {
            self.ambition /= 4;
            self.patience += self.patience / 4;
        } else {
            return false;
        }
        (self.conflicts, self.is_probe_due) = (0, true);
        true
    }

    /// How far past the best solution the next question should aim, if it is time for such a probe.
    pub fn take_probe(&mut self) -> Option<i64> {
        std::mem::take(&mut self.is_probe_due).then_some(self.ambition)
    }

    /// A probe has been refuted, so a more modest one is due.
    pub fn retreat(&mut self) {
        (self.ambition, self.is_probe_due) = (self.ambition / 4, true);
    }
}
