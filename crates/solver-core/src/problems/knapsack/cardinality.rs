//! An upper bound from how many items a good choice can have (Martello and Toth, "Upper Bounds and
//! Algorithms for Hard 0-1 Knapsack Problems", 1997).
//!
//! Where values follow weights closely, Dantzig's bound is loose by a fraction of an item. But no
//! choice that fits has more items than the lightest ones make, and none that is good enough has
//! fewer than the most valuable ones make. Pricing that limit in is a Lagrangian relaxation. Any
//! price gives a true bound, so the search for a good one need not be exact.

use super::ranking::{Load, product};
use crate::Meter;

/// A value that no choice of `items` exceeds, if it fits `capacity` and is worth at least `least`.
/// The items are useful ones, in order of efficiency.
pub(super) async fn bound(items: &[Load], capacity: i64, least: i64, meter: &Meter) -> Option<i64> {
    let greedy = how_many_fit(items.iter().map(|item| item.weight), capacity);
    let mut weights = Vec::from_iter(items.iter().map(|item| item.weight));
    weights.sort_unstable();
    let most = how_many_fit(weights.into_iter(), capacity);
    let mut values = Vec::from_iter(items.iter().map(|item| item.value));
    values.sort_unstable();
    let fewest = how_many_fit(values.iter().rev().copied(), least - 1) + 1;
    meter.spend(16 * items.len()).await;

    // The fractional optimum has between `greedy` and `greedy + 1` items, so no other limit helps.
    let greatest = *values.last()?;
    // So that the priced values still add up within 64 bits.
    let most_price = (1 << 61) / (items.len() as i64 + 1);
    let (limit, mut low, mut high) = match () {
        () if most == greedy => (most, 0, greatest.min(most_price)),
        () if fewest > greedy => (fewest, -capacity.max(greatest).min(most_price), 0),
        () => return None,
    };
    let mut best = i128::MAX;
    let mut priced = Vec::with_capacity(items.len());
    while low <= high {
        let price = low + (high - low) / 2;
        priced.clear();
        let less_price = items.iter().map(|item| Load { value: item.value - price, ..*item });
        priced.extend(less_price.filter(|item| item.value > 0));
        let (value, whole_items) = fractional_optimum(&mut priced, capacity);
        best = best.min(i128::from(value) + product(price, limit as i64));
        if whole_items >= limit {
            low = price + 1
        } else {
            high = price - 1
        }
        meter.spend(8 * items.len()).await;
    }
    i64::try_from(best).ok()
}

fn how_many_fit(amounts: impl Iterator<Item = i64>, mut room: i64) -> usize {
    let fits = |amount: &i64| {
        room -= amount;
        room >= 0
    };
    amounts.take_while(fits).count()
}

/// Dantzig's bound, and how many whole items it takes. It halves the items instead of sorting them.
fn fractional_optimum(mut items: &mut [Load], mut room: i64) -> (i64, usize) {
    let mut value = 0;
    let mut taken = 0;
    while !items.is_empty() {
        let by_efficiency =
            |a: &Load, b: &Load| product(b.value, a.weight).cmp(&product(a.value, b.weight));
        let (better, &mut middle, worse) =
            items.select_nth_unstable_by(items.len() / 2, by_efficiency);
        let total = better.iter().fold(Load::default(), |total, &item| total + item);
        if total.weight > room {
            items = better;
            continue;
        }
        room -= total.weight;
        value += total.value;
        taken += better.len();
        if middle.weight > room {
            return (
                value + (product(room, middle.value) / i128::from(middle.weight)) as i64,
                taken,
            );
        }
        room -= middle.weight;
        value += middle.value;
        taken += 1;
        items = worse;
    }
    (value, taken)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::problems::knapsack::ranking::Ranking;

    #[test]
    fn no_good_choice_exceeds_the_bound_and_it_often_beats_dantzigs() {
        let mut tighter = 0;
        for seed in 0..300 {
            let mut random = fastrand::Rng::with_seed(seed);
            let offset = random.i64(-9..10);
            let mut item = |_| {
                let weight = random.i64(12..60);
                Load { weight, value: weight + offset + random.i64(0..2) }
            };
            let items = Vec::from_iter((0..9).map(&mut item));
            let capacity = random.i64(60..200);
            let total = |mask: u32| {
                let chosen = (0..9).filter(|bit| mask >> bit & 1 == 1);
                chosen.fold(Load::default(), |total, bit| total + items[bit])
            };
            let fitting = (0..1 << 9).map(total).filter(|total| total.weight <= capacity);
            let optimum = fitting.map(|total| total.value).max().unwrap();
            Meter::run(async |meter| {
                let ranking = Ranking::new(items.clone(), capacity, meter).await;
                let least = optimum - random.i64(0..5);
                if let Some(bound) = bound(&ranking.items, capacity, least, meter).await {
                    assert!(bound >= optimum, "seed {seed}");
                    tighter += usize::from(bound < ranking.bound(0..9, capacity));
                }
            });
        }
        assert!(tighter > 50, "{tighter}");
    }
}
