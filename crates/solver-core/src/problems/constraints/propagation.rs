//! Running propagators until none has more to say.

use super::network::Network;
use super::store::{Change, Event, Mark, Store};
use crate::Budget;
use crate::problems::bits::ones;

/// What failed, so that the search can learn where the problem is hard.
#[derive(Clone, Copy)]
pub(super) enum Culprit {
    Constraint(u32),
    Rivals([u32; 2]),
}

/// A queue with room for every constraint. Whether one is added is hard to predict, so adding has no
/// branch: the slot is written either way.
#[derive(Clone)]
struct Ring {
    slots: Vec<u32>,
    head: usize,
    tail: usize,
}

impl Ring {
    #[inline]
    fn push_if(&mut self, is_wanted: bool, constraint: u32) {
        let mask = self.slots.len() - 1;
        self.slots[self.tail & mask] = constraint;
        self.tail += usize::from(is_wanted);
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
pub(super) struct Propagation {
    /// The cheap constraints that are due, and the dear ones.
    queues: [Ring; 2],
    is_queued: Vec<bool>,
    /// How many of the store's changes have been acted on.
    seen: usize,
}

impl Propagation {
    /// At first every constraint is due.
    pub fn new(network: &Network) -> Self {
        let count = network.constraints.len();
        let ring = |tail| Ring {
            slots: (0..(count + 1).next_power_of_two() as u32).collect(),
            head: 0,
            tail,
        };
        Self { queues: [ring(count), ring(0)], is_queued: vec![true; count], seen: 0 }
    }

    /// Constraints that are satisfied at the root count as queued for ever, and so never run again.
    pub fn retire_entailed(&mut self, network: &Network, store: &Store) {
        for (is_queued, constraint) in self.is_queued.iter_mut().zip(&network.constraints) {
            *is_queued = constraint.propagator.is_entailed(store);
        }
    }

    /// Forgets what was due, as the store has gone back to a state in which nothing was.
    #[inline]
    pub fn reset(&mut self, store: &Store) {
        self.seen = store.changes.len();
        while let Some(index) = self.pop() {
            self.is_queued[index as usize] = false;
        }
    }

    #[inline]
    fn pop(&mut self) -> Option<u32> {
        self.queues[0].pop().or_else(|| self.queues[1].pop())
    }

    /// Returns whether it got to the end within the budget. `level` is where the node's changes begin.
    #[inline]
    pub fn run(
        &mut self,
        network: &Network,
        store: &mut Store,
        level: Mark,
        budget: &mut Budget,
    ) -> Result<bool, Culprit> {
        loop {
            while self.seen < store.changes.len() {
                self.react(network, store, budget)?;
            }
            if self.seen - level.changes > 4 * store.len() + 4096 {
                store.compact(level);
                self.seen = store.changes.len();
            }
            let Some(index) = self.pop() else { return Ok(true) };
            let constraint = &network.constraints[index as usize];
            let narrowed = constraint.propagator.propagate(store);
            // While it counts as queued, its own changes do not wake it.
            let is_settled = !std::mem::take(&mut store.is_unsettled) && constraint.is_idempotent;
            let own_changes = if is_settled { store.changes.len() } else { 0 };
            let mut result = narrowed.map_err(|_| Culprit::Constraint(index));
            while self.seen < own_changes && result.is_ok() {
                result = self.react(network, store, budget);
            }
            self.is_queued[index as usize] = false;
            result?;
            budget.spend(constraint.cost as usize);
            if budget.is_spent() {
                return Ok(false);
            }
        }
    }

    /// Acts on the next change.
    #[inline(always)]
    fn react(
        &mut self,
        network: &Network,
        store: &mut Store,
        budget: &mut Budget,
    ) -> Result<(), Culprit> {
        let Change { variable, events, .. } = store.changes[self.seen];
        self.seen += 1;
        if events & Event::Fixed as u8 != 0 {
            for exclusions in network.exclusions(variable, store).chunks(64) {
                budget.spend(exclusions.len());
                // Finding those that apply first takes no branch, where testing each would take one.
                let applying =
                    exclusions.iter().rev().map(|it| store.domain(it.variable).bits & it.bits != 0);
                for position in
                    ones(applying.fold(0, |bits, applies| 2 * bits + u64::from(applies)))
                {
                    let (rival, lost) = (exclusions[position].variable, exclusions[position].bits);
                    let narrowed = store.set_bits(rival, store.domain(rival).bits & !lost);
                    narrowed.map_err(|_| Culprit::Rivals([variable, rival]))?;
                }
            }
        }
        for watcher in network.watchers(variable, events) {
            let (is_queued, is_woken) =
                (&mut self.is_queued[watcher.constraint as usize], watcher.events & events != 0);
            self.queues[usize::from(watcher.is_dear)]
                .push_if(is_woken & !*is_queued, watcher.constraint);
            *is_queued |= is_woken;
        }
        Ok(())
    }
}
