//! The levels of detail behind the timeline of a report.
//!
//! A tile holds a segment of time for all threads: either every event, or a summary in columns.
//! A summary's segment is divided among finer tiles for as long as the budget lasts, nearest to
//! the findings first. `viewer/src/decode.js` reads what is written here.

mod blocks;
mod bytes;
mod exact;
mod intervals;
mod plan;
mod subject;
mod summary;
#[cfg(test)]
mod tests;

pub use blocks::table_block;
pub use plan::Focus;

use crate::analysis::timeline_overlay::Overlay;
use crate::base::{Control, Result};
use crate::model::schema::index;
use crate::model::{Model, WaitKind};
use blocks::{json_block, tile_block};
use plan::Tile;
use serde_json::{json, Value};
use std::io::Write;
use subject::Subject;

pub struct Request<'a> {
    /// The time to cover, as far as the trace does.
    pub window: (f64, f64),
    pub focuses: Vec<Focus>,
    /// For all that is written. The coarsest tile is written even if it does not fit.
    pub budget: usize,
    /// The start and end of each iteration.
    pub iterations: (&'a [f64], &'a [f64]),
}

/// Writes the tiles and their index as data blocks of an HTML page.
pub fn write(
    model: &Model,
    overlay: &Overlay,
    request: &Request,
    out: &mut dyn Write,
    control: &Control,
) -> Result<()> {
    let subject = Subject::of(model, overlay, request, control)?;
    let legend = json_block("legend", &legend(&subject));
    out.write_all(legend.as_bytes())?;
    let budget = request.budget.saturating_sub(legend.len());
    let mut entries = Vec::new();
    plan::make_tiles(&subject, &request.focuses, budget, control, |tile, bytes| {
        entries.push(entry(tile, subject.clock.origin));
        Ok(out.write_all(tile_block(bytes).as_bytes())?)
    })?;
    Ok(out.write_all(json_block("tiles", &entries.into()).as_bytes())?)
}

fn entry(tile: &Tile, origin: f64) -> Value {
    json!({
        "from": tile.from - origin, "to": tile.to - origin,
        "parent": tile.parent, "columns": tile.columns,
    })
}

/// What the numbers in the tiles stand for. Times are seconds since `origin`.
fn legend(subject: &Subject) -> Value {
    let (origin, paths) = (subject.clock.origin, &subject.overlay.paths);
    let parents: Vec<_> = paths.parent.iter().map(|&parent| index(parent)).collect();
    let lanes = subject.lanes.iter().map(|lane| {
        let busy = lane.busy.map(|(from, to)| [from - origin, to - origin]);
        json!({ "rank": lane.rank, "thread": lane.thread, "busy": busy })
    });
    let (begin, end) = subject.measured;
    json!({
        "origin": origin,
        "tick": subject.clock.tick,
        "measured": [begin - origin, end - origin],
        "lanes": lanes.collect::<Vec<_>>(),
        "names": paths.routine.names.as_slice(),
        "paths": { "name": *paths.routine.codes, "parent": parents, "isWork": *paths.is_work },
        "waitKinds": WaitKind::ALL.iter().map(|kind| kind.label()).collect::<Vec<_>>(),
    })
}
