//! How much a file may unpack to. Accessors can share bytes, have none or be compressed, so its size is no bound.

use moonrig_core::error::{Result, bail};
use std::cell::Cell;

/// Any file may unpack to this many numbers,
const FREE_NUMBERS: usize = 16_000_000;
/// and this many more for each byte of its buffers.
const NUMBERS_PER_BYTE: usize = 8;

/// Counts four-byte numbers.
pub struct Budget(Cell<usize>);

impl Budget {
    pub fn for_bytes(bytes: usize) -> Self {
        Self(Cell::new(bytes.saturating_mul(NUMBERS_PER_BYTE).saturating_add(FREE_NUMBERS)))
    }

    pub fn left(&self) -> usize {
        self.0.get()
    }

    /// Counts numbers that are about to be allocated.
    pub fn spend(&self, numbers: usize) -> Result<()> {
        let Some(left) = self.left().checked_sub(numbers) else {
            bail!("the file unpacks to more than the limit of {FREE_NUMBERS} numbers plus {NUMBERS_PER_BYTE} a byte")
        };
        self.0.set(left);
        Ok(())
    }
}
