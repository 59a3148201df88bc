//! Clauses, set membership, and constraints that hold only on a condition.

use super::{Event, Int, Narrowed, Propagator, Store};
use crate::problems::constraints::store::Conflict;
use crate::problems::constraints::terms::{Literal, Set, Test};

/// The change that can make a literal false.
fn watch_literal(literal: Literal) -> (Int, Event) {
    let event = match literal.test {
        Test::AtMost => Event::Min,
        Test::AtLeast => Event::Max,
        Test::Equal => Event::Any,
        Test::Unequal => Event::Fixed,
    };
    (literal.subject(), event)
}

/// At least one literal holds.
pub struct Clause(pub Box<[Literal]>);

impl Propagator for Clause {
    fn propagate(&self, store: &mut Store) -> Narrowed {
        let mut open = None;
        for &literal in &self.0 {
            match store.truth(literal) {
                Some(false) => {}
                None if open.is_none() => open = Some(literal),
                _ => return Ok(()),
            }
        }
        store.enforce(open.ok_or(Conflict)?)
    }

    fn watches(&self) -> Vec<(Int, Event)> {
        self.0.iter().copied().map(watch_literal).collect()
    }

    fn is_idempotent(&self) -> bool {
        true
    }

    fn is_entailed(&self, store: &Store) -> bool {
        self.0.iter().any(|&literal| store.truth(literal) == Some(true))
    }
}

pub struct Member {
    pub x: Int,
    pub set: Set,
}

impl Member {
    fn ranges(&self, store: &Store) -> &[(i64, i64)] {
        self.set.within(store.min(self.x), store.max(self.x))
    }

    fn has(&self, value: i64) -> bool {
        !self.set.within(value, value).is_empty()
    }
}

impl Propagator for Member {
    fn propagate(&self, store: &mut Store) -> Narrowed {
        let ranges = self.ranges(store);
        let (first, last) = ranges.first().zip(ranges.last()).ok_or(Conflict)?;
        store.set_bounds(self.x, first.0, last.1)?;
        if ranges.len() > 1 { store.retain(self.x, |_, value| self.has(value)) } else { Ok(()) }
    }

    fn watches(&self) -> Vec<(Int, Event)> {
        vec![(self.x, Event::Bounds)]
    }

    fn is_idempotent(&self) -> bool {
        true
    }

    fn cost(&self) -> Option<usize> {
        Some(self.set.0.len())
    }

    fn is_entailed(&self, store: &Store) -> bool {
        let (min, max) = store.bounds(self.x);
        matches!(self.ranges(store), &[(low, high)] if low <= min && max <= high)
            || (store.holds_holes(self.x) && store.values(self.x).all(|value| self.has(value)))
    }

    fn is_violated(&self, store: &Store) -> bool {
        self.ranges(store).is_empty()
            || (store.holds_holes(self.x) && !store.values(self.x).any(|value| self.has(value)))
    }
}

/// If `when`, then the constraint.
pub struct Implied<P> {
    pub when: Literal,
    pub then: P,
}

impl<P: Propagator> Propagator for Implied<P> {
    fn propagate(&self, store: &mut Store) -> Narrowed {
        match store.truth(self.when) {
            Some(true) => self.then.propagate(store),
            None if self.then.is_violated(store) => store.enforce(!self.when),
            _ => Ok(()),
        }
    }

    fn watches(&self) -> Vec<(Int, Event)> {
        self.then.watches().into_iter().chain([watch_literal(!self.when)]).collect()
    }

    fn is_idempotent(&self) -> bool {
        self.then.is_idempotent()
    }

    fn cost(&self) -> Option<usize> {
        self.then.cost()
    }

    fn is_entailed(&self, store: &Store) -> bool {
        store.truth(self.when) == Some(false) || self.then.is_entailed(store)
    }
}

/// `holds` is true exactly if all the parts are satisfied. Until it is known to be, the parts are
/// only tried once their variables are fixed, when any propagator is also a check.
pub struct Reified {
    holds: Literal,
    parts: Vec<Box<dyn Propagator>>,
    watches: Vec<(Int, Event)>,
}

impl Reified {
    pub fn new(holds: Literal, parts: Vec<Box<dyn Propagator>>) -> Self {
        Self { holds, watches: parts.iter().flat_map(|part| part.watches()).collect(), parts }
    }

    fn run_parts(&self, store: &mut Store) -> Narrowed {
        self.parts.iter().try_for_each(|part| part.propagate(store))
    }
}

impl Propagator for Reified {
    fn propagate(&self, store: &mut Store) -> Narrowed {
        if store.truth(self.holds) == Some(true) {
            return self.run_parts(store);
        }
        if !self.watches.iter().all(|watch| store.is_fixed(watch.0)) {
            return Ok(());
        }
        let mark = store.mark();
        let verdict = self.run_parts(store);
        store.undo(mark);
        store.enforce(if verdict.is_ok() { self.holds } else { !self.holds })
    }

    fn watches(&self) -> Vec<(Int, Event)> {
        self.watches.iter().copied().chain([self.holds, !self.holds].map(watch_literal)).collect()
    }

    fn cost(&self) -> Option<usize> {
        Some(self.watches.len() + self.parts.iter().filter_map(|part| part.cost()).sum::<usize>())
    }
}
