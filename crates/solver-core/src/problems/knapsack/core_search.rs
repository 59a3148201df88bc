//! Finds the optimum by widening a core around the split item until no state is left.
//!
//! This is dynamic programming over a [`frontier`], after Pisinger's minknap ("A Minimal Algorithm
//! for the 0-1 Knapsack Problem", 1997). Its plain twin is branch and bound on the
//! [`CoreFirst`](super::best::CoreFirst) tree.

use std::iter::repeat_n;
use std::ops::Range;

use super::cardinality;
use super::frontier::{self, State, StateBound};
use super::ranking::{Load, Ranking};
use crate::engine::sliced::CHUNK;
use crate::problems::common_divisor;
use crate::{Memory, Meter, Reservation};

/// Which bundles a state has flipped. Every 32 stages the live states' histories are archived and
/// begun afresh, which keeps a state small and costs little next to the stages.
#[derive(Clone, Copy, Default)]
struct History {
    /// A bit for each stage since the last archiving.
    flips: u32,
    /// Where the history of the stages before those is, in the latest list of the archive.
    earlier: u32,
}

const STAGES_PER_HISTORY: usize = u32::BITS as usize;

/// A state that fits, and is better than any before it.
#[derive(Clone, Copy)]
struct Incumbent {
    history: History,
    /// How many stages there had been.
    stages: usize,
    /// A bundle outside the core that it flips too.
    partner: Option<usize>,
}

/// Writing a solution down takes a pass over all the items, and the first improvements come every
/// few steps. So after the first, one waits for this many steps for each item, or for a better one.
const STEPS_PER_ITEM_BEFORE_REPORT: usize = 4;
/// The first pairing waits for so many merged states for each bundle, and each later one for half
/// as many again as there have been.
const STEPS_PER_BUNDLE_BEFORE_PAIRING: usize = 4;
/// The bound from the number of items takes about so many steps for each.
const STEPS_PER_ITEM_OF_BOUND: usize = if cfg!(test) { 1 } else { 64 };

pub(super) enum CoreResult {
    /// The ranks of a better choice, and the search, which can go on from there.
    Improved(Vec<usize>, Box<CoreSearch>),
    Finished,
    OutOfMemory,
}

pub(super) struct CoreSearch {
    /// Equal items are bundled in ones, twos, fours and so on, which can make up any number of
    /// them. This is the binary decomposition of a bounded knapsack.
    bundles: Vec<Load>,
    /// The items in each bundle.
    ranks: Vec<Range<usize>>,
    capacity: i64,
    split: usize,
    greedy: Load,
    core: Range<usize>,
    /// The bundle that each stage could flip.
    stages: Vec<usize>,
    states: Vec<State<History>>,
    scratch: Vec<State<History>>,
    archive: Vec<Vec<History>>,
    /// How many histories the archive holds in all.
    archived: usize,
    /// Values go up in multiples of this.
    value_step: i64,
    /// A value that no wanted choice exceeds.
    ceiling: i64,
    /// How many states have been merged. The slower measures wait for it, so they add only a share.
    work: usize,
    next_report: usize,
    next_pairing: usize,
    next_bound: usize,
    reservation: Reservation,
}

impl CoreSearch {
    /// A search among the useful items outside `decided`, for a load of at most `room`.
    pub fn new(ranking: &Ranking, decided: Range<usize>, room: i64, memory: &Memory) -> Self {
        let mut bundles = Vec::with_capacity(ranking.useful);
        let mut ranks = Vec::with_capacity(ranking.useful);
        let mut divisors = Load::default();
        for part in [0..decided.start, decided.end..ranking.useful] {
            let mut start = part.start;
            for run in ranking.items[part].chunk_by(|a, b| a == b) {
                let end = start + run.len();
                let mut size = 1;
                while start < end {
                    let next = end.min(start + size);
                    bundles.push(ranking.prefix_sums[next] - ranking.prefix_sums[start]);
                    ranks.push(start..next);
                    start = next;
                    size *= 2;
                }
                divisors.weight = common_divisor(run[0].weight, divisors.weight);
                divisors.value = common_divisor(run[0].value, divisors.value);
            }
        }
        // Every load is a multiple of the weights' common divisor, so the remainder is of no use.
        let capacity = room - room % divisors.weight.max(1);
        let mut split = 0;
        let mut greedy = Load::default();
        while bundles.get(split).is_some_and(|bundle| greedy.weight + bundle.weight <= capacity) {
            greedy = greedy + bundles[split];
            split += 1;
        }
        Self {
            ceiling: i64::MAX,
            work: 0,
            next_report: 0,
            next_pairing: STEPS_PER_BUNDLE_BEFORE_PAIRING * bundles.len(),
            next_bound: STEPS_PER_ITEM_OF_BOUND * ranking.useful,
            bundles,
            ranks,
            capacity,
            split,
            greedy,
            core: split..split,
            stages: Vec::new(),
            states: vec![State { load: greedy, history: History::default() }],
            scratch: Vec::new(),
            archive: Vec::new(),
            archived: 0,
            value_step: divisors.value.max(1),
            reservation: memory.reserve_nothing(),
        }
    }

