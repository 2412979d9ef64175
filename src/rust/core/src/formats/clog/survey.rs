//! The first pass, which collects the definitions. They can come anywhere, and those of MPI calls
//! come last.

use super::records::{
    Layout, Record, CONSTANT, EVENT_DEFINITION, LOGGING_BEGAN, RAW_EVENT, SEND, STATE_DEFINITION,
};
use crate::base::id_map::IdMap;
use crate::base::problems::{Problem, Problems};
use crate::base::table::{Table, NA_INT};
use crate::base::{Control, FilePosition, Result};
use crate::formats::mpe::{call_labelled, call_starting_with, RankCounts};
use crate::ingest::{KindId, Kinds};
use crate::io::binary::Fields;
use crate::io::Blocks;
use crate::model::mpi::{Group, Role};
use crate::model::Run;
use std::collections::BTreeMap;

/// The start event of an MPI call is an odd number below this.
const FIRST_FREE_EVENT: i32 = 360;

struct Definition {
    end_event: i32,
    name: String,
    colour: Option<String>,
    /// The definition's number in the file, since the last definition of an event wins.
    order: usize,
}

#[derive(Default)]
pub struct Survey {
    /// One more than the highest rank.
    pub ranks: u64,
    /// The stored time of the first raw event.
    pub origin: Option<f64>,
    pub event_names: BTreeMap<i32, String>,
    pub doubtful_sizes: usize,
    pub problems: Problems,
    /// The definitions of states, by start event.
    states: BTreeMap<i32, Definition>,
    definitions_seen: usize,
    /// How many processes have said that they began to log. Each says so once.
    beginnings: u64,
    constants: BTreeMap<String, i32>,
}

#[derive(Debug, Clone, Copy)]
pub struct Meaning {
    pub kind: KindId,
    pub opens: bool,
    pub is_call: bool,
    pub is_start_call: bool,
}

#[derive(Default)]
pub struct Meanings {
    pub kinds: Kinds,
    by_event: IdMap<Meaning>,
}

impl Meanings {
    #[inline]
    pub fn of(&self, event: i32) -> Option<Meaning> {
        self.by_event.get(event as u32)
    }

    fn define(&mut self, start: i32, end: i32, name: &str, group: Group) {
        let kind = self.kinds.add_named(name, group);
        let (is_call, is_start_call) =
            (self.kinds.get(kind).group == Group::Mpi, self.kinds.get(kind).role == Role::Start);
        self.by_event.insert(end as u32, Meaning { kind, opens: false, is_call, is_start_call });
        self.by_event.insert(start as u32, Meaning { kind, opens: true, is_call, is_start_call });
    }
}

impl Survey {
    pub fn of(blocks: &Blocks, layout: Layout, control: &Control) -> Result<Self> {
        let (parts, ended) =
            blocks.fold_in_parts(control, |part: &mut Self, position, block| {
                let mut problems = Problems::default();
                let flow = layout.walk(
                    position,
                    block,
                    &mut problems,
                    #[inline(always)]
                    |record, _| {
                        part.note(record);
                    },
                );
                part.problems.absorb(problems);
                flow
            })?;
        let mut survey = Self::default();
        parts.into_iter().for_each(|part| survey.append(part));
        if !ended {
            let message =
                "The file ends before its end record. Whole records up to here were read.";
            survey.problems.add(Problem::CutShort, FilePosition::Byte(blocks.bytes()), message);
        }
        if survey.ranks > survey.beginnings {
            survey.reject_absurd_ranks(blocks, layout, control)?;
        }
        Ok(survey)
    }

    #[cold]
    fn reject_absurd_ranks(
        &mut self,
        blocks: &Blocks,
        layout: Layout,
        control: &Control,
    ) -> Result<()> {
        let (mut counts, mut first_offsets) = (RankCounts::default(), BTreeMap::new());
        blocks.for_each(control, |position, block| {
            Ok(layout.walk(position, block, &mut Problems::default(), |record, offset| {
                counts.add(record.rank);
                first_offsets.entry(record.rank as u64).or_insert(position + offset as u64);
            }))
        })?;
        self.ranks = counts.processes().max(1);
        for (rank, &offset) in first_offsets.range(self.ranks..) {
            let message = format!("What has the impossible rank {rank} was skipped.");
            self.problems.add(Problem::Corrupt, FilePosition::Byte(offset), message);
        }
        Ok(())
    }

