//! A program's propagators, indexed by the variables that wake them.

use std::sync::Arc;

use super::exclusions::Exclusions;
use super::implied;
use super::posting::Poster;
use super::propagators::Propagator;
use super::store::{Bitmap, LONGEST_RUN, Store};
use super::watchers::{Watcher, WatcherCounts, Watchers};
use crate::constraints::ir::{Bounds, Int, Literal, Program};
use crate::constraints::lists::Lists;
use crate::engine::memory::bytes_of;
use crate::{Budget, Meter};

/// Wider domains keep no holes, and nor do any once bitmaps take this many words in all.
pub(super) const WIDEST_BITMAP: i64 = 1 << 14;
const MOST_BITMAP_WORDS: usize = 1 << 20;
const MOST_CHEAP_STEPS: u32 = 16;
/// About what a propagator takes, and each variable that it watches.
const BYTES_PER_PROPAGATOR: usize = 96;
const BYTES_PER_WATCH: usize = 32;

/// A propagator, with what is known about its runs.
pub(super) struct Posted {
    pub propagator: Box<dyn Propagator>,
    /// About how many steps it takes to finish a run or to pause.
    pub cost: u32,
    /// A second run in a row would find nothing.
    pub is_idempotent: bool,
}

impl Posted {
    /// An expensive propagator runs only when no cheap one is waiting.
    pub fn is_expensive(&self) -> bool {
        self.cost > MOST_CHEAP_STEPS
    }
}

pub(crate) struct Network {
    pub(super) propagators: Vec<Posted>,
    /// How many of them stand for the program's constraints. The rest are [`implied`] by those.
    pub(super) required: usize,
    /// The propagators as they first run: the cheap ones shuffled, the expensive ones, and then the
    /// implied ones.
    pub(super) admission_order: Vec<u32>,
    /// The variables of each propagator.
    scopes: Lists<u32>,
    pub(super) watchers: Watchers,
    pub(super) exclusions: Exclusions,
    bitmaps: Arc<[Option<Bitmap>]>,
    /// A store's cells, as they begin.
    cells: Vec<u64>,
}

impl Network {
    pub async fn new(program: &Program, meter: &Meter) -> Self {
        let mut poster = Poster::new(&program.bounds);
        let mut index = Index::new(program.bounds.0.len());
        for constraint in &program.constraints {
            poster.post(constraint);
            for propagator in poster.propagators.drain(..) {
                poster.uncharged_bytes += index.add(propagator, meter).await;
            }
            meter.spend(4).await;
            // Charging takes a lock, so it waits until there is enough to charge.
            if poster.uncharged_bytes >= 8 << 10 {
                meter.hold(std::mem::take(&mut poster.uncharged_bytes)).await;
            }
        }
        let required = index.propagators.len();
        for linear in implied::equations(program, meter).await {
            poster.linear(Literal::TRUE, &linear);
            for propagator in poster.propagators.drain(..) {
                index.add(propagator, meter).await;
            }
        }
        let Poster { mut cells, incompatibilities, .. } = poster;
        let bitmaps = add_bitmaps(&program.bounds, &mut cells);
        meter.hold(bytes_of(&cells) + bytes_of(&program.bounds.0) * 4).await;
        let Index { propagators, scopes, awaited, counts } = index;

        let mut slots = counts.into_slots();
        let mut awaited = awaited.into_iter();
        for (posted, propagator) in propagators.iter().zip(0..) {
            let scope = scopes.get(propagator as usize);
            for (&variable, events) in scope.iter().zip(&mut awaited) {
                slots.fill(
                    variable,
                    Watcher { propagator, events, is_expensive: posted.is_expensive() },
                );
            }
            meter.spend(4 + 4 * scope.len()).await;
        }
        Self {
            admission_order: admission_order(&propagators, required),
            required,
            propagators,
            scopes,
            watchers: slots.finish(),
            exclusions: Exclusions::new(incompatibilities, &program.bounds, meter).await,
            bitmaps,
            cells,
        }
    }

    pub fn store(&self, bounds: &Bounds) -> Store {
        Store::new(&bounds.0, self.bitmaps.clone(), self.cells.clone())
    }

