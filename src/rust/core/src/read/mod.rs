//! The front door.

mod open;
mod request;

pub use request::Request;

use crate::base::problems::Problems;
use crate::base::{Control, Result};
use crate::formats::Job;
use crate::io::text::{decode, Lines};
use crate::io::{source, Input};
use crate::model::Run;

pub fn read(input: Input, request: &Request, control: &Control) -> Result<Run> {
    let path = if let Input::Path(path) = input { Some(path) } else { None };
    let Request { selection, report, name, .. } = request;
    open::open(input, request, &Job { selection, report: *report, name, path, control })
}

/// The lines of a text file in any encoding and compression, for a user's own parser.
pub fn read_lines(input: Input, control: &Control) -> Result<(Vec<String>, Problems)> {
    let mut problems = Problems::default();
    let text = source::open_text(input, control, &mut problems)?;
    let lines = Lines::new(&text, 1).map(|line| decode(line.raw).into_owned()).collect();
    Ok((lines, problems))
}
