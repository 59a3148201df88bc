//! Branch and bound for listing and counting. It decides items from the outside in, the core last.
//!
//! Dantzig's bound lets many dead ends through when few choices are good enough. A [`frontier`] of
//! the undecided core says exactly whether a node has a solution. Frontiers can be large, so their
//! cost is amortized: each dead end earns credit for building a few states. Neither the frontiers
//! nor the dead ends can then cost much more than the other.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::frontier::{self, State, StateBound};
use super::ranking::Load;
use super::{Answers, Instance, Packing, Pick, counting};
use crate::engine::memory::bytes_of;
use crate::engine::sliced::Sliced;
use crate::engine::trace::Choice;
use crate::{BigUint, Budget, Decision, Memory, Meter, Node, Objective, Problem, Reservation};
use crate::{Resumable, Score, Shortcut, Tally};

/// How many states may be built for each dead end.
const STATES_PER_DEAD_END: usize = 32;

/// The frontier of each size of core from 1 up, as far as any thread has built them.
type Frontiers = Arc<[OnceLock<(Vec<State<()>>, Reservation)>]>;

#[derive(Clone)]
pub(super) struct CoreLast {
    instance: Arc<Instance>,
    memory: Memory,
    least: i64,
    path: Vec<Pick>,
    load: Load,
    frontiers: Frontiers,
    /// How many of the frontiers this copy of the tree has paid for.
    built: usize,
    /// How many states may be built now, or `None` once memory has run out.
    credit: Option<usize>,
    building: Sliced<Option<()>>,
    counting: Sliced<Option<BigUint>>,
    /// The most undecided items to count by meeting in the middle. It drops whenever such a count
    /// runs out of memory.
    most_to_count: usize,
}

impl CoreLast {
    pub fn new(instance: Arc<Instance>, memory: Memory) -> Self {
        Self {
            frontiers: instance.ranking.items.iter().map(|_| OnceLock::new()).collect(),
            least: instance.least,
            most_to_count: instance.ranking.items.len(),
            instance,
            memory,
            path: Vec::new(),
            load: Load::default(),
            built: 0,
            credit: Some(0),
            building: Sliced::default(),
            counting: Sliced::default(),
        }
    }

    fn undecided(&self) -> Range<usize> {
        let ranking = &self.instance.ranking;
        ranking.core(ranking.items.len() - self.path.len(), ranking.items.len())
    }

    fn next_rank(&self) -> Option<usize> {
        let ranking = &self.instance.ranking;
        let size = self.undecided().len();
        Some(ranking.next_in_core(size.checked_sub(1)?, ranking.items.len()))
    }

    pub fn latest_choice(&self) -> Choice {
        self.instance.last_of(&self.path)
    }

    fn room(&self) -> i64 {
        self.instance.ranking.capacity - self.load.weight
    }

    fn frontier(&self, size: usize) -> Option<&[State<()>]> {
        Some(&self.frontiers[size.checked_sub(1)?].get()?.0)
    }

    fn may_reach_least(&self) -> bool {
        let core = self.undecided();
        let Some(states) = self.frontier(core.len()) else {
            return self.bound() >= self.least.into();
        };
        // A state's load includes every item that ranks before the core, whereas the path has its
        // own choices for those.
        let assumed = self.instance.ranking.prefix_sums[core.start];
        let best = frontier::best_within(states, self.room() + assumed.weight);
        best.is_some_and(|best| (self.load + best.load - assumed).value >= self.least)
    }

    /// Builds the frontiers that dead ends have paid for. `None` means that it paused.
    fn build_frontiers(&mut self, budget: &mut Budget) -> Option<()> {
        while self.built < self.frontiers.len() {
            let cost = self.frontier(self.built).map_or(0, <[_]>::len) + STATES_PER_DEAD_END;
            let Some(credit) = self.credit.and_then(|credit| credit.checked_sub(cost)) else {
                break;
            };
            let is_built = self.building.advance(budget, |meter| {
                let instance = self.instance.clone();
                let frontiers = self.frontiers.clone();
                build_frontier(
                    instance,
                    frontiers,
                    self.built,
                    self.least,
                    self.memory.clone(),
                    meter,
                )
            })?;
            self.credit = is_built.map(|()| credit);
            self.built += usize::from(is_built.is_some());
        }
        Some(())
    }
}

