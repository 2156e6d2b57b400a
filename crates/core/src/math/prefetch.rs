//! Asks for memory ahead of its use. A crowd that outgrows the cache would otherwise wait for each character in turn.

/// Bytes.
const CACHE_LINE: usize = 64;

#[inline(always)]
pub fn prefetch<T: ?Sized>(value: &T) {
    let start: *const i8 = std::ptr::from_ref(value).cast();
    (0..size_of_val(value)).step_by(CACHE_LINE).for_each(|offset| line(start.wrapping_add(offset)));
}

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
#[inline(always)]
fn line(address: *const i8) {
    use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
    // SAFETY: every x86-64 processor has the instruction, and it is only a hint, which can't fault at any address.
    unsafe { _mm_prefetch::<_MM_HINT_T1>(address) }
}

#[cfg(not(target_arch = "x86_64"))]
fn line(_: *const i8) {}
