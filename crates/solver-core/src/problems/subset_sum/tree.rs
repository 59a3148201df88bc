//! Depth-first search with bounds. The root picks a size, the next level a group, and each later
//! level an amount that comes after the last one picked.
//!
//! With no bound on the size, the root has the one choice [`ANY_SIZE`], and later nodes may choose
//! to [`STOP`]. A pick is the amount's position among its group's sorted amounts, plus one.

use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;

use super::amounts::{Interval, SortedAmounts};
use super::counting::{Subproblem, UseTable};
use super::reach::{FirstPick, ReachableSums};
use super::{Instance, Subset};
use crate::engine::memory::bytes_of;
use crate::engine::sliced::{CHUNK, Sliced};
use crate::engine::trace::Choice;
use crate::{BigUint, Budget, Decision, Memory, Node, Problem, Resumable, Shortcut, Tally};

const ANY_SIZE: usize = 0;
const STOP: usize = 0;
/// The depth at which picks begin, after the choices of a size and a group.
const PICKS_DEPTH: usize = 2;
const SCANS_BETWEEN_BOUNDS: usize = if cfg!(test) { 2 } else { 32 };

/// A group's tables of reachable sums. Their cost is amortized: time spent searching earns the
/// credit to build them, so that neither can cost much more than the other.
#[derive(Clone, Default)]
struct ReachCache {
    /// One for each number of picks from 0, or with no bound on the size just one.
    tables: Vec<Arc<ReachableSums>>,
    /// The steps of search that have not yet been spent on a table.
    credit: usize,
    is_out_of_memory: bool,
}

#[derive(Clone)]
pub(super) struct Picking {
    instance: Arc<Instance>,
    memory: Memory,
    path: Vec<usize>,
    /// What the missing picks must add up to.
    window: Interval,
    caches: Vec<ReachCache>,
    /// How many positions `next` has passed over. It has no budget, so `inspect` is charged later.
    scanned: Cell<usize>,
    building: Sliced<Option<ReachableSums>>,
    counting: Sliced<Option<BigUint>>,
    /// The depth of an ancestor at which counting by table did not pay. It pays still less further
    /// down, so it is not tried again below that node.
    declined_at: Option<usize>,
}

impl Picking {
    pub fn new(instance: Arc<Instance>, memory: Memory) -> Self {
        Self {
            window: instance.window,
            caches: vec![ReachCache::default(); instance.groups.len()],
            instance,
            memory,
            path: Vec::new(),
            scanned: Cell::new(0),
            building: Sliced::default(),
            counting: Sliced::default(),
            declined_at: None,
        }
    }

    pub fn latest_choice(&self) -> Option<Choice> {
        match self.path[..] {
            [] | [ANY_SIZE] => None,
            [size] => Some(Choice::Words(format!("size {size}"))),
            [_, _] if self.instance.groups.len() == 1 => None,
            [_, _] => Some(Choice::GroupOf(self.sorted().indices[0])),
            [.., STOP] => Some(Choice::Words("take no more".into())),
            [.., pick] => Some(Choice::Take(self.sorted().indices[pick - 1])),
        }
    }

    /// The number of picks that the root chose, or [`ANY_SIZE`].
    #[inline]
    fn size(&self) -> usize {
        self.path[0]
    }

    #[inline]
    fn group(&self) -> usize {
        self.path[1]
    }

    fn sorted(&self) -> &SortedAmounts {
        &self.instance.groups[self.group()]
    }

    fn picks(&self) -> &[usize] {
        self.path.get(PICKS_DEPTH..).unwrap_or_default()
    }

    /// The first position that can still be picked.
    fn first_left(&self) -> usize {
        self.picks().last().copied().unwrap_or(0)
    }

    /// The fewest and the most picks that a match still needs, once it has `picks`.
    fn missing(&self, picks: usize) -> (usize, usize) {
        match self.size() {
            ANY_SIZE => (self.instance.sizes.start.saturating_sub(picks), usize::MAX),
            size => (size - picks, size - picks),
        }
    }

    fn is_solved(&self) -> bool {
        let picks = self.picks();
        picks.last().is_some_and(|&last| last == STOP || picks.len() == self.size())
    }

    fn choices(&self) -> Option<Range<usize>> {
        match self.path.len() {
            0 if self.instance.is_by_size => Some(self.instance.sizes.clone()),
            0 => Some(ANY_SIZE..ANY_SIZE + 1),
            1 => Some(0..self.instance.groups.len()),
            _ => (!self.is_solved()).then(|| STOP..self.sorted().len() + 1),
        }
    }

