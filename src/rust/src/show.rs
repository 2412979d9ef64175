//! Entry points behind plots and the export.

use crate::from_r::{element, ints, number, reals, Tables};
use crate::job::{guarded, malformed, Job};
use crate::model::load;
use crate::read::path;
use crate::to_r::data_frame;
use extendr_api::prelude::*;
use mpiprof_core::export::timeline::{self, Lane, Spans, Window};
use mpiprof_core::export::trace_event;
use mpiprof_core::export::write_whole;
use mpiprof_core::model::Timeline;

fn window_of(window: &Robj) -> Option<Window> {
    let [from, to, columns] = ["from", "to", "columns"].map(|name| number(window, name));
    Some(Window { from: from?, to: to?, columns: columns.unwrap_or(1.0) as usize })
}

#[extendr]
fn timeline_lanes(tables: Robj, window: Robj, settings: Robj) -> Robj {
    guarded(|| {
        let (tables, job) = (Tables(tables), Job::new(&settings));
        let model = load(&tables)?;
        let window = window_of(&window).ok_or_else(malformed)?;
        data_frame(
            job.run(|_| Ok(timeline::survey(&Timeline::of(&model.states), window)))?,
            &job.control,
        )
    })
}

fn lanes_of(lanes: &Robj) -> Option<Vec<Lane>> {
    let [first, count, band] = ["First", "Count", "Band"].map(|name| ints(&element(lanes, name)?));
    let (first, count, band) = (first?, count?, band?);
    let lane = |((&first, &count), &band): ((&i32, &i32), &i32)| {
        let first = first as usize - 1;
        Lane { rows: first..first + count as usize, band }
    };
    Some(first.iter().zip(count).zip(band).map(lane).collect())
}

fn spans_of(spans: &Robj) -> Option<Spans<'_>> {
    let [start, end] = ["Start", "End"].map(|name| reals(&element(spans, name)?));
    Some(Spans { start: start?, end: end?, class: ints(&element(spans, "Class")?)? })
}

/// `spans` has `Start`, `End` and `Class`, and `lanes` has `First`, `Count` and `Band`.
#[extendr]
fn timeline_cells(spans: Robj, lanes: Robj, window: Robj, settings: Robj) -> Robj {
    guarded(|| {
        let (job, spans) = (Job::new(&settings), spans_of(&spans).ok_or_else(malformed)?);
        let (lanes, window) = lanes_of(&lanes).zip(window_of(&window)).ok_or_else(malformed)?;
        let cells = job.run(|control| timeline::cells(spans, &lanes, window, control))?;
        data_frame(cells, &job.control)
    })
}

/// `target` has a `path`.
#[extendr]
fn export_trace(tables: Robj, target: Robj, settings: Robj) -> Robj {
    guarded(|| {
        let (tables, job) = (Tables(tables), Job::new(&settings));
        let model = load(&tables)?;
        let path = path(&target, "path").ok_or_else(malformed)?;
        job.run(|control| write_whole(&path, |out| trace_event::write(&model, out, control)))?;
        Ok(().into())
    })
}

/// `target` has a `path`, and the `bytes` to write there.
#[extendr]
fn write_file(target: Robj, settings: Robj) -> Robj {
    guarded(|| {
        let path = path(&target, "path").ok_or_else(malformed)?;
        let bytes = element(&target, "bytes").ok_or_else(malformed)?;
        let bytes = bytes.as_raw_slice().ok_or_else(malformed)?;
        Job::new(&settings).run(|_| write_whole(&path, |out| Ok(out.write_all(bytes)?)))?;
        Ok(().into())
    })
}

extendr_module! {
    mod show;
    fn timeline_lanes;
    fn timeline_cells;
    fn export_trace;
    fn write_file;
}
