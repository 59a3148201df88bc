//! The constraints of a problem, indexed by the variables that wake them.

use std::sync::Arc;

use super::propagators::Propagator;
use super::store::{Bitmap, Event, Store, shifted};
use super::terms::Int;
use crate::Meter;

/// Many short lists in one allocation.
pub(super) struct Lists<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T> Lists<T> {
    fn new() -> Self {
        Self { starts: vec![0], items: Vec::new() }
    }

    fn len(&self) -> usize {
        self.starts.len() - 1
    }

    fn push(&mut self, list: impl IntoIterator<Item = T>) {
        self.items.extend(list);
        self.starts.push(self.items.len() as u32);
    }

    /// The lists from `first` to `last`, joined.
    #[inline]
    fn span(&self, first: usize, last: usize) -> &[T] {
        &self.items[self.starts[first] as usize..self.starts[last + 1] as usize]
    }

    #[inline]
    pub fn get(&self, list: usize) -> &[T] {
        self.span(list, list)
    }
}

pub(super) struct Constraint {
    pub propagator: Box<dyn Propagator>,
    /// About how many steps one run takes.
    pub cost: u32,
    /// A second run in a row would find nothing.
    pub is_idempotent: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Watcher {
    pub constraint: u32,
    pub events: u8,
    /// Dear constraints run only when no cheap one is waiting.
    pub is_dear: bool,
}

const MOST_CHEAP_STEPS: u32 = 16;

/// Values that a variable of one word loses when another takes a certain value.
#[derive(Clone, Copy)]
pub(super) struct Exclusion {
    pub variable: u32,
    pub bits: u64,
}

pub(crate) struct Network {
    pub(super) constraints: Vec<Constraint>,
    /// The variables of each constraint.
    pub(super) scopes: Lists<u32>,
    /// Three lists for each variable: of constraints that wait for any change, for a new bound, and
    /// for a fixed value. A lesser change then need not look at the later lists.
    watchers: Lists<Watcher>,
    /// Disequalities between small domains are the commonest constraint, and need no propagator:
    /// each value of a variable has a list of what it rules out. The plain twin is
    /// [`AllDifferent`](super::propagators::AllDifferent).
    exclusions: Lists<Exclusion>,
    first_exclusions: Vec<Option<u32>>,
    /// The variables that each one has exclusions for.
    pub(super) rivals: Lists<u32>,
    bounds: Vec<(i64, i64)>,
    bitmaps: Arc<[Option<Bitmap>]>,
    cells: Vec<u64>,
}

/// Wider domains keep no holes, and nor do any once bitmaps take this many words in all.
const WIDEST_BITMAP: i64 = 1 << 14;
const MOST_BITMAP_WORDS: usize = 1 << 20;

impl Network {
    /// `unequal` holds pairs of small variables that must differ.
    pub(super) async fn new(
        bounds: Vec<(i64, i64)>,
        mut cells: Vec<u64>,
        propagators: Vec<Box<dyn Propagator>>,
        unequal: Vec<(Int, Int)>,
        meter: &Meter,
    ) -> Self {
        let most_cells = cells.len() + MOST_BITMAP_WORDS;
        let bitmap = |&(min, max): &(i64, i64)| {
            ((64..WIDEST_BITMAP).contains(&(max - min)) && cells.len() < most_cells).then(|| {
                let cell = cells.len() + 1;
                // A window may reach one word past the last value.
                cells.resize(cell + (max - min) as usize / 64 + 2, u64::MAX);
                Bitmap { cell, origin: min }
            })
        };
        let bitmaps = bounds.iter().map(bitmap).collect();
        let mut network = Self {
            constraints: Vec::new(),
            scopes: Lists::new(),
            watchers: Lists::new(),
            exclusions: Lists::new(),
            first_exclusions: Vec::new(),
            rivals: Lists::new(),
            bounds,
            bitmaps,
            cells,
        };
        network.index_propagators(propagators, meter).await;
        network.index_exclusions(unequal, meter).await;
        network
    }

