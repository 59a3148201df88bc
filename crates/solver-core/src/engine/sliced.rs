//! Long computations that pause when their budget is spent.
//!
//! Such a computation is an `async` block that awaits [`Meter::spend`] now and then. No runtime is
//! involved: `async` is only the compiler writing the state machine, so that the algorithm reads
//! from top to bottom.

use std::hint::select_unpredictable;
use std::pin::Pin;
use std::sync::atomic::{AtomicI64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::task::{Context, Poll, Waker};

use futures_lite::future;

use crate::{Budget, Error, Footprint, Memory};

/// How many light operations a sliced loop does between two calls of [`Meter::spend`].
pub(crate) const CHUNK: usize = 1 << 13;

/// A computation's view of the steps and the memory that it may use.
#[derive(Clone, Debug, Default)]
pub struct Meter {
    gauges: Arc<Gauges>,
    /// What has been set aside. `None` if memory is not limited.
    footprint: Option<Arc<Mutex<Footprint>>>,
}

#[derive(Debug, Default)]
struct Gauges {
    steps_left: AtomicI64,
    /// What a computation inside a problem says that it takes. The problem passes that on.
    reported_bytes: AtomicUsize,
    /// Set once memory has been refused. The computation is then never resumed.
    refusal: OnceLock<Error>,
}

impl Meter {
    pub(crate) fn within(memory: &Memory) -> Self {
        let footprint = Some(Arc::new(Mutex::new(Footprint::new(memory))));
        Self { footprint, ..Self::default() }
    }

    /// Records work done, and pauses if the budget is spent.
    pub async fn spend(&self, steps: usize) {
        // One thread at a time runs a computation, so this needs no atomic subtraction.
        let left = self.gauges.steps_left.load(Relaxed).saturating_sub(steps as i64);
        self.gauges.steps_left.store(left, Relaxed);
        if left <= 0 {
            future::yield_now().await;
        }
    }

    /// Sets `bytes` aside for as long as this meter or a clone of it lives. If they are not free,
    /// the computation ends here with [`Error::OutOfMemory`], so callers have no error to pass on.
    #[doc(hidden)]
    pub async fn hold(&self, bytes: usize) {
        if self.try_hold(bytes).is_err() {
            future::pending().await
        }
    }

    /// Ends the computation with an error about memory that did not come through this meter.
    pub(crate) async fn refuse<T>(&self, refusal: Error) -> T {
        self.gauges.refusal.get_or_init(|| refusal);
        future::pending().await
    }

    /// Says how much the computation takes now, for [`Sliced::bytes`].
    pub(crate) fn report_bytes(&self, bytes: usize) {
        self.gauges.reported_bytes.store(bytes, Relaxed);
    }

    /// [`Meter::hold`], for code that cannot await. After an error it should return at once, and
    /// whatever it returns is discarded.
    pub(crate) fn try_hold(&self, bytes: usize) -> Result<(), Error> {
        let Some(footprint) = &self.footprint else { return Ok(()) };
        let held = footprint.lock().unwrap_or_else(PoisonError::into_inner).add(bytes);
        held.inspect_err(|refusal| drop(self.gauges.refusal.set(refusal.clone())))
    }

    /// A meter for a stretch of this computation. What it holds is given back when it is dropped.
    #[doc(hidden)]
    pub fn scoped(&self) -> Self {
        let footprint = Some(Arc::new(Mutex::new(Footprint::new(&self.memory()))));
        Self { gauges: self.gauges.clone(), footprint }
    }

    /// The budget that it holds memory from.
    pub(crate) fn memory(&self) -> Memory {
        let Some(footprint) = &self.footprint else { return Memory::unlimited() };
        footprint.lock().unwrap_or_else(PoisonError::into_inner).memory().clone()
    }

    /// Why the computation may not go on, if it has been refused memory.
    pub(crate) fn check(&self) -> Result<(), Error> {
        self.gauges.refusal.get().cloned().map_or(Ok(()), Err)
    }

    /// Runs a computation to its end without pausing.
    pub fn run<T>(computation: impl AsyncFnOnce(&Meter) -> T) -> T {
        let gauges = Gauges { steps_left: i64::MAX.into(), ..Gauges::default() };
        future::block_on(computation(&Meter { gauges: Arc::new(gauges), footprint: None }))
    }

    /// Lends a budget to code that pauses in the engine's way, and pays for what it used.
    pub(crate) async fn lend<T>(&self, work: impl FnOnce(&mut Budget) -> T) -> (T, usize) {
        let mut budget = Budget::new(CHUNK);
        let result = work(&mut budget);
        let used = (CHUNK as i64 - budget.left) as usize;
        self.spend(used).await;
        (result, used)
    }

    /// Sorts stably, pausing as it goes.
    pub(crate) async fn sort_by<T: Copy>(
        &self,
        items: &mut Vec<T>,
        order: impl Fn(&T, &T) -> std::cmp::Ordering,
    ) {
        let mut run = 2 * CHUNK;
        for chunk in items.chunks_mut(run) {
            chunk.sort_by(&order);
            self.spend(8 * chunk.len()).await;
        }
        let mut merged = Vec::new();
        while run < items.len() {
            merged.reserve_exact(items.len());
            for pair in items.chunks(2 * run) {
                let (mut left, mut right) = pair.split_at(run.min(pair.len()));
                while !left.is_empty() && !right.is_empty() {
                    merge_some(&mut left, &mut right, &mut merged, &order);
                    self.spend(CHUNK).await;
                }
                merged.extend(left.iter().chain(right));
            }
            std::mem::swap(items, &mut merged);
            merged.clear();
            run *= 2;
        }
    }
}

/// Moves the least items of two sorted lists to `merged`, until one is empty or a chunk is done.
fn merge_some<T: Copy>(
    left: &mut &[T],
    right: &mut &[T],
    merged: &mut Vec<T>,
    order: impl Fn(&T, &T) -> std::cmp::Ordering,
) {
    let mut from_left = 0;
    let mut from_right = 0;
    while from_left + from_right < CHUNK
        && let (Some(a), Some(b)) = (left.get(from_left), right.get(from_right))
    {
        let takes_right = order(b, a).is_lt();
        merged.push(*select_unpredictable(takes_right, b, a));
        from_right += usize::from(takes_right);
        from_left += usize::from(!takes_right);
    }
    *left = &left[from_left..];
    *right = &right[from_right..];
}

type Computation<T> = Pin<Box<dyn Future<Output = T> + Send>>;

/// A place for a computation that is under way. A clone starts empty.
pub(crate) struct Sliced<T>(Option<(Computation<T>, Meter)>);

impl<T> Sliced<T> {
    pub fn new<F: Future<Output = T> + Send + 'static>(start: impl FnOnce(Meter) -> F) -> Self {
        Self::on(Meter::default(), start)
    }

    pub fn on<F>(meter: Meter, start: impl FnOnce(Meter) -> F) -> Self
    where
        F: Future<Output = T> + Send + 'static,
    {
        Self(Some((Box::pin(start(meter.clone())), meter)))
    }

    /// Goes on with the computation, or with a new one from `start` if none is under way.
    /// `None` means that it paused.
    pub fn advance<F>(&mut self, budget: &mut Budget, start: impl FnOnce(Meter) -> F) -> Option<T>
    where
        F: Future<Output = T> + Send + 'static,
    {
        if !self.is_under_way() {
            *self = Self::new(start);
        }
        self.resume(budget)
    }

    pub fn resume(&mut self, budget: &mut Budget) -> Option<T> {
        let (computation, meter) = self.0.as_mut()?;
        meter.gauges.steps_left.store(budget.left, Relaxed);
        let poll = computation.as_mut().poll(&mut Context::from_waker(Waker::noop()));
        budget.left = meter.gauges.steps_left.load(Relaxed);
        let Poll::Ready(result) = poll else { return None };
        self.0 = None;
        Some(result)
    }

    pub fn is_under_way(&self) -> bool {
        self.0.is_some()
    }

    /// What the computation under way has said that it takes.
    pub fn bytes(&self) -> usize {
        self.0.as_ref().map_or(0, |(_, meter)| meter.gauges.reported_bytes.load(Relaxed))
    }

    /// Drops a half-done computation, as when the search leaves the node that it was about.
    #[inline]
    pub fn abandon(&mut self) {
        // Trees call this at every step, and a bare assignment would call the destructor each time.
        if self.is_under_way() {
            self.0 = None;
        }
    }
}

impl<T> Default for Sliced<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T> Clone for Sliced<T> {
    fn clone(&self) -> Self {
        Self(None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sliced_sort_pauses_and_equals_a_plain_stable_one() {
        let mut random = fastrand::Rng::with_seed(1);
        let items: Vec<(u8, usize)> = (0..100_001).map(|index| (random.u8(..), index)).collect();
        let mut expected = items.clone();
        expected.sort_by_key(|item| item.0);

        let (mut sliced, mut pauses) = (Sliced::default(), 0);
        let sorted = loop {
            let start = |meter: Meter| {
                let mut items = items.clone();
                async move {
                    meter.sort_by(&mut items, |a, b| a.0.cmp(&b.0)).await;
                    items
                }
            };
            match sliced.advance(&mut Budget::new(1000), start) {
                Some(sorted) => break sorted,
                None => pauses += 1,
            }
        };
        assert_eq!(sorted, expected);
        assert!(pauses > 10);
    }
}