    /// Searches on for a choice that is worth at least `least`.
    pub async fn run(mut self: Box<Self>, least: i64, meter: Meter) -> CoreResult {
        let mut least = least + (-least).rem_euclid(self.value_step);
        let mut incumbent = None;
        let ending = loop {
            let best = frontier::best_within(&self.states, self.capacity);
            if let Some(best) = best.filter(|best| best.load.value >= least) {
                incumbent = Some(Incumbent {
                    history: best.history,
                    stages: self.stages.len(),
                    partner: None,
                });
                least = best.load.value + self.value_step;
            }
            if self.work >= self.next_pairing {
                self.next_pairing = self.work + self.work / 2 + self.bundles.len();
                if let Some((value, paired)) =
                    self.best_pairing(&meter).await.filter(|it| it.0 >= least)
                {
                    incumbent = Some(paired);
                    least = value + self.value_step;
                }
            }
            if self.work >= self.next_bound {
                self.next_bound = 4 * self.work;
                let bound = cardinality::bound(&self.items(), self.capacity, least, &meter).await;
                self.ceiling = self.ceiling.min(bound.unwrap_or(i64::MAX));
            }
            if let Some(incumbent) = incumbent.filter(|_| self.work >= self.next_report) {
                return self.report(incumbent, &meter).await;
            }
            if self.states.is_empty() || least > self.ceiling {
                break CoreResult::Finished;
            }
            if self.reserve_next_stage().is_none() {
                break CoreResult::OutOfMemory;
            }
            let Some((bundle, change)) = self.next_worth_flipping(least, &meter).await else {
                break CoreResult::Finished;
            };
            if !self.stages.is_empty() && self.stages.len().is_multiple_of(STAGES_PER_HISTORY) {
                self.archive_histories(&meter).await;
            }
            let bit = 1 << (self.stages.len() % STAGES_PER_HISTORY);
            let mark = |history: History| History { flips: history.flips | bit, ..history };
            let bound = self.state_bound(self.core.clone(), least);
            frontier::widen(&self.states, change, mark, bound, &mut self.scratch, &meter).await;
            std::mem::swap(&mut self.states, &mut self.scratch);
            self.stages.push(bundle);
            self.work += self.scratch.len();
        };
        match incumbent {
            // The next run comes to the same ending at once.
            Some(incumbent) => self.report(incumbent, &meter).await,
            None => ending,
        }
    }

    async fn report(mut self: Box<Self>, incumbent: Incumbent, meter: &Meter) -> CoreResult {
        meter.spend(self.bundles.len()).await;
        self.next_report = self.work + STEPS_PER_ITEM_BEFORE_REPORT * self.bundles.len();
        CoreResult::Improved(self.recover(incumbent), self)
    }

    /// Widens the core to the next bundle that a choice worth `least` might flip. Most are so far
    /// from the split that it cannot pay.
    async fn next_worth_flipping(&mut self, least: i64, meter: &Meter) -> Option<(usize, Load)> {
        let at_split = self.state_bound(self.split..self.split, least);
        let before = self.core.len();
        let greedy = self.greedy;
        let found = std::iter::from_fn(|| self.widen_core())
            .find(|&(_, change)| at_split.admits(greedy + change));
        meter.spend(self.core.len() - before).await;
        found
    }

