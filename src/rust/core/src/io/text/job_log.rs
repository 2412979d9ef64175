//! Finds a report among the other output of a job.

use super::{without_prefix, Lines};
use crate::base::problems::{Problem, Problems};
use crate::base::{Error, ErrorKind, FilePosition, Result};
use memchr::{memchr, memchr_iter, memmem, memrchr};
use std::borrow::Cow;
use std::ops::Range;

/// How a format's first line is known.
#[derive(Clone, Copy)]
pub struct Signature {
    /// How the line starts. What comes before it is stripped from all lines that have the like.
    pub marker: &'static str,
    /// Tests what comes before and after the marker on its line.
    pub confirm: fn(&[u8], &[u8]) -> bool,
}

impl Signature {
    /// Where the marker is in a report.
    pub fn offset(&self, report: &[u8]) -> usize {
        memmem::find(report, self.marker.as_bytes()).unwrap_or(0)
    }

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
    /// The first `prefix` bytes of the first line are not the report's.
    pub fn new(text: &'a [u8], part: Range<usize>, prefix: usize) -> Self {
        Self { first_line: line_at(text, part.start), text: without_prefix(&text[part], prefix) }
    }

    pub fn pick(
        text: &'a [u8],
        signature: &Signature,
        wanted: Option<usize>,
        problems: &mut Problems,
    ) -> Result<Self> {
        let starts: Vec<usize> = signature.starts(text).collect();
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
            problems.add(
                Problem::SeveralReports,
                FilePosition::Line(line_at(text, starts[1])),
                message,
            );
        }
        let end = starts.get(index + 1).copied().unwrap_or(text.len());
        Ok(Self::new(text, start..end, signature.offset(&text[start..])))
    }

    pub fn lines(&self) -> Lines<'_> {
        Lines::new(&self.text, self.first_line)
    }

    /// The text with each line moved to the margin.
    pub fn unindented(&self) -> Vec<u8> {
        let mut text = Vec::with_capacity(self.text.len());
        for line in self.lines() {
            text.extend_from_slice(line.raw.trim_ascii_start());
            text.extend(line.terminated.then_some(b'\n'));
        }
        text
    }

    pub fn last_line(&self) -> FilePosition {
        let line_ends = memchr_iter(b'\n', self.text.trim_ascii_end()).count();
        FilePosition::Line(self.first_line + line_ends)
    }
}

fn line_at(text: &[u8], offset: usize) -> usize {
    memchr_iter(b'\n', &text[..offset]).count() + 1
}
