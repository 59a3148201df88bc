//! 512-bit lanes, with the instructions that pack them.

use std::arch::x86_64::*;
use std::marker::PhantomData;

use super::{CountTask, Counted, Lanes, Word, intrinsics};

/// Proof that the CPU has AVX-512 for words, and if `VBMI2`, the extension that packs narrow ones.
/// The field is private, so every value stems from `detect`.
#[derive(Clone, Copy, Debug)]
pub struct Avx512<const VBMI2: bool, W = ()>(PhantomData<W>);

impl<const VBMI2: bool> Avx512<VBMI2> {
    pub(super) fn detect() -> Option<Self> {
        let is_there = is_x86_feature_detected!("avx512f")
            && is_x86_feature_detected!("avx512bw")
            && is_x86_feature_detected!("popcnt")
            && (!VBMI2 || is_x86_feature_detected!("avx512vbmi2"));
        is_there.then_some(Self(PhantomData))
    }

    pub(super) fn run<W: Word>(self, count: CountTask<W>) -> Counted
    where
        Avx512<VBMI2, W>: Lanes<Word = W>,
    {
        #[target_feature(enable = "avx512f,avx512bw,avx512vbmi2,popcnt")]
        fn with_vbmi2<L: Lanes>(count: CountTask<L::Word>, lanes: L) -> Counted {
            count.run(lanes)
        }
        #[target_feature(enable = "avx512f,avx512bw,popcnt")]
        fn without_vbmi2<L: Lanes>(count: CountTask<L::Word>, lanes: L) -> Counted {
            count.run(lanes)
        }
        let lanes = Avx512(PhantomData);
        // SAFETY: `self` exists only if `detect` found these features.
        unsafe { if VBMI2 { with_vbmi2(count, lanes) } else { without_vbmi2(count, lanes) } }
    }
}

impl<const VBMI2: bool> Avx512<VBMI2, u32> {
    /// Moves the `kept` lanes of each vector to its front.
    #[inline(always)]
    fn compress(self, vectors: [__m512i; 4], kept: u16) -> [__m512i; 4] {
        let mut packed = vectors;
        for vector in &mut packed {
            // SAFETY: `self` proves AVX-512. Merging into the source avoids a false dependency on
            // AMD's cores.
            *vector = unsafe { _mm512_mask_compress_epi32(*vector, kept, *vector) };
        }
        packed
    }
}

/// For each length, the 16-bit lanes of a pair of vectors that hold so many of the first one's
/// 32-bit numbers, and then all of the second one's.
static JOINS: [[u16; 32]; 17] = {
    let mut joins = [[0; 32]; 17];
    let mut entry = 0;
    while entry < 17 * 32 {
        let (length, lane) = (entry / 32, entry % 32);
        let source = if lane < length { lane } else { 16 + (lane - length) % 16 };
        joins[length][lane] = 2 * source as u16;
        entry += 1;
    }
    joins
};

impl<const VBMI2: bool> Avx512<VBMI2, u16> {
    /// Moves the `kept` lanes of each vector to its front.
    ///
    /// Without VBMI2 only 32-bit lanes can be compressed. So it compresses the positions of each
    /// half's lanes, joins the two lists, and permutes all four vectors by them.
    #[inline(always)]
    fn compress(self, vectors: [__m512i; 4], kept: u32) -> [__m512i; 4] {
        let mut packed = vectors;
        // SAFETY: `self` proves AVX-512 for words, and VBMI2 where that is used.
        unsafe {
            if VBMI2 {
                for vector in &mut packed {
                    *vector = _mm512_mask_compress_epi16(*vector, kept, *vector);
                }
                return packed;
            }
            let low = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
            let high = _mm512_add_epi32(low, _mm512_set1_epi32(16));
            let low = _mm512_maskz_compress_epi32(kept as u16, low);
            let high = _mm512_maskz_compress_epi32((kept >> 16) as u16, high);
            let join = JOINS[(kept as u16).count_ones() as usize].as_ptr();
            let order = _mm512_permutex2var_epi16(low, _mm512_loadu_si512(join.cast()), high);
            for vector in &mut packed {
                *vector = _mm512_permutexvar_epi16(order, *vector);
            }
        }
        packed
    }
}

/// The two widths differ only in the names of their instructions.
macro_rules! lanes {
    ($word:ty: $splat:ident, $min:ident, $sub:ident, $left:ident, $right:ident,
     $equal:ident, $keep:ident, $test:ident) => {
        impl<const VBMI2: bool> Lanes for Avx512<VBMI2, $word> {
            type Word = $word;
            type Vector = __m512i;
            type Shift = __m512i;
            const COUNT: usize = size_of::<__m512i>() / size_of::<$word>();

            intrinsics! {
                fn splat(bits: u32) -> __m512i = $splat(bits as _);
                // A count in each lane is the faster kind of shift, but the compiler turns it into
                // the slower kind if it can see that the counts are equal.
                fn shift(distance: u32) -> __m512i = std::hint::black_box($splat(distance as _));
                fn and(a: __m512i, b: __m512i) -> __m512i = _mm512_and_si512(a, b);
                fn and_not(a: __m512i, b: __m512i) -> __m512i = _mm512_andnot_si512(b, a);
                fn or(a: __m512i, b: __m512i) -> __m512i = _mm512_or_si512(a, b);
                fn min(a: __m512i, b: __m512i) -> __m512i = $min(a, b);
                fn decrement(a: __m512i) -> __m512i = $sub(a, $splat(1));
                fn shift_left(a: __m512i, by: __m512i) -> __m512i = $left(a, by);
                fn shift_right(a: __m512i, by: __m512i) -> __m512i = $right(a, by);
                fn keep_where_equal(value: __m512i, a: __m512i, b: __m512i) -> __m512i =
                    $keep($equal(a, b), value);
            }

            #[inline(always)]
            fn load<const N: usize>(self, arrays: &[[$word; N]; 4], at: usize) -> [__m512i; 4] {
                assert!(at <= N - Self::COUNT);
                arrays.each_ref().map(|array| {
                    // SAFETY: the assertion keeps a whole vector from `at` within the array.
                    unsafe { array.as_ptr().add(at).cast::<__m512i>().read_unaligned() }
                })
            }

            #[inline(always)]
            fn pack<const N: usize>(
                self,
                vectors: [__m512i; 4],
                keep: __m512i,
                arrays: &mut [[$word; N]; 4],
                at: usize,
            ) -> usize {
                assert!(at <= N - Self::COUNT);
                // SAFETY: `self` proves the features, and a whole vector from `at` lies within each
                // array.
                unsafe {
                    let kept = $test(keep, keep);
                    for (packed, array) in self.compress(vectors, kept).into_iter().zip(arrays) {
                        array.as_mut_ptr().add(at).cast::<__m512i>().write_unaligned(packed);
                    }
                    kept.count_ones() as usize
                }
            }
        }
    };
}

lanes!(u16: _mm512_set1_epi16, _mm512_min_epu16, _mm512_sub_epi16, _mm512_sllv_epi16,
    _mm512_srlv_epi16, _mm512_cmpeq_epi16_mask, _mm512_maskz_mov_epi16, _mm512_test_epi16_mask);
lanes!(u32: _mm512_set1_epi32, _mm512_min_epu32, _mm512_sub_epi32, _mm512_sllv_epi32,
    _mm512_srlv_epi32, _mm512_cmpeq_epi32_mask, _mm512_maskz_mov_epi32, _mm512_test_epi32_mask);
