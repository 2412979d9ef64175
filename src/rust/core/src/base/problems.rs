//! Everything that a read skipped, found cut short or doubts.

use crate::base::table::Table;
use crate::base::FilePosition;
use std::collections::BTreeMap;

/// More rows of one kind than this are only counted, so that junk cannot fill the memory.
const ROWS_PER_KIND: usize = 100;

/// In order of gravity: the first problem is the one that the warning quotes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Problem {
    BrokenArchive,
    CutShort,
    UnreadableFile,
    Corrupt,
    MissingRanks,
    Skipped,
    SeveralReports,
    UnknownSection,
    Overflow,
    DoubtfulPeers,
    UnmatchedMessages,
    OpenStates,
    Doubtful,
}

impl Problem {
    fn label(self) -> &'static str {
        match self {
            Self::BrokenArchive => "broken archive",
            Self::CutShort => "cut short",
            Self::UnreadableFile => "unreadable file",
            Self::Corrupt => "corrupt",
            Self::MissingRanks => "missing ranks",
            Self::Skipped => "skipped",
            Self::SeveralReports => "several reports",
            Self::UnknownSection => "unknown section",
            Self::Overflow => "overflow",
            Self::DoubtfulPeers => "doubtful peers",
            Self::UnmatchedMessages => "unmatched messages",
            Self::OpenStates => "open states",
            Self::Doubtful => "doubtful",
        }
    }
}

#[derive(Debug, Default)]
struct OfOneKind {
    listed: Vec<(FilePosition, String)>,
    unlisted: usize,
}

#[derive(Debug, Default)]
pub struct Problems(BTreeMap<Problem, OfOneKind>);

impl Problems {
    #[cold]
    pub fn add(&mut self, kind: Problem, place: FilePosition, message: impl Into<String>) {
        let found = self.0.entry(kind).or_default();
        if found.listed.len() < ROWS_PER_KIND {
            found.listed.push((place, message.into()));
        } else {
            found.unlisted += 1;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, kind: Problem) -> bool {
        self.0.contains_key(&kind)
    }

    /// Whether any records were lost.
    pub fn lost_data(&self) -> bool {
        self.0.keys().any(|&kind| kind <= Problem::Skipped)
    }

    pub fn absorb(&mut self, other: Self) {
        self.absorb_at(other, |place| place);
    }

    /// Takes over the problems of one file of a folder.
    pub fn absorb_from(&mut self, file: &str, other: Self) {
        self.absorb_at(other, |place| place.within(file));
    }

    fn absorb_at(&mut self, other: Self, relocate: impl Fn(FilePosition) -> FilePosition) {
        for (kind, found) in other.0 {
            for (place, message) in found.listed {
                self.add(kind, relocate(place), message);
            }
            self.0.entry(kind).or_default().unlisted += found.unlisted;
        }
    }

    pub fn table(&self) -> Table {
        let mut rows = Vec::new();
        for (kind, found) in &self.0 {
            let mut push = |place: &FilePosition, message| {
                rows.push((kind.label(), place.to_string(), message))
            };
            for (place, message) in &found.listed {
                push(place, message.clone());
            }
            if found.unlisted > 0 {
                push(
                    &FilePosition::Whole,
                    format!("{} more of this kind are not listed.", found.unlisted),
                );
            }
        }
        Table::of(&rows)
            .text("Kind", |r| r.0)
            .text("Where", |r| &r.1)
            .text("Message", |r| &r.2)
            .done()
    }
}
