//! Checks a location's timestamps for damage. The format has no checksums. But its library refuses
//! to write a time that runs backwards, and the definitions state the span of all times.

use super::Archive;
use crate::base::problems::{Problem, Problems};
use crate::base::{Control, FilePosition};
use crate::formats::otf2::chunks::TIMESTAMP;
use crate::formats::otf2::clock::{LocalClock, Offset};
use crate::formats::otf2::walk::for_each_record;
use crate::io::Blob;
use std::ops::RangeInclusive;
use std::path::Path;

/// Writers round the span, and may take it before they correct the clocks.
const SPAN_MARGIN: f64 = 1e-3;

pub struct Times<'a> {
    pub clock: LocalClock<'a>,
    archive: &'a Archive<'a>,
    path: &'a Path,
    span: RangeInclusive<f64>,
    /// Whether the file's first and last times lie in the span. It is found out when first needed.
    keeps_to_span: Option<bool>,
    previous: u64,
    backwards: usize,
    outside: usize,
}

impl<'a> Times<'a> {
    pub fn new(archive: &'a Archive<'a>, path: &'a Path, offsets: &'a [Offset]) -> Self {
        let stated = archive.definitions.clock;
        let seconds = stated.length as f64 / stated.ticks_per_second as f64;
        Self {
            clock: LocalClock::new(stated, offsets),
            archive,
            path,
            span: -SPAN_MARGIN..=seconds + SPAN_MARGIN,
            keeps_to_span: None,
            previous: 0,
            backwards: 0,
            outside: 0,
        }
    }

    /// `None` for a time that is certainly damaged.
    #[inline(always)]
    pub fn seconds(&mut self, raw: u64) -> Option<f64> {
        let seconds = self.clock.seconds(raw)?;
        if !self.span.contains(&seconds) {
            self.admit_outside()?;
        }
        self.backwards += usize::from(raw < self.previous);
        self.previous = raw;
        Some(seconds)
    }

    /// Decides whether to keep a time outside the span. Times ascend, so if the file's first and
    /// last times are in the span, this one is damaged. Otherwise the span itself may be wrong.
    #[cold]
    fn admit_outside(&mut self) -> Option<()> {
        let keeps_to_span = self.keeps_to_span.unwrap_or_else(|| self.ends_are_in_span());
        self.keeps_to_span = Some(keeps_to_span);
        self.outside += usize::from(!keeps_to_span);
        (!keeps_to_span).then_some(())
    }

    fn ends_are_in_span(&mut self) -> bool {
        let Ok(blob) = Blob::open(self.path) else { return false };
        let chunk_bytes = self.archive.chunk_bytes;
        let times_in = |start: u64| {
            let chunk = Blob::of_bytes(blob.read(start, chunk_bytes).ok()?);
            let mut ends = None;
            let (control, reported) = (Control::default(), &mut Problems::default());
            for_each_record::<true>(&chunk, chunk_bytes, &control, reported, |kind, mut body| {
                if kind == TIMESTAMP {
                    let raw = body.fixed64()?;
                    ends = Some((ends.map_or(raw, |(first, _)| first), raw));
                }
                Some(Ok(()))
            })
            .ok()?;
            ends
        };
        let last_chunk = blob.size().saturating_sub(1) / chunk_bytes * chunk_bytes;
        let ends =
            [times_in(0).map(|(first, _)| first), times_in(last_chunk).map(|(_, last)| last)];
        ends.into_iter().all(|raw| {
            raw.and_then(|raw| self.clock.seconds(raw))
                .is_some_and(|time| self.span.contains(&time))
        })
    }

    pub fn report(&self, problems: &mut Problems) {
        if self.backwards > 0 {
            let message = format!(
                "Times that run backwards, which only damage can cause: {}. They were kept, so the states around them are wrong.",
                self.backwards
            );
            problems.add(Problem::Corrupt, FilePosition::Whole, message);
        }
        if self.outside > 0 && self.archive.is_exact {
            let message = format!(
                "Times outside the span that the definitions state: {}. They or the span are damaged.",
                self.outside
            );
            problems.add(Problem::Doubtful, FilePosition::Whole, message);
        }
    }
}
