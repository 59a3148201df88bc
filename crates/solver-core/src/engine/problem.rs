//! What a problem tells the engine: one required trait, and two that add abilities.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{Budget, Tally};

/// An objective value. Greater is better, so a problem that minimises negates its own.
pub type Score = i128;

/// What the choices made so far amount to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Node<Branch> {
    /// No solution lies at or below this node.
    Dead,
    /// This node is a solution. The engine does not look below it.
    Solved,
    /// These choices lead on.
    Open(Branch),
    /// The budget ran out first. The engine asks again, unless it leaves the node.
    Paused,
}

/// The answer of a method that searches a whole subtree in its own way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shortcut {
    /// The engine should walk this subtree itself.
    Declined,
    /// The budget ran out first. The engine asks again, unless it leaves the node.
    Paused,
    /// [`Problem::solution`] and [`Objective::score`] now describe a better solution. The engine
    /// takes it and asks again. Only [`Objective::improve_below`] gives this answer.
    Improved,
    /// Nothing is left of this subtree.
    Done,
}

/// A tree of choices, seen from the node that the choices made so far lead to.
pub trait Problem {
    /// One decision, in the problem's own terms.
    type Choice: Copy;
    /// The untried choices at a node.
    type Branch;
    /// What the caller receives.
    type Solution;

    /// Judges the current node. Slow work draws on `budget`, and pauses when that is spent.
    fn inspect(&mut self, budget: &mut Budget) -> Node<Self::Branch>;

    /// Takes the next choice out of `rest`, which belongs to the current node.
    fn next(&self, rest: &mut Self::Branch) -> Option<Self::Choice>;

    /// Moves down to a child.
    fn choose(&mut self, choice: Self::Choice);

    /// Takes back the latest choice.
    fn unchoose(&mut self, choice: Self::Choice);

    /// Builds the solution at a solved node. Never called while counting.
    fn solution(&self) -> Self::Solution;

    /// Adds all the solutions at and below a live node to `tally` in one go, if there is a quicker
    /// way than walking. It adds nothing unless it answers [`Shortcut::Done`].
    #[inline]
    fn count_below(&mut self, _tally: &mut Tally, _budget: &mut Budget) -> Shortcut {
        Shortcut::Declined
    }

    /// If the current node lies below one whose solutions all count as the same, that node's depth.
    /// The engine then takes one witness from its subtree, and never divides or saves part of it.
    #[inline]
    fn witness_depth(&self) -> Option<usize> {
        None
    }

    /// Whether to abandon the latest choices and inspect from higher up. A [`Job`](crate::Job)
    /// asks before each node, but only for one solution or the best, where repeats do no harm.
    /// To stay complete, say yes ever more rarely.
    #[inline]
    fn wants_restart(&mut self) -> bool {
        false
    }
}

/// A problem in which some solutions are better than others.
pub trait Objective: Problem {
    /// How good the current solution is.
    fn score(&self) -> Score;

    /// A score that nothing below the current open node exceeds. The tighter, the less is walked.
    #[inline]
    fn bound(&self) -> Score {
        Score::MAX
    }

    /// Tells the problem that scores under `least` are no longer wanted. It never goes down.
    #[inline]
    fn require(&mut self, _least: Score) {}

    /// Finds ever better solutions below an open node by some method other than walking.
    #[inline]
    fn improve_below(&mut self, _budget: &mut Budget) -> Shortcut {
        Shortcut::Declined
    }

    /// The current solution as numbers that a cursor can keep, for [`Resumable::path_to`].
    #[doc(hidden)]
    fn hint(&self) -> Vec<i64> {
        Vec::new()
    }
}

/// A question that a node asks, and the answers that are still to be searched.
///
/// "Row 3 takes a column from 5 to 7" is subject 3 with answers 5 to 7. A yes-or-no question such
/// as "is x 4?" holds the 4 in `pivot`. Decisions outlive the process and the release, so their subjects
/// are the user's own rows, items and variables, whichever a heuristic picked first. A tree may
/// still number its answers, or fix its levels, in an order of its own, as a knapsack's follow the
/// items' density. That order is then part of the tree, and changing it takes a new tree name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Decision {
    /// What is being decided.
    pub subject: u64,
    /// A value that the question mentions, or 0.
    pub pivot: i64,
    /// The answer that is being searched.
    pub first: u64,
    /// No untried answer is greater than this.
    pub last: u64,
}

impl Decision {
    /// A decision with no pivot.
    pub fn new(subject: usize, first: usize, last: usize) -> Self {
        Self { subject: subject as u64, pivot: 0, first: first as u64, last: last as u64 }
    }

    /// The answers as a range, if the decision is about `subject` and all of them are `possible`.
    pub fn answers(&self, subject: usize, possible: Range<usize>) -> Option<Range<usize>> {
        let is_possible = possible.start as u64 <= self.first && self.last < possible.end as u64;
        (self.subject == subject as u64 && is_possible)
            .then(|| self.first as usize..self.last as usize + 1)
    }
}

/// A problem whose choices can be written down, which gives it cursors, splits and threads.
///
/// [`Problem::next`] must give the answers to a node's question in ascending order.
pub trait Resumable: Problem<Choice: Send, Branch: Send> + Clone + Send + 'static {
    /// Writes down the choice that was made at `depth`, with the untried `rest` beside it. The
    /// problem may be at any node below that choice.
    fn describe(&self, depth: usize, choice: Self::Choice, rest: &Self::Branch) -> Decision;

    /// The choices that `decision` allows at the current node, which was just inspected and is
    /// alive. Decisions come from untrusted cursors: `None` refuses one that makes no sense here.
    fn reopen(&self, decision: Decision) -> Option<Self::Branch>;

    /// How many choices `rest` holds, if that is known better than from its [`Decision`]. It
    /// sharpens the estimate of progress.
    fn untried(&self, _rest: &Self::Branch) -> Option<u64> {
        None
    }

    /// Decisions that leave every answer open, and whose first answers lead to the solution that
    /// `hint` stands for. They must cover the whole tree whatever `hint` holds.
    #[doc(hidden)]
    fn path_to(&self, _hint: &[i64]) -> Vec<Decision> {
        Vec::new()
    }

    /// About how many bytes this copy of the problem takes on the heap, apart from what copies
    /// share and from tables that have a [`Reservation`](crate::Reservation). A job asks every few
    /// milliseconds, and charges it to its [working memory](crate::Options::working_memory).
    fn footprint(&self) -> usize {
        0
    }
}
