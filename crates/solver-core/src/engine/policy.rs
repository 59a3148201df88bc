//! What each goal makes of a node. The loop is compiled once for each, so none pays for another.

use super::walk::Action;
use crate::{Budget, Node, Objective, Problem, Score, Shortcut, Tally};

pub(crate) trait Policy<P: Problem> {
    /// Inspects the current node, and calls it dead if it cannot serve this policy.
    #[inline]
    fn inspect(&mut self, problem: &mut P, budget: &mut Budget) -> Node<P::Branch> {
        problem.inspect(budget)
    }

    /// Decides what to do with an inspected node whose whole subtree is ours to search.
    #[inline]
    fn settle(&mut self, _: &mut P, node: Node<P::Branch>, _: &mut Budget) -> Action<P::Branch> {
        list(node)
    }

    #[inline]
    fn judge(&mut self, problem: &mut P, budget: &mut Budget) -> Action<P::Branch> {
        let node = self.inspect(problem, budget);
        self.settle(problem, node, budget)
    }

    /// Takes what has been counted since the last call.
    fn take_tally(&mut self) -> Tally {
        Tally::default()
    }

    /// Takes how many choices have been tried outside the walk since the last call.
    fn take_nodes(&mut self) -> u64 {
        0
    }

    fn require(&mut self, _problem: &mut P, _least: Score) {}

    /// The score of the solution last reported.
    fn score(&self) -> Option<Score> {
        None
    }

    /// Takes that solution's values, if a resumed search could work from them.
    fn take_hint(&mut self) -> Vec<i64> {
        Vec::new()
    }

    fn bound(&self, _problem: &P) -> Score {
        Score::MAX
    }

    /// A score that nothing wanted in the whole job exceeds, wherever the walk is.
    fn proven_bound(&self) -> Score {
        Score::MAX
    }
}

#[inline]
fn list<Branch>(node: Node<Branch>) -> Action<Branch> {
    match node {
        Node::Open(branch) => Action::Descend(branch),
        Node::Dead => Action::Leave,
        Node::Solved => Action::ReportAndLeave,
        Node::Paused => Action::Pause,
    }
}

/// Reports every solution.
#[derive(Clone)]
pub(crate) struct Listing;

impl<P: Problem> Policy<P> for Listing {}

/// Counts every solution, and reports none.
#[derive(Clone, Default)]
pub(crate) struct Counting {
    pub tally: Tally,
    /// How many more open nodes to walk into, looking for a first solution, before taking shortcuts.
    descent: usize,
}

impl Counting {
    /// A shortcut at the root is one long step, however few solutions are wanted. From a first
    /// solution the subtrees that follow grow gradually, so a small limit is reached early.
    pub fn up_to(limit: Option<u64>) -> Self {
        let is_small = limit.is_some_and(|limit| limit <= 1_000_000);
        Self { tally: Tally::default(), descent: if is_small { 1 << 18 } else { 0 } }
    }
}

impl<P: Problem> Policy<P> for Counting {
    #[inline]
    fn settle(
        &mut self,
        problem: &mut P,
        node: Node<P::Branch>,
        budget: &mut Budget,
    ) -> Action<P::Branch> {
        match node {
            Node::Solved => self.descent = 0,
            Node::Open(_) if self.descent == 0 => {}
            Node::Open(_) => {
                self.descent -= 1;
                return list(node);
            }
            Node::Dead | Node::Paused => return list(node),
        }
        match (problem.count_below(&mut self.tally, budget), node) {
            (Shortcut::Done, Node::Solved) => Action::CountAndLeave,
            (Shortcut::Done, _) => Action::Leave,
            (Shortcut::Paused | Shortcut::Improved, _) => Action::Pause,
            (Shortcut::Declined, Node::Solved) => {
                self.tally.add(1);
                Action::CountAndLeave
            }
            (Shortcut::Declined, node) => list(node),
        }
    }

    fn take_tally(&mut self) -> Tally {
        std::mem::take(&mut self.tally)
    }
}

/// Reports the solutions that score at least `least`: branch and bound.
#[derive(Clone)]
pub(crate) struct Scoring {
    least: Score,
    /// Whether each solution must beat the one before.
    improving: bool,
    score: Option<Score>,
    hint: Vec<i64>,
}

impl Scoring {
    pub fn improving() -> Self {
        Self { least: Score::MIN, improving: true, score: None, hint: Vec::new() }
    }

    pub fn ties() -> Self {
        Self { improving: false, ..Self::improving() }
    }

    fn accept(&mut self, problem: &mut impl Objective) {
        let score = problem.score();
        self.score = Some(score);
        if self.improving {
            // The problem hears of it at the next node, as its solution is yet to be read.
            self.least = score.saturating_add(1);
            self.hint = problem.hint();
        }
    }
}

impl<P: Objective> Policy<P> for Scoring {
    #[inline]
    fn inspect(&mut self, problem: &mut P, budget: &mut Budget) -> Node<P::Branch> {
        if self.score.take().is_some() {
            problem.require(self.least);
        }
        match problem.inspect(budget) {
            Node::Solved if problem.score() < self.least => Node::Dead,
            Node::Open(_) if problem.bound() < self.least => Node::Dead,
            node => node,
        }
    }

    #[inline]
    fn settle(
        &mut self,
        problem: &mut P,
        node: Node<P::Branch>,
        budget: &mut Budget,
    ) -> Action<P::Branch> {
        match node {
            Node::Solved => self.accept(problem),
            Node::Open(_) if self.improving => match problem.improve_below(budget) {
                Shortcut::Declined => {}
                Shortcut::Paused => return Action::Pause,
                Shortcut::Done => return Action::Leave,
                Shortcut::Improved => {
                    self.accept(problem);
                    return Action::ReportAndStay;
                }
            },
            _ => {}
        }
        list(node)
    }

    fn require(&mut self, problem: &mut P, least: Score) {
        if least > self.least {
            self.least = least;
            problem.require(least);
        }
    }

    fn score(&self) -> Option<Score> {
        self.score
    }

    fn take_hint(&mut self) -> Vec<i64> {
        std::mem::take(&mut self.hint)
    }

    fn bound(&self, problem: &P) -> Score {
        problem.bound()
    }
}
