//! Keeps R alive under a memory limit, by doing the work in a forked child. See `src/child.c`.

use crate::shield::constant_false;
use extendr_api::prelude::*;
use extendr_ffi::SEXP;
use std::ffi::{c_int, c_void};
use std::mem::ManuallyDrop;

/// The same as `enum ending` in `src/child.c`.
struct Ending;

impl Ending {
    const ANSWERED: c_int = 0;
    const HELD_JUMP: c_int = 1;
}

#[allow(improper_ctypes, reason = "SEXP is a pointer to an opaque type")]
extern "C" {
    fn mpiprof_run_in_child(
        entry: unsafe extern "C" fn(*mut c_void) -> SEXP,
        data: *mut c_void,
        answer: *mut SEXP,
    ) -> c_int;
}

/// Returns a copy of what `entry` returns in the child. If R has raised a condition meanwhile, the
/// result is `NULL`, and if memory ran out, it is `FALSE`. `entry` must not panic.
pub fn run_in_child<F: FnOnce() -> Robj>(entry: F) -> Robj {
    /// # Safety
    /// `entry` must point to an `Option<F>`.
    unsafe extern "C" fn call<F: FnOnce() -> Robj>(entry: *mut c_void) -> SEXP {
        share_one_arena();
        let answer = (*entry.cast::<Option<F>>()).take().map_or_else(constant_false, |run| run());
        ManuallyDrop::new(answer).get()
    }
    let (mut entry, mut answer) = (Some(entry), std::ptr::null_mut());
    // SAFETY: `call` gets the type that it expects. R does not run between making the answer and
    // `from_sexp`, which protects it.
    unsafe {
        match mpiprof_run_in_child(call::<F>, (&raw mut entry).cast(), &mut answer) {
            Ending::ANSWERED => Robj::from_sexp(answer),
            Ending::HELD_JUMP => ().into(),
            _ => constant_false(),
        }
    }
}

/// glibc would otherwise set 64 MB of the limited address space aside for each thread.
fn share_one_arena() {
    // SAFETY: this only changes where later blocks come from.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1)
    };
}
