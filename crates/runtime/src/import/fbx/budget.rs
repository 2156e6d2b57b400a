//! Holds the work of one import in proportion to its file, so that a small file can't ask for much.

use moonrig_core::error::{Result, bail};
use std::cell::Cell;

/// Bytes for each of ufbx's two allocators: so many, and so many more for each byte of the file.
const FREE_MEMORY: usize = 128 << 20;
const MEMORY_PER_BYTE: usize = 128;
/// Keys, triangle corners, weights and morph offsets, likewise.
const FREE_ELEMENTS: usize = 8_000_000;
const ELEMENTS_PER_BYTE: usize = 16;

pub struct Budget {
    pub memory: usize,
    elements: usize,
    spent: Cell<usize>,
}

impl Budget {
    pub fn for_file(bytes: usize) -> Self {
        Self {
            memory: bytes.saturating_mul(MEMORY_PER_BYTE).saturating_add(FREE_MEMORY),
            elements: bytes.saturating_mul(ELEMENTS_PER_BYTE).saturating_add(FREE_ELEMENTS),
            spent: Cell::new(0),
        }
    }

    pub fn allocator(&self) -> ufbx::AllocatorOpts {
        ufbx::AllocatorOpts { memory_limit: self.memory, ..Default::default() }
    }

    /// Called before the elements are made.
    pub fn spend(&self, elements: usize) -> Result<()> {
        self.spent.set(self.spent.get().saturating_add(elements));
        if self.spent.get() > self.elements {
            let limit = self.elements;
            bail!("the file unpacks to more keys, corners, weights and offsets than the limit for its size, {limit}");
        }
        Ok(())
    }
}
