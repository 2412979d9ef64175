//! The entry point behind the report.

use crate::from_r::{element, number, reals, Tables};
use crate::job::{guarded, malformed, Job};
use crate::model::load;
use crate::read::path;
use extendr_api::prelude::*;
use mpiprof_core::analysis::timeline_overlay::Overlay;
use mpiprof_core::export::tiles::{self, Focus, Request};
use mpiprof_core::export::write_whole;
use mpiprof_core::model::schema::Source;

/// A table without columns is left out.
fn data_blocks(data: &Tables) -> Option<String> {
    let mut blocks = String::new();
    for table in data.0.names().into_iter().flatten() {
        let Some(names) = element(&data.0, table).and_then(|table| table.names()) else { continue };
        let columns = names.map(|name| Some((name, data.column(table, name)?)));
        blocks += &tiles::table_block(table, columns.collect::<Option<_>>()?);
    }
    Some(blocks)
}

fn request_of(timeline: &Robj, budget: usize) -> Option<Request<'_>> {
    let column = |name| reals(&element(timeline, name)?);
    let focuses = column("focus_from")?.iter().zip(column("focus_to")?).zip(column("focus_at")?);
    Some(Request {
        window: number(timeline, "from").zip(number(timeline, "to"))?,
        focuses: focuses.map(|((&from, &to), &at)| Focus { from, to, at }).collect(),
        budget,
        iterations: column("iteration_start").zip(column("iteration_end"))?,
    })
}

/// `page` has a `path`, the bytes `before` and `after` its `data`, `max_bytes`, and for a trace a
/// `timeline`.
#[extendr]
fn write_report(page: Robj, settings: Robj) -> Robj {
    guarded(|| {
        let part = |name| element(&page, name).ok_or_else(malformed);
        let (before, after) = (part("before")?, part("after")?);
        let (before, after) =
            before.as_raw_slice().zip(after.as_raw_slice()).ok_or_else(malformed)?;
        let (path, max_bytes) =
            path(&page, "path").zip(number(&page, "max_bytes")).ok_or_else(malformed)?;
        let data = data_blocks(&Tables(part("data")?)).ok_or_else(malformed)?;
        let budget = (max_bytes as usize).saturating_sub(before.len() + data.len() + after.len());

        let timeline = element(&page, "timeline");
        let tables = timeline.as_ref().and_then(|timeline| element(timeline, "tables")).map(Tables);
        let model = tables.as_ref().map(load).transpose()?;
        let overlay = tables.as_ref().map(|tables| Overlay::load(&tables).ok_or_else(malformed));
        let request = timeline.as_ref().map(|all| request_of(all, budget).ok_or_else(malformed));
        let trace = model.zip(overlay.transpose()?).zip(request.transpose()?);
        Job::new(&settings).run(|control| {
            write_whole(&path, |out| {
                out.write_all(before)?;
                out.write_all(data.as_bytes())?;
                if let Some(((model, overlay), request)) = &trace {
                    tiles::write(model, overlay, request, out, control)?;
                }
                Ok(out.write_all(after)?)
            })
        })?;
        Ok(().into())
    })
}

extendr_module! {
    mod report;
    fn write_report;
}