    async fn index_propagators(&mut self, propagators: Vec<Box<dyn Propagator>>, meter: &Meter) {
        let mut watches = Vec::new();
        for (propagator, index) in propagators.into_iter().zip(0..) {
            let mut watched: Vec<_> =
                propagator.watches().iter().map(|(x, event)| (x.variable, *event as u8)).collect();
            let mentions = watched.iter().filter(|watch| watch.0 != 0).count();
            watched.sort_unstable();
            watched.dedup_by(|later, first| {
                first.1 |= if later.0 == first.0 { later.1 } else { 0 };
                later.0 == first.0
            });
            watched.retain(|watch| watch.0 != 0);
            let cost = propagator.cost().unwrap_or(mentions).clamp(2, 1 << 30) as u32;
            for &(variable, events) in &watched {
                let list = if events & Event::Any as u8 != 0 {
                    0
                } else {
                    1 + u32::from(events == Event::Fixed as u8)
                };
                watches.push((
                    3 * variable + list,
                    Watcher { constraint: index, events, is_dear: cost > MOST_CHEAP_STEPS },
                ));
            }
            self.scopes.push(watched.iter().map(|watch| watch.0));
            // A variable in two places can be changed through one behind the back of the other.
            let is_idempotent = propagator.is_idempotent() && watched.len() == mentions;
            self.constraints.push(Constraint { propagator, cost, is_idempotent });
            meter.spend(16 + 4 * mentions).await;
        }
        meter.sort_by(&mut watches, |a, b| a.0.cmp(&b.0)).await;
        let mut watches = watches.into_iter().peekable();
        for list in 0..3 * self.bounds.len() as u32 {
            self.watchers
                .push(std::iter::from_fn(|| watches.next_if(|it| it.0 == list).map(|it| it.1)));
            meter.spend(4).await;
        }
    }

    async fn index_exclusions(&mut self, unequal: Vec<(Int, Int)>, meter: &Meter) {
        let mut pairs: Vec<_> = unequal.into_iter().flat_map(|(x, y)| [(x, y), (y, x)]).collect();
        meter
            .sort_by(&mut pairs, |a, b| {
                (a.0.variable, a.1.variable).cmp(&(b.0.variable, b.1.variable))
            })
            .await;
        let mut rest = &pairs[..];
        for (&(min, max), variable) in self.bounds.iter().zip(0..) {
            let own;
            (own, rest) =
                rest.split_at(rest.iter().take_while(|pair| pair.0.variable == variable).count());
            let by_rival = || own.chunk_by(|a, b| a.1.variable == b.1.variable);
            self.rivals.push(by_rival().map(|pairs| pairs[0].1.variable));
            self.first_exclusions.push((!own.is_empty()).then_some(self.exclusions.len() as u32));
            for value in (min..=max).take_while(|_| !own.is_empty()) {
                let exclusion = |pairs: &[(Int, Int)]| {
                    let variable = pairs[0].1.variable;
                    let (base, top) = self.bounds[variable as usize];
                    let bit =
                        |(x, y): &(Int, Int)| shifted(1, value + x.offset - (base + y.offset));
                    let bits = pairs.iter().fold(0, |bits, pair| bits | bit(pair));
                    Exclusion { variable, bits: bits & u64::MAX >> (63 - (top - base)) }
                };
                self.exclusions.push(by_rival().map(exclusion).filter(|it| it.bits != 0));
                meter.spend(own.len()).await;
            }
        }
    }

    pub(super) fn store(&self) -> Store {
        Store::new(&self.bounds, self.bitmaps.clone(), self.cells.clone())
    }

    /// The constraints on a variable that these events might wake.
    #[inline]
    pub(super) fn watchers(&self, variable: u32, events: u8) -> &[Watcher] {
        let last =
            usize::from(events > Event::Any as u8) + usize::from(events >= Event::Fixed as u8);
        self.watchers.span(3 * variable as usize, 3 * variable as usize + last)
    }

    /// What a fixed variable rules out.
    #[inline]
    pub(super) fn exclusions(&self, variable: u32, store: &Store) -> &[Exclusion] {
        let Some(first) = self.first_exclusions[variable as usize] else { return &[] };
        let domain = store.domain(variable);
        self.exclusions.get(first as usize + (domain.min - domain.base) as usize)
    }

    /// Whether every value that a variable has left goes with whatever the others take.
    pub(super) fn is_free(&self, variable: u32, store: &Store) -> bool {
        let is_fixed = |&variable: &u32| store.is_fixed(Int { variable, offset: 0 });
        let is_entailed =
            |it: &Watcher| self.constraints[it.constraint as usize].propagator.is_entailed(store);
        self.rivals.get(variable as usize).iter().all(is_fixed)
            && self.watchers(variable, u8::MAX).iter().all(is_entailed)
    }
}
