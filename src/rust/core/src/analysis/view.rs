//! A trace's columns, borrowed from R or copied from a [`Run`].

use crate::mpi::{Group, Role};
use crate::table::{Column, Names, NA, NA_INT};
use crate::Run;
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::ops::Range;

/// Columns by table and name. The main frame is the table `frame`.
pub trait Columns {
    /// Logicals and factors count as integers.
    fn ints(&self, table: &str, name: &str) -> Option<Cow<'_, [i32]>>;
    fn reals(&self, table: &str, name: &str) -> Option<Cow<'_, [f64]>>;
    /// Codes, none missing, into distinct names.
    fn texts(&self, table: &str, name: &str) -> Option<(Vec<i32>, Vec<String>)>;
}

/// One thread's states.
#[derive(Debug, Clone)]
pub struct Lane {
    pub rank: i32,
    pub thread: i32,
    pub rows: Range<usize>,
}

pub struct States<'a> {
    pub routine: Vec<i32>,
    pub names: Vec<String>,
    pub group: Cow<'a, [i32]>,
    pub rank: Cow<'a, [i32]>,
    pub thread: Cow<'a, [i32]>,
    pub start: Cow<'a, [f64]>,
    pub end: Cow<'a, [f64]>,
    pub depth: Cow<'a, [i32]>,
    /// In row order.
    pub lanes: Vec<Lane>,
    roles: Vec<Role>,
}

impl<'a> States<'a> {
    pub fn load(columns: &'a impl Columns) -> Option<Self> {
        let (routine, names) = columns.texts("frame", "Routine")?;
        let [group, rank, thread, depth] =
            same_length(["Group", "Rank", "Thread", "Depth"], routine.len(), |n| {
                columns.ints("frame", n)
            })?;
        let [start, end] =
            same_length(["Start", "End"], routine.len(), |name| columns.reals("frame", name))?;
        let mut lanes = Vec::new();
        let mut first = 0;
        while first < routine.len() {
            let own = (rank[first], thread[first]);
            let length = rank[first..]
                .iter()
                .zip(&thread[first..])
                .take_while(|(r, t)| (**r, **t) == own)
                .count();
            lanes.push(Lane { rank: own.0, thread: own.1, rows: first..first + length });
            first += length;
        }
        let roles = names.iter().map(|name| Role::of(name)).collect();
        Some(Self { routine, names, group, rank, thread, start, end, depth, lanes, roles })
    }

    pub fn len(&self) -> usize {
        self.routine.len()
    }

    pub fn is_empty(&self) -> bool {
        self.routine.is_empty()
    }

    /// The index of a row number from R, which counts from 1.
    #[inline]
    pub fn index(&self, row: i32) -> Option<usize> {
        (row as usize).checked_sub(1).filter(|&index| index < self.len())
    }

    #[inline]
    pub fn is_in(&self, index: usize, group: Group) -> bool {
        self.group[index] == group as i32
    }

    #[inline]
    pub fn role(&self, index: usize) -> Role {
        if self.is_in(index, Group::Mpi) {
            self.roles[self.routine[index] as usize]
        } else {
            Role::Other
        }
    }
}

/// The `_in` columns are row numbers of states; see [`States::index`].
pub struct Messages<'a> {
    pub from: Cow<'a, [i32]>,
    pub to: Cow<'a, [i32]>,
    pub tag: Cow<'a, [i32]>,
    pub bytes: Cow<'a, [f64]>,
    pub sent: Cow<'a, [f64]>,
    pub received: Cow<'a, [f64]>,
    pub sent_in: Cow<'a, [i32]>,
    pub completed_in: Cow<'a, [i32]>,
    pub posted_in: Cow<'a, [i32]>,
    pub received_in: Cow<'a, [i32]>,
}

impl<'a> Messages<'a> {
    pub fn load(columns: &'a impl Columns) -> Option<Self> {
        let count = columns.ints("messages", "From")?.len();
        let names = ["From", "To", "Tag", "Sent.In", "Completed.In", "Posted.In", "Received.In"];
        let [from, to, tag, sent_in, completed_in, posted_in, received_in] =
            same_length(names, count, |name| columns.ints("messages", name))?;
        let [bytes, sent, received] =
            same_length(["Bytes", "Sent", "Received"], count, |n| columns.reals("messages", n))?;
        Some(Self {
            from,
            to,
            tag,
            bytes,
            sent,
            received,
            sent_in,
            completed_in,
            posted_in,
            received_in,
        })
    }

    pub fn len(&self) -> usize {
        self.from.len()
    }

    pub fn is_empty(&self) -> bool {
        self.from.is_empty()
    }
}

pub(super) struct Collectives<'a> {
    pub state: Cow<'a, [i32]>,
    pub communicator: Cow<'a, [i32]>,
    pub root: Cow<'a, [i32]>,
    pub sequence: Cow<'a, [f64]>,
    /// Of the communicators whose members' sequence numbers agree.
    pub sizes: FxHashMap<i32, i32>,
}

