//! Streams a trace into a profile, for `detail = "totals"`.

use super::passes::Passes;
use crate::analysis::Totals;
use crate::base::table::Column;
use crate::base::{Control, Result};
use crate::formats::cost_frame;
use crate::model::{Chunk, Run, Topic};

pub fn read(passes: &mut Passes, control: &Control) -> Result<Run> {
    let add = |totals: &mut Totals, chunk: &Chunk| totals.add(chunk, control);
    let (run, totals) = match passes.fold_if_sound(Totals::default, add)? {
        Some(done) => done,
        None => passes.fold(Totals::default, add)?,
    };
    let mut run = passes.aligned(run);
    if !run.model.is_trace() {
        return Ok(run);
    }
    run.detail("detail", "totals");
    if let Some((from, to)) = totals.closer_look() {
        run.detail_column("closer_look", Column::reals(vec![from, to]));
    }
    let left_out = [
        (
            Topic::Waits,
            totals.unmatched_messages,
            "waits for messages of which one end is not logged",
        ),
        (
            Topic::Waits,
            totals.unmatched_collectives,
            "waits in collective calls whose members or root are not known",
        ),
        (Topic::Sizes, totals.unsized_messages, "messages of unknown size"),
    ];
    for (topic, count, what) in left_out.into_iter().filter(|(_, count, _)| *count > 0) {
        run.caveat(topic, format!("Left out: {what} ({count})."));
    }
    totals.store(&mut run.model);
    run.frame = cost_frame::by_path(&run.model, control)?;
    Ok(run)
}
