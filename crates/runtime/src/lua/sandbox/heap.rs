//! Stands before a VM's allocator. It arms the hook as the heap grows, and keeps small blocks for reuse, since scripts
//! make and drop vectors by the thousand.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::null_mut;

use mlua::{Lua, ffi};

use super::alarm::ACTIVITY;
use super::hook::arm_running;

/// The growth of the heap, in bytes, that arms the hook. Deep recursion shows as such growth too.
const NOTABLE_GROWTH: usize = 64 << 10;
/// The sizes of the blocks that are kept, in bytes. They hold vectors, tables, closures and short strings.
const KEPT_SIZES: std::ops::Range<usize> = 16..72;
/// The most bytes that are kept. They count toward the script's memory.
const MOST_KEPT: usize = 2 << 20;

thread_local! {
    static HAS_GROWN: Cell<bool> = const { Cell::new(false) };
}

/// Whether a heap on this thread has grown notably since the last call.
pub(super) fn take_growth() -> bool {
    HAS_GROWN.take()
}

/// Has a VM allocate through a [`Heap`] until it is dropped.
pub(super) struct HeapWatch {
    lua: Lua,
    /// It is boxed, since the VM holds its address.
    heap: Box<Heap>,
}

struct Heap {
    allocator: ffi::lua_Alloc,
    data: *mut c_void,
    /// The bytes by which the heap has grown since it last armed the hook or was at its least.
    growth: Cell<usize>,
    /// For each size, a list of free blocks, each of which starts with the address of the next.
    kept: [Cell<*mut c_void>; KEPT_SIZES.end],
    kept_bytes: Cell<usize>,
}

impl Heap {
    fn take(&self, size: usize) -> Option<*mut c_void> {
        let list = self.kept.get(size).filter(|list| !list.get().is_null())?;
        self.kept_bytes.set(self.kept_bytes.get() - size);
        // SAFETY: `keep` wrote the next address at the start of the block.
        Some(list.replace(unsafe { list.get().cast::<*mut c_void>().read() }))
    }

    /// `block` must be a free one of `size` bytes, from this allocator. Returns false if it was not kept.
    unsafe fn keep(&self, block: *mut c_void, size: usize) -> bool {
        let is_kept = KEPT_SIZES.contains(&size) && self.kept_bytes.get() < MOST_KEPT;
        if is_kept {
            self.kept_bytes.set(self.kept_bytes.get() + size);
            // SAFETY: the block is large enough for an address, and aligned for any value.
            unsafe { block.cast::<*mut c_void>().write(self.kept[size].replace(block)) };
        }
        is_kept
    }
}

impl HeapWatch {
    /// Call it after the memory limit is set, as mlua can then no longer find its allocator.
    pub fn start(lua: &Lua) -> Self {
        let mut data = null_mut();
        // SAFETY: the state is live.
        let allocator = unsafe { ffi::lua_getallocf(lua.state(), &mut data) };
        let kept = [const { Cell::new(null_mut()) }; KEPT_SIZES.end];
        let heap = Box::new(Heap { allocator, data, growth: Cell::new(0), kept, kept_bytes: Cell::new(0) });
        let watch = Self { lua: lua.clone(), heap };
        // SAFETY: `heap` outlasts its use as the allocator's data.
        unsafe { ffi::lua_setallocf(lua.state(), allocate, (&raw const *watch.heap).cast_mut().cast()) };
        watch
    }
}

impl Drop for HeapWatch {
    fn drop(&mut self) {
        let Heap { allocator, data, .. } = *self.heap;
        // SAFETY: every block, kept or in use, has come from this allocator.
        unsafe {
            ffi::lua_setallocf(self.lua.state(), allocator, data);
            for size in KEPT_SIZES {
                while let Some(block) = self.heap.take(size) {
                    allocator(data, block, size, 0);
                }
            }
        }
    }
}

unsafe extern "C" fn allocate(heap: *mut c_void, block: *mut c_void, old_size: usize, size: usize) -> *mut c_void {
    // SAFETY: `HeapWatch::start` gave Lua this address.
    let heap = unsafe { &*heap.cast::<Heap>() };
    // For a new block, Lua passes the kind of object in place of a size.
    let freed = if block.is_null() { 0 } else { old_size };
    heap.growth.set(heap.growth.get().saturating_add(size).saturating_sub(freed));
    if heap.growth.get() > NOTABLE_GROWTH {
        heap.growth.set(0);
        // SAFETY: the arguments are Lua's own.
        return unsafe { arm_and_allocate(heap, block, old_size, size) };
    }
    if block.is_null()
        && let Some(kept) = heap.take(size)
    {
        return kept;
    }
    // SAFETY: the arguments are Lua's own, and a size of 0 frees the block.
    unsafe {
        if size == 0 && heap.keep(block, freed) {
            null_mut()
        } else {
            (heap.allocator)(heap.data, block, old_size, size)
        }
    }
}

/// It is a function of its own so that [`allocate`] need save no registers.
#[cold]
#[inline(never)]
unsafe fn arm_and_allocate(heap: &Heap, block: *mut c_void, old_size: usize, size: usize) -> *mut c_void {
    HAS_GROWN.set(true);
    ACTIVITY.with(arm_running);
    // SAFETY: the caller passes on Lua's arguments.
    unsafe { (heap.allocator)(heap.data, block, old_size, size) }
}