impl<'a> Collectives<'a> {
    fn load(columns: &'a impl Columns) -> Option<Self> {
        let sequence = columns.reals("collectives", "Sequence")?;
        let [state, communicator, root] =
            same_length(["State", "Communicator", "Root"], sequence.len(), |name| {
                columns.ints("collectives", name)
            })?;
        let ids = columns.ints("communicators", "Communicator")?;
        let [size, in_step] = same_length(["Size", "In.Step"], ids.len(), |name| {
            columns.ints("communicators", name)
        })?;
        let sizes = (0..ids.len())
            .filter(|&i| in_step[i] == 1 && size[i] != NA_INT)
            .map(|i| (ids[i], size[i]))
            .collect();
        Some(Self { state, communicator, root, sequence, sizes })
    }
}

/// A rank's lowest thread that calls MPI, from the end of `MPI_Init` to the start of `MPI_Finalize`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Span {
    pub rank: i32,
    pub thread: i32,
    pub begin: f64,
    pub end: f64,
}

pub struct Trace<'a> {
    pub states: States<'a>,
    pub messages: Messages<'a>,
    pub(super) collectives: Collectives<'a>,
    /// Ordered by rank.
    pub(super) spans: Vec<Span>,
    /// The window to which the states were clipped; missing where they were not.
    pub(super) window: (f64, f64),
    lane_rows: FxHashMap<(i32, i32), Range<usize>>,
}

impl<'a> Trace<'a> {
    /// `None` unless the columns are those of a trace.
    pub fn load(columns: &'a impl Columns) -> Option<Self> {
        let ranks = columns.ints("spans", "Rank")?;
        let [threads] = same_length(["Thread"], ranks.len(), |name| columns.ints("spans", name))?;
        let [begin, end] =
            same_length(["Begin", "End"], ranks.len(), |name| columns.reals("spans", name))?;
        let span =
            |i: usize| Span { rank: ranks[i], thread: threads[i], begin: begin[i], end: end[i] };
        let edge = |name| {
            columns.reals("window", name).and_then(|edge| edge.first().copied()).unwrap_or(NA)
        };
        let states = States::load(columns)?;
        Some(Self {
            lane_rows: states
                .lanes
                .iter()
                .map(|lane| ((lane.rank, lane.thread), lane.rows.clone()))
                .collect(),
            states,
            messages: Messages::load(columns)?,
            collectives: Collectives::load(columns)?,
            spans: (0..ranks.len()).map(span).collect(),
            window: (edge("From"), edge("To")),
        })
    }

    pub fn of_run(run: &'a Run) -> Option<Self> {
        Self::load(run)
    }

    pub(super) fn rows_of(&self, rank: i32, thread: i32) -> Range<usize> {
        self.lane_rows.get(&(rank, thread)).cloned().unwrap_or(0..0)
    }

    #[inline]
    pub(super) fn span_of(&self, rank: i32) -> Option<&Span> {
        let usual = self.spans.get(rank as usize).filter(|span| span.rank == rank);
        usual.or_else(|| {
            self.spans.binary_search_by_key(&rank, |span| span.rank).ok().map(|i| &self.spans[i])
        })
    }
}

pub(super) fn same_length<'a, T: Clone, const N: usize>(
    names: [&str; N],
    length: usize,
    get: impl Fn(&str) -> Option<Cow<'a, [T]>>,
) -> Option<[Cow<'a, [T]>; N]> {
    let columns = names.into_iter().map(|name| get(name).filter(|column| column.len() == length));
    columns.collect::<Option<Vec<_>>>()?.try_into().ok()
}

impl Run {
    fn column(&self, table: &str, name: &str) -> Option<&Column> {
        let fact = || self.facts.iter().find(|(found, _)| found == table).map(|(_, table)| table);
        if table == "frame" { &self.frame } else { fact()? }.column(name)
    }
}

impl Columns for Run {
    fn ints(&self, table: &str, name: &str) -> Option<Cow<'_, [i32]>> {
        Some(match self.column(table, name)? {
            Column::Int(values) => values.to_vec().into(),
            Column::Flag(flags) => flags.iter().map(|&flag| i32::from(flag)).collect(),
            Column::Group(groups) => groups.iter().map(|group| group as i32).collect(),
            _ => return None,
        })
    }

    fn reals(&self, table: &str, name: &str) -> Option<Cow<'_, [f64]>> {
        match self.column(table, name)? {
            Column::Real(values) => Some(values.to_vec().into()),
            _ => None,
        }
    }

    fn texts(&self, table: &str, name: &str) -> Option<(Vec<i32>, Vec<String>)> {
        let Column::Text(codes, names) = self.column(table, name)? else { return None };
        let mut distinct = Names::default();
        let recoded: Vec<i32> = names.iter().map(|name| distinct.code(name)).collect();
        let codes =
            codes.iter().map(|code| recoded.get(code as usize).copied()).collect::<Option<_>>()?;
        Some((codes, distinct.into_vec()))
    }
}
