//! Runs the core beside R's main thread, which stays free to notice Ctrl-C and to show progress.

use crate::from_r::{element, number};
use crate::room::Room;
use extendr_api::prelude::*;
use extendr_ffi::SEXP;
use mpiprof_core::base::{Control, Error, ErrorKind, Limits, Place};
use std::panic::{catch_unwind, resume_unwind, AssertUnwindSafe};
use std::sync::mpsc::{channel, RecvTimeoutError};
use std::time::Duration;

pub type Outcome<T> = mpiprof_core::base::Result<T>;

/// The first polls come sooner, to catch the guess at the result's size.
const FIRST_POLL: Duration = Duration::from_millis(2);
const POLL: Duration = Duration::from_millis(50);

#[allow(improper_ctypes, reason = "SEXP is a pointer to an opaque type")]
extern "C" {
    /// In `entrypoint.c`. No R error or interrupt jumps out of it.
    fn mpiprof_interrupted(progress: SEXP, share: f64) -> std::ffi::c_int;
}

pub struct Job {
    pub control: Control,
    pub room: Room,
    progress: Robj,
}

impl Job {
    /// `settings` comes from `native_settings()` in R.
    pub fn new(settings: &Robj) -> Self {
        let limit =
            |name, default: u64| number(settings, name).map_or(default, |value| value as u64);
        let usual = Limits::default();
        let limits = Limits {
            line_bytes: limit("max_line_bytes", usual.line_bytes),
            text_bytes: limit("max_text_bytes", usual.text_bytes),
            unpacked_bytes: limit("max_unpacked_bytes", usual.unpacked_bytes),
            ranks: limit("max_ranks", usual.ranks),
            depth: limit("max_depth", usual.depth),
        };
        let progress = element(settings, "progress").unwrap_or_else(|| ().into());
        Self {
            control: Control::new(limit("threads", 1) as usize, limits),
            room: Room::default(),
            progress,
        }
    }

    /// `work` must not touch R.
    pub fn run<T: Send>(&self, work: impl FnOnce(&Control) -> Outcome<T> + Send) -> Outcome<T> {
        let control = &self.control;
        let (running, finished) = channel::<()>();
        let outcome = std::thread::scope(|scope| {
            let worker = std::thread::Builder::new().spawn_scoped(scope, move || {
                let _until_done = running;
                work(control)
            })?;
            let mut pause = FIRST_POLL;
            while finished.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                pause = POLL.min(pause + FIRST_POLL);
                self.room.make_early(control.expected_result());
                // SAFETY: this is R's main thread, and `progress` is protected by its `Robj`.
                if unsafe { mpiprof_interrupted(self.progress.get(), control.progress()) } != 0 {
                    control.cancel();
                }
            }
            worker.join().unwrap_or_else(|panic| resume_unwind(panic))
        });
        // The poll has consumed the interrupt, so it must be reported even if the work got done.
        control.check().and(outcome)
    }
}

/// Wraps an entry point: `list(ok = value)`, or the kind, place and message of its failure.
pub fn guarded(entry: impl FnOnce() -> Outcome<Robj>) -> Robj {
    let failure = |kind: &str, place: Option<String>, message: &str| {
        let place: Robj = place.map_or(().into(), |place| place.replace('\0', " ").into());
        list!(kind = kind, place = place, message = message.replace('\0', " ")).into()
    };
    match catch_unwind(AssertUnwindSafe(entry)) {
        Ok(Ok(value)) => list!(ok = value).into(),
        Ok(Err(error)) => failure(
            error.kind.label(),
            (error.place != Place::Whole).then(|| error.place.to_string()),
            &error.message,
        ),
        Err(panic) => {
            let text = panic
                .downcast_ref::<String>()
                .map(String::as_str)
                .or(panic.downcast_ref::<&str>().copied());
            failure(
                "internal",
                None,
                &format!("internal error ({}). Please report it.", text.unwrap_or("a panic")),
            )
        }
    }
}

/// For columns that are not what the R side promises.
pub fn malformed() -> Error {
    Error::new(ErrorKind::Parse, "the object's tables are damaged. Read the file again.")
}
