//! On a large trace, faulting in 4 KiB pages costs more than parsing, so large columns get huge
//! pages.

const LARGE_BYTES: usize = 4 << 20;
const MEDIUM_BYTES: usize = 1 << 18;

/// Asks for huge pages behind a large block that has not been written yet.
#[inline]
pub fn advise(start: *mut u8, bytes: usize) {
    if bytes >= LARGE_BYTES && !start.is_null() {
        tell_kernel(start, bytes, Advice::HugePages);
    }
}

/// Maps a block that is about to be written whole, in one call instead of a fault for each page.
pub fn prepare<T>(block: &mut [T]) {
    let (start, bytes) = (block.as_mut_ptr().cast(), size_of_val(block));
    advise(start, bytes);
    if (MEDIUM_BYTES..4 * LARGE_BYTES).contains(&bytes) {
        tell_kernel(start, bytes, Advice::MapNow);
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

#[derive(Clone, Copy)]
enum Advice {
    HugePages,
    MapNow,
}

#[cfg(target_os = "linux")]
fn tell_kernel(start: *mut u8, bytes: usize, advice: Advice) {
    const PAGE: usize = 4096;
    let offset = start as usize % PAGE;
    let advice = match advice {
        Advice::HugePages => libc::MADV_HUGEPAGE,
        Advice::MapNow => libc::MADV_POPULATE_WRITE,
    };
    // SAFETY: neither advice changes any content, and a refusal is harmless. Covering whole pages
    // keeps the mapping in one piece, so that `realloc` can still move it without a copy.
    unsafe { libc::madvise(start.wrapping_sub(offset).cast(), bytes + offset, advice) };
}

#[cfg(not(target_os = "linux"))]
fn tell_kernel(_: *mut u8, _: usize, _: Advice) {}
