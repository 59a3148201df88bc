//! The decisions that lead to a node, and keeping the store in step with them.
//!
//! A trail can grow with the square of a problem: each of n decisions may change n domains. So only
//! the latest levels can be undone one by one, and the older ones are merged into one. Going back
//! into those means undoing to the root and deciding again, as in Gecode's recomputation.

use crate::Budget;
use crate::constraints::Prepared;
use crate::constraints::ir::Literal;
use crate::constraints::propagation::{Failure, Fixpoint, Mark, Network, Store};
use crate::engine::memory::bytes_of;

/// How many entries of the trail stay unmerged: at first, and after many replays. Tests merge often.
const FEWEST_RETAINED: usize = if cfg!(test) { 2 } else { 1 << 16 };
const MOST_RETAINED: usize = if cfg!(test) { 64 } else { 1 << 21 };

/// What propagating a node came to.
pub(super) enum Status {
    AtFixpoint,
    Paused,
    /// If a constraint has failed just now, which one.
    Failed(Option<Failure>),
}

#[derive(Clone)]
pub(super) struct Path {
    pub store: Store,
    fixpoint: Fixpoint,
    pub decisions: Vec<Literal>,
    /// Where the trail stood before each decision that the store has. It may lag behind.
    marks: Vec<Mark>,
    /// The levels before this one are merged, and all have the first one's mark.
    merged: usize,
    retained: usize,
    /// The length of the trail at which to merge again.
    merge_at: usize,
    is_at_fixpoint: bool,
    has_failed: bool,
}

impl Path {
    pub fn new(prepared: &Prepared, fixpoint: Fixpoint) -> Self {
        Self {
            store: prepared.network.store(&prepared.program.bounds),
            fixpoint,
            decisions: Vec::new(),
            marks: Vec::new(),
            merged: 0,
            retained: FEWEST_RETAINED,
            merge_at: 2 * FEWEST_RETAINED,
            is_at_fixpoint: false,
            has_failed: false,
        }
    }

    pub fn bytes(&self) -> usize {
        let levels = bytes_of(&self.decisions) + bytes_of(&self.marks);
        self.store.bytes() + self.fixpoint.bytes() + levels
    }

    #[inline]
    pub fn push(&mut self, decision: Literal) {
        self.decisions.push(decision);
    }

    /// Takes back the latest decision. Returns whether the store had to go back to the root.
    #[inline]
    pub fn pop(&mut self) -> bool {
        self.decisions.pop();
        let depth = self.decisions.len();
        if depth >= self.marks.len() {
            return false;
        }
        let is_merged = depth < self.merged;
        let kept = if is_merged { 0 } else { depth };
        self.store.undo(self.marks[kept]);
        self.marks.truncate(kept);
        self.fixpoint.reset(&mut self.store);
        self.is_at_fixpoint = true;
        self.has_failed = false;
        if is_merged {
            self.merged = 0;
        }
        is_merged
    }

    /// Brings the store to the current node, where `required` holds too.
    #[inline]
    pub fn propagate(
        &mut self,
        network: &Network,
        required: Option<Literal>,
        budget: &mut Budget,
    ) -> Status {
        loop {
            if std::mem::take(&mut self.is_at_fixpoint) {
                self.apply_next_decision();
            }
            if let Some(literal) = required.filter(|_| !self.has_failed) {
                self.has_failed = self.store.enforce(literal).is_err();
            }
            if self.has_failed {
                return Status::Failed(None);
            }
            let level = self.marks.last().copied().unwrap_or_default();
            match self.fixpoint.run(network, &mut self.store, level, budget) {
                Ok(true) => self.is_at_fixpoint = true,
                Ok(false) => return Status::Paused,
                Err(failure) => {
                    self.has_failed = true;
                    return Status::Failed(Some(failure));
                }
            }
            if self.marks.len() == self.decisions.len() {
                return Status::AtFixpoint;
            }
            budget.spend(1);
        }
    }

    #[inline]
    fn apply_next_decision(&mut self) {
        let Some(&decision) = self.decisions.get(self.marks.len()) else { return };
        self.marks.push(self.store.mark());
        if self.store.mark().entries() > self.merge_at {
            self.merge_older_levels();
        }
        if self.marks.len() == 1 && self.decisions.len() > 1 {
            // A replay is slow, so a search that needs them keeps more of its trail.
            self.retained = (2 * self.retained).min(MOST_RETAINED);
            self.merge_at = self.merge_at.max(2 * self.retained);
        }
        self.has_failed = self.store.enforce(decision).is_err();
    }

    #[cold]
    fn merge_older_levels(&mut self) {
        let length = self.store.mark().entries();
        let is_old = |mark: &Mark| length - mark.entries() > self.retained;
        let older = self.marks[self.merged..].partition_point(is_old);
        // The level that reaches back past what is retained stays whole, however large it is.
        let newly_merged = self.merged..self.merged + older.saturating_sub(1);
        self.merged = newly_merged.end;
        let root_end = self.marks[0];
        let old_end = self.marks[self.merged];
        let new_end = self.store.compact(root_end, old_end);
        self.marks[newly_merged].fill(root_end);
        for mark in &mut self.marks[self.merged..] {
            *mark = mark.moved(old_end, new_end);
        }
        self.fixpoint.reset(&mut self.store);
        let length = self.store.mark().entries();
        self.merge_at = length + self.retained.max(new_end.entries() / 2);
    }
}
