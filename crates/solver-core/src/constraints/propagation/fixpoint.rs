//! Running propagators until none has more to say.

use super::exclusions::Exclusion;
use super::network::Network;
use super::store::{Bookmark, Change, Event, Halt, LONGEST_RUN, Mark, Store};
use crate::Budget;
use crate::bits::ones;
use crate::engine::memory::bytes_of;

/// What failed, so that the search can learn where the problem is hard.
#[derive(Clone, Copy)]
pub(crate) enum Failure {
    Propagator(u32),
    Exclusion([u32; 2]),
}

/// A queue with room for every propagator. Whether one is added is hard to predict, so adding has no
/// branch: the slot is written either way.
#[derive(Clone)]
struct Ring {
    slots: Vec<u32>,
    head: usize,
    tail: usize,
}

impl Ring {
    #[inline]
    fn push_if(&mut self, is_wanted: bool, propagator: u32) {
        let mask = self.slots.len() - 1;
        self.slots[self.tail & mask] = propagator;
        self.tail += usize::from(is_wanted);
    }

    fn is_empty(&self) -> bool {
        self.head == self.tail
    }

    #[inline]
    fn pop(&mut self) -> Option<u32> {
        (self.head < self.tail).then(|| {
            self.head += 1;
            self.slots[(self.head - 1) & (self.slots.len() - 1)]
        })
    }
}

#[derive(Clone)]
pub(crate) struct Fixpoint {
    /// The cheap propagators that are due, and the expensive ones.
    queues: [Ring; 2],
    /// A propagator that counts as queued is never woken. That also holds back those that have not
    /// been admitted yet, and retires those that the root entails.
    is_queued: Vec<bool>,
    /// How many of the store's changes have been acted on.
    seen: usize,
    /// The propagator that has paused in the middle of a run.
    paused: Option<u32>,
    startup: Startup,
}

/// How far the root has got.
#[derive(Clone, Copy, Default)]
struct Startup {
    /// How many of the network's propagators take part.
    in_use: usize,
    admitted: usize,
    runs: usize,
    /// How many propagators have been checked for entailment.
    examined: usize,
    is_over: bool,
}

impl Fixpoint {
    pub fn new(network: &Network) -> Self {
        let count = network.propagators.len();
        let ring = Ring { slots: vec![0; (count + 1).next_power_of_two()], head: 0, tail: 0 };
        Self {
            queues: [ring.clone(), ring],
            is_queued: vec![true; count],
            seen: 0,
            paused: None,
            startup: Startup { in_use: network.required, ..Startup::default() },
        }
    }

    /// One that also runs the implied propagators. They change the order in which a search meets
    /// its solutions, and they tie together components that are counted apart.
    pub fn with_implied(network: &Network) -> Self {
        let startup = Startup { in_use: network.propagators.len(), ..Startup::default() };
        Self { startup, ..Self::new(network) }
    }

    pub fn bytes(&self) -> usize {
        2 * bytes_of(&self.queues[0].slots) + bytes_of(&self.is_queued)
    }

    /// Forgets what was due, as the store is in a state in which nothing is.
    #[inline(always)]
    pub fn reset(&mut self, store: &mut Store) {
        self.seen = store.changes.len();
        if self.paused.take().is_some() {
            store.bookmark = Bookmark::default();
        }
        while let Some(index) = self.pop() {
            self.is_queued[index as usize] = false;
        }
    }

    #[inline]
    fn pop(&mut self) -> Option<u32> {
        self.queues[0].pop().or_else(|| self.queues[1].pop())
    }

    /// Returns whether it got to the end within the budget. `level` is where the node's changes
    /// begin. Where it pauses has no effect on the result.
    #[inline]
    pub fn run(
        &mut self,
        network: &Network,
        store: &mut Store,
        level: Mark,
        budget: &mut Budget,
    ) -> Result<bool, Failure> {
        if self.startup.is_over {
            self.run_queues(network, store, level, budget, |_| {})
        } else {
            self.start(network, store, budget)
        }
    }

    /// Propagates the root, and retires the propagators that it entails.
    #[cold]
    fn start(
        &mut self,
        network: &Network,
        store: &mut Store,
        budget: &mut Budget,
    ) -> Result<bool, Failure> {
        let admit = |this: &mut Self| this.admit(network);
        if !self.run_queues(network, store, Mark::default(), budget, admit)? {
            return Ok(false);
        }
        while let Some(posted) =
            network.propagators[..self.startup.in_use].get(self.startup.examined)
        {
            self.is_queued[self.startup.examined] = posted.propagator.is_entailed(store);
            self.startup.examined += 1;
            budget.spend(posted.cost as usize);
            if budget.is_spent() {
                return Ok(false);
            }
        }
        self.startup.is_over = true;
        Ok(true)
    }

