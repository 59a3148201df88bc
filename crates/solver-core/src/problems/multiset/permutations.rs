//! Multiset permutations in lexicographic order, with items ranked by first appearance. Each level
//! picks the item for the next position.

use std::ops::Range;
use std::sync::Arc;

use super::shuffling::Orders;
use super::{ByPosition, Multiset, counting};
use crate::engine::memory::bytes_of;
use crate::engine::sliced::Sliced;
use crate::engine::trace::{Choice, Trace, Tracer};
use crate::job::goal::Keeps;
use crate::problems::bits;
use crate::{
    BigUint, Budget, Decision, Error, Goal, InvalidProblem, Memory, Node, Problem, Resumable,
};
use crate::{Searchable, Setup, Shortcut, Tally, Tree};

/// Every distinct order of `size` of the items.
#[derive(Clone, Debug)]
pub struct Permutations {
    items: Arc<Multiset>,
    size: usize,
}

impl Permutations {
    /// Arranges `size` of the items, or all of them.
    pub fn new(items: &[impl AsRef<str>], size: Option<usize>) -> Result<Self, InvalidProblem> {
        Ok(Self { items: Arc::new(Multiset::new(items)?), size: size.unwrap_or(items.len()) })
    }
}

impl Searchable for Permutations {
    type Solution = Vec<String>;

    fn fingerprint(&self) -> u64 {
        self.items.fingerprint("permutations").size(self.size).finish()
    }

    fn tree(&self, setup: &Setup) -> Result<Tree<Vec<String>>, Error> {
        Ok(self.items.with_names(ByPosition(self.clone()).tree(setup)?))
    }
}

impl Searchable for ByPosition<Permutations> {
    type Solution = Vec<u32>;

    fn fingerprint(&self) -> u64 {
        self.0.fingerprint()
    }

    fn tree(&self, setup: &Setup) -> Result<Tree<Vec<u32>>, Error> {
        let problem = &self.0;
        if setup.goal.properties().keeps == Keeps::Draws
            && let Some(urn) = Orders::if_uniform(&problem.items, problem.size)
        {
            return Ok(setup.drawn_tree("shuffles", urn));
        }
        Ok(setup.tree("positions", Arrangement::new(problem)))
    }

    fn trace(&self, goal: Goal, memory: &Memory) -> Result<Trace<Vec<u32>>, Error> {
        let narrator = |it: &Arrangement| {
            Choice::Take(it.problem.items.first_positions[it.chosen[it.chosen.len() - 1]])
        };
        Tracer::new(Arrangement::new(&self.0), goal, memory, narrator).into_trace()
    }
}

#[derive(Clone)]
struct Arrangement {
    problem: Permutations,
    /// How many copies of each item are left.
    copies: Vec<usize>,
    /// A bit for each item that has a copy left.
    available: Vec<u64>,
    chosen: Vec<usize>,
    counting: Sliced<BigUint>,
}

impl Arrangement {
    fn new(problem: &Permutations) -> Self {
        Self {
            problem: problem.clone(),
            copies: problem.items.copies.clone(),
            available: bits::full(problem.items.names.len()).collect(),
            chosen: Vec::new(),
            counting: Sliced::default(),
        }
    }
}

impl Problem for Arrangement {
    type Choice = usize;
    type Branch = Range<usize>;
    type Solution = Vec<u32>;

    #[inline]
    fn inspect(&mut self, budget: &mut Budget) -> Node<Range<usize>> {
        budget.spend(self.available.len() / 4);
        match self.problem.size {
            size if size > self.problem.items.size => Node::Dead,
            size if size == self.chosen.len() => Node::Solved,
            _ => Node::Open(0..self.copies.len()),
        }
    }

    #[inline]
    fn next(&self, rest: &mut Range<usize>) -> Option<usize> {
        let item = bits::first_in(&self.available, rest.clone())?;
        rest.start = item + 1;
        Some(item)
    }

    #[inline]
    fn choose(&mut self, item: usize) {
        self.counting.abandon();
        self.chosen.push(item);
        self.copies[item] -= 1;
        self.available[item / 64] &= !(u64::from(self.copies[item] == 0) << (item % 64));
    }

    #[inline]
    fn unchoose(&mut self, item: usize) {
        self.counting.abandon();
        self.chosen.pop();
        self.copies[item] += 1;
        self.available[item / 64] |= 1 << (item % 64);
    }

    fn solution(&self) -> Vec<u32> {
        self.problem.items.positions(self.chosen.iter().copied())
    }

    fn count_below(&mut self, tally: &mut Tally, budget: &mut Budget) -> Shortcut {
        let length = self.problem.size - self.chosen.len();
        let start = |meter| counting::arrangements(self.copies.clone(), length, meter);
        tally.add_when_ready(self.counting.advance(budget, start))
    }
}

impl Resumable for Arrangement {
    fn describe(&self, depth: usize, item: usize, rest: &Range<usize>) -> Decision {
        Decision::new(depth, item, rest.end - 1)
    }

    fn reopen(&self, decision: Decision) -> Option<Range<usize>> {
        let position = self.chosen.len();
        decision.answers(position, 0..self.copies.len()).filter(|_| position < self.problem.size)
    }

    fn footprint(&self) -> usize {
        self.problem.items.bytes
            + 2 * bytes_of(&self.copies)
            + bytes_of(&self.chosen)
            + self.counting.bytes()
    }
}
