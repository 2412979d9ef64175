//! The wrappers in `entrypoint.c`, which are the only way to allocate or evaluate in R. Where R
//! would have jumped, Rust unwinds to `guarded()`. Use them on R's thread only.

use extendr_api::prelude::*;
use extendr_ffi::{SEXP, SEXPTYPE};
use std::ffi::{c_char, c_int, c_void, CStr};
use std::ptr::{null, null_mut};

#[repr(C)]
struct Text {
    bytes: *const u8,
    length: usize,
}

#[allow(improper_ctypes, reason = "SEXP is a pointer to an opaque type")]
extern "C" {
    fn mpiprof_poll_session(progress: SEXP, share: f64) -> c_int;
    fn mpiprof_allocate(kind: SEXPTYPE, length: isize, texts: *const Text, to: *mut SEXP) -> c_int;
    fn mpiprof_set_attribute(object: SEXP, name: *const c_char, value: SEXP) -> c_int;
    fn mpiprof_elements(vector: SEXP, start: *mut *const c_void) -> c_int;
    fn Rf_ScalarLogical(value: c_int) -> SEXP;
}

/// Why Rust unwinds.
pub enum Stop {
    /// R has raised a condition, and its jump waits for Rust to return.
    Condition,
    NoRoom,
}

impl Stop {
    pub fn unwind(self) -> ! {
        std::panic::resume_unwind(Box::new(self))
    }
}

/// With interrupts suspended, an allocation has one reason to fail.
fn expect_room(has_room: bool) {
    if !has_room {
        Stop::NoRoom.unwind()
    }
}

/// Lets R notice Ctrl-C and its time limits, and calls `progress` unless it is `NULL`.
pub fn poll(progress: &Robj, share: f64) -> Result<(), Stop> {
    // SAFETY: `progress` is protected by its `Robj`.
    let has_returned = unsafe { mpiprof_poll_session(progress.get(), share) } != 0;
    has_returned.then_some(()).ok_or(Stop::Condition)
}

fn try_allocate(kind: SEXPTYPE, length: usize, texts: Option<&[Text]>) -> Option<SEXP> {
    let (texts, mut vector) = (texts.map_or(null(), <[Text]>::as_ptr), null_mut());
    // SAFETY: callers give `length` texts, or none.
    let is_done = unsafe { mpiprof_allocate(kind, length.try_into().ok()?, texts, &mut vector) };
    (is_done != 0).then_some(vector)
}

fn allocate_with(kind: SEXPTYPE, length: usize, texts: Option<&[Text]>) -> Robj {
    let vector = try_allocate(kind, length, texts).unwrap_or_else(|| Stop::NoRoom.unwind());
    // SAFETY: R has not run since it made the vector.
    unsafe { Robj::from_sexp(vector) }
}

pub fn allocate(kind: SEXPTYPE, length: usize) -> Robj {
    allocate_with(kind, length, None)
}

/// Allocates this much if R can, and leaves it to the next collection.
pub fn allocate_garbage(bytes: usize) {
    try_allocate(SEXPTYPE::RAWSXP, bytes, None);
}

/// A character vector. A NUL, which R's strings cannot hold, becomes a space.
pub fn strings<S: AsRef<str>>(texts: &[S]) -> Robj {
    if texts.iter().any(|text| text.as_ref().contains('\0')) {
        let clean: Vec<String> = texts.iter().map(|t| t.as_ref().replace('\0', " ")).collect();
        return strings::<String>(&clean);
    }
    let view = |text: &S| Text { bytes: text.as_ref().as_ptr(), length: text.as_ref().len() };
    allocate_with(SEXPTYPE::STRSXP, texts.len(), Some(&texts.iter().map(view).collect::<Vec<_>>()))
}

pub fn with_attribute(object: Robj, name: &CStr, value: &Robj) -> Robj {
    // SAFETY: both objects are protected.
    expect_room(unsafe { mpiprof_set_attribute(object.get(), name.as_ptr(), value.get()) } != 0);
    object
}

/// # Safety
/// `T` must be the type of the vector's elements, and R must keep the vector alive for `'a`.
pub unsafe fn elements<'a, T>(vector: &Robj) -> &'a [T] {
    let mut start = null();
    if vector.len() == 0 {
        return &[];
    }
    expect_room(mpiprof_elements(vector.get(), &mut start) != 0);
    std::slice::from_raw_parts(start.cast(), vector.len())
}

pub fn constant_false() -> Robj {
    // SAFETY: R keeps one `FALSE` for all its life.
    unsafe { Robj::from_sexp(Rf_ScalarLogical(0)) }
}