    /// Admits the cheap propagators one at a time, each once the others are at rest.
    ///
    /// With all of them queued at once, a bound moves one link along a chain of n constraints in
    /// each round, which takes n^2 runs. Admitted in random order, they join short stretches of the
    /// chain into longer ones, which takes about n log n.
    fn admit(&mut self, network: &Network) {
        const MOST_RUNS_EACH: usize = 64;
        self.startup.runs += 1;
        // Bounds that creep may never come to rest without a propagator that is still waiting.
        let is_overdue = self.startup.runs > MOST_RUNS_EACH * self.startup.in_use;
        while let Some(&index) =
            network.admission_order[..self.startup.in_use].get(self.startup.admitted)
        {
            let is_expensive = network.propagators[index as usize].is_expensive();
            if !(self.queues[0].is_empty() || is_overdue) {
                return;
            }
            self.queues[usize::from(is_expensive && !is_overdue)].push_if(true, index);
            self.startup.admitted += 1;
        }
    }

    #[inline(always)]
    fn run_queues(
        &mut self,
        network: &Network,
        store: &mut Store,
        level: Mark,
        budget: &mut Budget,
        before_each_run: impl Fn(&mut Self),
    ) -> Result<bool, Failure> {
        loop {
            while self.seen < store.changes.len() {
                budget.spend(self.react(network, store)?);
                if budget.is_spent() {
                    return Ok(false);
                }
            }
            // Bounds that creep towards each other would otherwise fill the memory.
            if self.seen - level.changes > 4 * store.len() + 4096 {
                self.seen = store.compact(level, store.mark()).changes;
            }
            if let Some(index) = self.paused {
                self.resume(index, network, store)?;
                budget.spend(LONGEST_RUN);
            } else {
                before_each_run(self);
                let Some(index) = self.pop() else { return Ok(true) };
                budget.spend(self.propagate(index, network, store)?);
            }
            if budget.is_spent() {
                return Ok(false);
            }
        }
    }

    /// Runs a propagator that has just left its queue, and returns the steps that it took.
    #[inline(always)]
    fn propagate(
        &mut self,
        index: u32,
        network: &Network,
        store: &mut Store,
    ) -> Result<usize, Failure> {
        let posted = &network.propagators[index as usize];
        let narrowed = posted.propagator.propagate(store);
        let is_settled = !std::mem::take(&mut store.is_unsettled) && posted.is_idempotent;
        let mut steps = posted.cost as usize;
        let mut result = Ok(());
        match narrowed {
            Err(Halt::Conflict) => result = Err(Failure::Propagator(index)),
            Err(Halt::Pause) => self.paused = Some(index),
            // While it counts as queued, its own changes do not wake it.
            Ok(()) if is_settled => {
                let own_changes = store.changes.len();
                while self.seen < own_changes && steps < 2 * LONGEST_RUN && result.is_ok() {
                    result = self.react(network, store).map(|taken| steps += taken);
                }
            }
            Ok(()) => {}
        }
        self.is_queued[index as usize] = false;
        result.map(|()| steps)
    }

    #[cold]
    fn resume(&mut self, index: u32, network: &Network, store: &mut Store) -> Result<(), Failure> {
        let narrowed = network.propagators[index as usize].propagator.propagate(store);
        self.paused = (narrowed == Err(Halt::Pause)).then_some(index);
        if narrowed == Err(Halt::Conflict) { Err(Failure::Propagator(index)) } else { Ok(()) }
    }

    /// Acts on the next change, and returns the steps that it took.
    #[inline(always)]
    fn react(&mut self, network: &Network, store: &mut Store) -> Result<usize, Failure> {
        let Change { variable, events, .. } = store.changes[self.seen];
        self.seen += 1;
        let watchers = network.watchers.after(variable, events);
        let mut steps = watchers.len() / 4;
        if events & Event::Fixed as u8 != 0 {
            for exclusions in network.exclusions.of_fixed(variable, store).chunks(64) {
                steps += exclusions.len();
                // Finding those that apply first takes no branch, where testing each would take one.
                let applying =
                    exclusions.iter().rev().map(|it| store.domain(it.variable).bits & it.bits != 0);
                for position in
                    ones(applying.fold(0, |bits, applies| 2 * bits + u64::from(applies)))
                {
                    let Exclusion { variable: other, bits: lost } = exclusions[position];
                    let narrowed = store.set_bits(other, store.domain(other).bits & !lost);
                    narrowed.map_err(|_| Failure::Exclusion([variable, other]))?;
                }
            }
        }
        for watcher in watchers {
            let is_queued = &mut self.is_queued[watcher.propagator as usize];
            let is_woken = watcher.events & events != 0;
            self.queues[usize::from(watcher.is_expensive)]
                .push_if(is_woken & !*is_queued, watcher.propagator);
            *is_queued |= is_woken;
        }
        Ok(steps)
    }
}
