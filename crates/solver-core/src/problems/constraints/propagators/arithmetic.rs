//! Arithmetic that is not linear.

use super::{Event, Int, Narrowed, Propagator, Store, watch};
use crate::problems::constraints::store::{Conflict, ensure};
use crate::problems::constraints::terms::MAX_VALUE;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operation {
    Times,
    /// Rounds towards zero.
    Divide,
    /// Has the sign of the dividend.
    Remainder,
    /// A negative exponent gives the reciprocal, rounded towards zero.
    Power,
    /// Of the first operand.
    Abs,
}

type Span = (i128, i128);

fn hull(values: impl IntoIterator<Item = i128>) -> Option<Span> {
    values.into_iter().map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

/// The ends of the negative and of the positive part of a span.
fn divisors((min, max): Span) -> impl Iterator<Item = i128> + Clone {
    [min, -1, 1, max].into_iter().filter(move |&value| value != 0 && (min..=max).contains(&value))
}

fn magnitude((min, max): Span) -> i128 {
    max.max(-min)
}

impl Operation {
    /// `None` if it is undefined, or too large for any variable.
    pub fn apply(self, x: i64, y: i64) -> Option<i64> {
        match self {
            Self::Times => x.checked_mul(y),
            Self::Divide => x.checked_div(y),
            Self::Remainder => x.checked_rem(y),
            Self::Abs => x.checked_abs(),
            Self::Power if x.abs() == 1 => Some(if y % 2 == 0 { 1 } else { x }),
            Self::Power if y < 0 => (x != 0).then_some(0),
            Self::Power => x.checked_pow(y.min(64) as u32),
        }
    }

    /// Bounds on the result, or `None` if it is never defined.
    pub fn range(self, x: (i64, i64), y: (i64, i64)) -> Option<Span> {
        let (x, y): (Span, Span) = ((x.0.into(), x.1.into()), (y.0.into(), y.1.into()));
        match self {
            Self::Times => hull([x.0 * y.0, x.0 * y.1, x.1 * y.0, x.1 * y.1]),
            Self::Divide => hull(divisors(y).flat_map(|y| [x.0 / y, x.1 / y])),
            Self::Remainder => {
                let most = Some(magnitude(y) - 1).filter(|&most| most >= 0)?;
                Some((x.0.clamp(-most, 0), x.1.clamp(0, most)))
            }
            Self::Abs => Some((x.0.max(-x.1).max(0), magnitude(x))),
            Self::Power => {
                let most = magnitude(x).max(1).saturating_pow(y.1.clamp(0, 127) as u32);
                Some((if x.0 < 0 { -most } else { 0 }, most))
            }
        }
    }
}

pub struct Arithmetic {
    pub operation: Operation,
    pub x: Int,
    pub y: Int,
    pub result: Int,
}

fn span(store: &Store, x: Int) -> Span {
    (store.min(x).into(), store.max(x).into())
}

fn confine(store: &mut Store, x: Int, (min, max): Span) -> Narrowed {
    let clamp = |value: i128| value.clamp((-MAX_VALUE - 1).into(), (MAX_VALUE + 1).into()) as i64;
    store.set_bounds(x, clamp(min), clamp(max))
}

impl Arithmetic {
    /// Narrows one factor of a product, given the other.
    fn divide(&self, store: &mut Store, factor: Int, other: Int) -> Narrowed {
        if store.contains(self.result, 0) && store.contains(other, 0) {
            return Ok(());
        }
        let product = span(store, self.result);
        let pairs = divisors(span(store, other))
            .flat_map(|by| [product.0, product.1].map(|it| (it * by.signum(), by.abs())));
        let least = pairs.clone().map(|(product, by)| -(-product).div_euclid(by)).min();
        let most = pairs.map(|(product, by)| product.div_euclid(by)).max();
        confine(store, factor, least.zip(most).ok_or(Conflict)?)
    }

    fn narrow_operands(&self, store: &mut Store) -> Narrowed {
        let Self { x, y, result, .. } = *self;
        let (z, most) = (span(store, result), magnitude(span(store, y)));
        match self.operation {
            Operation::Times if x == y => {
                let root = z.1.max(0).isqrt();
                confine(store, x, (-root, root))?;
                store.set_min(result, 0)?;
                self.divide(store, x, y)
            }
            Operation::Times => self.divide(store, x, y).and_then(|()| self.divide(store, y, x)),
            Operation::Divide => {
                store.remove(y, 0)?;
                let products = Operation::Times
                    .range(store.bounds(result), store.bounds(y))
                    .ok_or(Conflict)?;
                // The remainder lies on the dividend's side of the product.
                let (below, above) = (
                    if products.0 > 0 { 0 } else { most - 1 },
                    if products.1 < 0 { 0 } else { most - 1 },
                );
                confine(store, x, (products.0 - below, products.1 + above))
            }
            Operation::Remainder => {
                store.remove(y, 0)?;
                confine(
                    store,
                    x,
                    (if z.0 > 0 { z.0 } else { i128::MIN }, if z.1 < 0 { z.1 } else { i128::MAX }),
                )?;
                let (min, max) = span(store, x);
                match store.is_fixed(y) && store.is_fixed(result) {
                    true => confine(
                        store,
                        x,
                        (min + (z.0 - min).rem_euclid(most), max - (max - z.0).rem_euclid(most)),
                    ),
                    false => Ok(()),
                }
            }
            Operation::Abs => {
                let (min, max) = span(store, x);
                confine(
                    store,
                    x,
                    (if min > -z.0 { z.0 } else { -z.1 }, if max < z.0 { -z.0 } else { z.1 }),
                )
            }
            Operation::Power => Ok(()),
        }
    }

    /// The absolute value of a small integer, exactly: its negative values are its word in reverse.
    fn fold_at_zero(&self, store: &mut Store) -> Narrowed {
        store.set_bounds(self.result, 0, 63)?;
        let (sizes, positive, negative) =
            (store.window(self.result, 0), store.window(self.x, 0), store.window(self.x, -63));
        store.remove_window(self.result, 0, !(positive | negative.reverse_bits()))?;
        store.remove_window(self.x, 0, !sizes)?;
        store.remove_window(self.x, -63, !sizes.reverse_bits())
    }

    /// With one operand fixed, tries each value of the other, if it has only a word of them.
    fn filter(&self, store: &mut Store, open: Int, apply: impl Fn(i64) -> Option<i64>) -> Narrowed {
        if store.max(open) - store.min(open) >= 64 {
            return Ok(());
        }
        let fits = |store: &Store, value: i64| {
            value.unsigned_abs() <= MAX_VALUE as u64 && store.contains(self.result, value)
        };
        store.retain(open, |store, value| apply(value).is_some_and(|it| fits(store, it)))
    }
}

impl Propagator for Arithmetic {
    fn propagate(&self, store: &mut Store) -> Narrowed {
        let Self { operation, x, y, result } = *self;
        if operation == Operation::Abs && store.min(x) > -64 && store.max(x) < 64 {
            return self.fold_at_zero(store);
        }
        let (a, b) = (store.value(x), store.value(y));
        if let (Some(a), Some(b)) = (a, b) {
            let value = operation.apply(a, b).ok_or(Conflict)?;
            return store.set_bounds(result, value, value);
        }
        confine(store, result, operation.range(store.bounds(x), store.bounds(y)).ok_or(Conflict)?)?;
        self.narrow_operands(store)?;
        match (a, b) {
            (Some(a), _) => self.filter(store, y, |b| operation.apply(a, b)),
            (_, Some(b)) => self.filter(store, x, |a| operation.apply(a, b)),
            _ => Ok(()),
        }
    }

    fn watches(&self) -> Vec<(Int, Event)> {
        watch(
            [&self.x, &self.y, &self.result],
            if self.operation == Operation::Abs { Event::Any } else { Event::Bounds },
        )
    }

    fn cost(&self) -> Option<usize> {
        Some(16)
    }
}

/// `result` is the greatest of `xs`, or the least.
pub struct Extremum {
    pub is_max: bool,
    pub xs: Vec<Int>,
    pub result: Int,
}

impl Propagator for Extremum {
    fn propagate(&self, store: &mut Store) -> Narrowed {
        // The least is the greatest in a mirror.
        let mirror = |(min, max): (i64, i64)| if self.is_max { (min, max) } else { (-max, -min) };
        let confine =
            |store: &mut Store, x, bounds| store.set_bounds(x, mirror(bounds).0, mirror(bounds).1);
        let all = self.xs.iter().map(|&x| mirror(store.bounds(x)));
        let bounds = all.reduce(|a, b| (a.0.max(b.0), a.1.max(b.1))).ok_or(Conflict)?;
        confine(store, self.result, bounds)?;
        let (min, max) = mirror(store.bounds(self.result));
        let (mut candidate, mut candidates) = (self.result, 0);
        for &x in &self.xs {
            confine(store, x, (-i64::MAX, max))?;
            if mirror(store.bounds(x)).1 >= min {
                (candidate, candidates) = (x, candidates + 1);
            }
        }
        if candidates == 1 { confine(store, candidate, (min, max)) } else { ensure(candidates > 1) }
    }

    fn watches(&self) -> Vec<(Int, Event)> {
        watch(self.xs.iter().chain([&self.result]), Event::Bounds)
    }
}
