//! Dealings with the system's memory. On a large trace, faulting in 4 KiB pages costs more than
//! parsing, so large columns get huge pages.

use std::alloc::{GlobalAlloc, Layout, System};

const LARGE_BYTES: usize = 4 << 20;
const MEDIUM_BYTES: usize = 1 << 18;

/// Asks for huge pages behind a large block that has not been written yet.
#[inline]
fn advise(start: *mut u8, bytes: usize) {
    if bytes >= LARGE_BYTES && !start.is_null() {
        #[cfg(target_os = "linux")]
        tell_kernel(start, bytes, libc::MADV_HUGEPAGE);
    }
}

/// Maps a block that is about to be written whole, in one call instead of a fault for each page.
pub fn prepare<T>(block: &mut [T]) {
    let (start, bytes) = (block.as_mut_ptr().cast(), size_of_val(block));
    advise(start, bytes);
    if (MEDIUM_BYTES..4 * LARGE_BYTES).contains(&bytes) {
        #[cfg(target_os = "linux")]
        tell_kernel(start, bytes, libc::MADV_POPULATE_WRITE);
    }
}

/// Gives freed memory back to the system. glibc would keep it for the thread that used it, where
/// R's vectors cannot have it.
pub fn release_freed() {
    // SAFETY: this only touches free blocks.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::malloc_trim(0)
    };
}

/// Whether memory that is never touched costs nothing: no `ulimit` or strict overcommit counts it.
#[cfg(target_os = "linux")]
pub fn is_address_space_free() -> bool {
    let is_unlimited = |resource| {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: `limit` is valid for writing.
        unsafe {
            libc::getrlimit(resource, &mut limit) == 0 && limit.rlim_cur == libc::RLIM_INFINITY
        }
    };
    let policy = std::fs::read("/proc/sys/vm/overcommit_memory");
    is_unlimited(libc::RLIMIT_AS)
        && is_unlimited(libc::RLIMIT_DATA)
        && policy.is_ok_and(|policy| !policy.starts_with(b"2"))
}

#[cfg(not(target_os = "linux"))]
pub fn is_address_space_free() -> bool {
    false
}

#[cfg(target_os = "linux")]
fn tell_kernel(start: *mut u8, bytes: usize, advice: libc::c_int) {
    const PAGE: usize = 4096;
    let offset = start as usize % PAGE;
    // SAFETY: neither advice changes any content, and a refusal is harmless. Covering whole pages
    // keeps the mapping in one piece, so that `realloc` can still move it without a copy.
    unsafe { libc::madvise(start.wrapping_sub(offset).cast(), bytes + offset, advice) };
}

struct Advised;

// SAFETY: every call goes to the system allocator unchanged.
unsafe impl GlobalAlloc for Advised {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let block = System.alloc(layout);
        advise(block, layout.size());
        block
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        let block = System.alloc_zeroed(layout);
        advise(block, layout.size());
        block
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        let block = System.realloc(block, layout, bytes);
        advise(block, bytes);
        block
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        System.dealloc(block, layout);
    }
}

#[global_allocator]
static ALLOCATOR: Advised = Advised;
