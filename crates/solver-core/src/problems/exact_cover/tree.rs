//! The tree of Knuth's Algorithm X ("Dancing Links", 2000), with the minimum remaining values rule:
//! each node takes the primary item with the fewest live options, and tries each of them.

use super::counting::CachedCounter;
use crate::engine::memory::bytes_of;
use crate::engine::trace::Choice;
use crate::{Budget, Decision, Node, Problem, Resumable, Shortcut, Tally};

/// An uncovered primary item, and how many live options it has.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub item: u32,
    pub options: u32,
}

/// The options that are still compatible with the choices made.
pub(super) trait LiveOptions: Clone + Send + 'static {
    /// The first item with the fewest live options, or any that has none. `None` if every primary
    /// item is covered. Each call may change what the current node's positions mean, all but 0.
    fn branching_item(&mut self, budget: &mut Budget) -> Option<Candidate>;
    /// Whether the item is primary and uncovered.
    fn is_uncovered(&self, item: u32) -> bool;
    /// The position from which [`Self::next`] finds `option` and those after it. What a position
    /// means is up to the representation, except that 0 comes before every option.
    fn position_of(&self, option: u32) -> u32;
    /// The item's first live option from `position` on. It moves `position` past that option.
    fn next(&self, item: u32, position: &mut u32) -> Option<u32>;
    fn choose(&mut self, option: u32);
    fn unchoose(&mut self, option: u32);
    /// The bytes that this copy takes, apart from what has a reservation.
    fn footprint(&self) -> usize;
    /// The number of covers below this node, if there is a quicker way to it than walking the tree.
    fn count(&mut self, _budget: &mut Budget) -> Option<u64> {
        None
    }
}

#[derive(Clone)]
pub(super) struct Covering<L> {
    live: L,
    chosen: Vec<u32>,
    counter: CachedCounter,
    /// What the latest inspection found.
    candidate: Option<Candidate>,
    /// Whether the counter has paused at the current node, which then needs no new inspection.
    is_paused: bool,
}

impl<L> Covering<L> {
    pub fn new(live: L, counter: CachedCounter) -> Self {
        Self { live, chosen: Vec::new(), counter, candidate: None, is_paused: false }
    }

    pub fn latest_choice(&self) -> Choice {
        Choice::Take(self.chosen[self.chosen.len() - 1])
    }
}

/// The options of an item that are yet to be tried.
pub(super) struct Branch {
    item: u32,
    /// Where [`LiveOptions::next`] carries on.
    position: u32,
    remaining: u32,
    /// No untried option is later than this.
    last: u32,
}

/// A number above every option's. Splitting a search halves ranges of options, so a smaller number
/// than `u32::MAX` saves it steps.
const AFTER_ALL: u32 = super::MAX_SIZE as u32 + 1;

impl<L: LiveOptions> Problem for Covering<L> {
    type Choice = u32;
    type Branch = Branch;
    type Solution = Vec<u32>;

    #[inline]
    fn inspect(&mut self, budget: &mut Budget) -> Node<Branch> {
        if !self.is_paused {
            self.candidate = self.live.branching_item(budget);
        }
        match self.candidate {
            None => Node::Solved,
            Some(Candidate { options: 0, .. }) => Node::Dead,
            Some(Candidate { item, options }) => {
                Node::Open(Branch { item, position: 0, remaining: options, last: AFTER_ALL })
            }
        }
    }

    #[inline]
    fn next(&self, rest: &mut Branch) -> Option<u32> {
        rest.remaining = rest.remaining.checked_sub(1)?;
        self.live.next(rest.item, &mut rest.position)
    }

    #[inline]
    fn choose(&mut self, option: u32) {
        self.is_paused = false;
        self.chosen.push(option);
        self.live.choose(option);
    }

    #[inline]
    fn unchoose(&mut self, option: u32) {
        self.is_paused = false;
        self.chosen.pop();
        self.live.unchoose(option);
    }

    fn solution(&self) -> Vec<u32> {
        let mut options = self.chosen.clone();
        options.sort_unstable();
        options
    }

    #[inline]
    fn count_below(&mut self, tally: &mut Tally, budget: &mut Budget) -> Shortcut {
        if !self.counter.is_resting() {
            if !self.is_paused {
                self.counter.abandon();
            }
            let shortcut = self.counter.count(&self.chosen, &mut self.live, tally, budget);
            self.is_paused = shortcut == Shortcut::Paused;
            return shortcut;
        }
        let before = budget.left;
        let covers = self.live.count(budget);
        self.counter.record_walk(before.abs_diff(budget.left));
        let Some(covers) = covers else { return Shortcut::Declined };
        tally.add(covers);
        Shortcut::Done
    }
}

impl<L: LiveOptions> Resumable for Covering<L> {
    fn describe(&self, _: usize, option: u32, rest: &Branch) -> Decision {
        let last = if rest.remaining == 0 { option } else { rest.last };
        Decision::new(rest.item as usize, option as usize, last as usize)
    }

    fn reopen(&self, decision: Decision) -> Option<Branch> {
        let item =
            u32::try_from(decision.subject).ok().filter(|&item| self.live.is_uncovered(item))?;
        let options = decision.answers(item as usize, 0..AFTER_ALL as usize + 1)?;
        let position = self.live.position_of(options.start as u32);
        let mut scan = position;
        let live = std::iter::from_fn(|| self.live.next(item, &mut scan));
        let wanted = live.take_while(|&option| options.contains(&(option as usize)));
        let mut branch = Branch { item, position, remaining: 0, last: 0 };
        for option in wanted {
            branch.remaining += 1;
            branch.last = option;
        }
        Some(branch)
    }

    fn untried(&self, rest: &Branch) -> Option<u64> {
        Some(rest.remaining.into())
    }

    fn footprint(&self) -> usize {
        self.live.footprint() + bytes_of(&self.chosen)
    }
}
