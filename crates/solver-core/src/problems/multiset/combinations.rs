//! Multiset combinations in lexicographic order within each size, with items ranked by first
//! appearance. The root picks a size, and each later level an item that does not come before the
//! last one picked.

use std::ops::Range;
use std::sync::Arc;

use super::shuffling::Subsets;
use super::{ByPosition, Multiset, counting};
use crate::engine::memory::bytes_of;
use crate::engine::sliced::Sliced;
use crate::engine::trace::{Choice, Trace, Tracer};
use crate::job::goal::Keeps;
use crate::{
    BigUint, Budget, Decision, Error, Goal, InvalidProblem, Memory, Node, Problem, Resumable,
};
use crate::{Searchable, Setup, Shortcut, Tally, Tree};

/// Every distinct selection of the items whose size is within bounds, smaller ones first.
#[derive(Clone, Debug)]
pub struct Combinations {
    items: Arc<Multiset>,
    sizes: Range<usize>,
}

impl Combinations {
    /// Chooses from `min_size` to `max_size` of the items.
    pub fn new(
        items: &[impl AsRef<str>],
        min_size: usize,
        max_size: Option<usize>,
    ) -> Result<Self, InvalidProblem> {
        InvalidProblem::check_size_bounds(min_size, max_size)?;
        let end = max_size.unwrap_or(usize::MAX).min(items.len()) + 1;
        Ok(Self { items: Arc::new(Multiset::new(items)?), sizes: min_size.min(end)..end })
    }
}

impl Searchable for Combinations {
    type Solution = Vec<String>;

    fn fingerprint(&self) -> u64 {
        self.items.fingerprint("combinations").size(self.sizes.start).size(self.sizes.end).finish()
    }

    fn tree(&self, setup: &Setup) -> Result<Tree<Vec<String>>, Error> {
        Ok(self.items.with_names(ByPosition(self.clone()).tree(setup)?))
    }
}

impl Searchable for ByPosition<Combinations> {
    type Solution = Vec<u32>;

    fn fingerprint(&self) -> u64 {
        self.0.fingerprint()
    }

    fn tree(&self, setup: &Setup) -> Result<Tree<Vec<u32>>, Error> {
        let problem = &self.0;
        if setup.goal.properties().keeps == Keeps::Draws
            && let Some(urn) = Subsets::if_uniform(&problem.items, &problem.sizes)
        {
            return Ok(setup.drawn_tree("shuffles", urn));
        }
        Ok(setup.tree("sizes", Selection::new(problem)))
    }

    fn trace(&self, goal: Goal, memory: &Memory) -> Result<Trace<Vec<u32>>, Error> {
        Tracer::new(Selection::new(&self.0), goal, memory, Selection::latest_choice).into_trace()
    }
}

#[derive(Clone)]
struct Selection {
    problem: Combinations,
    /// Every copy of every item, with equal ones together.
    sorted: Arc<[usize]>,
    /// The size, and then each pick as a position in `sorted`. Of equal items, a pick is always the
    /// first copy that is left.
    path: Vec<usize>,
    counting: Sliced<BigUint>,
}

impl Selection {
    fn new(problem: &Combinations) -> Self {
        Self {
            problem: problem.clone(),
            sorted: problem.items.sorted().collect(),
            path: Vec::new(),
            counting: Sliced::default(),
        }
    }

    fn latest_choice(&self) -> Option<Choice> {
        let Combinations { items, sizes } = &self.problem;
        match self.path[..] {
            [_, .., pick] => Some(Choice::Take(items.first_positions[self.sorted[pick]])),
            _ => (sizes.len() > 1).then(|| Choice::Words(format!("size {}", self.path[0]))),
        }
    }

    /// How many picks are missing, once the size is known.
    fn missing(&self) -> Option<usize> {
        self.path.split_first().map(|(size, picks)| size - picks.len())
    }

    /// The first position in `sorted` that can still be picked.
    fn first_left(&self) -> usize {
        self.path.iter().skip(1).next_back().map_or(0, |position| position + 1)
    }

    /// The choices that leave enough items for the missing picks.
    fn choices(&self) -> Option<Range<usize>> {
        match self.missing() {
            None => Some(self.problem.sizes.clone()),
            Some(0) => None,
            Some(missing) => Some(self.first_left()..self.sorted.len() + 1 - missing),
        }
    }
}

impl Problem for Selection {
    type Choice = usize;
    type Branch = Range<usize>;
    type Solution = Vec<u32>;

    fn inspect(&mut self, _: &mut Budget) -> Node<Range<usize>> {
        self.choices().map_or(Node::Solved, Node::Open)
    }

    fn next(&self, rest: &mut Range<usize>) -> Option<usize> {
        // Another copy of the item just tried would give the same selections, so skip them all.
        if !self.path.is_empty() && rest.start > self.first_left() {
            let passed = self.sorted[rest.start - 1];
            rest.start += self.sorted[rest.start..].partition_point(|&item| item == passed);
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
    }

    fn solution(&self) -> Vec<u32> {
        self.problem.items.positions(self.path[1..].iter().map(|&at| self.sorted[at]))
    }

    fn count_below(&mut self, tally: &mut Tally, budget: &mut Budget) -> Shortcut {
        let sizes = self.missing().map_or(self.problem.sizes.clone(), |size| size..size + 1);
        let left = &self.sorted[self.first_left()..];
        let copies = || left.chunk_by(|a, b| a == b).map(<[usize]>::len).collect();
        let start = |meter| counting::selections(copies(), sizes, meter);
        tally.add_when_ready(self.counting.advance(budget, start))
    }
}

impl Resumable for Selection {
    fn describe(&self, depth: usize, choice: usize, rest: &Range<usize>) -> Decision {
        Decision::new(depth, choice, rest.end - 1)
    }

    fn reopen(&self, decision: Decision) -> Option<Range<usize>> {
        decision.answers(self.path.len(), self.choices()?)
    }

    fn footprint(&self) -> usize {
        self.problem.items.bytes
            + size_of_val(&*self.sorted)
            + bytes_of(&self.path)
            + self.counting.bytes()
    }
}
