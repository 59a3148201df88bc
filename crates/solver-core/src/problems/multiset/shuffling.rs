//! Drawing by the Fisher-Yates shuffle, in time proportional to the draw. It is uniform only where
//! every solution comes from equally many shuffles. Elsewhere a draw descends the tree by its counts.

use std::ops::Range;
use std::sync::Arc;

use fastrand::Rng;

use super::Multiset;
use super::counting::{multiply_by_ratio, selections};
use crate::engine::urn::{Urn, number_below};
use crate::{BigUint, Meter};

/// Permutations of all the items, or of some where no two are equal.
pub(super) struct Orders {
    items: Arc<Multiset>,
    size: usize,
}

impl Orders {
    pub fn if_uniform(items: &Arc<Multiset>, size: usize) -> Option<Self> {
        let is_uniform = size == items.size || (size < items.size && items.are_distinct());
        is_uniform.then(|| Self { items: items.clone(), size })
    }
}

impl Urn for Orders {
    type Solution = Vec<u32>;

    async fn draw(&mut self, random: &mut Rng, meter: &Meter) -> Option<Vec<u32>> {
        let chosen = first_of_shuffle(&self.items, self.size, random, meter).await;
        Some(self.items.positions(chosen.into_iter()))
    }
}

/// Combinations of items of which no two are equal.
pub(super) struct Subsets {
    items: Arc<Multiset>,
    sizes: Range<usize>,
    /// How many have the least size, and how many there are in all. `None` until the first draw.
    counts: Option<[BigUint; 2]>,
}

impl Subsets {
    pub fn if_uniform(items: &Arc<Multiset>, sizes: &Range<usize>) -> Option<Self> {
        let is_uniform = items.are_distinct() && !sizes.is_empty();
        is_uniform.then(|| Self { items: items.clone(), sizes: sizes.clone(), counts: None })
    }

    /// A size, as likely as its share of the combinations.
    async fn draw_size(&mut self, random: &mut Rng, meter: &Meter) -> Option<usize> {
        let mut size = self.sizes.start;
        if self.counts.is_none() {
            let count = |sizes| selections(self.items.copies.clone(), sizes, meter.clone());
            self.counts = Some([count(size..size + 1).await, count(self.sizes.clone()).await]);
        }
        let [mut of_size, total] = self.counts.clone()?;
        let mut rank: BigUint = number_below(&total, random);
        while rank >= of_size {
            rank -= &of_size;
            multiply_by_ratio(&mut of_size, self.items.size - size, size + 1, meter).await;
            size += 1;
        }
        Some(size)
    }
}

impl Urn for Subsets {
    type Solution = Vec<u32>;

    async fn draw(&mut self, random: &mut Rng, meter: &Meter) -> Option<Vec<u32>> {
        let size = self.draw_size(random, meter).await?;
        let mut chosen = first_of_shuffle(&self.items, size, random, meter).await;
        chosen.sort_unstable();
        Some(self.items.positions(chosen.into_iter()))
    }
}

async fn first_of_shuffle(
    items: &Multiset,
    size: usize,
    random: &mut Rng,
    meter: &Meter,
) -> Vec<usize> {
    let mut deck = Vec::from_iter(items.sorted());
    for position in 0..size {
        let other = random.u64(position as u64..items.size as u64);
        deck.swap(position, other as usize);
    }
    deck.truncate(size);
    meter.spend(items.size + 8 * size).await;
    deck
}
