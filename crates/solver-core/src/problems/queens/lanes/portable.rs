//! Lanes as small arrays, which the compiler maps to whatever vectors the target always has.

use std::array;
use std::marker::PhantomData;

use super::{Lanes, Word};

const COUNT: usize = 8;

#[derive(Clone, Copy, Default)]
pub struct Portable<W>(PhantomData<W>);

#[inline(always)]
fn map<W: Word>(a: [W; COUNT], b: [W; COUNT], operation: impl Fn(u32, u32) -> u32) -> [W; COUNT] {
    array::from_fn(|lane| W::truncate(operation(a[lane].into(), b[lane].into())))
}

impl<W: Word> Lanes for Portable<W> {
    type Word = W;
    type Vector = [W; COUNT];
    type Shift = u32;
    const COUNT: usize = COUNT;

    #[inline(always)]
    fn splat(self, bits: u32) -> Self::Vector {
        [W::truncate(bits); COUNT]
    }

    #[inline(always)]
    fn shift(self, distance: u32) -> u32 {
        distance % (8 * size_of::<W>() as u32)
    }

    #[inline(always)]
    fn and(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        map(a, b, |a, b| a & b)
    }

    #[inline(always)]
    fn and_not(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        map(a, b, |a, b| a & !b)
    }

    #[inline(always)]
    fn or(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        map(a, b, |a, b| a | b)
    }

    #[inline(always)]
    fn min(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        map(a, b, u32::min)
    }

    #[inline(always)]
    fn decrement(self, a: Self::Vector) -> Self::Vector {
        map(a, a, |a, _| a.wrapping_sub(1))
    }

    #[inline(always)]
    fn shift_left(self, a: Self::Vector, by: u32) -> Self::Vector {
        map(a, a, |a, _| a << by)
    }

    #[inline(always)]
    fn shift_right(self, a: Self::Vector, by: u32) -> Self::Vector {
        map(a, a, |a, _| a >> by)
    }

    #[inline(always)]
    fn keep_where_equal(self, value: [W; COUNT], a: [W; COUNT], b: [W; COUNT]) -> [W; COUNT] {
        self.and(value, map(a, b, |a, b| if a == b { u32::MAX } else { 0 }))
    }

    #[inline(always)]
    fn load<const N: usize>(self, arrays: &[[W; N]; 4], at: usize) -> [Self::Vector; 4] {
        arrays.each_ref().map(|array| *array[at..].first_chunk().expect("room for a vector"))
    }

    #[inline(always)]
    fn pack<const N: usize>(
        self,
        vectors: [Self::Vector; 4],
        keep: Self::Vector,
        arrays: &mut [[W; N]; 4],
        at: usize,
    ) -> usize {
        let mut targets = arrays.each_mut().map(|array| &mut array[at..at + COUNT]);
        let mut kept = 0;
        for lane in 0..COUNT {
            for (target, vector) in targets.iter_mut().zip(&vectors) {
                target[kept % COUNT] = vector[lane];
            }
            kept += usize::from(keep[lane].into() != 0);
        }
        kept
    }
}
