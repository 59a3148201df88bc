//! How a job stands with its goal: which solutions it still wants, and what it has proven.

use super::cursor::Header;
use super::explorer::Findings;
use super::goal::Keeps;
use super::schedule::BoxedExplorer;
use super::strand::Strand;
use super::tree::AssumedRange;
use crate::{Score, Tree};

pub(super) struct Standing<S> {
    /// What a cursor remembers of it.
    pub header: Header,
    /// For all optima: the tree to turn to once the optimum is proven.
    tree_of_ties: Option<Tree<S>>,
    assumptions: Vec<AssumedRange>,
    /// No wanted solution scores more.
    bound: Option<Score>,
}

impl<S> Standing<S> {
    pub fn new(
        header: Header,
        assumptions: Vec<AssumedRange>,
        tree_of_ties: Option<Tree<S>>,
    ) -> Self {
        Self { header, tree_of_ties, assumptions, bound: None }
    }

    /// What the current tree is searched for. While an optimum is being proven, that is the proof's.
    fn keeps(&self) -> Keeps {
        let goal = self.header.goal;
        goal.properties().proof.filter(|_| !self.header.proven).unwrap_or(goal).properties().keeps
    }

    /// Whether solutions may come in batches, as none needs judging by itself.
    pub fn allows_batches(&self) -> bool {
        match self.keeps() {
            Keeps::Every | Keeps::Count | Keeps::Ties | Keeps::Draws => true,
            Keeps::First | Keeps::Improvements | Keeps::Ranks => false,
        }
    }

    /// A proof also finds improvements, but the caller is not told of them.
    pub fn reports_improvements(&self) -> bool {
        self.header.goal.properties().keeps.improves()
    }

    /// Takes in what a turn has found, and removes the solutions that are not to be reported.
    /// Returns whether the rest of the tree can hold nothing that is wanted.
    pub fn sift(&mut self, solutions: &mut Vec<S>, findings: Findings) -> bool {
        let Findings { score, hint, bound, is_quota_met, .. } = findings;
        self.bound = self.bound.into_iter().chain(bound).min();
        match self.keeps() {
            _ if solutions.is_empty() => {}
            Keeps::Every | Keeps::Count | Keeps::Ties | Keeps::Draws => {}
            Keeps::Ranks if !is_quota_met => {}
            Keeps::First | Keeps::Ranks => {
                // No score beats this, so the cursor shows that the goal is met whatever was assumed.
                self.header.to_beat = (!self.assumptions.is_empty()).then_some(Score::MAX);
                return true;
            }
            Keeps::Improvements => {
                // Another worker may have done better meanwhile.
                let is_better = score >= Some(self.header.least());
                if is_better {
                    self.header.best = score;
                    self.header.hint = hint;
                }
                if !is_better || !self.reports_improvements() {
                    solutions.clear();
                }
            }
        }
        self.bound.is_some_and(|bound| bound < self.header.least())
    }

    /// The assumption that keeps an exhausted tree from proving that nothing else is wanted.
    pub fn open_assumption(&self) -> Option<&AssumedRange> {
        self.assumption_against(self.header.least())
    }

    /// Whether its solutions are ranks, of which the unproven ones may be reported at the time limit.
    pub fn has_ranks(&self) -> bool {
        self.keeps() == Keeps::Ranks
    }

    /// The assumption that leaves room for a solution better than a turn has just ranked.
    pub fn assumption_against_rank(&self, findings: &Findings) -> Option<&AssumedRange> {
        self.assumption_against(findings.score.filter(|_| self.has_ranks())?.saturating_add(1))
    }

    fn assumption_against(&self, least: Score) -> Option<&AssumedRange> {
        self.assumptions.iter().find(|assumption| assumption.matters_for.contains(&least))
    }

    /// Ends the proof of the optimum, if that was under way. Gives an explorer of the ties and
    /// their whole tree, unless there is no solution at all.
    pub fn turn_to_ties(&mut self) -> Option<(BoxedExplorer<S>, Strand)> {
        let mut tree = self.tree_of_ties.take()?;
        self.header.proven = true;
        let whole = tree.explorer.position().whole_tree(&std::mem::take(&mut self.header.hint));
        self.header.tree = tree.name.into();
        self.bound = self.header.best;
        // With no solution at all, there are no ties to miss.
        self.assumptions = if self.header.best.is_some() { tree.assumptions } else { Vec::new() };
        self.header.best.map(|_| (tree.explorer, whole))
    }

    /// A score that no solution exceeds, if one is proven.
    pub fn proven_bound(&self, is_exhausted: bool) -> Option<Score> {
        let reached = self.header.best.max(self.header.to_beat);
        // The tree's bound covers only the solutions that beat what has been reached.
        let bound = if is_exhausted { reached } else { self.bound.and(self.bound.max(reached)) };
        bound.filter(|&bound| bound < Score::MAX && self.assumption_against(bound + 1).is_none())
    }
}
