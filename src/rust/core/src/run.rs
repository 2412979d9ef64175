//! The model: what every reader returns.

use crate::problems::Problems;
use crate::table::{Column, Table, NA};
use crate::Format;

/// One run of an MPI program.
#[derive(Debug)]
pub struct Run {
    pub format: Format,
    pub date: Option<String>,
    pub processes: Option<i32>,
    /// Wall-clock seconds of the whole recording.
    pub time: f64,
    /// Whether the main frame holds means per process instead of totals.
    pub means: bool,
    /// Whatever else the file says about the run.
    pub details: Vec<(String, Column)>,
    /// The main frame.
    pub frame: Table,
    /// The file's own tables.
    pub tables: Vec<(String, Table)>,
    /// Format-neutral tables for the analyses, described in `R/model.R`.
    pub facts: Vec<(String, Table)>,
    pub problems: Problems,
    notes: Vec<(Topic, bool, String)>,
}

/// The analyses that a reader's note qualifies.
#[derive(Debug, Clone, Copy)]
pub enum Topic {
    /// Everything measured from the end of `MPI_Init` to the start of `MPI_Finalize`.
    Span,
    Routines,
    Peers,
    Sizes,
}

/// Bytes between two ranks, from a profile.
#[derive(Debug, Clone, Copy)]
pub struct Traffic {
    pub from: i32,
    pub to: i32,
    pub messages: f64,
    pub bytes: f64,
}

/// One rank's seconds between `MPI_Init` and `MPI_Finalize`, from a profile.
#[derive(Debug, Clone, Copy)]
pub struct RankTime {
    pub rank: i32,
    pub time: f64,
    pub mpi_time: f64,
}

impl Run {
    pub fn new(format: Format, problems: Problems) -> Self {
        Self {
            format,
            date: None,
            processes: None,
            time: NA,
            means: false,
            details: Vec::new(),
            frame: Table::default(),
            tables: Vec::new(),
            facts: Vec::new(),
            problems,
            notes: Vec::new(),
        }
    }

    pub fn detail(&mut self, name: &str, text: impl AsRef<str>) {
        self.detail_column(name, Column::texts([Some(text)]));
    }

    pub fn detail_column(&mut self, name: &str, column: Column) {
        self.details.push((name.to_owned(), column));
    }

    pub fn table(&mut self, name: &str, table: Table) {
        self.tables.push((name.to_owned(), table));
    }

    pub fn fact(&mut self, name: &str, table: Table) {
        self.facts.push((name.to_owned(), table));
    }

    /// Says how an analysis of this file was made.
    pub fn note(&mut self, topic: Topic, text: impl Into<String>) {
        self.notes.push((topic, false, text.into()));
    }

    /// Says why an analysis of this file may be well off.
    pub fn caveat(&mut self, topic: Topic, text: impl Into<String>) {
        self.notes.push((topic, true, text.into()));
    }

    pub fn set_rank_times(&mut self, ranks: &[RankTime]) {
        let table = Table::of(ranks)
            .int("Rank", |r| r.rank)
            .real("Time", |r| r.time)
            .real("MPI.Time", |r| r.mpi_time);
        self.fact("ranks", table.done());
    }

    /// For files that have no row per rank.
    pub fn set_totals(&mut self, longest: f64, mean: f64, mean_mpi: f64) {
        let table = Table::of(&[()])
            .real("Time", |_| longest)
            .real("Mean.Time", |_| mean)
            .real("Mean.MPI.Time", |_| mean_mpi);
        self.fact("totals", table.done());
    }

    pub fn set_traffic(&mut self, pairs: &[Traffic]) {
        let table = Table::of(pairs)
            .int("From", |p| p.from)
            .int("To", |p| p.to)
            .real("Messages", |p| p.messages)
            .real("Bytes", |p| p.bytes);
        self.fact("traffic", table.done());
    }

    pub fn notes(&self) -> Table {
        Table::of(&self.notes)
            .text("Topic", |note| format!("{:?}", note.0).to_lowercase())
            .flag("Serious", |note| note.1)
            .text("Message", |note| &note.2)
            .done()
    }
}
