//! SIMD on eight joints at a time. Storage is plain floats, and the instruction set is picked at run time.
//!
//! Every function that takes a SIMD type is inlined, so that it compiles for its caller's instruction set. Nothing uses a
//! fused multiply-add, which rounds differently and which WebAssembly and older processors lack.

use fearless_simd::{f32x8, prelude::*};

/// How many joints or morphs are processed at once.
pub const LANES: usize = 8;

/// One component of eight joints, or eight morph weights, as stored in memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(32))]
pub struct Lanes(pub [f32; LANES]);

impl Lanes {
    /// Returns lanes that all hold `value`.
    pub const fn splat(value: f32) -> Self {
        Self([value; LANES])
    }

    /// Loads the lanes into a SIMD register.
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> f32x8<S> {
        f32x8::load_array_ref(simd, &self.0)
    }
}

/// Eight vectors of `N` components, in SIMD registers. With `N` = 4 they are quaternions, as x, y, z, w.
#[derive(Clone, Copy)]
pub struct Wide<S: Simd, const N: usize>(pub [f32x8<S>; N]);

// These are plain loops over indices, since an iterator's adapters are not always inlined, and then every register is
// spilled.
#[allow(clippy::needless_range_loop)]
impl<S: Simd, const N: usize> Wide<S, N> {
    /// Loads one component from each of the first `N` rows.
    #[inline(always)]
    pub fn load(simd: S, rows: &[Lanes]) -> Self {
        let (rows, mut wide) = (&rows[..N], [f32x8::splat(simd, 0.0); N]);
        for at in 0..N {
            wide[at] = rows[at].load(simd);
        }
        Self(wide)
    }

    /// Stores one component in each of the first `N` rows.
    #[inline(always)]
    pub fn store(self, rows: &mut [Lanes]) {
        let rows = &mut rows[..N];
        for at in 0..N {
            self.0[at].store_array(&mut rows[at].0);
        }
    }

    /// Multiplies each vector by its lane of `factor`.
    #[inline(always)]
    pub fn scaled(mut self, factor: f32x8<S>) -> Self {
        for at in 0..N {
            self.0[at] *= factor;
        }
        self
    }

    /// Returns `self + other * factor`.
    #[inline(always)]
    pub fn plus_scaled(mut self, other: Self, factor: f32x8<S>) -> Self {
        for at in 0..N {
            self.0[at] += other.0[at] * factor;
        }
        self
    }

    /// Interpolates each vector linearly toward `to`, by its lane of `weight`.
    #[inline(always)]
    pub fn lerp(mut self, to: Self, weight: f32x8<S>) -> Self {
        for at in 0..N {
            self.0[at] += (to.0[at] - self.0[at]) * weight;
        }
        self
    }

    /// Returns the dot product of each pair of vectors.
    #[inline(always)]
    pub fn dot(self, other: Self) -> f32x8<S> {
        let mut sum = self.0[0] * other.0[0];
        for at in 1..N {
            sum += self.0[at] * other.0[at];
        }
        sum
    }

    /// Returns the factor that nearly normalizes each vector, by one step of Newton's method, with no root or division.
    /// A length within 1% of 1 ends within 0.02%.
    #[inline(always)]
    pub fn to_nearly_unit(self) -> f32x8<S> {
        self.dot(self) * -0.5 + 1.5
    }

    /// Scales each vector to unit length. A zero vector stays zero.
    #[inline(always)]
    pub fn normalized(self) -> Self {
        self.scaled(self.dot(self).max(1e-30).sqrt().recip())
    }
}

/// Transposes the 4 by 4 matrix in the low halves of four vectors, and the one in their high halves. Nothing crosses
/// between the halves, which would cost twice as much.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub fn transpose_halves<S: Simd>(simd: S, [a, b, c, d]: [f32x8<S>; 4]) -> [f32x8<S>; 4] {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2() {
        use std::arch::x86_64::{__m256, _mm256_unpackhi_ps, _mm256_unpacklo_ps};
        fearless_simd::kernel!(
            #[inline(always)]
            fn zipped(_avx2: Avx2, a: __m256, b: __m256) -> [__m256; 2] {
                [_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b)]
            }
        );
        let [a, b, c, d]: [__m256; 4] =
            bytemuck::cast::<[[f32; LANES]; 4], _>([a.into(), b.into(), c.into(), d.into()]);
        let ([ac_low, ac_high], [bd_low, bd_high]) = (zipped(avx2, a, c), zipped(avx2, b, d));
        let [a, b, c, d] = bytemuck::cast([zipped(avx2, ac_low, bd_low), zipped(avx2, ac_high, bd_high)]);
        return Wide::<S, 4>::load(simd, &[Lanes(a), Lanes(b), Lanes(c), Lanes(d)]).0;
    }

    #[inline(always)]
    fn zipped<S: Simd>(a: f32x8<S>, b: f32x8<S>) -> [f32x8<S>; 2] {
        let ((a_low, a_high), (b_low, b_high)) = (a.split(), b.split());
        [a_low.zip_low(b_low).combine(a_high.zip_low(b_high)), a_low.zip_high(b_low).combine(a_high.zip_high(b_high))]
    }
    let ([ac_low, ac_high], [bd_low, bd_high]) = (zipped(a, c), zipped(b, d));
    let ([first, second], [third, fourth]) = (zipped(ac_low, bd_low), zipped(ac_high, bd_high));
    [first, second, third, fourth]
}

#[cfg(test)]
mod tests {
    use super::*;
    use fearless_simd::{Level, dispatch};

    #[test]
    fn halves_are_transposed_alike_by_every_instruction_set() {
        let rows = [0.0, 10.0, 20.0, 30.0].map(|row| Lanes(std::array::from_fn(|lane| row + lane as f32)));
        for level in [Level::new(), Level::baseline()] {
            let second: [f32; LANES] =
                dispatch!(level, simd => transpose_halves(simd, Wide::load(simd, &rows).0)[1].into());
            assert_eq!(second, [1.0, 11.0, 21.0, 31.0, 5.0, 15.0, 25.0, 35.0]);
        }
    }

    #[test]
    fn normalising_keeps_zero_and_makes_the_rest_unit() {
        let mut rows = [Lanes::splat(0.0); 2];
        (rows[0].0[1], rows[1].0[1]) = (3.0, 4.0);
        dispatch!(Level::new(), simd => Wide::<_, 2>::load(simd, &rows).normalized().store(&mut rows));
        assert_eq!((rows[0].0[0], rows[1].0[0]), (0.0, 0.0));
        assert!((rows[0].0[1] - 0.6).abs() < 1e-6 && (rows[1].0[1] - 0.8).abs() < 1e-6);
    }
}
