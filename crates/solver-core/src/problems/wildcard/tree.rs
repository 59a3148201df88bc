//! The root picks a text. To find every way, each later level picks where a wildcard ends.

use std::ops::Range;
use std::sync::Arc;

use super::suffixes::SuffixMatches;
use super::{Instance, Match};
use crate::engine::memory::bytes_of;
use crate::engine::sliced::Sliced;
use crate::engine::trace::Choice;
use crate::{
    BigUint, Budget, Decision, Node, Problem, Reservation, Resumable, Shortcut, Tally, quote,
};

#[derive(Clone)]
pub(super) struct Matching {
    problem: Arc<Instance>,
    /// The index of the text, and then the end of each wildcard.
    path: Vec<usize>,
    /// Whether the tree has a level for each wildcard, as it must to find every way.
    chooses_ends: bool,
    /// The current text's table, if it needs one.
    table: Option<Arc<SuffixMatches>>,
    building: Sliced<Option<SuffixMatches>>,
    counting: Sliced<BigUint>,
    /// Memory for one table on each thread.
    _reservation: Arc<Reservation>,
}

impl Matching {
    pub fn new(problem: Arc<Instance>, reservation: Reservation) -> Self {
        Self {
            chooses_ends: problem.every_way,
            problem,
            path: Vec::new(),
            table: None,
            building: Sliced::default(),
            counting: Sliced::default(),
            _reservation: Arc::new(reservation),
        }
    }

    /// The same solutions, with each wildcard's end as a choice even if only one way is wanted.
    pub fn choosing_every_end(self) -> Self {
        Self { chooses_ends: true, ..self }
    }

    pub fn latest_choice(&self) -> Choice {
        let ends = &self.path[1..];
        Choice::Words(match (&self.table, ends.len().checked_sub(1)) {
            (Some(table), Some(wildcard)) => {
                let taken = quote(&table.captures(ends)[wildcard]);
                format!("{} takes {taken}", self.problem.pattern.symbol(wildcard))
            }
            _ => format!("text {}", quote(&self.problem.texts[self.path[0]])),
        })
    }

    /// Whether the chosen text matches, or `None` if that is not known yet.
    fn text_matches(&mut self, budget: &mut Budget) -> Option<bool> {
        let Instance { pattern, texts, .. } = &*self.problem;
        let index = self.path[0];
        if !self.building.is_under_way() {
            budget.spend(4 + texts[index].len() / 16);
            let may_match = pattern.may_match(&texts[index], |_| {});
            if !may_match || (pattern.has_only_stars() && !self.chooses_ends) {
                return Some(may_match);
            }
        }
        let table =
            self.building.advance(budget, |meter| {
                let problem = self.problem.clone();
                async move {
                    SuffixMatches::build(&problem.pattern, &problem.texts[index], &meter).await
                }
            })?;
        self.table = table.map(Arc::new);
        Some(self.table.is_some())
    }

    /// The next wildcard and the end of the one before it, unless all of them are settled.
    fn next_wildcard(&self) -> Option<(usize, usize)> {
        let ends = self.path.get(1..)?;
        let is_open = self.chooses_ends && ends.len() < self.problem.pattern.wildcards();
        is_open.then(|| (ends.len(), ends.last().copied().unwrap_or(0)))
    }

    fn choices(&self) -> Option<Range<usize>> {
        if self.path.is_empty() {
            return Some(0..self.problem.texts.len());
        }
        let (wildcard, previous_end) = self.next_wildcard()?;
        Some(self.table.as_ref()?.end_range(wildcard, previous_end))
    }
}

impl Problem for Matching {
    type Choice = usize;
    type Branch = Range<usize>;
    type Solution = Match;

    fn inspect(&mut self, budget: &mut Budget) -> Node<Range<usize>> {
        if self.path.len() == 1 && self.table.is_none() {
            match self.text_matches(budget) {
                None => return Node::Paused,
                Some(false) => return Node::Dead,
                Some(true) => {}
            }
        }
        self.choices().map_or(Node::Solved, Node::Open)
    }

    fn next(&self, rest: &mut Range<usize>) -> Option<usize> {
        if let Some(table) = &self.table {
            rest.start = table.first_end(self.path.len() - 1, rest.clone())?;
        }
        rest.next()
    }

    fn choose(&mut self, choice: usize) {
        self.counting.abandon();
        self.path.push(choice);
    }

    fn unchoose(&mut self, _: usize) {
        self.counting.abandon();
        self.path.pop();
        if self.path.is_empty() {
            self.building.abandon();
            self.table = None;
        }
    }

    fn solution(&self) -> Match {
        let index = self.path[0];
        let mut captures = Vec::new();
        match &self.table {
            Some(table) => captures = table.captures(&self.path[1..]),
            None => {
                let text = &self.problem.texts[index];
                self.problem.pattern.may_match(text, |gap| captures.push(text[gap].to_owned()));
            }
        }
        Match { index, captures }
    }

    fn witness_depth(&self) -> Option<usize> {
        (!self.problem.every_way && self.path.len() > 1).then_some(1)
    }

    fn count_below(&mut self, tally: &mut Tally, budget: &mut Budget) -> Shortcut {
        let Some((wildcard, end)) = self.next_wildcard() else { return Shortcut::Declined };
        let Some(table) = &self.table else { return Shortcut::Declined };
        tally.add_when_ready(self.counting.advance(budget, |meter| {
            let table = table.clone();
            async move { table.count(wildcard, end, &meter).await }
        }))
    }
}

impl Resumable for Matching {
    fn describe(&self, depth: usize, choice: usize, rest: &Range<usize>) -> Decision {
        Decision::new(depth, choice, rest.end - 1)
    }

    fn reopen(&self, decision: Decision) -> Option<Range<usize>> {
        decision.answers(self.path.len(), self.choices()?)
    }

    fn footprint(&self) -> usize {
        bytes_of(&self.path) + self.counting.bytes()
    }
}
