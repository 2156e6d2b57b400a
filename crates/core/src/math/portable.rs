//! Transcendental functions that give the same bits on every system.
//!
//! The standard library's call the system's C library, whose last bits differ. A ragdoll's fall grows one such bit into
//! centimetres, so `clippy.toml` forbids those. `powi` differs too, on Windows, for any power but 2, so those are
//! written as products, or with [`Portable::portable_powi`].

use libm::Libm;
use std::ops::Mul;

macro_rules! portable_functions {
    ($($(#[$doc:meta])* fn $name:ident($($other:ident)?) -> $output:ty = $function:ident;)*) => {
        /// The functions of `f32` and `f64` that IEEE 754 does not fix, computed by the `libm` crate.
        pub trait Portable: Copy + From<f32> + Mul<Output = Self> {
            $($(#[$doc])* fn $name(self $(, $other: Self)?) -> $output;)*

            /// This to a whole power, by repeated squaring.
            fn portable_powi(self, mut power: usize) -> Self {
                let (mut product, mut square) = (Self::from(1.0), self);
                while power > 0 {
                    if power % 2 == 1 {
                        product = product * square;
                    }
                    square = square * square;
                    power /= 2;
                }
                product
            }
        }

        impl Portable for f32 {
            $(#[inline] fn $name(self $(, $other: Self)?) -> $output { Libm::<f32>::$function(self $(, $other)?) })*
        }

        impl Portable for f64 {
            $(#[inline] fn $name(self $(, $other: Self)?) -> $output { Libm::<f64>::$function(self $(, $other)?) })*
        }
    };
}

portable_functions! {
    /// The sine of an angle in radians.
    fn portable_sin() -> Self = sin;
    /// The cosine of an angle in radians.
    fn portable_cos() -> Self = cos;
    /// The sine and the cosine of an angle in radians.
    fn portable_sin_cos() -> (Self, Self) = sincos;
    /// The tangent of an angle in radians.
    fn portable_tan() -> Self = tan;
    /// The arcsine, in radians.
    fn portable_asin() -> Self = asin;
    /// The arccosine, in radians.
    fn portable_acos() -> Self = acos;
    /// The angle in radians of the point whose Y this is.
    fn portable_atan2(x) -> Self = atan2;
    /// The hyperbolic tangent.
    fn portable_tanh() -> Self = tanh;
    /// e to this power.
    fn portable_exp() -> Self = exp;
    /// 2 to this power.
    fn portable_exp2() -> Self = exp2;
    /// The natural logarithm.
    fn portable_ln() -> Self = log;
    /// The natural logarithm of 1 more than this.
    fn portable_ln_1p() -> Self = log1p;
    /// The logarithm to base 2.
    fn portable_log2() -> Self = log2;
    /// The logarithm to base 10.
    fn portable_log10() -> Self = log10;
    /// This to a power.
    fn portable_powf(power) -> Self = pow;
    /// The cube root.
    fn portable_cbrt() -> Self = cbrt;
    /// The length of the vector with these two components.
    fn portable_hypot(other) -> Self = hypot;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_powers_are_exact_where_the_result_can_be() {
        assert_eq!(
            [0, 1, 2, 5, 12].map(|power| (-1.5f64).portable_powi(power)),
            [1.0, -1.5, 2.25, -7.59375, 531441.0 / 4096.0]
        );
        assert_eq!(0f32.portable_powi(0), 1.0);
    }
}
