//! Lists of undominated states, which grow one item at a time.
//!
//! A state is the greedy solution with some of the core's items flipped; it may be overweight. A list
//! keeps those that no other beats in both weight and value, so both ascend along it, and only those
//! that the items outside the core could still make good enough.

use std::cmp::Ordering;

use super::ranking::{Load, product};
use crate::Meter;
use crate::engine::sliced::CHUNK;

#[derive(Clone, Copy, Default)]
pub(super) struct State<Trail> {
    pub load: Load,
    /// Whatever the caller needs to recover the items.
    pub trail: Trail,
}

/// What the items outside the core can do for a state.
#[derive(Clone, Copy)]
pub(super) struct Outside {
    capacity: i64,
    pub least: i64,
    /// Spare room earns at most at this item's rate, and excess weight costs at least at that one's.
    best_to_add: Load,
    worst_to_drop: Load,
}

impl Outside {
    pub fn new(capacity: i64, least: i64, better: &[Load], worse: &[Load]) -> Self {
        let (worthless, priceless) = (Load { weight: 1, value: 0 }, Load { weight: 0, value: 1 });
        let best_to_add = worse.first().copied().filter(|item| item.value > 0).unwrap_or(worthless);
        let worst_to_drop = better.last().copied().unwrap_or(priceless);
        Self { capacity, least, best_to_add, worst_to_drop }
    }

    #[inline]
    pub fn admits(&self, load: Load) -> bool {
        let room = self.capacity - load.weight;
        let rate = if room >= 0 { self.best_to_add } else { self.worst_to_drop };
        product(room, rate.value) >= product(self.least - load.value, rate.weight)
    }
}

/// Fills `merged` with the list that has one more item in its core. Flipping that item adds `change`
/// to a state's load, and applies `mark` to its trail.
pub(super) async fn widen<Trail: Copy>(
    states: &[State<Trail>],
    (change, mark): (Load, impl Fn(Trail) -> Trail),
    outside: Outside,
    merged: &mut Vec<State<Trail>>,
    meter: &Meter,
) {
    let flip = |state: &State<Trail>| State { load: state.load + change, trail: mark(state.trail) };
    let mut merge = Merge { kept: states, flipped: states, highest: i64::MIN };
    merged.clear();
    merged.reserve_exact(2 * states.len());
    while !(merge.kept.is_empty() && merge.flipped.is_empty()) {
        let steps = merge.run_chunk(flip, outside, merged);
        meter.spend(steps).await;
    }
}

struct Merge<'a, Trail> {
    kept: &'a [State<Trail>],
    flipped: &'a [State<Trail>],
    /// The greatest value among the lighter states.
    highest: i64,
}

impl<Trail: Copy> Merge<'_, Trail> {
    fn run_chunk(
        &mut self,
        flip: impl Fn(&State<Trail>) -> State<Trail>,
        outside: Outside,
        merged: &mut Vec<State<Trail>>,
    ) -> usize {
        let Self { kept, flipped, mut highest } = *self;
        let mut offer = |state: State<Trail>| {
            if state.load.value > highest {
                highest = state.load.value;
                if outside.admits(state.load) {
                    merged.push(state);
                }
            }
        };
        let (some_kept, some_flipped) =
            (&kept[..kept.len().min(CHUNK)], &flipped[..flipped.len().min(CHUNK)]);
        let (mut i, mut j) = (0, 0);
        while let (Some(&a), Some(b)) = (some_kept.get(i), some_flipped.get(j)) {
            let b = flip(b);
            match a.load.weight.cmp(&b.load.weight) {
                Ordering::Less => {
                    offer(a);
                    i += 1;
                }
                Ordering::Greater => {
                    offer(b);
                    j += 1;
                }
                Ordering::Equal => {
                    offer(if a.load.value >= b.load.value { a } else { b });
                    (i, j) = (i + 1, j + 1);
                }
            }
        }
        if kept.is_empty() || flipped.is_empty() {
            some_kept.iter().copied().chain(some_flipped.iter().map(flip)).for_each(offer);
            (i, j) = (some_kept.len(), some_flipped.len());
        }
        *self = Self { kept: &kept[i..], flipped: &flipped[j..], highest };
        i + j
    }
}

/// The most valuable state that weighs at most `weight`.
pub(super) fn best_within<Trail>(states: &[State<Trail>], weight: i64) -> Option<&State<Trail>> {
    states[..states.partition_point(|state| state.load.weight <= weight)].last()
}