    /// Takes the next pick that may lead to a match. A table of all the missing picks names it at once.
    #[inline]
    fn next_pick(&self, rest: &mut Range<usize>) -> Option<usize> {
        if rest.start >= rest.end {
            return None;
        }
        let (fewest, most) = self.missing(self.picks().len());
        if rest.start == STOP && fewest == 0 && self.window.contains(0) {
            return rest.next();
        }
        rest.start = rest.start.max(self.first_left() + 1);
        let table = self.caches[self.group()].tables.get(most).filter(|_| self.size() != ANY_SIZE);
        match table.map_or(FirstPick::Unknown, |it| it.first_pick(self.window, rest.start - 1)) {
            FirstPick::At { position, is_last } => {
                let pick = position + 1;
                rest.start = if is_last { rest.end } else { pick + 1 };
                (pick < rest.end).then_some(pick)
            }
            FirstPick::Nowhere => None,
            FirstPick::Unknown => self.scan_for_pick(rest),
        }
    }

    /// Takes the next pick that neither the bounds nor the table of the picks after it rule out.
    fn scan_for_pick(&self, rest: &mut Range<usize>) -> Option<usize> {
        let sorted = self.sorted();
        let (fewest, most) = self.missing(self.picks().len() + 1);
        let tables = &self.caches[self.group()].tables;
        let reach = tables.get(if self.size() == ANY_SIZE { 0 } else { most });
        let mut start = rest.start - 1;
        let others = sorted.totals(start + 1..sorted.len(), fewest, most)?;
        let is_too_small = |&amount: &i64| amount + others.high < self.window.low;
        if is_too_small(&sorted.amounts[start]) {
            start += sorted.amounts[start..].partition_point(is_too_small);
        }
        let mut pick = start + 1;
        let found = loop {
            if pick >= rest.end {
                break None;
            }
            let window = self.window.minus(sorted.amounts[pick - 1]);
            // If even the least total overshoots, so does that of every later pick.
            let others = sorted.totals(pick..sorted.len(), fewest, most);
            let Some(others) = others.filter(|it| it.low <= window.high) else { break None };
            let may_match = others.high >= window.low
                && reach.is_none_or(|it| pick < it.start || it.may_reach(window, pick));
            // A long scan returns a pick that leads nowhere, to give the engine a chance to pause.
            if may_match || pick - start > CHUNK {
                break Some(pick);
            }
            // The table rules out nearly all, and the bounds only say when to stop.
            let ahead = pick + 1..rest.end.min(pick + SCANS_BETWEEN_BOUNDS);
            pick = reach.map_or(pick + 1, |it| it.sift(sorted, self.window, ahead));
        };
        self.scanned.set(self.scanned.get() + pick - start);
        rest.start = pick + 1;
        found
    }

    /// Adds to the current group's credit. Gives the cost of its next table, if that is now paid for.
    #[inline]
    fn earn_table(&mut self) -> Option<usize> {
        let size = self.size();
        let group = self.group();
        let sorted = &self.instance.groups[group];
        let cache = &mut self.caches[group];
        cache.credit += 8 + 2 * self.scanned.take();
        if cache.tables.is_empty() {
            cache.tables.push(ReachableSums::nothing(sorted, self.instance.window, &self.memory));
        }
        let picks = cache.tables.len() - 1;
        let last = &cache.tables[picks];
        let cost = match size {
            ANY_SIZE if last.start > 1 => 4 * last.len() + 64,
            ANY_SIZE => return None,
            _ if picks + 1 < size => last.cost_of_another_pick(sorted, picks),
            _ => return None,
        };
        (cache.credit >= cost && !cache.is_out_of_memory).then_some(cost)
    }

    /// Builds the current group's next table. `None` means a pause.
    #[cold]
    fn build_table(&mut self, cost: usize, budget: &mut Budget) -> Option<()> {
        let size = self.size();
        let group = self.group();
        let cache = &mut self.caches[group];
        let last = &cache.tables[cache.tables.len() - 1];
        let built = self.building.advance(budget, |meter| {
            let instance = self.instance.clone();
            let memory = self.memory.clone();
            let last = last.clone();
            async move {
                let sorted = &instance.groups[group];
                match size {
                    ANY_SIZE => {
                        last.with_earlier_start(sorted, instance.window, &memory, &meter).await
                    }
                    _ => last.with_another_pick(sorted, instance.window, &memory, &meter).await,
                }
            }
        })?;
        cache.credit -= cost;
        cache.is_out_of_memory = built.is_none();
        if size == ANY_SIZE && built.is_some() {
            cache.tables.clear();
        }
        cache.tables.extend(built.map(Arc::new));
        Some(())
    }

    /// What a choice at the current node adds to the total.
    fn amount(&self, choice: usize) -> i64 {
        if self.path.len() < PICKS_DEPTH || choice == STOP {
            0
        } else {
            self.sorted().amounts[choice - 1]
        }
    }
}

