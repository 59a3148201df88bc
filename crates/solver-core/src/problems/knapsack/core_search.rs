//! Finds the optimum by widening a core around the split item until no state is left.
//!
//! This is dynamic programming over a [`frontier`], after Pisinger's minknap. Its plain twin is
//! branch and bound on the [`Best`](super::best::Best) tree.

use std::ops::Range;

use super::frontier::{self, Outside, State};
use super::ranking::{Load, Ranking};
use crate::engine::sliced::CHUNK;
use crate::problems::common_divisor;
use crate::{Memory, Meter, Reservation};

/// Which items a state has flipped: a bit for each of the latest stages, and a link to the earlier
/// ones. Every 32 stages the live states' trails are archived, which costs little next to the stages.
#[derive(Clone, Copy, Default)]
struct Trail {
    flips: u32,
    earlier: u32,
}

const STAGES_PER_TRAIL: usize = u32::BITS as usize;

pub(super) enum Event {
    /// The ranks of a better choice.
    Improved(Vec<usize>, Box<CoreSearch>),
    Finished,
    OutOfMemory,
}

pub(super) struct CoreSearch {
    /// Equal items are bundled in ones, twos, fours and so on, which can make up any number of them.
    bundles: Vec<Load>,
    ranks: Vec<Range<usize>>,
    capacity: i64,
    split: usize,
    greedy: Load,
    core: Range<usize>,
    /// The bundle that each stage could flip.
    stages: Vec<usize>,
    states: Vec<State<Trail>>,
    scratch: Vec<State<Trail>>,
    archive: Vec<Vec<Trail>>,
    archived: usize,
    /// Values go up in multiples of this.
    value_step: i64,
    reservation: Reservation,
}

impl CoreSearch {
    /// A search among the useful items outside `hole`, for a load of at most `room`.
    pub fn new(ranking: &Ranking, hole: Range<usize>, room: i64, memory: &Memory) -> Self {
        let (mut bundles, mut ranks) = (Vec::new(), Vec::new());
        let mut steps = Load::default();
        for part in [0..hole.start, hole.end..ranking.useful] {
            let mut start = part.start;
            for run in ranking.items[part].chunk_by(|a, b| a == b) {
                let (end, mut size) = (start + run.len(), 1);
                while start < end {
                    let next = end.min(start + size);
                    bundles.push(ranking.before[next] - ranking.before[start]);
                    ranks.push(start..next);
                    (start, size) = (next, 2 * size);
                }
                steps.weight = common_divisor(run[0].weight, steps.weight);
                steps.value = common_divisor(run[0].value, steps.value);
            }
        }
        let capacity = room - room % steps.weight.max(1);
        let (mut split, mut greedy) = (0, Load::default());
        while bundles.get(split).is_some_and(|bundle| greedy.weight + bundle.weight <= capacity) {
            (split, greedy) = (split + 1, greedy + bundles[split]);
        }
        Self {
            bundles,
            ranks,
            capacity,
            split,
            greedy,
            core: split..split,
            stages: Vec::new(),
            states: vec![State { load: greedy, trail: Trail::default() }],
            scratch: Vec::new(),
            archive: Vec::new(),
            archived: 0,
            value_step: steps.value.max(1),
            reservation: memory.reserve_nothing(),
        }
    }

    /// Searches on for a choice that is worth at least `least`.
    pub async fn run(mut self: Box<Self>, least: i64, meter: Meter) -> Event {
        let least = least + (-least).rem_euclid(self.value_step);
        let at_split = self.outside(self.split..self.split, least);
        loop {
            let best = frontier::best_within(&self.states, self.capacity);
            if let Some(best) = best.filter(|best| best.load.value >= least) {
                meter.spend(self.bundles.len()).await;
                return Event::Improved(self.recover(best.trail), self);
            }
            let Some((bundle, change)) = self.widen_core().filter(|_| !self.states.is_empty())
            else {
                return Event::Finished;
            };
            // Most bundles are so far from the split that flipping them cannot pay.
            if !at_split.admits(self.greedy + change) {
                meter.spend(4).await;
                continue;
            }
            if self.make_room().is_none() {
                return Event::OutOfMemory;
            }
            if !self.stages.is_empty() && self.stages.len().is_multiple_of(STAGES_PER_TRAIL) {
                self.archive_trails(&meter).await;
            }
            let bit = 1 << (self.stages.len() % STAGES_PER_TRAIL);
            let flip = (change, |trail: Trail| Trail { flips: trail.flips | bit, ..trail });
            let outside = self.outside(self.core.clone(), least);
            frontier::widen(&self.states, flip, outside, &mut self.scratch, &meter).await;
            std::mem::swap(&mut self.states, &mut self.scratch);
            self.stages.push(bundle);
        }
    }

    fn outside(&self, core: Range<usize>, least: i64) -> Outside {
        Outside::new(self.capacity, least, &self.bundles[..core.start], &self.bundles[core.end..])
    }

    /// Takes a bundle into the core, from each side in turn. Returns it, and what flipping it adds.
    fn widen_core(&mut self) -> Option<(usize, Load)> {
        let Range { start, end } = self.core;
        if end < self.bundles.len() && (start == 0 || self.core.len().is_multiple_of(2)) {
            self.core.end += 1;
            return Some((end, self.bundles[end]));
        }
        self.core.start = start.checked_sub(1)?;
        Some((start - 1, Load::default() - self.bundles[start - 1]))
    }

    fn make_room(&mut self) -> Option<()> {
        let states = self.states.capacity() + self.scratch.capacity().max(2 * self.states.len());
        let trails = self.archived + self.states.len();
        u32::try_from(2 * self.states.len()).ok()?;
        self.reservation.grow_to(states * size_of::<State<Trail>>() + trails * size_of::<Trail>())
    }

    async fn archive_trails(&mut self, meter: &Meter) {
        let mut trails = Vec::with_capacity(self.states.len());
        for chunk in self.states.chunks_mut(CHUNK) {
            for state in chunk.iter_mut() {
                let fresh = Trail { flips: 0, earlier: trails.len() as u32 };
                trails.push(std::mem::replace(&mut state.trail, fresh));
            }
            meter.spend(chunk.len()).await;
        }
        self.archived += trails.len();
        self.archive.push(trails);
    }

    fn recover(&self, mut trail: Trail) -> Vec<usize> {
        let mut is_taken: Vec<bool> = (0..self.bundles.len()).map(|at| at < self.split).collect();
        for (block, stages) in self.stages.chunks(STAGES_PER_TRAIL).enumerate().rev() {
            for (bit, &bundle) in stages.iter().enumerate() {
                is_taken[bundle] ^= trail.flips >> bit & 1 == 1;
            }
            if block > 0 {
                trail = self.archive[block - 1][trail.earlier as usize];
            }
        }
        let taken = self.ranks.iter().zip(is_taken).filter(|(_, is_taken)| *is_taken);
        taken.flat_map(|(ranks, _)| ranks.clone()).collect()
    }
}
