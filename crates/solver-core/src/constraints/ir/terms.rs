//! What constraints are made of.

use std::ops::Not;
use std::sync::Arc;

/// No value is further from zero. It leaves room to add an offset or two without overflow.
pub(crate) const MAX_VALUE: i64 = 1 << 61;

/// A variable plus a constant. Offsets cost nothing, and save a variable and a constraint each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Int {
    pub variable: u32,
    pub offset: i64,
}

impl Int {
    /// Variable 0 is always zero.
    pub const fn constant(value: i64) -> Self {
        Self { variable: 0, offset: value }
    }

    pub const fn of(variable: u32) -> Self {
        Self { variable, offset: 0 }
    }

    pub fn as_constant(self) -> Option<i64> {
        (self.variable == 0).then_some(self.offset)
    }

    pub fn plus(self, offset: i64) -> Self {
        Self { offset: self.offset + offset, ..self }
    }

    pub fn is(self, test: Test, value: i64) -> Literal {
        // Values out of range all behave alike, and these cannot overflow.
        let value = value.clamp(-MAX_VALUE - 1, MAX_VALUE + 1) - self.offset;
        Literal { variable: self.variable, test, value }
    }

    /// For an integer that is 0 or 1.
    pub fn is_true(self) -> Literal {
        self.is(Test::AtLeast, 1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Test {
    AtMost,
    AtLeast,
    Equal,
    Unequal,
}

impl Test {
    pub fn sign(self) -> &'static str {
        match self {
            Test::AtMost => "<=",
            Test::AtLeast => ">=",
            Test::Equal => "=",
            Test::Unequal => "!=",
        }
    }

    pub fn holds(self, a: i64, b: i64) -> bool {
        match self {
            Test::AtMost => a <= b,
            Test::AtLeast => a >= b,
            Test::Equal => a == b,
            Test::Unequal => a != b,
        }
    }
}

/// A comparison of one variable with a constant. It needs no Boolean variable of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Literal {
    pub variable: u32,
    pub test: Test,
    pub value: i64,
}

impl Literal {
    pub const TRUE: Self = Self { variable: 0, test: Test::Equal, value: 0 };
    pub const FALSE: Self = Self { variable: 0, test: Test::Unequal, value: 0 };

    pub fn subject(self) -> Int {
        Int::of(self.variable)
    }

    pub fn as_constant(self) -> Option<bool> {
        (self.variable == 0).then(|| self.test.holds(0, self.value))
    }
}

impl Not for Literal {
    type Output = Literal;

    #[inline]
    fn not(self) -> Literal {
        let (test, value) = match self.test {
            Test::AtMost => (Test::AtLeast, self.value + 1),
            Test::AtLeast => (Test::AtMost, self.value - 1),
            Test::Equal => (Test::Unequal, self.value),
            Test::Unequal => (Test::Equal, self.value),
        };
        Literal { test, value, ..self }
    }
}

/// A multiple of a variable, in a sum.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Term {
    pub variable: u32,
    pub coefficient: i64,
}

impl Term {
    pub fn subject(self) -> Int {
        Int::of(self.variable)
    }
}

/// How a sum stands to its bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Relation {
    AtMost,
    Equal,
    Unequal,
}

/// A set of integers, as ascending inclusive ranges with gaps between them.
#[derive(Clone, Debug)]
pub(crate) struct Set(pub Arc<[(i64, i64)]>);

impl Set {
    pub fn range(min: i64, max: i64) -> Self {
        let (min, max) = (min.max(-MAX_VALUE), max.min(MAX_VALUE));
        Self((min <= max).then_some((min, max)).into_iter().collect())
    }

    pub fn of(values: impl IntoIterator<Item = i64>) -> Self {
        let mut values =
            Vec::from_iter(values.into_iter().filter(|it| it.unsigned_abs() <= MAX_VALUE as u64));
        values.sort_unstable();
        Self(values.chunk_by(|a, b| b - a <= 1).map(|run| (run[0], run[run.len() - 1])).collect())
    }

    pub fn bounds(&self) -> Option<(i64, i64)> {
        Some((self.0.first()?.0, self.0.last()?.1))
    }

    /// The ranges that have a value from `min` to `max`.
    pub fn within(&self, min: i64, max: i64) -> &[(i64, i64)] {
        let later = &self.0[self.0.partition_point(|range| range.1 < min)..];
        &later[..later.partition_point(|range| range.0 <= max)]
    }

    pub fn complement(&self) -> Self {
        let starts = [-MAX_VALUE].into_iter().chain(self.0.iter().map(|range| range.1 + 1));
        let ends = self.0.iter().map(|range| range.0 - 1).chain([MAX_VALUE]);
        Self(starts.zip(ends).filter(|(start, end)| start <= end).collect())
    }
}