/// A match has few entries, in no order. An insertion sort that carries the greater of each pair
/// along has no branch to mispredict.
fn sort_indices(indices: &mut [u32]) {
    const FEW: usize = 8;
    if indices.len() > FEW {
        return indices.sort_unstable();
    }
    for end in 1..indices.len() {
        let mut carried = indices[end];
        for index in &mut indices[..end] {
            (*index, carried) = (carried.min(*index), carried.max(*index));
        }
        indices[end] = carried;
    }
}

impl Problem for Picking {
    type Choice = usize;
    type Branch = Range<usize>;
    type Solution = Subset;

    #[inline]
    fn inspect(&mut self, budget: &mut Budget) -> Node<Range<usize>> {
        budget.spend(4 + 2 * self.scanned.get());
        if self.window.low > self.window.high {
            return Node::Dead;
        }
        if self.path.len() >= PICKS_DEPTH
            && let Some(cost) = self.earn_table()
            && self.build_table(cost, budget).is_none()
        {
            return Node::Paused;
        }
        match self.choices() {
            Some(choices) => Node::Open(choices),
            None if self.window.contains(0) => Node::Solved,
            None => Node::Dead,
        }
    }

    fn next(&self, rest: &mut Range<usize>) -> Option<usize> {
        if self.path.len() < PICKS_DEPTH { rest.next() } else { self.next_pick(rest) }
    }

    #[inline]
    fn choose(&mut self, choice: usize) {
        self.counting.abandon();
        self.window = self.window.minus(self.amount(choice));
        self.path.push(choice);
    }

    #[inline]
    fn unchoose(&mut self, choice: usize) {
        self.counting.abandon();
        self.building.abandon();
        self.path.pop();
        self.declined_at.take_if(|depth| *depth > self.path.len());
        self.window = self.window.minus(-self.amount(choice));
    }

    fn solution(&self) -> Subset {
        let Instance { window, unit, target, scale, .. } = *self.instance;
        let picks = self.picks().iter().filter(|&&pick| pick != STOP);
        let mut indices = Vec::with_capacity(self.picks().len());
        indices.extend(picks.map(|pick| self.sorted().indices[pick - 1]));
        sort_indices(&mut indices);
        let total = (window.low - self.window.low) * unit;
        let difference = scale.decimal((total - target).into());
        Subset { indices, total: scale.decimal(total.into()), difference }
    }

    fn count_below(&mut self, tally: &mut Tally, budget: &mut Budget) -> Shortcut {
        if self.path.len() < PICKS_DEPTH || self.is_solved() {
            return Shortcut::Declined;
        }
        let (fewest, most) = self.missing(self.picks().len());
        let from = self.first_left();
        let window = self.window;
        if most == 1 {
            let amounts = &self.sorted().amounts[from..];
            let under = |bound| amounts.partition_point(|&amount| amount < bound);
            tally.add((under(window.high + 1) - under(window.low)) as u64);
            return Shortcut::Done;
        }
        if most == 2 || self.declined_at.is_some() {
            return Shortcut::Declined;
        }
        let group = self.group();
        let count = self.counting.advance(budget, |meter| {
            let instance = self.instance.clone();
            let memory = self.memory.clone();
            async move {
                let subproblem =
                    |size| Subproblem { sorted: &instance.groups[group], from, window, size };
                if fewest == most {
                    return subproblem(Some(most))
                        .count(UseTable::IfQuicker, &memory, &meter)
                        .await;
                }
                // Count the subsets of any size, and take away those that are too small.
                let mut count =
                    subproblem(None).count(UseTable::IfQuicker, &memory, &meter).await?;
                for size in 0..fewest {
                    count -=
                        subproblem(Some(size)).count(UseTable::Always, &memory, &meter).await?;
                }
                Some(count)
            }
        });
        if let Some(None) = count {
            self.declined_at = Some(self.path.len());
            return Shortcut::Declined;
        }
        tally.add_when_ready(count.flatten())
    }
}

impl Resumable for Picking {
    fn describe(&self, depth: usize, choice: usize, rest: &Range<usize>) -> Decision {
        Decision::new(depth, choice, rest.end - 1)
    }

    fn reopen(&self, decision: Decision) -> Option<Range<usize>> {
        decision.answers(self.path.len(), self.choices()?)
    }

    fn footprint(&self) -> usize {
        bytes_of(&self.path) + bytes_of(&self.caches)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::harness::for_seeds;

    #[test]
    fn indices_are_sorted_as_by_the_plain_sort() {
        for_seeds(200, |random| {
            let mut tuned = Vec::from_iter((0..random.usize(..12)).map(|_| random.u32(..50)));
            let mut plain = tuned.clone();
            sort_indices(&mut tuned);
            plain.sort_unstable();
            assert_eq!(tuned, plain);
        });
    }
}