    /// The best choice that is a state with one more bundle flipped, and its value. It often fills
    /// the knapsack long before the core does (Martello, Pisinger and Toth's combo, 1999).
    async fn best_pairing(&self, meter: &Meter) -> Option<(i64, Incumbent)> {
        let mut best: Option<(i64, Incumbent)> = None;
        for bundle in (0..self.core.start).chain(self.core.end..self.bundles.len()) {
            let change = self.flip(bundle);
            if let Some(state) = frontier::best_within(&self.states, self.capacity - change.weight)
                && let value = state.load.value + change.value
                && best.is_none_or(|(best, _)| value > best)
            {
                let stages = self.stages.len();
                best = Some((
                    value,
                    Incumbent { history: state.history, stages, partner: Some(bundle) },
                ));
            }
            if bundle % 64 == 0 {
                meter.spend(8 * 64).await;
            }
        }
        best
    }

    /// What flipping a bundle adds to the greedy load.
    fn flip(&self, bundle: usize) -> Load {
        if bundle < self.split {
            Load::default() - self.bundles[bundle]
        } else {
            self.bundles[bundle]
        }
    }

    /// The items, out of their bundles again.
    fn items(&self) -> Vec<Load> {
        let unbundle = |(bundle, ranks): (&Load, &Range<usize>)| {
            let size = ranks.len() as i64;
            repeat_n(Load { weight: bundle.weight / size, value: bundle.value / size }, ranks.len())
        };
        self.bundles.iter().zip(&self.ranks).flat_map(unbundle).collect()
    }

    fn state_bound(&self, core: Range<usize>, least: i64) -> StateBound {
        StateBound::new(
            self.capacity,
            least,
            &self.bundles[..core.start],
            &self.bundles[core.end..],
        )
    }

    /// Takes a bundle into the core, from each side in turn. Returns it, and what flipping it adds.
    fn widen_core(&mut self) -> Option<(usize, Load)> {
        let Range { start, end } = self.core;
        if end < self.bundles.len() && (start == 0 || self.core.len().is_multiple_of(2)) {
            self.core.end += 1;
            return Some((end, self.flip(end)));
        }
        self.core.start = start.checked_sub(1)?;
        Some((start - 1, self.flip(start - 1)))
    }

    /// `None` if the next stage's states would not fit in memory, or could not be numbered.
    fn reserve_next_stage(&mut self) -> Option<()> {
        let states = self.states.capacity() + self.scratch.capacity().max(2 * self.states.len());
        let histories = self.archived + self.states.len();
        u32::try_from(2 * self.states.len()).ok()?;
        self.reservation
            .grow_to(states * size_of::<State<History>>() + histories * size_of::<History>())
    }

    async fn archive_histories(&mut self, meter: &Meter) {
        let mut histories = Vec::with_capacity(self.states.len());
        for chunk in self.states.chunks_mut(CHUNK) {
            for state in chunk.iter_mut() {
                let fresh = History { flips: 0, earlier: histories.len() as u32 };
                histories.push(std::mem::replace(&mut state.history, fresh));
            }
            meter.spend(chunk.len()).await;
        }
        self.archived += histories.len();
        self.archive.push(histories);
    }

    /// The ranks of the items that a state takes.
    fn recover(&self, Incumbent { mut history, stages, partner }: Incumbent) -> Vec<usize> {
        let mut is_taken: Vec<bool> = (0..self.bundles.len()).map(|at| at < self.split).collect();
        partner.into_iter().for_each(|bundle| is_taken[bundle] ^= true);
        for (block, stages) in self.stages[..stages].chunks(STAGES_PER_HISTORY).enumerate().rev() {
            for (bit, &bundle) in stages.iter().enumerate() {
                is_taken[bundle] ^= history.flips >> bit & 1 == 1;
            }
            if block > 0 {
                history = self.archive[block - 1][history.earlier as usize];
            }
        }
        let taken = self.ranks.iter().zip(is_taken).filter(|(_, is_taken)| *is_taken);
        taken.flat_map(|(ranks, _)| ranks.clone()).collect()
    }
}
