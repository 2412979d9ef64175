//! The entry points for reading. They find the run in an input, have its format read it, and align
//! its clocks.

mod open;
mod passes;
mod request;
#[cfg(test)]
mod tests;
mod totals;
pub mod workers;

pub use request::Request;

use crate::base::problems::Problems;
use crate::base::{Control, Error, ErrorKind, Result};
use crate::ingest::clock_sync::Alignment;
use crate::io::text::{decode, Lines};
use crate::io::{source, Input};
use crate::model::{Chunk, Run};
use passes::Passes;

pub fn read(input: Input, request: &Request, control: &Control) -> Result<Run> {
    let (mut passes, selection) = (Passes::new(input, request, control), &request.selection);
    if request.wants_totals {
        return totals::read(&mut passes, control);
    }
    let mut run = passes.collect(selection)?;
    if request.align && !selection.is_partial() {
        passes.alignment = Alignment::of(&run, control)?;
    } else if request.align && run.model.is_trace() && !run.has_sound_clocks {
        // A selection gets the same corrections as the whole trace, and they move its edges.
        passes.survey()?;
        if let Some(alignment) = &passes.alignment {
            drop(run);
            run = passes.collect(&alignment.widened(selection))?;
        }
    }
    Ok(passes.aligned(run))
}

/// Passes all of a trace to `visit`, chunk by chunk. The run that is returned has everything but
/// the tables that grow with the trace.
pub fn read_in_parts(
    input: Input,
    request: &Request,
    control: &Control,
    visit: &mut (dyn FnMut(&Chunk) -> Result<()> + Send),
) -> Result<Run> {
    let mut passes = Passes::new(input, request, control);
    if passes.survey()?.is_some() {
        let message =
            "it is a profile, which has no states. MPE, Score-P and Extrae record traces.";
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    let (run, was_right) = passes.stream(&mut |chunk| visit(chunk))?;
    if !was_right {
        return Err(Error::new(ErrorKind::Io, "the file changed while it was being read."));
    }
    Ok(passes.aligned(run))
}

/// The lines of a text file in any encoding and compression, for a user's own parser.
pub fn read_lines(input: Input, control: &Control) -> Result<(Vec<String>, Problems)> {
    let mut problems = Problems::default();
    let text = source::open_text(input, control, &mut problems)?;
    let lines = Lines::new(&text, 1).map(|line| decode(line.raw).into_owned()).collect();
    Ok((lines, problems))
}
