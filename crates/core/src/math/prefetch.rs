//! Cache prefetching. A crowd that outgrows the cache would otherwise wait on memory for each character in turn.

/// The size of a cache line, in bytes.
const CACHE_LINE: usize = 64;

/// Asks the CPU to bring `value` into its cache, without waiting. It does nothing except on x86-64.
#[inline(always)]
pub fn prefetch<T: ?Sized>(value: &T) {
    let start: *const i8 = std::ptr::from_ref(value).cast();
    for offset in (0..size_of_val(value)).step_by(CACHE_LINE) {
        prefetch_line(start.wrapping_add(offset));
    }
}

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
#[inline(always)]
fn prefetch_line(address: *const i8) {
    use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
    // SAFETY: every x86-64 processor has the instruction, and it is only a hint, which can't fault at any address.
    unsafe { _mm_prefetch::<_MM_HINT_T1>(address) }
}

#[cfg(not(target_arch = "x86_64"))]
fn prefetch_line(_: *const i8) {}