/// Builds the frontier of a core of `size + 1` items. `None` if memory is short.
async fn build_frontier(
    instance: Arc<Instance>,
    frontiers: Frontiers,
    size: usize,
    least: i64,
    memory: Memory,
    meter: Meter,
) -> Option<()> {
    if frontiers[size].get().is_some() {
        return Some(());
    }
    let ranking = &instance.ranking;
    let end = instance.ranking.items.len();
    let greedy = [State { load: ranking.prefix_sums[ranking.split], history: () }];
    let states = if size == 0 { &greedy[..] } else { &frontiers[size - 1].get()?.0 };
    let core = ranking.core(size + 1, end);
    let rank = ranking.next_in_core(size, end);
    let item = ranking.items[rank];
    let change = if rank < ranking.split { Load::default() - item } else { item };
    let better = &ranking.items[..core.start];
    let worse = &ranking.items[core.end..];
    let bound = StateBound::new(ranking.capacity, least, better, worse);

    let mut merged = Vec::new();
    let while_merging = memory.reserve(2 * size_of_val(states))?;
    frontier::widen(states, change, |()| (), bound, &mut merged, &meter).await;
    merged.shrink_to_fit();
    drop(while_merging);
    let reservation = memory.reserve(size_of_val(&merged[..]))?;
    frontiers[size].get_or_init(|| (merged, reservation));
    Some(())
}

impl Problem for CoreLast {
    type Choice = Pick;
    type Branch = Answers;
    type Solution = Packing;

    fn inspect(&mut self, budget: &mut Budget) -> Node<Answers> {
        budget.spend(6);
        if self.build_frontiers(budget).is_none() {
            return Node::Paused;
        }
        if self.room() < 0 {
            return Node::Dead;
        }
        if !self.may_reach_least() {
            // A dead end earns credit only if its parent has no frontier. A parent that passed its
            // frontier has a solution, so visiting it was no waste.
            if self.undecided().len() >= self.built {
                self.credit = self.credit.map(|credit| credit + STATES_PER_DEAD_END);
            }
            return Node::Dead;
        }
        self.next_rank().map_or(Node::Solved, |rank| Node::Open(self.instance.greedy_first(rank)))
    }

    fn next(&self, rest: &mut Answers) -> Option<Pick> {
        rest.next(self.next_rank()?)
    }

    fn choose(&mut self, pick: Pick) {
        self.counting.abandon();
        self.path.push(pick);
        self.load = self.load + self.instance.load(pick);
    }

    fn unchoose(&mut self, pick: Pick) {
        self.counting.abandon();
        self.path.pop();
        self.load = self.load - self.instance.load(pick);
    }

    fn solution(&self) -> Packing {
        self.instance.packing(self.path.iter().filter(|pick| pick.is_taken).map(|pick| pick.rank))
    }

    fn count_below(&mut self, tally: &mut Tally, budget: &mut Budget) -> Shortcut {
        let ranks = self.undecided();
        if ranks.len() > self.most_to_count || ranks.is_empty() {
            return Shortcut::Declined;
        }
        let wanted = Load { weight: self.room(), value: self.least - self.load.value };
        let count = self.counting.advance(budget, |meter| {
            let instance = self.instance.clone();
            let memory = self.memory.clone();
            let ranks = ranks.clone();
            async move { counting::count(&instance.ranking, ranks, wanted, &memory, &meter).await }
        });
        if let Some(None) = count {
            self.most_to_count = ranks.len() * 7 / 8;
            return Shortcut::Declined;
        }
        tally.add_when_ready(count.flatten())
    }
}

impl Objective for CoreLast {
    fn score(&self) -> Score {
        self.load.value.into()
    }

    fn bound(&self) -> Score {
        (self.load.value + self.instance.ranking.bound(self.undecided(), self.room())).into()
    }

    fn require(&mut self, least: Score) {
        self.least = self.instance.least_value(least);
    }
}

impl Resumable for CoreLast {
    fn describe(&self, _: usize, pick: Pick, rest: &Answers) -> Decision {
        self.instance.describe(pick, rest)
    }

    fn reopen(&self, decision: Decision) -> Option<Answers> {
        self.instance.reopen(self.next_rank()?, decision)
    }

    /// Finding an optimum again can take far longer than proving it did. The hint has its ranks.
    fn path_to(&self, hint: &[i64]) -> Vec<Decision> {
        let ranking = &self.instance.ranking;
        let end = ranking.items.len();
        let taken: HashSet<i64> = hint.iter().copied().collect();
        let decide = |size| {
            let rank = ranking.next_in_core(size, end);
            let is_taken = taken.contains(&(rank as i64));
            let rest = Answers { untried: 1..2, takes_first: is_taken };
            self.instance.describe(Pick { rank, is_taken }, &rest)
        };
        if hint.is_empty() { Vec::new() } else { (0..end).rev().map(decide).collect() }
    }

    fn footprint(&self) -> usize {
        size_of_val(&*self.frontiers) + bytes_of(&self.path)
    }
}
