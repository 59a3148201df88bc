//! The few vector operations that the counting kernel needs, for each instruction set.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod portable;

use std::sync::LazyLock;

use super::kernel::{CountTask, Counted};
use portable::Portable;

/// What one lane holds: a row of the board.
pub(super) trait Word: Copy + Default + Into<u32> {
    fn truncate(bits: u32) -> Self;
}

impl Word for u16 {
    #[inline(always)]
    fn truncate(bits: u32) -> Self {
        bits as u16
    }
}

impl Word for u32 {
    #[inline(always)]
    fn truncate(bits: u32) -> Self {
        bits
    }
}

/// Operations on all the lanes of a vector. Having a value of the type proves that the CPU has them.
pub(super) trait Lanes: Copy {
    type Word: Word;
    type Vector: Copy;
    /// A distance to shift by, in the form that the instructions want.
    type Shift: Copy;
    const COUNT: usize;

    fn splat(self, bits: u32) -> Self::Vector;
    /// `distance` is less than the width of a word.
    fn shift(self, distance: u32) -> Self::Shift;
    fn and(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// `a & !b`.
    fn and_not(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn or(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn min(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn decrement(self, a: Self::Vector) -> Self::Vector;
    fn shift_left(self, a: Self::Vector, by: Self::Shift) -> Self::Vector;
    fn shift_right(self, a: Self::Vector, by: Self::Shift) -> Self::Vector;
    /// `value` in the lanes where `a` equals `b`, and zero in the others.
    fn keep_where_equal(
        self,
        value: Self::Vector,
        a: Self::Vector,
        b: Self::Vector,
    ) -> Self::Vector;

    /// A vector from each array, beginning at index `at`.
    fn load<const N: usize>(self, arrays: &[[Self::Word; N]; 4], at: usize) -> [Self::Vector; 4];

    /// Writes the lanes in which `keep` is not zero next to each other, from index `at` of each
    /// array, and returns how many there are. It may overwrite up to a whole vector.
    fn pack<const N: usize>(
        self,
        vectors: [Self::Vector; 4],
        keep: Self::Vector,
        arrays: &mut [[Self::Word; N]; 4],
        at: usize,
    ) -> usize;
}

/// Defines methods of [`Lanes`] that are one expression of intrinsics on registers.
#[cfg(target_arch = "x86_64")]
macro_rules! intrinsics {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name(self, $($argument: $type),*) -> $result {
            // SAFETY: `self` exists only if the CPU has the instructions, and they touch no memory.
            unsafe { $body }
        }
    )*};
}
#[cfg(target_arch = "x86_64")]
use intrinsics;

/// An instruction set that this CPU has.
#[derive(Clone, Copy, Debug)]
pub(super) enum Isa {
    #[cfg(target_arch = "x86_64")]
    Avx512(avx512::Avx512<true>),
    #[cfg(target_arch = "x86_64")]
    Avx512Bw(avx512::Avx512<false>),
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Avx2),
    Portable,
}

impl Isa {
    /// All of them, fastest first, with the names that `CLEW_SIMD` takes.
    pub fn available() -> impl Iterator<Item = (&'static str, Isa)> {
        let candidates = [
            #[cfg(target_arch = "x86_64")]
            ("avx512", avx512::Avx512::detect().map(Isa::Avx512)),
            #[cfg(target_arch = "x86_64")]
            ("avx512bw", avx512::Avx512::detect().map(Isa::Avx512Bw)),
            #[cfg(target_arch = "x86_64")]
            ("avx2", avx2::Avx2::detect().map(Isa::Avx2)),
            ("portable", Some(Isa::Portable)),
        ];
        candidates.into_iter().filter_map(|(name, isa)| Some((name, isa?)))
    }

    /// The fastest, unless `CLEW_SIMD` names another, as the benchmarks do.
    pub fn best() -> Isa {
        static BEST: LazyLock<Isa> = LazyLock::new(|| {
            let wanted = std::env::var("CLEW_SIMD").unwrap_or_default();
            let named = Isa::available().find(|(name, _)| *name == wanted);
            named.or(Isa::available().next()).map_or(Isa::Portable, |(_, isa)| isa)
        });
        *BEST
    }

    pub fn with_narrow_lanes(self, count: CountTask<u16>) -> Counted {
        match self {
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512(cpu) => cpu.run(count),
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512Bw(cpu) => cpu.run(count),
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2(cpu) => cpu.run(count),
            Isa::Portable => count.run(Portable::default()),
        }
    }

    pub fn with_wide_lanes(self, count: CountTask<u32>) -> Counted {
        match self {
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512(cpu) => cpu.run(count),
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512Bw(cpu) => cpu.run(count),
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2(cpu) => cpu.run(count),
            Isa::Portable => count.run(Portable::default()),
        }
    }
}
