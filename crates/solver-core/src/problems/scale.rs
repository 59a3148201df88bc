//! Fixed-point arithmetic: exact decimals as whole numbers of their smallest unit.

use crate::{Decimal, InvalidProblem};

/// The most that the numbers' magnitudes may add up to. It leaves room to add or subtract any two
/// sums, and a little more, in 64 bits.
const MAX_TOTAL: i128 = 1 << 61;

/// The unit in which a problem counts one kind of quantity, such as cents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scale {
    /// The places that it takes to write every number exactly.
    places: u32,
    /// The most decimal places that the user wrote. Results are shown with as many.
    shown: u32,
}

impl Scale {
    /// The scale of integers.
    pub const WHOLE: Self = Self { places: 0, shown: 0 };

    pub(crate) fn with_places(places: u32) -> Self {
        Self { places, shown: places }
    }

    /// Finds the scale of `numbers`, and converts them to its units. `field` gives the name of the
    /// number at an index, for an error. `bounds` are compared with sums but never added, so they
    /// need not be whole in these units.
    pub(crate) fn fit(
        numbers: impl Iterator<Item = Decimal> + Clone,
        bounds: &[Decimal],
        field: impl Fn(usize) -> String,
    ) -> Result<(Self, Vec<i64>), InvalidProblem> {
        // Normalising is slow, and tells nothing new of a number with no more places than so far.
        let places = numbers.clone().fold(0, |places, number| match number.scale() > places {
            true => places.max(number.normalize().scale()),
            false => places,
        });
        let written = numbers.clone().chain(bounds.iter().copied()).map(|number| number.scale());
        let scale = Self { places, shown: written.max().unwrap_or(0) };

        // A total must also fit a `Decimal` once it is padded to the places shown.
        let mut room = MAX_TOTAL.min(Decimal::MAX.mantissa() / 10i128.pow(scale.shown - places));
        let mut units = Vec::with_capacity(numbers.size_hint().0);
        for (index, number) in numbers.enumerate() {
            let whole = scale.floor(number);
            room = room.saturating_sub(whole.saturating_abs());
            if room < 0 {
                let cause = format!(
                    "{number} brings the total, at {} decimal places, past the 18 digits that \
                     exact arithmetic allows; use fewer places or a larger unit",
                    scale.shown
                );
                return Err(InvalidProblem::new(field(index), cause));
            }
            units.push(whole as i64);
        }
        Ok((scale, units))
    }

    pub(crate) fn places(self) -> u32 {
        self.places
    }

    /// The greatest whole number of units that is not more than `number`.
    pub fn floor(self, number: Decimal) -> i128 {
        match self.places.checked_sub(number.scale()) {
            Some(0) => number.mantissa(),
            Some(missing) => number.mantissa().saturating_mul(10i128.pow(missing)),
            None => number.mantissa().div_euclid(10i128.pow(number.scale() - self.places)),
        }
    }

    /// The least whole number of units that is not less than `number`.
    pub(crate) fn ceiling(self, number: Decimal) -> i128 {
        self.floor(-number).saturating_neg()
    }

    /// A number of units as a decimal, with as many places as the user wrote. A number too large
    /// for a [`Decimal`] gives the nearest that fits. No sum of the problem's numbers is so large.
    #[inline]
    pub fn decimal(self, units: i128) -> Decimal {
        // Every solution has totals, and from its parts a decimal is made without a call.
        let size = units.unsigned_abs().min(Decimal::MAX.mantissa() as u128);
        let [low, middle, high] = [0, 32, 64].map(|shift| (size >> shift) as u32);
        let mut decimal = Decimal::from_parts(low, middle, high, units < 0, self.places);
        if self.shown != self.places {
            decimal.rescale(self.shown);
        }
        decimal
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_decimal_from_parts_is_the_one_from_its_units() {
        let most = Decimal::MAX.mantissa();
        let sizes = [0, 1, 1205, 1 << 32, 1 << 64, most, most + 1, i128::MAX];
        for units in sizes.into_iter().flat_map(|size| [size, -size]) {
            for (places, shown) in [(0, 0), (2, 2), (1, 3), (28, 28)] {
                let mut plain = Decimal::from_i128_with_scale(units.clamp(-most, most), places);
                plain.rescale(shown);
                assert_eq!(Scale { places, shown }.decimal(units).to_string(), plain.to_string());
            }
        }
    }
}
