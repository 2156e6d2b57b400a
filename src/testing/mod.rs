//! What the unit tests share.

mod allocator;
#[allow(dead_code, reason = "the runtime's tests use the rest")]
#[path = "../../crates/runtime/src/testing/mod.rs"]
mod files;

pub use allocator::allocations;
pub use files::*;
