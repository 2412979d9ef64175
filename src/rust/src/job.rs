//! Runs the core beside R's main thread, which stays free to notice Ctrl-C and to show progress.

use crate::from_r::{element, number};
use crate::memory::{self, Room};
use crate::shield::{self, strings, Stop};
use crate::to_r::named_list;
use extendr_api::prelude::*;
use mpiprof_core::base::memory::no_room;
use mpiprof_core::base::{Control, Error, ErrorKind, FilePosition, Limits};
use std::any::Any;
use std::panic::{catch_unwind, resume_unwind, AssertUnwindSafe};
use std::sync::mpsc::{channel, RecvTimeoutError};
use std::time::Duration;

pub type Outcome<T> = mpiprof_core::base::Result<T>;

/// The first polls come sooner, so that R's heap can grow while the core still reads.
const FIRST_POLL: Duration = Duration::from_millis(2);
const POLL: Duration = Duration::from_millis(50);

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
            members: limit("max_members", usual.members),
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
        std::thread::scope(|scope| {
            let worker = std::thread::Builder::new().spawn_scoped(scope, move || {
                let _until_done = running;
                work(control)
            });
            let worker = worker.map_err(|error| match memory::is_limited() {
                // A thread's stack counts against the limit.
                true => no_room(),
                false => Error::from(error),
            })?;
            let mut pause = FIRST_POLL;
            while finished.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                pause = POLL.min(pause + FIRST_POLL);
                if let Err(stop) = self.poll() {
                    control.cancel();
                    // R's condition came first, so the worker's own outcome is dropped.
                    drop(worker.join());
                    stop.unwind();
                }
            }
            worker.join().unwrap_or_else(|panic| resume_unwind(panic))
        })
    }

    fn poll(&self) -> Result<(), Stop> {
        self.room.make_early(self.control.expected_result());
        shield::poll(&self.progress, self.control.progress())
    }
}

/// Wraps an entry point. `native()` in R receives one of these answers:
///
/// - `list(ok = value)`;
/// - the `kind`, `place` and `message` of a failure;
/// - `NULL`, if R has raised a condition, which `native()` then lets go on;
/// - `FALSE`, if memory ran out.
///
/// Under a memory limit `entry` runs in a child process, so nothing that it leaves in memory lasts.
pub fn guarded(entry: impl FnOnce() -> Outcome<Robj>) -> Robj {
    match memory::is_limited() {
        true => memory::run_in_child(|| answer_of(entry)),
        false => answer_of(entry),
    }
}

fn answer_of(entry: impl FnOnce() -> Outcome<Robj>) -> Robj {
    let answer = catch_unwind(AssertUnwindSafe(|| match entry() {
        Ok(value) => named_list([("ok", value)]),
        Err(error) => {
            let place = (error.place != FilePosition::Whole).then(|| error.place.to_string());
            failure(error.kind.label(), place, &error.message)
        }
    }));
    answer.unwrap_or_else(after_unwinding)
}

fn failure(kind: &str, place: Option<String>, message: &str) -> Robj {
    let entries = [("kind", Some(kind)), ("place", place.as_deref()), ("message", Some(message))];
    named_list(entries.into_iter().filter_map(|(name, text)| Some((name, strings(&[text?])))))
}

/// For lack of memory the answer is `FALSE`, which R need not allocate.
fn after_unwinding(cause: Box<dyn Any + Send>) -> Robj {
    let no_room = shield::constant_false;
    match cause.downcast_ref() {
        Some(Stop::Condition) => ().into(),
        Some(Stop::NoRoom) => no_room(),
        None => {
            let text = cause.downcast_ref::<String>().map(String::as_str);
            let text = text.or(cause.downcast_ref::<&str>().copied()).unwrap_or("a panic");
            let message = || format!("internal error ({text}). Please report it.");
            catch_unwind(|| failure("internal", None, &message())).unwrap_or_else(|_| no_room())
        }
    }
}

/// R fetches this failure when the package loads, while there is still memory to make it.
#[extendr]
fn no_room_answer() -> Robj {
    answer_of(|| Err(no_room()))
}

#[extendr]
fn is_memory_limited() -> bool {
    memory::is_limited()
}

/// Honours the process's CPU affinity and its cgroup's quota.
#[extendr]
fn allowed_cores() -> f64 {
    std::thread::available_parallelism().map_or(1, usize::from) as f64
}

/// For columns that are not what the R side promises.
pub fn malformed() -> Error {
    Error::new(ErrorKind::Parse, "the object's tables are damaged. Read the file again.")
}

extendr_module! {
    mod job;
    fn allowed_cores;
    fn is_memory_limited;
    fn no_room_answer;
}
