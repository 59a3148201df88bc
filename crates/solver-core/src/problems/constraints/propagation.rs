//! Running propagators until none has more to say.

use std::collections::VecDeque;

use super::network::Network;
use super::store::{Change, Event, Mark, Store};
use crate::Budget;

/// Constraints that cost more wait until no cheap one does.
const CHEAP: u32 = 16;

/// What failed, so that the search can learn where the problem is hard.
#[derive(Clone, Copy)]
pub(super) enum Culprit {
    Constraint(u32),
    Rivals([u32; 2]),
}

#[derive(Clone)]
pub(super) struct Propagation {
    queues: [VecDeque<u32>; 2],
    is_queued: Vec<bool>,
    /// How many of the store's changes have been acted on.
    seen: usize,
}

impl Propagation {
    /// At first every constraint is due.
    pub fn new(network: &Network) -> Self {
        let count = network.constraints.len();
        let queues = [(0..count as u32).collect(), VecDeque::with_capacity(count)];
        Self { queues, is_queued: vec![true; count], seen: 0 }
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
        self.queues[0].pop_front().or_else(|| self.queues[1].pop_front())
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
            let own_changes = if constraint.is_idempotent { store.changes.len() } else { 0 };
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
        let Change { variable, event, .. } = store.changes[self.seen];
        self.seen += 1;
        if event == Event::Fixed {
            let exclusions = network.exclusions(variable, store);
            budget.spend(exclusions.len());
            for exclusion in exclusions {
                let bits = store.domain(exclusion.variable).bits;
                if bits & exclusion.bits != 0 {
                    let narrowed = store.set_bits(exclusion.variable, bits & !exclusion.bits);
                    narrowed.map_err(|_| Culprit::Rivals([variable, exclusion.variable]))?;
                }
            }
        }
        for &index in network.woken_by(variable, event) {
            if !std::mem::replace(&mut self.is_queued[index as usize], true) {
                let is_dear = network.constraints[index as usize].cost > CHEAP;
                self.queues[usize::from(is_dear)].push_back(index);
            }
        }
        Ok(())
    }
}
