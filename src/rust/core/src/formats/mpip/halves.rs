//! Most of a large report is one table, which two threads can share.

use super::grid::{is_content, Grid};
use crate::base::problems::Problems;
use crate::base::{Control, Result};
use crate::io::text::{decode, Line, Lines};
use memchr::memchr;

const LONG_BYTES: usize = 1 << 21;

fn rows(text: &[u8]) -> impl Iterator<Item = Line<'_>> {
    Lines::new(text, 1).filter(
        #[inline(always)]
        |line| line.terminated && is_content(line.trimmed()),
    )
}

/// Parses a long table in two halves at once. Returns `None` if the table is short or has a fault,
/// since the meaning of a fault depends on all lines before it.
pub fn parse(text: &[u8], control: &Control) -> Result<Option<Grid>> {
    let middle = memchr(b'\n', &text[text.len() / 2..]).map(|end| text.len() / 2 + end + 1);
    let is_worth_it = |_: &usize| text.len() >= LONG_BYTES && control.threads() > 1;
    let Some((middle, names)) = middle.filter(is_worth_it).zip(rows(text).next()) else {
        return Ok(None);
    };
    let (upper, lower, names) = (&text[..middle], &text[middle..], decode(names.raw));
    let halves = control.map(vec![(upper, None), (lower, Some(&*names))], |(half, names)| {
        let mut problems = Problems::default();
        let grid = Grid::parse(
            rows(half),
            if names.is_none() { text.len() } else { half.len() },
            names,
            control,
            &mut problems,
        );
        Ok(grid.ok().filter(|_| problems.is_empty()))
    })?;
    let ends_alike = |first: Line| upper.trim_ascii_end().ends_with(first.trimmed());
    let Ok([Some(mut grid), Some(rest)]) = <[_; 2]>::try_from(halves) else { return Ok(None) };
    if rows(lower).next().is_some_and(ends_alike) {
        return Ok(None);
    }
    Ok(grid.append(rest).map(|()| grid))
}