    #[inline(always)]
    fn note(&mut self, Record { time, kind, rank, body }: Record) -> Option<()> {
        self.ranks = self.ranks.max(rank as u64 + 1);
        if kind != RAW_EVENT {
            return self.note_definition(kind, body);
        }
        self.origin.get_or_insert(time);
        let (event, text) = (body.i32(0)?, body.part(16, 15)?.bytes);
        self.doubtful_sizes += usize::from(text[14] != 0 && event == SEND && !text.contains(&0));
        if event == CONSTANT {
            self.constants.insert(body.text(16, 16)?, body.i32(4)?);
        }
        Some(())
    }

    #[cold]
    fn note_definition(&mut self, kind: i32, body: Fields) -> Option<()> {
        match kind {
            LOGGING_BEGAN => self.beginnings += 1,
            EVENT_DEFINITION => drop(self.event_names.insert(body.i32(0)?, body.text(8, 16)?)),
            STATE_DEFINITION => {
                self.definitions_seen += 1;
                let (name, colour, order) =
                    (body.text(40, 16)?, body.text(16, 24), self.definitions_seen);
                self.states.insert(
                    body.i32(4)?,
                    Definition { end_event: body.i32(8)?, name, colour, order },
                );
            }
            _ => {}
        }
        Some(())
    }

    fn append(&mut self, later: Self) {
        let earlier = self.definitions_seen;
        let renumber = |(start, state): (i32, Definition)| {
            (start, Definition { order: earlier + state.order, ..state })
        };
        self.states.extend(later.states.into_iter().map(renumber));
        self.definitions_seen += later.definitions_seen;
        self.beginnings += later.beginnings;
        self.ranks = self.ranks.max(later.ranks);
        self.origin = self.origin.or(later.origin);
        self.event_names.extend(later.event_names);
        self.constants.extend(later.constants);
        self.doubtful_sizes += later.doubtful_sizes;
        self.problems.absorb(later.problems);
    }

    pub fn meanings(&self, problems: &mut Problems) -> Meanings {
        let mut meanings = Meanings::default();
        // Only MPE's MPI wrappers log constants. If there are any, the reserved events are MPI
        // calls.
        if problems.lost_data() && !self.constants.is_empty() {
            let is_free = |event: &i32| {
                !self.event_names.contains_key(event) && !self.states.contains_key(event)
            };
            for start in (1..FIRST_FREE_EVENT).step_by(2).filter(is_free) {
                if let Some(name) = call_starting_with(start - 1) {
                    meanings.define(start, start + 1, name, Group::Mpi);
                }
            }
            let message = "Definitions may be lost, so undefined events were named by MPE's numbering of MPI calls.";
            problems.add(Problem::Doubtful, FilePosition::Named("definitions".into()), message);
        }
        let mut states: Vec<_> = self.states.iter().collect();
        states.sort_by_key(|(_, state)| state.order);
        for (&start, state) in states {
            let is_reserved = (1..FIRST_FREE_EVENT).contains(&start) && start % 2 == 1;
            let call = is_reserved.then(|| call_labelled(&state.name, Some(start - 1))).flatten();
            let group = if call.is_some() { Group::Mpi } else { Group::User };
            meanings.define(start, state.end_event, call.unwrap_or(&state.name), group);
        }
        meanings.kinds.set_unmeasured(|name| matches!(name, "MPI_Irsend" | "MPI_Ibsend"));
        meanings.kinds.watch_calls();
        meanings
    }

    pub fn store(&self, meanings: &Meanings, run: &mut Run) {
        struct Row<'a> {
            kind: &'a str,
            name: &'a String,
            start: i32,
            end: i32,
            colour: Option<&'a String>,
        }
        let states = self.states.iter().map(|(&start, state)| Row {
            kind: "state",
            name: &state.name,
            start,
            end: state.end_event,
            colour: state.colour.as_ref(),
        });
        let events = self.event_names.iter().map(|(&start, name)| Row {
            kind: "event",
            name,
            start,
            end: NA_INT,
            colour: None,
        });
        let rows: Vec<_> = states.chain(events).collect();
        let routine = |event| meanings.of(event).map(|meaning| meanings.kinds.name(meaning.kind));
        let table = Table::of(&rows)
            .text("Type", |row| row.kind)
            .text("Name", |row| row.name)
            .optional_text("Routine", |row| routine(row.start))
            .int("Start.Event", |row| row.start)
            .int("End.Event", |row| row.end)
            .optional_text("Colour", |row| row.colour);
        run.table("definitions", table.done());
        let constants: Vec<_> = self.constants.iter().collect();
        run.table(
            "constants",
            Table::of(&constants)
                .text("Name", |(name, _)| *name)
                .int("Value", |(_, value)| **value)
                .done(),
        );
    }
}
