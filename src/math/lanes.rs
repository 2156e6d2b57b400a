//! Eight joints at a time. Storage is plain floats; the instruction set is picked at run time.
//!
//! Every function that takes a SIMD type is inlined, so that it compiles for its caller's instruction set.

use fearless_simd::{f32x8, prelude::*};

pub const LANES: usize = 8;

/// One component of eight joints, or eight morph weights.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, align(32))]
pub struct Lanes(pub [f32; LANES]);

impl Lanes {
    pub const fn splat(value: f32) -> Self {
        Self([value; LANES])
    }

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> f32x8<S> {
        f32x8::load_array_ref(simd, &self.0)
    }
}

/// Eight vectors of `N` components. With `N` = 4 they are quaternions, as x, y, z, w.
#[derive(Clone, Copy)]
pub struct Wide<S: Simd, const N: usize>(pub [f32x8<S>; N]);

// Plain loops over indices, since an iterator's adapters are not always inlined, and then every register is spilled.
#[allow(clippy::needless_range_loop)]
impl<S: Simd, const N: usize> Wide<S, N> {
    #[inline(always)]
    pub fn load(simd: S, rows: &[Lanes]) -> Self {
        let (rows, mut wide) = (&rows[..N], [f32x8::splat(simd, 0.0); N]);
        for at in 0..N {
            wide[at] = rows[at].load(simd);
        }
        Self(wide)
    }

    #[inline(always)]
    pub fn store(self, rows: &mut [Lanes]) {
        let rows = &mut rows[..N];
        for at in 0..N {
            self.0[at].store_array(&mut rows[at].0);
        }
    }

    #[inline(always)]
    pub fn scaled(mut self, factor: f32x8<S>) -> Self {
        for at in 0..N {
            self.0[at] *= factor;
        }
        self
    }

    /// `self + other * factor`.
    #[inline(always)]
    pub fn plus_scaled(mut self, other: Self, factor: f32x8<S>) -> Self {
        for at in 0..N {
            self.0[at] = other.0[at].mul_add(factor, self.0[at]);
        }
        self
    }

    #[inline(always)]
    pub fn lerp(mut self, to: Self, weight: f32x8<S>) -> Self {
        for at in 0..N {
            self.0[at] = (to.0[at] - self.0[at]).mul_add(weight, self.0[at]);
        }
        self
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> f32x8<S> {
        let mut sum = self.0[0] * other.0[0];
        for at in 1..N {
            sum = self.0[at].mul_add(other.0[at], sum);
        }
        sum
    }

    /// One step of Newton's method, with no root or division. From a length within 1% of 1 it ends within 0.02%.
    #[inline(always)]
    pub fn nearly_unit_normalized(self) -> Self {
        self.scaled(self.dot(self).mul_add(-0.5, 1.5))
    }

    /// Unit length; zero stays zero.
    #[inline(always)]
    pub fn normalized(self) -> Self {
        self.scaled(self.dot(self).max(1e-30).sqrt().recip())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use fearless_simd::{Level, dispatch};

    #[test]
    fn normalising_keeps_zero_and_makes_the_rest_unit() {
        let mut rows = [Lanes::splat(0.0); 2];
        (rows[0].0[1], rows[1].0[1]) = (3.0, 4.0);
        dispatch!(Level::new(), simd => Wide::<_, 2>::load(simd, &rows).normalized().store(&mut rows));
        assert_eq!((rows[0].0[0], rows[1].0[0]), (0.0, 0.0));
        assert!((rows[0].0[1] - 0.6).abs() < 1e-6 && (rows[1].0[1] - 0.8).abs() < 1e-6);
    }
}
