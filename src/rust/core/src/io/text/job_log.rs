//! Finds a report among the other output of a job.

use super::{Line, Lines};
use crate::base::problems::{Problem, Problems};
use crate::base::{Error, ErrorKind, Place, Result};
use memchr::{memchr, memchr_iter, memmem, memrchr};
use once_cell::sync::Lazy;
use regex::bytes::Regex;
use std::borrow::Cow;

/// The labels of `srun -l`, `mpiexec -l` (which on Crays names the host) and `mpirun --tag-output`.
static RANK_PREFIX: Lazy<Regex> = Lazy::new(|| {
    Regex::new(
        r"(?-u)^[ \t]*(([a-z][\w.-]*\d[\w.-]* )?\d+:|\[\d+\]|\[[^\] ]*,\d+\] ?<std(out|err)>:)",
    )
    .expect("a valid pattern")
});

/// How a format's first line is known.
pub struct Signature {
    pub marker: &'static str,
    /// Tests what comes before and after the marker on its line.
    pub confirm: fn(&[u8], &[u8]) -> bool,
}

impl Signature {
    /// The starts of the lines that open a report.
    pub fn starts<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = usize> + 'a {
        let finder = memmem::Finder::new(self.marker);
        let mut from = 0;
        std::iter::from_fn(move || loop {
            let marker = from + finder.find(&text[from..])?;
            let start = memrchr(b'\n', &text[..marker]).map_or(0, |end| end + 1);
            from = memchr(b'\n', &text[marker..]).map_or(text.len(), |end| marker + end);
            let after = &text[marker + self.marker.len()..from];
            if (self.confirm)(text[start..marker].trim_ascii(), after.trim_ascii()) {
                return Some(start);
            }
        })
    }
}

/// One report, from its first line up to the next report or the end of the file.
pub struct Report<'a> {
    pub text: Cow<'a, [u8]>,
    pub first_line: usize,
}

impl<'a> Report<'a> {
    pub fn pick(
        text: &'a [u8],
        signature: &Signature,
        wanted: Option<usize>,
        problems: &mut Problems,
    ) -> Result<Self> {
        let starts: Vec<usize> = signature.starts(text).collect();
        let line_of = |start: usize| memchr_iter(b'\n', &text[..start]).count() + 1;
        let index = wanted.unwrap_or(1).saturating_sub(1);
        let Some(&start) = starts.get(index) else {
            let message =
                format!("report {} was asked for, but it holds {}.", index + 1, starts.len());
            return Err(Error::new(ErrorKind::Parse, message));
        };
        if wanted.is_none() && starts.len() > 1 {
            let message = format!(
                "The file holds {} reports and the first was read. Pick another with `report = n`.",
                starts.len()
            );
            problems.add(Problem::SeveralReports, Place::Line(line_of(starts[1])), message);
        }
        let end = starts.get(index + 1).copied().unwrap_or(text.len());
        Ok(Self { text: without_rank_prefix(&text[start..end]), first_line: line_of(start) })
    }

    pub fn lines(&self) -> Lines<'_> {
        Lines::new(&self.text, self.first_line)
    }

    pub fn last_line(&self) -> Place {
        let line_ends = memchr_iter(b'\n', self.text.trim_ascii_end()).count();
        Place::Line(self.first_line + line_ends)
    }
}

/// Strips the label of the rank that wrote the first line. Lines of other ranks are the
/// program's own output: they become blank, which keeps the line numbers.
pub fn without_rank_prefix(text: &[u8]) -> Cow<'_, [u8]> {
    let Some(own) = RANK_PREFIX.find(text).map(|found| found.as_bytes().trim_ascii()) else {
        return text.into();
    };
    let mut stripped = Vec::with_capacity(text.len());
    for Line { raw, terminated, .. } in Lines::new(text, 1) {
        match raw.trim_ascii_start().strip_prefix(own) {
            Some(rest) => stripped.extend_from_slice(rest.strip_prefix(b" ").unwrap_or(rest)),
            // What is left of a cut label is no row.
            None if RANK_PREFIX.is_match(raw) || !terminated => {}
            None => stripped.extend_from_slice(raw),
        }
        if terminated {
            stripped.push(b'\n');
        }
    }
    stripped.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_writing_ranks_lines_remain() {
        let log = b" 0: head\n12: noise\n 0:\n 0: 0:1 3\n";
        assert_eq!(&*without_rank_prefix(log), b"head\n\n\n0:1 3\n");
    }
}
