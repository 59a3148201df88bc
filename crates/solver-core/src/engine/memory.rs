//! Budgets for the tables that searches build.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A number of bytes that tables may take. Clones share it.
#[derive(Clone, Debug)]
pub struct Memory(Arc<Account>);

#[derive(Debug)]
struct Account {
    free: AtomicUsize,
    parent: Option<Memory>,
}

impl Memory {
    /// A budget of its own.
    pub fn new(bytes: usize) -> Self {
        Self(Arc::new(Account { free: bytes.into(), parent: None }))
    }

    /// A budget of up to `bytes` that also draws on this one.
    pub fn part(&self, bytes: usize) -> Self {
        Self(Arc::new(Account { free: bytes.into(), parent: Some(self.clone()) }))
    }

    /// Sets `bytes` aside until the reservation is dropped, if they are free.
    pub fn reserve(&self, bytes: usize) -> Option<Reservation> {
        self.take(bytes).then(|| Reservation { memory: self.clone(), bytes })
    }

    /// An empty reservation, for a table that will grow.
    pub(crate) fn reserve_nothing(&self) -> Reservation {
        Reservation { memory: self.clone(), bytes: 0 }
    }

    fn take(&self, bytes: usize) -> bool {
        let Account { free, parent } = &*self.0;
        if free.fetch_update(Relaxed, Relaxed, |free| free.checked_sub(bytes)).is_err() {
            return false;
        }
        let granted = parent.as_ref().is_none_or(|parent| parent.take(bytes));
        if !granted {
            free.fetch_add(bytes, Relaxed);
        }
        granted
    }

    fn give_back(&self, bytes: usize) {
        self.0.free.fetch_add(bytes, Relaxed);
        if let Some(parent) = &self.0.parent {
            parent.give_back(bytes);
        }
    }
}

/// Bytes that are set aside from a [`Memory`].
#[derive(Debug)]
pub struct Reservation {
    memory: Memory,
    bytes: usize,
}

impl Reservation {
    /// Grows the reservation to at least `bytes`, if they are free.
    pub(crate) fn grow_to(&mut self, bytes: usize) -> Option<()> {
        let more = bytes.saturating_sub(self.bytes);
        (more == 0 || self.memory.take(more)).then(|| self.bytes += more)
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.memory.give_back(self.bytes);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_share_their_parent_and_give_back_when_dropped() {
        let whole = Memory::new(100);
        let (left, right) = (whole.part(70), whole.part(70));
        assert!(left.reserve(71).is_none());
        let held = left.reserve(70).unwrap();
        assert!(right.reserve(31).is_none());
        drop(held);
        assert!(right.reserve(70).is_some());
    }
}
