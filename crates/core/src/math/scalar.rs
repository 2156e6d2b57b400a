//! Small formulas on plain numbers.

/// The value that `share` of the others lie below. There is at least one.
pub fn quantile(mut values: Vec<f32>, share: f32) -> f32 {
    let index = ((values.len() - 1) as f32 * share) as usize;
    *values.select_nth_unstable_by(index, f32::total_cmp).1
}

/// Without SSE 4.1, `f64::floor` is a call. Going through a whole number is not, and is the same for all that one can hold.
#[inline(always)]
pub fn floor(value: f64) -> f64 {
    if (0.0..1e9).contains(&value) { f64::from(value as i32) } else { value.floor() }
}

/// To a millionth, and with no negative zero, for text that people read.
pub fn rounded(value: f64) -> f64 {
    (value * 1e6).round() / 1e6 + 0.0
}

pub fn srgb_to_linear(part: f32) -> f32 {
    if part <= 0.04045 { part / 12.92 } else { ((part + 0.055) / 1.055).powf(2.4) }
}

/// FNV-1a, which unlike the standard hasher is the same in every build.
pub fn stable_hash(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3))
}
