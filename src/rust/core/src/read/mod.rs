//! The front door.

mod open;
mod passes;
mod request;

pub use request::Request;

use crate::base::problems::Problems;
use crate::base::{Control, Error, ErrorKind, Result};
use crate::build::clocks::Alignment;
use crate::io::text::{decode, Lines};
use crate::io::{source, Input};
use crate::model::{Portion, Run};
use passes::Passes;

pub fn read(input: Input, request: &Request, control: &Control) -> Result<Run> {
    let (passes, selection) = (Passes { input, request, control }, &request.selection);
    if !request.align {
        return passes.collect(selection).map(|run| aligned(run, None));
    }
    if !selection.is_partial() {
        let run = passes.collect(selection)?;
        let alignment = Alignment::of(&run, control)?;
        return Ok(aligned(run, alignment));
    }
    // A part has the clocks of the whole.
    let (run, alignment) = passes.survey()?;
    if !run.model.is_trace() {
        return Ok(run);
    }
    let widened = alignment.as_ref().map(|alignment| alignment.widened(selection));
    Ok(aligned(passes.collect(widened.as_ref().unwrap_or(selection))?, alignment))
}

/// Shows all of a trace, portion by portion. The run has everything but the long tables.
pub fn read_in_parts(
    input: Input,
    request: &Request,
    control: &Control,
    visit: &mut (dyn FnMut(&Portion) -> Result<()> + Send),
) -> Result<Run> {
    let passes = Passes { input, request, control };
    let alignment = if request.align { passes.survey()?.1 } else { None };
    let run = passes.stream(&mut |portion| {
        alignment.iter().for_each(|alignment| alignment.shift(&mut portion.model));
        visit(portion)
    })?;
    if !run.model.is_trace() {
        let message =
            "it is a profile, which has no states. MPE, Score-P and Extrae record traces.";
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    Ok(aligned(run, alignment))
}

fn aligned(mut run: Run, alignment: Option<Alignment>) -> Run {
    if run.model.is_trace() {
        alignment.inspect(|alignment| alignment.apply(&mut run));
        Alignment::store_offsets(&mut run);
    }
    run
}

/// The lines of a text file in any encoding and compression, for a user's own parser.
pub fn read_lines(input: Input, control: &Control) -> Result<(Vec<String>, Problems)> {
    let mut problems = Problems::default();
    let text = source::open_text(input, control, &mut problems)?;
    let lines = Lines::new(&text, 1).map(|line| decode(line.raw).into_owned()).collect();
    Ok((lines, problems))
}
