//! What every reader returns.

use super::account::*;
use super::clocks::*;
use super::profile::*;
use super::trace::*;
use crate::base::problems::Problems;
use crate::base::table::{Column, Table, NA};

/// Declares the model, and with it the one list of its tables.
macro_rules! model {
    (always { $($(#[$about:meta])* $field:ident: $table:ident),+ $(,)? }
     if_recorded { $($optional:ident: $optional_table:ident),+ $(,)? }) => {
        /// All that analyses know of a run. A table that is `None` is one that the file cannot
        /// tell.
        #[derive(Debug, Clone, Default)]
        pub struct Model<'a> {
            $($(#[$about])* pub $field: $table<'a>,)+
            $(pub $optional: Option<$optional_table<'a>>,)+
        }

        impl<'a> Model<'a> {
            /// A model that has every table, without rows.
            pub fn with_every_table() -> Self {
                Self { $($optional: Some(Default::default()),)+ ..Self::default() }
            }

            /// Shows each table to the visitor, which may replace it or take it away.
            pub(super) fn visit(&mut self, visitor: &mut impl Visitor<'a>) {
                $(self.$field = visitor.visit(Some(std::mem::take(&mut self.$field))).unwrap_or_default();)+
                $(self.$optional = visitor.visit(self.$optional.take());)+
            }
        }
    };
}

pub(super) trait Visitor<'a> {
    fn visit<T: super::schema::Rows<'a>>(&mut self, table: Option<T>) -> Option<T>;
}

model! {
    always {
        states: States,
        routines: Routines,
        paths: Paths,
        /// Empty in a trace.
        costs: Costs,
        extremes: Extremes,
        cost_waits: CostWaits,
        cost_delays: CostDelays,
        burst_delays: BurstDelays,
        work_series: WorkSeries,
        counts: Counts,
        shares: Shares,
        notes: Notes,
        traits: Traits,
        messages: Messages,
        collectives: Collectives,
        rma_syncs: RmaSyncs,
        communicators: Communicators,
        events: Events,
        arguments: Arguments,
        readings: Readings,
        callers: Callers,
        pauses: Pauses,
        devices: Devices,
        core_speeds: CoreSpeeds,
        standstills: Standstills,
        clocks: Clocks,
        window: Windows,
    }
    if_recorded {
        spans: Spans,
        ranks: RankTimes,
        sites: Sites,
        traffic: Traffic,
        sizes: Sizes,
    }
}

impl Model<'_> {
    pub fn is_trace(&self) -> bool {
        self.spans.is_some()
    }

    /// Widens each rank's span to all of its records.
    pub fn whole_recording(mut self) -> Self {
        let Some(spans) = &mut self.spans else { return self };
        let mut edges: Vec<(f64, f64)> =
            spans.first.iter().copied().zip(spans.last.iter().copied()).collect();
        // An object from an earlier release does not store them.
        for lane in super::timeline::lanes_of(&self.states) {
            if let Ok(row) = spans.rank.binary_search(&lane.rank) {
                let first = self.states.start[lane.rows.clone()].iter().copied().fold(NA, f64::min);
                let last = self.states.end[lane.rows].iter().copied().fold(NA, f64::max);
                if spans.first[row].is_nan() {
                    edges[row] = (edges[row].0.min(first), edges[row].1.max(last));
                }
            }
        }
        spans.begin =
            spans.begin.iter().zip(&edges).map(|(at, (first, _))| at.min(*first)).collect();
        spans.end = spans.end.iter().zip(&edges).map(|(at, (_, last))| at.max(*last)).collect();
        self
    }

    /// Whether it is the part of a trace that runs under some region, or in some iterations.
    pub fn is_part(&self) -> bool {
        self.pauses.is_outside.contains(&true)
    }

    /// The window to which the states were clipped.
    pub fn window(&self) -> (f64, f64) {
        let edge = |edges: &[f64], default| edges.first().copied().unwrap_or(default);
        (edge(&self.window.from, f64::NEG_INFINITY), edge(&self.window.to, f64::INFINITY))
    }
}

/// One run of an MPI program.
#[derive(Debug)]
pub struct Run {
    /// The name of its format, which the front door fills in.
    pub format: &'static str,
    pub date: Option<String>,
    pub processes: Option<i32>,
    /// Wall-clock seconds of the whole recording.
    pub time: f64,
    /// Whether the main frame holds means per process instead of totals.
    pub means: bool,
    /// Whether the read of a part has shown that the clocks of the whole trace need no correction.
    pub has_sound_clocks: bool,
    /// Whatever else the file says about the run.
    pub details: Vec<(String, Column)>,
    /// A profile's main frame, which is for the user alone. A trace's is its states.
    pub frame: Table,
    /// The file's own tables, also for the user alone.
    pub tables: Vec<(String, Table)>,
    pub model: Model<'static>,
    pub problems: Problems,
}

impl Run {
    pub fn new(problems: Problems) -> Self {
        Self {
            format: "",
            date: None,
            processes: None,
            time: NA,
            means: false,
            has_sound_clocks: false,
            details: Vec::new(),
            frame: Table::default(),
            tables: Vec::new(),
            model: Model::default(),
            problems,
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

    /// Says how an analysis of this file was made.
    pub fn note(&mut self, topic: Topic, text: impl Into<String>) {
        self.model.notes.push(Note { topic, message: Some(text.into()), ..Note::default() });
    }

    /// Says why an analysis of this file may be well off.
    pub fn caveat(&mut self, topic: Topic, text: impl Into<String>) {
        let message = Some(text.into());
        self.model.notes.push(Note { topic, is_serious: true, message, bias: Bias::Unknown });
    }

    /// Says why the times in the measured span are off, and in which way.
    pub fn bias(&mut self, bias: Bias, text: impl Into<String>) {
        let message = Some(text.into());
        self.model.notes.push(Note { topic: Topic::Span, is_serious: true, message, bias });
    }

    /// For files that have no times by rank.
    pub fn set_mean_times(&mut self, longest: f64, time: f64, mpi_time: f64) {
        let means = RankTime { time, mpi_time, longest, ..RankTime::default() };
        self.model.ranks = Some([means].into_iter().collect());
    }
}
