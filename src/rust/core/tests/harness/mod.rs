//! Reads any bytes as a run and checks what must hold of every result. The property tests and the
//! fuzz targets share it.

mod analyses;
mod folder;
mod shape;

pub use folder::SEPARATOR;

use mpiprof_core::base::{Control, Limits, Result};
use mpiprof_core::model::{select, Run, Selection};
use mpiprof_core::{read, Input, Request};
use tempfile::TempDir;

/// Reads and analyses `bytes`, and once more in part. Panics unless all results are well
/// formed. Returns the whole run.
pub fn exercise(format: &str, bytes: &[u8]) -> Result<Run> {
    let folder = folder::unpack(format, bytes);
    let run = read_checked(format, input(&folder, bytes), 1, Selection::default())?;
    analyses::run_all(&run.model);
    let (from, to) = match run.model.is_trace() {
        true => (0.4 * run.time, 0.9 * run.time),
        false => (f64::NEG_INFINITY, f64::INFINITY),
    };
    let middle = Selection::new(Some(vec![0, 2]), from, to);
    let part = read_checked(format, input(&folder, bytes), 1, middle.clone()).unwrap();
    shape::assert_same_table(&run.problems.table(), &part.problems.table());
    analyses::run_all(&select(part.model, &middle, &Control::default()).unwrap().model);
    Ok(run)
}

/// Panics unless three threads give what `exercise` gave with one.
pub fn assert_threads_agree(format: &str, bytes: &[u8], on_one: &Result<Run>) {
    let folder = folder::unpack(format, bytes);
    shape::assert_same(
        on_one,
        &read_checked(format, input(&folder, bytes), 3, Selection::default()),
    );
}

fn input<'a>(folder: &'a Option<TempDir>, bytes: &'a [u8]) -> Input<'a> {
    folder.as_ref().map_or(Input::Bytes(bytes), |folder| Input::Path(folder.path()))
}

fn read_checked(format: &str, input: Input, threads: usize, selection: Selection) -> Result<Run> {
    let name = "profile.0.0.0".to_owned();
    let request =
        Request { format: Some(format.to_owned()), selection, name, ..Request::default() };
    read(input, &request, &Control::new(threads, Limits::default())).inspect(shape::check)
}
