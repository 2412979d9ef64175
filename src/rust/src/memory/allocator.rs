//! Makes every allocation fallible, in the core and in its crates. One that fails unwinds its
//! thread to `guarded()`, which frees what the job held, where Rust would abort R.

use super::limit::{self, is_limited};
use super::pages::advise;
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

/// Under a limit this much is left, for unwinding, for starting threads and for R.
const MARGIN_BYTES: usize = 8 << 20;
/// The margin is tried each time that this much more has been asked for.
const STEP_BYTES: usize = 1 << 20;
/// Enough for extendr to enlarge its table of protected objects. `native()` in R has it too.
const PROTECTION_BYTES: usize = 33 << 20;

static ASKED_BYTES: AtomicUsize = AtomicUsize::new(0);
static HAS_RUN_OUT: AtomicBool = AtomicBool::new(false);

/// Starts a call from R.
pub fn watch() {
    limit::look_again();
    HAS_RUN_OUT.store(false, Relaxed);
    #[cfg(alloc_hook)]
    alloc_hook::set(|_| {
        HAS_RUN_OUT.store(true, Relaxed);
        std::panic::resume_unwind(Box::new(()))
    });
}

/// Whether an allocation has failed in this call, on any thread.
pub fn has_run_out() -> bool {
    HAS_RUN_OUT.load(Relaxed)
}

/// extendr enlarges that table, once in many thousands of objects, where no wrapper can reach.
pub fn has_room_to_protect() -> bool {
    !is_limited() || system_has(PROTECTION_BYTES)
}

fn system_has(bytes: usize) -> bool {
    // SAFETY: no caller asks for 0 bytes, and the block is freed as it was allocated.
    Layout::array::<u8>(bytes).is_ok_and(|layout| unsafe {
        // The compiler may otherwise drop the allocation, and take it as granted.
        let trial = std::hint::black_box(System.alloc(layout));
        (!trial.is_null()).then(|| System.dealloc(trial, layout)).is_some()
    })
}

#[cold]
fn leaves_margin(bytes: usize) -> bool {
    let is_due = ASKED_BYTES.fetch_add(bytes, Relaxed) % STEP_BYTES + bytes >= STEP_BYTES;
    !is_due || std::thread::panicking() || system_has(bytes + MARGIN_BYTES)
}

/// A block of `bytes`, of which `added` are new.
#[inline]
fn obtain(bytes: usize, added: usize, ask: impl FnOnce() -> *mut u8) -> *mut u8 {
    if is_limited() && !leaves_margin(added) {
        return std::ptr::null_mut();
    }
    let block = ask();
    advise(block, bytes);
    block
}

struct Allocator;

// SAFETY: every call is refused, or goes to the system allocator unchanged.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        obtain(layout.size(), layout.size(), || System.alloc(layout))
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        obtain(layout.size(), layout.size(), || System.alloc_zeroed(layout))
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        obtain(bytes, bytes.saturating_sub(layout.size()), || System.realloc(block, layout, bytes))
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        System.dealloc(block, layout);
    }
}

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;