    pub fn scope(&self, propagator: u32) -> &[u32] {
        self.scopes.get(propagator as usize)
    }

    /// How many required propagators a variable is in, and how many variables it has exclusions with.
    pub fn degree(&self, variable: u32) -> usize {
        let is_required = |watcher: &&Watcher| (watcher.propagator as usize) < self.required;
        self.watchers.of(variable).iter().filter(is_required).count()
            + self.exclusions.neighbours(variable).len()
    }

    /// Whether every value that a variable has left goes with whatever the others take.
    pub fn is_free(&self, variable: u32, store: &Store, budget: &mut Budget) -> bool {
        let is_entailed = |watcher: &Watcher| {
            let posted = &self.propagators[watcher.propagator as usize];
            budget.spend(posted.cost as usize);
            posted.propagator.is_entailed(store)
        };
        self.exclusions.neighbours(variable).iter().all(|&other| store.is_fixed(Int::of(other)))
            && self.watchers.of(variable).iter().all(is_entailed)
    }

    #[cfg(test)]
    pub fn strengths(&self) -> Vec<super::Strength> {
        self.propagators.iter().map(|posted| posted.propagator.strength()).collect()
    }
}

/// The propagators so far, and what they watch.
struct Index {
    propagators: Vec<Posted>,
    scopes: Lists<u32>,
    /// The events that each entry of `scopes` waits for.
    awaited: Vec<u8>,
    counts: WatcherCounts,
}

impl Index {
    fn new(variables: usize) -> Self {
        let counts = WatcherCounts::new(variables);
        Self { propagators: Vec::new(), scopes: Lists::new(), awaited: Vec::new(), counts }
    }

    /// Returns about how many bytes the propagator takes.
    async fn add(&mut self, propagator: Box<dyn Propagator>, meter: &Meter) -> usize {
        let watches = propagator.watches();
        let bytes = BYTES_PER_PROPAGATOR + BYTES_PER_WATCH * watches.len();
        let watches = watches.into_iter().filter(|(x, _)| x.as_constant().is_none());
        let mut watches = Vec::from_iter(watches.map(|(x, event)| (x.variable, event as u8)));
        let mentions = watches.len();
        meter.sort_by(&mut watches, Ord::cmp).await;
        let mut scope_size = 0;
        self.scopes.push(watches.chunk_by(|a, b| a.0 == b.0).map(|same| {
            let (variable, _) = same[0];
            let events = same.iter().fold(0, |events, (_, event)| events | event);
            self.counts.count(variable, events);
            self.awaited.push(events);
            scope_size += 1;
            variable
        }));
        let cost = propagator.cost().unwrap_or(mentions).clamp(2, LONGEST_RUN.max(64)) as u32;
        // A variable in two places can be changed through one behind the back of the other.
        let is_idempotent = propagator.is_idempotent() && scope_size == mentions;
        self.propagators.push(Posted { propagator, cost, is_idempotent });
        meter.spend(16 + bytes / 16).await;
        bytes
    }
}

/// Adds a bitmap of holes to the cells for each variable that is wider than a word, but not too wide.
fn add_bitmaps(bounds: &Bounds, cells: &mut Vec<u64>) -> Arc<[Option<Bitmap>]> {
    let most_cells = cells.len() + MOST_BITMAP_WORDS;
    let bitmap = |&(min, max): &(i64, i64)| {
        ((64..WIDEST_BITMAP).contains(&(max - min)) && cells.len() < most_cells).then(|| {
            let cell = cells.len() + 1;
            // A window may reach one word past the last value.
            cells.resize(cell + (max - min) as usize / 64 + 2, u64::MAX);
            Bitmap { cell, origin: min }
        })
    };
    let bitmaps = bounds.0.iter().map(bitmap).collect();
    cells.shrink_to_fit();
    bitmaps
}

fn admission_order(propagators: &[Posted], required: usize) -> Vec<u32> {
    let is_expensive = |&index: &u32| propagators[index as usize].is_expensive();
    let (expensive, mut order): (Vec<u32>, _) = (0..required as u32).partition(is_expensive);
    fastrand::Rng::with_seed(0).shuffle(&mut order);
    order.extend(expensive);
    order.extend(required as u32..propagators.len() as u32);
    order
}
