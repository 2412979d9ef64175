//! The system's allocator, with huge pages behind large blocks.

use super::pages::advise;
use std::alloc::{GlobalAlloc, Layout, System};

struct Allocator;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        advised(System.alloc(layout), layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        advised(System.alloc_zeroed(layout), layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        advised(System.realloc(block, layout, bytes), bytes)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        System.dealloc(block, layout);
    }
}

#[inline]
fn advised(block: *mut u8, bytes: usize) -> *mut u8 {
    advise(block, bytes);
    block
}

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;
