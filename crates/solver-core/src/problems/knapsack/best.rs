//! Branch and bound for the optimum. It decides items from the split outwards, so the core first.
//!
//! A [`CoreSearch`] usually settles the root by itself. The tree is there to divide the work, and
//! for when the states do not fit in memory: each decided item about halves them.

use std::ops::Range;
use std::sync::Arc;

use super::core_search::{CoreResult, CoreSearch};
use super::ranking::Load;
use super::{Answers, Instance, Packing, Pick};
use crate::engine::memory::bytes_of;
use crate::engine::sliced::Sliced;
use crate::engine::trace::Choice;
use crate::{Budget, Decision, Memory, Node, Objective, Problem, Resumable, Score};
use crate::{Setup, Shortcut};

#[derive(Clone)]
pub(super) struct CoreFirst {
    instance: Arc<Instance>,
    memory: Memory,
    /// Whether the ties are listed next, beginning with the last solution found here.
    gives_hints: bool,
    least: i64,
    path: Vec<Pick>,
    load: Load,
    search: Sliced<CoreResult>,
    /// The undecided items that the core search's latest solution takes.
    completion: Vec<usize>,
}

impl CoreFirst {
    pub fn new(instance: Arc<Instance>, setup: &Setup) -> Self {
        Self {
            least: instance.least,
            instance,
            memory: setup.memory.clone(),
            gives_hints: setup.is_proof,
            path: Vec::new(),
            load: Load::default(),
            search: Sliced::default(),
            completion: Vec::new(),
        }
    }

    fn decided(&self) -> Range<usize> {
        self.instance.ranking.core(self.path.len(), self.instance.ranking.useful)
    }

    fn next_rank(&self) -> Option<usize> {
        let ranking = &self.instance.ranking;
        let depth = self.path.len();
        (depth < ranking.useful).then(|| ranking.next_in_core(depth, ranking.useful))
    }

    pub fn latest_choice(&self) -> Choice {
        self.instance.last_of(&self.path)
    }

    fn room(&self) -> i64 {
        self.instance.ranking.capacity - self.load.weight
    }

    /// The ranks of the items in the current solution.
    fn taken(&self) -> impl Iterator<Item = usize> {
        let decided = self.path.iter().filter(|pick| pick.is_taken).map(|pick| pick.rank);
        decided.chain(self.completion.iter().copied())
    }

    fn leave_node(&mut self) {
        self.search.abandon();
        self.completion.clear();
    }
}

impl Problem for CoreFirst {
    type Choice = Pick;
    type Branch = Answers;
    type Solution = Packing;

    fn inspect(&mut self, budget: &mut Budget) -> Node<Answers> {
        budget.spend(8);
        if self.room() < 0 || self.bound() < self.least.into() {
            return Node::Dead;
        }
        self.next_rank().map_or(Node::Solved, |rank| Node::Open(self.instance.greedy_first(rank)))
    }

    fn next(&self, rest: &mut Answers) -> Option<Pick> {
        rest.next(self.next_rank()?)
    }

    fn choose(&mut self, pick: Pick) {
        self.leave_node();
        self.path.push(pick);
        self.load = self.load + self.instance.load(pick);
    }

    fn unchoose(&mut self, pick: Pick) {
        self.leave_node();
        self.path.pop();
        self.load = self.load - self.instance.load(pick);
    }

    fn solution(&self) -> Packing {
        self.instance.packing(self.taken())
    }
}

impl Objective for CoreFirst {
    fn score(&self) -> Score {
        let items = &self.instance.ranking.items;
        self.completion.iter().fold(self.load, |load, &rank| load + items[rank]).value.into()
    }

    fn bound(&self) -> Score {
        (self.load.value + self.instance.ranking.bound_around(self.decided(), self.room())).into()
    }

    fn require(&mut self, least: Score) {
        self.least = self.instance.least_value(least);
    }

    fn hint(&self) -> Vec<i64> {
        if self.gives_hints { self.taken().map(|rank| rank as i64).collect() } else { Vec::new() }
    }

    fn improve_below(&mut self, budget: &mut Budget) -> Shortcut {
        if !self.search.is_under_way() {
            let ranking = &self.instance.ranking;
            budget.spend(ranking.useful);
            let search = CoreSearch::new(ranking, self.decided(), self.room(), &self.memory);
            let least = self.least - self.load.value;
            self.search = Sliced::new(|meter| Box::new(search).run(least, meter));
        }
        match self.search.resume(budget) {
            None => Shortcut::Paused,
            Some(CoreResult::Finished) => Shortcut::Done,
            Some(CoreResult::OutOfMemory) => Shortcut::Declined,
            Some(CoreResult::Improved(completion, search)) => {
                self.completion = completion;
                let least = self.least.max(self.score() as i64 + 1) - self.load.value;
                self.search = Sliced::new(|meter| search.run(least, meter));
                Shortcut::Improved
            }
        }
    }
}

impl Resumable for CoreFirst {
    fn describe(&self, _: usize, pick: Pick, rest: &Answers) -> Decision {
        self.instance.describe(pick, rest)
    }

    fn reopen(&self, decision: Decision) -> Option<Answers> {
        self.instance.reopen(self.next_rank()?, decision)
    }

    fn footprint(&self) -> usize {
        /// A bundle of the core search, with its ranks, its stage and its place in a solution.
        const BYTES_PER_ITEM: usize = 64;
        self.instance.ranking.items.len() * BYTES_PER_ITEM + bytes_of(&self.path)
    }
}
